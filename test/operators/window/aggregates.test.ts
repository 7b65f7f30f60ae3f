import { describe, expect, it } from 'vitest';
import {
  count,
  countDistinct,
  cumulate,
  file,
  first,
  hop,
  json,
  kafka,
  last,
  lit,
  max,
  percentile,
  session,
  stddev,
  sum,
  t,
  tumble,
  variance,
} from '../../../src/index.js';
import { stagesOf, consumersOf } from '../../../src/topology/plan.js';
import { BACKEND_KINDS, useBackends } from '../../support/backends.js';
import { planOf, runJob } from '../../support/run-job.js';
import { percentileOf } from './aggregate-model.js';

const backends = useBackends();
const HOUR_MS = 3_600_000;
const Reading = t.row({ id: t.int32, n: t.int32, x: t.float64, ts: t.timestamp });
const readings = (env) =>
  env.from(kafka('in', json(Reading)), { eventTime: 'ts', outOfOrder: '0s', maxAhead: '36500d' });
const reading = (ts, fields = {}) => JSON.stringify({ id: 1, n: 1, x: 0, ts, ...fields });
const out = () => file('/out', json({ timestamps: 'epoch' }));
const windowed =
  (window, aggregation = () => ({ rows: count() })) =>
  (env) =>
    readings(env).keyBy('id').window(window).aggregate(aggregation).to(out());
const run = async (build, input, options?, kind = 'cpu') =>
  (await runJob(backends[kind], build, [input], options)).rows('file /out');

describe('windows in a time zone', () => {
  const halfHours = (from, hours) =>
    Array.from({ length: 2 * hours }, (_, index) => reading(Date.parse(from) + (index * HOUR_MS) / 2));
  const inZone = async (size, options, input, kind?) => {
    const rows = await run(windowed(tumble(size, options)), input, { chunkRecords: 7 }, kind);
    return rows.map((row) => [
      new Date(row.window_start).toISOString().slice(5, 16),
      (row.window_end - row.window_start) / HOUR_MS,
      row.rows,
    ]);
  };

  it.each(BACKEND_KINDS)('are local days, of 23 and 25 hours too, on the %s backend', async (kind) => {
    const input = [...halfHours('2026-03-27T23:00Z', 47), ...halfHours('2026-10-24T22:00Z', 49)];
    expect(await inZone('1d', { timeZone: 'Europe/Berlin' }, input, kind)).toEqual([
      ['03-27T23:00', 24, 48],
      ['03-28T23:00', 23, 46],
      ['10-24T22:00', 25, 50],
      ['10-25T23:00', 24, 48],
    ]);
  });

  it('follow clocks that change at midnight', async () => {
    const input = [...halfHours('2018-02-17T02:00Z', 26), ...halfHours('2018-11-03T03:00Z', 47)];
    expect(await inZone('1d', { timeZone: 'America/Sao_Paulo' }, input)).toEqual([
      ['02-17T02:00', 25, 50],
      ['02-18T03:00', 24, 2],
      ['11-03T03:00', 24, 48],
      ['11-04T03:00', 23, 46],
    ]);
  });

  it.each(BACKEND_KINDS)(
    'lose no row where a bound is in a skipped or repeated hour, on the %s backend',
    async (kind) => {
      const input = [...halfHours('2026-03-29T00:30Z', 1), ...halfHours('2026-10-24T23:30Z', 3)];
      expect(await inZone('1h', { timeZone: 'Europe/Berlin', offset: '-30m' }, input, kind)).toEqual([
        ['03-29T00:30', 0.5, 1],
        ['03-29T01:00', 0.5, 1],
        ['10-24T23:30', 2, 3],
        ['10-25T01:30', 1, 3],
      ]);
    },
  );
});

