import { createHash } from 'node:crypto';

/** Bytes that do not compress, and are the same in every run. */
export function noise(length: number): Buffer {
  return createHash('shake256', { outputLength: length }).digest();
}
