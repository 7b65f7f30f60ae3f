import { describe, expect, it } from 'vitest';
import { count, file, json, kafka, t, tumble } from '../../../src/index.js';
import { useBackends } from '../../support/backends.js';
import { planOf, runJob } from '../../support/run-job.js';
import { inputsOf, LEFT, OUT, RIGHT } from './model.js';

const { cpu } = useBackends();
const TIME = { eventTime: 'ts' };
const ON = { key: 'key' };
const row = (id, ts, more = {}) => ({ id, key: 1, value: 1, ts, ...more });
const rows = (length, make) => Array.from({ length }, (_, index) => make(index));
const ids = (stream) => stream.select(({ left, right }) => ({ left: left.id, right: right.id })).to(OUT);
const pairsOf = (run) => run.rows('topic out').map(({ left, right }) => [left, right]);
const table = (env, options) => env.table(RIGHT, { key: ['key'], ...options });
const version = (value, ts) => ({ key: '{"key":1}', value: value && JSON.stringify(value), timestampMs: ts });

describe('a join', () => {
  it('makes a bad record of just the pair whose condition fails', async () => {
    const run = await runJob(
      cpu,
      (env) => {
        const where = (left, right) => left.value.div(right.value).gt(0);
        ids(
          env
            .from(LEFT, TIME)
            .intervalJoin(env.from(RIGHT, TIME), { on: ON, between: ['0s', '5ms'], type: 'full', where }),
        );
        env.deadLetters(file('/dead'));
      },
      inputsOf([[row(1, 0)]], [[row(2, 1, { value: 0 }), row(3, 2)]]),
    );
    expect(pairsOf(run)).toEqual([
      [null, 2],
      [1, 3],
    ]);
    expect(run.rows('file /dead')).toEqual([
      expect.objectContaining({
        operator: 'join-1',
        reason: expect.stringContaining('left.value / right.value'),
      }),
    ]);
  });

  it.each([
    ['int64 and float64', t.int64, t.float64, [0, 2, 3], ['-0.0', '2.0', '3.5'], [0, 1]],
    ['decimals of two scales', t.decimal(5, 1), t.decimal(9, 3), ['1.5', '2.5'], ['1.500', '2.501'], [0]],
    ['decimals that no type holds', t.decimal(38, 0), t.decimal(9, 3), [1, 2], ['1.000', '1.999'], [0]],
  ])('compares keys of %s by value', async (_, leftKey, rightKey, lefts, rights, matching) => {
    const from = (env, topic, key) => env.from(kafka(topic, json(t.row({ id: t.int32, key }))));
    const records = (keys) => [keys.map((key, id) => `{"id":${id},"key":${key}}`)];
    const run = await runJob(
      cpu,
      (env) => ids(from(env, 'left', leftKey).join(from(env, 'right', rightKey), { on: ON })),
      { 'topic left': records(lefts), 'topic right': records(rights) },
    );
    expect(pairsOf(run).sort()).toEqual(matching.map((id) => [id, id]));
  });

  it('keeps nested rows and arrays of a side that may be absent', async () => {
    const Nested = t.row({
      key: t.int32,
      site: t.row({ rack: t.int32 }).nullable(),
      tags: t.array(t.string),
      ts: t.timestamp,
    });
    const run = await runJob(
      cpu,
      (env) =>
        env
          .from(LEFT, TIME)
          .intervalJoin(env.from(kafka('right', json(Nested)), TIME), {
            on: ON,
            between: ['0s', '0s'],
            type: 'left',
          })
          .to(OUT),
      inputsOf(
        [rows(3, (id) => row(id, id))],
        [
          [
            { key: 1, site: { rack: 7 }, tags: ['a'], ts: 0 },
            { key: 1, tags: [], ts: 1 },
          ],
        ],
      ),
    );
    expect(run.rows('topic out').map(({ right }) => right)).toEqual([
      { key: 1, site: { rack: 7 }, tags: ['a'], ts: 0 },
      { key: 1, site: null, tags: [], ts: 1 },
      null,
    ]);
  });

  it('holds the watermark back for a later window, and joins a stream with itself', async () => {
    const run = await runJob(
      cpu,
      (env) => {
        const stream = env.from(LEFT, TIME);
        stream
          .intervalJoin(stream, { on: { id: 'value' }, between: ['0s', '20ms'], type: 'left' })
          .window(tumble('5ms'))
          .aggregate(() => ({ rows: count() }))
          .to(OUT);
      },
      inputsOf([rows(30, (id) => row(id, id, { value: -1 }))], []),
      { chunkRecords: 1 },
    );
    expect(run.rows('topic out').map((result) => result.rows)).toEqual(rows(6, () => 5));
  });

  it("makes a hot key's pairs a frame at a time", async () => {
    let mostRows = 0;
    const evaluate = (batch, program, parameters) => {
      mostRows = Math.max(mostRows, batch.rows);
      return cpu.evaluate(batch, program, parameters);
    };
    const watched = Object.create(cpu, { evaluate: { value: evaluate } });
    const hot = [rows(200, (id) => row(id, 0))];
    const run = await runJob(
      watched,
      (env) =>
        env
          .from(LEFT, TIME)
          .windowJoin(env.from(RIGHT, TIME), {
            on: ON,
            window: tumble('1s'),
            type: 'left',
            where: (a, b) => a.id.ne(b.id),
          })
          .window(tumble('1s'))
          .aggregate(() => ({ pairs: count() }))
          .to(OUT),
      inputsOf(hot, hot),
      { sizes: { rowsPerFiring: 2000, batchRows: 2000 } },
    );
    expect(run.rows('topic out')).toMatchObject([{ pairs: 200 * 199 }]);
    expect(mostRows).toBeLessThanOrEqual(4000);
  });

  it('sees the updates and deletes of a table that has been loaded', async () => {
    const run = await runJob(
      cpu,
      (env) => {
        const versions = table(env);
        ids(env.from(LEFT).enrich(versions, { on: ON, asOf: 'latest', type: 'left' }));
      },
      {
        ...inputsOf([rows(4, (id) => row(id, 0))], []),
        'topic right': [[10, 11, null, 13].map((id) => version(id && row(id, 0), 0))],
      },
      { chunkRecords: 1, loadedRecords: 2 },
    );
    expect(pairsOf(run)).toEqual([
      [0, 11],
      [1, 11],
      [2, null],
      [3, 13],
    ]);
  });

  it('stores only the columns that are read', () => {
    const plan = planOf((env) =>
      ids(env.from(LEFT).join(env.from(RIGHT), { on: ON, where: (left) => left.value.gt(0) })),
    );
    expect(plan.sources.map(({ wanted }) => wanted)).toEqual([
      [0, 1, 2],
      [0, 1],
    ]);
  });

  it.each([
    [
      'an interval join',
      (env, left) =>
        left.intervalJoin(env.from(RIGHT, TIME), { on: ON, between: ['-2ms', '2ms'], type: 'full' }),
    ],
    [
      'a window join',
      (env, left) => left.windowJoin(env.from(RIGHT, TIME), { on: ON, window: tumble('4ms') }),
    ],
    ['a regular join', (env, left) => left.join(env.from(RIGHT), { on: ON, ttl: '4ms' })],
    ['an as-of enrichment', (env, left) => left.enrich(table(env, TIME), { on: ON, asOf: 'eventTime' })],
    ['a latest enrichment', (env, left) => left.enrich(table(env), { on: ON, asOf: 'latest' })],
  ])('keeps the state of %s from growing', async (_, join) => {
    const input = [rows(640, (id) => row(id, id, { key: id % 3 }))];
    const sizes: number[] = [];
    await runJob(cpu, (env) => ids(join(env, env.from(LEFT, TIME))), inputsOf(input, input), {
      chunkRecords: 16,
      roundMs: 16,
      loadedRecords: 0,
      inspect: (memory) => sizes.push(memory.bytesIn('device') + memory.bytesIn('host')),
    });
    expect(Math.max(...sizes.slice(-12))).toBeLessThan(1.5 * Math.max(...sizes.slice(0, 12)));
  });
});
