/**
 * Joins of rows that are only appended. All kinds share one operator, and differ in their *timing*: what they store
 * with a row, and for how long. A *probe* is one way in which a side's rows look for partners, and its *reach* is the
 * range of the other side's rows that it looks at. A side is *preserved* if its rows are results even without a
 * partner.
 */
import { call } from '../../expressions/call.js';
import { nullOf } from '../aggregate/folds.js';
import type { OperatorDefinition, OperatorPlan, OperatorResults } from '../core/definition.js';
import type { Cells } from '../core/frame.js';
import { ProgramBuilder } from '../core/program-builder.js';
import type { JoinSpec } from '../specs.js';
import { resultType, ROW_OF } from './columns.js';
import { joinDerivations } from './derivations.js';
import { enrichmentTiming, sideInputTiming } from './enrichment.js';
import { intervalTiming } from './interval-join.js';
import { checkCondition, isPresent, joinKeys } from './keys.js';
import { DUE, JoinLayout } from './layout.js';
import { fireJoin } from './matching.js';
import { regularTiming } from './regular-join.js';
import { sideTable } from './side-table.js';
import { SIDES, type Timing } from './timing.js';
import { windowTiming } from './window-join.js';

export function joinOf(spec: JoinSpec): OperatorDefinition {
  checkCondition(spec);
  const timing = timingOf(spec);
  const keys = joinKeys(spec);
  return {
    family: 'join',
    rowType: resultType(spec),
    derivations: joinDerivations(spec),
    resultTime: timing.resultTime,
    accepts: timing.accepts,
    plan: (used) => planOf(new JoinLayout(spec, timing, keys, used)),
  };
}

function timingOf({ type, timing }: JoinSpec): Timing {
  switch (timing.kind) {
    case 'window':
      return windowTiming(type, timing.left, timing.right);
    case 'interval':
      return intervalTiming(type, timing.lowerMs, timing.upperMs);
    case 'regular':
      return regularTiming(timing.ttlMs);
    case 'enrichment':
      return enrichmentTiming(type, timing.asOf);
    case 'sideInput':
      return sideInputTiming(type);
  }
}

function planOf(layout: JoinLayout): OperatorPlan {
  const { clock, holdBackMs } = layout.timing;
  return {
    signature: layout.signature,
    clock,
    holdBackMs,
    tables: SIDES.map((side) => sideTable(layout, side)),
    firedColumns: layout.fired,
    emitBy: DUE,
    fire: (firing) => fireJoin(layout, firing),
    results: () => resultsOf(layout),
  };
}

function resultsOf(layout: JoinLayout): OperatorResults {
  const { timing, keys } = layout;
  const program = new ProgramBuilder(layout.fired);
  const cells = Object.fromEntries(program.inputs.map((input) => [input.name, input]));
  return {
    program,
    columns: layout.resultColumns(keepMatches(layout, program, cells)),
    time: timing.timeOf?.(cells),
    keys: keys.map(({ name, label }) => ({ name: label, column: cells[name] })),
    instant:
      timing.instant === undefined ? undefined : { name: timing.instant, column: cells[timing.instant] },
  };
}

/** Applies what the firing left to the results' program, and gives the fired columns after that. */
function keepMatches(layout: JoinLayout, program: ProgramBuilder, cells: Cells): Cells {
  const { condition, type } = layout.spec;
  if (layout.firesEveryRow && type === 'inner') program.filter(isPresent(cells[ROW_OF.right]));
  if (!condition || !layout.defersCondition) return cells;
  const meets = program.let(layout.meets(condition, cells));
  if (!layout.firesEveryRow || type === 'inner') {
    program.filter(meets);
    return cells;
  }
  const right = [ROW_OF.right, ...layout.payloads.right.map(({ name }) => name)];
  const masked = right.map(
    (name) => [name, program.let(call('if', meets, cells[name], nullOf(cells[name].type)))] as const,
  );
  return { ...cells, ...Object.fromEntries(masked) };
}
