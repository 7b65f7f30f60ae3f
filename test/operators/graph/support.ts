import { scoped } from '../../../src/compute/scope.js';
import { tableFromRows } from '../../../src/data/table-builder.js';
import { tableToRows } from '../../../src/data/table.js';
import { plain } from '../../../src/data/types.js';
import type { GpuBackend } from '../../../src/gpu/backend.js';
import type { RowShape, WindowFunction } from '../../../src/index.js';
import { rowOf } from '../../../src/topology/steps/place.js';
import type { Edge } from './references.js';

const ID_KINDS = { number: 'int32', bigint: 'int64', string: 'string' };

/** Hands an algorithm one window, as its operator would. A bad window throws its reason. */
export function runGraph(backend: GpuBackend, algorithm: WindowFunction<never, RowShape>, edges: Edge[]) {
  const kind = ID_KINDS[typeof edges[0].source];
  const input = rowOf([
    { name: 'source', type: plain(kind) },
    { name: 'target', type: plain(kind, true) },
    { name: 'weight', type: plain('float64') },
  ]);
  return scoped(async (own) => {
    const logic = algorithm.logicFor(input, []);
    const values = edges.map(({ source, target, weight }) =>
      [source, target, weight].slice(0, logic.reads.length),
    );
    // A window is seldom at the start of its batch.
    const batch = own(
      backend.upload(
        tableFromRows(
          logic.reads.map(({ type }) => type),
          [values[0], ...values],
        ),
      ),
    );
    const rows = own(backend.slice(batch, 1, batch.rows));
    const found: Record<string, unknown>[] = [];
    for await (const result of logic.apply({
      backend,
      rows,
      starts: Uint32Array.of(0, rows.rows),
    } as never)) {
      if ('failure' in result) throw new Error(`Bad window: ${result.failure}`);
      for (const row of tableToRows(await backend.read(result.batch)))
        found.push(Object.fromEntries(logic.rowType.fields.map(({ name }, column) => [name, row[column]])));
    }
    return found;
  });
}

export function edgesOf(...list: [number, number | null, number?][]): Edge[] {
  return list.map(([source, target, weight = 1]) => ({ source, target, weight }));
}
