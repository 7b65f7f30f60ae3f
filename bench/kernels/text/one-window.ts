import type { Backend } from '../../../src/compute/backend.js';
import type { WindowLogic } from '../../../src/operators/whole-window/window-logic.js';
import type { Work } from '../on-table.js';

/** Some columns of the results for one window. */
export function asOneWindow(backend: Backend, logic: WindowLogic, columns: readonly number[]): Work {
  return async (rows, own) => {
    const results = logic.apply({
      backend,
      rows,
      starts: Uint32Array.of(0, rows.rows),
      maxRows: Infinity,
      windowOfRow: () => {
        throw new Error('There is only one window.');
      },
    });
    for await (const result of results)
      if ('batch' in result) return own(backend.project(result.batch, columns));
    throw new Error('The window gave no rows.');
  };
}
