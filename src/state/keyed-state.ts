import type { Backend, Batch } from '../compute/backend.js';
import { scoped, type Own } from '../compute/scope.js';
import { wideBytes, type NarrowTable } from '../data/narrow-table.js';
import { encodeNarrowBlock } from './block.js';
import { boundsOfBatch, boundsOfTables, unionOfBounds, type RowBounds } from './due-bounds.js';
import { groupsWithin } from './groups-within.js';
import { divideRange, overlaps, type HashRange } from './hash-range.js';
import { releaseRuns, totalBytes, type DueBounds, type Run, type RunFacts } from './run.js';
import { splitByHash, type HashSplit } from './split-by-hash.js';
import type { StateMemory } from './state-memory.js';

/*
 * A *run* is an immutable set of stored rows. A *shard* holds the runs of one range of keys. Once a table has
 * several shards, new rows first gather in *recent* runs, which span them all. So a few new rows make one run,
 * not one in each shard.
 */

/** Small enough to be worked on in one buffer. */
export interface Shard {
  readonly range: HashRange;
  readonly runs: readonly Run[];
}

/** What an operator's rows mean. */
export interface StateRules extends Pick<RunFacts, 'order'> {
  readonly bounds: RowBounds;
  /** Whether a run that exceeds a chunk is never merged again. */
  readonly keepsLargeRuns?: boolean;
  /** A cache is never checkpointed. */
  readonly isCache?: boolean;
  /** Rows that stand for the same state, with dead ones dropped. `isWhole` if these are all its keys' rows. */
  compact(batch: Batch, isWhole: boolean): Promise<Batch>;
}

/** Whether the last of a table's shards is its recent runs. */
export function hasRecentRuns(shards: readonly Pick<Shard, 'range'>[]): boolean {
  return shards.length > 1 && overlaps(shards[0].range, shards[shards.length - 1].range);
}

/**
 * New rows are joined into runs of up to a chunk over this. Every run costs an upload, an object in Redis and a few
 * dispatches in each firing that reads it.
 */
const NEW_RUNS_PER_CHUNK = 4;
/** Recent runs are divided among the shards when they reach a chunk over this. */
const RECENT_PER_CHUNK = 4;
/** Only one key's rows make a larger run. Redis refuses a value over 512 MiB, and is slow with one near that. */
const CHUNKS_PER_STORED_OBJECT = 2;
const RUNS_PER_MERGE = 8;
/** A merge that keeps this share of its rows has made room for nothing, and its run must be checkpointed anew. */
const FRUITLESS_SHARE = 0.85;
const RUNS_PER_FRUITLESS_MERGE = 128;
/** Runs smaller than a chunk over this cost a firing more by their number than by their size. */
const SMALL_RUNS_PER_CHUNK = 256;

/** One table of one task: immutable runs, merged by size, in shards that split as they grow. */
export class KeyedState {
  /** In order of hash. Replaced, never changed, so a checkpoint can hold on to it. */
  settled: readonly Shard[];
  recent: readonly Run[];
  private readonly backend: Backend;
  private readonly range: HashRange;
  private wasMergeFruitless = false;

  /** Takes ownership of the shards' runs. */
  constructor(
    private readonly memory: StateMemory,
    private readonly rules: StateRules,
    shards: readonly Shard[],
  ) {
    this.backend = memory.backend;
    this.range = { from: shards[0].range.from, to: shards[shards.length - 1].range.to };
    this.settled = hasRecentRuns(shards) ? shards.slice(0, -1) : shards;
    this.recent = shards.at(this.settled.length)?.runs ?? [];
  }

  /** As a checkpoint has them: any recent runs come last, as a shard of all the keys. */
  get shards(): readonly Shard[] {
    return this.recent.length === 0
      ? this.settled
      : [...this.settled, { range: this.range, runs: this.recent }];
  }

  get runs(): Run[] {
    return this.shards.flatMap((shard) => shard.runs);
  }

  /** Whether no run has keys both inside and outside the range. */
  isCutAt({ from, to }: HashRange): boolean {
    return this.shards.every(
      ({ range }) => !overlaps(range, { from, to }) || (from <= range.from && range.to <= to),
    );
  }

  /** Borrows the tables. */
  async insert(tables: readonly NarrowTable[]): Promise<void> {
    const { memory } = this;
    const withRows = tables.filter(({ rows }) => rows > 0);
    for (const group of groupsWithin(withRows, memory.chunkBytes, wideBytes)) {
      const arrivals = [...groupsWithin(group, memory.chunkBytes / NEW_RUNS_PER_CHUNK, wideBytes)].map(
        (parts) => this.runOf(parts),
      );
      if (this.settled.length === 1) this.append([arrivals]);
      else this.recent = [...this.recent, ...arrivals];
      if (totalBytes(this.recent) >= memory.chunkBytes / RECENT_PER_CHUNK) await this.distributeRecent();
      // A shard has all its keys' rows only while there are no recent runs.
      if (this.recent.length > 0) await this.mergeRecentIfDue();
      else for (const shard of this.settled) await this.mergeShardIfDue(shard);
      await memory.spill();
    }
  }

  /** Drops the runs that have nothing due after `timeMs`. */
  async expire(timeMs: number): Promise<void> {
    const isLive = (run: Run): boolean => run.due.lastDueMs > timeMs;
    const dead = this.runs.filter((run) => !isLive(run));
    if (dead.length === 0) return;
    this.settled = this.settled.map(({ range, runs }) => ({ range, runs: runs.filter(isLive) }));
    this.recent = this.recent.filter(isLive);
    await releaseRuns(dead);
  }

