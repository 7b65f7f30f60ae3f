import { GStreamError, hasCode } from '../../data/errors.js';
import type { CommittedOffset, TopicPartition } from '../../ports/log.js';
import { nameOfStage, sourceOfTopic, type SourceStage } from '../../topology/plan.js';
import { Roster } from '../cluster/roster.js';
import { ownCounts } from '../cluster/source-topics.js';
import { decodeMetadata, type SourceMetadata } from '../cluster/task-metadata.js';
import { checkSourceIds } from '../cluster/topic-ids.js';
import { allPartitions, nameOf } from '../cluster/topics.js';
import { FileTask } from './file-task.js';
import { KeyedTask } from './keyed-task.js';
import { SourceActivity } from './source-activity.js';
import { SourcePeers } from './source-peers.js';
import { SourceTask } from './source-task.js';
import type { LaneContext, Task } from './task.js';

function isSameCommit(a: CommittedOffset | undefined, b: CommittedOffset | undefined): boolean {
  return a?.offset === b?.offset && a?.metadata === b?.metadata;
}

/** The tasks that a lane holds, across rebalances. */
export class TaskSet {
  private readonly tasks = new Map<string, Task>();
  /** Partitions that are assigned to this lane, but are not yet in their source's roster and so cannot start. */
  private waiting: readonly TopicPartition[] = [];
  private sourcePartitions: ReadonlyMap<SourceStage, readonly TopicPartition[]> = new Map();
  private readonly rosters = new Map<SourceStage, Roster>();
  private topicIds: ReadonlyMap<string, string> = new Map();
  private readonly activity: SourceActivity;

  constructor(private readonly context: LaneContext) {
    this.activity = new SourceActivity(context, (source) => this.sourcePartitions.get(source) ?? []);
  }

  get all(): Task[] {
    return [...this.tasks.values()];
  }

  get keyed(): KeyedTask[] {
    return this.all.filter((task) => task instanceof KeyedTask);
  }

  get sources(): SourceTask[] {
    return this.all.filter((task) => task instanceof SourceTask);
  }

  get(partition: TopicPartition): Task | undefined {
    return this.tasks.get(nameOf(partition));
  }

  peersOf(stage: SourceStage): SourcePeers {
    return new SourcePeers(
      this.context,
      stage,
      this.sources,
      (source) => this.sourcePartitions.get(source) ?? [],
    );
  }

  /** Call for each fetch before its tasks accept it, so that a source that wakes finds none of them idle. */
  noticeRecords(withRecords: readonly Task[], sentAtMs: number): void {
    const fed = withRecords.filter((task) => task instanceof SourceTask);
    this.activity.notice(this.sources, fed, sentAtMs);
  }

  /**
   * Brings the set in line with an assignment, and gives how many tasks it kept. Every task must have
   * committed all that it has emitted. May be tried again.
   */
  async adopt(
    partitions: readonly TopicPartition[],
    partitionCounts: ReadonlyMap<string, number>,
  ): Promise<number> {
    const { plan } = this.context.engine;
    const counts = new Map(plan.sources.map((source) => [source, ownCounts(plan, source, partitionCounts)]));
    this.sourcePartitions = new Map([...counts].map(([source, own]) => [source, allPartitions(own)]));
    const commits = await this.readCommits(partitions);
    for (const [name, task] of this.tasks) {
      // If another lane has committed in between, what is in memory is stale.
      if (!commits.has(name) || !isSameCommit(commits.get(name), task.committed)) await this.drop(task);
    }
    const kept = this.tasks.size;
    for (const partition of partitions) {
      if (this.get(partition)) continue;
      const committed = commits.get(nameOf(partition));
      await this.open(partition, committed).catch(async (error: unknown) => {
        if (hasCode(error, 'STATE_LOST')) await this.checkStillOurs(partition, committed);
        throw error;
      });
    }
    this.waiting = partitions.filter((partition) => !this.get(partition));
    const { services, settings } = this.context;
    this.topicIds = await checkSourceIds(services.log, [...this.sources, ...this.waiting], settings);
    for (const task of this.sources) {
      task.followTopic(this.topicIds);
      task.noticePartitionCounts(counts.get(task.stage) ?? new Map());
    }
    return kept;
  }

  /**
   * Call before reporting a task's data as lost. A lane that has stalled past its session may find that its successor
   * has deleted the data, before a heartbeat tells it that it has lost the task.
   */
  async checkStillOurs(partition: TopicPartition, committed: CommittedOffset | undefined): Promise<void> {
    const [latest] = (await this.readCommits([partition])).values();
    if (!isSameCommit(latest, committed))
      throw new GStreamError('FENCED', `Another lane has taken over ${nameOf(partition)}.`);
  }

  /** Starts the waiting partitions that have since been added to the roster. */
  async startWaiting(): Promise<void> {
    for (const partition of this.waiting) {
      await this.open(partition, undefined);
      const task = this.get(partition);
      if (task instanceof SourceTask) task.followTopic(this.topicIds);
    }
    this.waiting = this.waiting.filter((partition) => !this.get(partition));
  }

  async dropAll(): Promise<void> {
    this.waiting = [];
    for (const task of this.all) await this.drop(task);
  }

  private async drop(task: Task): Promise<void> {
    this.tasks.delete(nameOf(task));
    await task.release?.();
  }

  private async readCommits(
    partitions: readonly TopicPartition[],
  ): Promise<Map<string, CommittedOffset | undefined>> {
    const { services, incarnation, jobTopic } = this.context;
    const offsets = await services.log.committedOffsets(incarnation.group, partitions, { stable: true });
    // A group's offsets expire, so having none does not mean that a task never ran.
    if (offsets.includes(undefined)) await jobTopic.catchUp();
    return new Map(
      partitions.map((task, index) => [nameOf(task), offsets[index] ?? jobTopic.commitOf(task)]),
    );
  }

  private async open(partition: TopicPartition, committed: CommittedOffset | undefined): Promise<void> {
    const { context } = this;
    const { plan } = context.engine;
    const keyed = plan.keyed.find(({ id }) => context.incarnation.shuffleTopic(id) === partition.topic);
    if (keyed) {
      this.tasks.set(nameOf(partition), await KeyedTask.open(context, keyed, partition, committed));
      return;
    }
    const source = sourceOfTopic(plan, partition.topic) as SourceStage;
    const stated = committed ? decodeMetadata<SourceMetadata>(committed).senders : 0;
    // The group's offsets can show a commit before the job topic does.
    if (this.rosterOf(source).members.length < stated) await context.jobTopic.catchUp();
    const roster = this.rosterOf(source);
    // Until it is in the roster, receivers do not wait for this partition.
    const member = roster.find(partition);
    if (!member) return;
    const Kind = member.files ? FileTask : SourceTask;
    this.tasks.set(nameOf(partition), new Kind(context, source, roster, member, committed));
  }

  private rosterOf(source: SourceStage): Roster {
    const known = this.rosters.get(source);
    const isCurrent =
      known?.additions.length === this.context.jobTopic.additionsTo(nameOfStage(source)).length;
    const roster = isCurrent ? known : Roster.of(this.context, source);
    this.rosters.set(source, roster);
    return roster;
  }
}
