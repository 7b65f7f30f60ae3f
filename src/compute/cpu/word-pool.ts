import { IdleList } from '../../data/idle-list.js';

/*
 * V8 collects its whole heap after every 64 MiB of fresh buffers, and a batch of records goes through several
 * tables. So the large ones that seldom outlive their batch are reused.
 */
const MIN_POOLED_WORDS = 1 << 14;
const MAX_IDLE_BYTES = 64 << 20;
/** How much larger than asked for a buffer may be. A new one has half this slack, as batches vary in size. */
const MAX_SLACK = 1 / 4;

const idle = new IdleList<ArrayBufferLike>({
  maxBytes: MAX_IDLE_BYTES,
  bytesOf: ({ byteLength }) => byteLength,
});
const lent = new WeakSet<ArrayBufferLike>();

/** Zeros. They are left to the collector unless they are given back. */
export function takeWords(count: number): Uint32Array {
  const bytes = 4 * count;
  if (count < MIN_POOLED_WORDS || bytes > MAX_IDLE_BYTES / 2) return new Uint32Array(count);
  const used = idle.take(({ byteLength }) => byteLength >= bytes && byteLength <= bytes * (1 + MAX_SLACK));
  const memory = used ?? new ArrayBuffer(Math.ceil(bytes * (1 + MAX_SLACK / 2)));
  lent.add(memory);
  const words = new Uint32Array(memory, 0, count);
  return used ? words.fill(0) : words;
}

/** Returns buffers to the pool. Nothing may use them afterwards. Buffers that are not the pool's are ignored. */
export function giveWords(...views: ArrayBufferView[]): void {
  for (const { buffer } of views) if (lent.delete(buffer)) idle.put(buffer);
}

/** Takes a buffer out of the pool for good, because it now has a second user. */
export function detachWords({ buffer }: ArrayBufferView): void {
  lent.delete(buffer);
}
