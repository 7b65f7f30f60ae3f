import type { JobLog } from '../../ports/job-log.js';
import type { Message } from '../../ports/log.js';
import { corrupt } from '../../state/envelope.js';

/*
 * In a shuffle topic a block is the value of a record with this key, which the block's version covers:
 *
 *   0  u8   the operator's input that it is for
 *   1  f64  the sender's clock in milliseconds, little-endian
 */
const KEY_BYTES = 9;
/** More than the headers of a block, of its record and of its batch take together. */
const HEADERS_BYTES = 256;

/** `usualBytes`, or less if one of the shuffle topics would not take a block of that size. */
export async function blockBytesFor(
  log: JobLog,
  topics: readonly string[],
  usualBytes: number,
): Promise<number> {
  if (!log.maxBatchBytes) return usualBytes;
  const limits = await Promise.all(topics.map(log.maxBatchBytes.bind(log)));
  return Math.min(usualBytes, ...limits.map((limit) => limit - HEADERS_BYTES));
}

export function blockMessage(input: number, block: Uint8Array, sentAtMs: number): Message {
  const key = Buffer.alloc(KEY_BYTES);
  key[0] = input;
  key.writeDoubleLE(sentAtMs, 1);
  return { key, value: block };
}

export function readBlockKey(
  key: Uint8Array | null,
  inputs: number,
  what: string,
): { input: number; sentAtMs: number } {
  if (key?.length !== KEY_BYTES || key[0] >= inputs)
    throw corrupt(what, 'its key names no input of the operator');
  return { input: key[0], sentAtMs: Buffer.from(key).readDoubleLE(1) };
}
