import { markdownTable } from '../report.js';
import { figure, measuredWorkloads } from './report.js';
import { PROFILED, type Results, type Run, type Shares } from './results.js';

const TOP_FUNCTIONS = 40;

/** A function belongs to the first that matches its name in a profile. */
const COSTS: readonly (readonly [string, RegExp])[] = [
  ['Reading sockets, and waiting', /^\(idle\)/],
  ['Waiting for the GPU', /^gpu\/poll-brake/],
  ['Reading batch headers', /records\/(select-batches|device-response|find-records)/],
  ['Reading records', /records\/(read-|record-cursor|device-records|gpu-headers)/],
  ['Compression', /compression\/|records\/compressed-batches/],
  ['Copying to the GPU', /gpu-decoder|chunk-places|upload-ring/],
  ['Driving the GPU', /^gpu\/|[iI]mmediate/],
  ['Shuffle, state and checkpoints', /^(state|operators|data)\/|redis|shuffle/],
  ['Encoding and sending', /encode|sink|records\/(write-|framed-|gpu-framer)|producer|transport|scalars/],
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

function costTable(profiles: readonly (readonly [name: string, shares: Shares])[]): string {
  const columns = profiles.map(([, shares]) => totalsOf(shares));
  return markdownTable(
    ['Percent of the time', ...profiles.map(([name]) => name)],
    [...COSTS.map(([cost]) => cost), 'All else'].map((cost, row) => [
      cost,
      ...columns.map((totals) => (100 * totals[row]).toFixed(0)),
    ]),
  );
}

/** Percent of the lanes' time, if any workload was profiled. */
export function timeTable(results: Results): string | undefined {
  const profiles = measuredWorkloads(results).flatMap((name) => {
    const shares = results.workloads[name]?.runs[PROFILED]?.at(-1)?.profile;
    return shares ? [[name, shares] as const] : [];
  });
  return profiles.length > 0 ? costTable(profiles) : undefined;
}

export function busiestFunctions(shares: Shares, count: number): string {
  const top = Object.entries(shares).slice(0, count);
  return top.map(([place, share]) => `    ${(100 * share).toFixed(1).padStart(4)}%  ${place}`).join('\n');
}

function formatProfile(name: string, run: Run, shares: Shares): string {
  const { records, seconds, cpuSeconds, systemSeconds = NaN, mainThreadSeconds = NaN } = run;
  const ns = (part: number): string => ((1e9 * part) / records).toFixed(0);
  return [
    `## ${name}`,
    `${figure(records / seconds / 1e6)} million records a second. CPU: ${ns(cpuSeconds)} ns a record: ` +
      `by mode, ${ns(cpuSeconds - systemSeconds)} user and ${ns(systemSeconds)} system. The same time by thread: ` +
      `${ns(mainThreadSeconds)} on main threads and ${ns(cpuSeconds - mainThreadSeconds)} on others, ` +
      "among them the profiler's own. The shares below are of the main threads' elapsed time, waits included.",
    costTable([['Main threads', shares]]),
    busiestFunctions(shares, TOP_FUNCTIONS),
  ].join('\n\n');
}

/** Each profiled run's costs, and its functions by self time. */
export function formatProfiles(results: Results): string[] {
  return measuredWorkloads(results).flatMap((name) =>
    Object.entries(results.workloads[name]?.runs ?? {}).flatMap(([runner, runs = []]) =>
      runs.flatMap((run) => (run.profile ? [formatProfile(`${name}, ${runner}`, run, run.profile)] : [])),
    ),
  );
}
