import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { json, kafka, t, tumble, count } from '../../../src/index.js';
import { BACKEND_KINDS, useBackends } from '../../support/backends.js';
import { runJob, type RunOptions } from '../../support/run-job.js';

const backends = useBackends();

const Event = t.row({ user: t.string.nullable(), ts: t.timestamp, act: t.string, by: t.int32 });
const State = t.row({ total: t.int64, seen: t.array(t.string) });
const Result = t.row({ user: t.string.nullable(), at: t.int64, note: t.string });
const OUT_OF_ORDER_MS = 6;

/** Uses everything that a context offers. Each result shows the whole state. */
const callbacks = {
  onRow({ act, by }, context) {
    const nowMs = context.time.getTime();
    context.state ??= { total: 0n, seen: [] };
    context.state.total += BigInt(by);
    context.state.seen = [...context.state.seen.slice(-2), act];
    report(context, act);
    if (act === 'set' || act === 'throw') context.setTimer(nowMs + by);
    if (act === 'cancel') for (let ahead = 0; ahead <= by; ahead++) context.cancelTimer(nowMs + ahead);
    if (act === 'clear') context.state = undefined;
    if (act === 'throw') throw new Error('no');
  },
  onTimer(time: Date, context) {
    const timeMs = time.getTime();
    report(context, `timer ${timeMs}`);
    if (context.state) context.state.total++;
    if (timeMs % 3 === 0) context.setTimer(timeMs + 4);
    if (timeMs % 5 === 0) context.state = undefined;
    if (timeMs % 7 === 0) throw new Error('no');
  },
};

function report(context, what: string) {
  const { key, time, state } = context;
  context.emit({ user: key.user, at: time.getTime(), note: `${what} ${state?.total} ${state?.seen}` });
}

/** Sorts everything, and runs each key from first to last. */
function model(partitions) {
  const all = partitions.flat();
  const onTime = partitions.flatMap((events) =>
    events.filter(({ ts }, at) => events.slice(0, at).every((it) => it.ts - OUT_OF_ORDER_MS <= ts)),
  );
  const rows = [];
  let failed = 0;
  for (const user of new Set(onTime.map((event) => event.user))) {
    const waiting = onTime.filter((event) => event.user === user).sort((a, b) => a.ts - b.ts);
    let [state, timers, nowMs] = [undefined, new Set<number>(), -Infinity];
    while (waiting.length > 0 || timers.size > 0) {
      const timerMs = Math.min(...timers);
      const row = waiting[0]?.ts <= timerMs ? waiting.shift() : undefined;
      if (!row) timers.delete(timerMs);
      nowMs = Math.max(nowMs, row?.ts ?? timerMs);
      const [emitted, changed] = [[], new Set(timers)];
      const context = {
        key: { user },
        time: new Date(nowMs),
        state: structuredClone(state),
        emit: (result) => emitted.push(result),
        setTimer: (timeMs) => changed.add(timeMs),
        cancelTimer: (timeMs) => changed.delete(timeMs),
      };
      try {
        if (row) callbacks.onRow(row, context);
        else callbacks.onTimer(new Date(timerMs), context);
        [state, timers] = [context.state, changed];
        rows.push(...emitted);
      } catch {
        failed++;
      }
    }
  }
  return { rows, failed, late: all.length - onTime.length };
}

const byUser = (rows) => rows.toSorted((a, b) => String(a.user).localeCompare(String(b.user)));
const lines = (events) => events.map((event) => JSON.stringify(event));
const keyed = (env) =>
  env.from(kafka('in', json(Event)), { eventTime: 'ts', outOfOrder: `${OUT_OF_ORDER_MS}ms` }).keyBy('user');
const jobOf = (functions) => (env) => {
  env.deadLetters(kafka('dead'));
  keyed(env)
    .process({ state: State, output: Result, ...functions })
    .to(kafka('out'));
};
const eventAt = (ts: number, user = 'a') => ({ user, ts, act: 'add', by: 1 });
const reasons = (result) => result.messages('topic dead').map(({ headers }) => headers['gstream.reason']);

const partition = fc
  .array(
    fc.record({
      user: fc.constantFrom('a', 'b', 'c', null),
      ts: fc.integer({ min: -14, max: 0 }),
      act: fc.constantFrom('add', 'set', 'set', 'cancel', 'clear', 'throw'),
      by: fc.integer({ min: -3, max: 25 }),
    }),
    { maxLength: 30, size: 'max' },
  )
  .map((events) => events.map((event, at) => ({ ...event, ts: event.ts + 2 * at })));

const options: fc.Arbitrary<RunOptions> = fc.record({
  chunkRecords: fc.constantFrom(1, 2, 5, Infinity),
  restoreEvery: fc.constantFrom(undefined, 2, 5, 17),
  sizes: fc.constantFrom({}, { batchRows: 3, rowsPerFiring: 2 }),
  budget: fc.constantFrom({}, { deviceBytes: 2 ** 14 }),
});

