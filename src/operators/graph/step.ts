import type { Own } from '../../compute/scope.js';
import { paddedToWords } from '../../compute/words.js';
import { valueWords } from '../../data/layout.js';
import { FIRST_FAILED_OUTCOME } from '../../expressions/wgsl/kernel.js';
import type { GpuBatch } from '../../gpu/batch.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import { WORKGROUP_SIZE, type Kernel } from '../../gpu/kernel.js';
import { PIECE_LENGTH, type Adjacency } from './adjacency.js';
import type { DeviceGraph } from './device-graph.js';
import { SIMD_WIDTH } from './group-size.js';
import { graphKernels } from './kernels.js';
import { finishKernel, stepKernel, type Assignment, type Fold, type StepSpec } from './step-kernels.js';
import { FACT_WORDS, flagsOf, newMarks, subsetOf, type Subset } from './subset.js';

const { commit } = graphKernels(['commit.wgsl'], ['commit']);

// As in step.wgsl and folding.wgsl.
const ITEM_KINDS = { all: 0, flags: 0, queue: 1, pieces: 2, runs: 3 } as const;
const HAS_MEMBERS = 1;
export const MARKS = 2;
const PUSHES = 4;
export const ONLY_MARKED = 8;
const FOLD_BYTES = 32;
export const STAGED_PLANES = 3;

interface Items {
  readonly form: keyof typeof ITEM_KINDS;
  readonly size: number;
  readonly buffer?: DeviceBuffer;
}

/** A kernel, and all that its dispatches within a step share. */
interface Launch {
  readonly kernel: Kernel;
  readonly membersAndLiterals: DeviceBuffer;
  readonly constants: Iterable<number>;
  readonly firstReason: number;
  readonly options: number;
  readonly adjacency: Adjacency;
  /** The staged results and then the partial folds, if it folds. */
  readonly staged?: DeviceBuffer;
}

type Where = StepSpec['where'];

/** The kernels of one call of a graph's function, which start from one subset and mark another. */
export class Step {
  private readonly marks: DeviceBuffer;
  private members: DeviceBuffer | undefined;
  private readonly reasons: string[] = [];
  private mayHaveFailed = false;

  constructor(
    private readonly graph: DeviceGraph,
    private readonly vertices: GpuBatch,
    private readonly groupSize: number | undefined,
    private readonly subset: Subset,
    private readonly own: Own,
  ) {
    this.marks = own(newMarks(graph));
    this.members = subset.form === 'flags' ? subset.buffer : undefined;
  }

  /** Marks the targets of the edges that pass. A queue pushes along its edges; else every vertex pulls. */
  reach(where: Where): void {
    const { graph, subset } = this;
    this.members ??= flagsOf(graph, subset, this.own);
    const pushes = subset.form === 'queue';
    const launch = this.prepare({ kind: 'reach', where }, pushes ? PUSHES : 0);
    this.walk({ ...launch, adjacency: pushes ? graph.outgoing : graph.incoming }, subset);
  }

  /** Folds the edges that pass into each of the targets, and gives the staged results. */
  pull(targets: Subset, where: Where, fold: Fold, options: number): DeviceBuffer {
    const { graph } = this;
    const { pieces, pieceCount } = graph.incoming;
    this.members ??= flagsOf(graph, this.subset, this.own);
    const launch = this.prepareFold({ kind: 'pull', where, fold }, options, pieceCount);
    this.walk(launch, targets);
    // This overwrites what the hubs staged as vertices without edges.
    this.dispatch(
      { ...launch, kernel: finishKernel(fold) },
      { form: 'pieces', size: pieceCount, buffer: pieces },
      SIMD_WIDTH,
    );
    return launch.staged;
  }

  commit(targets: Subset, staged: DeviceBuffer, column: number): void {
    const { vertices } = this;
    const { context } = this.graph;
    const type = vertices.types[column];
    const isQueue = targets.form === 'queue';
    const items = isQueue ? targets.size : this.graph.owned;
    const field = [vertices.columnStart(column), valueWords(type), Number(type.nullable)];
    const buffers = [vertices.words, isQueue ? targets.buffer : context.emptyBuffer, staged];
    context.dispatch(commit, buffers, [items, Number(isQueue), vertices.rows, ...field], items);
  }

  visit(where: Where, assignments: readonly Assignment[], options: number): void {
    this.dispatch(this.prepare({ kind: 'visit', where, assignments }, options), this.itemsOf(this.subset), 1);
  }

  /** Folds the subset's vertices, and stages the result as that of vertex 0. */
  total(fold: Fold): DeviceBuffer {
    const { launch, runs } = this.foldRuns(fold);
    return this.mergeRuns(launch, fold, runs);
  }

  /** The first half of `total`: a partial fold for each run of vertices. */
  partials(fold: Fold): Promise<Uint32Array> {
    const { launch, runs } = this.foldRuns(fold);
    const firstWord = STAGED_PLANES * this.vertices.rows;
    return this.graph.context.readLater([
      { buffer: launch.staged, firstWord, words: (FOLD_BYTES * runs) / 4 },
    ]);
  }

