const SMALLEST_CLASS_BYTES = 1024;

/** One of the device's buffers, which serves many owners in turn. */
export interface Allocation {
  readonly id: number;
  readonly handle: GPUBuffer;
  readonly capacityBytes: number;
  /** The number of the last submission that touches it. */
  lastSubmission: number;
}

/** A counted reference to device memory. It may be released as soon as the work that uses it is recorded. */
export class DeviceBuffer {
  private references = 1;

  constructor(
    private readonly held: Allocation,
    /** The size that was asked for. A kernel sees more, so `arrayLength` says nothing. */
    readonly bytes: number,
    private readonly onFree: (allocation: Allocation) => void,
  ) {}

  get allocation(): Allocation {
    this.assertLive();
    return this.held;
  }

  retain(): this {
    this.assertLive();
    this.references++;
    return this;
  }

  release(): void {
    this.assertLive();
    if (--this.references === 0) this.onFree(this.held);
  }

  private assertLive(): void {
    if (this.references === 0) throw new Error('A GPU buffer was used after its last release.');
  }
}

export function sizeClass(bytes: number): number {
  return bytes <= SMALLEST_CLASS_BYTES ? SMALLEST_CLASS_BYTES : 2 ** (32 - Math.clz32(bytes - 1));
}

/** Buffers of one usage in power-of-two sizes. A reused buffer may still hold its last owner's bytes. */
export class BufferPool {
  bytesInUse = 0;
  idleBytes = 0;
  /** If set, it is given each buffer as that is released. */
  scrub: ((allocation: Allocation) => void) | undefined;
  private nextId = 0;
  private readonly idle = new Map<number, Allocation[]>();

  constructor(
    private readonly device: GPUDevice,
    private readonly usage: number,
    private readonly maxIdleBytes: number,
  ) {}

  /** Passes over buffers that the submission numbered `unusedSince`, or a later one, touches. */
  take(bytes: number, unusedSince = Infinity): DeviceBuffer {
    const capacityBytes = sizeClass(bytes);
    const shelf = this.idle.get(capacityBytes) ?? [];
    const index = shelf.findLastIndex(({ lastSubmission }) => lastSubmission < unusedSince);
    const reused = index < 0 ? undefined : shelf.splice(index, 1)[0];
    if (reused) this.idleBytes -= capacityBytes;
    const allocation = reused ?? {
      id: this.nextId++,
      handle: this.device.createBuffer({ size: capacityBytes, usage: this.usage }),
      capacityBytes,
      lastSubmission: -1,
    };
    this.bytesInUse += capacityBytes;
    return new DeviceBuffer(allocation, bytes, this.putBack);
  }

  /** Destroys the longest-idle buffers beyond the bound. No unsubmitted work may use an idle buffer. */
  trim(): void {
    if (this.idleBytes <= this.maxIdleBytes) return;
    const oldestFirst = [...this.idle.values()].flat().sort((a, b) => a.lastSubmission - b.lastSubmission);
    this.idle.clear();
    for (const allocation of oldestFirst) {
      if (this.idleBytes > this.maxIdleBytes) {
        allocation.handle.destroy();
        this.idleBytes -= allocation.capacityBytes;
      } else {
        this.shelve(allocation);
      }
    }
  }

  private readonly putBack = (allocation: Allocation): void => {
    this.scrub?.(allocation);
    this.bytesInUse -= allocation.capacityBytes;
    this.idleBytes += allocation.capacityBytes;
    this.shelve(allocation);
  };

  private shelve(allocation: Allocation): void {
    const shelf = this.idle.get(allocation.capacityBytes);
    if (shelf) shelf.push(allocation);
    else this.idle.set(allocation.capacityBytes, [allocation]);
  }
}
