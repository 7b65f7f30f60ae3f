import { paddedToWords } from '../compute/words.js';
import { IdleList } from '../data/idle-list.js';
import { sizeClass, type DeviceBuffer } from './buffer-pool.js';
import type { DeviceWatch } from './device-watch.js';
import { MapMode } from './flags.js';
import type { Recorder } from './recorder.js';

const MIN_SLOT_BYTES = 4 * 2 ** 20;
export const MAX_SLOT_BYTES = 32 * 2 ** 20;
/** Making a slot costs four times as much as filling it, so even those of a very large upload are kept a while. */
const MAX_IDLE_BYTES = 2 ** 30;
/** Of a mapped range's offset. */
const ALIGNMENT = 8;

interface Slot {
  readonly buffer: GPUBuffer;
  usedBytes: number;
}

/**
 * Buffers that the host can write to. They are slow to allocate, so they are reused in turn: one is filled with a
 * submission's uploads, the device copies from it, and it is mapped again.
 */
export class UploadRing {
  /** Whether to zero a slot once the device has copied from it. */
  scrubs = false;
  private filling: Slot | undefined;
  private readonly inFlight = new Set<Promise<void>>();
  /** They are mapped. */
  private readonly idle = new IdleList<GPUBuffer>({
    maxBytes: MAX_IDLE_BYTES,
    bytesOf: ({ size }) => size,
    free: (buffer) => buffer.destroy(),
  });

  constructor(
    private readonly recorder: Recorder,
    private readonly watch: DeviceWatch,
  ) {}

  /** Records a copy of `bytes`. Zeros fill the last word. */
  write(target: DeviceBuffer, byteOffset: number, bytes: Uint8Array): void {
    for (let start = 0; start < bytes.length; start += MAX_SLOT_BYTES) {
      const piece = bytes.subarray(start, start + MAX_SLOT_BYTES);
      this.stage(target, byteOffset + start, [piece]);
    }
  }

  /** The same for pieces, end to end, that fit one slot. */
  stage(target: DeviceBuffer, byteOffset: number, pieces: readonly Uint8Array[]): void {
    const { recorder } = this;
    const paddedBytes = paddedToWords(pieces.reduce((sum, { length }) => sum + length, 0));
    if (this.filling && this.filling.usedBytes + paddedBytes > this.filling.buffer.size) recorder.submit();
    const slot = (this.filling ??= this.take(paddedBytes));
    if (!slot) return;
    const start = slot.usedBytes;
    slot.usedBytes += ALIGNMENT * Math.ceil(paddedBytes / ALIGNMENT);
    const mapped = this.watch.mappedRange(slot.buffer, start, paddedBytes);
    if (!mapped) return;
    let filled = 0;
    for (const piece of pieces) {
      mapped.set(piece, filled);
      filled += piece.length;
    }
    mapped.fill(0, filled);
    recorder.commands().copyBufferToBuffer(slot.buffer, start, recorder.use(target), byteOffset, paddedBytes);
  }

  beforeSubmit(): void {
    this.filling?.buffer.unmap();
  }

  afterSubmit(): void {
    if (!this.filling) return;
    const flight = this.reclaim(this.filling).finally(() => this.inFlight.delete(flight));
    this.inFlight.add(flight);
    this.filling = undefined;
  }

  async settle(): Promise<void> {
    await Promise.all(this.inFlight);
  }

  clear(): void {
    this.idle.clear();
  }

  private take(bytes: number): Slot | undefined {
    const size = sizeClass(Math.max(bytes, MIN_SLOT_BYTES));
    const buffer = this.idle.take((idle) => idle.size >= size) ?? this.watch.createMapped(size);
    return buffer && { buffer, usedBytes: 0 };
  }

  private async reclaim({ buffer, usedBytes }: Slot): Promise<void> {
    const { idle, watch } = this;
    await watch.map(buffer, MapMode.WRITE);
    if (this.scrubs && buffer.mapState === 'mapped') {
      watch.mappedRange(buffer, 0, usedBytes)?.fill(0);
      // A range can be taken only once for each mapping.
      buffer.unmap();
      await watch.map(buffer, MapMode.WRITE);
    }
    if (buffer.mapState === 'mapped') idle.put(buffer);
  }
}
