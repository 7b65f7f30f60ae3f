import type { DeviceBuffer } from '../../src/gpu/buffer-pool.js';
import type { GpuContext } from '../../src/gpu/context.js';
import type { Part } from '../../src/operators/parts/part.js';
import type { CheckpointStore } from '../../src/ports/checkpoint-store.js';
import { seal, unseal } from '../../src/state/envelope.js';

export const ACTIVITIES = ['build', 'steps', 'mirrors', 'redis'] as const;
export type Activity = (typeof ACTIVITIES)[number];

export interface Usage extends Record<Activity, number> {
  /** Of the buffers that it holds at once: as asked for, and as the pool rounds them up to powers of two. */
  peakBytes: number;
  pooledBytes: number;
  sentBytes: number;
  supersteps: number;
}

const SCOPE = 'bench-parts';

/** A buffer that has been released has no allocation. */
function isLive(buffer: DeviceBuffer): boolean {
  try {
    return buffer.allocation.capacityBytes > 0;
  } catch {
    return false;
  }
}

/**
 * Runs parts strictly in turn, each from one superstep to the next, so that each has the GPU and Redis to itself.
 * Its times are then what it would take with a GPU of its own, less its waits for the slowest part.
 */
export class Turns {
  readonly usages: Usage[];
  private readonly held: DeviceBuffer[][];
  private readonly activities: Activity[];
  private readonly wakers: (() => void)[] = [];
  private current = 0;
  private sinceMs = performance.now();

  constructor(
    private readonly context: GpuContext,
    private readonly store: CheckpointStore,
    private readonly count: number,
    /** What each part has on the device already, if anything. */
    inputs: readonly DeviceBuffer[] = [],
  ) {
    const none = { build: 0, steps: 0, mirrors: 0, redis: 0, sentBytes: 0, supersteps: 0 };
    this.usages = Array.from({ length: count }, () => ({ ...none, peakBytes: 0, pooledBytes: 0 }));
    this.held = this.usages.map((_, part) => inputs.slice(part, part + 1));
    this.activities = this.usages.map(() => 'build');
  }

  async run<T>(work: (part: Part) => Promise<T>): Promise<T[]> {
    const { context, count } = this;
    const [allocate, upload] = [context.allocate.bind(context), context.upload.bind(context)];
    context.allocate = (bytes) => this.hold(allocate(bytes));
    context.upload = (data) => this.hold(upload(data));
    const runPart = async (index: number): Promise<T> => {
      if (index > 0) await this.turnOf(index);
      const result = await work({ index, count, exchange: (outgoing) => this.exchange(index, outgoing) });
      await this.book();
      this.pass();
      return result;
    };
    try {
      return await Promise.all(this.usages.map((_, index) => runPart(index)));
    } finally {
      Object.assign(context, { allocate, upload });
      await this.store.clear(SCOPE);
    }
  }

  /** Puts the time of some work down to an activity of the part whose turn it is. */
  async during<T>(activity: Activity, work: () => Promise<T>): Promise<T> {
    const index = this.current;
    const before = this.activities[index];
    await this.book();
    this.activities[index] = activity;
    const result = await work();
    await this.book();
    this.activities[index] = before;
    return result;
  }

  private hold(buffer: DeviceBuffer): DeviceBuffer {
    const held = (this.held[this.current] = [...this.held[this.current].filter(isLive), buffer]);
    const usage = this.usages[this.current];
    const sumOf = (bytesOf: (one: DeviceBuffer) => number): number =>
      held.reduce((sum, one) => sum + bytesOf(one), 0);
    usage.peakBytes = Math.max(
      usage.peakBytes,
      sumOf(({ bytes }) => bytes),
    );
    usage.pooledBytes = Math.max(
      usage.pooledBytes,
      sumOf(({ allocation }) => allocation.capacityBytes),
    );
    return buffer;
  }

  private async book(): Promise<void> {
    const activity = this.activities[this.current];
    if (activity !== 'redis') await this.context.verify();
    const nowMs = performance.now();
    this.usages[this.current][activity] += nowMs - this.sinceMs;
    this.sinceMs = nowMs;
  }

  private turnOf(index: number): Promise<void> {
    return new Promise((resolve) => (this.wakers[index] = resolve));
  }

  private pass(): void {
    this.current = (this.current + 1) % this.count;
    this.wakers[this.current]?.();
  }

  private exchange(index: number, outgoing: readonly Uint8Array[]): Promise<Uint8Array[]> {
    const { store } = this;
    const usage = this.usages[index];
    const step = usage.supersteps++;
    return this.during('redis', async () => {
      await Promise.all(
        outgoing.map(async (bytes, to) => {
          if (to === index) return;
          usage.sentBytes += bytes.length;
          await store.write(SCOPE, [step, index, to].join(), seal('message', [bytes]));
        }),
      );
      await this.book();
      const next = this.turnOf(index);
      this.pass();
      await next;
      return Promise.all(
        outgoing.map(async (own, from) =>
          from === index
            ? own
            : unseal('message', (await store.read(SCOPE, [step, from, index].join()))!, 'A message'),
        ),
      );
    });
  }
}
