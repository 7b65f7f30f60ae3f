import { scopedEach } from '../../compute/scope.js';
import { flatten } from '../../data/flatten.js';
import { columnReader } from '../../data/table.js';
import { END_OF_TIME } from '../../data/time.js';
import { plain, type RowType } from '../../data/types.js';
import { call, cast } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import type { Expr } from '../../expressions/tree.js';
import { WINDOW_BOUNDS } from '../aggregate/groups.js';
import {
  dueAt,
  type Firing,
  type OperatorDefinition,
  type OperatorPlan,
  type OperatorResults,
  type StateTable,
} from '../core/definition.js';
import { computedFrom, fromTime, type Derivation } from '../core/derivation.js';
import type { Frame } from '../core/frame.js';
import { INT64, int64, ORDER_COLUMNS, type InputRow, type NamedExpr } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import { resultRow } from '../ordered/fields.js';
import { describeColumns, KeyedRows, namesOf, type StoredColumn } from '../ordered/keyed-rows.js';
import { SEQUENCE_COLUMNS } from '../ordered/timeline.js';
import type { PartsPlan } from '../parts/solver.js';
import type { AttachedWindow } from '../specs.js';
import { timeOf } from '../window/assignment.js';
import { applyToWindows, FAILURE, type Application } from './apply.js';
import { hashOfCopy, markersOf, problemsOf } from './in-parts.js';
import type { Copy, Division, WindowLogic } from './window-logic.js';

const END = 'window_end';
const START = 'window_start';
/** After any timestamp, and before the last watermark of an operator that holds its own back. */
const END_OF_INPUT = END_OF_TIME / 2;

export interface WholeWindowSpec {
  readonly keys: readonly NamedExpr[];
  /** Without one, all of an input that ends is one window. */
  readonly window: AttachedWindow | undefined;
  /** Whether the input has event time. */
  readonly hasTime: boolean;
  readonly logic: WindowLogic;
}

/** Hands each key's window to a function. Results: the keys, the window's bounds if any, then the function's. */
export class WholeWindow implements OperatorDefinition {
  readonly family = 'apply';
  readonly resultTime: 'always' | 'never';
  readonly accepts: OperatorDefinition['accepts'];
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[];
  private readonly keyed: KeyedRows;
  /** What tells one window from another, in the order of firing. */
  private readonly head: readonly NamedType[];
  private readonly sequence: readonly NamedType[];
  private readonly payload: readonly StoredColumn[];
  private readonly outputs: readonly NamedType[];

  constructor(private readonly spec: WholeWindowSpec) {
    const { keys, window, hasTime, logic } = spec;
    this.resultTime = window ? 'always' : 'never';
    this.accepts = [{ needsTime: window !== undefined }];
    this.rowType = resultRow('The result of apply()', [
      ...keys.map(({ name, expr }) => ({ name, type: expr.type }) as RowType['fields'][number]),
      ...(window ? WINDOW_BOUNDS : []),
      ...logic.rowType.fields,
    ]);
    this.keyed = new KeyedRows(keys, []);
    const bounds = window ? [END, START].map((name) => ({ name, type: INT64 })) : [];
    this.head = this.keyed.head.toSpliced(1, 0, ...bounds);
    this.sequence = logic.ignoresOrder ? [] : hasTime ? SEQUENCE_COLUMNS : ORDER_COLUMNS;
    this.payload = logic.reads.map((value, index) => ({ name: `read_${index}`, type: value.type, value }));
    this.outputs = flatten(logic.rowType).map(({ type }, index) => ({ name: `result_${index}`, type }));
    this.derivations = [
      ...keys.map(({ expr }) => computedFrom(undefined, [expr])),
      ...bounds.map(() => fromTime('the window')),
      ...this.outputs.map(() => computedFrom('apply', logic.reads)),
    ];
  }

  plan(): OperatorPlan {
    const { window, logic } = this.spec;
    const extent = window ? describeExpr(window.end) : 'the end of the input';
    const order = namesOf(this.sequence).join(', ');
    const firedColumns = [...this.head, ...this.outputs, FAILURE];
    return {
      signature: `whole windows up to ${extent} by [${describeColumns(this.keyed.keys)}] of [${describeColumns(this.payload)}] in order of [${order}]${this.describeDivision()}`,
      clock: 'event',
      tables: [this.table()],
      wgsl: logic.wgsl,
      compile: logic.compile?.bind(logic),
      firedColumns,
      emitBy: window && END,
      firesAlone: true,
      fire: (firing) => this.fire(firing),
      parts: logic.division && this.partsPlan(logic.division),
      results: () => this.results(firedColumns),
    };
  }

