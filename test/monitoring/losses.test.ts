import { expect, test } from 'vitest';
import { GStreamError } from '../../src/data/errors.js';
import { withAdvice } from '../../src/monitoring/judging/advice.js';
import {
  compacted,
  countsOf,
  EMPTY_ARCHIVE,
  mergeArchives,
  withPods,
} from '../../src/monitoring/collecting/archive.js';
import {
  parseArchive,
  parseBulletin,
  printArchive,
} from '../../src/monitoring/collecting/bulletin-format.js';
import { describeFailure } from '../../src/monitoring/collecting/failure.js';
import { causeOf, LATE_REASON } from '../../src/monitoring/collecting/rejections.js';
import { mapOf } from '../../src/monitoring/collecting/job-map.js';
import { PodDirectory } from '../../src/monitoring/collecting/pod-directory.js';
import { statusText } from '../../src/monitoring/serving/status-text.js';
import { totalOf } from '../../src/monitoring/collecting/tally.js';
import { statementTextAt } from '../../src/sql/statement-text.js';
import { FakePod, NOW_MS, plan, SOURCE, sourceLag, statusOf } from './support/pods.js';

const MINUTE_MS = 60_000;

function reading(name: string, records: number, { late = 0, bad = 0 } = {}): FakePod {
  const pod = new FakePod(name, ['bids/0', 'bids/1']);
  pod.lane.begin('process', SOURCE);
  pod.lane.add('recordsIn', records);
  pod.lane.add('lateRecords', late);
  pod.lane.add('badRecords', bad);
  return pod.pass(1000);
}

test.each([
  [{}, 'good', 'Keeping up'],
  [{ late: 5 }, 'good', 'Keeping up'],
  [{ bad: 30 }, 'warn', 'Dropping 3% of records as bad'],
  [{ late: 700, bad: 300 }, 'bad', 'Dropping 100% of records as late or bad'],
])('of 1,000 records, %o make the verdict %s', (losses, tone, headline) => {
  const { verdict } = statusOf([reading('a', 1000, losses).known()], [sourceLag(0)]);
  expect(verdict).toMatchObject({ state: 'keeping-up', tone, headline });
});

test('a partition that idleness took past the clock is not blamed for it', () => {
  const aheadMs = NOW_MS + 30 * MINUTE_MS;
  const lags = [
    sourceLag(0, 0, 0, { watermarkMs: aheadMs, ownWatermarkMs: NOW_MS }),
    sourceLag(1, 0, 0, { watermarkMs: aheadMs }),
  ];
  const { verdict, watermark, partitions } = statusOf([reading('a', 0).known()], lags);
  expect(partitions.map((partition) => partition.aheadMs)).toEqual([null, 30 * MINUTE_MS]);
  expect([verdict.tone, watermark!.partition]).toEqual(['warn', 1]);
  expect(verdict.detail).toContain('bids/1 ahead of the clock by 30 min');
});

test.each([
  ['field "a1" is not a valid int64: "x: 1"', 'field "a1" is not a valid int64: …'],
  ['field "a" has 3 parts, not 2', 'field "a" has … parts, not …'],
  ['invalid JSON at byte 12: expected ":"', 'invalid JSON at byte …: expected …'],
  [`map threw Error: user 'bo' can't pay 1.50 for sku-7`, "map threw Error: user … can't pay … for …"],
  ['map threw Error: unknown: a: b', 'map threw Error: unknown: …'],
])('the cause of %s', (reason, cause) => expect(causeOf(reason)).toBe(cause));

test('thrown texts that end in a value push out no other reason, and their counts add up', () => {
  const pod = reading('a', 0);
  const note = (reason: string) => pod.lane.noteBadRecord(reason, () => ({ offset: 0 }));
  note('the value is empty');
  for (let record = 0; record < 500; record++) {
    note(`map threw Error: no currency ${String.fromCodePoint(0x4e00 + record)}`);
    if (record % 50 === 0) pod.pass(1);
  }
  const { rejections } = statusOf([pod.pass(1).known()], []);
  expect(rejections.map(({ count }) => count).sort()).toEqual([1, 1, 1, 1, 1, 496]);
  expect(rejections.map(({ reason }) => reason)).toContain('the value is empty');
});

test.each([
  [4001, "'5s'", "'5' SECOND"],
  [101_000, "'2m'", "'2' MINUTE"],
  [101 * MINUTE_MS, "'2h'", "'2' HOUR"],
])('a bound of %i ms is rounded up, in the language of the job', (boundMs, typescript, sql) => {
  const late = { kind: 'late', stage: SOURCE, reason: LATE_REASON, origin: '', count: 1, atMs: 0 } as const;
  const measured = { ...late, lateness: { byMs: 1, boundMs } };
  expect(withAdvice(measured, 'typescript').reason).toContain(`outOfOrder of ${typescript} would`);
  expect(withAdvice(measured, 'sql').reason).toContain(`WATERMARK of INTERVAL ${sql} would`);
});

test("a SQL job is told SQL's settings", () => {
  const map = { ...mapOf(plan), language: 'sql' } as const;
  const lags = [sourceLag(0), sourceLag(1, 0, 0, { watermarkMs: 0 })];
  const { watermark, rejections } = statusOf([reading('a', 9, { late: 1 }).known()], lags, { map });
  expect(watermark!.detail).toContain("quiet for less than 'table.exec.source.idle-timeout'");
  expect(rejections[0].reason).toContain('A greater WATERMARK interval');
});

