import { scoped, type Own } from '../../compute/scope.js';
import { call } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import { HASH } from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import { int32 } from '../core/input-row.js';
import { hashesPerPart } from '../parts/part.js';
import type { Problem } from '../parts/solver.js';
import { firedRows, startsOf, type Application } from './apply.js';
import type { Copy, Division } from './window-logic.js';

/** The number of the part that some values belong to. */
export function partOf(values: readonly Expr[], count: number): Expr {
  return call('modulo', call('keyHash', ...values), int32(count));
}

/** The key hash that takes a copy to its part: as a row, or else as a marker. */
export function hashOfCopy({ by, where }: Copy, count: number): Expr {
  const hash = call('multiply', partOf(by, count), int32(hashesPerPart(count)));
  return where ? call('add', hash, call('if', where, int32(0), int32(1))) : hash;
}

/** A marker for every part of each window among some rows, as a part must take its steps even if it has no rows. */
export async function markersOf(rows: Frame, window: readonly string[], count: number): Promise<Frame> {
  const firsts = await rows.pick(window).number('row').aggregate(window, { row: 'min' });
  const counted = await firsts.compute(() => ({ set: { parts: int32(count) }, keep: ['row', 'parts'] }));
  const copies = await (await counted.expandAll('parts', 'part')).lookup('row', rows);
  return copies.compute(({ part }) => ({
    set: { [HASH]: call('add', call('multiply', part, int32(hashesPerPart(count))), int32(1)) },
    keep: rows.names,
  }));
}

/** The windows among one part's due rows and markers. */
export function problemsOf(
  due: Frame,
  application: Omit<Application, 'logic' | 'maxRows'>,
  division: Division,
  instantsOf: (heads: Frame) => Promise<number[]>,
  keep: Own,
): Promise<Problem[]> {
  const { head, sequence, payload } = application;
  return scoped(async (own) => {
    const hashOfPart = (hash: Expr): Expr =>
      call('subtract', hash, call('modulo', hash, int32(hashesPerPart(division.count))));
    const found = await due.within(own).aggregate(head, {});
    const merged = await found.compute((cells) => ({ set: { [HASH]: hashOfPart(cells[HASH]) } }));
    const heads = (await merged.aggregate(head, {})).within(keep).sort(...head);
    const order = [...(heads.rows > 1 ? head : []), ...sequence];
    const unsorted = await due.within(own).compute((cells) => ({
      where: [call('equal', cells[HASH], hashOfPart(cells[HASH]))],
      keep: [...order, ...payload],
    }));
    const sorted = order.length > 0 ? unsorted.sort(...order) : unsorted;
    const starts = await startsOf(heads.within(own), sorted, head);
    const rows = sorted
      .pick([...sequence, ...payload])
      .within(keep)
      .slice(0, sorted.rows);
    return (await instantsOf(heads.within(own))).map((instant, window): Problem => ({
      instant,
      solve: async (part, ownStep) => {
        const share = rows.within(ownStep).slice(starts[window], starts[window + 1]);
        const [values, positions] = [payload, sequence].map((names) => share.pick(names).batch);
        const result = await division.apply(values, part, due.backend, ownStep, positions);
        if ('failure' in result) return result;
        return firedRows({ batch: ownStep(result), window }, heads.within(ownStep), application);
      },
      report: (failure, ownStep) => firedRows({ ...failure, window }, heads.within(ownStep), application),
    }));
  });
}
