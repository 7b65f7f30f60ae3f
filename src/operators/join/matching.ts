import { call } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import { nullOf } from '../aggregate/folds.js';
import { HASH, type Firing } from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import { INT32, int32 } from '../core/input-row.js';
import { COUNT, findCandidates, IS_LEFT, OWN_ROW, sortSides, type Sides } from './candidates.js';
import { ROW_OF, type Payload } from './columns.js';
import { DUE, type JoinLayout } from './layout.js';
import { OTHER, SIDES, type Probe } from './timing.js';

/** A join's results in a span. Pairs are made `maxRows` at a time, however many a key has. */
export async function* fireJoin(layout: JoinLayout, firing: Firing): AsyncIterable<Frame> {
  const sides = await sortSides(layout, firing);
  if (!sides) return;
  const matching = new Matching(layout, sides, firing.maxRows);
  const parts: Frame[] = [];
  for (const probe of layout.timing.probes) {
    const ranges = await findCandidates(layout, probe, sides, firing);
    const isAlone = probe.yields === 'matched' || probe.yields === 'unmatched';
    const part = isAlone ? await matching.alone(ranges, probe) : ranges;
    if (part.rows > 0) parts.push(part);
  }
  if (parts.length === 0) return;
  const all = parts.length === 1 ? parts[0] : await parts[0].concat(...parts.slice(1));
  // A lone probe's rows are in order already, but which probes have rows depends on other keys.
  const isOrdered = layout.timing.probes.length === 1;
  yield* matching.results(isOrdered ? all : all.sort(HASH, DUE, IS_LEFT, OWN_ROW));
}

/** Turns ranges of candidates into pairs. */
class Matching {
  constructor(
    private readonly layout: JoinLayout,
    private readonly sides: Sides,
    private readonly maxRows: number,
  ) {}

  async *results(ranges: Frame): AsyncIterable<Frame> {
    const { layout } = this;
    const { condition } = layout.spec;
    const keep = layout.fired.map(({ name }) => name);
    for await (const pairs of this.pairs(ranges, [...layout.payloads.left, ...layout.payloads.right])) {
      const results =
        condition && !layout.defersCondition
          ? await pairs.compute((cells) => ({ where: [layout.meets(condition, cells)], keep }))
          : pairs.pick(keep);
      if (results.rows > 0) yield results;
    }
  }

  /** The rows that match some of their candidates, or none, each as a range of one pair that lacks the other side. */
  async alone(ranges: Frame, { side, yields }: Probe): Promise<Frame> {
    const comparison = yields === 'matched' ? 'notEqual' : 'equal';
    const { condition } = this.layout.spec;
    const set = { [ROW_OF[OTHER[side]]]: nullOf(INT32), [COUNT]: int32(1) };
    if (!condition)
      return ranges.compute((cells) => ({ where: [call(comparison, cells[COUNT], int32(0))], set }));
    const matched = await this.matchedRows(ranges, condition);
    return ranges
      .search(matched, [OWN_ROW], 'left', 'before')
      .search(matched, [OWN_ROW], 'right', 'through')
      .compute(({ before, through }) => ({
        where: [call(comparison, before, through)],
        set,
        keep: ranges.names,
      }));
  }

  /** The `OWN_ROW`s that have a match, ascending. */
  private async matchedRows(ranges: Frame, condition: Expr): Promise<Frame> {
    const slim = ranges.pick([ROW_OF.left, ROW_OF.right, OWN_ROW, IS_LEFT, COUNT]);
    const none = slim.slice(0, 0).pick([OWN_ROW]);
    const parts: Frame[] = [];
    for await (const pairs of this.pairs(slim, this.layout.conditionReads)) {
      const matches = await pairs.compute(
        (cells) => ({ where: [this.layout.meets(condition, cells)], keep: [OWN_ROW] }),
        // A pair whose condition fails counts as no match. The failure is reported when that pair is due.
        () => undefined,
      );
      // The copy outlives the pairs' scope.
      if (matches.rows > 0) parts.push(await none.concat(await matches.aggregate([OWN_ROW], {})));
    }
    return none.concat(...parts);
  }

  private async *pairs(ranges: Frame, wanted: readonly Payload[]): AsyncIterable<Frame> {
    const sources = SIDES.flatMap((side) => {
      const names = this.layout.payloads[side].filter((it) => wanted.includes(it)).map(({ name }) => name);
      return names.length === 0 ? [] : [{ side, columns: this.sides[side].pick(names) }];
    });
    for await (const copies of ranges.expand(COUNT, 'copy', this.maxRows)) {
      let pairs = await copies.compute(({ copy, [IS_LEFT]: isLeft, ...cells }) => ({
        set: {
          [ROW_OF.left]: call('add', cells[ROW_OF.left], call('if', isLeft, int32(0), copy)),
          [ROW_OF.right]: call('add', cells[ROW_OF.right], call('if', isLeft, copy, int32(0))),
        },
        keep: ranges.names.filter((name) => name !== IS_LEFT && name !== COUNT),
      }));
      for (const { side, columns } of sources) pairs = await pairs.lookup(ROW_OF[side], columns);
      yield pairs;
    }
  }
}
