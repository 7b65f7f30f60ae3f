import { setTimeout as sleep } from 'node:timers/promises';
import { packValues } from '../../src/data/records.js';
import type { AdminLog } from '../../src/ports/log.js';
import { CommittedReader, RECORDS_PER_SEND } from '../topics.js';
import { PARTITIONS } from '../workload.js';
import { bidsOf } from './aggregate.js';
import { monotonicMs } from './clock.js';
import { CONTESTS, FEW_KEYS } from './contests.js';
import type { Contest } from './dataset.js';
import { Digest } from './digest.js';

const PIECES_PER_TRANSACTION = 100;
const TRANSACTION_TIMEOUT_MS = 120_000;
const PACING_TICK_MS = 10;
/** Keeps a batch within the 4 MiB that the connector writes. */
const MOST_PACED_RECORDS = 3 * RECORDS_PER_SEND;

/** Record `n` is due at `startMs + n / recordsPerMs`. */
export interface Schedule {
  readonly records: number;
  readonly recordsPerMs: number;
  readonly startMs: number;
}

export interface Feed {
  /** By window: when the request with the record that closes it was made. The last windows have none. */
  readonly closedAtMs: readonly number[];
  /** The longest that a record was sent after it was due. */
  readonly worstLagMs: number;
}

/** Writes, follows and checks one partition of the benchmark's topics. */
export class PartitionHand {
  private readonly followed = new Map<string, CommittedReader>();

  constructor(
    private readonly log: AdminLog,
    private readonly partition: number,
  ) {}

  /** Gives how many records it wrote. `topics` is by table. */
  async fill(contest: string, records: number, topics: Readonly<Record<string, string>>): Promise<number> {
    const { log, partition } = this;
    const producer = await log.producer(`filler-${partition}`, TRANSACTION_TIMEOUT_MS);
    let [written, pieces] = [0, 0];
    for (const { table, values } of (CONTESTS.get(contest) as Contest).dataset(records).pieces(partition)) {
      if (++pieces % PIECES_PER_TRANSACTION === 0) await producer.commit();
      await producer.send([{ topic: topics[table], partition, records: values }]);
      written += values.count;
    }
    await producer.commit();
    return written;
  }

  /** Writes bids as they fall due. */
  async pace(topic: string, { records, recordsPerMs, startMs }: Schedule): Promise<Feed> {
    const { log, partition } = this;
    // One is generated while the other is on its way.
    const workloads = [bidsOf(records, FEW_KEYS), bidsOf(records, FEW_KEYS)];
    const closedAtMs: number[] = [];
    let [sending, worstLagMs, closing] = [Promise.resolve(), 0, workloads[0].recordThatCloses(0, partition)];
    for (let start = 0, turn = 0; start < records; turn++) {
      const dueMs = startMs + start / recordsPerMs;
      if (dueMs + PACING_TICK_MS > monotonicMs()) await sleep(dueMs + PACING_TICK_MS - monotonicMs());
      const due = PARTITIONS * Math.floor(((monotonicMs() - startMs) * recordsPerMs) / PARTITIONS);
      const end = Math.min(records, start + MOST_PACED_RECORDS, Math.max(due, start + PARTITIONS));
      const values = workloads[turn % 2].generate(partition, start, end);
      await sending;
      worstLagMs = Math.max(worstLagMs, monotonicMs() - dueMs);
      while (closing !== undefined && closing < end)
        closing = workloads[0].recordThatCloses(closedAtMs.push(monotonicMs()), partition);
      sending = log.append({ topic, partition, records: values });
      // Lets the request leave before the next is generated.
      await new Promise(setImmediate);
      start = end;
    }
    await sending;
    await log.append({ topic, partition, records: packValues([workloads[0].closingRecord()]) });
    return { closedAtMs, worstLagMs };
  }

  expected(contest: string, records: number): Digest {
    return (CONTESTS.get(contest) as Contest).dataset(records).expected(this.partition);
  }

  /** Fetches once more, and gives how many committed records there have been. */
  async follow(topic: string): Promise<number> {
    const reader = this.followed.get(topic) ?? new CommittedReader(this.log, topic, [this.partition]);
    this.followed.set(topic, reader);
    await reader.poll();
    return reader.recordCount;
  }

  async digest(topic: string): Promise<Digest> {
    const [reader, found] = [new CommittedReader(this.log, topic, [this.partition]), new Digest()];
    for (let isAtEnd = false; !isAtEnd;) isAtEnd = await reader.poll((records) => found.add(records));
    return found;
  }
}
