import type { Fetch, FetchedPartition, FetchLimits, Position } from '../../ports/log.js';
import type { Cluster } from './cluster.js';
import { PassingFault, throwWorst } from './faults.js';
import { FetchSizes } from './fetch-sizes.js';
import type { Leaders } from './leaders.js';
import { Code } from './protocol/common.js';
import { fetchRequest, type FetchAnswer } from './protocol/fetch.js';
import { partitionName } from './protocol/wire.js';
import { readPartitions } from './records/read-partitions.js';
import { BufferPool } from './transport/buffer-pool.js';
import { ConnectionPool } from './transport/connection-pool.js';

/** How far compressed records may grow beyond the limit for a partition before the rest is left for later. */
const MAX_INFLATION = 2;

/** Reads committed records, over connections that carry nothing else. */
export class Fetcher {
  private readonly buffers = new BufferPool();
  private readonly sizes = new FetchSizes();
  private readonly connections: ConnectionPool;
  /** When each partition last made progress, counted in turns. */
  private readonly lastTurns = new Map<string, number>();
  private turn = 0;

  constructor(
    private readonly cluster: Cluster,
    private readonly leaders: Leaders,
  ) {
    this.connections = new ConnectionPool(cluster.client, cluster.closed, (size) => this.buffers.take(size));
  }

  async fetch(positions: readonly Position[], limits: FetchLimits): Promise<Fetch> {
    // A broker fills its response in order, and waives the limits only for the first partition with data.
    const longestWaitingFirst = positions
      .map((position) => ({ position, lastTurn: this.lastTurns.get(partitionName(position)) ?? 0 }))
      .sort((a, b) => a.lastTurn - b.lastTurn)
      .map(({ position }) => position);
    const answers = await this.cluster.retry(() => this.askLeaders(longestWaitingFirst, limits));
    const borrowed = [...answers.values()].map(({ batches }) => batches);
    const borrow = (size: number): Buffer => {
      const buffer = this.buffers.take(size);
      borrowed.push(buffer);
      return buffer;
    };
    const parts = longestWaitingFirst.flatMap((from) => {
      const answer = answers.get(partitionName(from));
      return answer?.errorCode === Code.NONE ? [{ ...answer, from }] : [];
    });
    const read = await readPartitions(parts, limits.maxBytesPerPartition * MAX_INFLATION, borrow);
    const byPosition = new Map(parts.map(({ from }, index) => [from, index]));
    const partitions = positions.flatMap((position): FetchedPartition[] => {
      const index = byPosition.get(position);
      if (index === undefined) return [];
      const { topic, partition, start, stable, highWatermark, batches } = parts[index];
      const { records, nextOffset, inflation } = read[index];
      this.sizes.note(position, batches, inflation);
      if (nextOffset > position.offset) this.lastTurns.set(partitionName(position), ++this.turn);
      return [{ topic, partition, start, stable, highWatermark, records, nextOffset }];
    });
    const outOfRange = positions.filter(
      (position) => answers.get(partitionName(position))?.errorCode === Code.OFFSET_OUT_OF_RANGE,
    );
    const release = (): void => {
      for (const buffer of borrowed.splice(0)) this.buffers.give(buffer);
    };
    return { partitions, outOfRange, release };
  }

  private async askLeaders(
    positions: readonly Position[],
    limits: FetchLimits,
  ): Promise<Map<string, FetchAnswer>> {
    const answers = new Map<string, FetchAnswer>();
    const faults = await this.leaders.askOnce(
      positions,
      {
        request: (led) =>
          fetchRequest(led, limits, (position) => this.sizes.within(position, limits.maxBytesPerPartition)),
        expected: [Code.OFFSET_OUT_OF_RANGE],
        connections: this.connections,
      },
      answers,
    );
    this.cluster.closed.throwIfAborted();
    throwWorst(answers.size === 0 ? faults : faults.filter((fault) => !(fault instanceof PassingFault)));
    if (faults.length > 0)
      this.cluster.logger.debug({ reason: String(faults[0]) }, 'A fetch left partitions out');
    return answers;
  }
}
