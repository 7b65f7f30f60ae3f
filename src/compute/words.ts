const WORD = 2 ** 32;

/** Brings an infinite seed or ceiling within what two words and a number both hold exactly. */
export function clampToSafeInteger(value: number): number {
  return Math.max(Number.MIN_SAFE_INTEGER, Math.min(value, Number.MAX_SAFE_INTEGER));
}

/** The upper half of a safe integer. Storing the integer itself in a `Uint32Array` gives the lower. */
export function highWord(value: number): number {
  return Math.floor(value / WORD);
}

export function joinWords(low: number, high: number): number {
  return (high | 0) * WORD + low;
}

/** The same memory, as bytes. */
export function bytesOf(words: Uint32Array): Uint8Array {
  return new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
}

/** A count of bytes, rounded up to whole words. */
export function paddedToWords(bytes: number): number {
  return 4 * Math.ceil(bytes / 4);
}
