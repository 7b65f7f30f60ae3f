import type { Reducer } from '../../compute/backend.js';
import { TableBuilder } from '../../data/table-builder.js';
import { columnReader, type Table } from '../../data/table.js';
import {
  describeType,
  MAX_TIMESTAMP_MS,
  MIN_TIMESTAMP_MS,
  type ColumnType,
  type Value,
} from '../../data/types.js';
import { column } from '../../expressions/tree.js';
import { Accumulators } from '../../operators/aggregate/accumulators.js';
import { SINCE } from '../../operators/aggregate/large-totals.js';
import { ARRIVAL, ARRIVED_AT } from '../../operators/core/definition.js';
import { INT64 } from '../../operators/core/input-row.js';
import type { NamedType } from '../../operators/core/program-builder.js';
import { journalColumns } from '../../operators/host/journal.js';
import { partColumns } from '../../operators/ordered/timeline.js';
import { END, START } from '../../operators/window/partials.js';
import type { Handover } from './evolve.js';
import { rankingOf, type Contents } from './signature.js';
import { rearranging, widening } from './widening.js';

/** Rewrites the saved rows of one input of an operator in the columns that it has now. */
export class RowConversion {
  readonly savedColumns: readonly NamedType[];
  /** For each new column, how to read it from a saved table. */
  private readonly readers: readonly ((saved: Table) => (row: number) => Value)[] = [];

  constructor(
    private readonly handover: Handover,
    input: number,
    private readonly columns: readonly NamedType[],
  ) {
    this.savedColumns = columns;
    if (handover.keepsRows) return;
    const { before, after } = handover;
    const tail = tailOf(after, input);
    const head = columns.slice(0, columns.length - tail.length);
    const described = (some: readonly NamedType[]): string =>
      some.map(({ type }) => describeType(type)).join();
    if (described([...head, ...tail]) !== described(columns))
      throw new Error(`The signature of ${handover.id} does not describe its columns.`);
    this.savedColumns = [...head, ...tailOf(before, input)];
    const sources = sourcesOf(handover, input);
    const { reducers } = accumulatorsOf(after);
    this.readers = [...head, ...tail].map(({ name, type }) => {
      const savedName = sources.has(name) ? sources.get(name) : name;
      const at = this.savedColumns.findIndex((saved) => saved.name === savedName);
      if (at < 0) {
        const value = neutralOf(type, reducers[name]);
        return () => () => value;
      }
      const convert =
        name === 'state' ? stateConversion(handover) : widening(this.savedColumns[at].type, type);
      return (saved) => {
        const read = columnReader(saved, at);
        return (row) => convert(read(row));
      };
    });
  }

  convert(saved: Table): Table {
    if (this.handover.keepsRows) return saved;
    const builder = new TableBuilder(
      this.columns.map(({ type }) => type),
      saved.rows,
    );
    this.readers.forEach((readerOf, at) => {
      const read = readerOf(saved);
      for (let row = 0; row < saved.rows; row++) builder.set(row, at, read(row));
    });
    return builder.finish();
  }
}

/** The last columns of a table, from the first that an edit can change. */
function tailOf(contents: Contents, input: number): NamedType[] {
  const { basis, ttlMs, carried, state } = contents;
  const accumulators = accumulatorsOf(contents);
  const ranksAppends = rankingOf(contents) === 'appends';
  const int64s = (...names: string[]): NamedType[] => names.map((name) => ({ name, type: INT64 }));
  return [
    ...carried[input].map(({ type }, at) => ({ name: `carried_${at}`, type: type as ColumnType })),
    ...(ranksAppends ? int64s(ARRIVAL, ARRIVED_AT) : []),
    ...((basis.startsWith('running') || ranksAppends) && ttlMs !== Infinity ? int64s(SINCE) : []),
    ...(basis.startsWith('windows of') ? partColumns(accumulators) : []),
    ...accumulators.valueColumns,
    ...(basis.startsWith('session') ? int64s(START, END) : []),
    ...accumulators.reducedColumns,
    ...(basis.startsWith('process') ? journalColumns({ kind: 'row', nullable: false, fields: state }) : []),
  ];
}

/** With stand-ins for the arguments, as only their types and which are shared decide the columns. */
function accumulatorsOf({ aggregates }: Contents): Accumulators {
  return new Accumulators(
    aggregates.map(({ name, function: kind, type, set, isListed }) => ({
      name,
      function: kind,
      argument:
        type &&
        column(
          set ?? -1,
          '',
          set === undefined ? (type as ColumnType) : { ...(type as ColumnType), nullable: true },
        ),
      isDistinct: set !== undefined && kind !== 'percentile' && !isListed,
      fraction: 0,
    })),
  );
}

/** By the name of a new column, that of the saved one that it copies, if any. Columns not listed keep their names. */
function sourcesOf(
  { before, after, aggregates, carried }: Handover,
  input: number,
): Map<string, string | undefined> {
  const { valueColumns, reducedColumns } = accumulatorsOf(after);
  const sources = new Map<string, string | undefined>(
    [...valueColumns, ...reducedColumns].map(({ name }) => [name, undefined]),
  );
  carried[input].forEach((source, at) =>
    sources.set(`carried_${at}`, source < 0 ? undefined : `carried_${source}`),
  );
  after.aggregates.forEach(({ function: kind, set }, at) => {
    const source = aggregates[at];
    if (source < 0) return;
    for (const { name } of valueColumns.filter((one) => `${one.name}_`.startsWith(`values_${set}_`)))
      sources.set(name, name.replace(`values_${set}`, `values_${before.aggregates[source].set}`));
    for (const { name } of reducedColumns.filter((one) => one.name.startsWith(`${kind}_${at}_`)))
      sources.set(name, name.replace(`_${at}_`, `_${source}_`));
  });
  return sources;
}

/** A key's state is stored as an array of one. */
function stateConversion({ before, after, state }: Handover): (value: Value) => Value {
  const convert = rearranging(before.state, after.state, state);
  return (value) => value && (value as Value[]).map(convert);
}

/** What a saved row holds in a new column: a value that changes no aggregate. Null is stored as zero where it must be. */
function neutralOf(type: ColumnType, reducer: Reducer | undefined): Value {
  if (type.nullable || reducer === undefined || reducer === 'tie') return null;
  if (reducer === 'sum') return type.kind === 'float64' ? -0 : null;
  const [least, greatest] = extremesOf(type);
  return reducer === 'max' ? least : greatest;
}

function extremesOf(type: ColumnType): readonly [Value, Value] {
  switch (type.kind) {
    case 'boolean':
      return [false, true];
    case 'int32':
      return [-(2 ** 31), 2 ** 31 - 1];
    case 'int64':
      return [-(2n ** 63n), 2n ** 63n - 1n];
    case 'float32':
    case 'float64':
      return [-Infinity, NaN];
    case 'timestamp':
      return [MIN_TIMESTAMP_MS, MAX_TIMESTAMP_MS];
    case 'decimal':
      return [1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n];
    default:
      // The empty value is the least of its type. There is no greatest, and `evolve` refuses an edit that would need
      // one.
      return [null, null];
  }
}