  /** Its second half, for one or more partial folds from anywhere. */
  merge(fold: Fold, partials: Uint8Array): DeviceBuffer {
    const runs = partials.length / FOLD_BYTES;
    const launch = this.prepareFold({ kind: 'total', fold }, 0, runs);
    this.graph.context.write(launch.staged, 4 * STAGED_PLANES * this.vertices.rows, partials);
    return this.mergeRuns(launch, fold, runs);
  }

  /** The vertices that were marked. It checks for failures too. */
  marked(): Promise<Subset> {
    return subsetOf(this.graph, this.marks, (facts) => this.throwIfFailed(facts));
  }

  /** Throws if an expression has failed. A round trip, unless none can have. */
  async check(): Promise<void> {
    if (!this.mayHaveFailed) return;
    this.throwIfFailed(
      await this.graph.context.read([{ buffer: this.marks, firstWord: 0, words: FACT_WORDS }]),
    );
  }

  private foldRuns(fold: Fold): { launch: Required<Launch>; runs: number } {
    const items = this.itemsOf(this.subset);
    const runs = Math.ceil(items.size / PIECE_LENGTH);
    const launch = this.prepareFold({ kind: 'total', fold }, 0, runs);
    this.dispatch(launch, items, SIMD_WIDTH, runs);
    return { launch, runs };
  }

  private mergeRuns(launch: Required<Launch>, fold: Fold, runs: number): DeviceBuffer {
    this.dispatch({ ...launch, kernel: finishKernel(fold) }, { form: 'runs', size: runs }, SIMD_WIDTH, 1);
    return launch.staged;
  }

  private throwIfFailed([, , outcome, hasOverflowed]: Uint32Array): void {
    this.mayHaveFailed = false;
    if (outcome !== 0) throw new RangeError(this.reasons[outcome - FIRST_FAILED_OUTCOME]);
    if (hasOverflowed) throw new RangeError('integer overflow in a sum');
  }

  private prepare(spec: Omit<StepSpec, 'vertexTypes' | 'edgeTypes'>, options: number): Launch {
    const { edgeTypes, incoming } = this.graph;
    const { kernel, constants } = stepKernel({ ...spec, vertexTypes: this.vertices.types, edgeTypes });
    const firstReason = this.reasons.length;
    this.reasons.push(...kernel.reasons);
    this.mayHaveFailed ||= kernel.reasons.length > 0;
    const membersAndLiterals = this.appendToMembers(kernel.literals);
    return { kernel, membersAndLiterals, constants, firstReason, options, adjacency: incoming };
  }

  private appendToMembers(literals: Uint32Array): DeviceBuffer {
    const { context } = this.graph;
    const members = this.members ?? context.emptyBuffer;
    if (literals.length === 0) return members;
    const both = this.own(context.allocate(members.bytes + literals.byteLength));
    context.write(both, members.bytes, literals);
    context.copy({ buffer: members, firstWord: 0, words: members.bytes / 4 }, both, 0);
    return both;
  }

  private prepareFold(
    spec: Pick<StepSpec, 'kind' | 'where'> & { readonly fold: Fold },
    options: number,
    partials: number,
  ): Required<Launch> {
    this.mayHaveFailed ||= spec.fold.reducer === 'sum' && spec.fold.value.type.kind !== 'float64';
    const bytes = 4 * STAGED_PLANES * this.vertices.rows + FOLD_BYTES * partials;
    return { ...this.prepare(spec, options), staged: this.own(this.graph.context.allocate(bytes)) };
  }

  private itemsOf(subset: Subset): Items {
    return subset.form === 'queue' ? subset : { form: 'all', size: this.graph.owned };
  }

  private walk(launch: Launch, vertices: Subset): void {
    const { groupSize, pieces, pieceCount } = launch.adjacency;
    this.dispatch(launch, this.itemsOf(vertices), this.groupSize ?? groupSize);
    this.dispatch(launch, { form: 'pieces', size: pieceCount, buffer: pieces }, SIMD_WIDTH);
  }

  private dispatch(launch: Launch, items: Items, groupSize: number, groups = items.size): void {
    const { vertices, members, marks } = this;
    const { context } = this.graph;
    const { offsets, entries } = launch.adjacency;
    const options = launch.options | (members ? HAS_MEMBERS : 0);
    const literalsAddress = paddedToWords(vertices.heap.bytes);
    const firstLiteralWord = (members?.bytes ?? 0) / 4;
    const work = [items.size, ITEM_KINDS[items.form], groupSize, vertices.rows];
    context.dispatch(
      launch.kernel,
      [
        vertices.words,
        vertices.heap,
        items.buffer ?? context.emptyBuffer,
        launch.membersAndLiterals,
        marks,
        offsets,
        entries,
        ...(launch.staged ? [launch.staged] : []),
      ],
      [...work, options, literalsAddress, launch.firstReason, firstLiteralWord, ...launch.constants],
      WORKGROUP_SIZE * Math.ceil(groups / Math.floor(WORKGROUP_SIZE / groupSize)),
    );
  }
}
