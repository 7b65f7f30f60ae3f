import { scoped } from '../../compute/scope.js';
import { GStreamError } from '../../data/errors.js';
import { layoutOf } from '../../data/layout.js';
import { tableToRows } from '../../data/table.js';
import { NO_WATERMARK } from '../../data/time.js';
import { call, cast } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import type { Bind, Cells, Frame } from '../core/frame.js';
import { HeldFrame } from '../core/held-frame.js';
import { INT32, int32, INT64, int64 } from '../core/input-row.js';
import { namesOf } from '../ordered/keyed-rows.js';
import { TIME } from '../ordered/timeline.js';
import { chooseMatches, type Choice } from './choose-matches.js';
import { all, is } from './logic.js';
import { STATUS } from './partial-match.js';
import { describeVariables } from './spec.js';
import { Step } from './step.js';
import { deadlineOf, statusAt, type CompiledPattern } from './transitions.js';

/**
 * A pass is given up after this many steps for each partial match on average, or once their number has grown by this
 * factor.
 */
const MAX_STEPS = 256;
const MAX_GROWTH = 8;
/** Every pass may do this much work on top, as so little is not worth doing again. */
const FREE_WORK = 2 ** 16;
const SHRINKAGE = 8;

/** What one firing has to match. */
export interface MatchInput {
  /** The head of each key, in order, and where its `rows` are: `key_start` and `key_end`. */
  readonly keys: Frame;
  /** In order, each with the number of its `key`. */
  readonly rows: Frame;
  /** The partial matches from before those rows. */
  readonly earlier: Frame;
  /** There are no other rows before this time. */
  readonly untilMs: number;
}

/** Each key's rows from the `first`th on, and before the `end`th. */
interface Pass {
  readonly first: number;
  readonly end: number;
  readonly isLast: boolean;
}

/**
 * Starts a partial match at every row at once, and steps them all until each has ended or run out of rows. Usually
 * one pass does all. But it also follows starts that a match will skip, and could take the square of a key's rows
 * before the limit is checked. So a pass that runs long is given up, and the rows are taken in shorter ones.
 */
export class Matcher {
  readonly step: Step;

  constructor(private readonly pattern: CompiledPattern) {
    this.step = new Step(pattern);
  }

  async match(input: MatchInput): Promise<Choice> {
    const { keys, rows, earlier } = input;
    const { own } = rows;
    const values = rows.pick([TIME, ...namesOf(this.pattern.values.columns)]);
    const starts = await rows
      .pick(['key', TIME])
      .number('row')
      .lookup('key', keys.pick(['key_start', 'key_end']));
    const longest = await mostForOneKey(rows);
    const remaining = own(new HeldFrame(earlier));
    const chosen: Frame[] = [];
    for (let first = 0, size = Math.max(longest, 1); first < Math.max(longest, 1);) {
      const pass = { first, end: first + size, isLast: first + size >= longest };
      const effort = await scoped(async (ownInPass) => {
        const open = await this.begin(pass, starts.within(ownInPass), remaining.within(ownInPass), keys);
        const run = await this.runToEnd(open, values, size > 1);
        if (!run) return undefined;
        const ended = await this.expire(run.ended, pass.isLast ? input.untilMs : NO_WATERMARK);
        const choice = await chooseMatches(this.pattern, ended);
        await this.checkLimit(choice.remaining);
        chosen.push(choice.chosen.within(own).slice(0, choice.chosen.rows));
        remaining.replace(choice.remaining);
        return run.effort;
      });
      if (effort === undefined) size = Math.ceil(size / SHRINKAGE);
      else [first, size] = [pass.end, effort < 1 / 4 ? Math.min(2 * size, longest) : size];
    }
    return { chosen: await together(chosen), remaining: remaining.within(own) };
  }

