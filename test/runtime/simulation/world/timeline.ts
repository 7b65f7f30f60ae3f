import { setImmediate, setTimeout } from 'node:timers/promises';

export const START_MS = Date.UTC(2030, 0, 1);

/** Virtual time. Events run one at a time, and the code that one wakes runs to its next wait. */
export class Timeline {
  nowMs = START_MS;
  /** Stops time while real files are read or written. */
  awaitsFiles = false;
  /** Set by an event that has resolved a promise. */
  hasWoken = false;
  /** The next one last. */
  private readonly events: { readonly atMs: number; readonly run: () => void }[] = [];

  after(delayMs: number, run: () => void): void {
    const atMs = this.nowMs + delayMs;
    const later = this.events.findLastIndex((event) => event.atMs > atMs);
    this.events.splice(later + 1, 0, { atMs, run });
  }

  async pass(durationMs: number): Promise<void> {
    const untilMs = this.nowMs + durationMs;
    await this.drain();
    for (let next = this.events.at(-1); next && next.atMs <= untilMs; next = this.events.at(-1)) {
      this.events.pop();
      this.nowMs = next.atMs;
      next.run();
      if (this.hasWoken) await this.drain();
    }
    this.nowMs = untilMs;
  }

  private async drain(): Promise<void> {
    this.hasWoken = false;
    await setImmediate();
    while (this.awaitsFiles && isUsingFiles()) await setTimeout(1);
  }
}

function isUsingFiles(): boolean {
  return process.getActiveResourcesInfo().some((name) => /^(FSReq|CloseReq)/.test(name));
}
