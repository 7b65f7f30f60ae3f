import type { Clock } from '../../ports/clock.js';

/** An average. One lane's early commit prompts the next lane's, so without a limit they would commit all the time. */
const EARLY_COMMITS_PER_INTERVAL = 3;
/** After a quiet time: enough for a result to cross several stages at once. */
const EARLY_COMMITS_IN_A_ROW = 8;

/** When a lane commits: an interval after its last commit, or sooner if hurried, within a budget. */
export class CommitSchedule {
  private regularAtMs: number;
  private earlyFromMs = -Infinity;
  private isHurried = false;

  constructor(
    private readonly clock: Clock,
    private readonly intervalMs: number,
  ) {
    this.regularAtMs = clock.nowMs() + intervalMs;
  }

  /** A lane that is behind gains nothing by more commits, and pays for each. */
  dueAtMs(isCaughtUp: boolean): number {
    return this.isHurried && isCaughtUp ? Math.min(this.regularAtMs, this.earlyFromMs) : this.regularAtMs;
  }

  /** Asks for an early commit, for work that has already waited for a commit or behind a backlog. */
  hurry(): void {
    this.isHurried = true;
  }

  /** Call as each commit begins. */
  restart(isCaughtUp: boolean): void {
    const nowMs = this.clock.nowMs();
    if (this.dueAtMs(isCaughtUp) <= nowMs && nowMs < this.regularAtMs) {
      const gapMs = Math.ceil(this.intervalMs / EARLY_COMMITS_PER_INTERVAL);
      this.earlyFromMs = Math.max(this.earlyFromMs, nowMs - (EARLY_COMMITS_IN_A_ROW - 1) * gapMs) + gapMs;
    }
    this.regularAtMs = nowMs + this.intervalMs;
    this.isHurried = false;
  }
}
