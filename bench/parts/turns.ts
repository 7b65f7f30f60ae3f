import type { GpuContext } from '../../src/gpu/context.js';
import type { Part } from '../../src/operators/parts/part.js';
import type { CheckpointStore } from '../../src/ports/checkpoint-store.js';
import { seal, unseal } from '../../src/state/envelope.js';

export const ACTIVITIES = ['build', 'steps', 'mirrors', 'redis'] as const;
export type Activity = (typeof ACTIVITIES)[number];

export interface Usage extends Record<Activity, number> {
  peakBytes: number;
  sentBytes: number;
  supersteps: number;
}

const SCOPE = 'bench-parts';

/**
 * Runs parts strictly in turn, each from one superstep to the next, so that each has the GPU and Redis to itself.
 * Its times are then what it would take with a GPU of its own, less its waits for the slowest part.
 */
export class Turns {
  readonly usages: Usage[];
  private readonly heldBytes: number[];
  private readonly activities: Activity[];
  private readonly wakers: (() => void)[] = [];
  private current = 0;
  private sinceMs = performance.now();
  private othersBytes: number;

  constructor(
    private readonly context: GpuContext,
    private readonly store: CheckpointStore,
    private readonly count: number,
    /** What each part has on the device already. */
    heldBytes: readonly number[],
  ) {
    const none = { build: 0, steps: 0, mirrors: 0, redis: 0, sentBytes: 0, supersteps: 0 };
    this.usages = heldBytes.map((peakBytes) => ({ ...none, peakBytes }));
    this.heldBytes = [...heldBytes];
    this.activities = heldBytes.map(() => 'build');
    this.othersBytes = context.bytesInUse - heldBytes[0];
  }

  async run<T>(work: (part: Part) => Promise<T>): Promise<T[]> {
    const { context, count } = this;
    const allocate = context.allocate.bind(context);
    context.allocate = (bytes) => {
      const buffer = allocate(bytes);
      const usage = this.usages[this.current];
      usage.peakBytes = Math.max(usage.peakBytes, context.bytesInUse - this.othersBytes);
      return buffer;
    };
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
      context.allocate = allocate;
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
    const { bytesInUse } = this.context;
    this.heldBytes[this.current] = bytesInUse - this.othersBytes;
    this.current = (this.current + 1) % this.count;
    this.othersBytes = bytesInUse - this.heldBytes[this.current];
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
