import type { Timing } from './engines.js';

export interface Spread {
  readonly median: number;
  readonly min: number;
  readonly max: number;
}

export interface Summary {
  readonly engine: string;
  readonly recordsPerSecond: Spread;
  readonly seconds: Spread;
  readonly cpuSeconds: Spread;
  readonly runs: readonly Timing[];
}

export function spreadOf(values: readonly number[]): Spread {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const median = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
  return { median, min: sorted[0], max: sorted[sorted.length - 1] };
}

export function summarize(engine: string, records: number, runs: readonly Timing[]): Summary {
  return {
    engine,
    recordsPerSecond: spreadOf(runs.map((run) => records / run.seconds)),
    seconds: spreadOf(runs.map((run) => run.seconds)),
    cpuSeconds: spreadOf(runs.map((run) => run.cpuSeconds)),
    runs,
  };
}

export function describeSpread({ median, min, max }: Spread, unit = 1): string {
  const [middle, low, high] = [median, min, max].map((value) => (value / unit).toFixed(2));
  return `${middle} (${low} to ${high})`;
}

/** A Markdown table of medians, each with its least and greatest value. */
export function formatTable(summaries: readonly Summary[]): string {
  const header = ['Engine', 'Million records a second', 'Seconds', 'CPU seconds'];
  const body = summaries.map(({ engine, recordsPerSecond, seconds, cpuSeconds }) => [
    engine,
    describeSpread(recordsPerSecond, 1e6),
    describeSpread(seconds),
    describeSpread(cpuSeconds),
  ]);
  return markdownTable(header, body);
}

export function markdownTable(header: readonly string[], body: readonly (readonly string[])[]): string {
  const widths = header.map((_, column) =>
    Math.max(3, ...[header, ...body].map((row) => row[column].length)),
  );
  return [header, widths.map((width) => '-'.repeat(width)), ...body]
    .map((row) => `| ${row.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`)
    .join('\n');
}
