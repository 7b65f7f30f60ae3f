import { canFail } from '../../expressions/call.js';
import { mapColumns, splitAnd, type ColumnExpr, type Expr } from '../../expressions/tree.js';
import { isFloat } from '../../expressions/type-rules.js';
import { OTHER, type SideName } from '../../operators/join/timing.js';
import type { AttachedWindow, JoinSpec, Peak } from '../../operators/specs.js';
import { WindowAggregation } from '../../operators/window/window-aggregation.js';
import { WindowSpec } from '../../operators/window/window-spec.js';
import type { StreamNode } from '../../topology/logical-plan.js';
import { fingerprint } from '../values/value.js';
import { readingsOf, widthOf } from './relation.js';

/** A window's start, its end and a value, over a node's columns. */
interface Reading {
  readonly node: StreamNode;
  readonly exprs: readonly Expr[];
}

/**
 * Recognizes the usual way to ask for each window's top rows: a stream joined to its own MAX, `ON x >= peak`. Such a
 * join has no key, so one task would get every row. To avoid that, senders drop the rows that cannot be the top.
 */
export function findPeak(
  { type, timing, condition }: JoinSpec,
  nodes: Readonly<Record<SideName, StreamNode>>,
): Peak | undefined {
  // If the condition can fail, dropping rows early would hide the bad records.
  if (type !== 'inner' || timing.kind !== 'window' || !condition || canFail(condition)) return undefined;
  const leftWidth = widthOf(nodes.left);
  const sideOf = ({ index }: ColumnExpr): SideName => (index < leftWidth ? 'left' : 'right');
  const onSide = (value: ColumnExpr): ColumnExpr =>
    value.index < leftWidth ? value : { ...value, index: value.index - leftWidth };
  for (const { name, left: value, right: bound } of splitAnd(condition).flatMap(readingsOf)) {
    // MAX takes NaN for the greatest, and a comparison does not.
    if (name !== 'greaterOrEqual' || value.op !== 'column' || bound.op !== 'column' || isFloat(value.type))
      continue;
    const side = sideOf(value);
    if (sideOf(bound) !== OTHER[side]) continue;
    const rows = read(nodes[side], timing[side], onSide(value));
    const maximized = maximizedBy(read(nodes[OTHER[side]], timing[OTHER[side]], onSide(bound)));
    if (rows.node === maximized?.node && describe(rows.exprs) === describe(maximized.exprs))
      return { side, column: onSide(value).index };
  }
  return undefined;
}

/** In the terms of the first node upstream that may drop or make a row. */
function read(last: StreamNode, { start, end }: AttachedWindow, value: Expr): Reading {
  let [node, exprs] = [last, [start, end, value]];
  for (; node.kind === 'select' && !node.time && !node.columns.some(canFail); node = node.inputs[0]) {
    const { columns } = node;
    exprs = exprs.map((expr) => mapColumns(expr, ({ index }) => columns[index]));
  }
  return { node, exprs };
}

/** If this reads the windows and the MAX of an aggregation that has nothing else: what that aggregation reads. */
function maximizedBy({ node, exprs }: Reading): Reading | undefined {
  if (node.kind !== 'operator' || !(node.definition instanceof WindowAggregation)) return undefined;
  const { window, keys, aggregates } = node.definition.spec;
  if (window instanceof WindowSpec || keys.length > 0 || aggregates.length !== 1) return undefined;
  const [{ function: name, argument, filter }] = aggregates;
  const isInOrder = exprs.every((expr, index) => expr.op === 'column' && expr.index === index);
  if (name !== 'max' || !argument || filter || !isInOrder) return undefined;
  return read(node.inputs[0], window, argument);
}

function describe(exprs: readonly Expr[]): string {
  return exprs.map(fingerprint).join();
}
