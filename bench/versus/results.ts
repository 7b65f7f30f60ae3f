import { existsSync, readFileSync } from 'node:fs';
import { SetupError } from '../../scripts/setup/commands.js';

export const RUNNERS = ['flink', 'gpu', 'gpu-one-lane', 'cpu', 'ceiling', 'checked-fetch'] as const;
export type Runner = (typeof RUNNERS)[number];

export interface Run {
  readonly records: number;
  readonly seconds: number;
  readonly cpuSeconds: number;
  /** The peak of the largest process, and the sum of each one's. */
  readonly peakMiB: number;
  readonly totalMiB: number;
}

/** Of the lanes' main threads' time, by function. */
export type Shares = Readonly<Record<string, number>>;

export interface ContestResult {
  readonly runs: Partial<Record<Runner, readonly Run[]>>;
  readonly profile?: Shares;
}

export interface SteadyResult {
  readonly recordsPerSecond: number;
  readonly seconds: number;
  readonly records: number;
  readonly commitIntervalMs: number;
  readonly worstFeedLagMs: number;
  /** For each window. */
  readonly latenciesMs: readonly number[];
  /** For each second. */
  readonly laneMiB: readonly number[];
}

export interface Results {
  readonly hardware: object;
  readonly cores: number;
  readonly commitIntervalMs: number;
  readonly workloads: Readonly<Record<string, ContestResult>>;
  readonly steady?: SteadyResult;
}

export function readResults(path: string): Results {
  return JSON.parse(readFileSync(path, 'utf8')) as Results;
}

/** What an earlier command left in the file, if it measured in the same way. */
export function resume(path: string, fresh: Results): Results {
  if (!existsSync(path)) return fresh;
  const { hardware, cores, commitIntervalMs, workloads, steady } = readResults(path);
  const isAlike =
    JSON.stringify([hardware, cores, commitIntervalMs]) ===
    JSON.stringify([fresh.hardware, fresh.cores, fresh.commitIntervalMs]);
  if (!isAlike)
    throw new SetupError(`${path} has results of other hardware or settings. Name another file with --json.`);
  return { ...fresh, workloads, steady };
}
