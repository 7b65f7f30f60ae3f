import type { Backend, Batch } from '../compute/backend.js';
import { concatTables, takeRows } from '../compute/cpu/rows.js';
import { searchRanges } from '../compute/cpu/search.js';
import { scoped } from '../compute/scope.js';
import { tableBytes, type Table } from '../data/table.js';
import { encodeBlock, encodeNarrowBlock } from './block.js';
import { PagedFile } from './paged-file.js';
import { rowsIn, type Probe } from './probe.js';

/** No row of a run matters to a firing before `firstDueMs` or after `lastDueMs`. */
export interface DueBounds {
  readonly firstDueMs: number;
  readonly lastDueMs: number;
}

export interface RunFacts {
  readonly due: DueBounds;
  /** The columns by which it is to be sorted, if its table is ever probed. */
  readonly order: readonly number[] | undefined;
  readonly isSorted?: boolean;
}

type Residence =
  | { readonly tier: 'device'; readonly batch: Batch }
  | { readonly tier: 'host'; readonly table: Table }
  | { readonly tier: 'disk'; readonly file: PagedFile };

export type Tier = Residence['tier'];

/**
 * Immutable rows of state, on the device, in host memory or on disk. Made by `StateMemory`.
 *
 * A run is sorted when it is first searched or spilled, since many are merged before that. Its stored
 * object may have the rows in any order.
 */
export class Run {
  readonly rows: number;
  readonly bytes: number;
  readonly due: DueBounds;
  /** Its objects in the checkpoint store, one for each piece, once a checkpoint has named them. */
  storedAs: readonly string[] | undefined;
  /** A checkpoint stores it as this many runs, with equal shares of its rows. */
  pieces = 1;
  /** Runs that describe this one, such as its index by due time. They are released with it. */
  readonly companions: Run[] = [];
  /** What looking for history in it has cost so far, in rows scanned. */
  probeCost = 0;
  private readonly order: RunFacts['order'];
  private isSorted: boolean;
  private residence: Residence;
  private references = 1;
  private readers = 0;

  constructor(
    private readonly backend: Backend,
    content: Batch | Table,
    { due, order, isSorted = false }: RunFacts,
    private readonly onFreed: (run: Run) => void,
    /** The same rows as a block. It spares the next checkpoint a read from the device. */
    private original?: Buffer,
  ) {
    this.residence =
      'release' in content ? { tier: 'device', batch: content } : { tier: 'host', table: content };
    this.bytes = 'release' in content ? content.bytes : tableBytes(content);
    [this.rows, this.due, this.order, this.isSorted] = [content.rows, due, order, isSorted];
  }

  get tier(): Tier {
    return this.residence.tier;
  }

  /** A checkpoint reads runs while the lane goes on; one being read must stay where it is. */
  get isBeingRead(): boolean {
    return this.readers > 0;
  }

  get originalBytes(): number {
    return this.original?.length ?? 0;
  }

  dropOriginal(): void {
    this.original = undefined;
  }

  /** The rows on the device, for the caller to release. A spilled run stays spilled. */
  async load(): Promise<Batch> {
    const { residence, backend } = this;
    return residence.tier === 'device'
      ? backend.slice(residence.batch, 0, this.rows)
      : backend.upload(await this.read());
  }

  async read(): Promise<Table> {
    const { residence } = this;
    if (residence.tier === 'host') return residence.table;
    if (residence.tier === 'disk') return this.whileReading(() => residence.file.read());
    return this.readDevice((batch) => this.backend.read(batch));
  }

  /** One piece's rows as a block. Release 0.1.0 reads only wide ones. */
  async encode(piece = 0, { isWide = false } = {}): Promise<Buffer> {
    const { backend, original } = this;
    if (original && !isWide) return original;
    const [start, end] = [piece, piece + 1].map((edge) => Math.floor((edge * this.rows) / this.pieces));
    if (this.tier === 'device') {
      const encode = (rows: Batch): Promise<Buffer> =>
        isWide ? backend.lend(rows, encodeBlock) : backend.lendNarrow(rows, (it) => encodeNarrowBlock([it]));
      return this.readDevice((batch) => scoped((own) => encode(own(backend.slice(batch, start, end)))));
    }
    if (this.pieces === 1) return encodeBlock(await this.read());
    const rows = Uint32Array.from({ length: end - start }, (_, row) => start + row);
    return encodeBlock(concatTables([await this.whileReading(() => this.takeSpilled(rows))]));
  }

  /** Call before a checkpoint names it. It is sorted now, so that a piece written later has the same rows. */
  async storeInPiecesOf(maxBytes: number): Promise<void> {
    this.pieces = Math.min(this.rows, Math.ceil(this.bytes / maxBytes));
    if (this.pieces > 1) await this.sort();
  }

  /** After this, its rows keep their numbers. */
  async sort(): Promise<void> {
    const { backend, order } = this;
    if (this.isSorted || !order) return;
    await scoped(async (own) => {
      const keys = order.map((column) => ({ column }));
      const sorted = backend.sort(own(await this.load()), keys);
      const { residence } = this;
      if (residence.tier === 'device') {
        residence.batch.release();
        this.residence = { tier: 'device', batch: sorted };
      } else this.residence = { tier: 'host', table: await backend.read(own(sorted)) };
    });
    this.isSorted = true;
  }

  /** The rows of a spilled run that the probe asks for, if any. They may share a much larger heap. */
  async findSpilled(keys: Table, probe: Probe): Promise<Table | undefined> {
    await this.sort();
    const { residence } = this;
    const sorted = residence.tier === 'disk' ? await residence.file.pagesFor(keys, probe) : await this.read();
    const rows = sorted && rowsIn(searchRanges(keys, sorted, probe), probe);
    return sorted && rows?.length ? takeRows(sorted, rows) : undefined;
  }

  /** Likewise by their numbers, which ascend. There is at least one. */
  async takeSpilled(rows: Uint32Array): Promise<Table> {
    const { residence } = this;
    return residence.tier === 'disk' ? residence.file.take(rows) : takeRows(await this.read(), rows);
  }

  async moveToHost(): Promise<void> {
    await this.sort();
    const table = await this.read();
    if (this.isBeingRead) return;
    await this.vacate({ tier: 'host', table });
  }

  async moveToDisk(directory: string, pageBytes: number): Promise<void> {
    await this.sort();
    const file = await PagedFile.create(directory, await this.read(), this.order, pageBytes);
    await this.vacate({ tier: 'disk', file });
  }

  retain(): this {
    this.references++;
    return this;
  }

  async release(): Promise<void> {
    if (--this.references > 0) return;
    this.onFreed(this);
    await Promise.all([this.vacate(this.residence), releaseRuns(this.companions)]);
  }

  /** The reader has a batch of its own, as a firing may sort the run meanwhile. */
  private readDevice<T>(read: (batch: Batch) => Promise<T>): Promise<T> {
    return this.whileReading(() => scoped(async (own) => read(own(await this.load()))));
  }

  private async whileReading<T>(read: () => Promise<T>): Promise<T> {
    this.readers++;
    try {
      return await read();
    } finally {
      this.readers--;
    }
  }

  private async vacate(next: Residence): Promise<void> {
    const { residence } = this;
    this.dropOriginal();
    this.residence = next;
    if (residence.tier === 'device') residence.batch.release();
    if (residence.tier === 'disk') await residence.file.close();
  }
}

export async function releaseRuns(runs: readonly Run[]): Promise<void> {
  await Promise.all(runs.map((run) => run.release()));
}

export function totalBytes(runs: readonly Run[]): number {
  return runs.reduce((sum, run) => sum + run.bytes, 0);
}
