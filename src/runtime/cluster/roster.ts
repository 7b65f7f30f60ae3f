import type { TopicPartition } from '../../ports/log.js';
import { nameOfStage, type SourceStage } from '../../topology/plan.js';
import type { Incarnation, SourceStart } from './incarnation.js';
import type { Addition, JobTopic } from './job-topic.js';
import { nameOf } from './topics.js';

export interface Member extends SourceStart {
  /** Its number among the senders whose watermarks a receiver waits for. */
  readonly sender: number;
}

/**
 * The partitions of a source, over all its topics: those that the incarnation began with, then those added.
 * Only the first member adds to it, in the transaction that tells the receivers their new number of senders.
 */
export class Roster {
  private readonly byName: ReadonlyMap<string, Member>;
  readonly members: readonly Member[];

  private constructor(
    readonly source: string,
    private readonly starts: readonly SourceStart[],
    readonly additions: readonly Addition[],
  ) {
    let order = starts.reduce((greatest, start) => Math.max(greatest, start.order), -1);
    const added = additions.flatMap(({ topic, from, to, watermarkMs }) =>
      Array.from({ length: to - from }, (_, at) => ({
        source,
        topic,
        partition: from + at,
        offset: 0,
        watermarkMs,
        order: ++order,
      })),
    );
    this.members = [...starts, ...added].map((start, sender) => ({ ...start, sender }));
    this.byName = new Map(this.members.map((member) => [nameOf(member), member]));
  }

  /** As far as this process has read the job topic. */
  static of(
    { incarnation, jobTopic }: { readonly incarnation: Incarnation; readonly jobTopic: JobTopic },
    stage: SourceStage,
  ): Roster {
    const source = nameOfStage(stage);
    const starts = incarnation.record.sourceStarts.filter((start) => start.source === source);
    return new Roster(source, starts, jobTopic.additionsTo(source));
  }

  get topics(): string[] {
    return [...new Set(this.members.map(({ topic }) => topic))];
  }

  find(partition: TopicPartition): Member | undefined {
    return this.byName.get(nameOf(partition));
  }

  /**
   * This roster plus the partitions that it lacks, which start from `watermarkMs`. The counts are of the source's
   * topics.
   */
  grownTo(partitionCounts: ReadonlyMap<string, number>, watermarkMs: number): Roster {
    const known = new Map(this.members.map(({ topic, partition }) => [topic, partition + 1]));
    const added = [...partitionCounts]
      .map(([topic, to]) => ({ topic, from: known.get(topic) ?? 0, to, watermarkMs }))
      .filter(({ from, to }) => from < to);
    return added.length === 0 ? this : new Roster(this.source, this.starts, [...this.additions, ...added]);
  }
}