describe('sessions', () => {
  it('merge rows exactly one gap apart, even once the watermark is at the end', async () => {
    const input = [reading(0), reading(10, { id: 2 }), reading(10), reading(21)];
    expect(await run(windowed(session('10ms')), input, { chunkRecords: 1 })).toEqual(
      expect.arrayContaining([
        { id: 1, window_start: 0, window_end: 20, rows: 2 },
        { id: 1, window_start: 21, window_end: 31, rows: 1 },
      ]),
    );
  });

  it('are not late for windows over them', async () => {
    const build = (env) =>
      readings(env)
        .keyBy('id')
        .window(session('10ms'))
        .aggregate(() => ({ rows: count() }))
        .window(tumble('10ms'))
        .aggregate(() => ({ sessions: count() }))
        .to(out());
    const input = [reading(0), reading(0, { id: 2 }), reading(10, { id: 3 }), reading(30)];
    const rows = await run(build, input, { chunkRecords: 1 });
    expect(rows.map((row) => [row.window_end, row.sessions])).toEqual([
      [10, 2],
      [20, 1],
      [40, 1],
    ]);
  });
});

describe('aggregates', () => {
  it("have Flink's types, and evaluate nothing for rows that their filter leaves out", async () => {
    const aggregation = ({ n, x }) => ({
      different: countDistinct(n),
      shares: sum(lit(100).div(n)).filter(n.gt(0)).filter(n.lt(9)),
      none: max(n).filter(n.gt(9)),
      opening: first(n),
      closing: last(n),
      sample: variance(n),
      population: variance(x, 'population'),
      deviation: stddev(n),
      alone: stddev(x).filter(n.eq(9)),
      median: percentile(n, 0.5),
    });
    const input = [2, 0, 9, 2, 5, 4].map((n) => reading(1, { n, x: n / 2 }));
    expect(await run(windowed(tumble('1s'), aggregation), input)).toEqual([
      {
        id: 1,
        window_start: 0,
        window_end: 1000,
        different: 5,
        shares: 145,
        none: null,
        opening: 2,
        closing: 4,
        sample: 10,
        population: expect.closeTo(37 / 18, 12),
        deviation: 3,
        alone: null,
        median: 3,
      },
    ]);
  });

  it('give the variance of integers whose squared sum exceeds 64 bits', async () => {
    const input = Array.from({ length: 100 }, (_, index) =>
      reading(1, { n: 200_000_000 + 20 * (index % 2) }),
    );
    const rows = await run(
      windowed(tumble('1s'), ({ n }) => ({ spread: variance(n, 'population') })),
      input,
    );
    expect(rows.map((row) => row.spread)).toEqual([100]);
  });

  it('give percentiles within 1% over the whole range of floats', async () => {
    const fractions = [0, 0.01, 0.25, 0.5, 0.75, 0.999, 1];
    const values = Array.from(
      { length: 2001 },
      (_, index) => (index % 3 ? 1 : -1) * 10 ** (0.307 * index - 306),
    );
    const aggregation = ({ x }) =>
      Object.fromEntries(fractions.map((each, at) => [`p${at}`, percentile(x, each)]));
    const input = values.map((x) => reading(1, { x }));
    const [row] = await run(windowed(tumble('1s'), aggregation), input, { chunkRecords: 100 });
    const errors = fractions.map((each, at) => Math.abs(row[`p${at}`] / percentileOf(values, each) - 1));
    expect(Math.max(...errors)).toBeLessThan(0.01);
    expect(Math.max(...errors)).toBeGreaterThan(0);
  });

  it('without a window, emit only the keys that got rows', async () => {
    const build = (env) =>
      readings(env)
        .keyBy('id')
        .aggregate(({ n }) => ({ total: sum(n) }))
        .to(out());
    const input = [1, 2, 1, 1].map((id) => reading(1, { id }));
    const { messages } = await runJob(backends.cpu, build, [input], { chunkRecords: 2 });
    const updates = messages('file /out').map(({ value }) => Buffer.from(value).toString());
    expect(updates.sort()).toEqual(['{"id":1,"total":1}', '{"id":1,"total":3}', '{"id":2,"total":1}']);
  });

  it('send nothing but a hash, the key, one end and their accumulators', () => {
    const plan = planOf(windowed(tumble('1s'), ({ n }) => ({ rows: count(), top: max(n) })));
    const [sending] = consumersOf(stagesOf(plan), 'pipe');
    expect(sending.program.outputs.map(({ type }) => type.kind)).toEqual([
      'int32',
      'int32',
      'int64',
      'int64',
      'int32',
    ]);
  });
});

