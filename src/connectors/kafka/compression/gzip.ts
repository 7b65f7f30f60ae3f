import { promisify } from 'node:util';
import { gunzip, gunzipSync, gzip } from 'node:zlib';
import {
  blockOf,
  isWorthAThread,
  MAX_INFLATED_BATCH_BYTES,
  TooLarge,
  type CompressionCodec,
} from './codec.js';

const DEFLATE_MAX_RATIO = 1032;
const MAX_CHUNK_BYTES = 8 << 20;
const MIN_CHUNK_BYTES = 1024;

/** The magic, the method DEFLATE, and no flag: no name, comment or other field lengthens the header. */
const PLAIN_HEADER = 0x1f8b0800;
const HEADER_BYTES = 10;
/** The CRC-32 and the size. */
const TRAILER_BYTES = 8;

const [deflate, inflate] = [promisify(gzip), promisify(gunzip)];

export const gzipCodec: CompressionCodec = {
  compress: (input) => deflate(input, { chunkSize: Math.max(input.length >> 1, MIN_CHUNK_BYTES) }),
  inflation(input) {
    const maxBytes = Math.min(DEFLATE_MAX_RATIO * input.length, MAX_INFLATED_BATCH_BYTES);
    // The size in the trailer is only a hint. If it is right, the output is never copied.
    const claimedBytes = input.length < 4 ? 0 : input.readUInt32LE(input.length - 4);
    const chunkSize = Math.min(claimedBytes, maxBytes, MAX_CHUNK_BYTES) + MIN_CHUNK_BYTES;
    const options = { maxOutputLength: MAX_INFLATED_BATCH_BYTES, chunkSize };
    const run = (): Buffer => {
      try {
        return gunzipSync(input, options);
      } catch (error) {
        return rethrow(error);
      }
    };
    const runOnThread = (): Promise<Buffer> => inflate(input, options).catch(rethrow);
    return { maxBytes, run, ...(isWorthAThread(input) && { runOnThread }) };
  },
  framing(input) {
    const trailerAt = input.length - TRAILER_BYTES;
    if (trailerAt <= HEADER_BYTES || input.readUInt32BE() !== PLAIN_HEADER) return undefined;
    return {
      blocks: [blockOf(input.subarray(HEADER_BYTES, trailerAt), input.readUInt32LE(trailerAt + 4))],
      checksum: input.readUInt32LE(trailerAt),
    };
  },
};

function rethrow(error: unknown): never {
  throw (error as NodeJS.ErrnoException).code === 'ERR_BUFFER_TOO_LARGE' ? new TooLarge() : error;
}
