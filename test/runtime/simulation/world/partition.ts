import type { Message, OffsetRange } from '../../../../src/ports/log.js';

export interface Outcome {
  state: 'open' | 'committed' | 'aborted';
}

export interface Entry extends Message {
  readonly offset: number;
  readonly atMs: number;
  readonly transaction: Outcome | undefined;
}

/** One partition's log. */
export class Partition implements OffsetRange {
  start = 0;
  highWatermark = 0;
  /** Fetches leave it out until then. */
  leaderlessUntilMs = 0;
  private entries: Entry[] = [];
  /** The first offset of each transaction whose marker is not here yet. */
  private readonly unmarked = new Map<Outcome, number>();

  get stable(): number {
    return Math.min(this.highWatermark, ...this.unmarked.values());
  }

  get range(): OffsetRange {
    return { start: this.start, stable: this.stable, highWatermark: this.highWatermark };
  }

  append(message: Message, atMs: number, transaction?: Outcome): void {
    if (transaction && !this.unmarked.has(transaction)) this.unmarked.set(transaction, this.highWatermark);
    this.entries.push({ ...message, offset: this.highWatermark++, atMs, transaction });
  }

  mark(transaction: Outcome): void {
    if (this.unmarked.delete(transaction)) this.highWatermark++;
  }

  /** What a read-committed consumer sees. */
  read(from = 0, to = Infinity): Entry[] {
    const end = Math.min(to, this.stable);
    const first = this.entries.findLastIndex(({ offset }) => offset < from) + 1;
    return this.entries
      .slice(first)
      .filter(({ offset, transaction }) => offset < end && transaction?.state !== 'aborted');
  }

  purge(before: number): void {
    this.start = Math.max(this.start, before);
    this.entries = this.entries.filter(({ offset }) => offset >= this.start);
  }

  /** Keeps each key's last committed record, and all that is not yet stable. */
  compact(): void {
    const { stable } = this;
    const latest = new Set(new Map(this.read().map((entry) => [String(entry.key), entry])).values());
    this.entries = this.entries.filter((entry) => entry.offset >= stable || latest.has(entry));
    this.start = this.entries[0]?.offset ?? this.start;
  }
}
