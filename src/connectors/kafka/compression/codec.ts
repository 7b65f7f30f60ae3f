/** What one record batch may hold once decompressed. Producers send 16 KiB to a few MiB. */
export const MAX_INFLATED_BATCH_BYTES = 128 << 20;

/** Below this much input, the trip to another thread costs the main one more than the work itself. */
const MIN_THREADED_BYTES = 32 << 10;

export class TooLarge extends Error {}

export interface Inflation {
  /** What `run` can give at most, whatever the input claims. */
  readonly maxBytes: number;
  run(): Buffer | Promise<Buffer>;
}

/** One that needs neither a thread nor memory of its own. */
export interface DirectInflation extends Pick<Inflation, 'maxBytes'> {
  /** Returns the size. It may overwrite all of `target`, which has `maxBytes`. */
  runInto(target: Buffer): number;
}

export interface Codec<Kind = Inflation> {
  compress(input: Buffer): Promise<Buffer>;
  /** Reads only the framing. Here and in running it, an error other than `TooLarge` means damaged input. */
  inflation(input: Buffer): Kind;
}

export function viewOf({ buffer, byteOffset, byteLength }: Uint8Array): DataView {
  return new DataView(buffer, byteOffset, byteLength);
}

export function isWorthAThread(input: Buffer): boolean {
  return input.length >= MIN_THREADED_BYTES;
}

/** The `size` bytes at `start`, all of which must be there. */
export function part(input: Buffer, start: number, size: number): Buffer {
  if (start + size > input.length) throw new Error('it ends too early');
  return input.subarray(start, start + size);
}

/** For LZ4 and Zstandard: four bytes of magic, a size, and that many bytes which mean nothing. */
export function skippableFrameBytes(input: Buffer, start: number): number | undefined {
  const isSkippable = part(input, start, 4).readUInt32LE() >>> 4 === 0x184d2a5;
  return isSkippable ? part(input, start, 8 + part(input, start + 4, 4).readUInt32LE()).length : undefined;
}
