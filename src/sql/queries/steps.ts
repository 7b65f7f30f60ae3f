import { callsIn, type Expr } from '../../expressions/tree.js';
import { invalidJob } from '../../topology/invalid-job.js';
import type { PlanBuilder } from '../../topology/plan-builder.js';
import { findCalls, type Expression } from '../syntax/ast.js';
import type { UserFunction } from '../user-functions/user-function.js';
import { ROW_FUNCTIONS } from '../values/row-functions.js';
import { stepOf, type Step } from '../values/step-call.js';
import { fingerprint, scalar, type Value } from '../values/value.js';
import { extend, filter, nodeColumns, settle, widthOf, type Relation } from './relation.js';

/* Adds the steps that step calls stand for. See `values/step-call.ts`. */

/** Rows that have some expressions' values as further columns. */
export interface Computed {
  readonly relation: Relation;
  /** The expression, reading those columns where it can. */
  readonly read: (expr: Expr) => Expr;
  readonly readValue: (value: Value) => Value;
}

function hasStep(expr: Expr): boolean {
  return callsIn([expr]).some((call) => stepOf(call) !== undefined);
}

function isNondeterministic(expr: Expr): boolean {
  return callsIn([expr]).some(({ implementation }) => implementation?.isNondeterministic);
}

/** An update takes back the row that it replaces by computing that again. */
function requireDeterministic(exprs: readonly Expr[]): void {
  const found = callsIn(exprs).find(({ implementation }) => implementation?.isNondeterministic);
  if (!found) return;
  throw invalidJob(
    `${found.name} is not declared deterministic, so it cannot read rows that update. If the same arguments always give the same result, add deterministic: true to it.`,
  );
}

/** Whether a condition must be applied where it is written, and not to one of a join's sides. */
export function staysInPlace(condition: Expression): boolean {
  const isPure = ({ body }: UserFunction): boolean =>
    'expression' in body || ('run' in body && body.isDeterministic);
  return findCalls(condition, ({ name, user }) => (user ? !isPure(user) : name in ROW_FUNCTIONS)).length > 0;
}

/** Computes those of the expressions that `isChosen` picks, each once for a row. */
export function computeFirst(
  plan: PlanBuilder,
  input: Relation,
  exprs: readonly Expr[],
  isChosen = hasStep,
): Computed {
  if (input.node.changes !== 'append') requireDeterministic(exprs);
  const chosen = new Map(exprs.filter(isChosen).map((expr) => [fingerprint(expr), expr]));
  if (chosen.size === 0) return { relation: input, read: (expr) => expr, readValue: (value) => value };
  const settled = settle(plan, input);
  let { node } = settled;
  const added: { step: Step; args: string; results: Expr[] }[] = [];
  const withoutSteps = (expr: Expr): Expr => {
    if (expr.op !== 'call') return expr;
    const args = expr.args.map(withoutSteps);
    const { step, output = 0 } = stepOf(expr) ?? {};
    if (!step) return { ...expr, args };
    const key = args.map(fingerprint).join();
    const known = added.find((one) => one.step === step && one.args === key);
    if (known) return known.results[output];
    const width = widthOf(node);
    node = step(plan, node, args);
    const results = nodeColumns(node).slice(width);
    added.push({ step, args: key, results });
    return results[output];
  };
  const fields = [...chosen.values()].map((expr) => ({
    name: 'computed',
    value: scalar(withoutSteps(expr)),
  }));
  node = extend(plan, node, fields);
  const columns = nodeColumns(node).slice(widthOf(node) - fields.length);
  const places = new Map([...chosen.keys()].map((key, at) => [key, columns[at]]));
  const read = (expr: Expr): Expr =>
    expr.op === 'call' && isChosen(expr)
      ? (places.get(fingerprint(expr)) ?? { ...expr, args: expr.args.map(read) })
      : expr;
  return {
    relation: { ...settled, node, versions: undefined },
    read,
    readValue: (value) => ({ ...value, columns: value.columns.map(read) }),
  };
}

/** Like `filter`, for conditions that may have step calls. */
export function filterWithSteps(plan: PlanBuilder, input: Relation, conditions: readonly Expr[]): Relation {
  const others = filter(
    plan,
    input,
    conditions.filter((condition) => !hasStep(condition)),
  );
  const { relation, read } = computeFirst(plan, others, conditions);
  return filter(plan, relation, conditions.filter(hasStep).map(read));
}

/**
 * Later queries copy a column's expression wherever they use it. So an expression that could give different results,
 * such as a random number, is computed here once.
 */
export function withFixedColumns(plan: PlanBuilder, input: Relation): Relation {
  if (input.columns.some(({ value }) => value.role && value.columns.some(hasStep)))
    throw invalidJob('A WATERMARK on a column that calls RAND or a kernel is not supported.');
  const mayExtend = !input.pending && !input.versions;
  const { relation, readValue } = computeFirst(
    plan,
    input,
    input.columns.flatMap(({ value }) => value.columns),
    (expr) => hasStep(expr) || (mayExtend && isNondeterministic(expr)),
  );
  if (relation === input) return input;
  return {
    ...relation,
    columns: input.columns.map((column) => ({ ...column, value: readValue(column.value) })),
  };
}
