import { call } from '../../expressions/call.js';
import { literal } from '../../expressions/tree.js';
import { plain } from '../../data/types.js';
import type { Frame } from './frame.js';

/**
 * Appends the other columns of the row of `others` that agrees in `by`, nulls included; there may be at most one. A row
 * with no match is dropped, or in a left join gets nulls.
 */
export async function joined(
  rows: Frame,
  others: Frame,
  by: readonly string[],
  type: 'inner' | 'left' = 'inner',
): Promise<Frame> {
  const sorted = others.sort(...by);
  const placed = rows.search(sorted, by, 'left', 'match_from').search(sorted, by, 'right', 'match_to');
  const found = await placed.compute(({ match_from, match_to }) => {
    const isFound = call('less', match_from, match_to);
    const match =
      type === 'left' ? call('if', isFound, match_from, literal(null, plain('int32', true))) : match_from;
    return { where: type === 'left' ? [] : [isFound], set: { match }, keep: [...rows.names, 'match'] };
  });
  const added = others.names.filter((name) => !by.includes(name));
  if (added.length === 0) return found.pick(rows.names);
  return (await found.lookup('match', sorted.pick(added))).pick([...rows.names, ...added]);
}
