import { describe, expect, it } from 'vitest';
import { scopedEach } from '../../src/compute/scope.js';
import { file, hop, json, kafka, session, t, tumble } from '../../src/index.js';
import { Frame } from '../../src/operators/core/frame.js';
import { oneAtATime } from '../../src/operators/whole-window/window-logic.js';
import { RowReference } from '../../src/topology/row-reference.js';
import { rowOf } from '../../src/topology/steps/place.js';
import { WindowFunction } from '../../src/topology/steps/whole-window.js';
import { seeded } from './graph/references.js';
import { BACKEND_KINDS, useBackends } from '../support/backends.js';
import { planOf, runJob } from '../support/run-job.js';

const backends = useBackends();
const Row = t.row({ key: t.string, text: t.string, ts: t.timestamp });

function functionOfText(apply) {
  return new WindowFunction((input) => ({
    reads: [new RowReference(input).leaf('text', 'test')],
    rowType: rowOf([{ name: 'text', type: t.string.definition }]),
    apply,
  }));
}

/** Both give a window's rows as they come. */
const ECHOES = {
  'one window': functionOfText(oneAtATime(async (rows, backend) => backend.slice(rows, 0, rows.rows))),
  'many windows': functionOfText((windows) =>
    scopedEach(async function* (own) {
      const numbers = new Frame(windows.backend, own, windows.windowOfRow(), ['window']);
      const rows = new Frame(windows.backend, own, windows.rows, ['text']);
      yield { batch: (await rows.number('row').lookup('row', numbers)).pick(['text', 'window']).batch };
    }),
  ),
};

const random = seeded(1);
const partitions = [0, 1].map((partition) =>
  Array.from({ length: 30 }, (_, offset) => ({
    key: 'abc'[Math.floor(3 * random())],
    text: `${partition}/${offset}`,
    ts: 200 * Math.floor(offset / 2 + 3 * random()),
  })),
);
const lines = partitions.map((records) => records.map((record) => JSON.stringify(record)));

function textsBy(rows: { text: string }[], groupOf: (row) => string) {
  const groups: Record<string, string[]> = {};
  for (const row of rows) (groups[groupOf(row)] ??= []).push(row.text);
  return groups;
}

describe.each(BACKEND_KINDS)('on the %s', (kind) => {
  it.each(Object.entries(ECHOES))(
    'a function of %s gets its rows in order, through restores within a firing',
    async (_, echo) => {
      const { rows, restores } = await runJob(
        backends[kind],
        (env) =>
          env
            .from(kafka('in', json(Row)), { eventTime: 'ts', outOfOrder: '1s' })
            .keyBy('key')
            .window(hop({ size: '2s', slide: '1s' }))
            .apply(echo)
            .to(kafka('out', json())),
        lines,
        { chunkRecords: 15, restoreEvery: 3, sizes: { rowsPerFiring: 7, batchRows: 24 } },
      );
      const copies = partitions
        .flat()
        .toSorted((a, b) => a.ts - b.ts)
        .flatMap((row) =>
          [-1, 0].map((slides) => ({ ...row, start: 1000 * (Math.floor(row.ts / 1000) + slides) })),
        );
      const found = textsBy(rows('topic out'), (row) =>
        [row.key, Date.parse(row.window_start), Date.parse(row.window_end)].join(),
      );
      expect(found).toEqual(textsBy(copies, ({ key, start }) => [key, start, start + 2000].join()));
      expect(restores).toBeGreaterThan(3);
    },
  );
});

it('takes an input that ends, and has no time, as one window', async () => {
  const { rows } = await runJob(
    backends.cpu,
    (env) =>
      env
        .from(file('/in.jsonl', json(Row)))
        .apply(ECHOES['one window'])
        .to(kafka('out', json())),
    lines,
    { chunkRecords: 7, restoreEvery: 2, sizes: { rowsPerFiring: 7 } },
  );
  expect(rows('topic out')).toEqual(partitions.flat().map(({ text }) => ({ text })));
});

it('drops late rows, and stops at a window that fails, which it names', async () => {
  const times = [0, 1000, 10, 1500].map((ts) => JSON.stringify({ key: 'a', text: String(ts), ts }));
  const singles = oneAtATime(async (rows, backend) =>
    rows.rows > 1 ? { failure: 'too many rows' } : backend.slice(rows, 0, 1),
  );
  const running = runJob(
    backends.cpu,
    (env) =>
      env
        .from(kafka('in', json(Row)), { eventTime: 'ts' })
        .window(tumble('1s'))
        .apply(functionOfText(singles))
        .to(kafka('out', json())),
    [times],
  );
  await expect(running).rejects.toThrow(
    /at operator apply-1, window_end 1970-01-01T00:00:02\S*: too many rows/,
  );
});

it('has the window in the signature of its state', () => {
  const signatureOf = (size) =>
    planOf((env) =>
      env
        .from(kafka('in', json(Row)), { eventTime: 'ts' })
        .window(tumble(size))
        .apply(ECHOES['one window'])
        .to(kafka('out', json())),
    ).keyed[0].operator.signature;
  expect(signatureOf('1s')).toBe(
    'whole windows up to window_end of tumble(1s) by [] of [text: string] in order of [time, order_source, order_offset, order_copy]',
  );
});

it.each<[RegExp, (env, echo) => unknown]>([
  [/a topic has none/, (env, echo) => env.from(kafka('in', json(Row))).apply(echo)],
  [
    /windows of a fixed size/,
    (env, echo) =>
      env
        .from(kafka('in', json(Row)), { eventTime: 'ts' })
        .window(session('1s'))
        .apply(echo),
  ],
  [
    /two fields named "text"/,
    (env, echo) =>
      env
        .from(file('/in', json(Row)))
        .keyBy('text')
        .apply(echo),
  ],
  [
    /cannot follow join/,
    (env, echo) =>
      env
        .from(file('/a', json(Row)))
        .join(env.from(file('/b', json(Row))), { on: { key: 'key' } })
        .apply(echo),
  ],
  [/a function of whole windows/, (env) => env.from(file('/in', json(Row))).apply(() => 1)],
])('refuses: %s', (message, build) => {
  expect(() => planOf((env) => void build(env, ECHOES['one window']))).toThrow(message);
});
