import { GStreamError } from '../../data/errors.js';
import { sliceValues } from '../../data/records.js';
import { END_OF_TIME, NO_WATERMARK } from '../../data/time.js';
import type { JobLog } from '../../ports/job-log.js';
import type { FetchedPartition, Position } from '../../ports/log.js';
import type { Logger } from '../../ports/logger.js';
import type { StartFrom } from '../../topology/endpoint-specs.js';
import { isTopic } from '../../topology/locations.js';
import type { Plan, SourceStage } from '../../topology/plan.js';
import type { BoundedRun } from '../bounded-run.js';
import { persist } from '../cluster/services.js';
import { findSourceTopics } from '../cluster/source-topics.js';
import { allPartitions, nameOf } from '../cluster/topics.js';
import type { Engine } from '../dataflow/engine.js';
import type { SourceChunk } from '../dataflow/origins.js';
import { IdleTimer } from '../idleness.js';
import { fetchDeviceOf, type TimedFetch } from '../lane/fetcher.js';
import { findSourceStarts, findStarts } from '../operations/source-starts.js';
import { systemClock } from '../system-clock.js';
import type { Feed, FeedState } from './feed.js';
import type { IdleFeeds, IdleTask } from './idle-feeds.js';
import { findScanEnds } from './scan-ends.js';

/** Fetches begin small and double, so that the first results come soon and a LIMIT reads little. */
const FIRST_FETCH_BYTES = 2 ** 16;
const MAX_FETCH_BYTES = 2 ** 24;
const DISCOVERY_INTERVAL_MS = 10_000;

export interface TopicReading {
  readonly log: JobLog;
  readonly logger: Logger;
  /** For a source that does not say. Default: `earliest`. */
  readonly startFrom?: StartFrom;
  readonly skipLostRecords?: boolean;
}

interface Task extends IdleTask {
  readonly topic: string;
  readonly order: number;
  /** Infinity unless the scan is bounded. */
  readonly endOffset: number;
  offset: number;
  hasBacklog: boolean;
  hasCaughtUp: boolean;
}

/** A source's partitions, read by plain fetches: with no group, and with its offsets only in memory. */
export class TopicFeed implements Feed {
  private readonly all = new Map<string, Task>();
  private pending: Promise<TimedFetch> | undefined;
  private fetchBytes = FIRST_FETCH_BYTES;
  private discoverAtMs = 0;

  constructor(
    readonly source: SourceStage,
    private readonly engine: Engine,
    private readonly reading: TopicReading,
    private readonly idleness: IdleFeeds,
    private readonly stop: AbortSignal,
  ) {}

  /** Those that have not reached their end. */
  get tasks(): Task[] {
    return [...this.all.values()].filter(({ offset, endOffset }) => offset < endOffset);
  }

  get watermarkMs(): number {
    return Math.min(END_OF_TIME, ...this.tasks.map(({ watermarkMs }) => watermarkMs));
  }

  get isLoading(): boolean {
    return this.source.spec.key !== undefined && this.tasks.some(({ hasCaughtUp }) => !hasCaughtUp);
  }

  /** Finds where each partition starts and ends. */
  async open(): Promise<void> {
    const { log, startFrom = 'earliest' } = this.reading;
    const { location } = this.source.spec;
    const end = isTopic(location) ? location.end : undefined;
    const starts = await this.persist(() => findSourceStarts(log, this.ownPlan, startFrom, undefined));
    const ends = end && (await this.persist(() => findScanEnds(log, starts, end)));
    starts.forEach((start, at) => this.add(start, ends?.[at] ?? Infinity, NO_WATERMARK));
    this.discoverAtMs = end ? Infinity : systemClock.nowMs() + DISCOVERY_INTERVAL_MS;
  }

  async step(run: BoundedRun): Promise<FeedState> {
    if (this.tasks.length === 0) return 'ended';
    if (systemClock.nowMs() >= this.discoverAtMs) await this.discover();
    const pending = this.pending ?? this.fetch();
    this.pending = undefined;
    const { fetch, sentAtMs } = await pending;
    try {
      for (const position of fetch.outOfRange) await this.passLostRecords(position);
      for (const { records } of fetch.partitions) await this.persist(() => run.prepare(this.source, records));
      const chunks = fetch.partitions.map((fetched) => this.accept(fetched));
      const hasBacklog = this.tasks.some((task) => task.hasBacklog);
      // A partition without a leader is left out of the answer, and asking again at once would not help.
      const isBusy = hasBacklog && fetch.partitions.some(({ records }) => records.count > 0);
      if (isBusy) this.prefetch();
      for (const chunk of chunks) this.idleness.noteRecords(this, chunk, systemClock.nowMs());
      await run.process(this.source, chunks);
      this.idleness.advance(sentAtMs, [this]);
      if (this.tasks.length === 0) return 'ended';
      return isBusy ? 'busy' : 'quiet';
    } finally {
      fetch.release();
    }
  }

