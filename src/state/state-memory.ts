import type { Backend, Batch } from '../compute/backend.js';
import type { Own } from '../compute/scope.js';
import { allOrFirstFault } from '../data/attempts.js';
import type { Table } from '../data/table.js';
import { groupsWithin } from './groups-within.js';
import { releaseRuns, Run, totalBytes, type RunFacts, type Tier } from './run.js';

export interface MemoryBudget {
  readonly deviceBytes: number;
  readonly hostBytes: number;
  readonly spillDirectory: string;
}

const MAX_CHUNK_BYTES = 32 * 2 ** 20;
/** A merge holds a few copies of up to three chunks, and must fit a buffer and the budget. */
const CHUNKS_PER_BUDGET = 16;
/** A firing holds about this many times the state that it loads. So half of the budget is room for a chunk. */
const COPIES_AT_WORK = CHUNKS_PER_BUDGET / 2;
const MAX_SMALL_RUN_BYTES = 16 * 2 ** 10;
const MAX_PAGE_BYTES = 4 * 2 ** 10;
const MIN_PAGES_PER_CHUNK = 64;
const MAX_RUNS_AT_ONCE = 64;
/** About what a busy lane takes in between two checkpoints. */
const MAX_ORIGINALS_BYTES = 128 * 2 ** 20;

/** Keeps a lane's runs within its budget by moving the oldest down a tier. */
export class StateMemory {
  /** How much state is worked on at once. */
  readonly chunkBytes: number;
  /** A run on the device that is no larger is scanned, never searched. */
  readonly smallRunBytes: number;
  /** How much of a run on disk is read to find one key. */
  readonly pageBytes: number;
  /** About how many rows are scanned in the time that one key is searched for. A GPU scans far faster. */
  readonly scannedRowsPerSearch: number;
  /** All that has been moved to each tier so far. */
  readonly spilledBytes = { host: 0, disk: 0 };
  /** Oldest first. Merging renews a run, so the oldest are the coldest. */
  private readonly runs = new Set<Run>();

  constructor(
    readonly backend: Backend,
    private readonly budget: MemoryBudget,
  ) {
    const room = Math.min(backend.maxBufferBytes, budget.deviceBytes);
    this.chunkBytes = Math.min(MAX_CHUNK_BYTES, Math.ceil(room / CHUNKS_PER_BUDGET));
    this.smallRunBytes = Math.min(MAX_SMALL_RUN_BYTES, this.chunkBytes / MIN_PAGES_PER_CHUNK);
    this.pageBytes = Math.min(MAX_PAGE_BYTES, this.smallRunBytes);
    this.scannedRowsPerSearch = backend.kind === 'gpu' ? 64 : 8;
  }

  /** Takes ownership of a batch. */
  adopt(content: Batch | Table, facts: RunFacts, original?: Buffer): Run {
    const run = new Run(this.backend, content, facts, (freed) => this.runs.delete(freed), original);
    this.runs.add(run);
    return run;
  }

  /** Whether state is far from having to spill. */
  get isRoomy(): boolean {
    return this.bytesIn('device') < this.budget.deviceBytes / 4;
  }

  /** How much state the device has room to work on at once. */
  get workBytes(): number {
    return (this.budget.deviceBytes - this.bytesIn('device')) / COPIES_AT_WORK;
  }

  bytesIn(tier: Tier): number {
    let bytes = 0;
    for (const run of this.runs) if (run.tier === tier) bytes += run.bytes;
    return bytes;
  }

  /**
   * Works on many runs at once, so that their waits for the disk or the device overlap, but on about a chunk's worth
   * at most. The results are in the order of the items.
   */
  async overlapping<T, R>(
    items: readonly T[],
    bytesOf: (item: T) => number,
    work: (item: T) => Promise<R>,
  ): Promise<R[]> {
    const leastBytes = this.chunkBytes / MAX_RUNS_AT_ONCE;
    const results: R[] = [];
    for (const group of groupsWithin(items, this.chunkBytes, (item) => Math.max(leastBytes, bytesOf(item))))
      results.push(...(await allOrFirstFault(group.map(work))));
    return results;
  }

  /** Each run's rows on the device. */
  loadAll(own: Own, runs: readonly Run[]): Promise<Batch[]> {
    return this.overlapping(
      runs,
      (run) => run.bytes,
      async (run) => own(await run.load()),
    );
  }

  async spill(): Promise<void> {
    // The other half of the device's budget is for the work in hand.
    await this.shrink('device', this.budget.deviceBytes / 2, (run) => run.moveToHost());
    const { hostBytes, spillDirectory } = this.budget;
    await this.shrink('host', hostBytes, (run) => run.moveToDisk(spillDirectory, this.pageBytes));
    this.dropOriginalsBeyond(Math.min(MAX_ORIGINALS_BYTES, hostBytes - this.bytesIn('host')));
  }

  private dropOriginalsBeyond(limitBytes: number): void {
    let bytes = 0;
    for (const run of [...this.runs].reverse()) {
      if ((bytes += run.originalBytes) > limitBytes) run.dropOriginal();
    }
  }

  private async shrink(tier: Tier, limitBytes: number, move: (run: Run) => Promise<void>): Promise<void> {
    let excess = this.bytesIn(tier) - limitBytes;
    const oldest: Run[] = [];
    for (const run of this.runs) {
      if (excess <= 0) break;
      if (run.tier !== tier || run.isBeingRead) continue;
      excess -= run.bytes;
      oldest.push(run.retain());
    }
    try {
      await this.overlapping(oldest, (run) => run.bytes, move);
      this.spilledBytes[tier === 'device' ? 'host' : 'disk'] += totalBytes(oldest);
    } finally {
      await releaseRuns(oldest);
    }
  }
}
