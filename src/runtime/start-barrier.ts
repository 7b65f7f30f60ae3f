import type { Clock } from '../ports/clock.js';

/** A lane waits no longer than this for the others. */
const PATIENCE_MS = 5000;

/**
 * Holds a pod's lanes back until all are ready. Otherwise the first would take every task, only to give most of them
 * up.
 */
export class StartBarrier {
  /** Stays resolved, so a lane that is restarted does not wait. */
  readonly opened: Promise<void>;
  private readonly awaited: Set<number>;
  private readonly opening = new AbortController();

  constructor(
    lanes: number,
    private readonly clock: Clock,
  ) {
    this.awaited = new Set(Array.from({ length: lanes }, (_, lane) => lane));
    this.opened = new Promise((resolve) => this.opening.signal.addEventListener('abort', () => resolve()));
  }

  /** The lane is ready, or its process has ended. */
  reach(lane: number): void {
    this.awaited.delete(lane);
    if (this.awaited.size === 0) this.opening.abort();
    else void this.clock.sleep(PATIENCE_MS, this.opening.signal).then(() => this.opening.abort());
  }
}
