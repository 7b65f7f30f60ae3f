import { isInHeap } from '../../data/layout.js';
import type { NarrowTable } from '../../data/narrow-table.js';
import { tableBytes, type Table } from '../../data/table.js';
import type { ColumnType } from '../../data/types.js';
import type { Program } from '../../expressions/program.js';
import type {
  Backend,
  Batch,
  ColumnPair,
  Evaluation,
  RangeEnds,
  RangeSearch,
  Reducer,
  RowRanges,
  RunningMaxSpec,
  Selection,
  SemiJoinType,
  Side,
  SortKey,
} from '../backend.js';
import { checkBufferBytes, MAX_BUFFER_BYTES } from '../limits.js';
import { checkPairs, checkRangeEnds, checkSegments, checkSlice } from '../preconditions.js';
import { aggregate } from './aggregate.js';
import { appendIntegers, lookup, project } from './columns.js';
import { evaluateOnCpu } from './evaluate.js';
import { expand } from './expand.js';
import { narrowTable, widenTables } from './narrow.js';
import { reduceRanges } from './reduce-ranges.js';
import { partition, sort } from './reorder.js';
import { allocateTable, concatTables, copyRows, takeRows } from './rows.js';
import { runningMax } from './running-max.js';
import { search, searchRanges } from './search.js';
import { semiJoin } from './semi-join.js';
import { detachWords, giveWords } from './word-pool.js';

/** A table that must be released like a GPU's batch, so that a leak or a double release shows on either backend. */
class CpuBatch implements Batch {
  readonly types: readonly ColumnType[];
  readonly rows: number;
  readonly bytes: number;

  constructor(
    private held: Table | undefined,
    private readonly onRelease: () => void,
  ) {
    this.types = this.table.types;
    this.rows = this.table.rows;
    this.bytes = tableBytes(this.table);
  }

  get table(): Table {
    if (!this.held) throw new Error('A batch was used after its release.');
    return this.held;
  }

  release(): void {
    if (!this.held) throw new Error('A batch was released twice.');
    giveWords(this.held.words);
    this.held = undefined;
    this.onRelease();
  }
}

function tableOf(batch: Batch): Table {
  if (!(batch instanceof CpuBatch)) throw new Error('The CPU backend was given a batch of another backend.');
  return batch.table;
}

/** A batch's table, which stays whole after the batch is released. */
function sharedTableOf(batch: Batch): Table {
  const table = tableOf(batch);
  detachWords(table.words);
  return table;
}

/** The primitives in typed arrays, for machines with no adapter. */
export class CpuBackend implements Backend {
  readonly kind = 'cpu';
  readonly maxBufferBytes = MAX_BUFFER_BYTES;
  liveBatches = 0;

  /** `pause` is awaited after each asynchronous primitive, where a GPU would have let other work run. */
  constructor(private readonly pause?: () => Promise<void> | undefined) {}

  upload(table: Table): Batch {
    checkBufferBytes(Math.max(table.words.byteLength, table.heap.length), this.maxBufferBytes);
    this.liveBatches++;
    return new CpuBatch(table, () => this.liveBatches--);
  }

  read(batch: Batch): Promise<Table> {
    return this.promised(() => {
      const table = tableOf(batch);
      return table.types.some(isInHeap)
        ? concatTables([table])
        : { ...sharedTableOf(batch), heap: new Uint8Array(0) };
    });
  }

  async lend<T>(batch: Batch, use: (table: Table) => T): Promise<T> {
    return use(await this.read(batch));
  }

  lendNarrow<T>(batch: Batch, use: (table: NarrowTable) => T): Promise<T> {
    return this.promised(() => use(narrowTable(tableOf(batch))));
  }

  uploadNarrow(tables: readonly NarrowTable[]): Batch {
    return this.upload(widenTables(tables));
  }

