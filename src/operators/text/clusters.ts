import type { Batch } from '../../compute/backend.js';
import type { Own } from '../../compute/scope.js';
import type { Table } from '../../data/table.js';
import { plain, type RowType } from '../../data/types.js';
import type { GpuBackend } from '../../gpu/backend.js';
import { asGpuBatch } from '../../gpu/batch.js';
import { zip } from '../../gpu/primitives/copy-columns.js';
import { resultRow } from '../ordered/fields.js';
import { oneAtATime, type Division, type WindowLogic } from '../whole-window/window-logic.js';
import { documentsOf } from './documents.js';
import { flock, PLANE, tooManyDocuments, type Flight, type Landing } from './flock.js';
import { gatherSignatures } from './gather-signatures.js';
import { labelFlocks, NO_CLUSTER } from './labels.js';
import { findPostings } from './postings.js';
import { signaturesOf } from './signatures.js';

const ADDED = [
  { name: 'cluster', type: plain('int32', true) },
  { name: 'x', type: plain('float32') },
  { name: 'y', type: plain('float32') },
];

/** The columns of `ADDED`, for the boids with some `numbers`, or else for all. */
export function clusterTable(landing: Landing, numbers?: Uint32Array): Table {
  const labels = labelFlocks(landing);
  const rows = (numbers ?? labels).length;
  const words = new Uint32Array(4 * rows);
  const floats = new Float32Array(words.buffer);
  for (let row = 0; row < rows; row++) {
    const boid = numbers ? numbers[row] : row;
    words[row] = labels[boid] === NO_CLUSTER ? 0 : labels[boid];
    words[rows + row] = labels[boid] === NO_CLUSTER ? 0 : 1;
    floats[2 * rows + row] = (landing.places[boid] & 0xffff) / PLANE;
    floats[3 * rows + row] = (landing.places[boid] >>> 16) / PLANE;
  }
  return { types: ADDED.map(({ type }) => type), rows, words, heap: new Uint8Array() };
}

/** A row for each document: its columns, less the keys, then `ADDED`. */
export function clusterLogic(
  input: RowType,
  keys: readonly string[],
  text: string,
  flight: Flight,
  parts = 1,
): WindowLogic {
  const { reads, fields, carried } = documentsOf(input, text, keys);

  const withColumns = async (gpu: GpuBackend, documents: Batch, added: Table, own: Own): Promise<Batch> =>
    carried.length === 0
      ? gpu.upload(added)
      : zip(gpu.context, own(gpu.project(documents, carried)), own(gpu.upload(added)));

  const division: Division = {
    count: parts,
    version: `clusterDocuments(${flight.similarity}, ${flight.steps})`,
    async apply(documents, part, backend, own, positions) {
      const gpu = backend as GpuBackend;
      const gathered = await gatherSignatures(gpu, part, documents, positions);
      if ('failure' in gathered) return gathered;
      const landing = await flock(gpu.context, own(gathered.signatures), gathered.inWindow, flight, part);
      return withColumns(gpu, documents, clusterTable(landing, gathered.numbers), own);
    },
  };

  return {
    reads,
    rowType: resultRow('clusterDocuments()', [...fields, ...ADDED]),
    wgsl: '',
    division: parts > 1 ? division : undefined,
    apply: oneAtATime(async (documents, backend, own) => {
      const { rows } = documents;
      const failure = tooManyDocuments(rows);
      if (failure) return failure;
      const gpu = backend as GpuBackend;
      const postings = own(await findPostings(gpu.context, asGpuBatch(documents)));
      const landing = await flock(gpu.context, own(signaturesOf(gpu.context, postings, rows)), rows, flight);
      return withColumns(gpu, documents, clusterTable(landing), own);
    }),
  };
}
