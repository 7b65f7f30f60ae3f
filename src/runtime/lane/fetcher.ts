import type { Fetch, Position } from '../../ports/log.js';
import type { LaneContext } from './task.js';

const MIB = 2 ** 20;
const FETCH_BYTES = 32 * MIB;
const LONGEST_WAIT_MS = 100;

export interface TimedFetch {
  readonly fetch: Fetch;
  readonly sentAtMs: number;
}

/**
 * When the broker answers: at once, as soon as it has anything, or after a little while, so that a trickle
 * of records makes few batches.
 */
export type Haste = 'urgent' | 'prompt' | 'patient';

/** Keeps one fetch on its way while the last one is processed. */
export class Fetcher {
  /** Whether the last fetch was. Waiting for one that is not is idleness. */
  isUrgent = false;
  /** Whether `take` would not have to wait. */
  hasArrived = false;
  private arrival: Promise<void> | undefined;
  private backlogs = 0;
  private pending: Promise<TimedFetch> | undefined;

  constructor(private readonly context: LaneContext) {}

  get isPending(): boolean {
    return this.pending !== undefined;
  }

  /** The bytes are shared among those that may fill their share: `sources` of the positions, or those behind. */
  send(positions: readonly Position[], haste: Haste, sources = 0): void {
    const { services, settings, engine } = this.context;
    const sharers = Math.max(1, sources, this.backlogs);
    const fairShare = Math.floor(Math.min(FETCH_BYTES, engine.sizes.batchBytes) / sharers);
    const sentAtMs = services.clock.nowMs();
    this.isUrgent = haste === 'urgent';
    this.hasArrived = false;
    this.pending = services.log
      .fetch(positions, {
        maxWaitMs: this.isUrgent ? 0 : Math.min(LONGEST_WAIT_MS, Math.ceil(settings.commitIntervalMs / 4)),
        minBytes: haste === 'patient' ? MIB : 1,
        maxBytesPerPartition: Math.min(16 * MIB, Math.max(fairShare, 2 * engine.sizes.blockBytes)),
        memory: engine.memory.backend.fetchMemory,
      })
      .then((fetch) => {
        this.backlogs = fetch.partitions.filter(({ nextOffset, stable }) => nextOffset < stable).length;
        return { fetch, sentAtMs };
      });
    // A failure is reported by `take`, which comes later.
    const arrive = (): void => void (this.hasArrived = true);
    this.arrival = this.pending.then(arrive, arrive);
  }

  /** A request reaches an open socket through a chain of promises, which work begun at once would hold up. */
  whenSent(): Promise<void> {
    return new Promise((resolve) => process.nextTick(resolve));
  }

  /** Never rejects. */
  async whenArrived(): Promise<void> {
    await this.arrival;
  }

  take(): Promise<TimedFetch> {
    const pending = this.pending as Promise<TimedFetch>;
    this.pending = undefined;
    return pending;
  }

  discard(): void {
    this.pending?.then(
      ({ fetch }) => fetch.release(),
      () => undefined,
    );
    this.pending = undefined;
  }
}
