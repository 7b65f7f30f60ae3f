import { narrowTable, widenTables } from '../../compute/cpu/narrow.js';
import { scoped } from '../../compute/scope.js';
import { allOrFirstFault } from '../../data/attempts.js';
import { viewPlanesOf } from '../../data/layout.js';
import { frameBetween, type NarrowPlane, type NarrowTable } from '../../data/narrow-table.js';
import { GpuBatch } from '../batch.js';
import type { GpuContext } from '../context.js';
import { concat, pointViewsInTurn } from './concat.js';
import { stepsOf } from './kernels.js';
import { scopedSync } from './scoped-sync.js';
import { lendTable, uploadTable } from './transfer.js';

const { findExtremes, narrowPlanes, widenRows } = stepsOf(
  ['narrow.wgsl', 'search.wgsl'],
  ['findExtremes', 'narrowPlanes', 'widenRows'],
);

/** The host does fewer rows sooner than it could dispatch the kernels. */
export const MIN_GPU_NARROW_ROWS = 2048;
const SIGN_BIT = 0x80000000;
const MAX_THREADS_PER_PLANE = 2048;

/** Two round trips. */
export function lendNarrow<T>(
  context: GpuContext,
  batch: GpuBatch,
  use: (table: NarrowTable) => T,
): Promise<T> {
  const { types, rows, layout } = batch;
  if (rows < MIN_GPU_NARROW_ROWS) return lendTable(context, batch, (table) => use(narrowTable(table)));
  return scoped(async (own) => {
    const source = own(batch.slice(0, rows));
    const framing = framesOf(context, source);
    const packing = viewPlanesOf(types).length > 0 ? concat(context, [source]).then(own) : undefined;
    await allOrFirstFault<unknown>([framing, Promise.resolve(packing)]);
    const [frames, heap] = [await framing, (await packing)?.heap ?? context.emptyBuffer];

    const shares = Math.ceil(rows / 4);
    const starts = [0];
    for (const [plane, { width }] of frames.entries()) starts.push(starts[plane] + 4 * shares * width);
    const narrowed = own(context.allocate(starts[layout.planes]));
    const entries = frames.flatMap(({ base, width }, plane) => [base, width, starts[plane]]);
    narrowPlanes(
      context,
      [source.words, own(context.upload(Uint32Array.from(entries))), narrowed, own(context.allocate(0))],
      [rows, layout.planes, shares, source.stride, source.firstRow],
      layout.planes * shares,
    );
    const ranges = [narrowed, heap].map((buffer) => ({
      buffer,
      firstWord: 0,
      words: Math.ceil(buffer.bytes / 4),
    }));
    return context.readMapped(ranges, (mapped) => {
      const bytesAt = (start: number, length: number): Uint8Array => mapped.subarray(start, start + length);
      const planes = frames.map((frame, at) => ({
        ...frame,
        bytes: bytesAt(starts[at], frame.width * rows),
      }));
      return use({ types, rows, planes, heap: bytesAt(narrowed.bytes, heap.bytes) });
    });
  });
}

async function framesOf(context: GpuContext, batch: GpuBatch): Promise<Omit<NarrowPlane, 'bytes'>[]> {
  const { planes } = batch.layout;
  const extremes = await scopedSync((own) => {
    const buffer = own(context.allocateZeroed(8 * planes));
    const shares = Math.min(MAX_THREADS_PER_PLANE, Math.ceil(batch.rows / 16));
    findExtremes(
      context,
      [batch.words, context.emptyBuffer, own(context.allocate(0)), buffer],
      [batch.rows, planes, shares, batch.stride, batch.firstRow],
      planes * shares,
    );
    return context.read([{ buffer, firstWord: 0, words: 2 * planes }]);
  });
  const viewPlanes = viewPlanesOf(batch.types);
  return Array.from({ length: planes }, (_, plane) =>
    viewPlanes.includes(plane)
      ? frameBetween(0, 0)
      : frameBetween(~extremes[2 * plane] ^ SIGN_BIT, extremes[2 * plane + 1] ^ SIGN_BIT),
  );
}

export function uploadNarrow(context: GpuContext, tables: readonly NarrowTable[]): GpuBatch {
  let rows = 0;
  const firstRows = tables.map((table) => (rows += table.rows) - table.rows);
  if (rows < MIN_GPU_NARROW_ROWS) return uploadTable(context, widenTables(tables));
  return scopedSync((own) => {
    const planes = tables.flatMap((table) => table.planes);
    const directory = new Uint32Array(tables.length + 3 * planes.length);
    directory.set(firstRows);
    let start = 0;
    for (const [at, { base, width, bytes }] of planes.entries()) {
      directory.set([base, width, start], tables.length + 3 * at);
      start += bytes.length;
    }
    const heaps = tables.map(({ heap }) => heap);
    const heap = heaps.some(({ length }) => length > 0) ? own(context.uploadAll(heaps)) : undefined;
    const source = own(context.uploadAll(planes.map(({ bytes }) => bytes)));
    const batch = own(GpuBatch.allocate(context, tables[0].types, rows, heap));
    widenRows(
      context,
      [source, own(context.upload(directory)), batch.words, own(context.allocate(0))],
      [rows, batch.layout.planes, tables.length],
      rows,
    );
    if (heap) pointViewsInTurn(context, batch);
    return batch.slice(0, rows);
  });
}
