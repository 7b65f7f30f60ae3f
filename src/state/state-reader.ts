import type { Backend, Batch, RangeSearch, Selection } from '../compute/backend.js';
import { concatTables } from '../compute/cpu/rows.js';
import { scoped, type Own } from '../compute/scope.js';
import { sliceTable, type Table } from '../data/table.js';
import { meetsSpan, type Instant, type Span } from './due-bounds.js';
import { DueIndex } from './due-index.js';
import { overlaps, type HashRange } from './hash-range.js';
import type { KeyedState } from './keyed-state.js';
import { rowsIn, type Probe } from './probe.js';
import { totalBytes, type DueBounds, type Run } from './run.js';
import { splitByHash } from './split-by-hash.js';
import type { StateMemory } from './state-memory.js';

/** Called with the size of what is about to be loaded. It throws if the firing should take fewer keys at once. */
export type Charge = (bytes: number) => void;

export interface DueSpan extends Span {
  /** For all of the task's keys. After a savepoint, some keys' spans begin later. */
  readonly doneThrough: number;
}

/** Some stored rows, each once. */
export interface Found {
  /** Undefined if there are none. */
  readonly batch: Batch | undefined;
  /** Whether some runs were taken whole, so that rows which nobody asked for are among them. */
  readonly hasOthers: boolean;
}

/** A run, and which of a probe's keys may be in it. */
interface RunSearch {
  readonly run: Run;
  readonly start: number;
  readonly end: number;
}

/** Finds rows in one table's runs, at a cost that follows what is found and not what is stored. */
export class StateReader {
  private readonly backend: Backend;
  private readonly indexes = new WeakMap<Run, DueIndex>();
  /** How many spans have looked through a run for their due rows, and where the last one ended. */
  private readonly scans = new WeakMap<Run, { readonly count: number; readonly to: number }>();

  constructor(
    private readonly memory: StateMemory,
    private readonly state: KeyedState,
    /** When a run's rows are due, on the clock that `due` is asked about. */
    private readonly boundsOf = (run: Run): DueBounds => run.due,
  ) {
    this.backend = memory.backend;
  }

  /** At least the rows of a range of keys that are due in the span. Without `dueAt`, bounds alone decide. */
  async due(
    own: Own,
    range: HashRange,
    span: DueSpan,
    dueAt: readonly Required<Instant>[] | undefined,
    charge: Charge,
  ): Promise<Batch | undefined> {
    const shards = this.state.shards.filter((shard) => overlaps(shard.range, range));
    const runs = shards.flatMap((shard) => shard.runs).filter((run) => meetsSpan(this.boundsOf(run), span));
    const indexes: (DueIndex | undefined)[] = [];
    for (const run of runs) indexes.push(dueAt && (await this.indexOf(run, span, dueAt)));
    const found = await this.memory.overlapping(
      indexes,
      () => 0,
      async (index) => index?.rowsDue(span),
    );
    const whole: Run[] = [];
    const picked: [Run, Uint32Array][] = [];
    for (const [at, run] of runs.entries()) {
      const rows = found[at];
      if (!rows || 2 * rows.length > run.rows) whole.push(run);
      else if (rows.length > 0) picked.push([run, rows]);
    }
    charge(totalBytes(whole));
    const batch = await this.gather(own, whole, picked, [], charge);
    for (const run of whole) {
      const { count = 0, to } = this.scans.get(run) ?? {};
      if (to !== span.to) this.scans.set(run, { count: count + 1, to: span.to });
    }
    return batch;
  }

  /** At least the rows that the probe asks for. `keys` has the hash first. Runs that begin after `to` are left out. */
  async history(own: Own, keys: Batch, probe: Probe, to: number, charge: Charge): Promise<Found> {
    const { backend, state, memory } = this;
    const ranges = state.settled.map((shard) => shard.range);
    // On the host, keys that are in order are found several times as fast.
    const order = probe.least.map(([column]) => ({ column }));
    const ordered = backend.kind === 'cpu' ? own(backend.sort(keys, order)) : keys;
    const split = own(await splitByHash(backend, ordered, ranges));
    const shares = [
      ...split.parts.map(({ start, end }, shard) => ({ start, end, runs: state.settled[shard].runs })),
      { start: 0, end: keys.rows, runs: state.recent },
    ].filter(({ start, end }) => start < end);

    const whole: Run[] = [];
    const offDevice: RunSearch[] = [];
    const onDevice: RunSearch[] = [];
    for (const { start, end, runs } of shares) {
      const scannedRows = (end - start) * memory.scannedRowsPerSearch;
      for (const run of runs.filter(({ due }) => due.firstDueMs <= to)) {
        run.probeCost += Math.min(run.rows, scannedRows);
        if (run.tier === 'device' && run.rows > scannedRows && run.bytes > memory.smallRunBytes)
          onDevice.push({ run, start, end });
        else if (run.tier === 'device' || run.rows <= end - start) {
          charge(run.bytes);
          whole.push(run);
        } else offDevice.push({ run, start, end });
      }
    }
    const spilled = await this.searchSpilled(offDevice, split.batch, probe, charge);
    const picked = await this.searchOnDevice(onDevice, split.batch, probe);
    return { batch: await this.gather(own, whole, picked, spilled, charge), hasOthers: whole.length > 0 };
  }

