import type { Backend, Batch } from '../../compute/backend.js';
import { scoped, type Own } from '../../compute/scope.js';
import { GStreamError, hasCode, messageOf } from '../../data/errors.js';
import { isInHeap } from '../../data/layout.js';
import { checkOptionNames } from '../../data/option-names.js';
import type { RowShape, Type } from '../../data/schema.js';
import {
  describeType,
  withNullable,
  type ColumnType,
  type DataType,
  type RowType,
} from '../../data/types.js';
import { call } from '../../expressions/call.js';
import type { Expression, OfKind } from '../../expressions/expression.js';
import type { Kind, NullOf } from '../../expressions/kinds.js';
import { literal, type Expr } from '../../expressions/tree.js';
import { asGpuBatch } from '../../gpu/batch.js';
import type { GpuBackend } from '../../gpu/backend.js';
import { INT32 } from '../../operators/core/input-row.js';
import {
  buildGraph,
  UNWATCHED,
  type DeviceGraph,
  type Edges as DeviceEdges,
  type Watch,
} from '../../operators/graph/device-graph.js';
import { SIMD_WIDTH } from '../../operators/graph/group-size.js';
import { buildPart, type GraphPart } from '../../operators/graph/parts/graph-part.js';
import { idsAt } from '../../operators/graph/parts/ids-at.js';
import { PartTraversal } from '../../operators/graph/parts/part-traversal.js';
import { Traversal } from '../../operators/graph/traversal.js';
import { MAX_PARTS, type Failure } from '../../operators/parts/part.js';
import {
  oneAtATime,
  type Copy,
  type Division,
  type WindowLogic,
} from '../../operators/whole-window/window-logic.js';
import { invalidJob } from '../invalid-job.js';
import { RowReference, type Selection, type ShapeOf } from '../row-reference.js';
import { rowTypeOf } from '../steps/host.js';
import { rowOf } from '../steps/place.js';
import type { With } from '../steps/types.js';
import { WindowFunction } from '../steps/whole-window.js';
import { Graph, type GraphSteps } from './graph.js';
import { dryRun } from './dry-run.js';
import { VertexResults } from './results.js';
import type { Edges, IdOf, Vertex } from './types.js';
import { converted, FIXED_FIELDS } from './updates.js';

const ID_KINDS = ['int32', 'int64', 'string'];

export interface GraphOptions {
  /** If false, each edge also leads from its target to its source. Default: true. */
  readonly directed?: boolean;
  /** How many threads, from 1 to 32, share a vertex's edges. Default: chosen from each graph's degrees. */
  readonly groupSize?: number;
  /** Among how many tasks, up to 64, each graph's vertices are divided. The results are the same. Default: 1. */
  readonly parts?: number;
}

export interface GraphAlgorithm<Id, State extends RowShape, Edge extends RowShape, R> extends GraphOptions {
  /** Each vertex's fields. They start null if they can be, and else zero. */
  readonly state: Type<State>;
  /** The columns of the input, besides `source` and `target`, that the callbacks read. */
  readonly edge?: Type<Edge>;
  /**
   * Called for each window, and again on a replay. If it throws, the window is a bad record. It is also tried on
   * made-up sizes and totals when the job starts, to find its mistakes.
   */
  readonly run: (graph: Graph<Id, State, Edge>) => Promise<void>;
  /** The columns that follow `vertex` in each result. `idAt` turns an `index` into an id. Default: the state. */
  readonly result?: (
    vertex: Vertex<Id, State>,
    idAt: <K extends 'int32' | null>(index: OfKind<K>) => Expression<Extract<Id | NullOf<K>, Kind>>,
  ) => R;
}

/** For `apply`: makes a graph of each window's `source` and `target` columns, and gives a row for each vertex. */
export function graphAlgorithm<
  S extends Edges,
  State extends RowShape,
  Edge extends RowShape = Record<never, never>,
  R extends Selection = never,