  async release(): Promise<void> {
    await this.expire(Infinity);
  }

  /** New rows go to the device once, however many firings read them. */
  private runOf(tables: readonly NarrowTable[]): Run {
    const { bounds, order, isCache } = this.rules;
    const original = isCache ? undefined : encodeNarrowBlock(tables);
    const facts = { due: boundsOfTables(tables, bounds), order };
    return this.memory.adopt(this.backend.uploadNarrow(tables), facts, original);
  }

  /** The rows of one or more runs in one batch, which the scope owns. */
  private async load(own: Own, runs: readonly Run[]): Promise<Batch> {
    if (runs.length === 1) return own(await runs[0].load());
    const whole = await scoped(async (ownPart) =>
      this.backend.concat(await this.memory.loadAll(ownPart, runs)),
    );
    return own(whole);
  }

  private append(runsByShard: readonly (readonly Run[])[]): void {
    this.settled = this.settled.map(({ range, runs }, index) => ({
      range,
      runs: [...runs, ...runsByShard[index]],
    }));
  }

  private async distributeRecent(): Promise<void> {
    const { recent } = this;
    await scoped(async (own) => {
      const ranges = this.settled.map((shard) => shard.range);
      const split = own(await splitByHash(this.backend, await this.load(own, recent), ranges));
      this.append(await this.copyParts(split, unionOfBounds(recent)));
    });
    this.recent = [];
    await releaseRuns(recent);
  }

  private async mergeRecentIfDue(): Promise<void> {
    const merging = smallestOf(this.recent);
    if (!this.isWorthMerging(merging)) return;
    const [merged] = await this.merge(this.range, merging, false);
    this.recent = [...this.recent.filter((run) => !merging.includes(run)), ...merged.runs];
    await releaseRuns(merging);
  }

  private async mergeShardIfDue(shard: Shard): Promise<void> {
    const { chunkBytes } = this.memory;
    const runs = shard.runs.filter(({ bytes }) => !this.rules.keepsLargeRuns || bytes <= chunkBytes);
    const largest = runs.reduce((most, run) => Math.max(most, run.bytes), chunkBytes);
    const isOvergrown = totalBytes(runs) > 2 * largest;
    const merging = isOvergrown ? runs : smallestOf(runs);
    if (!isOvergrown && !this.isWorthMerging(merging)) return;
    const kept = shard.runs.filter((run) => !merging.includes(run));
    const parts = await this.merge(shard.range, merging, kept.length === 0);
    const replacements = parts.map((part) => ({ range: part.range, runs: [...kept, ...part.runs] }));
    this.settled = this.settled.flatMap((other) => (other === shard ? replacements : [other]));
    await releaseRuns(merging);
  }

  /** One shard with the compacted rows, or several if those are whole and exceed a chunk. */
  private merge(range: HashRange, runs: readonly Run[], isWhole: boolean): Promise<Shard[]> {
    const { backend, rules, memory } = this;
    return scoped(async (own) => {
      const all = await this.load(own, runs);
      const merged = own(await rules.compact(all, isWhole));
      this.wasMergeFruitless = merged.rows >= FRUITLESS_SHARE * all.rows;
      if (merged.rows === 0) return [{ range, runs: [] }];
      const count =
        isWhole && merged.bytes > memory.chunkBytes ? Math.ceil((2 * merged.bytes) / memory.chunkBytes) : 1;
      const split = own(await splitByHash(backend, merged, divideRange(range, count)));
      // Compaction drops rows that are done, so the inputs' bounds would be too wide.
      const copies = await this.copyParts(split, await boundsOfBatch(backend, merged, rules.bounds));
      return split.parts.map((part, index) => ({ range: part.range, runs: copies[index] }));
    });
  }

  private isWorthMerging(runs: readonly Run[]): boolean {
    if (runs.length < RUNS_PER_MERGE) return false;
    if (!this.wasMergeFruitless || runs.length >= RUNS_PER_FRUITLESS_MERGE) return true;
    const areSmall = totalBytes(runs) / runs.length < this.memory.chunkBytes / SMALL_RUNS_PER_CHUNK;
    // Each run costs a probe of its own, which in time comes to more than a merge.
    const [probeCost, rows] = (['probeCost', 'rows'] as const).map((what) =>
      runs.reduce((sum, run) => sum + run[what], 0),
    );
    return areSmall || probeCost > rows * this.memory.scannedRowsPerSearch || !this.memory.isRoomy;
  }

  /** A run of its own for each part that has rows. */
  private async copyParts({ batch, parts }: HashSplit, due: DueBounds): Promise<Run[][]> {
    const facts = { due, order: this.rules.order };
    const copies: Run[][] = [];
    for (const { start, end } of parts) {
      const copy = (own: Own): Promise<Batch> =>
        this.backend.concat([own(this.backend.slice(batch, start, end))]);
      const run = start === end ? undefined : this.memory.adopt(await scoped(copy), facts);
      await run?.storeInPiecesOf(CHUNKS_PER_STORED_OBJECT * this.memory.chunkBytes);
      copies.push(run ? [run] : []);
    }
    return copies;
  }
}

/** The runs to merge next. A run is rewritten only with at least its own size in others, so each row moves a few times. */
function smallestOf(runs: readonly Run[]): Run[] {
  const bySize = runs.toSorted((a, b) => b.bytes - a.bytes);
  const first = bySize.findIndex((run, at) => run.bytes <= totalBytes(bySize.slice(at + 1)));
  return first < 0 ? [] : bySize.slice(first);
}
