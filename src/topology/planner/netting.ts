import type { Reducer } from '../../compute/backend.js';
import { call, cast } from '../../expressions/call.js';
import type { Expr } from '../../expressions/tree.js';
import { onlyIf } from '../../operators/aggregate/folds.js';
import { ROLES } from '../../operators/changes/old-rows.js';
import { INT32, int32, int64 } from '../../operators/core/input-row.js';
import type { Pipe } from '../plan.js';
import { RowCarrier, namedTypes, pipe, TRUE, type Row } from './row.js';

// These steps keep no state. They rely on both halves of a key's update being in one batch: see `ownsKey` and `unfold`.

/** Drops a retraction and an insertion that differed only in columns which the stream no longer has. */
export function netted(row: Row, next: (row: Row) => Pipe): Pipe {
  const indexes = [...row.columns.keys()];
  // The constant makes all columns of the origin come from one row.
  const leading = [...row.columns.values(), row.weight as Expr, int32(0)];
  const carrier = new RowCarrier({ ...row, weight: undefined }, []);
  const { row: summed, before } = carrier.resume(namedTypes(leading));
  const weight = before[indexes.length];
  summed.program.filter(call('notEqual', weight, int64(0)));
  const columns = new Map(indexes.map((index, at) => [index, before[at]]));
  const reducers: Reducer[] = ['sum', 'min', ...ties(carrier.carried)];
  return pipe(
    row,
    [...leading, ...carrier.carried],
    [
      {
        kind: 'reduce',
        name: 'add up the changes to each row',
        reducers,
        next: next({ ...summed, columns, weight }),
      },
    ],
  );
}

/** One row for each key that has changed: its new row, or else its delete. */
export function asUpserts(changes: Row, key: readonly number[], next: (row: Row) => Pipe): Pipe {
  return netted(changes, (row) => {
    const leading = [...key.map((index) => row.columns.get(index) as Expr), row.weight as Expr];
    const carrier = new RowCarrier({ ...row, weight: undefined }, [...row.columns.keys()]);
    const { row: latest, before } = carrier.resume(namedTypes(leading));
    const isLive = call('greater', before[key.length], int64(0));
    const reducers: Reducer[] = ['max', ...ties(carrier.carried)];
    return pipe(
      row,
      [...leading, ...carrier.carried],
      [{ kind: 'reduce', name: "keep each key's new row", reducers, next: next({ ...latest, isLive }) }],
    );
  });
}

/** Drops the old rows, the upserts that equal theirs, and the deletes of keys that have no row. The rest keep their order. */
export function changedUpserts(row: Row, next: (row: Row) => Pipe): Pipe {
  const { isLive } = row;
  const [pair, role] = row.pairing as Expr[];
  const [indexes, values] = [[...row.columns.keys()], [...row.columns.values()]];
  const canDelete = isLive !== TRUE;
  if (canDelete) row.program.filter(call('or', isLive, call('notEqual', role, int64(ROLES.first))));
  // Two deletes are equal whatever their columns hold, so those travel beside what is compared.
  const compared = canDelete ? [isLive, ...values.map((value) => onlyIf(isLive, value))] : values;
  const leading = [...compared, pair, role, int32(0)];
  const carrier = new RowCarrier({ ...row, pairing: undefined }, canDelete ? indexes : []);
  const { row: changed, before } = carrier.resume(namedTypes(leading));
  changed.program.filter(call('greater', before[compared.length + 1], int64(0)));
  const columns = canDelete ? changed.columns : new Map(indexes.map((index, at) => [index, before[at]]));
  const reducers: Reducer[] = ['sum', 'min', ...ties(carrier.carried)];
  return pipe(
    row,
    [...leading, ...carrier.carried],
    [
      {
        kind: 'reduce',
        name: 'skip the rows that have not changed',
        reducers,
        next: next({ ...changed, columns }),
      },
    ],
  );
}

/** Repeats each row as often as its weight says, whatever the sign. */
export function oneByOne(row: Row, next: (row: Row) => Pipe): Pipe {
  const count = cast(call('abs', row.weight as Expr), INT32);
  const carrier = new RowCarrier(row, [...row.columns.keys()]);
  const copy = carrier.resume(namedTypes([count]), [{ name: 'copy', type: INT32 }]).row;
  return pipe(
    row,
    [count, ...carrier.carried],
    [{ kind: 'expand', name: 'a record for each copy', next: next(copy) }],
  );
}

function ties(columns: readonly Expr[]): Reducer[] {
  return columns.map(() => 'tie');
}
