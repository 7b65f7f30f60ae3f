import type { Backend, Batch } from '../../../compute/backend.js';
import { scoped } from '../../../compute/scope.js';
import { call } from '../../../expressions/call.js';
import { literal } from '../../../expressions/tree.js';
import { Frame } from '../../core/frame.js';
import type { GraphPart } from './graph-part.js';
import { exchangeRows } from './messages.js';

/** Appends the ids of the vertices whose indexes are in a column, whichever parts own them. Two supersteps. */
export function idsAt(
  backend: Backend,
  { part, graph }: GraphPart,
  batch: Batch,
  column: number,
): Promise<Batch> {
  return scoped(async (own) => {
    const names = batch.types.map((_, at) => (at === column ? 'wanted' : `column_${at}`));
    const rows = new Frame(backend, own, batch, names);
    const owned = new Frame(backend, own, graph.vertices, ['id', 'index']).slice(0, graph.owned);
    const wanted = (await rows.aggregate(['wanted'], {})).sort('wanted');
    const answers: Frame[] = [];
    for (const asked of await exchangeRows(part, wanted)) {
      const ranges = owned
        .search(asked, [['index', 'wanted']], 'left', 'start')
        .search(asked, [['index', 'wanted']], 'right', 'end');
      answers.push(
        await ranges.compute(({ start, end }) => ({ where: [call('less', start, end)], keep: owned.names })),
      );
    }
    const [first, ...others] = await exchangeRows(part, answers);
    const known = (await first.concat(...others)).sort('index');
    const placed = await rows
      .search(known, [['wanted', 'index']], 'left', 'at')
      .compute(({ wanted, at }) => ({
        set: {
          at: wanted.type.nullable ? call('if', call('isNull', wanted), literal(null, wanted.type), at) : at,
        },
      }));
    const found = (await placed.lookup('at', known.pick(['id']))).pick([...names, 'id']);
    return backend.slice(found.batch, 0, found.rows);
  });
}
