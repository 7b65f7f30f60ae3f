import type { Own } from '../../../compute/scope.js';
import { allOrFirstFault } from '../../../data/attempts.js';
import { GStreamError } from '../../../data/errors.js';
import type { DeviceBuffer } from '../../../gpu/buffer-pool.js';
import type { GpuContext } from '../../../gpu/context.js';
import { crc32, Polynomial } from '../../../gpu/crc32.js';
import { INDEX_PLANES } from '../../../gpu/values.js';
import type { Position } from '../../../ports/log.js';
import {
  inflate,
  inflatedSize,
  measure,
  storedFraming,
  suitsGpu,
  type CompressedBatch,
} from '../compression/gpu-inflater.js';
import { COMPRESSIONS } from '../compression/names.js';
import type { Allocate } from '../transport/frame-socket.js';
import { framingOf } from './compressed-batches.js';
import { DeviceRecords, type BatchesOnDevice } from './device-records.js';
import { findRecords } from './find-records.js';
import type { PartitionRecords } from './read-partitions.js';
import { NO_RECORDS } from './read-records.js';
import { MIN_RECORD_BYTES, selectBatches, type PartitionBytes, type RecordRun } from './select-batches.js';

/** The limit for one response. Inflating it takes five times that much device memory. */
const MAX_INFLATED_BYTES = 64 << 20;
/** One thread finds a batch's records. */
const MAX_BATCH_BYTES = 4 << 20;

export interface DeviceLimits {
  /** Once a partition's batches have inflated to this, the rest is left for later. */
  readonly budgetBytes: number;
  readonly maxBatchBytes: number;
}

/** What the batch headers of one partition say, and what the device has made of the batches. */
class PartitionPlan {
  readonly runs: RecordRun[] = [];
  /** By run, if anything in the response is compressed. */
  batches: CompressedBatch[] = [];
  /** Where each checksum starts and ends in the response, and what it must be. */
  readonly checkedBounds: number[] = [];
  readonly checksums: number[] = [];
  readonly from: Position;
  /** Of its part of the response. */
  readonly byteOffset: number;
  readonly endOffset: number;
  /** How many of the runs are read now, and their size before and after inflating. */
  taken = 0;
  storedBytes = 0;
  inflatedBytes = 0;
  onDevice: BatchesOnDevice | undefined;
  isForHost: boolean;

  constructor(part: PartitionBytes) {
    const { byteOffset } = part.batches;
    [this.from, this.byteOffset] = [part.from, byteOffset];
    this.endOffset = selectBatches(
      part,
      (run) => this.runs.push(run),
      (start, end, checksum) => {
        this.checkedBounds.push(byteOffset + start, byteOffset + end);
        this.checksums.push(checksum);
      },
    );
    // Only a first batch begins before the offset that was asked for.
    this.isForHost = this.runs.length === 0 || (this.runs.at(1)?.baseOffset ?? Infinity) < this.from.offset;
  }

  readFramings(): void {
    for (const run of this.runs) {
      const compression = COMPRESSIONS[run.codecId];
      const framing =
        compression === 'none'
          ? storedFraming(this.byteOffset + run.start, this.byteOffset + run.end)
          : framingOf(run);
      if (!framing || !suitsGpu(framing)) return void (this.isForHost = true);
      this.batches.push({ compression, framing });
    }
  }

  /** Takes the first runs that fit, and shrinks `room` by them. */
  takeRuns(room: { bytes: number; rows: number }, { budgetBytes, maxBatchBytes }: DeviceLimits): void {
    const isInflated = this.batches.length > 0;
    for (const { start, end, count } of this.runs) {
      const size = isInflated ? inflatedSize(this.batches[this.taken].framing) : end - start;
      if (size === undefined || size > maxBatchBytes || count < 0 || count * MIN_RECORD_BYTES > size)
        return void (this.isForHost = true);
      if (count > room.rows || (isInflated && (size > room.bytes || this.inflatedBytes >= budgetBytes)))
        return;
      room.bytes -= size;
      room.rows -= count;
      this.storedBytes += end - start;
      this.inflatedBytes += size;
      this.taken++;
    }
  }
}

/** Undefined if a header is malformed. The host then reads them all again, and names the first fault. */
function planOf(part: PartitionBytes): PartitionPlan | undefined {
  try {
    return new PartitionPlan(part);
  } catch (error) {
    if (error instanceof GStreamError) return undefined;
    throw error;
  }
}

/**
 * Reads partitions of one fetch response on the GPU. The host reads the batch headers, and the GPU checks the CRCs,
 * inflates the batches and finds their records. A partition with anything rare or wrong in it is left to the host.
 */
