import { describeBytes, MAX_RECORD_BYTES } from '../data/limits.js';
import { isOnDevice, TOMBSTONE, type PackedValues } from '../data/records.js';
import type { Table } from '../data/table.js';
import type { Rejection } from './decoder.js';
import type { Projection } from './projection.js';
import { reasonOf, refuse } from './refusal.js';
import { RowWriter } from './row-writer.js';

/** A format's decoder on the host: the authority on what is valid. */
export interface RecordReader {
  /** Sets the wanted fields of one record, or calls `refuse`. Reads no byte outside the range. */
  read(bytes: Buffer, start: number, end: number, out: RowWriter): void;
}

export function countRecords(chunks: readonly PackedValues[]): number {
  return chunks.reduce((sum, chunk) => sum + chunk.count, 0);
}

const NO_BYTES = new Uint8Array();

function bufferOf({ buffer, byteOffset, length }: Uint8Array): Buffer {
  return Buffer.from(buffer, byteOffset, length);
}

function refuseSize(bytes: number): never {
  refuse(`the value has ${bytes} bytes, and the limit is ${describeBytes(MAX_RECORD_BYTES)}`);
}

/** Decodes the records with the given ascending numbers, or else all. */
export function decodeOnHost(
  reader: RecordReader,
  projection: Projection,
  chunks: readonly PackedValues[],
  records?: Uint32Array,
): { table: Table; rejections: Rejection[] } {
  const total = records?.length ?? countRecords(chunks);
  const out = new RowWriter(projection, total);
  const rejections: Rejection[] = [];
  const decode = (record: number, bytes: Buffer, start: number, length: number): void => {
    if (length === TOMBSTONE) return void rejections.push({ record, reason: undefined });
    try {
      if (length > MAX_RECORD_BYTES) refuseSize(length);
      reader.read(bytes, start, start + length, out);
      out.keepRow(record);
    } catch (error) {
      rejections.push({ record, reason: reasonOf(error) });
      out.discardRow();
    }
  };
  const recordAt = (place: number): number => (records === undefined ? place : records[place]);
  let done = 0;
  let first = 0;
  for (const chunk of chunks) {
    const end = first + chunk.count;
    if (isOnDevice(chunk)) {
      for (let record; done < total && (record = recordAt(done)) < end; done++) {
        const value = chunk.valueAt(record - first);
        decode(record, bufferOf(value ?? NO_BYTES), 0, value?.length ?? TOMBSTONE);
      }
    } else {
      const { starts, lengths } = chunk;
      const bytes = bufferOf(chunk.bytes);
      for (let record; done < total && (record = recordAt(done)) < end; done++)
        decode(record, bytes, starts[record - first], lengths[record - first]);
    }
    first = end;
  }
  return { table: out.finish(), rejections };
}
