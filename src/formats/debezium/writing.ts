import { flatten } from '../../data/flatten.js';
import { plain, type RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { blankOf } from '../../expressions/literals.js';
import type { Expr } from '../../expressions/tree.js';
import { rowOf, text } from './finishing.js';

// As in Flink, a record is an insert or a delete, and an update is one of each.

export function recordTypeOf({ fields }: RowType): RowType {
  const rows = ['before', 'after'].map((name) => ({ name, type: rowOf(fields) }));
  return rowOf([...rows, { name: 'op', type: plain('string') }], false);
}

export function recordOf(rowType: RowType, columns: readonly Expr[], isInsert: Expr): Expr[] {
  const [, ...leaves] = flatten(recordTypeOf(rowType));
  const rowIf = (isThere: Expr): Expr[] => [
    isThere,
    ...columns.map((value, at) => call('if', isThere, value, blankOf(leaves[at].type))),
  ];
  return [...rowIf(call('not', isInsert)), ...rowIf(isInsert), call('if', isInsert, text('c'), text('d'))];
}