  /** The earlier partial matches, and a new one for each row of the pass. */
  private async begin({ first, end }: Pass, starts: Frame, earlier: Frame, keys: Frame): Promise<Frame> {
    const { layout } = this.pattern;
    const stopOf = ({ key_start, key_end }: Cells, bind: Bind): Expr =>
      cast(call('least', key_end, call('add', key_start, bind(end))), INT32);
    const fresh = await starts.compute((cells, bind) => {
      const stop = stopOf(cells, bind);
      return {
        where: [
          call('greaterOrEqual', cells.row, call('add', cells.key_start, bind(first))),
          call('less', cells.row, stop),
        ],
        set: {
          ...layout.initial,
          stop,
          start: cast(cells.row, INT64),
          since: cells[TIME],
          status: int32(STATUS.running),
        },
        keep: layout.names,
      };
    });
    if (earlier.rows === 0) return fresh;
    const placed = await earlier.lookup('key', keys.pick(['key_start', 'key_end']));
    const resumed = await placed.compute((cells, bind) => {
      const stop = stopOf(cells, bind);
      const status = call('if', is(cells.status, STATUS.waiting), statusAt(cells.row, stop), cells.status);
      return { set: { stop, status }, keep: layout.names };
    });
    return resumed.concat(fresh);
  }

  /** Undefined if it gave up. `effort` is the share of the allowed work that it took. */
  private async runToEnd(
    open: Frame,
    values: Frame,
    mayGiveUp: boolean,
  ): Promise<{ ended: Frame; effort: number } | undefined> {
    const allowedWork = MAX_STEPS * open.rows + FREE_WORK;
    const { own, backend, batch } = open;
    const rowBytes = 4 * layoutOf([...batch.types, ...values.batch.types]).planes;
    const allowedRows = Math.min(MAX_GROWTH * open.rows + FREE_WORK, backend.maxBufferBytes / rowBytes / 4);
    const running = own(new HeldFrame(open));
    const ended = [open.slice(0, 0)];
    const setAside = async (branches: Frame): Promise<void> => {
      const status = branches.names.indexOf('status');
      const { batch: parts, counts } = await backend.partition(branches.batch, status, [STATUS.dead]);
      const split = branches.derive(parts);
      running.replace(split.slice(0, counts[0]));
      // A copy, as a slice would keep the whole step's memory.
      if (counts[1] > 0) ended.push(await split.slice(counts[0], split.rows).within(own).concat());
    };
    await setAside(open);
    let work = 0;
    while (running.rows > 0) {
      work += running.rows;
      if (mayGiveUp && (work > allowedWork || running.rows > allowedRows)) return undefined;
      await scoped(async (ownInStep) => setAside(await this.step.take(running.within(ownInStep), values)));
    }
    return { ended: await together(ended), effort: work / allowedWork };
  }

  /** Ends the waiting partial matches whose deadline is before a time. */
  private async expire(branches: Frame, timeMs: number): Promise<Frame> {
    if (this.pattern.spec.withinMs === Infinity) return branches;
    return branches.compute((cells, bind) => {
      const deadline = deadlineOf(this.pattern, cells);
      const isOver = all(is(cells.status, STATUS.waiting), call('less', deadline, bind(timeMs)));
      return {
        set: {
          status: call('if', isOver, int32(STATUS.dead), cells.status),
          ended: call('if', isOver, deadline, cells.ended),
        },
      };
    });
  }

  private async checkLimit(remaining: Frame): Promise<void> {
    const { variables, maxPartialMatches } = this.pattern.spec;
    if (remaining.rows <= maxPartialMatches || (await mostForOneKey(remaining)) <= maxPartialMatches) return;
    throw new GStreamError(
      'LIMIT_EXCEEDED',
      `The pattern (${describeVariables(variables)}) has more than ${maxPartialMatches.toLocaleString('en-US')} partial matches open for one key. Make them end sooner, with a time limit (WITHIN), stricter conditions or bounded quantifiers. Or raise the limit: SET 'gstream.max-partial-matches' in SQL, or the option maxPartialMatches of match().`,
    );
  }
}

async function together([first, ...rest]: readonly Frame[]): Promise<Frame> {
  return rest.length === 0 ? first : first.concat(...rest);
}

async function mostForOneKey(frame: Frame): Promise<number> {
  if (frame.rows === 0) return 0;
  const ones = await frame.pick(['key']).compute(() => ({ set: { rows: int64(1) } }));
  const most = await (await ones.aggregate(['key'], { rows: 'sum' })).aggregate([], { rows: 'max' });
  return Number(tableToRows(await most.read())[0][0]);
}
