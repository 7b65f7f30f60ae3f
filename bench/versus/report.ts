import { markdownTable, spreadOf, type Spread } from '../report.js';
import { CONTESTS, HEADLINE } from './contests.js';
import type { Results, Run, Runner, SteadyResult } from './results.js';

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
  runner: Runner,
  measure: (run: Run) => number,
): Spread {
  const runs = workload in results.workloads ? results.workloads[workload].runs[runner] : undefined;
  return spreadOf(runs?.map(measure) ?? [NaN]);
}

export function ratesOf(results: Results, workload: string, runner: Runner): Spread {
  return spreadOver(results, workload, runner, ({ records, seconds }) => records / seconds);
}

export function rateOf(results: Results, workload: string, runner: Runner): number {
  return ratesOf(results, workload, runner).median;
}

export function ratioOf(results: Results, workload: string, runner: Runner, to: Runner): number {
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
      const [flink, gpu, cpu, ceiling] = (['flink', 'gpu', 'cpu', 'ceiling'] as const).map((runner) =>
        withRange(ratesOf(results, name, runner), 1e6),
      );
      return [name, flink, gpu, figure(ratioOf(results, name, 'gpu', 'flink')), cpu, ceiling];
    }),
  );
}

function costTable(results: Results): string {
  const runners = ['flink', 'gpu', 'cpu'] as const;
  return markdownTable(
    [
      'Workload',
      'Flink, CPU',
      'GStream, CPU',
      'CPU backend, CPU',
      'Flink, GiB',
      'GStream, GiB',
      'CPU backend, GiB',
      'A GPU lane, GiB',
    ],
    measuredWorkloads(results).map((name) => [
      name,
      ...runners.map((runner) =>
        withRange(spreadOver(results, name, runner, (run) => (1e6 * run.cpuSeconds) / run.records)),
      ),
      ...runners.map((runner) =>
        withRange(
          spreadOver(results, name, runner, (run) => run.totalMiB),
          1024,
        ),
      ),
      figure(spreadOver(results, name, 'gpu', (run) => run.peakMiB).max / 1024),
    ]),
  );
}

/** The least value that this share of them does not exceed. */
export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1];
}

type Verdict = [measure: string, target: string, measured: string, isMet: boolean];

function steadyVerdicts({
  latenciesMs,
  laneMiB,
  recordsPerSecond,
  commitIntervalMs,
}: SteadyResult): Verdict[] {
  const [median, p99] = [0.5, 0.99].map((share) => percentile(latenciesMs, share));
  const [early, whole] = [laneMiB.slice(0, Math.ceil(laneMiB.length / 10)), laneMiB].map((span) =>
    Math.max(...span),
  );
  const load = `${figure(recordsPerSecond / 1e6)} million a second, ${commitIntervalMs} ms commits`;
  return [
    [`Latency at ${load}`, 'p99 under 500 ms', `${p99} ms (median ${median})`, p99 < 500],
    [
      "A lane's memory, over a run 10 times as long",
      'flat, under 1 GiB',
      `${early}, then ${whole} MiB`,
      whole < 1024 && whole <= FLAT_GROWTH * early,
    ],
  ];
}

function targetTable(results: Results): string {
  const ratios = measuredWorkloads(results).map((name) => ratioOf(results, name, 'gpu', 'flink'));
  const mean = ratios.reduce((product, ratio) => product * ratio, 1) ** (1 / ratios.length);
  const atLeast = (measure: string, target: number, value: number, unit = '×'): Verdict[] =>
    Number.isFinite(value) ? [[measure, `${target}${unit}`, `${figure(value)}${unit}`, value >= target]] : [];
  const headline = (to: Runner): number => ratioOf(results, HEADLINE.name, 'gpu', to);
  const verdicts = [
    ...atLeast(`${HEADLINE.name} against Flink`, 5, headline('flink')),
    ...atLeast(`Geometric mean of ${ratios.length} workloads`, 3, mean),
    ...atLeast('The worst workload', 1, Math.min(...ratios)),
    ...atLeast(`${HEADLINE.name} against fetching alone`, 60, 100 * headline('ceiling'), '%'),
    ...atLeast(`${HEADLINE.name}, from 1 lane to ${results.cores}`, 3.2, headline('gpu-one-lane')),
    ...(results.steady ? steadyVerdicts(results.steady) : []),
  ];
  return markdownTable(
    ['Measure', 'Target', 'Measured', 'Verdict'],
    verdicts.map(([measure, target, measured, isMet]) => [
      measure,
      target,
      measured,
      isMet ? 'met' : '**missed**',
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
    'CPU seconds for a million records, and peak memory.',
    costs,
    targets,
  ].join('\n\n');
}
