/**
 * An *expression* is a tree of columns, literals and function calls, computed for each row. A function's *definition*
 * has its type rule, and gives an *implementation*, in JavaScript and mostly also in WGSL, for each set of argument
 * types. A *program* is a list of steps over expressions, and becomes one kernel. A *fault* is why a function has no
 * result for a row.
 */
import type { ColumnType, Value } from '../data/types.js';
import type { Implementation } from './implementation.js';

/** `name` is only for messages and `explain`. */
export interface ColumnExpr {
  readonly op: 'column';
  readonly index: number;
  readonly name: string;
  readonly type: ColumnType;
}

export interface LiteralExpr {
  readonly op: 'literal';
  readonly value: Value;
  readonly type: ColumnType;
}

/** An `int64` given with each evaluation, so that a changing bound needs no new kernel. */
export interface ParameterExpr {
  readonly op: 'parameter';
  readonly index: number;
  readonly name: string;
  readonly type: ColumnType;
}

/** Built by `call` and `cast`, which apply the function's type rule. */
export interface CallExpr {
  readonly op: 'call';
  readonly name: string;
  readonly args: readonly Expr[];
  readonly type: ColumnType;
  /** Of a function that is not among the engine's own. Its name is in capitals, so that it is never taken for one. */
  readonly implementation?: Implementation;
}

export type Expr = ColumnExpr | LiteralExpr | ParameterExpr | CallExpr;

export function column(index: number, name: string, type: ColumnType): ColumnExpr {
  return { op: 'column', index, name, type };
}

export function literal(value: Value, type: ColumnType): LiteralExpr {
  return { op: 'literal', value, type };
}

export function parameter(index: number, name: string): ParameterExpr {
  return { op: 'parameter', index, name, type: { kind: 'int64', nullable: false } };
}

/** The same expression with each column replaced. Replacements must keep the type. */
export function mapColumns(expr: Expr, replace: (column: ColumnExpr) => Expr): Expr {
  if (expr.op === 'column') return replace(expr);
  return expr.op === 'call' ? { ...expr, args: expr.args.map((arg) => mapColumns(arg, replace)) } : expr;
}

export function columnsOf(expr: Expr): ColumnExpr[] {
  if (expr.op === 'column') return [expr];
  return expr.op === 'call' ? expr.args.flatMap(columnsOf) : [];
}

/** Every call within the expressions, once. */
export function callsIn(exprs: readonly Expr[]): CallExpr[] {
  const found = new Set(exprs);
  for (const expr of found) if (expr.op === 'call') for (const arg of expr.args) found.add(arg);
  return [...found].filter((expr) => expr.op === 'call');
}

/** The parts of a condition that `and` joins. */
export function splitAnd(condition: Expr): Expr[] {
  return condition.op === 'call' && condition.name === 'and' ? condition.args.flatMap(splitAnd) : [condition];
}