>(
  algorithm: GraphAlgorithm<IdOf<S>, State, Edge, R>,
): WindowFunction<S, With<{ vertex: IdOf<S> }, [R] extends [never] ? State : ShapeOf<R>>> {
  checkOptionNames(
    algorithm,
    ['state', 'edge', 'run', 'result', 'directed', 'groupSize', 'parts'],
    'graphAlgorithm()',
  );
  const { run, directed = true, groupSize, parts = 1 } = algorithm;
  if (typeof run !== 'function') throw invalidJob('graphAlgorithm() needs run: async (graph) => { … }.');
  if (typeof directed !== 'boolean')
    throw invalidJob(`directed is true or false, not ${JSON.stringify(directed)}.`);
  if (groupSize !== undefined && !(Number.isInteger(groupSize) && groupSize >= 1 && groupSize <= SIMD_WIDTH))
    throw invalidJob(`groupSize must be a whole number from 1 to ${SIMD_WIDTH}, not ${String(groupSize)}.`);
  if (!Number.isInteger(parts) || parts < 1 || parts > MAX_PARTS)
    throw invalidJob(`parts must be a whole number from 1 to ${MAX_PARTS}, not ${String(parts)}.`);
  const state = fixedSizeRow(algorithm.state, "A graph's state");
  const taken = state.fields.find(({ name }) => FIXED_FIELDS.includes(name));
  if (taken) throw invalidJob(`Every vertex has a field "${taken.name}". Give the state's another name.`);
  const edge = algorithm.edge === undefined ? rowOf([]) : fixedSizeRow(algorithm.edge, "A graph's edge");
  const checked = {
    state,
    edge,
    directed,
    groupSize,
    parts,
    run: run as Checked['run'],
    result: algorithm.result,
  };
  return new WindowFunction((input) => new GraphLogic(checked, input));
}

interface Checked {
  readonly state: RowType;
  readonly edge: RowType;
  readonly directed: boolean;
  readonly groupSize: number | undefined;
  readonly parts: number;
  readonly run: (graph: unknown) => Promise<void>;
  readonly result: unknown;
}

function fixedSizeRow(type: unknown, what: string): RowType {
  const row = rowTypeOf(type, what);
  const unfit = row.fields.find((field) => field.type.kind === 'row' || isInHeap(field.type));
  if (!unfit) return row;
  throw invalidJob(
    `${what} holds numbers, booleans and timestamps, but "${unfit.name}" is ${describeType(unfit.type)}. To name a vertex, keep its index.`,
  );
}

/** An edge goes to the owner of its target. If it leads both ways it goes to both owners, but a loop only once. */
function copiesOf([source, target, ...columns]: readonly Expr[], isDirected: boolean): Copy[] {
  const forth = { values: [source, target, ...columns], by: [call('coalesce', target, source)] };
  const back = {
    values: [target, source, ...columns],
    by: [source],
    where: call('notEqual', source, target),
  };
  return isDirected ? [forth] : [forth, back];
}

function asNullable(value: Expr): Expr {
  const none = literal(null, withNullable(value.type, true));
  return value.type.nullable ? value : call('if', call('isNull', value), none, value);
}

/** @internal An algorithm, bound to the type of its input. */
export class GraphLogic implements WindowLogic {
  readonly ignoresOrder = true;
  readonly wgsl = '';
  readonly reads: WindowLogic['reads'];
  readonly rowType: RowType;
  /** The built-in algorithms add their options to its version. */
  division: Division | undefined;
  private readonly vertex: RowType;
  private readonly results: VertexResults;

  constructor(
    private readonly algorithm: Checked,
    input: RowType,
  ) {
    const row = new RowReference(input);
    const [source, target] = ['source', 'target'].map((name) => row.scalar(name, 'A graph'));
    if (source.type.kind !== target.type.kind || !ID_KINDS.includes(source.type.kind)) {
      throw invalidJob(
        `A graph's source and target must both be int32, int64 or string, but are ${describeType(source.type)} and ${describeType(target.type)}.`,
      );
    }
    const columns = algorithm.edge.fields.map(({ name, type }) =>
      converted(row.scalar(name, 'A graph'), type as ColumnType, `The edge's "${name}"`),
    );
    const { parts, directed, run, result } = algorithm;
    const areSwapped = parts > 1 && !directed && source.type.nullable !== target.type.nullable;
    this.reads = [...(areSwapped ? [source, target].map(asNullable) : [source, target]), ...columns];
    if (parts > 1) {
      this.division = {
        count: parts,
        version: [describeType(algorithm.state), String(run), String(result)].join('\n'),
        copies: copiesOf(this.reads, directed),
        apply: (rows, part, backend, own) =>
          this.applyTo(rows, backend, own, async (gpu, edges) => {
            const built = await buildPart(gpu, edges, part, own);
            return () => this.runOnPart(gpu, built);
          }),
      };
    }
    const id = withNullable(source.type, false) as DataType;
    const fixed = FIXED_FIELDS.map((name) => ({ name, type: name === 'id' ? id : INT32 }));
    this.vertex = rowOf([...fixed, ...algorithm.state.fields]);
    this.results = new VertexResults(this.vertex, algorithm.result);
    this.rowType = this.results.rowType;
  }

