import { afterEach, expect, it, vi } from 'vitest';
import { CpuBackend } from '../../src/compute/cpu/backend.js';
import { count, json, kafka, t } from '../../src/index.js';
import { Run } from '../../src/state/run.js';
import { SpillFile } from '../../src/state/spill-file.js';
import { runJob, type RunOptions } from '../support/run-job.js';

const Event = t.row({ key: t.int32, ts: t.timestamp });
const STORED = 20_000;

afterEach(() => void vi.restoreAllMocks());

/** What each round of new records costs, after a backlog of `STORED` keys that is mostly on disk. */
async function costs(steps, keyOf: (i: number) => number, perRound: number, budget: RunOptions['budget']) {
  const input = Array.from({ length: STORED + 12 * perRound }, (_, i) =>
    JSON.stringify({ key: i < STORED ? i : keyOf(i), ts: i }),
  );
  let [underWay, waits] = [0, 0];
  const read = SpillFile.prototype.read;
  const reads = vi.spyOn(SpillFile.prototype, 'read').mockImplementation(function (this: SpillFile, ...args) {
    if (underWay++ === 0) waits++;
    return read.apply(this, args).finally(() => underWay--);
  });
  const searches = vi.spyOn(Run.prototype, 'findSpilled');
  const rounds: { reads: number; waits: number; searches: number }[] = [];
  const events = (env) => env.from(kafka('in', json(Event)), { eventTime: 'ts', outOfOrder: '0ms' });
  const { rows } = await runJob(
    new CpuBackend(),
    (env) => steps(events(env).keyBy('key')).to(kafka('out', json())),
    [input],
    {
      budget,
      firstChunkRecords: STORED,
      chunkRecords: perRound,
      inspect() {
        rounds.push({ reads: reads.mock.calls.flat(2).length, waits, searches: searches.mock.calls.length });
        vi.clearAllMocks();
        waits = 0;
      },
    },
  );
  // The first rounds build indexes.
  const mean = (what: keyof (typeof rounds)[0]) =>
    rounds.slice(-8).reduce((sum, round) => sum + round[what], 0) / 8;
  return { rows: rows('topic out'), reads: mean('reads'), waits: mean('waits'), searches: mean('searches') };
}

const timers = (dueAt: (key: number) => number) => (keyed) =>
  keyed.process({
    state: t.row({ rows: t.int32 }),
    output: t.row({ key: t.int32, at: t.int32 }),
    onRow: ({ key }, context) => context.setTimer(dueAt(key)),
    onTimer: (time, context) => context.emit({ key: context.key.key, at: time.getTime() }),
  });

const TIGHT = { deviceBytes: 2 ** 19, hostBytes: 0 };

it('reads the pages of many runs at once', async () => {
  const totals = (keyed) => keyed.aggregate(() => ({ rows: count() }));
  const { reads, waits } = await costs(totals, (i) => (i * 7919) % STORED, 100, TIGHT);
  expect(reads).toBeGreaterThan(50);
  expect(waits).toBeLessThan(reads / 8);
});

it("searches a few runs for a few due timers, and not every run's index", async () => {
  const { searches } = await costs(
    timers((key) => key + STORED),
    (i) => i,
    2,
    TIGHT,
  );
  expect(searches).toBeLessThan(30);
});

it('fires each timer once, where more have one time than an index reads ahead', async () => {
  const dueAt = (key: number) => STORED + 100 * Math.ceil(key / 1500);
  const { rows } = await costs(timers(dueAt), (i) => i, 50, { deviceBytes: 2 ** 21, hostBytes: 0 });
  const stored = rows.filter(({ key }) => key < STORED).sort((a, b) => a.key - b.key);
  expect(stored).toEqual(Array.from({ length: STORED }, (_, key) => ({ key, at: dueAt(key) })));
});

it("lets the event loop turn among a backlog's calls to a process, as heartbeats need", async () => {
  let [nowMs, hasTurned] = [0, false];
  vi.spyOn(performance, 'now').mockImplementation(() => (nowMs += 15));
  const build = (env) =>
    env
      .from(kafka('in', json(Event)), { eventTime: 'ts' })
      .keyBy('key')
      .process({
        state: t.row({ rows: t.int32 }),
        output: t.row({ hasTurned: t.boolean }),
        onRow({ ts }, context) {
          if (ts.getTime() === 0) setImmediate(() => (hasTurned = true));
          if (ts.getTime() === 4000) context.emit({ hasTurned });
        },
      })
      .to(kafka('out', json()));
  const input = Array.from({ length: 5000 }, (_, ts) => JSON.stringify({ key: 1, ts }));
  expect((await runJob(new CpuBackend(), build, [input])).rows('topic out')).toEqual([{ hasTurned: true }]);
});
