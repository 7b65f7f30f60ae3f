import { allOrFirstFault } from '../../data/attempts.js';
import { GStreamError } from '../../data/errors.js';
import type { Cluster } from './cluster.js';
import type { Leaders, Question } from './leaders.js';
import { Code } from './protocol/common.js';
import { partitionName } from './protocol/partitions.js';
import { produceRequest, type PartitionBatch } from './protocol/transactions.js';
import type { PartitionAnswer } from './protocol/request.js';
import { batchMemory } from './records/batch-memory.js';
import { ConnectionPool } from './transport/connection-pool.js';

/** With one more batch, still well under a broker's default limit of 100 MiB for a request. */
const MAX_ROUND_BYTES = 32 << 20;
/** A broker recognizes a repeat of any of a partition's last five batches. */
const ROUNDS_IN_FLIGHT = 4;
const MAX_STREAMS = 4;
const BYTES_PER_STREAM = 2 << 20;
/** For this long after a throttle, one request goes at a time: more would only run up a longer pause. */
const THROTTLE_MEMORY_MS = 30_000;

/** A partition's batches, in order. */
type Queue = PartitionBatch[];
/** What one request can hold: a batch for each partition. */
type Round = readonly PartitionBatch[];
type Produce = Question<PartitionBatch, PartitionAnswer>;

/**
 * Sends a transaction's batches. A broker serves a socket's requests in order, one at a time, so a large
 * transaction is spread by partition over a few streams, each with one socket to a broker.
 */
export class BatchSender {
  private readonly streams: readonly ConnectionPool[];

  constructor(
    private readonly cluster: Cluster,
    private readonly leaders: Leaders,
  ) {
    const { client, closed } = cluster;
    this.streams = Array.from({ length: MAX_STREAMS }, () => ConnectionPool.inOrder(client, closed));
  }

  /** Empties the queues. Leaves nothing running when it rejects. The transaction times out at `deadlineMs`. */
  async send(transactionalId: string, queues: readonly Queue[], deadlineMs: number): Promise<void> {
    const count = Math.min(
      this.isThrottled ? 1 : MAX_STREAMS,
      1 + Math.floor(bytesOf(queues.flat()) / BYTES_PER_STREAM),
    );
    const largestFirst = queues.toSorted((a, b) => bytesOf(b) - bytesOf(a));
    const sending = this.streams.slice(0, count).map((connections, stream) =>
      this.sendInOrder(
        largestFirst.filter((_, rank) => rank % count === stream),
        {
          request: (led) => produceRequest(transactionalId, led),
          expected: [Code.DUPLICATE_SEQUENCE_NUMBER],
          connections,
        },
        deadlineMs,
      ),
    );
    await allOrFirstFault(sending);
  }

  private get isThrottled(): boolean {
    return this.cluster.throttles.remainingMs('produce') > -THROTTLE_MEMORY_MS;
  }

  /** Fails now rather than spend more of the quota on a transaction that the broker will abort. */
  private checkTimeLeft(deadlineMs: number): void {
    const { throttles } = this.cluster;
    const waitMs = throttles.remainingMs('produce');
    if (waitMs <= 0 || performance.now() + waitMs < deadlineMs) return;
    throw new GStreamError(
      'LOG_UNAVAILABLE',
      `Kafka's produce quota for the client id "${throttles.clientId}" or its user would hold a transaction beyond its timeout. If this keeps happening, raise producer_byte_rate.`,
    );
  }

  private async sendInOrder(queues: readonly Queue[], produce: Produce, deadlineMs: number): Promise<void> {
    // A partition accepts any sequence number from a producer that is new to it, so the first batches go alone.
    for (const round of intoRounds(queues.map((queue) => queue.splice(0, 1)))) {
      this.checkTimeLeft(deadlineMs);
      await this.settle(round, produce);
    }
    const rounds = intoRounds(queues);
    while (rounds.length > 0) {
      this.checkTimeLeft(deadlineMs);
      const window = rounds.splice(0, this.isThrottled ? 1 : ROUNDS_IN_FLIGHT);
      const answers = window.map(() => new Map<string, PartitionAnswer>());
      // A batch behind one that failed is refused too. Its true answer comes when it is repeated in its turn.
      await Promise.all(window.map((round, at) => this.leaders.askOnce(round, produce, answers[at])));
      for (const [at, round] of window.entries()) await this.settle(round, produce, answers[at]);
    }
  }

  /**
   * Retries until the brokers have the whole round. A repeated batch keeps its sequence number, so it is stored once.
   */
  private async settle(
    round: Round,
    produce: Produce,
    answered?: ReadonlyMap<string, unknown>,
  ): Promise<void> {
    const open = round.filter((item) => !answered?.has(partitionName(item)));
    if (open.length > 0) await this.leaders.ask(open, produce);
    for (const { batch } of round) batchMemory.give(batch);
  }
}

function bytesOf(batches: readonly PartitionBatch[]): number {
  return batches.reduce((sum, { batch }) => sum + batch.length, 0);
}

function intoRounds(queues: readonly Queue[]): Round[] {
  const rounds: Round[] = [];
  for (let round = takeRound(queues); round.length > 0; round = takeRound(queues)) rounds.push(round);
  return rounds;
}

function takeRound(queues: readonly Queue[]): Round {
  const round: PartitionBatch[] = [];
  let roundBytes = 0;
  for (const queue of queues) {
    const next = roundBytes < MAX_ROUND_BYTES ? queue.shift() : undefined;
    if (!next) continue;
    round.push(next);
    roundBytes += next.batch.length;
  }
  return round;
}
