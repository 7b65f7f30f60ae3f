import type { Activity, TaskFacts } from '../../ports/metrics.js';
import type {
  CommitRecord,
  Failure,
  JobEvent,
  LaneState,
  Rejection,
  Sample,
  SpilledBytes,
  StateBytes,
} from '../status.js';
import { sumOf, totalOf, type Tally } from './tally.js';

export type Dependency = 'kafka' | 'redis' | 'registry' | 'database';

export interface Outage {
  readonly dependency: Dependency;
  readonly message: string;
}

/** Over the last few seconds. Release 0.1.0 measures neither. */
export interface TaskSummary extends TaskFacts {
  readonly rate?: number;
  readonly backpressure?: number;
}

export type LaneCommit = Omit<CommitRecord, 'pod' | 'lane'>;

export interface Holdings {
  /** Of the group, when the lane was given these tasks. */
  readonly generation: number;
  readonly tasks: readonly TaskFacts[];
  readonly stateBytes: StateBytes;
  readonly gpuBytes: number;
}

/** From a lane to its pod. The tally and the lists cover the time since the report before. */
export interface LaneReport extends Holdings {
  readonly spanMs: number;
  readonly tally: Tally;
  readonly commits: readonly LaneCommit[];
  readonly rejections: readonly Rejection[];
  readonly events: readonly Omit<JobEvent, 'pod'>[];
  readonly activity: Activity;
  readonly stage: string;
  /** The time since the lane last made progress. */
  readonly stalledMs: number;
  /** The same for the commit in flight, if there is one. */
  readonly commitStalledMs: number;
  readonly outage: Outage | null;
  /** Which of Kafka's quotas has lately held the lane back, in words. */
  readonly throttling?: string;
  readonly hasDevice: boolean;
}

export interface LaneSummary extends Holdings {
  readonly tasks: readonly TaskSummary[];
  readonly state: LaneState;
  readonly trouble: string | null;
  readonly waitsFor: Dependency | null;
  /** Per second, over the last few. */
  readonly rates: Tally;
}

export interface PodIdentity {
  /** Differs at each start, which a name need not. */
  readonly id: string;
  readonly name: string;
  /** The digest of the plan that it runs. Pods of earlier releases state none. */
  readonly plan?: string;
  readonly backend: 'gpu' | 'cpu';
  readonly adapter: string;
  readonly startedAtMs: number;
  readonly gpuBudgetBytes: number;
  readonly commitIntervalMs: number;
}

/** What a pod knows of itself. */
export interface PodReport extends PodIdentity {
  readonly lanes: readonly LaneSummary[];
  readonly totals: Tally;
  /** `shuffledRows` and `shuffledOffsets`, with the older ones weighing less. */
  readonly shuffleMix: Tally;
  readonly rejections: readonly Rejection[];
  readonly events: readonly JobEvent[];
  /** Release 0.1.0 states none of these three. */
  readonly errors?: readonly JobEvent[];
  readonly commits?: readonly CommitRecord[];
  readonly failure?: Failure;
}

export function isError({ kind }: JobEvent): boolean {
  return kind === 'fault' || kind === 'crash' || kind === 'gone' || kind === 'failed';
}

/** The `limit` newest, and besides them as many that failed. */
export function recentCommits(commits: readonly CommitRecord[], limit: number): CommitRecord[] {
  const sorted = commits.toSorted((a, b) => b.atMs - a.atMs);
  const failed = new Set(sorted.filter(({ failure }) => failure !== null).slice(0, limit));
  return sorted.filter((commit, index) => index < limit || failed.has(commit));
}

/**
 * What a pod publishes to all the others. It includes its view of the job, from which a new pod fills its charts'
 * history.
 */
export interface Bulletin {
  readonly pod: PodReport;
  readonly isLast: boolean;
  readonly sample: Sample;
  /** By stage, how long this pod has seen the oldest of the lag wait. */
  readonly waitedMs: Readonly<Record<string, number>>;
}

export function sumStateBytes(holders: readonly { readonly stateBytes: StateBytes }[]): StateBytes {
  const inTier = (tier: keyof StateBytes): number => sumOf(holders, ({ stateBytes }) => stateBytes[tier]);
  return { device: inTier('device'), host: inTier('host'), disk: inTier('disk') };
}

export function spilledIn(tally: Tally): SpilledBytes {
  return { host: totalOf(tally, 'spilled host'), disk: totalOf(tally, 'spilled disk') };
}
