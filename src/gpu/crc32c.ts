import type { DeviceBuffer } from './buffer-pool.js';
import type { GpuContext } from './context.js';
import { loadWgsl, type Kernel } from './kernel.js';
import { scopedSync } from './primitives/scoped-sync.js';

const KERNEL: Kernel = {
  label: 'crc32c',
  source: loadWgsl(import.meta.url, 'crc32c.wgsl', 'primitives/search.wgsl'),
};
const PIECE_BYTES = 512;

/** `bounds` has each range's start and end. The work has been submitted when this returns. */
export function crc32c(
  context: GpuContext,
  bytes: DeviceBuffer,
  bounds: readonly number[],
): Promise<Uint32Array> {
  const ranges = bounds.length / 2;
  const table = new Uint32Array(3 * ranges);
  table.set(bounds, ranges);
  let pieces = 0;
  for (let range = 0; range < ranges; range++) {
    table[range] = pieces;
    pieces += Math.ceil((bounds[2 * range + 1] - bounds[2 * range]) / PIECE_BYTES);
  }
  return scopedSync((own) => {
    const checksums = own(context.allocateZeroed(4 * ranges));
    const buffers = [bytes, own(context.upload(table)), checksums];
    context.dispatch(KERNEL, buffers, [ranges, pieces, PIECE_BYTES], pieces);
    return context.read([{ buffer: checksums, firstWord: 0, words: ranges }]);
  });
}