  slice(batch: Batch, start: number, end: number): Batch {
    checkSlice(batch, start, end);
    const table = tableOf(batch);
    if (end - start === table.rows) return this.upload(sharedTableOf(batch));
    const part = allocateTable(table.types, end - start, table.heap);
    copyRows(table, start, end, part, 0);
    return this.upload(part);
  }

  concat(parts: readonly (Batch | Selection)[]): Promise<Batch> {
    const rowsOf = (part: Batch | Selection): Table =>
      'numbers' in part ? takeRows(tableOf(part.batch), part.numbers) : tableOf(part);
    return this.promised(() => this.upload(concatTables(parts.map(rowsOf))));
  }

  evaluate(batch: Batch, program: Program, parameters: readonly number[] = []): Promise<Evaluation> {
    return this.promised(() => {
      const { table, ...rest } = evaluateOnCpu(tableOf(batch), program, parameters);
      return { batch: this.upload(table), ...rest };
    });
  }

  aggregate(batch: Batch, reducers: readonly Reducer[]): Promise<Batch> {
    return this.promised(() => this.upload(aggregate(tableOf(batch), reducers)));
  }

  partition(batch: Batch, column: number, boundaries: readonly number[]): ReturnType<Backend['partition']> {
    return this.promised(() => {
      const { table, counts } = partition(tableOf(batch), column, boundaries);
      return { batch: this.upload(table), counts };
    });
  }

  sort(batch: Batch, keys: readonly SortKey[]): Batch {
    return this.upload(sort(tableOf(batch), keys));
  }

  project(batch: Batch, columns: readonly number[]): Batch {
    return this.upload(project(tableOf(batch), columns));
  }

  number(batch: Batch): Batch {
    return this.upload(appendIntegers(tableOf(batch), (row) => row));
  }

  search(batch: Batch, sorted: Batch, pairs: readonly ColumnPair[], side: Side): Batch {
    checkPairs(batch, sorted, pairs);
    return this.upload(search(tableOf(batch), tableOf(sorted), pairs, side));
  }

  searchRanges(searches: readonly RangeSearch[], ends: RangeEnds): Promise<RowRanges[]> {
    checkRangeEnds(searches, ends);
    return this.promised(() =>
      searches.map(({ keys, sorted }) => searchRanges(tableOf(keys), tableOf(sorted), ends)),
    );
  }

  semiJoin(batch: Batch, keys: Batch, pairs: readonly ColumnPair[], type: SemiJoinType): Promise<Batch> {
    checkPairs(batch, keys, pairs);
    return this.promised(() => this.upload(semiJoin(tableOf(batch), tableOf(keys), pairs, type)));
  }

  lookup(batch: Batch, indexColumn: number, from: Batch): Promise<Batch> {
    return this.promised(() => this.upload(lookup(tableOf(batch), indexColumn, tableOf(from))));
  }

  reduceRanges(
    batch: Batch,
    startColumn: number,
    endColumn: number,
    values: Batch,
    reducers: readonly Reducer[],
  ): Promise<Batch> {
    return this.promised(() =>
      this.upload(reduceRanges(tableOf(batch), [startColumn, endColumn], tableOf(values), reducers)),
    );
  }

  async *expand(batch: Batch, countColumn: number, maxRows: number): AsyncIterable<Batch> {
    for (const table of expand(sharedTableOf(batch), countColumn, maxRows))
      yield await this.promised(() => this.upload(table));
  }

  runningMax(batch: Batch, spec: RunningMaxSpec): ReturnType<Backend['runningMax']> {
    checkSegments(batch, spec);
    const { table, maximaMs } = runningMax(tableOf(batch), spec);
    return { batch: this.upload(table), maximaMs: Promise.resolve(maximaMs) };
  }

  verify(): Promise<void> {
    return Promise.resolve();
  }

  close(): Promise<void> {
    return Promise.resolve();
  }

  /** Does the work at once, and turns what it throws into a rejection. */
  private async promised<T>(work: () => T): Promise<T> {
    const result = work();
    await this.pause?.();
    return result;
  }
}
