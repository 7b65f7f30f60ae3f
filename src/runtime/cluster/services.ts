import type { HashedFiles } from '../../connectors/file/file-identity.js';
import { hasCode, type GStreamError } from '../../data/errors.js';
import type { CheckpointStore } from '../../ports/checkpoint-store.js';
import type { Clock } from '../../ports/clock.js';
import type { JobLog } from '../../ports/job-log.js';
import type { Logger } from '../../ports/logger.js';

/** The outside world. All of it is injected, so that one seed can replay a failure. */
export interface Services {
  readonly log: JobLog;
  /** Undefined for a job with no state. */
  readonly store: CheckpointStore | undefined;
  readonly clock: Clock;
  readonly logger: Logger;
  /** Letters and digits that no other call, in any process, returns. */
  readonly newNonce: () => string;
  /** A pod hands this on to its lanes, so that they need not hash the files that it has checked. */
  readonly hashedFiles?: HashedFiles;
}

/** Whether waiting, and perhaps rejoining, can put it right. */
export function isTransient(error: unknown): error is GStreamError {
  return hasCode(
    error,
    'LOG_UNAVAILABLE',
    'STORE_UNAVAILABLE',
    'REGISTRY_UNAVAILABLE',
    'DATABASE_UNAVAILABLE',
    'FENCED',
  );
}

const FIRST_PAUSE_MS = 100;
const LONGEST_PAUSE_MS = 2000;
const REMINDER_MS = 30_000;
const CAUSES_PER_REMINDER = 4;

/** Pauses between tries, and reports an outage without flooding the log. */
export class Backoff {
  private pauseMs = FIRST_PAUSE_MS;
  private readonly reported = new Set<string>();
  private remindAtMs = 0;

  constructor(private readonly services: Pick<Services, 'clock' | 'logger'>) {}

  async after({ code, message }: GStreamError, stop?: AbortSignal): Promise<void> {
    const { clock, logger } = this.services;
    if (clock.nowMs() >= this.remindAtMs) {
      this.reported.clear();
      this.remindAtMs = clock.nowMs() + REMINDER_MS;
    }
    if (!this.reported.has(message) && this.reported.size < CAUSES_PER_REMINDER) {
      logger.warn({ code }, `${message} Trying again.`);
      this.reported.add(message);
    }
    await clock.sleep(this.pauseMs, stop);
    this.pauseMs = Math.min(2 * this.pauseMs, LONGEST_PAUSE_MS);
  }

  reset(): void {
    this.pauseMs = FIRST_PAUSE_MS;
    this.remindAtMs = 0;
  }
}

/** Repeats `attempt` through transient faults. Once `stop` has aborted, the next fault is thrown. */
export async function persist<T>(
  services: Pick<Services, 'clock' | 'logger'>,
  stop: AbortSignal,
  attempt: () => Promise<T>,
): Promise<T> {
  const backoff = new Backoff(services);
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      if (!isTransient(error) || stop.aborted) throw error;
      await backoff.after(error, stop);
    }
  }
}
