import type { GStreamError } from '../data/errors.js';
import type { Throttle } from './job-log.js';
import type { Activity, Lateness, PartProgress } from './measurements.js';

export type { Activity, Lateness };

export type Counter =
  | 'recordsIn'
  | 'recordsOut'
  | 'lateRecords'
  // The late records that were late only because of idleness.
  | 'idleLateRecords'
  | 'badRecords'
  | 'tombstones'
  | 'hostDecodedRecords'
  | 'shuffleBytes'
  | 'checkpointBytes'
  | 'commits'
  | 'restores'
  | 'rebalances';

/** Where a record or a row came from: a topic, partition and offset, or the like. */
export type Origin = Readonly<Record<string, string | number>>;

/** One of a batch's late records, and the greatest lateness among them. */
export interface LateNote {
  readonly origin: Origin;
  /** Whether only idleness made them late. */
  readonly isIdle: boolean;
  readonly lateness?: Lateness;
}

export interface TaskFacts {
  readonly topic: string;
  readonly partition: number;
  /** The records that it has read, or the rows that it has merged, since the lane took it. */
  readonly records?: number;
  /** Whether it waits for a later operator, or for a database, to catch up. */
  readonly isPaused?: boolean;
  /** Only a task with state has these three. */
  readonly stateBytes?: number;
  readonly watermarkMs?: number;
  readonly isRebuilding?: boolean;
  /** Those that it holds, if any. */
  readonly parts?: readonly PartProgress[];
}

/** Follows a lane closely, for its pod's dashboard and probes. Stages go by `nameOfStage`. */
export interface LaneWatch {
  /** Begins an activity, and ends the one before. Counters are charged to `stage` from here on. */
  begin(activity: Activity, stage?: string): void;
  /** Interrupts the present activity, within its stage, until the result is called. */
  interrupt(activity: Activity): () => void;
  /**
   * Reports that a long `activity` is making progress. It counts for the lane's loop only if the loop is in that
   * activity.
   */
  advance(activity: Activity): void;
  /** The present stage has given rows to an operator's stage, or to a sink by its `describeLocation`. */
  flow(kind: 'shuffle' | 'sink', to: string, rows: number): void;
  /** Rows after pre-aggregation, and the offsets that they and their bookkeeping take. */
  shuffled(to: string, rows: number, offsets: number): void;
  /** Describes late records of the present stage. They are counted by `add`. */
  noteLate(note: LateNote): void;
  /** For work that runs beside the loop. Its counters are charged to `stage`, whatever the loop is doing. */
  metricsFor(stage: string): Metrics;
  /** A commit of this much output and shuffle begins, beside the loop. One of the next two ends it. */
  committing(outputBytes?: number): void;
  committed(durationMs: number, checkpointMs: number): void;
  commitFailed(error: unknown): void;
  /**
   * A transient fault, after which the lane tries again. A database's fault lasts until its `caller` gets an answer.
   */
  fault(error: GStreamError, caller?: string): void;
  databaseAnswers(caller: string): void;
  throttled(throttle: Throttle): void;
  assigned(generation: number, kept: number, tasks: () => readonly TaskFacts[]): void;
}

export interface Metrics {
  add(counter: Counter, amount: number): void;
  /**
   * Offers a bad record's reason to the list of recent ones. The record is counted by `add`. The text must hold no
   * sensitive value. `origin` is called at once or never. Set `isValueFree` if the reason quotes nothing from the
   * record.
   */
  noteBadRecord?(reason: string, origin: () => Origin, isValueFree?: boolean): void;
  /** Only a lane of a Kafka job has one. */
  readonly watch?: LaneWatch;
}
