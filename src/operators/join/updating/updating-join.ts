import { GStreamError } from '../../../data/errors.js';
import { plain, withFields } from '../../../data/types.js';
import { call } from '../../../expressions/call.js';
import { describeExpr } from '../../../expressions/describe.js';
import { callsIn, type Expr } from '../../../expressions/tree.js';
import type { OperatorDefinition, OperatorPlan, OperatorResults } from '../../core/definition.js';
import { int32 } from '../../core/input-row.js';
import { ProgramBuilder } from '../../core/program-builder.js';
import type { Weighting } from '../../core/weights.js';
import type { RegularJoinSpec } from '../../specs.js';
import { resultType } from '../columns.js';
import { joinDerivations } from '../derivations.js';
import { checkCondition, joinKeys } from '../keys.js';
import { SIDES } from '../timing.js';
import { fireChanges } from './firing.js';
import { onlyAppends, OUTCOME, Outcome, UpdatingLayout } from './layout.js';
import { Outcomes } from './outcomes.js';
import { changeTable } from './side.js';

/*
 * A join without a time bound, whose inputs or results may be taken back. Each side stores *changes*: rows with
 * weights, which add up to each row's *count*. A pair's count is the product of its rows'. A side is *preserved* if
 * its rows give results on their own, as in an outer, semi or anti join; those depend on the row's *outcome*, which
 * is whether it has a match.
 *
 *   changed left rows ──▶ right rows of their keys ─┐
 *   changed right rows ─▶ left rows of their keys ──┼─▶ pairs, by how much the product changed
 *                                                   └─▶ outcomes ─▶ preserved rows, where count or outcome changed
 *
 * A change never reads the other rows of its own side and key, however many there are.
 */
export function updatingJoinOf(
  spec: RegularJoinSpec,
  uniqueKey: Weighting['uniqueKey'],
): OperatorDefinition & Weighting {
  checkCondition(spec);
  checkDeterministic(spec);
  const keys = joinKeys(spec);
  const marks = spec.type === 'mark' ? [{ name: 'matched', type: plain('boolean') }] : [];
  const rowType = withFields(resultType(spec), marks);
  return {
    family: 'join',
    rowType,
    derivations: [
      ...joinDerivations(spec),
      ...marks.map(() => ({ description: 'whether it matched', reads: [] })),
    ],
    resultTime: 'never',
    accepts: SIDES.map(() => ({ needsTime: false })),
    takesWeights: true,
    yieldsWeights: !onlyAppends(spec),
    uniqueKey,
    plan: (used) => planOf(new UpdatingLayout(spec, keys, used)),
  };
}

function checkDeterministic({ keys, condition }: RegularJoinSpec): void {
  const exprs = [...keys.flatMap(({ left, right }) => [left, right]), ...(condition ? [condition] : [])];
  const varying = callsIn(exprs).find(({ implementation }) => implementation?.isNondeterministic);
  if (!varying) return;
  throw new GStreamError(
    'INVALID_JOB',
    `This join cannot use ${describeExpr(varying)}, which is not deterministic: a retraction must match what its row matched.`,
  );
}

function planOf(layout: UpdatingLayout): OperatorPlan {
  const preserved = layout.preservedSides.map((side) => new Outcomes(layout, side));
  return {
    signature: layout.signature,
    clock: 'arrival',
    tables: SIDES.map((side) => changeTable(layout, side)),
    caches: preserved.map(({ cache }) => cache),
    firedColumns: layout.fired,
    fire: (firing) => fireChanges(layout, preserved, firing),
    results: () => resultsOf(layout),
  };
}

function resultsOf(layout: UpdatingLayout): OperatorResults {
  const { condition, type } = layout.spec;
  const program = new ProgramBuilder(layout.fired);
  const cells = Object.fromEntries(program.inputs.map((input) => [input.name, input]));
  const is = (outcome: number): Expr => call('equal', cells[OUTCOME], int32(outcome));
  if (condition && layout.conditionCanFail) {
    const reason = `${describeExpr(condition)} cannot be computed for this row and a row that it is joined with`;
    if (layout.makesPairs) program.filter(layout.meets(condition, cells));
    else program.require(call('not', is(Outcome.failed)), reason);
  }
  return {
    program,
    columns: [...layout.resultColumns(cells), ...(type === 'mark' ? [is(Outcome.matched)] : [])],
    keys: layout.keys.map(({ name, label }) => ({ name: label, column: cells[name] })),
  };
}
