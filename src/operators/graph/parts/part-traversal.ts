import { scoped, type Own } from '../../../compute/scope.js';
import { bytesOf } from '../../../compute/words.js';
import { layoutOf } from '../../../data/layout.js';
import type { Value } from '../../../data/types.js';
import { columnsOf, type Expr } from '../../../expressions/tree.js';
import type { Watch } from '../device-graph.js';
import type { Assignment, Fold } from '../step-kernels.js';
import { emptySubset, isSparse, type Subset } from '../subset.js';
import type { FoldInto, Traversal } from '../traversal.js';
import type { GraphPart } from './graph-part.js';
import { wordsOf } from './messages.js';
import { updateMirrors } from './mirrors.js';

/** The first byte of what a part says of a call. Words follow, or the reason. */
const [WORKED, FAILED] = [0, 1];

/**
 * A `Traversal` of a whole graph, as one of its parts. Every part runs the same algorithm, and sees the same sizes,
 * totals and failures, so all make the same calls.
 */
export class PartTraversal {
  readonly all: Subset;
  /** This part's members of each subset. */
  private readonly shares = new WeakMap<Subset, Subset>();

  constructor(
    private readonly built: GraphPart,
    private readonly local: Traversal,
    private readonly watch: Watch,
  ) {
    this.all = { form: 'all', size: built.vertexCount };
    this.shares.set(this.all, local.all);
  }

  edgeFilter(sources: Subset, where: Expr | undefined, folds: readonly FoldInto[]): Promise<Subset> {
    return this.selecting(sources, async (own) => {
      const mirrored = await this.mirrored(sources, where, folds, own);
      return this.local.edgeFilter(mirrored, where, folds);
    });
  }

  async edgeMap(sources: Subset, folds: readonly FoldInto[]): Promise<void> {
    if (sources.size === 0) return;
    await this.together(async () => {
      await scoped(async (own) =>
        this.local.edgeMap(await this.mirrored(sources, undefined, folds, own), folds),
      );
      return [];
    });
  }

  vertexFilter(subset: Subset, where: Expr, assignments: readonly Assignment[]): Promise<Subset> {
    return this.selecting(subset, () => this.local.vertexFilter(this.shareOf(subset), where, assignments));
  }

  /** Folds merge exactly, so a total is the same however the vertices are divided. */
  async vertexMap(
    subset: Subset,
    assignments: readonly Assignment[],
    totals: readonly Fold[],
  ): Promise<Value[]> {
    if (subset.size === 0) return totals.map(() => null);
    const said = await this.together(() =>
      this.local.partialTotals(this.shareOf(subset), assignments, totals),
    );
    const partials = totals.map((_, total) =>
      Buffer.concat(
        said.map((bytes) => {
          const length = bytes.length / totals.length;
          return bytes.subarray(total * length, (total + 1) * length);
        }),
      ),
    );
    return this.local.mergeTotals(totals, partials);
  }

  private shareOf(subset: Subset): Subset {
    return this.shares.get(subset) as Subset;
  }

  /** The sources that this part has, after their mirrors have got what the expressions read of them but the id. */
  private mirrored(
    sources: Subset,
    where: Expr | undefined,
    folds: readonly Fold[],
    own: Own,
  ): Promise<Subset> {
    const { vertices } = this.local;
    const read = [where, ...folds.flatMap(({ value, filter }) => [value, filter])].flatMap((expr) =>
      expr ? columnsOf(expr).map(({ index }) => index) : [],
    );
    const planes = vertices.types.flatMap((type, column) => {
      const length = column > 0 && read.includes(column) ? layoutOf([type]).planes : 0;
      return Array.from({ length }, (_, plane) => vertices.layout.firstPlanes[column] + plane);
    });
    return this.watch('mirrors', () =>
      updateMirrors(this.built, vertices, this.shareOf(sources), planes, own),
    );
  }

  /** The subset of which `select` gives this part's members. */
  private selecting(from: Subset, select: (own: Own) => Promise<Subset>): Promise<Subset> {
    const { graph, vertexCount, entryCount } = this.built;
    return scoped(async (own) => {
      let share = emptySubset(graph);
      own({ release: () => share.buffer?.release() });
      let [size, edges] = [0, 0];
      if (from.size > 0) {
        const said = await this.together(async () => {
          const selected = await select(own);
          share.buffer?.release();
          share = selected;
          return [Uint32Array.of(share.size, share.edges ?? 0)];
        });
        for (const words of said.map(wordsOf)) [size, edges] = [size + words[0], edges + words[1]];
      }
      const form = isSparse(size + edges, vertexCount + entryCount) ? 'queue' : 'flags';
      const whole = { form, size, edges, buffer: share.buffer?.retain() } as Subset;
      this.shares.set(whole, share);
      return whole;
    });
  }

  /** Gives what `work` gave in each part. If an expression has failed in any, it throws in all. */
  private async together(work: () => Promise<readonly Uint32Array[]>): Promise<Buffer[]> {
    const { part } = this.built;
    const own = await work().then(
      (words) => Buffer.concat([Uint8Array.of(WORKED), ...words.map(bytesOf)]),
      (error: unknown) => {
        if (!(error instanceof RangeError)) throw error;
        return Buffer.concat([Uint8Array.of(FAILED), Buffer.from(error.message)]);
      },
    );
    const said = await part.exchange(Array<Uint8Array>(part.count).fill(own));
    const contents = said.map((bytes) => Buffer.from(bytes.subarray(1)));
    const failed = said.findIndex((bytes) => bytes[0] === FAILED);
    if (failed >= 0) throw new RangeError(contents[failed].toString());
    return contents;
  }
}
