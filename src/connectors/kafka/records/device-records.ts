import { valueAt, type PackedValues } from '../../../data/records.js';
import type { DeviceBuffer } from '../../../gpu/buffer-pool.js';
import { GpuValues, type IndexedRecords, type RecordPart } from '../../../gpu/values.js';
import type { FetchedRecords, Header, Position } from '../../../ports/log.js';
import type { Allocate } from '../transport/frame-socket.js';
import { planInflation } from './compressed-batches.js';
import { RecordIndex } from './read-records.js';
import { trimRun, type RecordRun } from './select-batches.js';
import { Slab } from './slab.js';

/** Where one partition's record batches are on the device. */
export interface BatchesOnDevice {
  readonly bytes: DeviceBuffer;
  readonly index: DeviceBuffer;
  readonly stride: number;
  /** Each batch's start and end in `bytes`. */
  readonly bounds: Uint32Array;
  /** Each batch's first row in the index, and then the row after the last. */
  readonly firstRows: Uint32Array;
}

/** The same batches as they were fetched. */
export interface BatchesOnHost {
  readonly from: Position;
  batches(): Buffer;
  readonly runs: readonly RecordRun[];
  readonly allocate: Allocate;
}

/** A partition's records on the device. The host reads a batch only when asked about one of its records. */
class IndexedPartition implements IndexedRecords {
  readonly bytes: DeviceBuffer;
  readonly index: DeviceBuffer;
  readonly stride: number;
  readonly firstRow: number;
  private readonly slab: Slab;
  private readonly byBatch = new Map<number, FetchedRecords>();
  private whole: FetchedRecords | undefined;

  constructor(
    private readonly device: BatchesOnDevice,
    private readonly host: BatchesOnHost,
  ) {
    const { bounds, firstRows } = device;
    [this.bytes, this.index, this.stride] = [device.bytes, device.index, device.stride];
    this.slab = new Slab(bounds[bounds.length - 1] - bounds[0], host.allocate);
    const beginsEarly = host.runs[0].baseOffset < host.from.offset;
    this.firstRow = beginsEarly ? firstRows[1] - this.readBatch(0).count : firstRows[0];
  }

  get count(): number {
    return this.device.firstRows[this.host.runs.length] - this.firstRow;
  }

  byteRange(start: number, end: number): [number, number] {
    const { bounds } = this.device;
    return [bounds[2 * this.batchOf(start)], bounds[2 * this.batchOf(end - 1) + 1]];
  }

  onHost(part: RecordPart): PackedValues {
    this.whole ??= this.read(this.host.runs);
    return part === 'KEY' ? this.whole.keys() : this.whole;
  }

  partAt(part: RecordPart, record: number): Uint8Array | null {
    return this.ask(record, (records, at) => (part === 'KEY' ? records.keyAt(at) : valueAt(records, at)));
  }

  ask<T>(record: number, question: (records: FetchedRecords, index: number) => T): T {
    if (this.whole) return question(this.whole, record);
    const batch = this.batchOf(record);
    return question(
      this.readBatch(batch),
      record - Math.max(this.device.firstRows[batch] - this.firstRow, 0),
    );
  }

  private batchOf(record: number): number {
    const { firstRows } = this.device;
    let low = 0;
    for (let high = firstRows.length - 2; low < high;) {
      const middle = (low + high + 1) >>> 1;
      if (firstRows[middle] <= this.firstRow + record) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  private readBatch(batch: number): FetchedRecords {
    let records = this.byBatch.get(batch);
    if (!records) this.byBatch.set(batch, (records = this.read([this.host.runs[batch]])));
    return records;
  }

  private read(runs: readonly RecordRun[]): FetchedRecords {
    const { from, allocate } = this.host;
    const batches = this.host.batches();
    const index = new RecordIndex(from, batches.subarray(runs[0].start, runs.at(-1)?.end), allocate);
    for (const stored of runs) {
      const run = { ...stored, bytes: batches };
      planInflation(from, run, 'never').finish?.(this.slab);
      trimRun(from, run);
      if (run.count > 0) index.add(run);
    }
    return index.finish();
  }
}

export class DeviceRecords extends GpuValues implements FetchedRecords {
  private readonly partition: IndexedPartition;

  constructor(device: BatchesOnDevice, host: BatchesOnHost) {
    const partition = new IndexedPartition(device, host);
    super(partition, 'VALUE', 0, partition.count);
    this.partition = partition;
  }

  offsetAt(index: number): number {
    return this.partition.ask(index, (records, at) => records.offsetAt(at));
  }

  timestampAt(index: number): number {
    return this.partition.ask(index, (records, at) => records.timestampAt(at));
  }

  keyAt(index: number): Uint8Array | null {
    return this.partition.partAt('KEY', index);
  }

  keys(): GpuValues {
    return new GpuValues(this.partition, 'KEY', 0, this.count);
  }

  headersAt(index: number): readonly Header[] {
    return this.partition.ask(index, (records, at) => records.headersAt(at));
  }
}