test('archives count each pod once, however they are merged and compacted', () => {
  const [old, recent, live] = [1245, 3, 1].map((bad, at) => ({
    ...reading(`pod ${at}`, bad, { bad }).known(),
    reportedAtMs: at * 20 * MINUTE_MS,
  }));
  const whole = withPods(EMPTY_ARCHIVE, [old, recent, live]);
  const small = parseArchive(printArchive(compacted(whole, 30 * MINUTE_MS)))!;
  expect(Object.keys(small.pods)).toEqual(['pod 2']);
  const copies = [whole, small, compacted(whole, 1), withPods(small, [old])];
  for (const a of copies)
    for (const b of copies) expect(totalOf(countsOf(mergeArchives(a, b))!.totals, 'badRecords')).toBe(1249);
});

test('a failure is the verdict until a pod has run since', () => {
  const failure = { atMs: NOW_MS - 3_600_000, pod: 'a', code: 'BAD_RECORD', message: 'Bad record.' };
  const archive = { ...EMPTY_ARCHIVE, failures: [failure] };
  expect(statusOf([], [], { archive })).toMatchObject({ failure, verdict: { headline: 'Failed' } });
  expect(statusOf([reading('b', 1).known('stopped')], [], { archive })).toMatchObject({
    failure: null,
    verdict: { headline: 'Not running' },
    errors: [{ kind: 'failed' }],
  });
});

test("a sensitive job stores no failure's text that may quote a record", () => {
  const sensitive = { ...plan, audit: { ...plan.audit, isSensitive: true } };
  const error = new GStreamError('LIMIT_EXCEEDED', 'The key 4111 is too large.');
  expect(describeFailure(error, plan).message).toContain('4111');
  for (const thrown of [error, new Error('4111')])
    expect(describeFailure(thrown, sensitive).message).not.toContain('4111');
});

test('a failed commit stays listed, and tasks have their rates and backpressure', () => {
  const pod = new FakePod('a');
  let records = 0;
  pod.lane.assigned(1, 0, () => [
    { topic: 'bids', partition: 0, records: (records += 100), isPaused: records > 400 },
  ]);
  pod.lane.committing(70);
  pod.lane.add('checkpointBytes', 30);
  pod.lane.commitFailed(new Error('Fenced.'));
  for (let second = 0; second < 5; second++) pod.spend('idle', 1000);
  expect(statusOf([pod.known()], [sourceLag(0)]).partitions).toMatchObject([
    { rate: 100, backpressure: 0.5 },
  ]);
  for (let commit = 0; commit < 50; commit++) pod.lane.committed(1, 1);
  const { commits } = statusOf([pod.pass(1).known()], []);
  expect(commits.filter(({ failure }) => failure)).toMatchObject([{ outputBytes: 70, checkpointBytes: 30 }]);
});

test('the bulletin of a pod of release 0.1.0 counts, and its reasons are grouped', () => {
  const rejections = ['"x"', '"y"'].map((value) => ({
    ...{ kind: 'bad', stage: SOURCE, origin: 'topic bids, partition 0, offset 1', count: 1, atMs: NOW_MS },
    reason: `field "auction" is not a valid int64: ${value}`,
  }));
  const lane = {
    ...{ state: 'running', trouble: null, waitsFor: null, rates: {}, generation: 1, gpuBytes: 0 },
    ...{ tasks: [{ topic: 'bids', partition: 0 }], stateBytes: { device: 0, host: 0, disk: 0 } },
  };
  const pod = {
    ...{ id: 'x', name: 'old', backend: 'cpu', adapter: 'CPU', startedAtMs: 0, gpuBudgetBytes: 0 },
    ...{ commitIntervalMs: 1000, lanes: [lane], totals: { [SOURCE]: { badRecords: 2 } }, shuffleMix: {} },
    ...{ rejections, events: [{ atMs: NOW_MS, kind: 'fault', pod: 'old', text: 'Redis is down.' }] },
  };
  const value = JSON.stringify({ version: 1, pod, isLast: false, sample: { atMs: NOW_MS }, waitedMs: {} });
  const directory = new PodDirectory();
  directory.hear(parseBulletin(Buffer.from(value))!, false, NOW_MS);
  const status = statusOf(directory.pods, [sourceLag(0)]);
  expect(status).toMatchObject({
    rejections: [{ count: 2, reason: 'field "auction" is not a valid int64: …' }],
    partitions: [{ pod: 'old', rate: null }],
    errors: [{ text: 'Redis is down.' }],
    commits: [],
  });
  expect(statusText(status)).toMatch(/^Totals +0 late, 2 bad/m);
});

test("a statement is shown with its views, and without others' text, comments or secrets", () => {
  const script = [
    "CREATE TABLE t (a STRING) WITH ('password' = 'hunter;2');",
    'CREATE VIEW unused AS SELECT 1; CREATE VIEW `v 1` AS SELECT a FROM t; -- a; comment',
    "CREATE VIEW w AS SELECT * FROM `v 1` WHERE a <> '--;';",
    'EXECUTE STATEMENT SET BEGIN',
    "INSERT INTO u /*+ OPTIONS('password' = 'hunter2', 'b' = 'c') */ SELECT * FROM w;",
    'INSERT INTO x SELECT * FROM t; END;',
  ].join('\r\n');
  expect(statementTextAt(script, script.indexOf('INSERT')).split('\n\n')).toEqual([
    'CREATE VIEW `v 1` AS SELECT a FROM t;',
    "CREATE VIEW w AS SELECT * FROM `v 1` WHERE a <> '--;';",
    "INSERT INTO u /*+ OPTIONS('password' = '*******', 'b' = 'c') */ SELECT * FROM w;",
  ]);
});
