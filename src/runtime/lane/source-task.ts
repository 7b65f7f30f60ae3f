import { GStreamError } from '../../data/errors.js';
import { NO_WATERMARK } from '../../data/time.js';
import type { CommittedOffset, FetchedPartition, OffsetRange } from '../../ports/log.js';
import { loadsFirst } from '../../topology/endpoint-specs.js';
import type { SourceStage } from '../../topology/plan.js';
import type { TaskCommit } from '../cluster/job-topic.js';
import type { Member, Roster } from '../cluster/roster.js';
import { decodeMetadata, encodeMetadata, type SourceMetadata } from '../cluster/task-metadata.js';
import { isRemade } from '../cluster/topic-ids.js';
import { nameOf } from '../cluster/topics.js';
import type { ChunkTask, SourceChunk } from '../dataflow/origins.js';
import type { FileProgress } from '../files/file-progress.js';
import { IdleTimer } from '../idleness.js';
import type { LaneContext, Sealed, Task } from './task.js';

/** How many fetches or commit intervals a partition may be ahead of a backlogged peer. */
const LEAD = 3;
/** A quiet task commits this often, so that the group's offsets do not expire. */
const REFRESH_MS = 3_600_000;

/** The last few values of a watermark. */
class WatermarkHistory {
  private readonly valuesMs: number[] = Array<number>(LEAD).fill(NO_WATERMARK);

  get oldestMs(): number {
    return this.valuesMs[0];
  }

  push(watermarkMs: number): void {
    this.valuesMs.push(watermarkMs);
    this.valuesMs.shift();
  }
}

/** Where a source partition stands, by its last commit. */
export function sourceStart(
  { spec }: SourceStage,
  { offset, watermarkMs, ownWatermarkMs, lastDeleted, topicId, files, sender }: Member,
  committed: CommittedOffset | undefined,
): SourceMetadata & { readonly offset: number } {
  if (committed) return { ...decodeMetadata<SourceMetadata>(committed), offset: committed.offset };
  const fresh = { isIdle: false, hasBacklog: true, isLoading: loadsFirst(spec) };
  return { ...fresh, offset, watermarkMs, ownWatermarkMs, lastDeleted, topicId, files, senders: sender + 1 };
}

/** Reads one input partition. Its whole state is its offset and metadata. */
export class SourceTask implements Task, ChunkTask, SourceMetadata {
  readonly topic: string;
  readonly partition: number;
  readonly order: number;
  offset: number;
  records = 0;
  watermarkMs: number;
  ownWatermarkMs: number | undefined;
  hasBacklog: boolean;
  isLoading: boolean;
  lastDeleted: string | undefined;
  topicId: string | undefined;
  files: FileProgress | undefined;
  readonly idleTimer: IdleTimer;
  readonly recentFetches = new WatermarkHistory();
  readonly recentCommits = new WatermarkHistory();
  private readonly sender: number;
  /** Only a source's first partition keeps it. */
  private roster: Roster | undefined;
  private sealedAtMs: number;
  private pacedAtMs = -Infinity;

  constructor(
    private readonly context: LaneContext,
    readonly stage: SourceStage,
    roster: Roster,
    member: Member,
    public committed: CommittedOffset | undefined,
  ) {
    const start = sourceStart(stage, member, committed);
    [this.topic, this.partition, this.offset] = [member.topic, member.partition, start.offset];
    [this.order, this.sender] = [member.order, member.sender];
    [this.watermarkMs, this.ownWatermarkMs] = [start.watermarkMs, start.ownWatermarkMs];
    [this.hasBacklog, this.files] = [start.hasBacklog, start.files];
    [this.isLoading, this.lastDeleted, this.topicId] = [start.isLoading, start.lastDeleted, start.topicId];
    this.roster = member.sender === 0 ? roster : undefined;
    this.sealedAtMs = context.services.clock.nowMs();
    const { time } = stage.spec;
    // Even if it was idle at its last commit, since its source may have paused while nobody watched.
    this.idleTimer = new IdleTimer(time?.kind === 'event' ? time.idleAfterMs : Infinity, this.sealedAtMs);
  }

  get isIdle(): boolean {
    return this.idleTimer.isIdle;
  }

  get senders(): number {
    return this.roster?.members.length ?? this.sender + 1;
  }

