import { scoped, type Own } from '../../../compute/scope.js';
import { bytesOf } from '../../../compute/words.js';
import { allOrFirstFault } from '../../../data/attempts.js';
import type { GpuBatch } from '../../../gpu/batch.js';
import type { DeviceBuffer } from '../../../gpu/buffer-pool.js';
import { exclusiveScan, readTotal } from '../../../gpu/primitives/scan.js';
import { graphKernels } from '../kernels.js';
import { FACT_WORDS, flagsOf, newMarks, subsetOf, type Subset } from '../subset.js';
import type { Border, GraphPart } from './graph-part.js';

const KERNELS = graphKernels(['parts/mirrors.wgsl', 'marks.wgsl'], ['find_members', 'pack', 'unpack']);

/**
 * Copies some planes of a subset's vertices to their mirrors, in one superstep. It gives the subset with the mirrors
 * of the other parts' members, for the scope of `keep`. A vertex is sent once to a part, however many edges lead there.
 */
export function updateMirrors(
  { part, graph, borders }: GraphPart,
  vertices: GpuBatch,
  subset: Subset,
  planes: readonly number[],
  keep: Own,
): Promise<Subset> {
  const { context } = graph;
  const placeWords = subset.form === 'all' ? 0 : 1;
  const recordWords = placeWords + planes.length;
  const paramsFor = (items: number, firstMirror = 0): number[] => [
    ...[items, vertices.rows, placeWords, planes.length, firstMirror, 0, 0, 0],
    ...planes,
  ];

  const pack = (marks: DeviceBuffer, { mirrored: { words, rows } }: Border): Promise<Uint8Array> =>
    scoped(async (own) => {
      if (rows === 0) return new Uint8Array();
      const inputs = [vertices.words, words];
      let [membersBefore, records] = [context.emptyBuffer, rows];
      if (placeWords > 0) {
        const found = own(context.allocate(4 * rows));
        context.dispatch(
          KERNELS.find_members,
          [...inputs, membersBefore, marks, found],
          paramsFor(rows),
          rows,
        );
        membersBefore = own(exclusiveScan(context, found, rows));
        records = await readTotal(context, membersBefore, rows);
      }
      if (records === 0) return new Uint8Array();
      const buffer = own(context.allocate(4 * recordWords * records));
      context.dispatch(KERNELS.pack, [...inputs, membersBefore, marks, buffer], paramsFor(rows), rows);
      return bytesOf(await context.read([{ buffer, firstWord: 0, words: recordWords * records }]));
    });

  return scoped(async (own) => {
    if (recordWords === 0) return subset;
    const marks = own(newMarks(graph));
    const flags = flagsOf(graph, subset, own);
    const words = Math.ceil(graph.owned / 32);
    if (flags) context.copy({ buffer: flags, firstWord: FACT_WORDS, words }, marks, FACT_WORDS);
    const incoming = await part.exchange(await allOrFirstFault(borders.map((border) => pack(marks, border))));
    const unused = own(context.allocate(0));
    for (const [other, message] of incoming.entries()) {
      const records = message.length / (4 * recordWords);
      if (records === 0) continue;
      const buffers = [vertices.words, own(context.upload(message)), context.emptyBuffer, marks, unused];
      context.dispatch(KERNELS.unpack, buffers, paramsFor(records, borders[other].firstMirror), records);
    }
    if (!flags) return subset;
    const withMirrors = await subsetOf(graph, marks, () => undefined);
    if (withMirrors.buffer) keep(withMirrors.buffer);
    return withMirrors;
  });
}
