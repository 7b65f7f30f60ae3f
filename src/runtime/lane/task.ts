import type { CommittedOffset, OffsetRange, TopicPartition } from '../../ports/log.js';
import type { Stage } from '../../topology/plan.js';
import type { Incarnation } from '../cluster/incarnation.js';
import type { JobTopic } from '../cluster/job-topic.js';
import type { Services } from '../cluster/services.js';
import type { Engine } from '../dataflow/engine.js';
import type { LaneSettings } from './settings.js';
import type { SenderWatermark } from './watermark-message.js';

export interface LaneContext {
  readonly engine: Engine;
  readonly services: Services;
  readonly settings: LaneSettings;
  readonly incarnation: Incarnation;
  readonly jobTopic: JobTopic;
  /** Says that this lane is ready to join, and waits for the others of its pod. */
  readonly awaitStart?: () => Promise<void>;
}

/** A task's share of one transaction. It is a snapshot, so the task can work on while the commit runs. */
export interface Sealed {
  readonly task: Task;
  /** What to tell the next stage, if that has changed. */
  readonly watermark: SenderWatermark | undefined;
  /** Stores the state, and gives the offset that names it. May be tried again. */
  prepare(hasOldPeer: boolean): Promise<CommittedOffset>;
  /** Deletes what the commit has made needless. */
  tidy?(): Promise<void>;
  release?(): Promise<void>;
}

/** The work on one partition of a source or a shuffle. */
export interface Task extends TopicPartition {
  readonly stage: Stage;
  /** The next offset to read. */
  offset: number;
  /** How many it has read, or how many rows it has merged. */
  readonly records: number;
  /** The commit that this task's state continues from. */
  committed: CommittedOffset | undefined;
  /** Undefined if there is nothing to commit. */
  seal(): Sealed | undefined;
  /** Moves on, or throws, when the partition does not hold `offset`. */
  onOutOfRange(range: OffsetRange): void;
  release?(): Promise<void>;
}
