import { scopedEach } from '../../compute/scope.js';
import { layoutOf } from '../../data/layout.js';
import { tableFromRows } from '../../data/table-builder.js';
import { plain } from '../../data/types.js';
import { cast } from '../../expressions/call.js';
import { literal } from '../../expressions/tree.js';
import { Frame } from '../core/frame.js';
import { INT32 } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import { namesOf } from '../ordered/keyed-rows.js';
import type { WindowLogic, WindowResult } from './window-logic.js';

/** Not null in the one row that stands for a window which failed. */
export const FAILURE: NamedType = { name: 'failure', type: plain('string', true) };
const WINDOW = 'window_number';

export interface Application {
  /** The stored columns that tell windows apart, that order a window's rows, and that the logic reads. */
  readonly head: readonly string[];
  readonly sequence: readonly string[];
  readonly payload: readonly string[];
  readonly outputs: readonly NamedType[];
  readonly logic: WindowLogic;
  readonly maxRows: number;
}

/** Frames of the head, the outputs and `FAILURE`, in the order of the heads. */
export async function* applyToWindows(due: Frame, application: Application): AsyncIterable<Frame> {
  const { head, sequence, maxRows } = application;
  const heads = (await due.aggregate(head, {})).sort(...head);
  const order = [...(heads.rows > 1 ? head : []), ...sequence];
  const sorted = order.length > 0 ? due.sort(...order) : due;
  const starts = await startsOf(heads, sorted, head);
  for (let first = 0, end = 1; first < heads.rows; first = end++) {
    while (end < heads.rows && starts[end + 1] - starts[first] <= maxRows) end++;
    yield* scopedEach((own) =>
      applyToSome(
        sorted.within(own).slice(starts[first], starts[end]),
        heads.within(own).slice(first, end),
        starts.subarray(first, end + 1).map((start) => start - starts[first]),
        application,
      ),
    );
  }
}

/** The first row of each window, then the number of rows. */
export async function startsOf(heads: Frame, sorted: Frame, head: readonly string[]): Promise<Uint32Array> {
  const starts = new Uint32Array(heads.rows + 1).fill(sorted.rows, -1);
  if (heads.rows > 1)
    starts.set((await heads.search(sorted, head, 'left', 'start').pick(['start']).read()).words);
  return starts;
}

async function* applyToSome(
  rows: Frame,
  heads: Frame,
  starts: Uint32Array,
  { head, payload, outputs, logic, maxRows }: Application,
): AsyncIterable<Frame> {
  const results = logic.apply({
    backend: rows.backend,
    rows: rows.pick(payload).batch,
    starts,
    maxRows,
    windowOfRow: () => rows.pick(head).search(heads, head, 'left', WINDOW).pick([WINDOW]).batch,
  });
  for await (const result of results) {
    if ('batch' in result && result.batch.rows === 0) continue;
    yield* scopedEach(async function* (own) {
      yield await firedRows(result, heads.within(own), { head, outputs });
    });
  }
}

/** The head, the outputs and `FAILURE`, in the scope of `heads`. */
export async function firedRows(
  result: WindowResult,
  heads: Frame,
  { head, outputs }: Pick<Application, 'head' | 'outputs'>,
): Promise<Frame> {
  const numbered = await frameOf(result, heads, outputs);
  return (await numbered.lookup(WINDOW, heads)).pick([...head, ...namesOf(outputs), FAILURE.name]);
}

/** The outputs, `WINDOW` and `FAILURE`. */
async function frameOf(result: WindowResult, scope: Frame, outputs: readonly NamedType[]): Promise<Frame> {
  const names = namesOf(outputs);
  if ('failure' in result) {
    const types = outputs.map(({ type }) => type);
    const facts = tableFromRows([INT32, FAILURE.type], [[result.window, result.failure]]);
    const words = Uint32Array.from([...new Uint32Array(layoutOf(types).planes), ...facts.words]);
    const table = { ...facts, types: [...types, ...facts.types], words };
    return scope.upload(table, [...names, WINDOW, FAILURE.name]);
  }
  const { batch, window } = result;
  const frame = new Frame(scope.backend, scope.own, batch, window === undefined ? [...names, WINDOW] : names);
  return frame.compute((cells, bind) => ({
    set: {
      [WINDOW]: window === undefined ? cells[WINDOW] : cast(bind(window), INT32),
      [FAILURE.name]: literal(null, FAILURE.type),
    },
  }));
}
