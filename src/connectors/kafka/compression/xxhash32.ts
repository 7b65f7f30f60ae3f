import { viewOf } from './codec.js';

const PRIMES = Int32Array.of(0x9e3779b1, 0x85ebca77, 0xc2b2ae3d, 0x27d4eb2f, 0x165667b1);
const [PRIME_1, PRIME_2, PRIME_3, PRIME_4, PRIME_5] = PRIMES;
const STRIPE_BYTES = 16;

function rotate(word: number, bits: number): number {
  return (word << bits) | (word >>> (32 - bits));
}

function round(lane: number, word: number): number {
  return Math.imul(rotate((lane + Math.imul(word, PRIME_2)) | 0, 13), PRIME_1);
}

/** XXH32 with the seed 0, which is LZ4's checksum. */
export function xxhash32(bytes: Uint8Array): number {
  const view = viewOf(bytes);
  const { length } = bytes;
  let at = length - (length % STRIPE_BYTES);
  let hash = ((at === 0 ? PRIME_5 : hashStripes(view, at)) + length) | 0;
  for (; at + 4 <= length; at += 4)
    hash = Math.imul(rotate(hash + Math.imul(view.getInt32(at, true), PRIME_3), 17), PRIME_4);
  for (; at < length; at++) hash = Math.imul(rotate(hash + Math.imul(bytes[at], PRIME_5), 11), PRIME_1);
  hash = Math.imul(hash ^ (hash >>> 15), PRIME_2);
  hash = Math.imul(hash ^ (hash >>> 13), PRIME_3);
  return (hash ^ (hash >>> 16)) >>> 0;
}

function hashStripes(view: DataView, end: number): number {
  let first = (PRIME_1 + PRIME_2) | 0;
  let second = PRIME_2;
  let third = 0;
  let fourth = -PRIME_1;
  for (let at = 0; at < end; at += STRIPE_BYTES) {
    first = round(first, view.getInt32(at, true));
    second = round(second, view.getInt32(at + 4, true));
    third = round(third, view.getInt32(at + 8, true));
    fourth = round(fourth, view.getInt32(at + 12, true));
  }
  return rotate(first, 1) + rotate(second, 7) + rotate(third, 12) + rotate(fourth, 18);
}
