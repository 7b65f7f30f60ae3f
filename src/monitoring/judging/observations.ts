import type { Archive } from '../collecting/archive.js';
import type { JobMap } from '../collecting/job-map.js';
import type { PartitionLag } from '../collecting/partition-lags.js';
import type { KnownPod } from '../collecting/pod-directory.js';
import type { Sample } from '../status.js';

/** Everything that a job's status is computed from. */
export interface Observations {
  readonly job: string;
  readonly nowMs: number;
  readonly map: JobMap;
  readonly pods: readonly KnownPod[];
  /** It has what `pods` last reported. */
  readonly archive: Archive;
  readonly lags: readonly PartitionLag[] | undefined;
  /** Why there are no `lags`, unless the job has yet to start. */
  readonly lagFailure: string | null;
  readonly history: readonly Sample[];
  readonly warning: string | null;
}