  async close(): Promise<void> {
    await this.pending?.then(
      ({ fetch }) => fetch.release(),
      () => undefined,
    );
  }

  /** Other sources may read the same topics. */
  private get ownPlan(): Plan {
    return { ...this.engine.plan, sources: [this.source] };
  }

  private persist<T>(attempt: () => Promise<T>): Promise<T> {
    return persist({ clock: systemClock, logger: this.reading.logger }, this.stop, attempt);
  }

  private add({ topic, partition, offset }: Position, endOffset: number, watermarkMs: number): void {
    const { time } = this.source.spec;
    const idleAfterMs = time?.kind === 'event' && endOffset === Infinity ? time.idleAfterMs : Infinity;
    const idleTimer = new IdleTimer(idleAfterMs, systemClock.nowMs());
    const task = { topic, partition, order: this.all.size, offset, endOffset, watermarkMs, idleTimer };
    this.all.set(nameOf(task), { ...task, hasBacklog: true, hasCaughtUp: false });
  }

  /** Added partitions, and new topics that a pattern matches, are read from their start. */
  private async discover(): Promise<void> {
    const { log } = this.reading;
    const counts = await this.persist(() => findSourceTopics(log, this.ownPlan));
    const added = allPartitions(counts).filter((partition) => !this.all.has(nameOf(partition)));
    const { watermarkMs } = this;
    for (const start of await this.persist(() => findStarts(log, added, 'earliest')))
      this.add(start, Infinity, watermarkMs);
    this.discoverAtMs = systemClock.nowMs() + DISCOVERY_INTERVAL_MS;
  }

  private prefetch(): void {
    this.pending = this.fetch();
    // The next step reports a failure.
    this.pending.catch(() => undefined);
  }

  private fetch(): Promise<TimedFetch> {
    const { engine, tasks } = this;
    const fairShare = Math.floor(engine.sizes.batchBytes / tasks.length);
    const limits = {
      maxWaitMs: 0,
      minBytes: 1,
      maxBytesPerPartition: Math.max(FIRST_FETCH_BYTES, Math.min(this.fetchBytes, fairShare)),
      device: fetchDeviceOf(engine, tasks),
    };
    this.fetchBytes = Math.min(2 * this.fetchBytes, MAX_FETCH_BYTES);
    const positions = tasks.map(({ topic, partition, offset }) => ({ topic, partition, offset }));
    return this.persist(async () => {
      const sentAtMs = systemClock.nowMs();
      return { fetch: await this.reading.log.fetch(positions, limits), sentAtMs };
    });
  }

  private accept(fetched: FetchedPartition): SourceChunk {
    const { topic, partition, records, nextOffset, stable } = fetched;
    const task = this.all.get(nameOf(fetched)) as Task;
    let { count } = records;
    if (nextOffset > task.endOffset)
      while (count > 0 && records.offsetAt(count - 1) >= task.endOffset) count--;
    task.offset = nextOffset;
    task.hasBacklog = nextOffset < stable;
    task.hasCaughtUp ||= !task.hasBacklog;
    task.hasUnread = nextOffset < fetched.highWatermark;
    const isWhole = count === records.count;
    return {
      values: isWhole ? records : sliceValues(records, 0, count),
      task,
      originAt: (index) => ({ topic, partition, offset: records.offsetAt(index) }),
      offsetAt: (index) => records.offsetAt(index),
      timestampAt: (index) => records.timestampAt(index),
      keyAt: (index) => records.keyAt(index),
      keys: isWhole ? () => records.keys() : undefined,
      headersAt: (index) => records.headersAt(index),
    };
  }

  private async passLostRecords(position: Position): Promise<void> {
    const { log, logger, skipLostRecords } = this.reading;
    const [{ start }] = await this.persist(() => log.offsetRanges([position]));
    const gap = `${nameOf(position)} no longer has offset ${position.offset}: retention has deleted it, or the topic was made again.`;
    if (!skipLostRecords)
      throw new GStreamError('OFFSET_OUT_OF_RANGE', `${gap} To read on, pass --skip-lost-records.`);
    logger.warn({}, `${gap} Going on from offset ${start}.`);
    (this.all.get(nameOf(position)) as Task).offset = start;
  }
}
