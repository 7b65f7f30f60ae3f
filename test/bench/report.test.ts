import { expect, it } from 'vitest';
import { sharesOf } from '../../bench/versus/profile.js';
import { percentile, tablesOf } from '../../bench/versus/report.js';

const runsAt = (...rates) =>
  rates.map((rate) => ({ records: 12e6, seconds: 12 / rate, cpuSeconds: 24, peakMiB: 512, totalMiB: 2048 }));
const cellsOf = (table) =>
  table
    .split('\n')
    .slice(2)
    .map((row) =>
      row
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );

const results = {
  hardware: {},
  cores: 4,
  commitIntervalMs: 1000,
  workloads: {
    join: { runs: { flink: runsAt(4), gstream: runsAt(2) } },
    window: { runs: { flink: runsAt(1, 2, 1.5), gstream: runsAt(12, 20, 6), fetch: runsAt(24) } },
    'window-lz4': { runs: { flink: runsAt(1), gstream: runsAt(16), cpu: runsAt(0.5) } },
  },
  failures: {},
  steady: {
    recordsPerSecond: 6e6,
    commitIntervalMs: 100,
    worstFeedLagMs: 140,
    latenciesMs: [...Array(98).fill(200), 499, 900],
    laneMiB: [400, 300, ...Array(17).fill(400), 450],
  },
};

it('reports medians with their range, and leaves out what was not measured', () => {
  expect(cellsOf(tablesOf(results).rates)).toEqual([
    ['window', '1.50 (1.00–2.00)', '12.0 (6.0–20.0)', '8.0', '-', '24.0'],
    ['window-lz4', '1.00', '16.0', '16.0', '0.50', '-'],
    ['join', '4.0', '2.00', '0.50', '-', '-'],
  ]);
});

it('says of each target whether it is met', () => {
  expect(cellsOf(tablesOf(results).targets).map((row) => row.slice(2))).toEqual([
    ['8.0×', '**missed**'],
    ['16.0×', 'met'],
    ['0.50×', '**missed**'],
    ['4.0×', '-'],
    ['0.50×', '**missed**'],
    ['50.0%', 'met'],
    ['499 ms (median 200)', 'met'],
    ['140 ms', '-'],
    ['400, then 450 MiB', '**missed**'],
  ]);
});

it('a run that failed misses its target, and leaves no mean', () => {
  const workloads = { window: { runs: { flink: runsAt(1), gstream: [] } } };
  expect(cellsOf(tablesOf({ ...results, workloads, steady: undefined }).targets)).toEqual([
    ['window against Flink', '18×', '-', '**missed**'],
    ['Geometric mean of 1 workloads', '-', '-', '-'],
  ]);
});

it('a percentile of few values is their greatest', () => {
  expect(percentile([30, 10, 20], 0.99)).toBe(30);
});

it('a profile counts only the timed span, and puts native code down to its caller', () => {
  const node = (id, functionName, url, children) => ({ id, callFrame: { functionName, url }, children });
  const profile = {
    startTime: 0,
    nodes: [
      node(1, '(root)', '', [2]),
      node(2, 'seal', 'file:///x/dist/state/envelope.js', [3]),
      node(3, 'copy', 'node:buffer'),
    ],
    samples: [2, 2, 3, 2],
    timeDeltas: [1e6, 0.25e6, 0.75e6, 1e6],
  };
  expect(sharesOf([profile], { startMs: 1000, seconds: 1 })).toEqual({
    'state/envelope > copy': 0.75,
    'state/envelope: seal': 0.25,
  });
});
