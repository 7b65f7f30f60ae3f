import type { Backend, Batch } from '../../compute/backend.js';
import { scoped } from '../../compute/scope.js';
import { isInHeap } from '../../data/layout.js';
import { tableBytes, type Table } from '../../data/table.js';
import type { StateTable } from '../../operators/core/definition.js';
import { Frame } from '../../operators/core/frame.js';
import { cutTable } from '../../state/block.js';
import { ALL_HASHES, divideRange, HASH_COLUMN } from '../../state/hash-range.js';
import { splitByHash } from '../../state/split-by-hash.js';

export interface Block {
  readonly partition: number;
  readonly table: Table;
}

export interface BlockLayout {
  readonly partitions: number;
  readonly blockBytes: number;
  /** Whether blocks end between keys, so that the two halves of an update arrive together. */
  readonly keepsKeysWhole?: boolean;
}

/** Shuffle partition `p` takes the `p`th of equal ranges of key hashes. */
export function cutIntoBlocks(
  backend: Backend,
  batch: Batch,
  { partitions, blockBytes, keepsKeysWhole }: BlockLayout,
): Promise<Block[]> {
  return scoped(async (own) => {
    const isSorted = keepsKeysWhole && batch.bytes > blockBytes;
    const rows = isSorted ? own(backend.sort(batch, [{ column: HASH_COLUMN }])) : batch;
    const split = own(await splitByHash(backend, rows, divideRange(ALL_HASHES, partitions)));
    return backend.lend(split.batch, (whole) =>
      split.parts.flatMap(({ start, end }, partition) =>
        (isSorted ? cutBetweenKeys : cutTable)(whole, start, end, blockBytes).map((table) => ({
          partition,
          table,
        })),
      ),
    );
  });
}

/** As `cutTable`, of rows in order of hash. Only a key that fills a block, or long strings, can still be cut. */
function cutBetweenKeys(table: Table, start: number, end: number, maxBytes: number): Table[] {
  const hashes = table.words;
  // With room to spare, as rows differ in size.
  const rowsPerBlock = Math.max(1, Math.floor((BLOCK_FILL * maxBytes * table.rows) / tableBytes(table)));
  const blocks: Table[] = [];
  for (let from = start; from < end;) {
    const limit = Math.min(from + rowsPerBlock, end);
    let to = limit;
    while (to < end && to > from && hashes[to - 1] === hashes[to]) to--;
    if (to === from) to = limit;
    blocks.push(...cutTable(table, from, to, maxBytes));
    from = to;
  }
  return blocks;
}

const BLOCK_FILL = 0.9;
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
