import { paddedToWords } from '../compute/words.js';
import { allOrFirstFault } from '../data/attempts.js';
import { GStreamError } from '../data/errors.js';
import { IdleList } from '../data/idle-list.js';
import { sizeClass, type DeviceBuffer } from './buffer-pool.js';
import { isCached } from './cached-memory.js';
import type { DeviceWatch } from './device-watch.js';
import { MapMode } from './flags.js';
import type { Recorder } from './recorder.js';

/** Below this, copying the bytes costs less than mapping a buffer. */
const MIN_BYTES = 2 ** 20;
const MAX_IDLE_BYTES = 192 * 2 ** 20;
/** A buffer also serves a request that is smaller by up to this factor, as mappable memory is slow to allocate. */
const MAX_WASTE = 4;

/** Memory that the device can copy from. What a socket reads into it, the host need not copy. */
export interface Loan {
  /**
   * After `send`, ask only if the bytes are needed. V8 counts a mapping as new memory: 32 MiB of them set off a small
   * collection, and 64 MiB a full one. For the same reason, it is no larger than was asked for.
   */
  memory(): ArrayBufferLike;
  /**
   * Copies the bytes to the device, for `use`, which must release them. Call it once. It detaches the memory, and once
   * it has resolved there is another, with the same bytes.
   */
  send<T>(use: (bytes: DeviceBuffer) => Promise<T>): Promise<T>;
  release(): void;
}

interface Allocator {
  readonly maxBufferBytes: number;
  allocate(bytes: number): DeviceBuffer;
}

interface Slot {
  readonly buffer: GPUBuffer;
  readonly size: number;
  /** Its first `size` bytes, if that has been asked for since it was mapped. */
  memory?: ArrayBufferLike;
}

/** Lends mapped buffers to sockets. A buffer is mapped again once it is sent, so its bytes are on both sides. */
export class MappedLoans {
  /** False where memory must be zeroed, or is slow to read. Either would cost the host more than a loan saves it. */
  isLending = true;
  private isCached: boolean | undefined;
  private readonly lent = new Map<Slot, () => void>();
  /** They are mapped, and no range of them has been taken. */
  private readonly idle = new IdleList<GPUBuffer>({
    maxBytes: MAX_IDLE_BYTES,
    bytesOf: ({ size }) => size,
    free: (buffer) => buffer.destroy(),
  });

  constructor(
    private readonly allocator: Allocator,
    private readonly recorder: Recorder,
    private readonly watch: DeviceWatch,
  ) {}

  /**
   * Undefined if ordinary memory would do better. Should the memory go away before it is released, `onRevoked` must
   * stop all writing to it at once.
   */
  lend(size: number, onRevoked: () => void): Loan | undefined {
    if (!this.isLending || size < MIN_BYTES || size > this.allocator.maxBufferBytes) return undefined;
    const buffer = this.take(sizeClass(size));
    const slot = buffer && { buffer, size: paddedToWords(size) };
    const mapped = slot && this.rangeOf(slot);
    if (!mapped) return undefined;
    this.isCached ??= isCached(mapped);
    if (!this.isCached) {
      this.isLending = false;
      buffer.destroy();
      return undefined;
    }
    this.lent.set(slot, onRevoked);
    return {
      memory: () => {
        const memory = this.rangeOf(slot);
        if (!memory?.byteLength)
          throw new GStreamError(
            'DEVICE_LOST',
            'The GPU was lost with the records of a fetch. Restart the job.',
          );
        return memory;
      },
      send: (use) => this.send(slot, use),
      release: () => void this.putBack(slot),
    };
  }

  /** Before the device is destroyed, which frees the memory but leaves views and sockets pointing at it. */
  revoke(): void {
    this.isLending = false;
    for (const onRevoked of this.lent.values()) onRevoked();
    for (const { buffer } of this.lent.keys()) buffer.destroy();
    this.idle.clear();
  }

  private take(size: number): GPUBuffer | undefined {
    return (
      this.idle.take((idle) => size <= idle.size && idle.size <= MAX_WASTE * size) ??
      this.watch.createMapped(size)
    );
  }

  private async putBack(slot: Slot): Promise<void> {
    const { buffer, memory } = slot;
    if (!this.lent.delete(slot) || buffer.mapState !== 'mapped') return;
    if (memory) {
      // A range can be taken only once for each mapping, and the next loan may need a longer one.
      buffer.unmap();
      await this.watch.map(buffer, MapMode.WRITE);
    }
    if (buffer.mapState === 'mapped') this.idle.put(buffer);
  }

  private rangeOf(slot: Slot): ArrayBufferLike | undefined {
    return (slot.memory ??= this.watch.mappedRange(slot.buffer, 0, slot.size)?.buffer);
  }

  private async send<T>(slot: Slot, use: (bytes: DeviceBuffer) => Promise<T>): Promise<T> {
    const { allocator, recorder, watch } = this;
    watch.throwIfFailed();
    const copy = allocator.allocate(slot.size);
    slot.buffer.unmap();
    slot.memory = undefined;
    recorder.commands().copyBufferToBuffer(slot.buffer, 0, recorder.use(copy), 0, slot.size);
    const { submissions } = recorder;
    const result = use(copy);
    if (recorder.submissions === submissions) recorder.submit();
    await allOrFirstFault<unknown>([result, watch.map(slot.buffer, MapMode.WRITE)]);
    watch.throwIfFailed();
    return result;
  }
}
