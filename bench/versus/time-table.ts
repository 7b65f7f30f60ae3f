import { markdownTable } from '../report.js';
import { measuredWorkloads } from './report.js';
import type { Results, Shares } from './results.js';

/** A function belongs to the first that matches its name in a profile. */
const COSTS: readonly (readonly [string, RegExp])[] = [
  ['Reading sockets, and waiting', /^\(idle\)/],
  ['Checking CRCs', /select-batches|crc/],
  ['Finding records', /records\/(read-|record-cursor)/],
  ['Inflating', /compress/],
  ['Copying to the GPU', /gpu-decoder|upload-ring/],
  ['Driving and polling the GPU', /^gpu\/|[iI]mmediate/],
  ['Shuffle, state and checkpoints', /^(state|operators|data)\/|redis|shuffle/],
  ['Encoding and sending', /encode|sink|records\/(write-|spaced)|producer|transport|scalars/],
  ['Collecting garbage', /^\(garbage/],
];

function totalsOf(shares: Shares): number[] {
  const totals = COSTS.map(() => 0);
  for (const [name, share] of Object.entries(shares)) {
    const index = COSTS.findIndex(([, pattern]) => pattern.test(name));
    if (index >= 0) totals[index] += share;
  }
  return [...totals, 1 - totals.reduce((sum, share) => sum + share)];
}

/** Percent of the lanes' time, for the workloads that were profiled. */
export function timeTable(results: Results): string {
  const profiled = measuredWorkloads(results).filter((name) => results.workloads[name].profile);
  const columns = profiled.map((name) => totalsOf(results.workloads[name].profile as Shares));
  return markdownTable(
    ['Percent of the time', ...profiled],
    [...COSTS.map(([cost]) => cost), 'All else'].map((cost, row) => [
      cost,
      ...columns.map((totals) => (100 * totals[row]).toFixed(0)),
    ]),
  );
}
