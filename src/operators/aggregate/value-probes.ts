import { call } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import { ARRIVAL, ARRIVED_AT, type Firing } from '../core/definition.js';
import type { Cells, Frame } from '../core/frame.js';
import { int32, int64 } from '../core/input-row.js';
import { joined } from '../core/match.js';
import { nullOf } from './folds.js';
import { SINCE } from './large-totals.js';
import { COUNT, PART, type SignedAccumulators, type ValuePart } from './signed-accumulators.js';

/** A search for the next extreme first takes this many stored rows of a group, and then this many times more. */
const STRIDE = 8;

interface Extreme {
  readonly part: ValuePart;
  readonly isMax: boolean;
  /** The accumulator that has it in a summary. */
  readonly name: string;
}

/** Loads the few rows of a large group that decide its result, given its summary. See `large-groups.ts`. */
export class ValueProbes {
  readonly sortedBy: string[];
  /** The columns that tell one value of one group from another, `HASH` first. */
  private readonly identity: readonly string[];
  private readonly extremes: readonly Extreme[];
  /** The totals, and the buckets of percentiles: they are few, and all needed. */
  private readonly wholeParts: readonly number[];

  constructor(
    private readonly keys: readonly string[],
    private readonly accumulators: SignedAccumulators,
  ) {
    const { parts, slots } = accumulators;
    this.identity = [...keys, PART, ...parts.map(({ name }) => name)];
    this.sortedBy = this.identity.slice(1);
    this.extremes = slots.flatMap((slot) => {
      const {
        part,
        aggregate: { function: kind },
      } = slot;
      return part && (kind === 'min' || kind === 'max')
        ? [{ part, isMax: kind === 'max', name: accumulators.namesOf(slot)[0] }]
        : [];
    });
    this.wholeParts = [0, ...parts.filter(({ isBucketed }) => isBucketed).map(({ number }) => number)];
  }

  /** All the rows, in the groups' present lifetimes, of: whole parts, changed values, and old and new extremes. */
  async load(firing: Firing, summaries: Frame, changes: Frame): Promise<Frame> {
    const { keys, identity } = this;
    const [table] = firing.tables;
    const groups = await summaries.aggregate(keys, { [SINCE]: 'min' });
    const starts = groups.pick([...keys, SINCE], [...keys, 'lifetime_start']);
    const changed = await (
      await joined(changes, starts, keys)
    ).compute((cells) => ({
      where: this.wholeParts.map((part) => call('notEqual', cells[PART], int32(part))),
    }));
    const retracted = await changed.compute((cells) => ({
      where: [call('less', cells[COUNT], int64(0))],
      keep: identity,
    }));
    const values: Frame[] = [];
    for (const extreme of this.extremes) {
      const old = await summaries.compute((cells) => ({
        where: [call('not', call('isNull', cells[extreme.name]))],
        set: this.placed(extreme.part, cells[extreme.name]),
        keep: identity,
      }));
      // Unless the old one is retracted, the new extreme is that or a changed value.
      const lost =
        retracted.rows > 0 ? await joined(old, await retracted.aggregate(identity, {}), identity) : retracted;
      values.push(old, ...(await this.successors(firing, extreme, lost, starts)));
    }
    const wholes: Frame[] = [];
    for (const part of this.wholeParts)
      wholes.push(await groups.compute(() => ({ set: { [PART]: int32(part) } })));
    const ofValues = await table.history(
      await (await changed.pick(identity).concat(...values)).aggregate(identity, {}),
      { by: this.sortedBy },
    );
    const ofParts = await table.history(await wholes[0].concat(...wholes.slice(1)), {
      by: [...keys.slice(1), PART],
    });
    const rows = await ofParts.concat(ofValues);
    if (!table.expiring) return rows;
    return (await joined(rows, starts, keys)).compute((cells) => ({
      where: [isInLifetime(cells)],
      keep: rows.names,
    }));
  }

  /** For each of the values `from`, the nearest one at or beyond it that the group has at the end of the span. */
  private async successors(
    firing: Firing,
    { part, isMax }: Extreme,
    from: Frame,
    starts: Frame,
  ): Promise<Frame[]> {
    const { keys, identity } = this;
    const [table] = firing.tables;
    const reducer = isMax ? 'max' : 'min';
    const by = this.sortedBy.slice(0, this.sortedBy.indexOf(part.name));
    const found: Frame[] = [];
    let open =
      from.rows > 0
        ? await from.aggregate(
            identity.filter((name) => name !== part.name),
            { [part.name]: reducer },
          )
        : from;
    for (let count = STRIDE; open.rows > 0; count *= STRIDE) {
      const range = isMax
        ? { by, greatest: [part.name], last: count }
        : { by, least: [part.name], first: count };
      const bounds = await joined(open.pick([...keys, part.name], [...keys, 'bound']), starts, keys);
      const beyond = await (
        await joined(await table.history(open, range), bounds, keys)
      ).compute((cells) => ({
        where: [call('not', call('isNull', cells[part.name]))],
      }));
      const ranked = await this.inOrderFrom(beyond, part.name, isMax);
      // Each run has given its first rows, so a value is complete if it ends within that many of them all.
      const complete = await ranked.compute((cells, bind) => ({
        where: [
          call('less', cells.through, bind(count)),
          call('lessOrEqual', cells[ARRIVAL], bind(firing.to)),
          ...(table.expiring ? [isInLifetime(cells)] : []),
        ],
      }));
      const live = await (
        await complete.aggregate(identity, { [COUNT]: 'sum' })
      ).compute((cells) => ({
        where: [call('greater', cells[COUNT], int64(0))],
        keep: identity,
      }));
      found.push(live);
      const hasMore = await ranked.compute((cells, bind) => ({
        where: [call('greaterOrEqual', cells.through, bind(count))],
        keep: keys,
      }));
      if (hasMore.rows === 0) break;
      open = await (await joined(open, await hasMore.aggregate(keys, {}), keys)).antiJoin(live, keys);
    }
    return found;
  }

  /** The rows at or beyond their `bound`. `through` counts those from there up to the last with the row's value. */
  private inOrderFrom(rows: Frame, value: string, isMax: boolean): Promise<Frame> {
    const { keys } = this;
    const sorted = rows.pick([...keys, value]).sort(...keys, value);
    return rows
      .search(sorted, [...keys, ['bound', value]], isMax ? 'right' : 'left', 'start')
      .search(sorted, [...keys, value], isMax ? 'left' : 'right', 'end')
      .compute(({ start, end }) => {
        const through = isMax ? call('subtract', start, end) : call('subtract', end, start);
        return { where: [call('greater', through, int32(0))], set: { through } };
      });
  }

  /** The columns that say that a row is of this value. */
  private placed(own: ValuePart, value: Expr): Cells {
    const { parts } = this.accumulators;
    const values = parts.map((part) => [part.name, part === own ? value : nullOf(part.value.type)] as const);
    return { [PART]: int32(own.number), ...Object.fromEntries(values) };
  }
}

function isInLifetime(cells: Cells): Expr {
  return call('greaterOrEqual', cells[ARRIVED_AT], cells.lifetime_start);
}
