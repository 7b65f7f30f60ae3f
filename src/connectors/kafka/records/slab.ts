import type { Allocate } from '../transport/frame-socket.js';
import type { RecordRun } from './select-batches.js';

/** Memory in which a partition's runs inflate end to end, so that they need no gathering. */
export class Slab {
  private bytes: Buffer | undefined;
  private used = 0;

  constructor(
    /** Pages that are never written cost nothing, so it may be generous. */
    private readonly expectedBytes: number,
    private readonly allocate: Allocate,
  ) {}

  /** Keeps as many bytes as `write` returns. A slab that may be too full gives way to another. */
  append(maxBytes: number, write: (target: Buffer) => number): Pick<RecordRun, 'bytes' | 'start' | 'end'> {
    if (!this.bytes || this.used + maxBytes > this.bytes.length) {
      this.bytes = this.allocate(this.expectedBytes + 2 * maxBytes);
      this.used = 0;
    }
    const { bytes, used: start } = this;
    this.used += write(bytes.subarray(start, start + maxBytes));
    return { bytes, start, end: this.used };
  }
}
