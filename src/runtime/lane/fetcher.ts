import type { Fetch, FetchDevice, Position, TopicPartition } from '../../ports/log.js';
import type { Engine } from '../dataflow/engine.js';
import type { QuotaBudget } from './quota-budget.js';
import type { LaneContext } from './task.js';

const MIB = 2 ** 20;
/**
 * The share of a batch that a fetch aims to fill. How far records inflate is a guess, and an overflow costs a second
 * batch.
 */
const FETCH_SHARE = 7 / 8;
/** While some partitions are behind, they get most of a fetch. The others seldom all fill their shares at once. */
const CAUGHT_UP_SHARE = 1 / 4;
const LONGEST_WAIT_MS = 100;

export interface TimedFetch {
  readonly fetch: Fetch;
  readonly sentAtMs: number;
}

/**
 * When the broker answers: at once, as soon as it has anything, or after a little while, so that a trickle
 * of records makes few batches.
 */
export type FetchWait = 'urgent' | 'prompt' | 'patient';

export function fetchDeviceOf({ memory, sizes }: Engine, sources: readonly TopicPartition[]): FetchDevice {
  return {
    backend: memory.backend,
    topics: new Set(sources.map(({ topic }) => topic)),
    minBytes: sizes.minDeviceFetchBytes,
    // A span is rounded out to whole words.
    maxBatchBytes: sizes.batchBytes - 8,
  };
}

/** Keeps one fetch on its way while the last one is processed. */
export class Fetcher {
  /** Whether the last fetch was urgent. Time spent waiting for any other counts as idle. */
  isUrgent = false;
  /** Whether `take` would not have to wait. */
  hasArrived = false;
  private arrival: Promise<void> | undefined;
  private backlogs = 0;
  private pending: Promise<TimedFetch> | undefined;

  constructor(
    private readonly context: LaneContext,
    private readonly budget: QuotaBudget,
  ) {}

  get isPending(): boolean {
    return this.pending !== undefined;
  }

  /** The bytes are shared among those that may fill their share: the positions of `sources`, or those behind. */
  send(positions: readonly Position[], wait: FetchWait, sources: readonly TopicPartition[] = []): void {
    const { services, settings, engine } = this.context;
    const sharers = Math.max(1, this.backlogs, sources.length * (this.backlogs > 0 ? CAUGHT_UP_SHARE : 1));
    const fairShare = Math.floor((FETCH_SHARE * engine.sizes.batchBytes) / sharers);
    const sentAtMs = services.clock.nowMs();
    this.isUrgent = wait === 'urgent';
    this.hasArrived = false;
    this.pending = services.log
      .fetch(positions, {
        maxWaitMs: this.isUrgent ? 0 : Math.min(LONGEST_WAIT_MS, Math.ceil(settings.commitIntervalMs / 4)),
        minBytes: wait === 'patient' ? MIB : 1,
        maxBytesPerPartition: Math.min(
          16 * MIB,
          Math.max(fairShare, 2 * engine.sizes.blockBytes),
          Math.ceil(this.budget.fetchBytes / sharers),
        ),
        device: fetchDeviceOf(engine, sources),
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
