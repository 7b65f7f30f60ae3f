import type { Backend, Batch } from '../../compute/backend.js';
import { scoped } from '../../compute/scope.js';
import { isInHeap } from '../../data/layout.js';
import type { StateTable } from '../../operators/core/definition.js';
import { Frame } from '../../operators/core/frame.js';
import { cutIntoBlocks, type Block, type BlockLayout } from './cut-blocks.js';

const MAX_HELD_BATCHES = 16;

/** Holds rows on the device until a commit. With reducers, a key crosses the shuffle once per lane and commit. */
export class ShuffleWriter {
  private held: Batch[] = [];
  private isFolded = false;

  constructor(
    private readonly backend: Backend,
    private readonly table: Pick<StateTable, 'columns' | 'reducers' | 'prefilter' | 'markers'>,
    private readonly layout: BlockLayout,
    private readonly maxHeldBytes: number,
    private readonly send: (block: Block) => void,
  ) {}

  async add(batch: Batch): Promise<void> {
    // On a GPU, reducing costs a round trip. So it is put off until the fold, unless that would copy every row's
    // strings.
    const reducesNow = this.backend.kind === 'cpu' || batch.types.some(isInHeap);
    this.isFolded = reducesNow && this.held.length === 0;
    this.held.push(reducesNow ? await this.reduce(batch) : this.backend.slice(batch, 0, batch.rows));
    if (this.held.length < MAX_HELD_BATCHES && this.heldBytes <= this.maxHeldBytes) return;
    // Even a single batch is folded, as its strings may keep a whole fetch in memory.
    await this.fold();
    if (this.heldBytes > this.maxHeldBytes / 2) await this.flush();
  }

  async flush(): Promise<void> {
    if (this.held.length === 0) return;
    if (!this.isFolded) await this.fold();
    const blocks = await cutIntoBlocks(this.backend, this.held[0], this.layout);
    const markers = await this.markersOf(this.held[0]);
    this.release();
    for (const block of [...blocks, ...markers]) this.send(block);
  }

  release(): void {
    for (const batch of this.held) batch.release();
    this.held = [];
  }

  private get heldBytes(): number {
    return this.held.reduce((sum, batch) => sum + batch.bytes, 0);
  }

  private markersOf(batch: Batch): Promise<Block[]> {
    const { backend, table, layout } = this;
    return scoped(async (own) => {
      const names = table.columns.map(({ name }) => name);
      const markers = await table.markers?.(new Frame(backend, own, batch, names));
      return markers ? cutIntoBlocks(backend, markers.batch, layout) : [];
    });
  }

  private reduce(batch: Batch): Promise<Batch> {
    const { backend, table } = this;
    if (table.reducers) return backend.aggregate(batch, table.reducers);
    return scoped(async (own) => {
      const names = table.columns.map(({ name }) => name);
      const kept = table.prefilter
        ? (await table.prefilter(new Frame(backend, own, batch, names))).batch
        : batch;
      return backend.slice(kept, 0, kept.rows);
    });
  }

  private async fold(): Promise<void> {
    const folded = await scoped(async (own) => this.reduce(own(await this.backend.concat(this.held))));
    this.release();
    this.held = [folded];
    this.isFolded = true;
  }
}
