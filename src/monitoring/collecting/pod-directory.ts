import type { Bulletin, PodReport } from './reports.js';
import type { PodStatus } from '../status.js';

/** The time of five bulletins. */
const GONE_AFTER_MS = 10_000;
export const MEMORY_MS = 15 * 60_000;

export interface KnownPod extends Pick<PodStatus, 'presence' | 'heardAtMs' | 'isAsked'> {
  readonly report: PodReport;
  /** On the pod's own clock. */
  readonly reportedAtMs: number;
  readonly waitedMs: Bulletin['waitedMs'];
}

interface Entry {
  readonly bulletin: Bulletin;
  readonly heardAtMs: number;
  /**
   * How long the pod has been silent while the topic could be read. Silence during an outage says nothing about a pod.
   */
  silentMs: number;
}

/** The other pods of a job, by their latest bulletins. Silence is timed on this process's clock. */
export class PodDirectory {
  private readonly entries = new Map<string, Entry>();
  private readAtMs: number | undefined;
  private isDeaf = false;

  hear(bulletin: Bulletin, isOld: boolean, nowMs: number): void {
    const heardAtMs = isOld ? Math.min(nowMs, bulletin.sample.atMs) : nowMs;
    this.entries.set(bulletin.pod.id, { bulletin, heardAtMs, silentMs: nowMs - heardAtMs });
  }

  /** The topic has been read to its end. */
  caughtUp(nowMs: number): void {
    // A slow read means that there was an outage, which may not be over yet for the other pods.
    const sinceMs = Math.max(this.isDeaf ? nowMs : (this.readAtMs ?? nowMs), nowMs - GONE_AFTER_MS / 2);
    for (const [id, entry] of this.entries) {
      entry.silentMs += nowMs - Math.max(sinceMs, entry.heardAtMs);
      if (entry.silentMs > MEMORY_MS) this.entries.delete(id);
    }
    [this.readAtMs, this.isDeaf] = [nowMs, false];
  }

  failed(): void {
    this.isDeaf = true;
  }

  get pods(): KnownPod[] {
    return [...this.entries.values()].map((entry) => ({
      report: entry.bulletin.pod,
      reportedAtMs: entry.bulletin.sample.atMs,
      waitedMs: entry.bulletin.waitedMs,
      heardAtMs: entry.heardAtMs,
      presence: this.presenceOf(entry),
      isAsked: false,
    }));
  }

  private presenceOf({ bulletin, silentMs }: Entry): PodStatus['presence'] {
    if (bulletin.isLast) return 'stopped';
    if (silentMs > GONE_AFTER_MS) return 'gone';
    return this.isDeaf ? 'unknown' : 'live';
  }
}
