import type { SortKey } from '../../compute/backend.js';
import { scoped } from '../../compute/scope.js';
import { startsWithHash } from '../../compute/sort-keys.js';
import type { GpuBatch } from '../batch.js';
import type { DeviceBuffer } from '../buffer-pool.js';
import type { GpuContext } from '../context.js';
import { describeColumn } from './column.js';
import { kernelsOf, stepsOf } from './kernels.js';
import { gather } from './move-rows.js';
import { exclusiveScan } from './scan.js';
import { scopedSync } from './scoped-sync.js';

const { countDigits, placeRows } = stepsOf(['radix.wgsl'], ['countDigits', 'placeRows']);
const { assignParts, findEnds } = stepsOf(['partition.wgsl', 'search.wgsl'], ['assignParts', 'findEnds']);
const { mergeRuns } = kernelsOf(['merge.wgsl', 'column.wgsl', 'compare.wgsl'], ['mergeRuns']);

const RUNS_PER_MERGE = 4;
/** Fewer rows than this are sooner merged. A radix sort takes 16 dispatches, and leaves most of a real GPU idle. */
const MIN_RADIX_SORT_ROWS = { hardware: 2 ** 19, software: 2048 };
const SIGN_BIT = 0x80000000;
const DIGITS_PER_BYTE = 256;
const MIN_ROWS_PER_THREAD = 32;

/** One byte of the keys. */
interface Pass {
  readonly firstKeyWord: number;
  readonly shift: number;
  /** The byte is less than this. */
  readonly digits: number;
  readonly isSigned: boolean;
}

/** The row numbers in the stable order of their keys. Passes go from the least significant byte up. */
function radixOrder(
  context: GpuContext,
  keys: DeviceBuffer,
  rows: number,
  passes: readonly Pass[],
): DeviceBuffer {
  return scopedSync((own) => {
    let order = own(context.allocate(4 * rows));
    let nextOrder = own(context.allocate(4 * rows));
    passes.forEach(({ firstKeyWord, shift, digits, isSigned }, pass) => {
      const rowsPerThread = Math.max(MIN_ROWS_PER_THREAD, Math.ceil(digits / 2));
      const threads = Math.ceil(rows / rowsPerThread);
      const flip = isSigned ? SIGN_BIT : 0;
      const params = [rows, threads, rowsPerThread, digits, firstKeyWord, shift, flip, Number(pass === 0)];
      scopedSync((ownForPass) => {
        const counts = ownForPass(context.allocate(4 * digits * threads));
        countDigits(context, [keys, order, counts, nextOrder], params, threads);
        const positions = ownForPass(exclusiveScan(context, counts, digits * threads));
        placeRows(context, [keys, order, positions, nextOrder], params, threads);
      });
      [order, nextOrder] = [nextOrder, order];
    });
    return order.retain();
  });
}

/** A radix sort by a leading hash leaves the merges little to do: most rows stay, after a look at each run. */
export function sort(context: GpuContext, batch: GpuBatch, keys: readonly SortKey[]): GpuBatch {
  const { rows } = batch;
  if (rows <= 1) return batch.slice(0, rows);
  return scopedSync((own) => {
    const minRadixRows = MIN_RADIX_SORT_ROWS[context.isHardware ? 'hardware' : 'software'];
    const usesRadix = rows >= minRadixRows && startsWithHash(batch.types, keys);
    let order = own(usesRadix ? hashOrder(context, batch, keys[0].column) : context.allocate(4 * rows));
    if (usesRadix && keys.length === 1) return gather(context, batch, order, rows);
    let nextOrder = own(context.allocate(4 * rows));
    const keyParams = keys.flatMap((key) => describeColumn(batch, key));
    for (let runLength = 1; runLength < rows; runLength *= RUNS_PER_MERGE) {
      const hasOrder = usesRadix || runLength > 1;
      const params = [rows, runLength, RUNS_PER_MERGE, Number(hasOrder), keys.length, 0, 0, 0, ...keyParams];
      context.dispatch(mergeRuns, [batch.words, batch.heap, order, nextOrder], params, rows);
      [order, nextOrder] = [nextOrder, order];
    }
    return gather(context, batch, order, rows);
  });
}

function hashOrder(context: GpuContext, batch: GpuBatch, column: number): DeviceBuffer {
  const firstKeyWord = batch.columnStart(column);
  const passes = [0, 8, 16, 24].map((shift) => ({
    firstKeyWord,
    shift,
    digits: DIGITS_PER_BYTE,
    isSigned: shift === 24,
  }));
  return radixOrder(context, batch.words, batch.rows, passes);
}

/** The row numbers in the stable order of their words in `rowParts`, each of which is less than `parts`. */
export function orderByPart(
  context: GpuContext,
  rowParts: DeviceBuffer,
  rows: number,
  parts: number,
): DeviceBuffer {
  const passes: Pass[] = [];
  for (let shift = 0; parts > 2 ** shift; shift += 8) {
    const digits = Math.min(DIGITS_PER_BYTE, Math.ceil(parts / 2 ** shift));
    passes.push({ firstKeyWord: 0, shift, digits, isSigned: false });
  }
  return radixOrder(context, rowParts, rows, passes);
}

export function partition(
  context: GpuContext,
  batch: GpuBatch,
  column: number,
  boundaries: readonly number[],
): Promise<{ batch: GpuBatch; counts: number[] }> {
  return scoped(async (own) => {
    const { rows } = batch;
    const parts = boundaries.length + 1;
    if (rows === 0 || parts === 1)
      return { batch: batch.slice(0, rows), counts: Array<number>(parts).fill(rows) };
    const leastValues = own(
      context.upload(Uint32Array.from([-SIGN_BIT, ...boundaries], (value) => value ^ SIGN_BIT)),
    );
    const ends = own(context.allocateZeroed(4 * parts));
    const rowParts = own(context.allocate(4 * rows));
    const params = [rows, parts, batch.columnStart(column)];
    assignParts(context, [batch.words, leastValues, rowParts], params, rows);
    const order = own(orderByPart(context, rowParts, rows, parts));
    findEnds(context, [rowParts, order, ends], params, rows);
    const result = own(gather(context, batch, order, rows));
    let start = 0;
    const counts = Array.from(await context.read([{ buffer: ends, firstWord: 0, words: parts }]), (end) => {
      const count = Math.max(end - start, 0);
      start += count;
      return count;
    });
    return { batch: result.slice(0, rows), counts };
  });
}
