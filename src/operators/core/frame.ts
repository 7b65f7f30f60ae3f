/**
 * Operators are written over *frames*: batches whose columns have names. A frame's *cells* are its columns as
 * expressions, from which `compute` builds a kernel. `definition.ts` says what an operator is.
 */
import type { Backend, Batch, ColumnPair, Reducer, SortKey } from '../../compute/backend.js';
import { scopedEach, type Own } from '../../compute/scope.js';
import { GStreamError } from '../../data/errors.js';
import type { Table } from '../../data/table.js';
import type { Program } from '../../expressions/program.js';
import { parameter, type Expr } from '../../expressions/tree.js';
import { ProgramBuilder } from './program-builder.js';

/** A frame's columns as expressions, by name. */
export type Cells = Readonly<Record<string, Expr>>;

/** An `int64` that may differ from call to call without a new kernel. */
export type Bind = (value: number) => Expr;

export interface Computation {
  /** Rows are kept where all of these are true. */
  readonly where?: readonly Expr[];
  /** Columns to add or replace. */
  readonly set?: Cells;
  /** The result's columns, in order; all of them unless given. */
  readonly keep?: readonly string[];
}

export type Order = string | (Omit<SortKey, 'column'> & { readonly name: string });

/** Columns to compare: a name that both sides have, or this side's and then the other's. */
export type Match = string | readonly [string, string];

const MAX_COPIES = 2 ** 20;

/** Backends know a program by identity. There are as many of these as a job's operators have steps. */
const programs = new Map<string, Program>();

function intern(program: Program): Program {
  const key = JSON.stringify(program, (_, value: unknown) =>
    typeof value === 'bigint' || typeof value === 'number'
      ? Object.is(value, -0)
        ? '-0'
        : `${value}`
      : value,
  );
  if (!programs.has(key)) programs.set(key, program);
  return programs.get(key) as Program;
}

/** A batch with named columns, and the primitives as methods. Every result belongs to the frame's scope. */
export class Frame {
  /** Borrows `batch`. */
  constructor(
    readonly backend: Backend,
    readonly own: Own,
    readonly batch: Batch,
    readonly names: readonly string[],
  ) {}

  get rows(): number {
    return this.batch.rows;
  }

  /** The same rows, with results going to another scope. */
  within(own: Own): Frame {
    return new Frame(this.backend, own, this.batch, this.names);
  }

  /** Other rows in this frame's scope. */
  upload(table: Table, names: readonly string[]): Frame {
    return this.derive(this.backend.upload(table), names);
  }

  read(): Promise<Table> {
    return this.backend.read(this.batch);
  }

  /** Runs one kernel. A row that fails is our own mistake, unless `onFailure` takes the failed rows. */
  async compute(
    build: (cells: Cells, bind: Bind) => Computation,
    onFailure?: (failed: Frame) => void,
  ): Promise<Frame> {
    const program = new ProgramBuilder(
      this.names.map((name, index) => ({ name, type: this.batch.types[index] })),
    );
    const cells = Object.fromEntries(program.inputs.map((input) => [input.name, input]));
    const values: number[] = [];
    const {
      where = [],
      set = {},
      keep,
    } = build(cells, (value) => parameter(values.push(value) - 1, 'bound'));
    // A filter costs a round trip, even one that keeps every row.
    for (const condition of where)
      if (condition.op !== 'literal' || condition.value !== true) program.filter(condition);
    const all: Cells = { ...cells, ...set };
    const names = keep ?? Object.keys(all);
    const outputs = names.map((name) => all[name] ?? this.missing(name));
    const { batch, failures } = await this.backend.evaluate(
      this.batch,
      intern(program.build(outputs)),
      values,
    );
    const result = this.derive(batch, names);
    if (failures && !onFailure)
      throw new GStreamError('CORRUPT_DATA', `An operator's state is invalid: ${failures.reasons[0]}.`);
    if (failures) onFailure?.(this.upload(failures.rows, this.names));
    return result;
  }

  /** Needs no kernel of its own. `as` renames. */
  pick(names: readonly string[], as = names): Frame {
    const columns = names.map((name) => this.indexOf(name));
    const isAll = columns.length === this.names.length && columns.every((column, index) => column === index);
    return isAll
      ? new Frame(this.backend, this.own, this.batch, as)
      : this.derive(this.backend.project(this.batch, columns), as);
  }

  slice(start: number, end: number): Frame {
    return this.derive(this.backend.slice(this.batch, start, end));
  }

