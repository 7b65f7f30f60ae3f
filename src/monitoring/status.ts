import type { Activity, Lateness, PartProgress } from '../ports/measurements.js';

// What /api/status and `gstream status --json` give. Rates are per second, shares run from 0 to 1, and null
// means "not known". The browser reads this file too, so it imports nothing of Node's.

/** Small new runs are on the host without having been spilled. */
export interface StateBytes {
  readonly device: number;
  readonly host: number;
  readonly disk: number;
}

export type SpilledBytes = Omit<StateBytes, 'device'>;

export interface Flows {
  readonly recordsIn: number;
  readonly recordsOut: number;
  readonly lateRecords: number;
  /** The late records that were late only because of idleness. */
  readonly idleLateRecords: number;
  readonly badRecords: number;
}

export interface Lag {
  /** The sum of the next two. */
  readonly records: number;
  readonly sourceRecords: number;
  /** An estimate: `shuffleOffsets` times the rows that an offset has lately held. */
  readonly shuffleRecords: number;
  readonly shuffleOffsets: number;
  /** How long the oldest has been seen waiting. */
  readonly seconds: number;
}

export type JobState =
  | 'keeping-up'
  | 'catching-up'
  | 'behind'
  | 'rebalancing'
  | 'starting'
  | 'waiting'
  | 'stuck'
  | 'stopped'
  | 'unknown';

export interface Verdict {
  /** Whether the job keeps up. It may do so and yet drop records. */
  readonly state: JobState;
  /** How much it should worry an operator, late and bad records included. */
  readonly tone: 'good' | 'calm' | 'warn' | 'bad';
  readonly headline: string;
  readonly detail: string;
}

export interface TimeShare {
  readonly activity: Activity;
  readonly stage: string | null;
  readonly share: number;
}

/** What takes the most time in the busiest lane. */
export interface Bottleneck extends TimeShare {
  readonly pod: string;
  readonly lane: number;
  readonly laneBusy: number;
  /** False while the lane has time to spare: this is then what would limit the job first. */
  readonly isLimiting: boolean;
  readonly headline: string;
  readonly detail: string;
}

/** The input partition with the least watermark or, if all have passed the clock, the one that took them there. */
export interface WatermarkHolder {
  readonly topic: string;
  readonly partition: number;
  readonly pod: string | null;
  readonly watermarkMs: number | null;
  readonly delayMs: number | null;
  /** How far it trails the partition with the greatest. */
  readonly trailsByMs: number | null;
  readonly detail: string;
}

export interface NodeTotals {
  readonly recordsIn: number;
  /** Over all its outgoing edges. */
  readonly recordsOut: number;
  readonly lateRecords: number;
  readonly badRecords: number;
}

export interface JobNode {
  readonly id: string;
  readonly kind: 'source' | 'operator' | 'sink';
  readonly name: string;
  readonly detail: string;
  /** Records read, rows merged, or records written. */
  readonly rate: number;
  /** Its share of all lanes' time. */
  readonly busy: number;
  /** The greatest of its partitions'. */
  readonly backpressure: number | null;
  readonly lag: Lag | null;
  readonly watermarkMs: number | null;
  readonly watermarkDelayMs: number | null;
  readonly stateBytes: number;
  readonly totals: NodeTotals;
}

/** What /api/plan gives for each node. */
export interface NodePlan {
  readonly id: string;
  /** The statement that it serves, after the views that this reads. */
  readonly sql: string | null;
  /** As `gstream explain` prints them. */
  readonly steps: readonly string[];
  /** Whether a pod that has a GPU does the node's main work there: decoding, merging and firing, or encoding. */
  readonly fitsGpu: boolean;
}

export interface SinkRow {
  readonly partition: number;
  readonly offset: number;
  /** The record's Kafka timestamp. */
  readonly atMs: number;
  readonly key: string | null;
  /** Null for a delete. */
  readonly value: string | null;
}

/** What /api/rows gives. */
export interface SinkRows {
  /** The newest first. */
  readonly rows: readonly SinkRow[];
  /** Why there are none, or what else a reader should know. */
  readonly note: string | null;
}

export interface JobEdge {
  readonly from: string;
  readonly to: string;
  readonly rate: number;
}

export type LaneState = 'starting' | 'running' | 'waiting' | 'stuck';

export interface LaneStatus {
  readonly lane: number;
  readonly state: LaneState;
  /** Why it waits, or is stuck. */
  readonly trouble: string | null;
  readonly busy: number;
  /** The greatest first. */
  readonly shares: readonly TimeShare[];
}

export interface PodStatus {
  readonly name: string;
  /** `gone` fell silent, `stopped` announced its end, and `unknown` cannot be heard because Kafka cannot be reached. */
  readonly presence: 'live' | 'gone' | 'stopped' | 'unknown';
  /** Whether it stopped because of an error. */
  readonly hasFailed: boolean;
  readonly isAsked: boolean;
  readonly backend: 'gpu' | 'cpu';
  readonly adapter: string;
  readonly startedAtMs: number;
  readonly heardAtMs: number;
  readonly rates: Flows;
  readonly stateBytes: StateBytes;
  readonly gpuBytes: number;
  readonly gpuBudgetBytes: number;
  readonly lanes: readonly LaneStatus[];
}