  private get copies(): readonly Copy[] {
    const { reads, division } = this.spec.logic;
    return division?.copies ?? [{ values: reads, by: reads }];
  }

  private get columnNames(): Omit<Application, 'logic' | 'maxRows'> {
    const { head, sequence, payload, outputs } = this;
    return { head: namesOf(head), sequence: namesOf(sequence), payload: namesOf(payload), outputs };
  }

  private describeDivision(): string {
    const { division } = this.spec.logic;
    const destinations = this.copies.map(({ by }) => `[${by.map(describeExpr).join(', ')}]`);
    return division ? ` in ${division.count} parts by ${destinations.join(' and ')}` : '';
  }

  private partsPlan(division: Division): PartsPlan {
    const instantsOf = async (heads: Frame): Promise<number[]> => {
      const endAt = this.spec.window ? columnReader(await heads.pick([END]).read(), 0) : () => END_OF_INPUT;
      return Array.from({ length: heads.rows }, (_, row) => Number(endAt(row)));
    };
    return {
      count: division.count,
      version: division.version,
      problems: async (rows, { from, to }, keep) => {
        const due = rows.rows > 0 ? await this.endingIn(rows, from, to) : rows;
        return due.rows > 0 ? problemsOf(due, this.columnNames, division, instantsOf, keep) : [];
      },
    };
  }

  private table(): StateTable {
    const { window } = this.spec;
    const { division } = this.spec.logic;
    const columns = [...this.head, ...this.sequence, ...this.payload];
    const atTheEnd = { plusMs: END_OF_INPUT };
    return {
      columns,
      reads: [...this.keyed.reads, ...this.spec.logic.reads, ...(window ? [window.start, window.end] : [])],
      order: this.sequence.length > 0,
      retainMs: 0,
      keepsLargeRuns: division !== undefined,
      toShuffle: (row) => this.send(row),
      markers: division && ((rows) => markersOf(rows, namesOf(this.head).slice(1), division.count)),
      ...(window ? dueAt(END, 0) : { bounds: { first: atTheEnd, last: atTheEnd } }),
      compact: (rows, { doneThrough }) => this.endingIn(rows, doneThrough, END_OF_TIME),
    };
  }

  private send(row: InputRow): Expr[][] {
    const { window, hasTime, logic } = this.spec;
    const bounds = (window ? [window.end, window.start] : []).map((bound) =>
      row.program.let(cast(call('assertNotNull', row.resolve(bound)), INT64)),
    );
    if (window) row.program.filter(call('greater', bounds[0], timeOf(row).watermarkMs), { counted: true });
    const sequence = logic.ignoresOrder ? [] : [...(hasTime ? [timeOf(row).timeMs] : []), ...row.order];
    const [hash, ...keys] = this.keyed.sendHead(row);
    const resolve = (values: readonly Expr[]): Expr[] => values.map((value) => row.resolve(value));
    return this.copies.map((copy) => [
      logic.division ? row.resolve(hashOfCopy(copy, logic.division.count)) : hash,
      ...bounds,
      ...keys,
      ...sequence,
      ...resolve(copy.values),
    ]);
  }

  private async endingIn(rows: Frame, from: number, to: number): Promise<Frame> {
    if (!this.spec.window) return from < END_OF_INPUT && END_OF_INPUT <= to ? rows : rows.slice(0, 0);
    return rows.compute((cells, bind) => ({
      where: [call('greater', cells[END], bind(from)), call('lessOrEqual', cells[END], bind(to))],
    }));
  }

  private fire({ tables, from, to, maxRows }: Firing): AsyncIterable<Frame> {
    const names = this.columnNames;
    const { logic } = this.spec;
    const findDue = (rows: Frame): Promise<Frame> => this.endingIn(rows, from, to);
    return scopedEach(async function* (own) {
      const due = await findDue(tables[0].due.within(own));
      if (due.rows > 0) yield* applyToWindows(due, { ...names, logic, maxRows });
    });
  }

  private results(firedColumns: readonly NamedType[]): OperatorResults {
    return this.keyed.results(firedColumns, (cells, program) => {
      const failure = cells[FAILURE.name];
      program.require(call('isNull', failure), 'the window has no result');
      const keys = this.keyed.keys.map(({ name }) => cells[name]);
      const values = this.outputs.map(({ name }) => cells[name]);
      if (!this.spec.window) return { columns: [...keys, ...values], failure };
      const bounds = [START, END].map((name) => cast(cells[name], plain('timestamp')));
      return {
        columns: [...keys, ...bounds, ...values],
        failure,
        time: { timeMs: call('subtract', cells[END], int64(1)) },
        instant: { name: END, column: cells[END] },
      };
    });
  }
}