describe('memory', () => {
  const aggregation = ({ n, x }) => ({
    different: countDistinct(n),
    median: percentile(x, 0.5),
    closing: last(n),
  });
  const running = (options) => (env) => readings(env).keyBy('id').aggregate(aggregation, options).to(out());
  const passing = (index) => Math.floor(index / 30);

  it.each([
    ['cumulating windows', windowed(cumulate({ step: '50ms', size: '200ms' }), aggregation), passing],
    ['sessions that end', windowed(session('20ms'), aggregation), passing],
    ['a session that never ends', windowed(session('20ms'), aggregation), () => 1],
    ['running totals of one key', running({}), () => 1],
    ['running totals of keys that expire', running({ ttl: '50ms' }), passing],
  ])('stays bounded on a long input, for %s', async (_, build, idAt) => {
    const input = Array.from({ length: 3000 }, (_, at) =>
      reading(at, { id: idAt(at), n: at % 7, x: at % 5 }),
    );
    const sizes = [];
    const inspect = (memory) => sizes.push(memory.bytesIn('device') + memory.bytesIn('host'));
    await run(build, input, { chunkRecords: 25, roundMs: 25, inspect });
    expect(Math.max(...sizes.slice(80))).toBeLessThan(1.25 * Math.max(...sizes.slice(0, 40)));
  });

  it('stays bounded while one key fires very many windows', async () => {
    const { cpu } = backends;
    let mostRows = 0;
    const backend = Object.assign(Object.create(cpu), {
      evaluate(batch, ...rest) {
        mostRows = Math.max(mostRows, batch.rows);
        return cpu.evaluate(batch, ...rest);
      },
    });
    const input = [0, 1, 2, 1e12, 1e12 + 1].map((ts, n) => reading(ts, { n }));
    const build = windowed(hop({ size: '5s', slide: '1ms' }), ({ n }) => ({ different: countDistinct(n) }));
    const { rows } = await runJob(backend, build, [input], { sizes: { batchRows: 500, rowsPerFiring: 500 } });
    const counts = rows('file /out').map((row) => row.different);
    expect(counts).toEqual([1, 2, ...Array(4998).fill(3), 2, 1, 1, ...Array(4999).fill(2), 1]);
    expect(mostRows).toBeLessThanOrEqual(500);
  });
});

describe('mistakes', () => {
  const aggregating = (aggregation) => () => planOf(windowed(tumble('1s'), aggregation));

  it.each([
    [
      () => cumulate({ step: '7s', size: '1m' }),
      'cumulate(size 1m, step 7s) needs a size that is a whole number of steps.',
    ],
    [() => tumble('1d', { timeZone: 'Mars/Olympus' }), 'There is no time zone "Mars/Olympus".'],
    [
      () => tumble('1d', { timezone: 'Europe/Berlin' }),
      'tumble() has no option "timezone". Its options are: offset, timeZone.',
    ],
    [() => hop({ size: '2d', slide: '1d', timeZone: 'Europe/Berlin' }), 'hop() has no option "timeZone".'],
    [() => session('0s'), "A session's gap must be at least 1ms."],
    [
      aggregating(({ x }) => ({ p: percentile(x, 99) })),
      'percentile(x) needs a fraction from 0 to 1, such as 0.99, not 99.',
    ],
    [aggregating(({ ts }) => ({ v: variance(ts) })), 'varSamp(ts) needs a number, not timestamp.'],
    [
      aggregating(({ n }) => ({ c: count().filter(n) })),
      'count() needs a boolean as its filter, but n is int32.',
    ],
  ])('are named: %#', (attempt, message) => expect(attempt).toThrow(message));
});
