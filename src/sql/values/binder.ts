/**
 * To *bind* an expression is to resolve its names in a *scope*, and to turn it into a *value*: a SQL type, and the
 * engine's expressions for its columns. A value's *role* marks it as a time attribute or a window's bound. A type's
 * *flavor* marks a SQL type, such as DATE, that the engine stores as another.
 */
import type { Expr } from '../../expressions/tree.js';
import { fail, failUnknown, located, refuse, SqlError, withSuggestion, type Located } from '../sql-error.js';
import {
  callOf,
  type Call,
  type Expression,
  type Literal,
  type Name,
  type Reference,
  type TypeName,
} from '../syntax/ast.js';
import { isJsonClause } from '../syntax/json-grammar.js';
import { scalarCall } from '../user-functions/calls.js';
import { AGGREGATE_NAMES, isAggregate } from './aggregates.js';
import { checkValues } from './check-size.js';
import { convert, type Zone } from './conversions.js';
import { invoke, type Invocation } from './function.js';
import { FUNCTIONS, MISSING_FUNCTIONS, withLength } from './functions.js';
import { JSON_CLAUSES } from './json-functions.js';
import { intervalValue, literalValue } from './literals.js';
import type { Scope } from './scope.js';
import { BARE_FUNCTIONS, UNIT_ARGUMENTS } from './time-functions.js';
import { describeSqlType, isFine, resolveType } from './types.js';
import { conditionOf, exprOf, fieldsOf, scalar, text, type Value } from './value.js';

/** A name that means nothing in its scope. In a subquery, it may be a column of the query around that. */
export class UnknownColumn extends SqlError {
  constructor(
    readonly reference: Reference,
    { at }: Located,
    message: string,
  ) {
    super(at, message);
  }
}

/** Gives the value of an expression that an operator has computed already. */
export type Interception = (expression: Expression) => Value | undefined;

const MAX_VARCHAR_LENGTH = 2 ** 31 - 1;

/** Gives expressions their meaning. */
export class Binder {
  constructor(
    readonly scope: Scope,
    readonly zone: Zone,
    private readonly intercept?: Interception,
  ) {}

  /** A binder that asks `first` for each expression before it binds it itself. */
  intercepting(first: Interception): Binder {
    return new Binder(
      this.scope,
      this.zone,
      (expression) => first(expression) ?? this.intercept?.(expression),
    );
  }

  value(expression: Expression): Value {
    return located(expression, () => {
      const known = this.intercept?.(expression) ?? this.scope.subqueries?.get(expression);
      if (known) return known;
      if (expression.kind === 'reference') return this.reference(expression);
      if (expression.kind === 'interval') return intervalValue(expression);
      if (expression.kind !== 'call') return literalValue(expression);
      const value = this.call(expression);
      checkValues([value], expression);
      return value;
    });
  }

  expr(expression: Expression): Expr {
    return located(expression, () => exprOf(this.value(expression)));
  }

  condition(expression: Expression): Expr {
    return located(expression, () => conditionOf(this.value(expression)));
  }

  private reference(written: Reference): Value {
    const { at, path } = written;
    const { columns } = this.scope;
    const isQualified = path.length > 1 && columns.some(({ table }) => table === path[0].text);
    const [name, ...fields] = isQualified ? path.slice(1) : path;
    const visible = columns.filter(({ table, isShadowed }) =>
      isQualified ? table === path[0].text : !isShadowed,
    );
    const found = visible.filter((column) => column.name === name.text);
    if (found.length > 1) {
      const choices = new Set(found.map(({ table }) => `${table}.${name.text}`));
      const canQualify = choices.size > 1 && found.every(({ table }) => table);
      fail(
        name,
        `The column "${name.text}" is ambiguous. ${canQualify ? `Write ${[...choices].join(' or ')}.` : 'Rename one of them first.'}`,
      );
    }
    if (found.length === 1) return fields.reduce(fieldOf, found[0].value);
    if (path.length === 1 && BARE_FUNCTIONS[name.text.toUpperCase()])
      return this.call(callOf(at, name.text.toUpperCase()));
    if (path.length === 1 && ['CURRENT_TIME', 'LOCALTIME'].includes(name.text.toUpperCase()))
      refuse(name, name.text.toUpperCase(), "Use DATE_FORMAT(NOW(), 'HH:mm:ss').");
    const mayBeTable = !isQualified && path.length > 1;
    const known = visible.flatMap((column) => [
      column.name,
      ...(mayBeTable && column.table ? [column.table] : []),
    ]);
    const problem = `There is no ${mayBeTable ? 'table or column' : 'column'} "${name.text}" here.`;
    throw new UnknownColumn(written, name, withSuggestion(problem, name.text, known));
  }

