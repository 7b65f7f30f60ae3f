import { plain } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { literal, type Expr } from '../../expressions/tree.js';
import { nullOf } from '../aggregate/folds.js';
import { HASH, type Firing } from '../core/definition.js';
import type { Bind, Cells, Frame } from '../core/frame.js';
import { INT32, int32 } from '../core/input-row.js';
import { ROW_OF } from './columns.js';
import { isPresent, withNullability } from './keys.js';
import { DUE, type JoinLayout } from './layout.js';
import { IS_LIVE, onBothSides, OTHER, SIDES, type Probe, type SideName } from './timing.js';

/** The probing row's place among its side's sorted rows. */
export const OWN_ROW = 'own_row';
export const IS_LEFT = 'is_left';
/** How many rows of the other side, from its `ROW_OF` on, the probing row may match. */
export const COUNT = 'count';

export type Sides = Readonly<Record<SideName, Frame>>;

/** The rows that the span's results may depend on, by hash, key and time. Undefined if nothing is due. */
export async function sortSides(layout: JoinLayout, firing: Firing): Promise<Sides | undefined> {
  const due = await onBothSides(async (side) => {
    const rows = firing.tables[SIDES.indexOf(side)].due;
    return rows.rows === 0
      ? rows
      : rows.compute((cells, bind) => ({ where: [isDue(layout, side, cells, bind, firing)] }));
  });
  if (layout.timing.probes.every(({ side }) => due[side].rows === 0)) return undefined;
  return onBothSides(async (side) => {
    const earlier = await rowsInReach(layout, side, due[OTHER[side]], firing);
    return (earlier?.rows ? await due[side].concat(earlier) : due[side]).sort(...layout.orderOf(side));
  });
}

/** The side's rows that are not due themselves, and that the other side's due rows may match. */
async function rowsInReach(
  layout: JoinLayout,
  side: SideName,
  probing: Frame,
  firing: Firing,
): Promise<Frame | undefined> {
  const { timing, keyNames } = layout;
  const probes = timing.probes.filter((probe) => probe.side === OTHER[side]);
  if (probing.rows === 0 || probes.length === 0 || timing.sides[side].neededForMs === 0) return undefined;
  const parts: Reaching[] = [];
  for (const probe of probes)
    parts.push(await withReach(layout, probe, probing, [HASH, ...keyNames], firing));
  // A side's probes all reach by the same columns.
  const [{ rows, least, greatest }, ...others] = parts;
  const keys = others.length === 0 ? rows : await rows.concat(...others.map((part) => part.rows));
  const last = probes[0].yields === 'newest' ? 1 : undefined;
  const found = await firing.tables[SIDES.indexOf(side)].history(keys, {
    by: keyNames,
    least,
    greatest,
    last,
  });
  if (found.rows === 0 || layout.waitsOf(side).length === 0) return found;
  return found.compute((cells, bind) => ({ where: [call('not', isDue(layout, side, cells, bind, firing))] }));
}

/** Rows with the ends of their reach, each paired with the other side's column that it limits. */
interface Reaching {
  readonly rows: Frame;
  readonly least: [string, string][];
  readonly greatest: [string, string][];
}

/** Those of a side's rows that are due for the probe: `keep`, `DUE` and the ends of their reach. */
async function withReach(
  { timing }: JoinLayout,
  probe: Probe,
  stored: Frame,
  keep: readonly string[],
  { from, to }: Firing,
): Promise<Reaching> {
  const { orderBy, delayMs } = timing.sides[probe.side];
  const limits: Omit<Reaching, 'rows'> = { least: [], greatest: [] };
  const rows = await stored.compute((cells, bind) => {
    const reach = probe.reach(cells, bind, to);
    const set: Record<string, Expr> = { [DUE]: call('add', cells[orderBy[0]], bind(delayMs + probe.waitMs)) };
    for (const end of ['least', 'greatest'] as const) {
      for (const [name, value] of Object.entries(reach[end])) {
        set[`${end}_${name}`] = value;
        limits[end].push([`${end}_${name}`, name]);
      }
    }
    return {
      where: [within(set[DUE], bind, from, to)],
      set,
      keep: [...new Set([...keep, ...Object.keys(set)])],
    };
  });
  return { rows, ...limits };
}

function isDue(layout: JoinLayout, side: SideName, cells: Cells, bind: Bind, { from, to }: Firing): Expr {
  const { orderBy, delayMs } = layout.timing.sides[side];
  return layout
    .waitsOf(side)
    .map((waitMs) => within(cells[orderBy[0]], bind, from - delayMs - waitMs, to - delayMs - waitMs))
    .reduce((one, other) => call('or', one, other));
}

/**
 * The probe's rows that are due, in their side's order, each with the range of its candidates: the layout's
 * `head`, both `ROW_OF`, `OWN_ROW`, `IS_LEFT` and `COUNT`. A probe for pairs leaves out rows that have none.
 */
export async function findCandidates(
  layout: JoinLayout,
  probe: Probe,
  sides: Sides,
  firing: Firing,
): Promise<Frame> {
  const { side } = probe;
  const other = sides[OTHER[side]];
  const head = layout.head.map(({ name }) => name);
  const numbered = sides[side].number(OWN_ROW);
  const { rows: due, ...limits } = await withReach(layout, probe, numbered, [...head, OWN_ROW], firing);
  const key = [HASH, ...layout.keyNames];
  const ranges = due
    .search(other, [...key, ...limits.least], 'left', 'start')
    .search(other, [...key, ...limits.greatest], 'right', 'end');
  const isSingle = probe.yields === 'newest';
  return (isSingle ? await withNewest(ranges, other) : ranges).compute((cells) => {
    const hasAny = call(
      'and',
      isSingle ? cells[IS_LIVE] : call('less', cells.start, cells.end),
      // A search finds nulls equal, and a join does not.
      ...layout.keys.filter(({ type }) => type.nullable).map(({ name }) => isPresent(cells[name])),
    );
    const first = isSingle ? call('if', hasAny, cells.newest, nullOf(INT32)) : cells.start;
    return {
      where: probe.yields === 'pairs' ? [hasAny] : [],
      set: {
        [ROW_OF[side]]: withNullability(cells[OWN_ROW], layout.mayLack(side)),
        [ROW_OF[OTHER[side]]]: withNullability(first, layout.mayLack(OTHER[side])),
        [IS_LEFT]: literal(side === 'left', plain('boolean')),
        [COUNT]: isSingle ? int32(1) : call('if', hasAny, call('subtract', cells.end, cells.start), int32(0)),
      },
      keep: [...head, ROW_OF.left, ROW_OF.right, OWN_ROW, IS_LEFT, COUNT],
    };
  });
}

function within(value: Expr, bind: Bind, after: number, through: number): Expr {
  return call('and', call('greater', value, bind(after)), call('lessOrEqual', value, bind(through)));
}

/** Appends each range's last row as `newest`, and whether it `IS_LIVE`; both null for an empty range. */
async function withNewest(ranges: Frame, versions: Frame): Promise<Frame> {
  const found = await ranges.compute(({ start, end }) => ({
    set: { newest: call('if', call('less', start, end), call('subtract', end, int32(1)), nullOf(INT32)) },
  }));
  return found.lookup('newest', versions.pick([IS_LIVE]));
}