  compile(): Promise<void> {
    const { edge, run } = this.algorithm;
    return dryRun({ vertex: this.vertex, edge, run });
  }

  readonly apply = oneAtATime((rows, backend, own) =>
    this.applyTo(rows, backend, own, async (gpu, edges) => {
      const built = await buildGraph(gpu.context, edges, own);
      return () => this.runOn(gpu, built);
    }),
  );

  /** The caller releases the result. */
  runOn(backend: GpuBackend, built: DeviceGraph, watch = UNWATCHED): Promise<Batch> {
    return scoped(async (own) => {
      const traversal = this.traversalOf(built, own);
      await this.steer(traversal, watch, own);
      const { vertices } = traversal;
      const idsAt = (rows: Batch, column: number): Promise<Batch> =>
        backend.lookup(rows, column, own(backend.project(vertices, [0])));
      return this.results.of(backend, vertices, { size: vertices.rows, idsAt }, own);
    });
  }

  runOnPart(backend: GpuBackend, built: GraphPart, watch = UNWATCHED): Promise<Batch> {
    return scoped(async (own) => {
      const local = this.traversalOf(built.graph, own);
      await this.steer(new PartTraversal(built, local, watch), watch, own);
      const owned = own(backend.slice(local.vertices, 0, built.graph.owned));
      const directory = { size: built.vertexCount, idsAt: idsAt.bind(undefined, backend, built) };
      return this.results.of(backend, owned, directory, own);
    });
  }

  private traversalOf(graph: DeviceGraph, keep: Own): Traversal {
    const { state, groupSize } = this.algorithm;
    return new Traversal(
      graph,
      state.fields.map(({ type }) => type as ColumnType),
      groupSize,
      keep,
    );
  }

  private async steer(steps: GraphSteps, watch: Watch, keep: Own): Promise<void> {
    const { edge, run } = this.algorithm;
    const graph = new Graph(steps, this.vertex, edge, keep, watch);
    try {
      await run(graph);
    } finally {
      await graph.settle();
    }
  }

  /** `build` makes the graph, and gives what runs the algorithm on it. Only that can fail the window. */
  private async applyTo(
    rows: Batch,
    backend: Backend,
    own: Own,
    build: (gpu: GpuBackend, edges: DeviceEdges) => Promise<() => Promise<Batch>>,
  ): Promise<Batch | Failure> {
    const [ends, columns] = [[0, 1], [...this.reads.keys()].slice(2)].map((some) =>
      asGpuBatch(own(backend.project(rows, some))),
    );
    const gpu = backend as GpuBackend;
    const rethrow = (cause: unknown): never => {
      if (!hasCode(cause, 'LIMIT_EXCEEDED')) throw cause;
      throw new GStreamError(
        'LIMIT_EXCEEDED',
        `${this.division ? "A graph's part" : 'A graph'} of ${rows.rows} edges needs more than the GPU's largest buffer, of ${gpu.maxBufferBytes} bytes. Use more parts, shorter windows, a graph for each key, int32 ids, or fewer fields in state and edge.`,
        { cause },
      );
    };
    const run = await build(gpu, { ends, columns, isDirected: this.algorithm.directed }).catch(rethrow);
    return run().catch(async (error: unknown) => {
      if (error instanceof GStreamError) return rethrow(error);
      // The algorithm may have caught a fault of the device, which is no fault of the window.
      await backend.verify();
      return { failure: messageOf(error) };
    });
  }
}
