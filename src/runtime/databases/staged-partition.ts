import { GStreamError } from '../../data/errors.js';
import { valueAt } from '../../data/records.js';
import type { SinkRow, StoredOffset } from '../../ports/database.js';
import type { FetchedPartition, OffsetRange, Position, TopicPartition } from '../../ports/log.js';
import type { Logger } from '../../ports/logger.js';
import { nameOf } from '../cluster/topics.js';
import type { Output } from '../dataflow/outbox.js';
import type { DatabaseSink, RowOrigins } from './database-sink.js';

/** What Kafka knows of a partition of a staging topic. */
export interface KafkaFacts extends TopicPartition, OffsetRange {
  /** It keeps apart the offsets of topics that have one name: on two clusters, or before and after being made again. */
  readonly topicId: string | undefined;
  /** The delivery group's offset. Every refusal before it has been reported. */
  readonly committed: number | undefined;
}

/** The delivery of one partition. After any failure, open it again. */
export class StagedPartition implements Position, RowOrigins {
  readonly topic: string;
  readonly partition: number;
  /**
   * The next offset to fetch. It is behind the database's only while refusals from before a crash are being reported.
   */
  offset: number;
  /** The high watermark, not the last stable offset: an open transaction may stand before committed ones. */
  readonly endWhenOpened: number;

  private constructor(
    private readonly sink: DatabaseSink,
    { topic, partition, start, highWatermark, committed = 0 }: KafkaFacts,
    private readonly stream: string,
    private stored: StoredOffset,
  ) {
    [this.topic, this.partition, this.endWhenOpened] = [topic, partition, highWatermark];
    const unreported = stored.refusals.find(({ offset }) => offset >= Math.max(start, committed));
    this.offset = unreported?.offset ?? stored.offset;
  }

  static async open(
    sink: DatabaseSink,
    facts: KafkaFacts,
    { skipLostRecords }: { readonly skipLostRecords: boolean },
    logger: Logger,
  ): Promise<StagedPartition> {
    const { start, highWatermark, topicId = '', committed = 0 } = facts;
    const stream = `${nameOf(facts)}/${topicId}`;
    const stored = await sink.writer.use(async (writer) => {
      const known = await writer.storedOffset(stream);
      if (known) return known;
      const offset = Math.max(start, committed);
      if (offset > 0) {
        logger.warn(
          {},
          `The database of ${sink.name} has no offset for ${nameOf(facts)}: it is new, or has lost its data. The rows before offset ${offset} are not written again.`,
        );
      }
      await writer.beginStream(stream, offset);
      return { offset, refusals: [] };
    });
    if (stored.offset >= start && stored.offset <= highWatermark)
      return new StagedPartition(sink, facts, stream, stored);
    const problem = `The database of ${sink.name} has the rows of ${nameOf(facts)} up to offset ${stored.offset}, but that partition holds ${start} to ${highWatermark}. Was the database restored from a backup?`;
    if (!skipLostRecords) {
      throw new GStreamError(
        'STATE_LOST',
        `${problem} To go on without the rows in between, start the job with --skip-lost-records.`,
      );
    }
    logger.warn({}, `${problem} Going on without the rows in between.`);
    const skipping = new StagedPartition(sink, facts, stream, stored);
    await skipping.write(start, []);
    return skipping;
  }

  originAt(offset: number): Record<string, string | number> {
    return { topic: this.topic, partition: this.partition, offset };
  }

  /** Gives the dead letters. Commit them, with `offset`, before the next call: it overwrites the stored refusals. */
  async deliver({ records, nextOffset }: FetchedPartition): Promise<Output[]> {
    const rows = Array.from({ length: records.count }, (_, index) => ({
      offset: records.offsetAt(index),
      key: records.keyAt(index),
      value: valueAt(records, index),
    }));
    if (this.offset < this.stored.offset) this.offset = Math.min(nextOffset, this.stored.offset);
    else await this.write(nextOffset, rows);
    return this.sink.report(this.stored.refusals, rows, this);
  }

  /** A database that has failed over may have lost its last transactions. Delivery then goes back to what it has. */
  async checkStillStored(): Promise<void> {
    const stored = await this.sink.writer.use((writer) => writer.storedOffset(this.stream));
    if (stored?.offset !== this.stored.offset)
      throw new GStreamError(
        'FENCED',
        `The offset of ${nameOf(this)} has moved in the database of ${this.sink.name}.`,
      );
  }

  private async write(to: number, rows: readonly SinkRow[]): Promise<void> {
    const refusals = await this.sink.write({ stream: this.stream, from: this.stored.offset, to, rows }, this);
    this.stored = { offset: to, refusals };
    this.offset = to;
  }
}
