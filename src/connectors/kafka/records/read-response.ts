/**
 * Reads and writes Kafka's record batches, whose bytes `layout.ts` describes. A *response* is a broker's answer to a
 * fetch, with a *part* for each partition. A *run* is the wanted records of one batch. To *inflate* is to decompress.
 */
import type { Own } from '../../../compute/scope.js';
import { allOrFirstFault } from '../../../data/attempts.js';
import type { GpuContext } from '../../../gpu/context.js';
import type { FetchDevice, Position } from '../../../ports/log.js';
import type { ResponseBuffers } from '../response-buffers.js';
import type { Allocate } from '../transport/frame-socket.js';
import { DeviceResponse } from './device-response.js';
import { readPartitions, type PartitionRecords } from './read-partitions.js';
import type { PartitionBytes } from './select-batches.js';

export interface Reading {
  readonly responses: ResponseBuffers;
  readonly device: (Omit<FetchDevice, 'backend'> & { readonly context: GpuContext }) | undefined;
  /** Once a partition's batches have inflated to this, the rest is left for later. */
  readonly budgetBytes: number;
  /** The memory that these two give stays valid as long as the fetch. */
  readonly allocate: Allocate;
  readonly own: Own;
}

/** The records in the brokers' responses to one fetch, by position. The host reads what the GPU does not. */
export async function readResponses(
  parts: readonly PartitionBytes[],
  reading: Reading,
): Promise<Map<Position, PartitionRecords>> {
  const memories = [...new Set(parts.map(({ batches }) => batches.buffer))];
  const responses = memories.map((memory) => parts.filter(({ batches }) => batches.buffer === memory));
  const read = new Map<Position, PartitionRecords>();
  const rest = (
    await allOrFirstFault(responses.map((response) => readOnDevice(response, reading, read)))
  ).flat();
  // In the order of the request, which has the longest waiting first.
  const forHost = parts.flatMap(({ from }) => rest.find((part) => part.from === from) ?? []);
  const records = await readPartitions(forHost, reading.budgetBytes, reading.allocate);
  forHost.forEach(({ from }, at) => read.set(from, records[at]));
  return read;
}

/** Adds to `read`, and gives the parts that are left. */
async function readOnDevice(
  parts: readonly PartitionBytes[],
  { responses, device, budgetBytes, allocate, own }: Reading,
  read: Map<Position, PartitionRecords>,
): Promise<PartitionBytes[]> {
  const memory = parts[0].batches.buffer;
  const isLent = responses.isLent(memory);
  const ranges = parts.map(({ batches }) => [batches.byteOffset, batches.length]);
  const size = Math.max(...ranges.map(([start, length]) => start + length));
  const wanted = parts.filter(({ from }) => device?.topics.has(from.topic));
  const wantedBytes = wanted.reduce((sum, { batches }) => sum + batches.length, 0);
  const isWorthIt = device && wantedBytes >= device.minBytes && size <= device.context.maxBufferBytes;
  const response = new DeviceResponse(isWorthIt ? wanted : []);
  const copies = new Map<PartitionBytes, Buffer>();
  if (device && response.hasWork) {
    // Other topics have little in such a response, and copying it spares mapping all of that again.
    for (const part of parts)
      if (isLent && !wanted.includes(part)) copies.set(part, copyOf(part.batches, allocate));
    const limits = { budgetBytes, maxBatchBytes: device.maxBatchBytes };
    await responses.send(memory, size, own, (bytes) => response.read(device.context, own, bytes, limits));
  }
  return parts.flatMap((part, at) => {
    const [start, length] = ranges[at];
    const batches = (): Buffer =>
      length === 0 ? Buffer.alloc(0) : Buffer.from(responses.current(memory), start, length);
    const records = response.recordsOf(part.from, batches, allocate);
    if (records) read.set(part.from, records);
    const copy = copies.get(part);
    return records ? [] : [{ ...part, isLent: isLent && !copy, batches: copy ?? batches() }];
  });
}

function copyOf(bytes: Buffer, allocate: Allocate): Buffer {
  const copy = allocate(bytes.length);
  copy.set(bytes);
  return copy;
}
