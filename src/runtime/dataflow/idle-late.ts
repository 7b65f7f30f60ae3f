import type { Backend, Batch } from '../../compute/backend.js';
import { evaluateOnCpu } from '../../compute/cpu/evaluate.js';
import { columnWords } from '../../compute/cpu/rows.js';
import { highWord, joinWords } from '../../compute/words.js';
import type { Table } from '../../data/table.js';
import type { Program, Step } from '../../expressions/program.js';
import { column } from '../../expressions/tree.js';
import type { Pipe } from '../../topology/plan.js';

const LATE = 'late';

/** A late row is dropped, or else is kept but left out of the first of its windows. */
type Lateness = 'dropped' | 'partly';

/** One run of a pipe. */
export interface PipeRun {
  readonly pipe: Pipe;
  readonly input: Batch;
  readonly parameters: readonly number[] | undefined;
}

/**
 * Finds the records whose rows are late only because idleness moved the watermark. `leadsMs` says for each record how
 * far it had been moved.
 */
export async function findIdleLate(
  backend: Backend,
  { pipe, input, parameters }: PipeRun,
  probe: Program,
  leadsMs: () => Promise<Float64Array>,
): Promise<number[]> {
  const { batch, failures } = await backend.evaluate(input, probe, parameters);
  batch.release();
  if (!failures) return [];
  const [recordColumn] = pipe.originColumns;
  const lateRecordsOf = ({ rows, reasons }: typeof failures): number[] =>
    [...columnWords(rows, recordColumn)].filter((_, row) => reasons[row] === LATE);

  const unmoved = withoutLeads(failures.rows, pipe, await leadsMs());
  const again = evaluateOnCpu(unmoved, probe, parameters).failures;
  const lateAnyway = again ? lateRecordsOf(again) : [];
  // Both lists are in the order of the input, and the second is a part of the first.
  let next = 0;
  return lateRecordsOf(failures).filter((record) => {
    const isLateAnyway = lateAnyway[next] === record;
    if (isLateAnyway) next++;
    return !isLateAnyway;
  });
}

/** The pipe's program up to its last test of lateness. Late rows fail in it, and failed rows are read back. */
export function probeOf({ program, originColumns: [record] }: Pipe, test: Lateness): Program | undefined {
  const { inputs, steps } = program;
  const failingLate = (step: Step): Step[] => {
    if (step.kind !== 'filter' || !step.counted) return [step];
    if (test === 'dropped') return [{ kind: 'require', holds: step.keep, reason: LATE }];
    return step.inAllWindows ? [step, { kind: 'require', holds: step.inAllWindows, reason: LATE }] : [step];
  };
  const all = steps.flatMap(failingLate);
  const last = all.findLastIndex((step) => step.kind === 'require' && step.reason === LATE);
  if (last < 0) return undefined;
  return { inputs, steps: all.slice(0, last + 1), outputs: [column(record, 'record', inputs[record])] };
}

function withoutLeads(table: Table, { originColumns, watermarkColumn }: Pipe, leadsMs: Float64Array): Table {
  const { rows } = table;
  const copy = { ...table, words: table.words.slice() };
  const records = columnWords(copy, originColumns[0]);
  const words = columnWords(copy, watermarkColumn as number);
  for (let row = 0; row < rows; row++) {
    const ownMs = joinWords(words[row], words[rows + row]) - leadsMs[records[row]];
    words[row] = ownMs;
    words[rows + row] = highWord(ownMs);
  }
  return copy;
}
