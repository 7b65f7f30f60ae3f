/**
 * What the processes of a job share through Kafka.
 * - An *incarnation* is a job's life from a first start, a restore or a reset to the next.
 * - The *job topic* holds the current incarnation and a copy of every task's last commit.
 * - A job's *shape* is the part of its plan that stored state depends on.
 * - A source's *roster* lists its partitions, so that operators know whose watermarks to wait for.
 * - A *hold* asks all lanes to stop committing while a savepoint is taken.
 * - A *namesake* is another job that has the same name.
 */
import { GStreamError } from '../../data/errors.js';
import type { FiredRange } from '../../operators/core/fired-ranges.js';
import type { Position, TopicPartition } from '../../ports/log.js';
import type { Origins } from '../../topology/lineage/origins.js';
import type { Plan } from '../../topology/plan.js';
import { evolve, movesState } from '../evolution/evolve.js';
import type { FileProgress } from '../files/file-progress.js';
import { gainedByChange, lostByChange, shapeOf, type JobShape } from './job-shape.js';
import { nameOf } from './topics.js';

export interface IdentifiedPartition extends TopicPartition {
  /** Undefined if the brokers gave none, or if a release that knew nothing of ids stored this. */
  readonly topicId?: string;
}

export interface StartPosition extends Position, IdentifiedPartition {
  readonly watermarkMs: number;
}

export interface SourceStart extends StartPosition {
  /** The name of its stage. */
  readonly source: string;
  /** Its rank among that source's partitions, for rows of equal time. Stored rows hold this, so it never changes. */
  readonly order: number;
  /** For these three, see `SourceMetadata`. */
  readonly ownWatermarkMs?: number;
  readonly lastDeleted?: string;
  readonly files?: FileProgress;
}

export interface OperatorFiredRange extends FiredRange {
  readonly operator: string;
}

/** Written to the job topic once, when an incarnation begins. */
export interface IncarnationRecord {
  readonly number: number;
  /** Keeps apart the Redis keys of jobs that have one name on different Kafka clusters. */
  readonly nonce: string;
  readonly shape: JobShape;
  /** The sinks and lineage of the job that began the incarnation. Release 0.1.0 did not store them. */
  readonly sinks?: readonly string[];
  readonly origins?: Origins;
  readonly shufflePartitions: number;
  /** For every source partition that existed then. */
  readonly sourceStarts: readonly SourceStart[];
  readonly shuffleStarts: readonly StartPosition[];
  /** How far each operator had emitted, if it starts from a savepoint. */
  readonly floors: readonly OperatorFiredRange[];
  /** The ids of the savepoints that have been applied since the last reset. */
  readonly savepoints: readonly string[];
}

export function jobTopicOf(job: string): string {
  return `gstream.${job}.job`;
}

export function statusTopicOf(job: string): string {
  return `gstream.${job}.status`;
}

export function groupOf(job: string, incarnation: number): string {
  return `gstream.${job}.${incarnation}`;
}

export function shuffleTopicOf(job: string, incarnation: number, operatorId: string): string {
  return `${groupOf(job, incarnation)}.${operatorId}`;
}

/** A job from a first start, restore or reset to the next: its names and start positions. */
export class Incarnation {
  readonly group: string;
  private readonly starts: ReadonlyMap<string, StartPosition>;

  constructor(
    readonly job: string,
    readonly record: IncarnationRecord,
  ) {
    this.group = groupOf(job, record.number);
    this.starts = new Map(
      [...record.sourceStarts, ...record.shuffleStarts].map((start) => [nameOf(start), start]),
    );
  }

  get shuffleTopics(): string[] {
    return this.record.shape.operators.map(({ id }) => this.shuffleTopic(id));
  }

  shuffleTopic(operatorId: string): string {
    return shuffleTopicOf(this.job, this.record.number, operatorId);
  }

  checkpointScope(operatorId: string, partition: number): string {
    return [this.job, this.record.number, this.record.nonce, operatorId, partition].join(':');
  }

  /** Of the messages that a task sends to its operator's other parts. */
  messageScope(operatorId: string, partition: number): string {
    return `${this.checkpointScope(operatorId, partition)}:messages`;
  }

  /** Undefined for a partition that was added later. */
  startOf(partition: TopicPartition): StartPosition | undefined {
    return this.starts.get(nameOf(partition));
  }

  /** Throws unless this job can carry on from here. */
  checkCompatible(plan: Plan, shufflePartitions = this.record.shufflePartitions): void {
    const { record } = this;
    const shape = shapeOf(plan);
    const evolution = evolve(record, { shape, origins: plan.audit.origins });
    const lost = lostByChange(record.shape, shape);
    if (lost.length === 0 && movesState(evolution))
      lost.push('its operators or aggregates have changed places');
    const changes = [...lost, ...gainedByChange(record.shape, shape)];
    if (shufflePartitions !== record.shufflePartitions) {
      changes.push(`--max-parallelism was ${record.shufflePartitions} and is now ${shufflePartitions}`);
    }
    if (changes.length === 0) return;
    const { problems, restrictions, notes } =
      lost.length > 0 ? evolution : { problems: [], restrictions: [], notes: [] };
    const obstacles = [
      ...problems,
      ...restrictions.flatMap(({ rows, problem }) => (rows === 'any' ? problem : [])),
    ];
    const viaSavepoint =
      'take "gstream savepoint" with the old version, and run this one with --from-savepoint.';
    const explanation =
      obstacles.length > 0
        ? `. ${obstacles.join(' ')} Such a change needs a savepoint: stop the job, ${viaSavepoint} Undo the change to avoid that, or give the job a new name, or drop all its state with "gstream reset".`
        : `: ${changes.join('; ')}. ${[`Stop the job, ${viaSavepoint}`, ...notes].join(' ')}`;
    throw new GStreamError(
      'INCOMPATIBLE_JOB',
      `The job ${this.job} cannot carry on from its stored state${explanation}`,
    );
  }
}
