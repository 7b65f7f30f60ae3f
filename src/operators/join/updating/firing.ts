import { allOrFirstFault } from '../../../data/attempts.js';
import { plain } from '../../../data/types.js';
import { call, cast } from '../../../expressions/call.js';
import { literal, type Expr } from '../../../expressions/tree.js';
import { nullOf } from '../../aggregate/folds.js';
import { HASH, type Firing } from '../../core/definition.js';
import type { Cells, Computation, Frame } from '../../core/frame.js';
import { INT32, int32, int64 } from '../../core/input-row.js';
import { WEIGHT } from '../../core/weights.js';
import { namesOf } from '../../ordered/keyed-rows.js';
import { ROW_OF } from '../columns.js';
import { TRUE, withNullability } from '../keys.js';
import { onBothSides, OTHER, resultSides, SIDES, type SideName } from '../timing.js';
import { AFTER, BEFORE } from './counts.js';
import { onlyAppends, OUTCOME, Outcome, type UpdatingLayout } from './layout.js';
import { IS, WAS, type Outcomes } from './outcomes.js';
import { IS_CHANGED, SideRows } from './side.js';

const OWN_ROW = 'own_row';
const IS_LEFT = 'is_left';
/** How many results a range stands for. */
const COUNT = 'count';
/** The order of one row's results, which keeps the two halves of an update side by side. */
const STEP = 'step';
const Step = { aloneBefore: 0, pairs: 1, aloneAfter: 2 } as const;
const ZERO = int64(0);

type Sides = Readonly<Record<SideName, SideRows>>;

/** The results at the end of the span, less those at its start. They are made `maxRows` at a time. */
export async function* fireChanges(
  layout: UpdatingLayout,
  preserved: readonly Outcomes[],
  firing: Firing,
): AsyncIterable<Frame> {
  const sides = await onBothSides((side) => SideRows.ofChanges(layout, side, firing));
  if (SIDES.every((side) => sides[side].rows.rows === 0)) return;
  const outcomes = await loadAffected(layout, preserved, sides, firing);
  const ranges = new Ranges(layout, sides);
  const parts: Frame[] = [];
  for (const [at, own] of preserved.entries()) parts.push(...(await ranges.ofRowsAlone(own, outcomes[at])));
  const pairing = layout.makesPairs ? SIDES.filter((side) => sides[OTHER[side]].changedKeys.rows > 0) : [];
  parts.push(...(await allOrFirstFault(pairing.map((side) => ranges.ofPairs(side)))));
  const [first, ...others] = parts.filter(({ rows }) => rows > 0) as [Frame | undefined, ...Frame[]];
  if (!first) return;
  const all = others.length === 0 ? first : await first.concat(...others);
  for await (const results of ranges.results(all.sort(HASH, IS_LEFT, OWN_ROW, STEP), firing.maxRows)) {
    if (!onlyAppends(layout.spec)) {
      yield results;
      continue;
    }
    const counted = await results.compute((cells) => ({ set: { [COUNT]: cast(cells[WEIGHT], INT32) } }));
    for await (const copies of counted.expand(COUNT, 'copy', firing.maxRows))
      yield copies.pick(namesOf(layout.fired));
  }
}

/** Loads every row whose results may change, and gives the outcomes of each preserved side's classes. */
async function loadAffected(
  layout: UpdatingLayout,
  preserved: readonly Outcomes[],
  sides: Sides,
  { caches, maxRows }: Firing,
): Promise<Frame[]> {
  const isByKey = !layout.makesPairs && !layout.spec.condition;
  const loading = isByKey ? [] : resultSides(layout.spec.type);
  await allOrFirstFault(loading.map((side) => sides[side].loadAll(sides[OTHER[side]].changedKeys)));
  // Finding one side's outcomes loads rows of the other that are not affected, so the classes come first.
  const classes: Frame[] = [];
  for (const own of preserved) classes.push(await own.classesOf(sides));
  const outcomes: Frame[] = [];
  for (const [at, own] of preserved.entries())
    outcomes.push(await own.find(classes[at], sides[OTHER[own.side]], caches[at], maxRows));
  if (isByKey) {
    const flipped = await outcomes[0].compute((cells) => ({
      where: [call('notEqual', cells[WAS], cells[IS])],
    }));
    await sides.left.loadAll(flipped);
  }
  return outcomes;
}

/** A *range* is one row and the results that it gives: its pairs with some rows of the other side, or itself alone. */
class Ranges {
  constructor(
    private readonly layout: UpdatingLayout,
    private readonly sides: Sides,
  ) {}

