import { IdleList } from '../data/idle-list.js';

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
    /** The size that was asked for. The buffer may be larger, so a kernel cannot rely on `arrayLength`. */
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
  /** If set, it is given each buffer as that is released. */
  scrub: ((allocation: Allocation) => void) | undefined;
  private nextId = 0;
  private readonly idle: IdleList<Allocation>;

  /** `destroy` is given the idle buffers that are not worth keeping. Unsubmitted work may still use them. */
  constructor(
    private readonly device: GPUDevice,
    private readonly usage: number,
    maxIdleBytes: number,
    destroy: (allocation: Allocation) => void,
  ) {
    this.idle = new IdleList({
      maxBytes: maxIdleBytes,
      bytesOf: ({ capacityBytes }) => capacityBytes,
      free: destroy,
    });
  }

  get idleBytes(): number {
    return this.idle.bytes;
  }

  /** Skips buffers that are used by the submission numbered `unusedSince`, or by a later one. */
  take(bytes: number, unusedSince = Infinity): DeviceBuffer {
    const capacityBytes = sizeClass(bytes);
    const reused = this.idle.take(
      (it) => it.capacityBytes === capacityBytes && it.lastSubmission < unusedSince,
    );
    const allocation = reused ?? {
      id: this.nextId++,
      handle: this.device.createBuffer({ size: capacityBytes, usage: this.usage }),
      capacityBytes,
      lastSubmission: -1,
    };
    this.bytesInUse += capacityBytes;
    return new DeviceBuffer(allocation, bytes, this.putBack);
  }

  clear(): void {
    this.idle.clear();
  }

  private readonly putBack = (allocation: Allocation): void => {
    this.scrub?.(allocation);
    this.bytesInUse -= allocation.capacityBytes;
    this.idle.put(allocation);
  };
}
