import type { RowType, Value } from '../../data/types.js';
import type { HostResult, HostStep } from '../core/steps.js';
import { fromPlain, Misuse, reasonOf, refusePromise, show, tableOf } from './from-plain.js';
import { plainReader } from './to-plain.js';

/** The planner can keep this many results of one row in order. The limit also stops a generator that never ends. */
const MAX_RESULTS_PER_ROW = 2 ** 20;

/** An input row's results, or why it failed. */
export type Outcome = readonly Value[] | string;

export interface Mapping {
  readonly input: RowType;
  readonly output: RowType;
}

export function mapStep(mapping: Mapping, map: (row: unknown) => unknown): HostStep {
  return synchronousStep('map', mapping, map, (result) => [fromPlain(mapping.output, result, 'result')]);
}

export function flatMapStep(mapping: Mapping, flatMap: (row: unknown) => unknown): HostStep {
  return synchronousStep('flatMap', mapping, flatMap, (results) => {
    if (typeof results !== 'object' || results === null || !(Symbol.iterator in results))
      throw new Misuse(`the result must be an array or another iterable, but is ${show(results)}`);
    const rows: Value[] = [];
    for (const result of results as Iterable<unknown>) {
      if (rows.push(fromPlain(mapping.output, result, `result[${rows.length}]`)) > MAX_RESULTS_PER_ROW)
        throw new Misuse(`one row may have at most ${MAX_RESULTS_PER_ROW} results`);
    }
    return rows;
  });
}

/** Runs `work`, and gives what it throws as the reason. */
export function outcomeOf(functionName: string, work: () => readonly Value[]): Outcome {
  try {
    return work();
  } catch (error) {
    return reasonOf(functionName, error);
  }
}

export function hostResultOf(output: RowType, outcomes: readonly Outcome[]): HostResult {
  const rows: Value[] = [];
  const sourceRows: number[] = [];
  const failures: { row: number; reason: string }[] = [];
  outcomes.forEach((outcome, row) => {
    if (typeof outcome === 'string') return void failures.push({ row, reason: outcome });
    for (const result of outcome) {
      rows.push(result);
      sourceRows.push(row);
    }
  });
  return { table: tableOf(output, rows), sourceRows, failures };
}

function synchronousStep(
  name: 'map' | 'flatMap',
  { input, output }: Mapping,
  callback: (row: unknown) => unknown,
  rowsOf: (result: unknown) => readonly Value[],
): HostStep {
  return {
    name,
    rowType: output,
    multiplies: name === 'flatMap',
    run(table) {
      const read = plainReader(table, input);
      const outcomes = Array.from({ length: table.rows }, (_, row) =>
        outcomeOf(name, () => {
          const result = callback(read(row));
          refusePromise(result);
          return rowsOf(result);
        }),
      );
      return Promise.resolve(hostResultOf(output, outcomes));
    },
  };
}
