import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { NO_WATERMARK } from '../../src/data/time.js';
import { layOut } from '../../src/monitoring/dashboard/topology-layout.js';
import { PrometheusMetrics } from '../../src/monitoring/serving/prometheus.js';
import { sampleOf } from '../../src/monitoring/sample.js';
import { statusText } from '../../src/monitoring/serving/status-text.js';
import type { JobStatus } from '../../src/monitoring/status.js';
import {
  FakePod,
  NOW_MS,
  OPERATOR,
  SHUFFLE,
  shuffleLag,
  SOURCE,
  sourceLag,
  statusOf,
} from './support/pods.js';

const idle = (name: string, tasks: string[], generation = 1) =>
  new FakePod(name, tasks, generation).spend('idle', 1000);

test('rates add up over the live pods, by stage and by edge', () => {
  const pods = ['a', 'b', 'dead'].map((name) => {
    const pod = new FakePod(name);
    pod.lane.begin('process', SOURCE);
    pod.lane.add('recordsIn', 1000);
    pod.lane.flow('shuffle', OPERATOR, 800);
    pod.pass(500).lane.begin('fire', OPERATOR);
    pod.lane.flow('sink', 'topic out', 10);
    return pod.pass(1500).known(name === 'dead' ? 'gone' : 'live');
  });
  const { rates, totals, edges, nodes } = statusOf(pods, []);
  expect([rates.recordsIn, totals.recordsIn]).toEqual([1000, 3000]);
  expect(edges.map(({ rate }) => rate)).toEqual([800, 10]);
  expect(nodes.map(({ busy }) => busy)).toEqual([0.25, 0.75, 0]);
});

test("a shuffle's lag counts in rows, and shows with no pod at all", () => {
  const pod = new FakePod('a');
  pod.lane.shuffled(OPERATOR, 3000, 1);
  pod.lane.shuffled(OPERATOR, 0, 2);
  const lags = [sourceLag(0, 5), shuffleLag(0, 30)];
  expect(statusOf([pod.pass(1).known()], lags).lag).toMatchObject({ records: 30_005, shuffleOffsets: 30 });
  expect(statusOf([], lags)).toMatchObject({ lag: { records: 35 }, verdict: { state: 'stopped' } });
});

test('a partition belongs to the live claim of the latest generation', () => {
  const pods = [
    idle('new', ['bids/0'], 2).known(),
    idle('stale', ['bids/0']).known(),
    idle('dead', ['bids/1'], 2).known('gone'),
  ];
  const { partitions, verdict } = statusOf(pods, [sourceLag(0), sourceLag(1)]);
  expect([partitions.map(({ pod }) => pod), verdict.state]).toEqual([['new', null], 'rebalancing']);
});

test("the verdict gives the step of an operator's parts, and names those that hold up the rest", () => {
  const progress = [
    { index: 0, step: 12, waitsFor: [1, 2, 3] },
    { index: 1, step: 11, waitsFor: [2] },
    { index: 2, step: 11, waitsFor: [] },
  ];
  const pods = progress.map((part, partition) => {
    const pod = new FakePod(`pod-${partition}`);
    pod.lane.assigned(1, 0, () => [{ topic: SHUFFLE, partition, parts: [part] }]);
    return pod.spend('idle', 1000).known();
  });
  const { verdict, partitions } = statusOf(
    pods,
    [0, 1, 2, 3].map((partition) => shuffleLag(partition, 0)),
  );
  expect(verdict.detail).toContain(
    'The parts of operator windows are at step 12, and wait for part 2 (lane 0 of pod-2), part 3 (which no lane has).',
  );
  expect(partitions.map(({ parts }) => parts?.[0])).toEqual([...progress, undefined]);
});

test('lag that has waited is catching up or falling behind, by its trend', () => {
  const pod = idle('a', ['bids/0', `${SHUFFLE}/0`]).known();
  const verdictAfter = (earlierLag: number, waitedMs: number) => {
    const history = [{ ...sampleOf(statusOf([pod], [shuffleLag(0, earlierLag)])), atMs: NOW_MS - 10_000 }];
    return statusOf([pod], [shuffleLag(0, 1000, waitedMs)], { history }).verdict;
  };
  expect(verdictAfter(0, 2000).state).toBe('keeping-up');
  expect(verdictAfter(500, 60_000)).toMatchObject({
    state: 'behind',
    detail: expect.stringContaining('grows by 50/s'),
  });
  expect(verdictAfter(3000, 60_000)).toMatchObject({
    state: 'catching-up',
    detail: expect.stringContaining('clears in 5 s'),
  });
  // A pod that has just started takes an older one's word.
  expect(statusOf([{ ...pod, waitedMs: { [SOURCE]: 90_000 } }], [sourceLag(0, 1)]).lag!.seconds).toBe(90);
});

