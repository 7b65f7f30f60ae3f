import { markdownTable, spreadOf, type Spread } from '../report.js';
import { CONTESTS, LZ4, UNCOMPRESSED } from './contests.js';
import { RUNNERS, type Results, type Run, type SteadyResult } from './results.js';

const NONE = '-';
/** Memory is flat if a run ten times as long needs no more than this much more. */
const FLAT_GROWTH = 1.1;

export function measuredWorkloads(results: Results): string[] {
  return [...CONTESTS.keys()].filter((name) => name in results.workloads);
}

/** Its values are NaN if nothing was measured. */
function spreadOver(
  results: Results,
  workload: string,
  runner: string,
  measure: (run: Run) => number,
): Spread {
  const runs = results.workloads[workload]?.runs[runner] ?? [];
  return spreadOf(runs.length > 0 ? runs.map(measure) : [NaN]);
}

export function ratesOf(results: Results, workload: string, runner: string): Spread {
  return spreadOver(results, workload, runner, ({ records, seconds }) => records / seconds);
}

export function rateOf(results: Results, workload: string, runner: string): number {
  return ratesOf(results, workload, runner).median;
}

export function ratioOf(results: Results, workload: string, runner: string, to: string): number {
  return rateOf(results, workload, runner) / rateOf(results, workload, to);
}

/** With two or three significant digits. */
export function figure(value: number): string {
  return Number.isNaN(value) ? NONE : value.toFixed(value >= 100 ? 0 : value >= 3 ? 1 : 2);
}

function withRange({ median, min, max }: Spread, unit = 1): string {
  const [middle, low, high] = [median, min, max].map((value) => figure(value / unit));
  return low === high ? middle : `${middle} (${low}–${high})`;
}

function rateTable(results: Results): string {
  return markdownTable(
    ['Workload', 'Flink', 'GStream', 'Times Flink', 'CPU backend', 'Fetching alone'],
    measuredWorkloads(results).map((name) => {
      const [flink, gpu, cpu, fetch] = ['flink', 'gstream', 'cpu', 'fetch'].map((runner) =>
        withRange(ratesOf(results, name, runner), 1e6),
      );
      return [name, flink, gpu, figure(ratioOf(results, name, 'gstream', 'flink')), cpu, fetch];
    }),
  );
}

function nsPerRecord({ cpuSeconds, records }: Run): number {
  return (1e9 * cpuSeconds) / records;
}

function costTable(results: Results): string {
  return markdownTable(
    ['Workload', 'A batch, bytes', 'As stored', 'Flink, ns', 'GStream, ns', 'GStream, GiB', 'A lane, GiB'],
    measuredWorkloads(results).map((name) => {
      const batches = results.workloads[name]?.batches;
      return [
        name,
        ...[batches?.valueBytes, batches?.storedBytes].map((bytes) => bytes?.toLocaleString('en') ?? NONE),
        ...['flink', 'gstream'].map((runner) => withRange(spreadOver(results, name, runner, nsPerRecord))),
        ...(['totalMiB', 'peakMiB'] as const).map((memory) =>
          figure(spreadOver(results, name, 'gstream', (run) => run[memory] ?? NaN).max / 1024),
        ),
      ];
    }),
  );
}

/** The variants and the profiled runs, which the other tables leave out. */
function trialTable(results: Results): string[] {
  const rows = measuredWorkloads(results).flatMap((name) =>
    Object.keys(results.workloads[name]?.runs ?? {})
      .filter((runner) => !RUNNERS.some((known) => known === runner))
      .map((runner) => [
        name,
        runner,
        withRange(ratesOf(results, name, runner), 1e6),
        withRange(spreadOver(results, name, runner, nsPerRecord)),
      ]),
  );
  return rows.length > 0
    ? [markdownTable(['Workload', 'Run', 'Million a second', 'CPU, ns a record'], rows)]
    : [];
}

/** The least value that this share of them does not exceed. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

type Verdict = [measure: string, target: string, measured: string, isMet?: boolean];

function steadyVerdicts({
  latenciesMs,
  laneMiB,
  recordsPerSecond,
  commitIntervalMs,
  worstFeedLagMs,
}: SteadyResult): Verdict[] {
  const [median, p99] = [0.5, 0.99].map((share) => percentile(latenciesMs, share));
  const [early, whole] = [laneMiB.slice(0, Math.ceil(laneMiB.length / 10)), laneMiB].map((span) =>
    Math.max(...span),
  );
  const load = `${figure(recordsPerSecond / 1e6)} million a second, ${commitIntervalMs} ms commits`;
  return [
    [`Latency at ${load}`, 'p99 under 500 ms', `${p99} ms (median ${median})`, p99 < 500],
    ['The most that its feed fell behind', NONE, `${worstFeedLagMs} ms`],
    [
      "A lane's memory, over a run 10 times as long",
      'flat, under 1 GiB',
      `${early}, then ${whole} MiB`,
      whole < 1024 && whole <= FLAT_GROWTH * early,
    ],
  ];
}

/** A workload that was tried and gave no rate misses its target. */
function atLeast(measure: string, target: number | undefined, value: number, unit = '×'): Verdict {
  const measured = Number.isNaN(value) ? NONE : `${figure(value)}${unit}`;
  return target === undefined
    ? [measure, NONE, measured]
    : [measure, `${target}${unit}`, measured, value >= target];
}

function targetTable(results: Results): string {
  const tried = (name: string, ...runners: string[]): boolean =>
    runners.every((runner) => results.workloads[name]?.runs[runner]);
  const raced = measuredWorkloads(results).filter((name) => tried(name, 'gstream', 'flink'));
  const ratios = raced.map((name) => ratioOf(results, name, 'gstream', 'flink'));
  const mean = ratios.reduce((product, ratio) => product * ratio, 1) ** (1 / ratios.length);
  const [cpu, fetch] = [
    ratioOf(results, LZ4.name, 'cpu', 'flink'),
    ratioOf(results, UNCOMPRESSED.name, 'gstream', 'fetch'),
  ];
  const verdicts = [
    ...raced.map((name, at) => atLeast(`${name} against Flink`, CONTESTS.get(name)?.target, ratios[at])),
    ...(raced.length > 0 ? [atLeast(`Geometric mean of ${raced.length} workloads`, undefined, mean)] : []),
    ...(tried(LZ4.name, 'cpu', 'flink')
      ? [atLeast(`The CPU backend on ${LZ4.name} against Flink`, 1, cpu)]
      : []),
    ...(tried(UNCOMPRESSED.name, 'gstream', 'fetch')
      ? [atLeast(`${UNCOMPRESSED.name} against fetching alone`, 40, 100 * fetch, '%')]
      : []),
    ...(results.steady ? steadyVerdicts(results.steady) : []),
  ];
  return markdownTable(
    ['Measure', 'Target', 'Measured', 'Verdict'],
    verdicts.map(([measure, target, measured, isMet]) => [
      measure,
      target,
      measured,
      isMet === undefined ? NONE : isMet ? 'met' : '**missed**',
    ]),
  );
}

export function tablesOf(results: Results): Record<'targets' | 'rates' | 'costs', string> {
  return { targets: targetTable(results), rates: rateTable(results), costs: costTable(results) };
}

export function formatReport(results: Results): string {
  const { targets, rates, costs } = tablesOf(results);
  return [
    'Million records a second: medians, with their range.',
    rates,
    'The mean batch, CPU time for a record, and peak memory.',
    costs,
    targets,
    ...trialTable(results),
    ...Object.entries(results.failures).map(([name, why]) => `${name} FAILED: ${why}`),
  ].join('\n\n');
}
