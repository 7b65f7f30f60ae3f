import { visitHeaders, type PackedRecords } from '../../../data/packed-records.js';
import { TOMBSTONE } from '../../../data/records.js';
import type { Header, Message } from '../../../ports/log.js';
import type { BatchFacts } from './framed-batch.js';
import { HEADER_BYTES } from './layout.js';
import { varintBytes, writeVarint } from './write-varint.js';

type Bytes = Uint8Array | null | undefined;

const NO_FIELDS: readonly Bytes[] = [];
/** Up to this length, a loop beats making a view to copy from. */
const SHORT_COPY_BYTES = 48;

/** Records that have not been placed in batches yet. A record's *body* is everything from its key's length on. */
export interface Bodies {
  readonly lengths: Int32Array;
  /** NaN, or no array, for the time of sending. */
  readonly timesMs: Float64Array | undefined;
  /** Returns the position after it. */
  write(buffer: Buffer, start: number, index: number): number;
}

export function messageBodies(messages: readonly Message[]): Bodies {
  const headerFields = messages.map(({ headers }) => (headers ? fieldsOf(headers) : NO_FIELDS));
  const sizeOf = (field: Bytes): number => fieldBytes(field?.length ?? TOMBSTONE);
  const write = (buffer: Buffer, position: number, field: Bytes): number =>
    writeField(buffer, position, field ?? buffer, 0, field?.length ?? TOMBSTONE);
  return {
    lengths: Int32Array.from(messages, ({ key, value }, index) => {
      const fields = headerFields[index];
      return [key, value, ...fields].reduce(
        (sum, field) => sum + sizeOf(field),
        varintBytes(fields.length / 2),
      );
    }),
    timesMs: Float64Array.from(messages, ({ timestampMs }) => timestampMs ?? NaN),
    write(buffer, start, index) {
      const { key, value } = messages[index];
      const fields = headerFields[index];
      let position = write(buffer, write(buffer, start, key), value);
      position = writeVarint(buffer, position, fields.length / 2);
      for (const field of fields) position = write(buffer, position, field);
      return position;
    },
  };
}

export function packedBodies(records: PackedRecords): Bodies {
  const { count, keys, headers, timesMs } = records;
  const lengths = new Int32Array(count);
  const headerCounts = new Int32Array(count);
  let size = 0;
  const measureField = (_: number, length: number): void => void (size += fieldBytes(length));
  for (let index = 0; index < count; index++) {
    size = fieldBytes(keys ? keys.lengths[index] : TOMBSTONE) + fieldBytes(records.lengths[index]);
    if (headers) headerCounts[index] = visitHeaders(headers, index, measureField);
    lengths[index] = size + varintBytes(headerCounts[index]);
  }
  return {
    lengths,
    timesMs,
    write(buffer, start, index) {
      let position = keys
        ? writeField(buffer, start, keys.bytes, keys.starts[index], keys.lengths[index])
        : writeVarint(buffer, start, TOMBSTONE);
      position = writeField(buffer, position, records.bytes, records.starts[index], records.lengths[index]);
      position = writeVarint(buffer, position, headerCounts[index]);
      if (headers)
        visitHeaders(
          headers,
          index,
          (from, length) => (position = writeField(buffer, position, headers.bytes, from, length)),
        );
      return position;
    },
  };
}

/** The records of a batch that cannot be sent as it is. They are not compressed. */
export function framedBodies({ count, times }: BatchFacts, batch: Buffer): Bodies {
  const starts = new Uint32Array(count);
  const lengths = new Int32Array(count);
  const timesMs = new Float64Array(count);
  let position = HEADER_BYTES;
  const readVarlong = (): number => {
    const first = batch[position];
    let magnitude = (first & 0x7f) >> 1;
    for (let scale = 0x40; batch[position++] > 0x7f; scale *= 0x80)
      magnitude += (batch[position] & 0x7f) * scale;
    return first & 1 ? -magnitude - 1 : magnitude;
  };
  for (let index = 0; index < count; index++) {
    const end = readVarlong() + position;
    position++; // attributes
    timesMs[index] = (times?.firstTimeMs ?? NaN) + readVarlong();
    readVarlong(); // offset delta
    starts[index] = position;
    lengths[index] = end - position;
    position = end;
  }
  return {
    lengths,
    timesMs,
    write: (buffer, start, index) => copy(buffer, start, batch, starts[index], lengths[index]),
  };
}

/** Names and values by turns. */
function fieldsOf(headers: NonNullable<Message['headers']>): Bytes[] {
  return Array.isArray(headers)
    ? headers.flatMap(({ name, value }: Header) => [Buffer.from(name), value])
    : Object.entries(headers as Record<string, string>).flatMap((pair) =>
        pair.map((text) => Buffer.from(text)),
      );
}

function fieldBytes(length: number): number {
  return varintBytes(length) + Math.max(length, 0);
}

function writeField(
  buffer: Buffer,
  position: number,
  source: Uint8Array,
  from: number,
  length: number,
): number {
  return copy(buffer, writeVarint(buffer, position, length), source, from, Math.max(length, 0));
}

function copy(buffer: Buffer, position: number, source: Uint8Array, from: number, length: number): number {
  if (length > SHORT_COPY_BYTES)
    buffer.set(new Uint8Array(source.buffer, source.byteOffset + from, length), position);
  else for (let done = 0; done < length; done++) buffer[position + done] = source[from + done];
  return position + length;
}
