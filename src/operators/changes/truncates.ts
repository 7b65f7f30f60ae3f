import { flatten } from '../../data/flatten.js';
import { plain, type Field, type RowType } from '../../data/types.js';
import { call, cast } from '../../expressions/call.js';
import { column, literal, type Expr } from '../../expressions/tree.js';
import { nullOf, onlyIf } from '../aggregate/folds.js';
import { ARRIVAL, HASH, type History } from '../core/definition.js';
import type { Cells, Frame } from '../core/frame.js';
import { INT32, int32, int64, ORDER_COLUMNS, type InputRow } from '../core/input-row.js';
import { joined } from '../core/match.js';
import type { NamedType } from '../core/program-builder.js';
import type { Expansion } from '../core/steps.js';
import { WEIGHT } from '../core/weights.js';

/*
 * A truncate deletes every row, but a stored row meets only rows of its own `HASH`. So a table that can be truncated
 * keeps its rows in *buckets*, each with one `HASH`, and a truncate is copied to every bucket as a *marker*. A marker
 * stays, since a change from before it can still arrive from another partition.
 */

const BUCKETS = 1024;
/** `keyHash` has 31 bits. */
const HASHES_PER_BUCKET = 2 ** 31 / BUCKETS;

/** The hash of a row's own key, by which it is found in its bucket. */
export const KEY_HASH = 'key_hash';
export const KEY_HASH_COLUMN: NamedType = { name: KEY_HASH, type: INT32 };
const MARKER = int32(-1);

const BUCKET = { name: '$bucket', type: plain('int32', true) };
/** When the database made a change, and where it is in the database's log. */
export const POSITION_COLUMNS = [
  { name: '$change_time', type: plain('timestamp', true) },
  { name: '$log_position', type: plain('int64', true) },
] as const satisfies Field[];

const POSITION = POSITION_COLUMNS.map(({ name }) => name);
const [ORDER_SOURCE, ORDER_OFFSET] = ORDER_COLUMNS.map(({ name }) => name);
const COMPARED = [...POSITION, ORDER_SOURCE, ORDER_OFFSET, ARRIVAL];

/** Comes before the operator. It adds the bucket, which only a marker has, and `POSITION_COLUMNS`. */
export const COPYING_TRUNCATES: Expansion = {
  name: 'a truncate to all keys',
  needsTime: false,
  reads: [],
  added: [BUCKET, ...POSITION_COLUMNS],
  before: ({ truncation }) =>
    truncation
      ? { count: call('if', truncation[0], int32(BUCKETS), int32(1)), carried: truncation }
      : {
          count: undefined,
          carried: [literal(false, plain('boolean')), ...POSITION_COLUMNS.map(({ type }) => nullOf(type))],
        },
  after: ([isTruncate, ...position], copy) => ({ columns: [onlyIf(isTruncate, copy), ...position] }),
};

/** The columns that `COPYING_TRUNCATES` has added to rows of this type. */
export function truncateColumnsAfter(input: RowType): Expr[] {
  const width = flatten(input).length;
  return [BUCKET, ...POSITION_COLUMNS].map(({ name, type }, at) => column(width + at, name, type));
}

interface Bucketed {
  readonly hash: Expr;
  readonly keyHash: Expr;
  /** Makes the database's last truncate the latest marker, whichever came last. It is 0 in other rows. */
  readonly timeMs: Expr;
  readonly position: readonly Expr[];
}

/** What a row or a marker is sent with. */
export function bucketed(row: InputRow, input: RowType, ownHash: Expr): Bucketed {
  const [bucket, ...position] = truncateColumnsAfter(input).map((added) => row.resolve(added));
  const isRow = call('isNull', bucket);
  const keyHash = row.program.let(ownHash, KEY_HASH);
  const size = int32(HASHES_PER_BUCKET);
  return {
    hash: call('multiply', call('coalesce', bucket, call('divide', keyHash, size)), size),
    keyHash: call('if', isRow, keyHash, MARKER),
    timeMs: call('if', isRow, int64(0), call('coalesce', cast(position[0], plain('int64')), int64(0))),
    position,
  };
}

export function isMarker(cells: Cells): Expr {
  return call('equal', cells[KEY_HASH], MARKER);
}

/** The stored rows of the keys that have changed, and their buckets' markers. A new marker needs its whole bucket. */
export async function historyInBuckets(table: History, changes: Frame): Promise<Frame> {
  const buckets = await (
    await changes.aggregate([HASH], { [KEY_HASH]: 'min' })
  ).compute((cells) => ({
    set: { is_truncated: isMarker(cells), [KEY_HASH]: MARKER },
  }));
  const truncated = await buckets.compute((cells) => ({ where: [cells.is_truncated], keep: [HASH] }));
  const keys = await changes.pick([HASH, KEY_HASH]).concat(buckets);
  if (truncated.rows === 0) return table.history(keys, { by: [KEY_HASH] });
  const others = await keys.antiJoin(truncated, [HASH]);
  return (await table.history(truncated)).concat(await table.history(others, { by: [KEY_HASH] }));
}

/** Of rows from `beforeAndAfter`, those that are no markers, and that their version's latest marker has not deleted. */
export async function untruncated(versions: Frame, sequence: readonly string[]): Promise<Frame> {
  const markers = await versions.compute((cells) => ({ where: [isMarker(cells)] }));
  if (markers.rows === 0) return versions;
  const by = [HASH, WEIGHT];
  const reducers = Object.fromEntries(
    [...new Set([...sequence, ...COMPARED])].map((name, at) => [name, at === 0 ? 'max' : 'tie'] as const),
  );
  const latest = await markers.aggregate(by, reducers);
  const beside = await joined(
    versions,
    latest.pick([...by, ...COMPARED], [...by, ...COMPARED.map(ofMarker)]),
    by,
    'left',
  );
  return beside.compute((cells) => ({
    where: [call('not', isMarker(cells)), call('not', isBeforeMarker(cells))],
    keep: versions.names,
  }));
}

/** Kafka orders the changes within a partition. Across partitions, only the database's time and log can. */
function isBeforeMarker(cells: Cells): Expr {
  const is = (relation: string, name: string): Expr =>
    call('coalesce', call(relation, cells[name], cells[ofMarker(name)]), literal(false, plain('boolean')));
  const [time, logPosition] = POSITION;
  // Offsets start again in a topic that has been created anew.
  const isSurelyLater = call('and', is('greater', time), is('greater', ARRIVAL));
  const isUndated = call('or', call('isNull', cells[time]), call('isNull', cells[ofMarker(time)]));
  return call(
    'if',
    is('equal', ORDER_SOURCE),
    call('and', is('less', ORDER_OFFSET), call('not', isSurelyLater)),
    call(
      'or',
      is('less', time),
      call('and', is('equal', time), is('less', logPosition)),
      call('and', isUndated, is('lessOrEqual', ARRIVAL)),
    ),
  );
}

function ofMarker(name: string): string {
  return `marker_${name}`;
}