  /**
   * `counts` are of its source's topics. Call only while its watermark is the committed one, which no receiver has
   * passed.
   */
  noticePartitionCounts(counts: ReadonlyMap<string, number>): void {
    this.roster = this.roster?.grownTo(counts, this.watermarkMs);
  }

  /** Takes its topic's present id. Call it only with ids that `checkSourceIds` has passed. */
  followTopic(ids: ReadonlyMap<string, string>): void {
    const { settings, services } = this.context;
    if (isRemade(this, ids)) {
      if (!settings.keepOffsets) [this.offset, this.hasBacklog, this.lastDeleted] = [0, true, undefined];
      services.logger.warn(
        {},
        `The topic ${this.topic} has been made again. Reading ${nameOf(this)} from offset ${this.offset}.`,
      );
    }
    this.topicId = ids.get(this.topic) ?? this.topicId;
  }

  /** Moves past a fetch that was sent at `sentAtMs`, and gives its records to be processed. */
  accept({ records, nextOffset, stable, highWatermark }: FetchedPartition, sentAtMs: number): SourceChunk {
    this.offset = nextOffset;
    this.records += records.count;
    this.hasBacklog = nextOffset < stable;
    this.isLoading &&= this.hasBacklog;
    if (records.count > 0) {
      this.idleTimer.noteOwnRecords(this.context.services.clock.nowMs());
      this.recentFetches.push(this.watermarkMs);
    } else this.idleTimer.noteNoRecords(nextOffset >= highWatermark, sentAtMs);
    return {
      values: records,
      task: this,
      originAt: (index) => ({
        topic: this.topic,
        partition: this.partition,
        offset: records.offsetAt(index),
      }),
      offsetAt: (index) => records.offsetAt(index),
      timestampAt: (index) => records.timestampAt(index),
      keyAt: (index) => records.keyAt(index),
      keys: () => records.keys(),
      headersAt: (index) => records.headersAt(index),
    };
  }

  seal(): Sealed | undefined {
    const { topic, partition, offset, sender, roster, committed } = this;
    const { watermarkMs, ownWatermarkMs, isIdle, hasBacklog, isLoading, senders, lastDeleted, topicId } =
      this;
    const metadata = encodeMetadata({
      watermarkMs,
      ownWatermarkMs,
      isIdle,
      hasBacklog,
      isLoading,
      senders,
      lastDeleted,
      topicId,
      files: this.files,
    });
    const nowMs = this.context.services.clock.nowMs();
    const isUnchanged = committed?.offset === offset && committed.metadata === metadata;
    if (isUnchanged && nowMs - this.sealedAtMs < REFRESH_MS) return undefined;
    this.sealedAtMs = nowMs;
    const before = committed && decodeMetadata<SourceMetadata>(committed);
    // Receivers emit nothing until they have heard from every sender, so a table keeps quiet while it loads.
    const isNews =
      !isLoading && (before?.watermarkMs !== watermarkMs || before.senders !== senders || before.isLoading);
    // Commits that come sooner do not count, or the lead would end before a peer's commit could be heard of.
    if (isNews && nowMs - this.pacedAtMs >= this.context.settings.commitIntervalMs) {
      this.recentCommits.push(watermarkMs);
      this.pacedAtMs = nowMs;
    }
    const hasGrown = roster && roster.additions.length > 0 && before?.senders !== senders;
    const commit: TaskCommit = { topic, partition, offset, metadata, ...(hasGrown && { roster }) };
    return {
      task: this,
      watermark: isNews ? { partition: sender, watermarkMs, senders } : undefined,
      prepare: async () => commit,
    };
  }

  onOutOfRange({ start, highWatermark }: OffsetRange): void {
    const gap =
      this.offset < start
        ? `Offsets ${this.offset} to ${start - 1} of ${nameOf(this)} were deleted, probably by retention, before the job read them.`
        : `The job had read ${nameOf(this)} up to offset ${this.offset}, but it now ends at ${highWatermark}: the topic was truncated or made again.`;
    if (!this.context.settings.skipLostRecords) {
      throw new GStreamError(
        'OFFSET_OUT_OF_RANGE',
        `${gap} Pass --skip-lost-records to go on from offset ${start}, or start afresh after "gstream reset".`,
      );
    }
    this.context.services.logger.warn({}, `${gap} Going on from offset ${start}.`);
    this.offset = start;
  }
}