test("the bottleneck is the busiest lane's greatest share", () => {
  const bottleneckOf = (...pods: FakePod[]) =>
    statusOf(
      pods.map((pod) => pod.known()),
      [],
    ).bottleneck!;
  const hot = new FakePod('hot').spend('process', 300, SOURCE).spend('fire', 700, OPERATOR);
  const skewed = bottleneckOf(idle('cool', []), hot);
  expect(skewed).toMatchObject({
    pod: 'hot',
    stage: OPERATOR,
    activity: 'fire',
    share: 0.7,
    isLimiting: true,
  });
  expect(skewed.detail).toContain('hot key');
  expect(bottleneckOf(hot).detail).toContain('Add lanes');

  const scripted = new FakePod('a');
  scripted.lane.begin('process', SOURCE);
  const resume = scripted.lane.interrupt('typescript');
  scripted.pass(900);
  resume();
  expect(bottleneckOf(scripted.pass(100)).headline).toBe('Running TypeScript steps in topic bids');

  const waiting = new FakePod('a');
  waiting.lane.add('commits', 1);
  waiting.lane.committed(1000, 900);
  expect(bottleneckOf(waiting.spend('commit', 1000)).detail).toContain('900 ms for checkpoints and 100 ms');
  expect(bottleneckOf(idle('a', []).spend('merge', 250, OPERATOR)).headline).toBe('None: 80% headroom');
});

test.each([
  [{ watermarkMs: NOW_MS - 60_000, hasBacklog: true }, /trails .* by 60 s, and has 9 records to read/],
  [{ watermarkMs: NOW_MS - 60_000 }, /read to its end/],
  [{ watermarkMs: NO_WATERMARK }, /no record yet/],
  [{ isLoading: true }, /table/],
])('the watermark is held by the least of the partitions that are not idle: %o', (source, detail) => {
  const lags = [
    sourceLag(0),
    sourceLag(1, 9, 0, source),
    sourceLag(2, 0, 0, { watermarkMs: 0, isIdle: true }),
  ];
  const { watermark } = statusOf([idle('a', ['bids/1']).known()], lags);
  expect(watermark).toMatchObject({ partition: 1, pod: 'a', detail: expect.stringMatching(detail) });
});

test('a flood of reasons stays bounded, and reaches a terminal without its escape codes', () => {
  const pod = new FakePod('a');
  pod.lane.begin('process', SOURCE);
  pod.lane.add('lateRecords', 4);
  for (let record = 0; record < 5000; record++) {
    pod.lane.noteBadRecord(`${String.fromCodePoint(0x4e00 + record)} \x1b[2J${'x'.repeat(1000)}`, () => ({
      offset: record,
    }));
    if (record % 100 === 0) pod.pass(1);
  }
  const status = statusOf([pod.known()], []);
  expect(status.rejections.map(({ kind }) => kind).sort()).toEqual([...Array(10).fill('bad'), 'late']);
  expect(JSON.stringify(status.rejections).length).toBeLessThan(12_000);
  expect(statusText(status)).toContain('\\u{1b}[2J');
  expect(statusText(status)).not.toContain('\x1b');
});

test('the metrics are those of the manual, and an unknown lag is not 0', async () => {
  const pod = idle('a', ['bids/0']).known();
  const metrics = new PrometheusMetrics('j');
  const scrape = (job: JobStatus) =>
    metrics.render({ pod: pod.report, job, isCutOff: false, version: '1', isHardware: false });
  const text = await scrape(statusOf([pod], [sourceLag(0, 12)]));
  const manual = readFileSync(new URL('../../docs/guides/monitoring.md', import.meta.url), 'utf8');
  const pairs = (source: string, pattern: RegExp) =>
    [...source.matchAll(pattern)].map(([, name, type]) => `${name} ${type}`).sort();
  expect(pairs(text, /^# TYPE (\w+) (\w+)/gm)).toEqual(pairs(manual, /^\| `(gstream_\w+)` +\| (\w+)/gm));
  expect(text).toContain('gstream_job_lag_records{job_name="j"} 12');
  expect(await scrape(statusOf([pod], undefined))).not.toMatch(/^gstream_job_(lag|stage_lag|unowned)/m);
});

test('in the topology, an edge that skips a column crosses no node', () => {
  const nodes = ['a', 'b', 'c', 'd'].map((id) => ({ id }));
  const edges = ['ab', 'bc', 'ac', 'cd', 'ad'].map(([from, to]) => ({ from, to }));
  const { cells, waypoints } = layOut({ nodes, edges } as JobStatus);
  expect(waypoints.map((stops) => stops.length)).toEqual([0, 0, 1, 0, 2]);
  const all = [...cells.values()];
  const clashes = all.filter((a) =>
    all.some((b) => a !== b && a.column === b.column && Math.abs(a.row - b.row) < 1),
  );
  expect(clashes).toEqual([]);
});

test('the status warns while live pods run different plans', () => {
  const running = (name: string, plan: string | undefined, presence: 'live' | 'gone' = 'live') => {
    const pod = idle(name, []).known(presence);
    return { ...pod, report: { ...pod.report, plan } };
  };
  const same = [running('b', 'one'), running('a', 'one'), running('dead', 'two', 'gone')];
  expect(statusOf(same, []).warning).toBeNull();
  expect(statusText(statusOf([...same, running('c', 'two'), running('d', undefined)], []))).toContain(
    "different plans (an earlier release's plan on d; plan one on a, b; plan two on c)",
  );
});
