import type { Backend, Batch } from '../compute/backend.js';
import { scoped, type Own } from '../compute/scope.js';
import { tableBytes, type Table } from '../data/table.js';
import { groupsWithin } from './groups-within.js';
import { divideRange, type HashRange } from './hash-range.js';
import { releaseRuns, totalBytes, type DueBounds, type Run } from './run.js';
import { splitByHash, type HashSplit } from './split-by-hash.js';
import type { StateMemory } from './state-memory.js';

/** The runs of one range of keys, small enough to be worked on in one buffer. */
export interface Shard {
  readonly range: HashRange;
  readonly runs: readonly Run[];
}

/** What an operator's rows mean. */
export interface StateRules {
  dueBounds(table: Table): DueBounds;
  /** Rows that stand for the same state, with dead ones dropped. `isWhole` if these are all its keys' rows. */
  compact(batch: Batch, isWhole: boolean): Promise<Batch>;
}

const RUNS_PER_MERGE = 8;
/** A merge that keeps this share of its rows has made room for nothing, and its run must be checkpointed anew. */
const FRUITLESS_SHARE = 0.85;
const RUNS_PER_FRUITLESS_MERGE = 128;
/** Runs smaller than a chunk over this cost a firing more by their number than by their size. */
const SMALL_RUNS_PER_CHUNK = 256;

/** One task's state: immutable runs, merged by size, in shards that split as they grow. */
export class KeyedState {
  private readonly backend: Backend;
  private wasMergeFruitless = false;

  /** Takes ownership of the shards' runs. */
  constructor(
    private readonly memory: StateMemory,
    private readonly rules: StateRules,
    private current: readonly Shard[],
  ) {
    this.backend = memory.backend;
  }

  /** In order of hash. Replaced, never changed, so a checkpoint can hold on to it. */
  get shards(): readonly Shard[] {
    return this.current;
  }

  get runs(): Run[] {
    return this.current.flatMap((shard) => shard.runs);
  }

  async insert(tables: readonly Table[]): Promise<void> {
    const withRows = tables.filter(({ rows }) => rows > 0);
    for (const group of groupsWithin(withRows, this.memory.chunkBytes, tableBytes)) {
      const arrivals = group.map((table) => this.memory.upload(table, this.rules.dueBounds(table)));
      if (this.current.length === 1) this.append([arrivals]);
      else await this.distribute(arrivals).finally(() => releaseRuns(arrivals));
      for (const shard of this.current) await this.mergeIfDue(shard);
      await this.memory.spill();
    }
  }

  /** Drops the runs that have nothing due after `timeMs`. */
  async expire(timeMs: number): Promise<void> {
    const isLive = (run: Run): boolean => run.due.lastDueMs > timeMs;
    const dead = this.runs.filter((run) => !isLive(run));
    if (dead.length === 0) return;
    this.current = this.current.map(({ range, runs }) => ({ range, runs: runs.filter(isLive) }));
    await releaseRuns(dead);
  }

  /** The rows of one or more runs in one batch, which the scope owns. */
  async load(own: Own, runs: readonly Run[]): Promise<Batch> {
    if (runs.length === 1) return own(await runs[0].load());
    const whole = await scoped(async (ownPart) => {
      const parts: Batch[] = [];
      for (const run of runs) parts.push(ownPart(await run.load()));
      return this.backend.concat(parts);
    });
    return own(whole);
  }

  async release(): Promise<void> {
    await this.expire(Infinity);
  }

  private append(runsByShard: readonly (readonly Run[])[]): void {
    this.current = this.current.map(({ range, runs }, index) => ({
      range,
      runs: [...runs, ...runsByShard[index]],
    }));
  }

  private async distribute(arrivals: readonly Run[]): Promise<void> {
    await scoped(async (own) => {
      const ranges = this.current.map((shard) => shard.range);
      const split = own(await splitByHash(this.backend, await this.load(own, arrivals), ranges));
      this.append(await this.copyParts(split, unionOfBounds(arrivals)));
    });
  }

  private async mergeIfDue(shard: Shard): Promise<void> {
    const { chunkBytes } = this.memory;
    const bySize = shard.runs.toSorted((a, b) => b.bytes - a.bytes);
    const isOvergrown = bySize.length > 1 && totalBytes(bySize) > 2 * Math.max(chunkBytes, bySize[0].bytes);
    // A run is rewritten only with at least its own size in others, so each row moves a few times.
    const first = isOvergrown
      ? 0
      : bySize.findIndex((run, at) => run.bytes <= totalBytes(bySize.slice(at + 1)));
    const merging = first < 0 ? [] : bySize.slice(first);
    if (!isOvergrown && !this.isWorthMerging(merging)) return;
    const replacements = await scoped(async (own) => {
      const all = await this.load(own, merging);
      const merged = own(await this.rules.compact(all, first === 0));
      this.wasMergeFruitless = merged.rows >= FRUITLESS_SHARE * all.rows;
      const count = first === 0 && merged.bytes > chunkBytes ? Math.ceil((2 * merged.bytes) / chunkBytes) : 1;
      const split = own(await splitByHash(this.backend, merged, divideRange(shard.range, count)));
      const copies = await this.copyParts(split, unionOfBounds(merging));
      return split.parts.map(({ range }, part) => ({
        range,
        runs: [...bySize.slice(0, first), ...copies[part]],
      }));
    });
    this.current = this.current.flatMap((other) => (other === shard ? replacements : [other]));
    await releaseRuns(merging);
  }

  private isWorthMerging(runs: readonly Run[]): boolean {
    if (runs.length < RUNS_PER_MERGE) return false;
    if (!this.wasMergeFruitless || runs.length >= RUNS_PER_FRUITLESS_MERGE) return true;
    const areSmall = totalBytes(runs) / runs.length < this.memory.chunkBytes / SMALL_RUNS_PER_CHUNK;
    return areSmall || !this.memory.isRoomy;
  }

  /** A run of its own for each part that has rows. */
  private async copyParts({ batch, parts }: HashSplit, due: DueBounds): Promise<Run[][]> {
    const copies: Run[][] = [];
    for (const { start, end } of parts) {
      const copy = (own: Own): Promise<Batch> =>
        this.backend.concat([own(this.backend.slice(batch, start, end))]);
      copies.push(start === end ? [] : [this.memory.adopt(await scoped(copy), due)]);
    }
    return copies;
  }
}

function unionOfBounds(runs: readonly Run[]): DueBounds {
  return {
    firstDueMs: runs.reduce((least, run) => Math.min(least, run.due.firstDueMs), Infinity),
    lastDueMs: runs.reduce((greatest, run) => Math.max(greatest, run.due.lastDueMs), -Infinity),
  };
}
