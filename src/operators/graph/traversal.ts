import { scoped, type Own } from '../../compute/scope.js';
import { layoutOf } from '../../data/layout.js';
import { columnReader } from '../../data/table.js';
import { withNullable, type ColumnType, type Value } from '../../data/types.js';
import type { Expr } from '../../expressions/tree.js';
import { GpuBatch } from '../../gpu/batch.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import { INT32 } from '../core/input-row.js';
import type { DeviceGraph } from './device-graph.js';
import type { Assignment, Fold } from './step-kernels.js';
import { MARKS, ONLY_MARKED, STAGED_PLANES, Step } from './step.js';
import { emptySubset, type Subset } from './subset.js';

/** A fold of the edges into a vertex, and the column that gets its result. */
export interface FoldInto extends Fold {
  readonly column: number;
}

/**
 * Values for a graph's vertices, and the four functions that change them. Every expression of a call sees the
 * values from before it. One that fails makes the call throw a RangeError.
 */
export class Traversal {
  /** The id, the index, the out-degree, the in-degree, then the state, which starts null or zero. */
  readonly vertices: GpuBatch;
  readonly all: Subset;

  /** The vertices go to `keep`. Without a `groupSize`, each direction has the one that suits its degrees. */
  constructor(
    readonly graph: DeviceGraph,
    stateTypes: readonly ColumnType[],
    private readonly groupSize: number | undefined,
    keep: Own,
  ) {
    const { context, vertices: named, outgoing, incoming } = graph;
    const { rows, heap } = named;
    const types = [...named.types, INT32, INT32, ...stateTypes];
    const words = keep(context.allocateZeroed(4 * layoutOf(types).planes * rows));
    this.vertices = keep(new GpuBatch(context, types, rows, { words, stride: rows, firstRow: 0, heap }));
    this.all = { form: 'all', size: graph.owned };
    context.copy({ buffer: named.words, firstWord: 0, words: named.layout.planes * rows }, words, 0);
    for (const [side, { degrees }] of [outgoing, incoming].entries())
      context.copy(
        { buffer: degrees, firstWord: 0, words: rows },
        words,
        (named.layout.planes + side) * rows,
      );
  }

  async edgeFilter(sources: Subset, where: Expr | undefined, folds: readonly FoldInto[]): Promise<Subset> {
    if (sources.size === 0) return emptySubset(this.graph);
    return this.step(sources, async (step, own) => {
      if (sources.form !== 'queue' && folds.length > 0) {
        this.gather(step, this.all, where, folds, MARKS);
        return step.marked();
      }
      step.reach(where);
      const targets = await step.marked();
      if (targets.buffer) own(targets.buffer);
      if (targets.size > 0) this.gather(step, targets, where, folds, ONLY_MARKED);
      await step.check();
      targets.buffer?.retain();
      return targets;
    });
  }

  async edgeMap(sources: Subset, folds: readonly FoldInto[]): Promise<void> {
    if (sources.form === 'queue') return (await this.edgeFilter(sources, undefined, folds)).buffer?.release();
    if (sources.size === 0) return;
    await this.step(sources, (step) => {
      this.gather(step, this.all, undefined, folds, 0);
      return step.check();
    });
  }

  async vertexFilter(subset: Subset, where: Expr, assignments: readonly Assignment[]): Promise<Subset> {
    if (subset.size === 0) return emptySubset(this.graph);
    return this.step(subset, (step) => {
      step.visit(where, assignments, MARKS);
      return step.marked();
    });
  }

  /** Gives the result of each total, or null where there was nothing to fold. */
  async vertexMap(
    subset: Subset,
    assignments: readonly Assignment[],
    totals: readonly Fold[],
  ): Promise<Value[]> {
    if (subset.size === 0) return totals.map(() => null);
    return this.step(subset, async (step) => {
      const staged = totals.map((fold) => step.total(fold));
      if (assignments.length > 0) step.visit(undefined, assignments, 0);
      return this.readTotals(step, totals, staged);
    });
  }

  /** As `vertexMap`, for one part of a graph: it gives each total's partial folds, for `mergeTotals`. */
  async partialTotals(
    subset: Subset,
    assignments: readonly Assignment[],
    totals: readonly Fold[],
  ): Promise<Uint32Array[]> {
    if (subset.size === 0) return [];
    return this.step(subset, async (step) => {
      const partials = totals.map((fold) => step.partials(fold));
      if (assignments.length > 0) step.visit(undefined, assignments, 0);
      return (await Promise.all([Promise.all(partials), step.check()]))[0];
    });
  }

  async mergeTotals(totals: readonly Fold[], partials: readonly Uint8Array[]): Promise<Value[]> {
    if (totals.length === 0) return [];
    return this.step(this.all, (step) => {
      const staged = totals.map((fold, index) => step.merge(fold, partials[index]));
      return this.readTotals(step, totals, staged);
    });
  }

  private step<T>(subset: Subset, work: (step: Step, own: Own) => Promise<T>): Promise<T> {
    return scoped((own) => work(new Step(this.graph, this.vertices, this.groupSize, subset, own), own));
  }

  private gather(
    step: Step,
    targets: Subset,
    where: Expr | undefined,
    folds: readonly FoldInto[],
    options: number,
  ): void {
    const staged = folds.map((fold) => step.pull(targets, where, fold, options));
    folds.forEach(({ column }, index) => step.commit(targets, staged[index], column));
  }

  private async readTotals(
    step: Step,
    totals: readonly Fold[],
    staged: readonly DeviceBuffer[],
  ): Promise<Value[]> {
    const values = totals.map(({ value }, index) => this.readTotal(staged[index], value.type));
    return (await Promise.all([Promise.all(values), step.check()]))[0];
  }

  private async readTotal(buffer: DeviceBuffer, type: ColumnType): Promise<Value> {
    const planes = Array.from({ length: STAGED_PLANES }, (_, plane) => plane * this.vertices.rows);
    const words = await this.graph.context.readLater(
      planes.map((firstWord) => ({ buffer, firstWord, words: 1 })),
    );
    if (words[STAGED_PLANES - 1] === 0) return null;
    return columnReader({ types: [withNullable(type, false)], rows: 1, words, heap: new Uint8Array() }, 0)(0);
  }
}
