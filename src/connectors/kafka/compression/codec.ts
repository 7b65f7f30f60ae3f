/**
 * Kafka's compression codecs. To *inflate* is to decompress. A codec's *framing* is the headers around its *blocks*,
 * the pieces of a compressed batch that can be parsed separately. A block consists of *literals*, which are plain
 * bytes, and *matches*, which repeat earlier bytes.
 */

/** What one record batch may hold once decompressed. Producers send 16 KiB to a few MiB. */
export const MAX_INFLATED_BATCH_BYTES = 128 << 20;

/** Below this much input, the trip to another thread costs the main one more than the work itself. */
const MIN_THREADED_BYTES = 32 << 10;

export class TooLarge extends Error {}

export interface Inflation {
  /** What `run` can give at most, whatever the input claims. */
  readonly maxBytes: number;
  run(): Buffer;
  /** Like `run`, on another thread. Given only if the input is large enough for that to pay. */
  readonly runOnThread?: () => Promise<Buffer>;
}

/** An inflation that runs on this thread, straight into the caller's memory. */
export interface DirectInflation extends Pick<Inflation, 'maxBytes'> {
  /** Returns the size. It may overwrite all of `target`, which has `maxBytes`. */
  runInto(target: Buffer): number;
}

export interface CompressionCodec<Kind = Inflation> {
  compress(input: Buffer): Promise<Buffer>;
  /** Reads only the framing. Here and in running it, an error other than `TooLarge` means damaged input. */
  inflation(input: Buffer): Kind;
  /** What the GPU must know to inflate it; undefined for a rare form, which the host inflates. Throws like `inflation`. */
  framing(input: Buffer): Framing | undefined;
}

/** A part of a compressed batch that can be parsed without the others. */
export interface Block {
  /** In the memory that the batch lies in. */
  readonly start: number;
  readonly end: number;
  /** It is not compressed. */
  readonly isStored: boolean;
  /** Its inflated size, as declared or, once the GPU has measured it, as found. */
  size: number | undefined;
}

export interface Framing {
  readonly blocks: readonly Block[];
  /** No block may inflate to more. */
  readonly maxBlockBytes?: number;
  /** Whether a match may reach into the blocks before its own. */
  readonly isLinked?: boolean;
  /** The size and the checksum of all that it inflates to, where it states them. */
  readonly contentBytes?: number;
  readonly checksum?: number;
}

export function blockOf({ byteOffset, length }: Uint8Array, size?: number, isStored = false): Block {
  return { start: byteOffset, end: byteOffset + length, isStored, size: isStored ? length : size };
}

export function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

export function isWorthAThread(input: Buffer): boolean {
  return input.length >= MIN_THREADED_BYTES;
}

/** The `size` bytes at `start`, all of which must be there. */
export function part(input: Buffer, start: number, size: number): Buffer {
  checkEnd(input, start + size);
  return input.subarray(start, start + size);
}

/** Little-endian. */
export function wordAt(input: Buffer, start: number): number {
  checkEnd(input, start + 4);
  return input.readUInt32LE(start);
}

export function checkEnd(input: Buffer, end: number): void {
  if (end > input.length) throw new Error('it ends too early');
}

/** For LZ4 and Zstandard: four bytes of magic, a size, and that many bytes which mean nothing. */
export function skippableFrameBytes(input: Buffer, start: number): number | undefined {
  const isSkippable = wordAt(input, start) >>> 4 === 0x184d2a5;
  return isSkippable ? part(input, start, 8 + wordAt(input, start + 4)).length : undefined;
}