  /** Rows with the other side's changed rows of their key. Where both have changed, the left row has the pair. */
  async ofPairs(side: SideName): Promise<Frame> {
    const { layout, sides } = this;
    const keys = namesOf(layout.keyColumns);
    const others = sides[OTHER[side]].sorted;
    const rows = sides[side].sorted.pick([...keys, IS_CHANGED]).number(OWN_ROW);
    const probing = await rows.compute((cells) => ({
      where: [layout.canMatch(cells), ...(side === 'right' ? [call('not', cells[IS_CHANGED])] : [])],
      set: { [IS_CHANGED]: TRUE },
    }));
    return probing
      .search(others, [...keys, IS_CHANGED], 'left', 'start')
      .search(others, keys, 'right', 'end')
      .compute((cells) => ({
        where: [call('less', cells.start, cells.end)],
        ...this.range(side, cells, Step.pairs, {
          [ROW_OF[OTHER[side]]]: withNullability(cells.start, layout.mayLack(OTHER[side])),
          [COUNT]: call('subtract', cells.end, cells.start),
          [WEIGHT]: ZERO,
          [OUTCOME]: int32(Outcome.matched),
        }),
      }));
  }

  /** A preserved side's rows without a partner: as they were, taken back, and as they are. */
  async ofRowsAlone({ side, classNames }: Outcomes, outcomes: Frame): Promise<Frame[]> {
    if (outcomes.rows === 0) return [];
    const placed = await this.sides[side].sorted
      .pick([...classNames, BEFORE, AFTER])
      .number(OWN_ROW)
      .search(outcomes, classNames, 'left', 'start')
      .search(outcomes, classNames, 'right', 'end')
      .compute(({ start, end }) => ({ where: [call('less', start, end)] }));
    const rows = await placed.lookup('start', outcomes.pick([WAS, IS]));
    const alone = (
      step: number,
      outcome: string,
      weightOf: (cells: Cells, isSame: Expr) => Expr,
    ): Promise<Frame> =>
      rows.compute((cells) => {
        const weight = weightOf(cells, call('equal', cells[WAS], cells[IS]));
        return {
          where: [call('notEqual', weight, ZERO), this.isResult(cells[outcome], weight)],
          ...this.range(side, cells, step, {
            [ROW_OF[OTHER[side]]]: nullOf(INT32),
            [COUNT]: int32(1),
            [WEIGHT]: weight,
            [OUTCOME]: cells[outcome],
          }),
        };
      });
    return [
      await alone(Step.aloneBefore, WAS, (cells, isSame) =>
        call('if', isSame, ZERO, call('negate', cells[BEFORE])),
      ),
      await alone(Step.aloneAfter, IS, (cells, isSame) =>
        call('subtract', cells[AFTER], call('if', isSame, cells[BEFORE], ZERO)),
      ),
    ];
  }

  /** The layout's fired columns, with `WEIGHT` even if those lack it. */
  async *results(ranges: Frame, maxRows: number): AsyncIterable<Frame> {
    const { layout } = this;
    const { condition, type } = layout.spec;
    const keep = [...new Set([...namesOf(layout.fired), WEIGHT])];
    const sources = resultSides(type).map((side) => {
      const payload = namesOf(layout.payloads[side]);
      const columns = this.sides[side].sorted.pick(
        [...payload, BEFORE, AFTER],
        [...payload, `${side}_${BEFORE}`, `${side}_${AFTER}`],
      );
      return { index: ROW_OF[side], columns };
    });
    for await (const copies of ranges.expand(COUNT, 'copy', maxRows)) {
      let rows = await copies.compute(({ copy, [IS_LEFT]: isLeft, ...cells }) => ({
        set: {
          [ROW_OF.left]: call('add', cells[ROW_OF.left], call('if', isLeft, int32(0), copy)),
          [ROW_OF.right]: call('add', cells[ROW_OF.right], call('if', isLeft, copy, int32(0))),
        },
      }));
      for (const { index, columns } of sources) rows = await rows.lookup(index, columns);
      const results = !layout.makesPairs
        ? rows.pick(keep)
        : await rows.compute((cells) => {
            const pairsAt = (when: string): Expr =>
              call('multiply', cells[`left_${when}`], cells[`right_${when}`]);
            const weight = call('coalesce', call('subtract', pairsAt(AFTER), pairsAt(BEFORE)), cells[WEIGHT]);
            const meets = condition && !layout.conditionCanFail ? [layout.meets(condition, cells)] : [];
            return { where: [call('notEqual', weight, ZERO), ...meets], set: { [WEIGHT]: weight }, keep };
          });
      if (results.rows > 0) yield results;
    }
  }

  /** A failure is reported once, when it happens, and is never retracted. */
  private isResult(outcome: Expr, weight: Expr): Expr {
    const is = (name: keyof typeof Outcome): Expr => call('equal', outcome, int32(Outcome[name]));
    const { type } = this.layout.spec;
    const kept = type === 'mark' ? call('not', is('failed')) : is(type === 'semi' ? 'matched' : 'unmatched');
    return call('or', kept, call('and', is('failed'), call('greater', weight, ZERO)));
  }

  private range(side: SideName, cells: Cells, step: number, rest: Cells): Computation {
    const set = {
      [OWN_ROW]: cells[OWN_ROW],
      [IS_LEFT]: literal(side === 'left', plain('boolean')),
      [STEP]: int32(step),
      [ROW_OF[side]]: withNullability(cells[OWN_ROW], this.layout.mayLack(side)),
      ...rest,
    };
    return { set, keep: [...namesOf(this.layout.keyColumns), ...Object.keys(set)] };
  }
}
