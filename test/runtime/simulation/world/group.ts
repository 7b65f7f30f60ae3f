import { GStreamError } from '../../../../src/data/errors.js';
import type { Generation, GroupMember, GroupSpec, TopicPartition } from '../../../../src/ports/log.js';
import type { Timeline } from './timeline.js';

const NO_GENERATION = -1;

export interface Joined {
  readonly generationId: number;
  /** For the leader only. */
  readonly members: readonly GroupMember[] | undefined;
  readonly profiles: readonly string[];
}

interface Member extends GroupMember {
  readonly profile: string;
  readonly spec: GroupSpec;
  heardAtMs: number;
  onJoined?: (joined: Joined) => void;
  onSynced?: (partitions: TopicPartition[] | undefined) => void;
}

/** A group's coordinator, with eager rebalances. */
export class Group {
  readonly members = new Map<string, Member>();
  private generationId = 0;
  private state: 'stable' | 'joining' | 'syncing' = 'stable';
  private assignments = new Map<string, TopicPartition[]>();

  constructor(private readonly time: Timeline) {}

  isCurrent({ memberId, generationId }: Generation): boolean {
    return this.members.has(memberId) && generationId === this.generationId;
  }

  join(
    spec: GroupSpec,
    { memberId, owned, profile }: Pick<Member, 'memberId' | 'owned' | 'profile'>,
    onJoined: Member['onJoined'],
  ): void {
    if ([...this.members.values()].some((other) => other.spec.protocol !== spec.protocol))
      throw new GStreamError('INCOMPATIBLE_JOB', 'The group runs another protocol.');
    // A delayed join may displace the one that is awaited, which a real client would time out and send again.
    this.members.get(memberId)?.onJoined?.({ generationId: NO_GENERATION, members: undefined, profiles: [] });
    const member = { memberId, owned, profile, spec, onJoined, heardAtMs: this.time.nowMs };
    this.members.set(memberId, member);
    this.watch(member);
    this.rebalance(spec);
  }

  /** Answers undefined if the member must join again. */
  sync(
    generation: Generation,
    assignments: Map<string, TopicPartition[]> | undefined,
    onSynced: NonNullable<Member['onSynced']>,
  ): void {
    if (!this.isCurrent(generation) || this.state === 'joining') return onSynced(undefined);
    (this.members.get(generation.memberId) as Member).onSynced = onSynced;
    if (assignments) [this.assignments, this.state] = [assignments, 'stable'];
    if (this.state === 'stable') this.answerSyncs();
  }

  /** Whether the member may carry on. */
  heartbeat(generation: Generation): boolean {
    const member = this.members.get(generation.memberId);
    if (member) member.heardAtMs = this.time.nowMs;
    return this.isCurrent(generation) && this.state === 'stable';
  }

  remove(memberId: string): void {
    const member = this.members.get(memberId);
    if (!member) return;
    this.members.delete(memberId);
    this.rebalance(member.spec);
  }

  private watch(member: Member): void {
    if (this.members.get(member.memberId) !== member) return;
    if (member.onJoined ?? member.onSynced) member.heardAtMs = this.time.nowMs;
    const leftMs = member.heardAtMs + member.spec.sessionTimeoutMs - this.time.nowMs;
    if (leftMs <= 0) this.remove(member.memberId);
    else this.time.after(leftMs, () => this.watch(member));
  }

  private rebalance({ rebalanceTimeoutMs }: GroupSpec): void {
    if (this.state !== 'joining') {
      const { generationId } = this;
      this.state = 'joining';
      this.answerSyncs();
      this.time.after(rebalanceTimeoutMs, () => {
        if (this.generationId !== generationId) return;
        for (const { memberId, onJoined } of [...this.members.values()]) if (!onJoined) this.remove(memberId);
      });
    }
    const all = [...this.members.values()];
    if (!all.every(({ onJoined }) => onJoined)) return;
    this.generationId++;
    this.state = 'syncing';
    const profiles = [...new Set(all.map(({ profile }) => profile))].sort();
    for (const member of all) {
      member.onJoined?.({
        generationId: this.generationId,
        members: member === all[0] ? all : undefined,
        profiles,
      });
      [member.onJoined, member.heardAtMs] = [undefined, this.time.nowMs];
    }
  }

  private answerSyncs(): void {
    for (const member of this.members.values()) {
      if (!member.onSynced) continue;
      member.onSynced(this.state === 'stable' ? (this.assignments.get(member.memberId) ?? []) : undefined);
      [member.onSynced, member.heardAtMs] = [undefined, this.time.nowMs];
    }
  }
}