  /** The others have the same columns, in any order, of the very same types. */
  async concat(...others: Frame[]): Promise<Frame> {
    const parts = [this, ...others.map((other) => other.pick(this.names))];
    return this.derive(await this.backend.concat(parts.map(({ batch }) => batch)));
  }

  sort(...order: Order[]): Frame {
    const keys = order.map((key) => (typeof key === 'string' ? { name: key } : key));
    return this.derive(
      this.backend.sort(
        this.batch,
        keys.map(({ name, ...key }) => ({ ...key, column: this.indexOf(name) })),
      ),
    );
  }

  /** The keys, then the reduced columns in the order given. */
  async aggregate(keys: readonly string[], reducers: Readonly<Record<string, Reducer>>): Promise<Frame> {
    const { batch, names } = this.pick([...keys, ...Object.keys(reducers)]);
    return this.derive(await this.backend.aggregate(batch, Object.values(reducers)), names);
  }

  number(as: string): Frame {
    return this.append(this.backend.number(this.batch), [as]);
  }

  search(sorted: Frame, on: readonly Match[], side: 'left' | 'right', as: string): Frame {
    return this.append(this.backend.search(this.batch, sorted.batch, this.pairsWith(sorted, on), side), [as]);
  }

  /** The rows that agree with some row of `keys`. Nulls are equal. */
  async semiJoin(keys: Frame, on: readonly Match[]): Promise<Frame> {
    return this.derive(await this.backend.semiJoin(this.batch, keys.batch, this.pairsWith(keys, on), 'semi'));
  }

  /** The other rows. */
  async antiJoin(keys: Frame, on: readonly Match[]): Promise<Frame> {
    return this.derive(await this.backend.semiJoin(this.batch, keys.batch, this.pairsWith(keys, on), 'anti'));
  }

  async lookup(index: string, from: Frame): Promise<Frame> {
    return this.append(await this.backend.lookup(this.batch, this.indexOf(index), from.batch), from.names);
  }

  /** Appends the columns of `values` that `reducers` names, under those names. */
  async reduceRanges(
    start: string,
    end: string,
    values: Frame,
    reducers: Readonly<Record<string, Reducer>>,
  ): Promise<Frame> {
    const { batch, names } = values.pick(Object.keys(reducers));
    const [from, to] = [this.indexOf(start), this.indexOf(end)];
    return this.append(
      await this.backend.reduceRanges(this.batch, from, to, batch, Object.values(reducers)),
      names,
    );
  }

  /** Each frame has a scope of its own, which ends when the next is asked for. */
  async *expand(count: string, as: string, maxRows: number): AsyncIterable<Frame> {
    for await (const copies of this.backend.expand(this.batch, this.indexOf(count), maxRows)) {
      // eslint-disable-next-line @typescript-eslint/no-this-alias -- a generator cannot be an arrow function
      const whole = this;
      yield* scopedEach(async function* (own) {
        yield whole.within(own).append(copies, [as]);
      });
    }
  }

  /** Like `expand`, where the copies are known to fit one frame. */
  async expandAll(count: string, as: string): Promise<Frame> {
    const parts: Frame[] = [];
    for await (const copies of this.backend.expand(this.batch, this.indexOf(count), MAX_COPIES))
      parts.push(this.append(copies, [as]));
    if (parts.length === 0) return this.slice(0, 0).number(as);
    return parts.length === 1 ? parts[0] : parts[0].concat(...parts.slice(1));
  }

  /** Takes a batch into this frame's scope. */
  derive(batch: Batch, names = this.names): Frame {
    return new Frame(this.backend, this.own, this.own(batch), names);
  }

  private append(batch: Batch, added: readonly string[]): Frame {
    const result = this.derive(batch, [...this.names, ...added]);
    const repeated = added.find((name) => this.names.includes(name));
    if (repeated) throw new Error(`The frame already has a column "${repeated}".`);
    return result;
  }

  private pairsWith(other: Frame, on: readonly Match[]): ColumnPair[] {
    return on
      .map((pair) => (typeof pair === 'string' ? [pair, pair] : pair))
      .map(([mine, theirs]) => [this.indexOf(mine), other.indexOf(theirs)]);
  }

  private indexOf(name: string): number {
    return this.names.includes(name) ? this.names.indexOf(name) : this.missing(name);
  }

  private missing(name: string): never {
    throw new Error(`The frame has no column "${name}", only ${this.names.join(', ')}.`);
  }
}
