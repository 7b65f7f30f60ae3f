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
} from '../compute/backend.js';
import { checkPairs, checkRangeEnds, checkSegments, checkSlice } from '../compute/preconditions.js';
import { GStreamError } from '../data/errors.js';
import type { NarrowTable } from '../data/narrow-table.js';
import type { Table } from '../data/table.js';
import type { Program } from '../expressions/program.js';
import { ADAPTER_REMEDY, describeAdapter, findAdapter, openDevice } from './adapter.js';
import { asGpuBatch, type GpuBatch } from './batch.js';
import { GpuContext } from './context.js';
import { evaluateOnGpu } from './evaluate.js';
import { finishesLongLoops } from './loop-check.js';
import { aggregate } from './primitives/aggregate.js';
import { concat } from './primitives/concat.js';
import { lookup, number, project } from './primitives/copy-columns.js';
import { expand } from './primitives/expand.js';
import { lendNarrow, uploadNarrow } from './primitives/narrow.js';
import { reduceRanges } from './primitives/reduce-ranges.js';
import { partition, sort } from './primitives/reorder.js';
import { runningMax } from './primitives/running-max.js';
import { search, searchRanges } from './primitives/search-rows.js';
import { semiJoin } from './primitives/semi-join.js';
import { lendTable, readTable, uploadTable } from './primitives/transfer.js';

/** The primitives on a WebGPU device of its own. */
export class GpuBackend implements Backend {
  readonly kind = 'gpu';

  private constructor(readonly context: GpuContext) {}

  /** On the best adapter, hardware or not; else NO_ADAPTER. */
  static async open(): Promise<GpuBackend> {
    const adapter = await findAdapter();
    const { name, isHardware } = describeAdapter(adapter.info);
    const context = new GpuContext(await openDevice(adapter));
    try {
      if (isHardware || (await finishesLongLoops(context))) return new GpuBackend(context);
      throw new GStreamError(
        'NO_ADAPTER',
        `The software adapter ${name} cuts long loops short, which would give wrong results. ${ADAPTER_REMEDY}`,
      );
    } catch (error) {
      await context.close();
      throw error;
    }
  }

  get maxBufferBytes(): number {
    return this.context.maxBufferBytes;
  }

  get liveBatches(): number {
    return this.context.liveBatches;
  }

  upload(table: Table): GpuBatch {
    return uploadTable(this.context, table);
  }

  read(batch: Batch): Promise<Table> {
    return readTable(this.context, asGpuBatch(batch));
  }

  lend<T>(batch: Batch, use: (table: Table) => T): Promise<T> {
    return lendTable(this.context, asGpuBatch(batch), use);
  }

  lendNarrow<T>(batch: Batch, use: (table: NarrowTable) => T): Promise<T> {
    return lendNarrow(this.context, asGpuBatch(batch), use);
  }

  uploadNarrow(tables: readonly NarrowTable[]): GpuBatch {
    return uploadNarrow(this.context, tables);
  }

  slice(batch: Batch, start: number, end: number): GpuBatch {
    checkSlice(batch, start, end);
    return asGpuBatch(batch).slice(start, end);
  }

  concat(parts: readonly (Batch | Selection)[]): Promise<GpuBatch> {
    return concat(
      this.context,
      parts.map((part) =>
        'numbers' in part ? { ...part, batch: asGpuBatch(part.batch) } : asGpuBatch(part),
      ),
    );
  }

  evaluate(batch: Batch, program: Program, parameters: readonly number[] = []): Promise<Evaluation> {
    return evaluateOnGpu(this.context, asGpuBatch(batch), program, parameters);
  }

  aggregate(batch: Batch, reducers: readonly Reducer[]): Promise<GpuBatch> {
    return aggregate(this.context, asGpuBatch(batch), reducers);
  }

  partition(batch: Batch, column: number, boundaries: readonly number[]): ReturnType<typeof partition> {
    return partition(this.context, asGpuBatch(batch), column, boundaries);
  }

  sort(batch: Batch, keys: readonly SortKey[]): GpuBatch {
    return sort(this.context, asGpuBatch(batch), keys);
  }

  project(batch: Batch, columns: readonly number[]): GpuBatch {
    return project(this.context, asGpuBatch(batch), columns);
  }

  number(batch: Batch): GpuBatch {
    return number(this.context, asGpuBatch(batch));
  }

  search(batch: Batch, sorted: Batch, pairs: readonly ColumnPair[], side: Side): GpuBatch {
    checkPairs(batch, sorted, pairs);
    return search(this.context, asGpuBatch(batch), asGpuBatch(sorted), pairs, side);
  }

  searchRanges(searches: readonly RangeSearch[], ends: RangeEnds): Promise<RowRanges[]> {
    checkRangeEnds(searches, ends);
    const onDevice = searches.map(({ keys, sorted }) => ({
      keys: asGpuBatch(keys),
      sorted: asGpuBatch(sorted),
    }));
    return searchRanges(this.context, onDevice, ends);
  }

  semiJoin(batch: Batch, keys: Batch, pairs: readonly ColumnPair[], type: SemiJoinType): Promise<GpuBatch> {
    checkPairs(batch, keys, pairs);
    return semiJoin(this.context, asGpuBatch(batch), asGpuBatch(keys), pairs, type);
  }

  lookup(batch: Batch, indexColumn: number, from: Batch): Promise<GpuBatch> {
    return lookup(this.context, asGpuBatch(batch), indexColumn, asGpuBatch(from));
  }

  reduceRanges(
    batch: Batch,
    startColumn: number,
    endColumn: number,
    values: Batch,
    reducers: readonly Reducer[],
  ): Promise<GpuBatch> {
    return reduceRanges(
      this.context,
      asGpuBatch(batch),
      [startColumn, endColumn],
      asGpuBatch(values),
      reducers,
    );
  }

  expand(batch: Batch, countColumn: number, maxRows: number): AsyncIterable<GpuBatch> {
    return expand(this.context, asGpuBatch(batch), countColumn, maxRows);
  }

  runningMax(batch: Batch, spec: RunningMaxSpec): ReturnType<typeof runningMax> {
    checkSegments(batch, spec);
    return runningMax(this.context, asGpuBatch(batch), spec);
  }

  clearOnRelease(): void {
    this.context.clearOnRelease();
  }

  verify(): Promise<void> {
    return this.context.verify();
  }

  close(): Promise<void> {
    return this.context.close();
  }
}