  private call(written: Call): Value {
    const { name, args, type } = written;
    const [first, second] = args;
    if (name === '.' && second.kind === 'string') return fieldOf(this.value(first), second);
    if (name === 'CAST' || name === 'TRY_CAST')
      return this.cast(first, type as TypeName, name === 'TRY_CAST');
    // The least BIGINT has no positive counterpart.
    if (name === '-' && args.length === 1 && first.kind === 'number')
      return literalValue({ ...first, text: `-${first.text}` });
    const apply = written.user ? scalarCall(written.user) : (FUNCTIONS[name] ?? explainMissing(written));
    if (written.over || written.filter || written.isDistinct || written.isStar) {
      fail(written, `${name} is not an aggregate, so it takes no OVER, FILTER, DISTINCT or "*".`);
    }
    if (type && !['JSON_VALUE', 'JSON_QUERY'].includes(name)) fail(type, `${name} takes no RETURNING.`);
    return invoke(apply, {
      name: name === 'ITEM' ? 'A subscript' : name,
      written,
      args: args
        .filter((arg) => !isJsonClause(arg))
        .map((arg, at) => (written.user ? this.value(arg) : this.argument(name, arg, at))),
      clauses: this.clausesOf(written),
      zone: this.zone,
      returning: type && resolveType(type),
      now: () =>
        this.scope.now ??
        refuse(written, `${name} after an aggregate, a join or a union`, 'Select it before that.'),
    });
  }

  private argument(functionName: string, written: Expression, index: number): Value {
    const expected = UNIT_ARGUMENTS[functionName];
    if (expected?.index !== index) return this.value(written);
    const unit = written.kind === 'reference' ? written.path[0].text.toUpperCase() : '';
    if (expected.units.includes(unit)) return scalar(text(unit));
    return failUnknown(written, `${functionName} needs a unit of time here.`, unit, expected.units);
  }

  private clausesOf({ name, args }: Call): Invocation['clauses'] {
    const clauses = new Map<string, { words: string; value: Value | undefined }>();
    for (const clause of args.filter((arg): arg is Call => isJsonClause(arg))) {
      const { text: words } = clause.args[0] as Literal;
      const allowed = JSON_CLAUSES[name]?.[clause.name] ?? fail(clause, `${name} takes no ${clause.name}.`);
      if (!allowed.includes(words))
        fail(clause, `${name} takes one of ${allowed.join(', ')} before ${clause.name}.`);
      if (clauses.has(clause.name)) fail(clause, `${clause.name} is given twice.`);
      clauses.set(clause.name, {
        words,
        value: words === 'DEFAULT' ? this.value(clause.args[1]) : undefined,
      });
    }
    return clauses;
  }

  private cast(written: Expression, type: TypeName, isTry: boolean): Value {
    const value = convert(this.value(written), resolveType(type), this.zone, isTry);
    const [length = /^(CHAR|BINARY)$/.test(type.name) ? 1 : MAX_VARCHAR_LENGTH] = type.sizes;
    if (length >= MAX_VARCHAR_LENGTH) return value;
    if (value.type.kind === 'bytes') refuse(type, `A cast to ${type.name}(${length})`, 'Cast to BYTES.');
    return value.type.kind === 'string' && !isFine(value.type) ? withLength(value, type.name, length) : value;
  }
}

/** An operator or a function of values that have their meaning already. */
export function applyOperator({ at }: Located, name: string, values: readonly Value[], zone: Zone): Value {
  const operands = values.map((): Expression => ({ kind: 'reference', at, path: [{ at, text: name }] }));
  const binder = new Binder({ columns: [] }, zone, (found) => values[operands.indexOf(found)]);
  return binder.value(callOf(at, name, ...operands));
}

function fieldOf(row: Value, name: Name): Value {
  if (row.type.kind !== 'row')
    fail(name, `There is no field "${name.text}": ${describeSqlType(row.type)} is not a ROW.`);
  const fields = fieldsOf(row);
  const field = fields.find((candidate) => candidate.name === name.text);
  return (
    field?.value ??
    failUnknown(
      name,
      `This row has no field "${name.text}".`,
      name.text,
      fields.map((known) => known.name),
    )
  );
}

function explainMissing(written: Call): never {
  const { name } = written;
  if (written.query)
    refuse(written, 'A subquery here', 'It can be in SELECT, WHERE, ON, GROUP BY or HAVING.');
  if (name === 'ROLLUP' || name === 'CUBE') fail(written, `${name} can only be in GROUP BY.`);
  if (/^GROUP(ING|ING_ID|_ID)$/.test(name))
    fail(
      written,
      `${name} needs a GROUP BY, and can only be in its SELECT list or HAVING, outside aggregates.`,
    );
  if (MISSING_FUNCTIONS.includes(name)) refuse(written, name);
  if (written.over)
    fail(written, `${name} with OVER can only be in a SELECT list or QUALIFY, and not inside an aggregate.`);
  if (name === 'ROW_NUMBER' || name === 'LAG') fail(written, `${name} needs OVER (… ORDER BY …).`);
  if (/^(FIRST|LAST|PREV|MATCH_(ROW|PROC)TIME)$/.test(name))
    fail(written, `${name} can only be in MATCH_RECOGNIZE.`);
  if (isAggregate(written))
    fail(written, `${name} can only be in a SELECT list or HAVING, and not inside another aggregate.`);
  if (/^(TUMBLE|HOP|SESSION)(_|$)/.test(name)) {
    fail(written, `${name} needs a GROUP BY ${name.split('_')[0]}(…) with the same arguments.`);
  }
  if (name.endsWith(' LITERAL'))
    fail(written, 'A string cannot follow a name. Is a comma or an operator missing?');
  const known = [...Object.keys(FUNCTIONS), ...AGGREGATE_NAMES, 'ROW_NUMBER'];
  return failUnknown(written, `There is no function ${name}.`, name, known);
}
