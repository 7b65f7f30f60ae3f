import { GStreamError, hasCode } from '../../data/errors.js';
import { valueAt } from '../../data/records.js';
import type { Clock } from '../../ports/clock.js';
import type {
  CommittedOffset,
  FetchedPartition,
  Log,
  Message,
  Position,
  TopicPartition,
  Write,
} from '../../ports/log.js';
import { parseVersioned } from '../../state/envelope.js';
import { Incarnation, jobTopicOf, type IncarnationRecord } from './incarnation.js';
import { readToEnd } from './read-to-end.js';
import { nameOf } from './topics.js';

/*
 * The job topic is compacted and has one partition. Each value is JSON with a `version`.
 *
 *   incarnation                        { number, record? }; no record after a reset
 *   commit/NUMBER/TOPIC/PARTITION      a task's committed offset and metadata
 *   roster/NUMBER/SOURCE               { additions }: the partitions that a source has gained
 *   hold                               { untilMs }: lanes commit nothing until then
 *   archive                            what monitoring remembers of pods that have gone; the job never reads it
 */
const VERSION = 1;

interface IncarnationEntry {
  readonly number: number;
  readonly record?: IncarnationRecord;
}

/** Partitions of one topic, from `from` up to `to`, that a source has gained, and their first watermark. */
export interface Addition {
  readonly topic: string;
  readonly from: number;
  readonly to: number;
  readonly watermarkMs: number;
}

export interface TaskCommit extends CommittedOffset {
  /** Every partition that has been added to the task's source. Given only by a commit that adds more. */
  readonly roster?: { readonly source: string; readonly additions: readonly Addition[] };
}

/** What a process has read of the job topic: the job's incarnation, and every task's last commit. */
export class JobTopic implements TopicPartition {
  readonly topic: string;
  readonly partition = 0;
  /** The number of the incarnation that there is, or that the next start makes. */
  number = 0;
  incarnation: Incarnation | undefined;
  holdUntilMs = 0;
  /** Counts the changes that have been read, apart from holds and archives. */
  changes = 0;
  archive: Uint8Array | null = null;
  private offset = 0;
  private readonly commits = new Map<string, CommittedOffset>();
  private readonly rosters = new Map<string, readonly Addition[]>();

  constructor(
    private readonly services: { readonly log: Log; readonly clock: Clock },
    private readonly job: string,
  ) {
    this.topic = jobTopicOf(job);
  }

  get position(): Position {
    return { topic: this.topic, partition: this.partition, offset: this.offset };
  }

  /** Afterwards this reflects every transaction that had written here when it was called. */
  async catchUp(): Promise<void> {
    await this.skipCompacted();
    await readToEnd(this.services, this.position, (fetched) => this.apply(fetched)).catch(
      async (cause: unknown) => {
        if (!hasCode(cause, 'OFFSET_OUT_OF_RANGE') || !(await this.skipCompacted())) throw cause;
        throw new GStreamError('LOG_UNAVAILABLE', `${this.topic} was compacted as it was read.`, { cause });
      },
    );
  }

  apply({ records, nextOffset }: FetchedPartition): void {
    for (let index = 0; index < records.count; index++) {
      if (records.offsetAt(index) < this.offset) continue;
      this.applyEntry(Buffer.from(records.keyAt(index) ?? []).toString(), valueAt(records, index));
    }
    this.offset = Math.max(this.offset, nextOffset);
  }

  commitOf(task: TopicPartition): CommittedOffset | undefined {
    return this.commits.get(this.commitKey(task));
  }

  additionsTo(source: string): readonly Addition[] {
    return this.rosters.get(`roster/${this.number}/${source}`) ?? [];
  }

  commitWrite(commits: readonly TaskCommit[], incarnation: number): Write {
    return this.write(
      commits.flatMap(({ roster, ...offset }) => [
        ...(roster ? [entry(`roster/${incarnation}/${roster.source}`, { additions: roster.additions })] : []),
        entry(this.commitKey(offset, incarnation), offset),
      ]),
    );
  }

  holdWrite(untilMs: number): Write {
    return this.write([entry('hold', { untilMs })]);
  }

  archiveWrite(value: Uint8Array): Write {
    return this.write([{ key: Buffer.from('archive'), value }]);
  }

  /** Also removes the commits and rosters of earlier incarnations and, at a reset, the archive. */
  incarnationWrite(next: IncarnationEntry): Write {
    const archive = this.archive && !next.record ? ['archive'] : [];
    const removals = [...this.commits.keys(), ...this.rosters.keys(), ...archive].map((key) => ({
      key: Buffer.from(key),
      value: null,
    }));
    return this.write([entry('incarnation', next), ...removals]);
  }

  /** Compaction can move the log's start past records that it has removed. Gives whether it had. */
  private async skipCompacted(): Promise<boolean> {
    const [{ start }] = await this.services.log.offsetRanges([this]);
    if (start <= this.offset) return false;
    this.offset = start;
    return true;
  }

  private write(records: readonly Message[]): Write {
    return { topic: this.topic, partition: this.partition, records };
  }

  private commitKey(task: TopicPartition, incarnation = this.number): string {
    return `commit/${incarnation}/${nameOf(task)}`;
  }

  private applyEntry(key: string, bytes: Uint8Array | null): void {
    if (key === 'archive') {
      this.archive = bytes && Buffer.from(bytes);
      return;
    }
    if (!bytes) {
      this.commits.delete(key);
      this.rosters.delete(key);
      return;
    }
    const what = `The entry "${key}" of the topic ${this.topic}`;
    const value = parseVersioned(Buffer.from(bytes).toString(), VERSION, what);
    if (key === 'hold') {
      this.holdUntilMs = value.untilMs as number;
      return;
    }
    this.changes++;
    if (key === 'incarnation') {
      const { number, record } = value as unknown as IncarnationEntry;
      this.number = number;
      this.incarnation = record && new Incarnation(this.job, record);
    } else if (key.startsWith('roster/')) {
      this.rosters.set(key, value.additions as Addition[]);
    } else {
      this.commits.set(key, value as unknown as CommittedOffset);
    }
  }
}

function entry(key: string, value: object): Message {
  return { key: Buffer.from(key), value: Buffer.from(JSON.stringify({ version: VERSION, ...value })) };
}
