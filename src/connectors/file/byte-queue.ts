import type { Groups } from './input.js';

/** Hands out arriving bytes by count, and holds no more than it is asked for and one group. */
export class ByteQueue {
  private readonly groups: AsyncIterator<readonly Buffer[]>;
  private bytes: Buffer = Buffer.alloc(0);

  constructor(groups: Groups) {
    this.groups = groups[Symbol.asyncIterator]();
  }

  /** Whether taking anything would wait for the input. */
  get isEmpty(): boolean {
    return this.bytes.length === 0;
  }

  /** False if the input ends first. */
  async has(count: number): Promise<boolean> {
    const chunks = [this.bytes];
    let held = this.bytes.length;
    while (held < count) {
      const next = await this.groups.next();
      if (next.done) break;
      for (const chunk of next.value) held += chunks[chunks.push(chunk) - 1].length;
    }
    if (chunks.length > 1) this.bytes = Buffer.concat(chunks);
    return held >= count;
  }

  /** Call it only once `has` has said that the bytes are there. */
  take(count: number): Buffer {
    const taken = this.bytes.subarray(0, count);
    this.bytes = this.bytes.subarray(count);
    return taken;
  }

  async close(): Promise<void> {
    await this.groups.return?.();
  }
}
