import type { RowType } from '../../data/types.js';
import { CaptureList, type Capture, type Rows } from '../../operators/pattern/captures.js';
import { fail, failUnknown, located, refuse } from '../sql-error.js';
import type { Call, Expression, Name, Reference } from '../syntax/ast.js';
import { AggregateList, isAggregate } from '../values/aggregates.js';
import type { Binder } from '../values/binder.js';
import { inOtherRow } from '../values/other-row.js';
import { scalar, type TimeRole, type Value } from '../values/value.js';
import { offsetOf } from './lag.js';

/** A value of one row, and which of the match's rows it is to be read from. */
export interface RowValue {
  readonly of: Rows;
  readonly value: Value;
}

/** Which of those rows a column means, inside FIRST or LAST. */
interface Navigation {
  readonly kind: 'first' | 'last';
  readonly offset: number;
}

const TIME_FUNCTIONS = ['MATCH_ROWTIME', 'MATCH_PROCTIME'];
const NOT_SUPPORTED: Readonly<Partial<Record<string, string>>> = {
  NEXT: 'Add a variable for the next row to the pattern.',
  CLASSIFIER: 'COUNT(a.x) tells whether a variable has rows.',
  MATCH_NUMBER: 'Use ROW_NUMBER() over the matches.',
};

export function failUnknownVariable(name: Name, variables: readonly string[]): never {
  return failUnknown(name, `There is no variable "${name.text}" in the PATTERN.`, name.text, variables);
}

/** Gives columns such as `a.price` their meaning as values of one row. */
export class VariableBinder {
  /** What PREV calls stand for. */
  readonly previous = new Map<Expression, RowValue>();

  constructor(
    readonly input: Binder,
    readonly variables: readonly string[],
  ) {}

  /** Undefined for what is neither a column nor PREV. */
  column(expression: Expression): RowValue | undefined {
    if (expression.kind !== 'reference') return this.previous.get(expression);
    const of = expression.path.length > 1 ? this.variables.indexOf(expression.path[0].text) : -1;
    if (of >= 0) return { of, value: this.input.value({ ...expression, path: expression.path.slice(1) }) };
    if (this.isKnown(expression)) return { of: undefined, value: this.input.value(expression) };
    if (expression.path.length > 1) failUnknownVariable(expression.path[0], this.variables);
    return undefined;
  }

  /** Lets `read` bind the arguments of a call, which must all be of one variable's row. */
  ofOneVariable<T>(written: Call, read: (binder: Binder) => T): { of: Rows; result: T } {
    const seen = new Set<Rows>();
    const result = read(
      this.input.intercepting((expression) => {
        const found = this.column(expression);
        if (found) seen.add(found.of);
        else if (expression.kind === 'call' && isOfMatch(expression))
          refuse(expression, `${expression.name} inside ${written.name}`);
        return found?.value;
      }),
    );
    if (seen.size > 1)
      fail(written, `The columns inside ${written.name} must all be of one pattern variable.`);
    return { of: [...seen].at(0), result };
  }

  /** Other names are left to the binder, which knows bare functions such as CURRENT_DATE, and reports mistakes. */
  private isKnown({ path: [{ text }] }: Reference): boolean {
    return this.input.scope.columns.some(({ name, table }) => name === text || table === text);
  }
}

/** Gives the expressions in DEFINE and MEASURES their meaning, and notes what they capture. */
export class MatchBinder {
  private readonly list: CaptureList;

  constructor(
    private readonly rows: VariableBinder,
    input: RowType,
    private readonly time: Value,
  ) {
    this.list = new CaptureList(input, rows.variables);
  }

  get captures(): readonly Capture[] {
    return this.list.captures;
  }

  /** For the condition of the variable `tested`, or else for a measure. */
  binder(tested?: number, navigation?: Navigation): Binder {
    return this.rows.input.intercepting((expression) => {
      const column = this.rows.column(expression);
      if (column) return this.read(column, tested, navigation);
      if (expression.kind !== 'call' || !isOfMatch(expression)) return undefined;
      if (navigation) refuse(expression, `${expression.name} inside ${navigation.kind.toUpperCase()}`);
      return this.call(expression, tested);
    });
  }

  private read({ of, value }: RowValue, tested: Rows, navigation: Navigation | undefined): Value {
    const { kind, offset } = navigation ?? { kind: 'last', offset: 0 };
    const isTestedRow = tested !== undefined && (of ?? tested) === tested && kind === 'last' && offset === 0;
    if (isTestedRow) return { ...value, role: undefined };
    return inOtherRow(value, (column) => this.list.add({ kind, of, offset, value: column }));
  }

  private call(written: Call, tested: Rows): Value {
    const { name, args } = written;
    if (written.over) refuse(written, 'OVER inside MATCH_RECOGNIZE');
    if (name in NOT_SUPPORTED) refuse(written, name, NOT_SUPPORTED[name]);
    if (TIME_FUNCTIONS.includes(name)) return this.matchTime(written, tested);
    if (isAggregate(written)) {
      const { of, result: list } = this.rows.ofOneVariable(
        written,
        (binder) => new AggregateList([written], (argument) => binder.value(argument)),
      );
      const { name: _, ...aggregate } = list.aggregates[0];
      const captured = located(written, () => this.list.add({ kind: 'aggregate', of, aggregate }));
      return list.resultOf(written, [captured]) as Value;
    }
    if (args.length < 1 || args.length > 2 || written.isDistinct || written.filter)
      fail(written, `${name} takes a value, and optionally an offset.`);
    const kind = name === 'FIRST' ? 'first' : 'last';
    return this.binder(tested, { kind, offset: offsetOf(written, this.rows.input, 0) }).value(args[0]);
  }

  private matchTime(written: Call, tested: Rows): Value {
    const { name, args } = written;
    const { clock, demand } = this.time.role as TimeRole;
    if (tested !== undefined) fail(written, `${name} can only be in MEASURES.`);
    const own = TIME_FUNCTIONS[clock === 'event' ? 0 : 1];
    if (name !== own) fail(written, `These rows are ordered by ${clock} time, so use ${own}().`);
    if (args.length > 1 || args.some((arg) => this.rows.column(arg)?.value.role?.kind !== 'time'))
      fail(written, `${name} takes nothing, or the time attribute of ORDER BY.`);
    const value = scalar(this.list.add({ kind: 'time' }), this.time.type);
    return { ...value, role: { kind: 'time', clock, demand, isRowTime: true } };
  }
}

/** Whether the call reads other rows of the match. */
function isOfMatch(written: Call): boolean {
  const { name } = written;
  return (
    isAggregate(written) ||
    ['FIRST', 'LAST', 'PREV', ...TIME_FUNCTIONS].includes(name) ||
    name in NOT_SUPPORTED
  );
}
