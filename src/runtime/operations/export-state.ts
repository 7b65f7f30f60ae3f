import { scoped } from '../../compute/scope.js';
import { movedBack } from '../../operators/core/arrivals.js';
import { firedAhead, type FiredRange } from '../../operators/core/fired-ranges.js';
import { Frame } from '../../operators/core/frame.js';
import type { KeyedOperator } from '../../operators/core/keyed-operator.js';
import { namesOf } from '../../operators/ordered/keyed-rows.js';
import { encodeBlock } from '../../state/block.js';
import type { Saved } from './savepoint-file.js';

/** One task's part of a savepoint: its fired ranges, then its rows. Together they bring a new operator to the same point. */
export async function* exportState(id: string, operator: KeyedOperator): AsyncIterable<Saved> {
  const { plan, start, cursor, shards } = operator;
  const { backend } = start.memory;
  const shift = shiftOf(operator);
  const compaction = { doneThrough: operator.neededAfter, clockMs: cursor.done.clockMs, isWhole: false };
  yield {
    operator: id,
    firedRanges: firedRangesOf(operator).map((fired) => ({
      ...fired,
      doneThrough: fired.doneThrough - shift,
    })),
  };
  for (const [input, stored] of plan.tables.entries()) {
    for (const run of shards[input].flatMap(({ runs }) => runs)) {
      const table = await scoped(async (own) => {
        const rows = new Frame(backend, own, own(await run.load()), namesOf(stored.columns));
        const kept = (await stored.compact(rows, compaction)).pick(rows.names);
        return (shift > 0 ? await movedBack(kept, shift) : kept).read();
      });
      if (table.rows > 0) yield { operator: id, input, block: encodeBlock(table) };
    }
  }
}

/** The first covers all the task's keys, and is the lowest. */
function firedRangesOf({
  plan,
  start: { range, firedRanges },
  cursor: { done, round, retention },
}: KeyedOperator): FiredRange[] {
  const expires = plan.tables.some(({ expiresAfterMs }) => expiresAfterMs !== undefined);
  const rangeAt = ({ at, clockMs }: typeof done, to: number): FiredRange => ({
    from: range.from,
    to,
    doneThrough: at,
    ...(expires && { clockMs }),
    ...(retention && { retention }),
  });
  const reached = round ? [rangeAt(round.target, round.hash)] : [];
  return [rangeAt(done, range.to), ...reached, ...firedAhead(firedRanges, range, done.at)];
}

/** A new shuffle counts positions from 0, so an export moves this one's back until all are negative. */
function shiftOf({ plan, shards, cursor: { done, round } }: KeyedOperator): number {
  if (plan.clock === 'event') return 0;
  const runs = shards.flat().flatMap((shard) => shard.runs);
  const reached = Math.max(-1, (round?.target ?? done).at);
  return runs.reduce((last, run) => Math.max(last, run.due.lastDueMs), reached) + 1;
}
