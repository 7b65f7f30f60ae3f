import type { Table } from '../../data/table.js';
import type { Getter, Scalar } from '../../expressions/implementation.js';
import { cellGetter, cellSetter } from '../../expressions/js/cells.js';
import { getterOf, RowFailure, type Bindings } from '../../expressions/js/getter.js';
import { OutputHeap } from '../../expressions/js/output-heap.js';
import { checkArguments, exprOfStep, factsOf } from '../../expressions/program-facts.js';
import type { Program, Step } from '../../expressions/program.js';
import type { Expr } from '../../expressions/tree.js';
import type { Evaluation } from '../backend.js';
import { checkBufferBytes, MAX_BUFFER_BYTES } from '../limits.js';
import { allocateTable, columnWords, concatTables, gatherPlanes, gatherRows } from './rows.js';
import { Verdict } from './vectors/block.js';
import { fitsVectors, VectorProgram } from './vectors/vector-program.js';
import { giveWords, takeWords } from './word-pool.js';

export type CpuEvaluation = Omit<Evaluation, 'batch'> & { readonly table: Table };

/**
 * Most rows are evaluated in vectors. The rest are evaluated one by one, which is also how a failure's reason is found.
 */
export function evaluateOnCpu(
  table: Table,
  program: Program,
  parameters: readonly number[] = [],
): CpuEvaluation {
  checkArguments(program, table.types, parameters);
  const { outputTypes, literals } = factsOf(program);
  const columns = table.types.map((_, column) => cellGetter(table, column));
  const bindings = { columns, parameters, literals };
  // The outputs that are not copies, at the input's row numbers.
  const computed = allocateTable(outputTypes, table.rows, table.heap, takeWords);
  const heap = new OutputHeap(table.heap, literals.bytes, (bytes) =>
    checkBufferBytes(bytes, MAX_BUFFER_BYTES),
  );
  const outputs = [...program.outputs.entries()].filter(
    ([, expr]) => copiedColumn(expr, program.inputs) === undefined,
  );

  const vectors = fitsVectors(program) ? new VectorProgram(table, program.steps, bindings) : undefined;
  for (const [column, expr] of outputs) vectors?.addOutput(expr, computed, column, heap);
  const verdicts = vectors?.run() ?? new Uint8Array(table.rows).fill(Verdict.undecided);

  const steps = program.steps.map((step) => rowStep(step, bindings));
  for (const [column, expr] of outputs) {
    const get = getterOf(expr, bindings);
    const set = cellSetter(computed, column, heap);
    steps.push((row) => {
      set(row, get(row));
      return Verdict.kept;
    });
  }
  const { failed, reasons } = decideRest(verdicts, steps);

  const { kept, counted } = tally(verdicts);
  const result = {
    table: { ...keptRows(table, program.outputs, computed, kept), heap: finishHeap(table, program, heap) },
    counted,
  };
  giveWords(kept);
  if (result.table.words !== computed.words) giveWords(computed.words);
  if (failed.length === 0) return result;
  const rows = gatherRows(
    table,
    Uint32Array.from(failed),
    allocateTable(table.types, failed.length, table.heap),
  );
  return { ...result, failures: { rows: concatTables([rows]), reasons } };
}

/** Gives the row's `Verdict` so far. */
type RowStep = (row: number) => number;

/** A `let` adds its column to `bindings`. */
function rowStep(step: Step, bindings: Bindings & { columns: Getter[] }): RowStep {
  const get = getterOf(exprOfStep(step), bindings);
  if (step.kind === 'let') {
    let value: Scalar | null = null;
    bindings.columns.push(() => value);
    return (row) => {
      value = get(row);
      return Verdict.kept;
    };
  }
  const failure = step.kind === 'require' ? new RowFailure(step.reason) : undefined;
  const otherwise = step.kind === 'filter' && step.counted ? Verdict.counted : Verdict.dropped;
  return (row) => {
    if (get(row) === true) return Verdict.kept;
    if (failure) throw failure;
    return otherwise;
  };
}

function decideRest(
  verdicts: Uint8Array,
  steps: readonly RowStep[],
): { failed: number[]; reasons: string[] } {
  const failed: number[] = [];
  const reasons: string[] = [];
  for (let row = 0; row < verdicts.length; row++) {
    if (verdicts[row] !== Verdict.undecided) continue;
    let verdict: number = Verdict.kept;
    try {
      for (let step = 0; step < steps.length && verdict === Verdict.kept; step++) verdict = steps[step](row);
    } catch (error) {
      if (!(error instanceof RowFailure)) throw error;
      verdict = Verdict.dropped;
      failed.push(row);
      reasons.push(error.message);
    }
    verdicts[row] = verdict;
  }
  return { failed, reasons };
}

function tally(verdicts: Uint8Array): { kept: Uint32Array; counted: number } {
  const kept = takeWords(verdicts.length);
  let keptCount = 0;
  let counted = 0;
  for (let row = 0; row < verdicts.length; row++) {
    if (verdicts[row] === Verdict.kept) kept[keptCount++] = row;
    else if (verdicts[row] === Verdict.counted) counted++;
  }
  return { kept: kept.subarray(0, keptCount), counted };
}

/** The input column whose words an output has, if any. */
function copiedColumn(expr: Expr, inputs: Program['inputs']): number | undefined {
  return expr.op === 'column' && inputs.at(expr.index)?.nullable === expr.type.nullable
    ? expr.index
    : undefined;
}

function keptRows(input: Table, outputs: readonly Expr[], computed: Table, kept: Uint32Array): Table {
  const keepsAll = kept.length === input.rows;
  const result = keepsAll ? computed : allocateTable(computed.types, kept.length, computed.heap, takeWords);
  outputs.forEach((expr, column) => {
    const source = copiedColumn(expr, input.types);
    const from = source === undefined ? columnWords(computed, column) : columnWords(input, source);
    const to = columnWords(result, column);
    if (!keepsAll) gatherPlanes(from, input.rows, kept, to);
    else if (source !== undefined) to.set(from);
  });
  return result;
}

function finishHeap(input: Table, program: Program, heap: OutputHeap): Uint8Array {
  const kind = factsOf(program).heap;
  if (kind === 'extended') return heap.finish();
  return kind === 'shared' ? input.heap : new Uint8Array(0);
}