  /** An index costs a sort, so a run gets one only after some spans have scanned it, and if more will. */
  private async indexOf(
    run: Run,
    span: DueSpan,
    dueAt: readonly Required<Instant>[],
  ): Promise<DueIndex | undefined> {
    if (this.indexes.has(run)) return this.indexes.get(run);
    const { count = 0, to = Infinity } = this.scans.get(run) ?? {};
    const cheapBytes =
      run.tier === 'device' ? this.memory.smallRunBytes * this.memory.scannedRowsPerSearch : 0;
    if (to > span.from || count * run.bytes <= cheapBytes || this.boundsOf(run).lastDueMs <= span.to)
      return undefined;
    const index = await DueIndex.build(this.memory, run, dueAt, span.doneThrough);
    this.indexes.set(run, index);
    return index;
  }

  /** The runs that have rows which the probe asks for, with the numbers of those. */
  private async searchOnDevice(
    searches: readonly RunSearch[],
    keys: Batch,
    probe: Probe,
  ): Promise<[Run, Uint32Array][]> {
    if (searches.length === 0) return [];
    const { backend } = this;
    const ranges = await scoped(async (own) => {
      const loaded: RangeSearch[] = [];
      for (const { run, start, end } of searches) {
        await run.sort();
        loaded.push({ keys: own(backend.slice(keys, start, end)), sorted: own(await run.load()) });
      }
      return backend.searchRanges(loaded, probe);
    });
    return searches
      .map(({ run }, at): [Run, Uint32Array] => [run, rowsIn(ranges[at], probe)])
      .filter(([, rows]) => rows.length > 0);
  }

  private async searchSpilled(
    searches: readonly RunSearch[],
    keys: Batch,
    probe: Probe,
    charge: Charge,
  ): Promise<Table[]> {
    if (searches.length === 0) return [];
    const hostKeys = await this.backend.read(keys);
    const found = await this.memory.overlapping(
      searches,
      ({ run, start, end }) => this.bytesRead(run, end - start),
      async ({ run, start, end }) => {
        const rows = await run.findSpilled(sliceTable(hostKeys, start, end), probe);
        if (rows) charge(bytesOf(run, rows.rows));
        return rows ? [concatTables([rows])] : [];
      },
    );
    return found.flat();
  }

  /** About how much of a spilled run is read to get at rows in so many places. */
  private bytesRead(run: Run, places: number): number {
    return Math.min(run.bytes, places * this.memory.pageBytes);
  }

  /** Whole runs, some rows of others, and rows that are on the host already, in one batch. */
  private async gather(
    own: Own,
    whole: readonly Run[],
    picked: readonly [Run, Uint32Array][],
    onHost: readonly Table[],
    charge: Charge,
  ): Promise<Batch | undefined> {
    const { backend, memory } = this;
    for (const [run, rows] of picked) charge(bytesOf(run, rows.length));
    if (whole.length === 1 && picked.length + onHost.length === 0) return own(await whole[0].load());
    const all = await scoped(async (ownPart) => {
      const parts: (Batch | Selection)[] = await memory.loadAll(ownPart, whole);
      for (const [run, numbers] of picked)
        if (run.tier === 'device') parts.push({ batch: ownPart(await run.load()), numbers });
      const taken = await memory.overlapping(
        picked.filter(([run]) => run.tier !== 'device'),
        ([run, rows]) => this.bytesRead(run, rows.length),
        async ([run, rows]) => concatTables([await run.takeSpilled(rows)]),
      );
      const tables = [...onHost, ...taken];
      if (tables.length > 0) parts.push(ownPart(backend.upload(concatTables(tables))));
      return parts.length === 0 ? undefined : backend.concat(parts);
    });
    return all && own(all);
  }
}

function bytesOf(run: Run, rows: number): number {
  return (run.bytes * rows) / run.rows;
}