describe.each(BACKEND_KINDS)('process on %s', (kind) => {
  it('agrees with a model over partitions, disorder, tiny batches and restores', async () => {
    const reached = { restores: 0, failed: 0, late: 0, timers: 0 };
    const property = fc.asyncProperty(
      fc.array(partition, { minLength: kind === 'cpu' ? 1 : 3, maxLength: 3 }),
      kind === 'cpu' ? options : fc.constant({ chunkRecords: 6, restoreEvery: 7 }),
      async (partitions, how) => {
        const { rows, failed, late } = model(partitions);
        const result = await runJob(backends[kind], jobOf(callbacks), partitions.map(lines), how);
        expect(byUser(result.rows('topic out'))).toEqual(byUser(rows));
        expect([result.counters.badRecords ?? 0, result.counters.lateRecords ?? 0]).toEqual([failed, late]);
        reached.restores += result.restores;
        reached.failed += failed;
        reached.late += late;
        reached.timers += rows.filter(({ note }) => note.startsWith('timer')).length;
      },
    );
    await fc.assert(property, {
      seed: 4,
      numRuns: kind === 'cpu' ? 16 : 1,
      endOnFailure: true,
      unbiased: true,
    });
    expect(Math.min(...Object.values(reached))).toBeGreaterThan(0);
  });
});

describe('process', () => {
  it('calls each row once, and in the end keeps nothing of cleared keys', async () => {
    const events = Array.from({ length: 2000 }, (_, at) => eventAt(at, `user ${at}`));
    const sizes: number[] = [];
    let calls = 0;
    const run = (clears: boolean) => {
      const functions = {
        onRow(_, context) {
          calls++;
          context.state = { total: 1, seen: [] };
          context.setTimer(context.time.getTime() + 5);
        },
        onTimer: (_, context) => void (clears && (context.state = undefined)),
      };
      const inspect = (memory) => sizes.push(memory.bytesIn('device'));
      return runJob(backends.cpu, jobOf(functions), [lines(events)], { chunkRecords: 20, inspect });
    };
    await run(true);
    const mostIfCleared = Math.max(...sizes.splice(0));
    expect(calls).toBe(events.length);
    await run(false);
    expect(mostIfCleared).toBeLessThan(sizes.at(-1)! / 4);
  });

  it('names the function, the field, the key and the time of a failed call', async () => {
    const onRow = ({ by }, context) => {
      if (by === 1) context.state = { total: 1.5, seen: [] };
      if (by === 2) context.emit({ at: 1 });
      if (by === 3) context.setTimer(5);
      if (by === 4) return Promise.reject(new Error('later'));
    };
    const events = [1, 2, 3, 4].map((by) => ({ ...eventAt(by), by }));
    const result = await runJob(backends.cpu, jobOf({ onRow }), [lines(events)]);
    expect(reasons(result)).toEqual([
      'onRow: state.total must be a bigint of 64 bits or a safe integer, but is 1.5',
      'onRow: output.note must be a string of well-formed Unicode, but is missing',
      'onRow: setTimer() needs process() to have an onTimer',
      'onRow: the function must not be async; use lookup() for that',
    ]);
    expect(result.messages('topic dead')[0]).toMatchObject({
      headers: {
        'gstream.operator': 'process-1',
        'gstream.key': expect.stringMatching(/user = .a./),
        'gstream.time': '1970-01-01T00:00:00.001Z',
      },
    });
  });

  const heartbeat = (next: (timeMs: number, context) => number | undefined) =>
    runJob(
      backends.cpu,
      jobOf({
        onRow: ({ ts }, context) => void (ts.getTime() === 0 && context.setTimer(0)),
        onTimer(time, context) {
          report(context, 'beat');
          const nextMs = next(time.getTime(), context);
          if (nextMs !== undefined) context.setTimer(nextMs);
        },
      }),
      [lines([eventAt(0), eventAt(3000 + OUT_OF_ORDER_MS, 'b')])],
    );

  it('lets a periodic timer run as far as the watermark, and tells it when the input has ended', async () => {
    const result = await heartbeat((timeMs, context) => (context.hasInputEnded ? undefined : timeMs + 1));
    expect(result.rows('topic out').map(({ at }) => at)).toEqual([...Array(3001).keys()]);
    expect(reasons(result)).toEqual([]);
  });

  it.each([
    [1, /1000 more timers since the input ended/],
    [0, /1000 more timers without time moving/],
  ])('ends a timer that for ever sets one %i ms on', async (stepMs, reason) => {
    expect(reasons(await heartbeat((timeMs) => timeMs + stepMs))).toEqual([expect.stringMatching(reason)]);
  });

  it('gives results the time of their call, for a window after it', async () => {
    const build = (env) =>
      keyed(env)
        .process({
          state: State,
          output: Result,
          onRow: ({ ts }, context) => context.setTimer(ts.getTime() + 1000),
          onTimer: (_, context) => report(context, ''),
        })
        .window(tumble('1s'))
        .aggregate(() => ({ timers: count() }))
        .to(kafka('out', json({ timestamps: 'epoch' })));
    const events = [0, 999, 1000, 5000].map((ts) => eventAt(ts));
    const result = await runJob(backends.cpu, build, [lines(events)], { chunkRecords: 1 });
    expect(result.rows('topic out').map((row) => [row.window_start, row.timers])).toEqual([
      [1000, 2],
      [2000, 1],
      [6000, 1],
    ]);
  });
});
