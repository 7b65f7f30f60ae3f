import { checkBufferBytes } from '../../compute/limits.js';
import { scoped } from '../../compute/scope.js';
import { isInHeap } from '../../data/layout.js';
import type { Table } from '../../data/table.js';
import { GpuBatch } from '../batch.js';
import type { GpuContext } from '../context.js';
import { concat } from './concat.js';

export function uploadTable(context: GpuContext, table: Table): GpuBatch {
  checkBufferBytes(Math.max(table.words.byteLength, table.heap.length), context.maxBufferBytes);
  const heap = table.heap.length === 0 ? context.emptyBuffer.retain() : context.upload(table.heap);
  const batch = GpuBatch.allocate(context, table.types, table.rows, heap);
  heap.release();
  context.write(batch.words, 0, table.words);
  return batch;
}

/** The batch on the host, with a tight heap. One round trip, or two if it has a heap. */
export function readTable(context: GpuContext, batch: GpuBatch): Promise<Table> {
  return scoped(async (own) => {
    const { types, rows } = batch;
    const isTight = batch.stride === rows && !types.some(isInHeap);
    const tight = isTight ? batch : own(await concat(context, [batch]));
    const planeWords = tight.layout.planes * rows;
    const heapBytes = isTight ? 0 : tight.heap.bytes;
    const all = await context.read([
      { buffer: tight.words, firstWord: tight.firstRow, words: planeWords },
      { buffer: tight.heap, firstWord: 0, words: Math.ceil(heapBytes / 4) },
    ]);
    const heap = new Uint8Array(all.buffer, all.byteOffset + 4 * planeWords, heapBytes);
    return { types, rows, words: all.subarray(0, planeWords), heap };
  });
}

/** Tight planes with no heap are used where they are mapped. */
export async function lendTable<T>(
  context: GpuContext,
  batch: GpuBatch,
  use: (table: Table) => T,
): Promise<T> {
  const { types, rows, stride, firstRow, layout } = batch;
  if (stride !== rows || types.some(isInHeap)) return use(await readTable(context, batch));
  const range = { buffer: batch.words, firstWord: firstRow, words: layout.planes * rows };
  return context.readMapped(range, ({ buffer, byteOffset }) =>
    use({ types, rows, words: new Uint32Array(buffer, byteOffset, range.words), heap: new Uint8Array(0) }),
  );
}