export class DeviceResponse {
  private readonly plans = new Map<Position, PartitionPlan>();
  private readonly isCompressed: boolean;

  /** The parts lie in one buffer. They are not read after this, so it may then be sent. */
  constructor(parts: readonly PartitionBytes[]) {
    for (const plan of parts.map(planOf)) if (plan) this.plans.set(plan.from, plan);
    this.isCompressed = this.standing.some(({ runs }) => runs.some(({ codecId }) => codecId !== 0));
    if (this.isCompressed) for (const plan of this.standing) plan.readFramings();
  }

  get hasWork(): boolean {
    return this.standing.length > 0;
  }

  /** `response` is the device's copy of that buffer. One round trip, or two if sizes must be measured. */
  async read(context: GpuContext, own: Own, response: DeviceBuffer, limits: DeviceLimits): Promise<void> {
    await allOrFirstFault([this.checkCrcs(context, response), this.index(context, own, response, limits)]);
  }

  /** Call it after `read`. Undefined for a partition that the host has to read. */
  recordsOf(from: Position, batches: () => Buffer, allocate: Allocate): PartitionRecords | undefined {
    const plan = this.plans.get(from);
    if (!plan || plan.isForHost) return undefined;
    const { onDevice, runs, taken, endOffset, storedBytes, inflatedBytes } = plan;
    if (!onDevice) return { records: NO_RECORDS, nextOffset: from.offset, inflation: 1 };
    return {
      records: new DeviceRecords(onDevice, { from, batches, runs: runs.slice(0, taken), allocate }),
      nextOffset: runs.at(taken)?.baseOffset ?? endOffset,
      inflation: Math.max(1, inflatedBytes / storedBytes),
    };
  }

  private get standing(): PartitionPlan[] {
    return [...this.plans.values()].filter(({ isForHost }) => !isForHost);
  }

  private async checkCrcs(context: GpuContext, response: DeviceBuffer): Promise<void> {
    const plans = this.standing;
    const bounds = ([] as number[]).concat(...plans.map(({ checkedBounds }) => checkedBounds));
    const found = await crc32(context, Polynomial.CASTAGNOLI, response, bounds);
    let first = 0;
    for (const plan of plans) {
      if (plan.checksums.some((checksum, at) => checksum !== found[first + at])) plan.isForHost = true;
      first += plan.checksums.length;
    }
  }

  private async index(
    context: GpuContext,
    own: Own,
    response: DeviceBuffer,
    limits: DeviceLimits,
  ): Promise<void> {
    const { isCompressed } = this;
    if (isCompressed)
      await measure(
        context,
        response,
        joined(this.standing, ({ batches }) => batches),
      );
    const room = {
      bytes: Math.min(MAX_INFLATED_BYTES, context.maxBufferBytes / 4),
      rows: context.maxBufferBytes / (4 * INDEX_PLANES),
    };
    const maxBatchBytes = Math.min(limits.maxBatchBytes, MAX_BATCH_BYTES);
    for (const plan of this.standing) plan.takeRuns(room, { ...limits, maxBatchBytes });
    const plans = this.standing.filter(({ taken }) => taken > 0);
    if (plans.length === 0) return;

    const runs = joined(plans, ({ runs, taken }) => runs.slice(0, taken));
    const inflated = isCompressed
      ? inflate(
          context,
          own,
          response,
          joined(plans, ({ batches, taken }) => batches.slice(0, taken)),
        )
      : undefined;
    const bytes = inflated?.bytes ?? response;
    const bounds = new Uint32Array(2 * runs.length);
    let number = 0;
    for (const { byteOffset, taken } of plans) {
      for (const end = number + taken; number < end; number++) {
        bounds[2 * number] = inflated ? inflated.starts[number] : byteOffset + runs[number].start;
        bounds[2 * number + 1] = inflated ? inflated.starts[number + 1] : byteOffset + runs[number].end;
      }
    }
    const { index, firstRows, refused } = findRecords(context, own, bytes, runs, bounds);
    const allRefused = (await Promise.all([refused, inflated?.refused ?? []])).flat();

    let first = 0;
    for (const plan of plans) {
      const end = first + plan.taken;
      if (allRefused.some((batch) => first <= batch && batch < end)) plan.isForHost = true;
      plan.onDevice = {
        bytes,
        index,
        stride: firstRows[runs.length],
        bounds: bounds.subarray(2 * first, 2 * end),
        firstRows: firstRows.subarray(first, end + 1),
      };
      first = end;
    }
  }
}

/** Like `flatMap`, which is several times slower on long lists. */
function joined<T>(plans: readonly PartitionPlan[], listOf: (plan: PartitionPlan) => T[]): T[] {
  return ([] as T[]).concat(...plans.map(listOf));
}
