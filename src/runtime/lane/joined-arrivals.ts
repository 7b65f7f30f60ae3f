import type { Arrival } from '../../operators/core/arrivals.js';
import type { ColumnType } from '../../data/types.js';
import { joinBlocks, type CheckedBlock } from '../../state/block.js';
import { groupsWithin } from '../../state/groups-within.js';

export type FetchedBlock = CheckedBlock & Pick<Arrival, 'input' | 'position' | 'clockMs'>;

/**
 * Decodes the blocks of one fetch into as few tables as `maxBytes` allows. Each table becomes a run, and every run
 * costs an upload, an object in Redis and a few dispatches in each firing that reads it.
 */
export function joinedArrivals(
  blocks: readonly FetchedBlock[],
  typesByInput: readonly (readonly ColumnType[])[],
  maxBytes: number,
): Arrival[] {
  return typesByInput.flatMap((types, input) => {
    const own = blocks.filter((block) => block.input === input);
    return [...groupsWithin(own, maxBytes, ({ bytes }) => bytes.length)].flatMap((group) => {
      const table = joinBlocks(group, types);
      let end = 0;
      return group.map(({ rows, position, clockMs }) => {
        const share = { start: end, end: (end += rows) };
        return { input, table, share, position, clockMs };
      });
    });
  });
}
