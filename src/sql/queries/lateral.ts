import { isCollection } from '../../data/types.js';
import { unnest } from '../../operators/unnest.js';
import type { Planning } from '../planning.js';
import { fail, located, refuse } from '../sql-error.js';
import type { Expression, Join, TableFunction } from '../syntax/ast.js';
import { argumentsFor, isTableFunction, userCall } from '../user-functions/calls.js';
import { hasArguments, kernelStep } from '../user-functions/kernel-call.js';
import { Binder } from '../values/binder.js';
import type { Column } from '../values/scope.js';
import { describeSqlType, rowType } from '../values/types.js';
import { exprOf, fieldsAt, withUniqueNames, type NamedValue, type Value } from '../values/value.js';
import { filter, settle, widthOf, type Relation } from './relation.js';
import { computeFirst } from './steps.js';

/* Joins to a function that makes rows from each row: UNNEST, or a user's table function. */

/** Copies of the rows, and the columns that those have gained. */
interface Expanded {
  readonly node: Relation['node'];
  readonly added: readonly NamedValue[];
}

export function isLateral({ name, user }: TableFunction): boolean {
  return name === 'UNNEST' || user !== undefined;
}

/** `named` gives the function's columns their alias. */
export function joinLateral(
  planning: Planning,
  input: Relation,
  written: Join,
  call: TableFunction,
  named: (added: readonly NamedValue[]) => readonly Column[],
): Relation {
  const { plan, settings } = planning;
  const { type, on } = written;
  const isAlways = !written.using && (!on || (on.kind === 'boolean' && on.text === 'TRUE'));
  if (written.using || (type !== 'inner' && (type !== 'left' || !isAlways))) {
    const form = call.user ? `LATERAL TABLE(${call.name}(…))` : 'UNNEST(…)';
    refuse(written, `This join with ${call.name}`, `Use CROSS JOIN ${form}, or LEFT JOIN ${form} ON TRUE.`);
  }
  const left = settle(plan, input);
  const { node, added } = located(call, () => expanded(planning, left, call, type === 'left'));
  const relation = { node, columns: [...left.columns, ...named(added)], now: left.now };
  if (isAlways) return relation;
  return filter(plan, relation, [new Binder(relation, settings.zone).condition(on as Expression)]);
}

function expanded(planning: Planning, left: Relation, call: TableFunction, keepsEmpty: boolean): Expanded {
  const { plan, settings } = planning;
  const { user } = call;
  const binder = new Binder(left, settings.zone);
  const args = call.args.map(({ name, value }) => {
    if (!user && (call.args.length > 1 || value.kind === 'data'))
      refuse(call, 'UNNEST of anything but one array or map');
    if (value.kind === 'data' || (user && name))
      refuse(value, `A table or a named argument for ${call.name}`);
    return binder.value(value);
  });
  if (user?.body.kind === 'kernel' && isTableFunction(user)) {
    const { kernel } = user.body;
    if (keepsEmpty || call.hasOrdinality) {
      refuse(
        call,
        "LEFT JOIN or WITH ORDINALITY with a kernel that has emits: 'any'",
        'Let the kernel give one array for each row.',
      );
    }
    const given = argumentsFor(user, args, settings.zone);
    const { relation, read } = computeFirst(plan, left, given.map(exprOf));
    const isGiven = hasArguments(kernel, given);
    const { node: input } = filter(plan, relation, isGiven ? [read(isGiven)] : []);
    const fields = kernel.outputs.map(({ column, type }) => ({ name: column, type }));
    return {
      node: kernelStep(kernel)(plan, input, given.map(exprOf).map(read)),
      added: fieldsAt(rowType(fields), widthOf(input)),
    };
  }
  if (!user && args.length === 0) fail(call, 'UNNEST takes an ARRAY or a MAP.');
  const value = user ? userCall(user, args, settings.zone) : args[0];
  if (!isCollection(value.type)) {
    const given = describeSqlType(value.type);
    if (user) fail(call, `${call.name} gives ${given}, and not rows. Call it in the SELECT list.`);
    fail(call.args[0].value, `UNNEST takes an ARRAY or a MAP, but this is ${given}.`);
  }
  return unnested(planning, left, value, { keepsEmpty, ordinality: call.hasOrdinality });
}

function unnested(
  { plan }: Planning,
  left: Relation,
  value: Value,
  options: Parameters<typeof unnest>[2],
): Expanded {
  const { relation, read } = computeFirst(plan, left, value.columns);
  const collection = { ...read(exprOf(value)), type: value.type as Exclude<Value['type'], { kind: 'row' }> };
  const fields = unnest(collection, undefined, options).added;
  const taken = relation.node.rowType.fields.map(({ name }) => name);
  const names = withUniqueNames(fields, taken).map(({ name }) => name);
  return {
    node: plan.expand(relation.node, unnest(collection, names, options)),
    added: fieldsAt(rowType(fields), widthOf(relation.node)),
  };
}
