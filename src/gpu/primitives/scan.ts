import type { DeviceBuffer } from '../buffer-pool.js';
import type { GpuContext } from '../context.js';
import { WORKGROUP_SIZE } from '../kernel.js';
import { stepsOf, type Step } from './kernels.js';

const MIN_ITEMS_PER_THREAD = 8;
const MAX_ITEM_BYTES = 16;

type ScanKernels = Record<'totalBlocks' | 'scanBlocks', Step>;

/** scan.wgsl over the items that the files define. */
export function scanKernels(...files: string[]): ScanKernels {
  return stepsOf([...files, 'scan.wgsl'], ['totalBlocks', 'scanBlocks']);
}

/** `buffers` and `params` are those that follow scan.wgsl's own. */
export function dispatchScan(
  context: GpuContext,
  kernels: ScanKernels,
  buffers: readonly DeviceBuffer[],
  params: readonly number[],
  count: number,
): void {
  const itemsPerThread = Math.max(MIN_ITEMS_PER_THREAD, Math.ceil(count / WORKGROUP_SIZE ** 2));
  const threads = Math.ceil(count / itemsPerThread);
  const blockTotals = context.allocate(MAX_ITEM_BYTES * WORKGROUP_SIZE);
  const allBuffers = [blockTotals, ...buffers];
  const allParams = [count, itemsPerThread, ...params];
  if (threads > WORKGROUP_SIZE) kernels.totalBlocks(context, allBuffers, allParams, threads);
  kernels.scanBlocks(context, allBuffers, allParams, threads);
  blockTotals.release();
}

export const SATURATED_SUM = 2 ** 32 - 1;

const SUM = scanKernels('scan-sum.wgsl');

/** `count + 1` words: the sum of the values before each, then their total. Sums stop at `SATURATED_SUM`. */
export function exclusiveScan(
  context: GpuContext,
  values: DeviceBuffer,
  count: number,
  firstWord = 0,
): DeviceBuffer {
  const sums = context.allocate(4 * (count + 1));
  dispatchScan(context, SUM, [values, sums], [firstWord], count + 1);
  return sums;
}

/** The total that `exclusiveScan` left after `count` sums. One round trip. */
export async function readTotal(context: GpuContext, sums: DeviceBuffer, count: number): Promise<number> {
  const [total] = await context.read([{ buffer: sums, firstWord: count, words: 1 }]);
  return total;
}
