import type { Backend, Batch } from '../compute/backend.js';
import { tableBytes, type Table } from '../data/table.js';
import type { ColumnType } from '../data/types.js';
import { decodeBlock, encodeBlock } from './block.js';
import { SpillFile } from './spill-file.js';

/** No row of a run matters to a firing before `firstDueMs` or after `lastDueMs`. */
export interface DueBounds {
  readonly firstDueMs: number;
  readonly lastDueMs: number;
}

type Residence =
  | { readonly tier: 'device'; readonly batch: Batch }
  | { readonly tier: 'host'; readonly table: Table }
  | { readonly tier: 'disk'; readonly file: SpillFile };

export type Tier = Residence['tier'];

/** Immutable rows of state, on the device, in host memory or on disk. Made by `StateMemory`. */
export class Run {
  readonly rows: number;
  readonly bytes: number;
  /** Its object in the checkpoint store, once a checkpoint has named it. */
  storedAs: string | undefined;
  private readonly types: readonly ColumnType[];
  private residence: Residence;
  private references = 1;
  private readers = 0;

  constructor(
    private readonly backend: Backend,
    content: Batch | Table,
    readonly due: DueBounds,
    private readonly onFreed: (run: Run) => void,
    /** The table that `content` was uploaded from. It spares the next checkpoint a read from the device. */
    private original?: Table,
  ) {
    this.residence =
      'release' in content ? { tier: 'device', batch: content } : { tier: 'host', table: content };
    this.bytes = 'release' in content ? content.bytes : tableBytes(content);
    this.rows = content.rows;
    this.types = content.types;
  }

  get tier(): Tier {
    return this.residence.tier;
  }

  /** A checkpoint reads runs while the lane goes on; one being read must stay where it is. */
  get isBeingRead(): boolean {
    return this.readers > 0;
  }

  get hasOriginal(): boolean {
    return this.original !== undefined;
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
    const { residence, original } = this;
    if (original) return original;
    if (residence.tier === 'host') return residence.table;
    return this.whileReading(async () =>
      residence.tier === 'device'
        ? this.backend.read(residence.batch)
        : decodeBlock(await residence.file.read(), this.types, 'A spill file'),
    );
  }

  /** The rows as a block. */
  async encode(): Promise<Buffer> {
    const { residence } = this;
    if (this.original || residence.tier !== 'device') return encodeBlock(await this.read());
    return this.whileReading(() => this.backend.lend(residence.batch, encodeBlock));
  }

  async moveToHost(): Promise<void> {
    const table = await this.read();
    if (this.isBeingRead) return;
    await this.vacate({ tier: 'host', table });
  }

  async moveToDisk(directory: string): Promise<void> {
    const file = await SpillFile.create(directory, await this.encode());
    await this.vacate({ tier: 'disk', file });
  }

  retain(): this {
    this.references++;
    return this;
  }

  async release(): Promise<void> {
    if (--this.references > 0) return;
    this.onFreed(this);
    await this.vacate(this.residence);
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