export interface PartitionStatus {
  readonly stage: string;
  readonly topic: string;
  readonly partition: number;
  readonly pod: string | null;
  readonly lane: number | null;
  /** Records in a source; blocks, watermarks and markers in a shuffle. */
  readonly lagOffsets: number | null;
  readonly watermarkMs: number | null;
  readonly watermarkDelayMs: number | null;
  /** How far its own records have taken its watermark past the clock, if they have. */
  readonly aheadMs: number | null;
  readonly stateBytes: number | null;
  /** Records read, or rows merged. */
  readonly rate: number | null;
  /** The share of the time that it waited for a later operator, a database or a commit. */
  readonly backpressure: number | null;
  readonly note: 'idle' | 'loading' | 'rebuilding' | 'reading' | 'ended' | null;
  /** Only where it holds parts of a graph or of a clustering. */
  readonly parts?: readonly PartProgress[];
}

export interface RejectionSample {
  readonly reason: string;
  readonly origin: string;
}

/** Late or bad records that share a cause. */
export interface Rejection {
  readonly kind: 'late' | 'bad';
  readonly stage: string;
  /** Their reason if they all have the same, and otherwise their cause. */
  readonly reason: string;
  /** The reason, with `…` in place of each value. */
  readonly cause?: string;
  /** A few recent bad records that differ in their values. */
  readonly samples?: readonly RejectionSample[];
  /** Of the latest of the late records that were measured. */
  readonly lateness?: Lateness;
  /** Of a recent one. */
  readonly origin: string;
  readonly count: number;
  readonly atMs: number;
}

export interface JobEvent {
  readonly atMs: number;
  readonly kind:
    'started' | 'stopped' | 'gone' | 'rebalance' | 'restore' | 'crash' | 'fault' | 'recovered' | 'failed';
  readonly pod: string;
  readonly text: string;
}

/** The error that ended a pod. */
export interface Failure {
  readonly atMs: number;
  readonly pod: string;
  readonly code: string;
  readonly message: string;
}

/** One lane's transaction, with the checkpoints that it names. */
export interface CommitRecord {
  readonly atMs: number;
  readonly pod: string;
  readonly lane: number;
  readonly durationMs: number;
  readonly checkpointBytes: number;
  /** Results, dead letters and shuffle blocks, before compression. */
  readonly outputBytes: number;
  readonly failure: string | null;
}

export interface SavepointRecord {
  readonly atMs: number;
  readonly path: string;
  readonly durationMs: number;
  /** Null if it failed. */
  readonly bytes: number | null;
  readonly failure: string | null;
}

export interface JobStatus {
  readonly job: string;
  readonly atMs: number;
  readonly verdict: Verdict;
  /** The latest, if it ended the job or is under 15 minutes old. */
  readonly failure: Failure | null;
  /** That the pods run different plans, or why other pods may be missing from this. */
  readonly warning: string | null;
  readonly bottleneck: Bottleneck | null;
  readonly watermark: WatermarkHolder | null;
  readonly rates: Flows;
  /** Of all pods, also those that have gone, since `totalsSinceMs`. */
  readonly totals: Flows & { readonly rebalances: number; readonly restores: number };
  readonly totalsSinceMs: number | null;
  readonly lag: Lag | null;
  /** Means of the recent commits, and of their part that went to checkpoints. */
  readonly commit: { readonly meanMs: number; readonly checkpointMs: number } | null;
  readonly stateBytes: StateBytes;
  /** What the live pods have moved to each tier for want of memory, since they started. */
  readonly spilledBytes: SpilledBytes;
  readonly gpuBytes: number;
  readonly gpuBudgetBytes: number;
  readonly nodes: readonly JobNode[];
  readonly edges: readonly JobEdge[];
  readonly pods: readonly PodStatus[];
  readonly partitions: readonly PartitionStatus[];
  /** These have the newest first. */
  readonly rejections: readonly Rejection[];
  readonly events: readonly JobEvent[];
  /** The events that are faults, crashes and failures, which others do not push out. */
  readonly errors: readonly JobEvent[];
  readonly commits: readonly CommitRecord[];
  readonly savepoints: readonly SavepointRecord[];
}

/** One point of each chart. */
export interface Sample {
  readonly atMs: number;
  readonly recordsIn: number | null;
  readonly recordsOut: number | null;
  readonly sourceLag: number | null;
  readonly shuffleLag: number | null;
  readonly watermarkDelayMs: number | null;
  readonly commitMs: number | null;
  readonly checkpointMs: number | null;
  /** The samples of release 0.1.0 lack these. */
  readonly lateRecords?: number | null;
  readonly badRecords?: number | null;
  readonly stateBytes?: number | null;
}
