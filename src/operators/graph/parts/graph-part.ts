import { scoped, type Own } from '../../../compute/scope.js';
import { bytesOf } from '../../../compute/words.js';
import { layoutOf } from '../../../data/layout.js';
import { call } from '../../../expressions/call.js';
import type { GpuBackend } from '../../../gpu/backend.js';
import { asGpuBatch, type GpuBatch } from '../../../gpu/batch.js';
import type { GpuContext } from '../../../gpu/context.js';
import { Frame } from '../../core/frame.js';
import { int32 } from '../../core/input-row.js';
import type { Part } from '../../parts/part.js';
import { partOf } from '../../whole-window/in-parts.js';
import { listEdges } from '../adjacency.js';
import { makeDense, renumberEnds } from '../dense-ids.js';
import type { DeviceGraph, Edges } from '../device-graph.js';
import { exchangeRows, wordsOf } from './messages.js';

/*
 * A vertex is *owned* by the part that its id hashes to, and an edge lies with the owner of its target. So a part
 * folds all the edges into its own vertices by itself. For each source that it does not own it has a *mirror*, which
 * gets the values that a step reads.
 *
 *   part 0 of 3:  | owned | mirrors of part 1's | mirrors of part 2's | a spare |    each in order of id
 *
 * The spare vertex has no edges and is in no subset. With it, no part's buffers are empty.
 */

/** What this part shares with another. */
export interface Border {
  /** This part's mirrors of the other's vertices. */
  readonly firstMirror: number;
  readonly mirrors: number;
  /** One tight column: the vertices of this part that the other has mirrors of, in its order. */
  readonly mirrored: GpuBatch;
}

export interface GraphPart {
  readonly part: Part;
  readonly graph: DeviceGraph;
  /** By part. That with itself is empty. */
  readonly borders: readonly Border[];
  /** Of the whole graph. */
  readonly vertexCount: number;
  readonly entryCount: number;
}

/** As `buildGraph`, from the directed edges that lead to this part's vertices. Three supersteps. */
export function buildPart(
  backend: GpuBackend,
  { ends, columns }: Omit<Edges, 'isDirected'>,
  part: Part,
  keep: Own,
): Promise<GraphPart> {
  const { context } = backend;
  return scoped(async (own) => {
    const dense = await makeDense(context, ends, own);
    const named = new Frame(backend, own, dense.ids, ['id']);
    const { vertices, ...shape } = await findVertices(named, part, keep);
    await scoped(async (ownHere) => {
      const numbers = await numbersOf(named.within(ownHere), vertices.within(ownHere));
      renumberEnds(context, dense.ends, ends.rows, asGpuBatch(numbers.batch).words);
    });
    const list = { ends: dense.ends, vertices: vertices.rows, columns };
    const graph: DeviceGraph = {
      context,
      vertices: asGpuBatch(vertices.batch),
      owned: shape.owned,
      edgeTypes: columns.types,
      outgoing: await listEdges(context, list, 'source', keep),
      incoming: await listEdges(context, list, 'target', keep),
    };
    const entryCount = await sumDegrees(context, graph, shape.borders, part);
    return { part, graph, borders: shape.borders, vertexCount: shape.vertexCount, entryCount };
  });
}

/** Tells the owners which ids this part's edges name, and so learns its own vertices. */
function findVertices(
  named: Frame,
  part: Part,
  keep: Own,
): Promise<Pick<GraphPart, 'borders' | 'vertexCount'> & { vertices: Frame; owned: number }> {
  return scoped(async (own) => {
    const byOwner = await splitByOwner(named.within(own), part.count);
    const heard = await exchangeRows(part, byOwner);
    const ids = (await (await heard[0].concat(...heard.slice(1))).aggregate(['id'], {})).sort('id');
    const { indexed, vertexCount } = await withIndexes(ids, part);
    const unlessSelf = (frame: Frame, other: number): Frame =>
      other === part.index ? frame.slice(0, 0) : frame;
    const mirrors = byOwner.map(unlessSelf);
    const { types } = ids.batch;
    const words = new Uint32Array(layoutOf(types).planes);
    const spare = ids.upload({ types, rows: 1, words, heap: new Uint8Array() }, ids.names);
    const others = (await mirrors[0].concat(...mirrors.slice(1), spare)).number('index');
    const borders: Border[] = [];
    let firstMirror = ids.rows;
    for (const [other, theirs] of heard.map(unlessSelf).entries()) {
      const places = theirs.search(ids, ['id'], 'left', 'vertex').pick(['vertex']);
      const mirrored = keep(asGpuBatch(await ids.backend.concat([places.batch])));
      borders.push({ firstMirror, mirrors: mirrors[other].rows, mirrored });
      firstMirror += mirrors[other].rows;
    }
    return { vertices: await indexed.within(keep).concat(others), owned: ids.rows, borders, vertexCount };
  });
}

async function splitByOwner(ids: Frame, count: number): Promise<Frame[]> {
  const owned = await ids.compute(({ id }) => ({ set: { owner: partOf([id], count) } }));
  const boundaries = Array.from({ length: count - 1 }, (_, owner) => owner + 1);
  const { batch, counts } = await ids.backend.partition(owned.batch, 1, boundaries);
  const inOrder = owned.derive(batch).pick(['id']);
  let end = 0;
  return counts.map((rows) => inOrder.slice(end, (end += rows)));
}

/** A vertex's index is the number of smaller ids in all the parts. */
async function withIndexes(ids: Frame, part: Part): Promise<{ indexed: Frame; vertexCount: number }> {
  let indexed = await ids.compute(() => ({ set: { index: int32(0) } }));
  let vertexCount = 0;
  for (const theirs of await exchangeRows(part, ids)) {
    indexed = await indexed.search(theirs, ['id'], 'left', 'smaller').compute(({ index, smaller }) => ({
      set: { index: call('add', index, smaller) },
      keep: ['id', 'index'],
    }));
    vertexCount += theirs.rows;
  }
  return { indexed, vertexCount };
}

/** One tight column: where each of the ids is among the vertices. */
async function numbersOf(ids: Frame, vertices: Frame): Promise<Frame> {
  const numbered = vertices
    .slice(0, vertices.rows - 1)
    .pick(['id'])
    .number('number');
  const sorted = numbered.sort('id');
  const found = await ids.search(sorted, ['id'], 'left', 'at').lookup('at', sorted.pick(['number']));
  return found.pick(['number']).concat();
}

/** Adds the edges out of a vertex's mirrors to its out-degree. Gives how many edges all the parts have. */
async function sumDegrees(
  context: GpuContext,
  { vertices, owned, outgoing }: DeviceGraph,
  borders: readonly Border[],
  part: Part,
): Promise<number> {
  const degrees = await context.read([{ buffer: outgoing.degrees, firstWord: 0, words: vertices.rows }]);
  const incoming = await part.exchange(
    borders.map(({ firstMirror, mirrors }) =>
      Buffer.concat(
        [Uint32Array.of(outgoing.entryCount), degrees.subarray(firstMirror, firstMirror + mirrors)].map(
          bytesOf,
        ),
      ),
    ),
  );
  let entryCount = 0;
  for (const [other, { mirrored }] of borders.entries()) {
    const theirs = wordsOf(incoming[other]);
    const places = await context.read([{ buffer: mirrored.words, firstWord: 0, words: mirrored.rows }]);
    for (let at = 0; at < places.length; at++) degrees[places[at]] += theirs[1 + at];
    entryCount += theirs[0];
  }
  context.write(outgoing.degrees, 0, degrees.subarray(0, owned));
  return entryCount;
}
