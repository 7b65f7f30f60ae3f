import { expect, test } from 'vitest';
import { GStreamError } from '../../src/data/errors.js';
import { parseBulletin, printBulletin } from '../../src/monitoring/collecting/bulletin-format.js';
import type { Bulletin } from '../../src/monitoring/collecting/reports.js';
import { PodDirectory } from '../../src/monitoring/collecting/pod-directory.js';
import { sampleOf } from '../../src/monitoring/sample.js';
import { FakePod, NOW_MS, SOURCE, statusOf, STUCK_AFTER_MS } from './support/pods.js';

const HOUR_OF_STEPS = 360;
const STEP_MS = 10_000;

test('a lane is stuck once its own work stalls, or its process falls silent', () => {
  const pod = new FakePod('a').spend('process', STUCK_AFTER_MS, SOURCE);
  expect(pod.state).toBe('running');
  expect(pod.pass(1).state).toBe('stuck');
  expect(pod.spend('idle', 1).state).toBe('running');
  pod.nowMs += STUCK_AFTER_MS + 1;
  expect(pod.state).toBe('stuck');
});

test.each([
  ['LOG_UNAVAILABLE', 'retry', 'kafka'],
  ['STORE_UNAVAILABLE', 'commit', 'redis'],
  ['STORE_UNAVAILABLE', 'start', 'redis'],
  ['REGISTRY_UNAVAILABLE', 'retry', 'registry'],
] as const)('an hour of %s during %s is a wait, and one event', (code, activity, dependency) => {
  const pod = new FakePod('a');
  pod.lane.begin(activity);
  if (activity === 'commit') pod.lane.committing();
  for (let step = 0; step < HOUR_OF_STEPS; step++) {
    pod.lane.fault(new GStreamError(code, 'It is down.'));
    if (activity === 'retry') pod.lane.begin(activity);
    expect(pod.pass(STEP_MS).ledger.report().lanes[0]).toMatchObject({
      state: 'waiting',
      waitsFor: dependency,
    });
  }
  expect(pod.ledger.report().events.filter(({ kind }) => kind === 'fault')).toHaveLength(1);
  pod.lane.committed(1, 1);
  expect(pod.spend('process', 1, SOURCE).state).toBe('running');
  expect(pod.ledger.report().events[0]).toMatchObject({
    kind: 'recovered',
    text: expect.stringMatching(/answers again, after 60 min/),
  });
});

test('a restore may take any time while it gets on, and so may lookups', () => {
  const pod = new FakePod('a').spend('restore', 1);
  for (let step = 0; step < HOUR_OF_STEPS; step++) {
    pod.lane.advance('restore');
    expect(pod.pass(STEP_MS).state).toBe('running');
  }
  expect(pod.pass(HOUR_OF_STEPS * STEP_MS).state).toBe('stuck');
  expect(pod.spend('lookup', HOUR_OF_STEPS * STEP_MS, SOURCE).state).toBe('running');
});

test('a commit that goes on in the background does not hide a hung loop', () => {
  const pod = new FakePod('a').spend('fire', STUCK_AFTER_MS);
  pod.lane.add('checkpointBytes', 100);
  pod.lane.fault(new GStreamError('STORE_UNAVAILABLE', 'It is down.'));
  expect(pod.pass(1).state).toBe('stuck');
});

test('nor does an idle loop hide a hung commit', () => {
  const pod = new FakePod('a');
  pod.lane.committing();
  for (let step = 0; step < HOUR_OF_STEPS; step++) pod.spend('idle', STEP_MS);
  expect(pod.state).toBe('stuck');
  pod.lane.committed(1, 1);
  expect(pod.spend('idle', 1).state).toBe('running');
});

function bulletinOf(name: string, atMs: number, isLast = false): Bulletin {
  const pod = new FakePod(name, ['bids/0']).spend('idle', 1000).known();
  return { pod: pod.report, isLast, sample: { ...sampleOf(statusOf([pod], [])), atMs }, waitedMs: {} };
}

test('a silent pod is gone, but not while nothing can be heard, and whatever its clock says', () => {
  const directory = new PodDirectory();
  const presences = () => directory.pods.map(({ presence }) => presence);
  directory.hear(bulletinOf('long dead', NOW_MS - 60_000), true, NOW_MS);
  directory.hear(bulletinOf('slow clock', 0), false, NOW_MS);
  directory.hear(bulletinOf('polite', NOW_MS, true), false, NOW_MS);
  directory.caughtUp(NOW_MS);
  expect(presences()).toEqual(['gone', 'live', 'stopped']);
  directory.failed();
  expect(presences()).toEqual(['gone', 'unknown', 'stopped']);
  const backAtMs = NOW_MS + 300_000;
  for (const afterMs of [0, 4000, 8000]) directory.caughtUp(backAtMs + afterMs);
  expect(presences()[1]).toBe('live');
  directory.caughtUp(backAtMs + 12_000);
  expect(presences()[1]).toBe('gone');
});

test('what is no bulletin of this version is passed over', () => {
  const bulletin = bulletinOf('a', NOW_MS);
  const text = Buffer.from(printBulletin(bulletin)).toString();
  expect(parseBulletin(Buffer.from(text))).toMatchObject(bulletin);
  const others = [
    '',
    'null',
    '{"version":1}',
    text.replace('"version":1', '"version":2'),
    text.replace('"tasks":[', '"tasks":[null,'),
  ];
  for (const other of others) expect(parseBulletin(Buffer.from(other))).toBeUndefined();
  expect(parseBulletin(null)).toBeUndefined();
});
