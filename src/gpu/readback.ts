import { BufferPool, type DeviceBuffer } from './buffer-pool.js';
import type { DeviceWatch } from './device-watch.js';
import { BufferUsage, MapMode } from './flags.js';
import type { Recorder } from './recorder.js';

export interface WordRange {
  readonly buffer: DeviceBuffer;
  readonly firstWord: number;
  readonly words: number;
}

interface Request {
  readonly ranges: readonly WordRange[];
  readonly resolve: (words: Uint32Array) => void;
  readonly reject: (error: unknown) => void;
}

const MAX_IDLE_STAGING_BYTES = 512 * 2 ** 20;

function totalWords(ranges: readonly WordRange[]): number {
  return ranges.reduce((sum, range) => sum + range.words, 0);
}

/** Unlike `slice`, it does not zero the memory first. */
function copyOf(mapped: Uint8Array): Uint32Array {
  const copy = Buffer.allocUnsafeSlow(mapped.length);
  copy.set(mapped);
  return new Uint32Array(copy.buffer);
}

/** Brings all the ranges that were asked for to the host with one submission and one mapping. */
export class Readback {
  roundTrips = 0;
  readonly staging: BufferPool;
  private waiting: Request[] = [];
  private timer: NodeJS.Immediate | undefined;

  constructor(
    device: GPUDevice,
    private readonly recorder: Recorder,
    private readonly watch: DeviceWatch,
  ) {
    this.staging = new BufferPool(
      device,
      BufferUsage.MAP_READ | BufferUsage.COPY_DST,
      MAX_IDLE_STAGING_BYTES,
      recorder.destroy,
    );
  }

  /** Waits for `flush`, which comes by itself on the event loop's next turn. */
  request(ranges: readonly WordRange[]): Promise<Uint32Array> {
    for (const { buffer } of ranges) buffer.retain();
    this.timer ??= setImmediate(() => this.flush());
    return new Promise((resolve, reject) => this.waiting.push({ ranges, resolve, reject }));
  }

  /** Once all the work that can go on without waiting has asked for its ranges too. */
  flushSoon(): void {
    process.nextTick(() => this.flush());
  }

  flush(): void {
    clearImmediate(this.timer);
    this.timer = undefined;
    const requests = this.waiting;
    if (requests.length === 0) return;
    this.waiting = [];
    const ranges = requests.flatMap((request) => request.ranges);
    // Each gets memory of its own, or one that is kept would keep all the others'.
    const copies = (mapped: Uint8Array): Uint32Array[] => {
      let start = 0;
      return requests.map((it) => copyOf(mapped.subarray(start, (start += 4 * totalWords(it.ranges)))));
    };
    this.fetch(ranges, copies).then(
      (words) => requests.forEach(({ resolve }, at) => resolve(words[at])),
      (error: unknown) => requests.forEach(({ reject }) => reject(error)),
    );
  }

  /** A round trip of its own. */
  lend<T>(ranges: readonly WordRange[], use: (mapped: Uint8Array) => T): Promise<T> {
    for (const { buffer } of ranges) buffer.retain();
    return this.fetch(ranges, use);
  }

  private async fetch<T>(ranges: readonly WordRange[], use: (mapped: Uint8Array) => T): Promise<T> {
    const { recorder, watch } = this;
    // Even a read of nothing writes a word, so that its mapping waits for all earlier work.
    const staging = this.staging.take(4 * Math.max(totalWords(ranges), 1));
    const target = recorder.use(staging);
    const commands = recorder.commands();
    let bytes = 0;
    for (const { buffer, firstWord, words } of ranges) {
      if (words > 0)
        commands.copyBufferToBuffer(recorder.use(buffer), 4 * firstWord, target, bytes, 4 * words);
      bytes += 4 * words;
      buffer.release();
    }
    if (bytes === 0) commands.clearBuffer(target, 0, 4);
    try {
      recorder.submit();
      this.roundTrips++;
      await Promise.all([watch.closeScopes(), watch.map(target, MapMode.READ)]);
      watch.throwIfFailed();
      return use(new Uint8Array(target.getMappedRange(0, staging.bytes), 0, bytes));
    } finally {
      if (target.mapState === 'mapped') target.unmap();
      staging.release();
    }
  }
}
