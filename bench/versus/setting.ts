import type { Addresses } from '../../scripts/services/index.js';
import type { Log } from '../../src/ports/log.js';
import type { Crew } from './crew.js';

/** What all the runs of a benchmark share. */
export interface Setting extends Addresses {
  readonly log: Log;
  readonly crew: Crew;
  /** The engines'. */
  readonly cores: readonly number[];
  readonly commitIntervalMs: number;
  /** For scripts, profiles and Flink's checkpoints. */
  readonly folder: string;
}
