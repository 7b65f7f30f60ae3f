import { setImmediate as nextTurn } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { GStreamError } from '../../../src/data/errors.js';
import { json, kafka, t } from '../../../src/index.js';
import { fromPlain } from '../../../src/operators/host/from-plain.js';
import { BACKEND_KINDS, useBackends } from '../../support/backends.js';
import { planOf, runJob } from '../../support/run-job.js';

const backends = useBackends();
const Id = t.row({ id: t.int32 });

async function runIds(step: (stream) => { to(sink): void }, count: number) {
  const build = (env) => {
    env.deadLetters(kafka('dead'));
    step(env.from(kafka('in', json(Id)))).to(kafka('out'));
  };
  const result = await runJob(backends.cpu, build, [
    Array.from({ length: count }, (_, id) => `{"id":${id}}`),
  ]);
  const dead = result
    .messages('topic dead')
    .map(({ headers }: never) => `${headers['gstream.offset']} ${headers['gstream.reason']}`);
  return { ids: result.rows('topic out').map(({ id }) => id), dead };
}

it.each(BACKEND_KINDS)(
  'gives a function every type as a plain value, and takes it back, on %s',
  async (kind) => {
    const Wide = t.row({
      id: t.int64,
      at: t.timestamp,
      price: t.decimal(38, 3),
      raw: t.bytes,
      owner: t.row({ name: t.string, home: t.row({ ok: t.boolean }).nullable() }).nullable(),
      parts: t.array(t.row({ weight: t.float64.nullable() })),
      tags: t.map(t.decimal(4, 0)),
    });
    const common = '"at":"2024-02-29T01:02:03.004Z","price":-0.005,"raw":"AQI="';
    const lines = [
      `{"id":9007199254740993,${common},"owner":{"name":"é😀","home":null},"parts":[{"weight":null}],"tags":{"a":12}}`,
      `{"id":-1,${common},"owner":null,"parts":[],"tags":{}}`,
    ];
    const seen: unknown[] = [];
    const build = (env) =>
      env
        .from(kafka('in', json(Wide)))
        .map(Wide, (row) => seen[seen.push(row) - 1])
        .to(kafka('out'));
    expect((await runJob(backends[kind], build, [lines])).bytes('topic out').map(String)).toEqual(lines);
    expect(seen[0]).toEqual({
      id: 9007199254740993n,
      at: new Date('2024-02-29T01:02:03.004Z'),
      price: '-0.005',
      raw: Uint8Array.of(1, 2),
      owner: { name: 'é😀', home: null },
      parts: [{ weight: null }],
      tags: new Map([['a', '12']]),
    });
  },
);

it.each([
  [t.int32, 2 ** 31],
  [t.int32, 1n],
  [t.int64, 2n ** 63n],
  [t.int64, 2 ** 53],
  [t.float32, 1e39],
  [t.float64, '1'],
  [t.boolean, 0],
  [t.decimal(4, 2), '100.00'],
  [t.decimal(4, 2), '0.001'],
  [t.decimal(4, 2), 1.5],
  [t.timestamp, new Date(NaN)],
  [t.timestamp, new Date('+010000-01-01')],
  [t.string, '\ud800'],
  [t.string, null],
  [t.bytes, 'AQI='],
  [t.map(t.int32), new Map([[1, 1]])],
])('refuses value %#, and names its field', (type, value) => {
  const row = t.row({ list: t.array(t.row({ it: type })) }).definition;
  expect(() => fromPlain(row, { list: [{ it: value }] }, 'result')).toThrow(
    /^result\.list\[0\]\.it must be /,
  );
});

it('fails only the rows for which map throws or returns a wrong row', async () => {
  const map = ({ id }) => (id === 1 ? JSON.parse('') : id === 3 ? {} : { id: id * 10 });
  expect(await runIds((ids) => ids.map(Id, map), 5)).toEqual({
    ids: [0, 20, 40],
    dead: [
      expect.stringMatching(/^1 map threw SyntaxError/),
      '3 map: result.id must be an integer of 32 bits, but is missing',
    ],
  });
});

it('keeps all of a row’s flatMap results, or none', async () => {
  function* copies({ id }) {
    for (let copy = 0; copy < id; copy++) yield { id };
    if (id === 2) throw new Error('half-way');
  }
  expect(await runIds((ids) => ids.flatMap(Id, copies), 4)).toEqual({
    ids: [1, 3, 3, 3],
    dead: ['2 flatMap threw Error: half-way'],
  });
});

describe('lookup', () => {
  it('keeps order, bounds its calls, retries, drops null and does not retry a wrong row', async () => {
    const attempts = Array(12).fill(0);
    let [running, most] = [0, 0];
    const fetch = async ({ id }) => {
      most = Math.max(most, ++running);
      for (let turn = id; turn < 12; turn++) await nextTurn();
      running--;
      if (++attempts[id] < 3 && id === 1) throw new Error('busy');
      return id === 4 ? null : id === 5 ? undefined : { id };
    };
    expect(await runIds((ids) => ids.lookup(Id, fetch, { concurrency: 3, backoff: '1ms' }), 12)).toEqual({
      ids: [0, 1, 2, 3, 6, 7, 8, 9, 10, 11],
      dead: ['5 lookup: result must be an object, but is missing'],
    });
    expect([most, attempts[1], attempts[5]]).toEqual([3, 3, 1]);
  });

  it('stops the job in an outage, even with dead letters, and with a code that is not retried', async () => {
    let calls = 0;
    const fetch = () => Promise.reject(new GStreamError('STORE_UNAVAILABLE', `down ${calls++}`));
    const options = { concurrency: 2, retries: 1, backoff: '1ms' };
    await expect(runIds((ids) => ids.lookup(Id, fetch, options), 100)).rejects.toMatchObject({
      code: 'LOOKUP_FAILED',
    });
    expect(calls).toBeLessThanOrEqual(4);
  });

  it('aborts a call that never answers, and makes it a bad record if asked to', async () => {
    const signals: AbortSignal[] = [];
    const fetch = (row, signal) =>
      row.id === 1 ? new Promise(() => signals.push(signal)) : Promise.resolve(row);
    const options = { timeout: '5ms', retries: 1, backoff: '1ms', onFailure: 'badRecord' };
    expect(await runIds((ids) => ids.lookup(Id, fetch, options), 3)).toEqual({
      ids: [0, 2],
      dead: ['1 lookup: no answer within 5ms (attempt 2 of 2)'],
    });
    expect(signals.map(({ aborted }) => aborted)).toEqual([true, true]);
  });
});

it.each([
  [(ids) => ids.map((row) => row), /first argument must be a row type/],
  [(ids) => ids.lookup(Id, () => null, { concurrency: 0 }), /concurrency/],
  [(ids) => ids.lookup(Id, () => null, { timeout: '30d' }), /from 1ms to 1d/],
  [(ids) => ids.keyBy('id').process({ state: Id, output: Id }), /onRow\(row, context\)/],
  [(ids) => ids.keyBy('id').process({ state: Id, output: Id, onRow: () => null }), /needs event time/],
])('refuses mistake %# when planning', (step, message) => {
  expect(() => planOf((env) => step(env.from(kafka('in', json(Id)))).to(kafka('out')))).toThrow(message);
});
