import type { Own } from '../../../../src/compute/scope.js';
import { joinWords } from '../../../../src/compute/words.js';
import { readResponses } from '../../../../src/connectors/kafka/records/read-response.js';
import { ResponseBuffers } from '../../../../src/connectors/kafka/response-buffers.js';
import { BufferPool } from '../../../../src/connectors/kafka/transport/buffer-pool.js';
import { valueAt } from '../../../../src/data/records.js';
import type { GpuBackend } from '../../../../src/gpu/backend.js';
import type { GpuContext } from '../../../../src/gpu/context.js';
import { GpuValues, INDEX_PLANES, IndexPlane } from '../../../../src/gpu/values.js';
import type { FetchedRecords } from '../../../../src/ports/log.js';
import { latin1 } from '../../../support/values.js';

export const deviceOf = (backend: GpuBackend, topic: string) => ({
  backend,
  topics: new Set([topic]),
  minBytes: 0,
  maxBatchBytes: Infinity,
});

export interface Part {
  batches: Buffer[];
  offset?: number;
  aborted?: { producerId: number; firstOffset: number }[];
}

/** Reads a response with a partition for each part: on the GPU where it can, or with no `context` on the host. */
export async function readResponse(
  context: GpuContext | undefined,
  own: Own,
  parts: Part[],
  budgetBytes = Infinity,
) {
  const contents = parts.map(({ batches }) => Buffer.concat(batches));
  // An odd start, as after a response's own fields.
  let end = 3;
  const response = Buffer.alloc(contents.reduce((sum, { length }) => sum + length, end));
  const placed = parts.map(({ offset = 0, aborted = [] }, partition) => ({
    from: { topic: 't', partition, offset },
    aborted,
    batches: response.subarray(end, (end += contents[partition].copy(response, end))),
  }));
  const read = await readResponses(placed, {
    responses: new ResponseBuffers(new BufferPool(), context),
    device: context && { context, topics: new Set(['t']), minBytes: 0, maxBatchBytes: Infinity },
    budgetBytes,
    allocate: (size) => Buffer.allocUnsafeSlow(size),
    own,
  });
  return placed.map(({ from }) => read.get(from)!);
}

/** Each record's offset, time, key and value, as the host gives them. */
export const rowsOnHost = (records: FetchedRecords) =>
  Array.from({ length: records.count }, (_, at) => [
    records.offsetAt(at),
    records.timestampAt(at),
    latin1(records.keyAt(at)),
    latin1(valueAt(records, at)),
  ]);

/** The same, from nothing but the device's memory. */
export async function rowsOnDevice(context: GpuContext, values: unknown) {
  if (!(values instanceof GpuValues)) throw new Error('The host has read these records.');
  const { bytes, index, stride } = values.records;
  const [words, { buffer, byteOffset, byteLength }] = await Promise.all([
    context.readLater([{ buffer: index, firstWord: 0, words: INDEX_PLANES * stride }]),
    context.read([{ buffer: bytes, firstWord: 0, words: Math.ceil(bytes.bytes / 4) }]),
  ]);
  const all = Buffer.from(buffer, byteOffset, byteLength);
  return Array.from({ length: values.count }, (_, at) => {
    const pair = (plane: number) =>
      [0, 1].map((word) => words[(plane + word) * stride + values.firstRow + at]);
    const number = (plane: number) => joinWords(...(pair(plane) as [number, number]));
    const field = ([start, length]: number[]) =>
      (length | 0) < 0 ? null : latin1(all.subarray(start, start + length));
    return [
      number(IndexPlane.OFFSET),
      number(IndexPlane.TIMESTAMP),
      field(pair(IndexPlane.KEY)),
      field(pair(IndexPlane.VALUE)),
    ];
  });
}
