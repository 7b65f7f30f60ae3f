import type { Own } from '../../compute/scope.js';
import { GpuBackend } from '../../gpu/backend.js';
import type { GpuContext } from '../../gpu/context.js';
import type { Fetch, FetchedPartition, FetchLimits, Position } from '../../ports/log.js';
import type { Cluster } from './cluster.js';
import { TransientFault, throwWorst } from './faults.js';
import { FetchSizes } from './fetch-sizes.js';
import type { Leaders } from './leaders.js';
import { Code } from './protocol/common.js';
import { fetchRequest, type FetchAnswer } from './protocol/fetch.js';
import { partitionName } from './protocol/partitions.js';
import type { PartitionRecords } from './records/read-partitions.js';
import { readResponses, type Reading } from './records/read-response.js';
import { ResponseBuffers } from './response-buffers.js';
import { BufferPool } from './transport/buffer-pool.js';
import { ConnectionPool } from './transport/connection-pool.js';

/** How far compressed records may grow beyond the limit for a partition before the rest is left for later. */
const MAX_INFLATION = 2;
const MIN_QUOTA_SHARE = 1 / 256;
const QUOTA_SHARE_GROWTH = 1.05;

/** Connections whose responses land in one kind of memory. */
interface Route {
  readonly responses: ResponseBuffers;
  readonly connections: ConnectionPool;
}

/** Reads committed records, over connections that carry nothing else. */
export class Fetcher {
  private readonly buffers = new BufferPool();
  private readonly sizes = new FetchSizes();
  private readonly routes = new Map<GpuContext | undefined, Route>();
  /** When each partition last made progress, counted in turns. */
  private readonly lastTurns = new Map<string, number>();
  private readonly underWay = new Set<Promise<Fetch>>();
  private turn = 0;
  private throttleCount = 0;
  /**
   * The share of the requested bytes that is really asked for. A broker sends nothing of an answer that would exceed
   * the fetch quota.
   */
  private quotaShare = 1;

  constructor(
    private readonly cluster: Cluster,
    private readonly leaders: Leaders,
  ) {
    cluster.throttles.listen(({ quota }) => (this.throttleCount += Number(quota === 'fetch')));
  }

  fetch(positions: readonly Position[], limits: FetchLimits): Promise<Fetch> {
    const fetching = this.fetchNow(positions, limits).finally(() => this.underWay.delete(fetching));
    this.underWay.add(fetching);
    return fetching;
  }

  /** Closing the connections does not stop a fetch that has reached the GPU, and the device must outlive it. */
  async settle(): Promise<void> {
    await Promise.allSettled(this.underWay);
  }

  private async fetchNow(positions: readonly Position[], limits: FetchLimits): Promise<Fetch> {
    // A broker fills its response in order, and waives the limits only for the first partition with data.
    const longestWaitingFirst = positions
      .map((position) => ({ position, lastTurn: this.lastTurns.get(partitionName(position)) ?? 0 }))
      .sort((a, b) => a.lastTurn - b.lastTurn)
      .map(({ position }) => position);
    const device =
      limits.device?.backend instanceof GpuBackend
        ? { ...limits.device, context: limits.device.backend.context }
        : undefined;
    const { responses, connections } = this.routeTo(device?.context);
    const answers = new Map<string, FetchAnswer>();
    const owned: { release(): void }[] = [];
    const own: Own = (held) => (owned.push(held), held);
    const allocate = (size: number): Buffer => {
      const buffer = this.buffers.take(size);
      own({ release: () => this.buffers.give(buffer) });
      return buffer;
    };
    const release = (): void => {
      for (const held of owned.splice(0)) held.release();
      for (const { batches } of answers.values()) responses.give(batches);
      answers.clear();
    };
    try {
      await this.cluster.retry(() => {
        release();
        return this.askLeaders(longestWaitingFirst, limits, connections, answers);
      });
      const budgetBytes = limits.maxBytesPerPartition * MAX_INFLATION;
      const read = await this.read(longestWaitingFirst, answers, {
        responses,
        device,
        budgetBytes,
        allocate,
        own,
      });
      const partitions = positions.flatMap((position) => read.get(position) ?? []);
      const outOfRange = positions.filter(
        (position) => answers.get(partitionName(position))?.errorCode === Code.OFFSET_OUT_OF_RANGE,
      );
      for (const position of positions) {
        const hasMoved = (read.get(position)?.nextOffset ?? position.offset) > position.offset;
        if (hasMoved) this.lastTurns.set(partitionName(position), ++this.turn);
      }
      return { partitions, outOfRange, release };
    } catch (error) {
      release();
      throw error;
    }
  }

  private routeTo(context: GpuContext | undefined): Route {
    const known = this.routes.get(context);
    if (known) return known;
    const responses = new ResponseBuffers(this.buffers, context);
    const route = {
      responses,
      connections: new ConnectionPool(this.cluster.client, this.cluster.closed, responses),
    };
    this.routes.set(context, route);
    return route;
  }

  private async read(
    positions: readonly Position[],
    answers: ReadonlyMap<string, FetchAnswer>,
    reading: Reading,
  ): Promise<Map<Position, FetchedPartition>> {
    const parts = positions.flatMap((from) => {
      const answer = answers.get(partitionName(from));
      return answer?.errorCode === Code.NONE ? [{ ...answer, from }] : [];
    });
    for (const { from, batches } of parts) this.sizes.noteBatches(from, batches);
    const read = await readResponses(parts, reading);
    return new Map(
      parts.map(({ from, topic, partition, start, stable, highWatermark }) => {
        const { records, nextOffset, inflation } = read.get(from) as PartitionRecords;
        if (records.count > 0) this.sizes.noteInflation(from, inflation);
        return [from, { topic, partition, start, stable, highWatermark, records, nextOffset }];
      }),
    );
  }

  private async askLeaders(
    positions: readonly Position[],
    limits: FetchLimits,
    connections: ConnectionPool,
    answers: Map<string, FetchAnswer>,
  ): Promise<void> {
    const maxBytes = Math.ceil(this.quotaShare * limits.maxBytesPerPartition);
    const throttlesBefore = this.throttleCount;
    const faults = await this.leaders.askOnce(
      positions,
      {
        request: (led) => fetchRequest(led, limits, (position) => this.sizes.within(position, maxBytes)),
        expected: [Code.OFFSET_OUT_OF_RANGE],
        connections,
      },
      answers,
    );
    this.cluster.closed.throwIfAborted();
    const wasThrottled = this.throttleCount > throttlesBefore;
    const share = this.quotaShare * (wasThrottled ? 1 / 2 : QUOTA_SHARE_GROWTH);
    this.quotaShare = Math.max(MIN_QUOTA_SHARE, Math.min(share, 1));
    throwWorst(
      answers.size === 0 && !wasThrottled
        ? faults
        : faults.filter((fault) => !(fault instanceof TransientFault)),
    );
    if (faults.length > 0)
      this.cluster.logger.debug({ reason: String(faults[0]) }, 'A fetch left partitions out');
  }
}
