import type { FetchMemory, Loan } from '../ports/fetch-memory.js';
import type { DeviceBuffer } from './buffer-pool.js';
import type { GpuContext } from './context.js';
import { crc32c } from './crc32c.js';
import type { DeviceWatch } from './device-watch.js';
import { MapMode } from './flags.js';
import type { Recorder } from './recorder.js';

/** Below this, the host checks and copies the bytes in about the time of a round trip. */
const MIN_BYTES = 4 * 2 ** 20;
/** Mappable memory is dear to make, so sizes are rounded up only to a multiple of this. */
const STEP_BYTES = 4 * 2 ** 20;
const MAX_IDLE_BYTES = 128 * 2 ** 20;

interface Slot {
  readonly buffer: GPUBuffer;
  /** Its whole range, detached while it is not mapped. */
  memory: ArrayBufferLike;
  /** What it was last sent to, until it is released. */
  copy?: DeviceBuffer;
}

/** Lends mapped buffers to sockets. A buffer is mapped again once it is sent, so its bytes are on both sides. */
export class MappedLoans implements FetchMemory {
  /** False where memory must be zeroed, which would cost the host what a loan saves it. */
  isLending = true;
  private readonly lent = new Map<Slot, () => void>();
  /** The longest idle first. */
  private readonly idle: Slot[] = [];

  constructor(
    private readonly context: GpuContext,
    private readonly recorder: Recorder,
    private readonly watch: DeviceWatch,
  ) {}

  lend(size: number, onRevoked: () => void): Loan | undefined {
    if (!this.isLending || size < MIN_BYTES || size > this.context.maxBufferBytes) return undefined;
    const slot = this.take(size);
    if (!slot) return undefined;
    this.lent.set(slot, onRevoked);
    return {
      get memory(): ArrayBufferLike {
        return slot.memory;
      },
      send: (bounds) => this.send(slot, size, bounds),
      release: () => this.putBack(slot),
    };
  }

  /** The device's copy of a loan that has been sent. Borrowed. */
  copyOf(memory: ArrayBufferLike): DeviceBuffer | undefined {
    return [...this.lent.keys()].find((slot) => slot.memory === memory)?.copy;
  }

  /** Before the device is destroyed, which frees the memory but leaves views and sockets pointing at it. */
  revoke(): void {
    this.isLending = false;
    for (const onRevoked of this.lent.values()) onRevoked();
    for (const { buffer } of [...this.lent.keys(), ...this.idle.splice(0)]) buffer.destroy();
  }

  private take(size: number): Slot | undefined {
    const index = this.idle.findLastIndex(({ buffer }) => buffer.size >= size);
    if (index >= 0) return this.idle.splice(index, 1)[0];
    this.idle.shift()?.buffer.destroy();
    const buffer = this.watch.createMapped(STEP_BYTES * Math.ceil(size / STEP_BYTES));
    const mapped = buffer && this.watch.mappedRange(buffer, 0, buffer.size);
    return mapped && { buffer, memory: mapped.buffer };
  }

  private async send(slot: Slot, size: number, bounds: readonly number[]): Promise<Uint32Array> {
    const { context, recorder, watch } = this;
    const { buffer } = slot;
    watch.throwIfFailed();
    const copy = (slot.copy = context.allocate(size));
    buffer.unmap();
    recorder.commands().copyBufferToBuffer(buffer, 0, recorder.use(copy), 0, 4 * Math.ceil(size / 4));
    const [checksums] = await Promise.all([crc32c(context, copy, bounds), watch.map(buffer, MapMode.WRITE)]);
    const mapped = watch.mappedRange(buffer, 0, buffer.size);
    if (mapped) slot.memory = mapped.buffer;
    // This throws, with the reason.
    else await context.verify();
    return checksums;
  }

  private putBack(slot: Slot): void {
    if (!this.lent.delete(slot)) return;
    slot.copy?.release();
    const { idle } = this;
    const { buffer, memory } = slot;
    if (memory.byteLength > 0) idle.push({ buffer, memory });
    while (idle.reduce((sum, { buffer }) => sum + buffer.size, 0) > MAX_IDLE_BYTES)
      idle.shift()?.buffer.destroy();
  }
}
