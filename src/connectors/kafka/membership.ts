import { GStreamError, messageOf } from '../../data/errors.js';
import type { ProfiledAssignment, ProfiledMembership } from '../../ports/job-log.js';
import type { Generation, GroupSpec, TopicPartition } from '../../ports/log.js';
import { accept, type Cluster } from './cluster.js';
import { TransientFault, pause, retry, unavailable } from './faults.js';
import { Code } from './protocol/common.js';
import {
  decodeSubscription,
  encodeSubscription,
  heartbeatRequest,
  joinRequest,
  leaveRequest,
  syncRequest,
  type JoinAnswer,
  type Share,
} from './protocol/groups.js';
import type { Request } from './protocol/request.js';
import { ConnectionPool } from './transport/connection-pool.js';

/** Frequent, because a heartbeat is how a member hears of a rebalance. */
const HEARTBEAT_INTERVAL_MS = 250;
const LEAVE_PATIENCE_MS = 1000;
const MAX_JOIN_ROUNDS = 50;
const OUTDATED_CODES = [Code.REBALANCE_IN_PROGRESS, Code.ILLEGAL_GENERATION, Code.UNKNOWN_MEMBER_ID];

/** A member of a classic consumer group, on connections of its own. */
export class KafkaMembership implements ProfiledMembership {
  mustRejoin = true;
  private readonly ending = new AbortController();
  private readonly connections: ConnectionPool;
  private readonly onLogClosed = (): void => this.ending.abort(this.cluster.closed.reason);
  private memberId = '';
  private joins = 0;
  private hasWaited = false;
  /** The generation that heartbeats are sent for. Undefined while a join is pending. */
  private generation?: Generation;
  private leaving?: Promise<void>;

  constructor(
    private readonly cluster: Cluster,
    private readonly spec: GroupSpec,
  ) {
    this.connections = new ConnectionPool(cluster.client, this.ending.signal);
    if (cluster.closed.aborted) this.onLogClosed();
    else cluster.closed.addEventListener('abort', this.onLogClosed);
  }

  async join(owned: readonly TopicPartition[], profile = ''): Promise<ProfiledAssignment> {
    if (this.joins++ === 0) void this.keepBeating();
    this.mustRejoin = true;
    const subscription = encodeSubscription(this.spec.topics, owned, this.joins, profile);
    for (let round = 0; round < MAX_JOIN_ROUNDS; round++) {
      const assignment = await this.joinRound(subscription);
      this.ending.signal.throwIfAborted();
      if (!assignment) continue;
      this.mustRejoin = false;
      return assignment;
    }
    throw unavailable(new TransientFault(`group "${this.spec.group}" does not stop rebalancing`));
  }

  leave(): Promise<void> {
    this.mustRejoin = true;
    this.cluster.closed.removeEventListener('abort', this.onLogClosed);
    this.ending.abort(new GStreamError('FENCED', `This member has left group "${this.spec.group}".`));
    return (this.leaving ??= this.resign());
  }

  /** Undefined if the group has moved on meanwhile. */
  private async joinRound(subscription: Buffer): Promise<ProfiledAssignment | undefined> {
    this.generation = undefined;
    const request = joinRequest(this.spec, this.memberId, subscription);
    const joined = await retry(this.ending.signal, () =>
      this.ask(request, Code.MEMBER_ID_REQUIRED, ...OUTDATED_CODES),
    );
    if (joined.errorCode === Code.UNKNOWN_MEMBER_ID) this.memberId = '';
    if (joined.errorCode === Code.NONE || joined.errorCode === Code.MEMBER_ID_REQUIRED)
      this.memberId = joined.memberId;
    if (joined.errorCode === Code.MEMBER_ID_REQUIRED) await this.waitOnce();
    if (joined.errorCode !== Code.NONE) return undefined;

    const generation = {
      group: this.spec.group,
      memberId: joined.memberId,
      generationId: joined.generationId,
    };
    this.generation = generation;
    const assignments = joined.leaderId === joined.memberId ? await this.assign(joined) : [];
    const sync = syncRequest(generation, assignments, this.spec.rebalanceTimeoutMs);
    const { errorCode, ...share } = await retry(this.ending.signal, () => this.ask(sync, ...OUTDATED_CODES));
    return errorCode === Code.NONE ? { generation, ...share } : undefined;
  }

  /** A rebalance waits for all who have been given an id, so those who wait here together cause only one. */
  private async waitOnce(): Promise<void> {
    if (this.hasWaited || !this.spec.beforeFirstJoin) return;
    this.hasWaited = true;
    const over = new AbortController();
    // The id lasts for a session.
    const patience = pause(
      this.spec.sessionTimeoutMs / 2,
      AbortSignal.any([over.signal, this.ending.signal]),
    );
    await Promise.race([this.spec.beforeFirstJoin(), patience]).finally(() => over.abort());
  }

  private async assign({ members }: JoinAnswer): Promise<[string, Share][]> {
    try {
      const all = members.map(({ memberId, subscription }) => ({
        memberId,
        ...decodeSubscription(subscription),
      }));
      const profiles = [...new Set(all.map(({ profile }) => profile))].sort();
      const assigned = await this.spec.assign(all.map(({ memberId, owned }) => ({ memberId, owned })));
      return members.map(({ memberId }) => [
        memberId,
        { partitions: assigned.get(memberId) ?? [], profiles },
      ]);
    } catch (error) {
      // The other members would wait for our assignment until we timed out.
      await this.resign();
      throw error;
    }
  }

  /** Goes on through a rebalance too, which keeps our place until the caller is ready to join. */
  private async keepBeating(): Promise<void> {
    const { signal } = this.ending;
    while (!signal.aborted) {
      const { generation } = this;
      if (generation && !(await this.isCurrent(generation)) && this.generation === generation)
        this.mustRejoin = true;
      await pause(HEARTBEAT_INTERVAL_MS, signal);
    }
  }

  private async isCurrent(generation: Generation): Promise<boolean> {
    try {
      return (await this.ask(heartbeatRequest(generation), ...OUTDATED_CODES)).errorCode === Code.NONE;
    } catch (error) {
      this.cluster.logger.debug({ group: generation.group, reason: messageOf(error) }, 'A heartbeat failed');
      // Any other failure will meet the next join too, which reports it.
      return error instanceof TransientFault;
    }
  }

  /** Uses the cluster's connections, as ours are closed by now if a join was pending on them. */
  private async resign(): Promise<void> {
    const { cluster, memberId } = this;
    const { group } = this.spec;
    this.memberId = '';
    this.generation = undefined;
    if (memberId === '') return;
    const request = leaveRequest(group, memberId);
    const attempt = (): Promise<unknown> =>
      cluster.askCoordinator({ kind: 'group', id: group }, request, accept(Code.UNKNOWN_MEMBER_ID));
    await retry(cluster.closed, attempt, LEAVE_PATIENCE_MS).catch((error: unknown) =>
      cluster.logger.warn(
        { group, reason: messageOf(error) },
        'Could not leave the group; our session will expire',
      ),
    );
  }

  private ask<Response extends { errorCode: number }>(
    request: Request<Response>,
    ...expected: number[]
  ): Promise<Response> {
    const subject = { kind: 'group', id: this.spec.group } as const;
    return this.cluster.askCoordinator(subject, request, accept(...expected), this.connections);
  }
}
