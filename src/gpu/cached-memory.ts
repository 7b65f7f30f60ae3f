import { crc32c } from '@node-rs/crc32';

const SAMPLE_BYTES = 16 * 2 ** 10;
const TRIES = 8;
/** Uncached memory is hundreds of times slower, so noise cannot tip this. */
const MOST_SLOWDOWN = 16;

function readingMs(bytes: Uint8Array): number {
  const times = Array.from({ length: TRIES }, () => {
    const startMs = performance.now();
    crc32c(bytes);
    return performance.now() - startMs;
  });
  return Math.min(...times);
}

/**
 * Whether the host reads this memory about as fast as its own. A driver may map memory for writing without the CPU's
 * caches, and then it reads at a few megabytes a second. WebGPU does not say which kind a buffer has, so we time it.
 */
export function isCached(memory: ArrayBufferLike): boolean {
  const sample = new Uint8Array(memory, 0, SAMPLE_BYTES);
  return readingMs(sample) <= MOST_SLOWDOWN * readingMs(Buffer.alloc(SAMPLE_BYTES, 1));
}
