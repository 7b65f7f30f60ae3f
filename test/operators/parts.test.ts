import { describe, expect, it } from 'vitest';
import { file, hop, json, kafka, t, tumble } from '../../src/index.js';
import { seeded } from './graph/references.js';
import { BACKEND_KINDS, useBackends } from '../support/backends.js';
import { countInParts, inParts } from '../support/in-parts.js';
import { planOf, runJob } from '../support/run-job.js';

const backends = useBackends();
const Row = t.row({ key: t.string, text: t.string, ts: t.timestamp });

const random = seeded(1);
const records = Array.from({ length: 24 }, (_, offset) => ({
  key: 'ab'[Math.floor(2 * random())],
  text: String(offset),
  ts: 100 * Math.floor(offset + 3 * random()),
}));
const lines = [records.map((record) => JSON.stringify(record))];

const byWindow = (work) => (env) =>
  env
    .from(kafka('in', json(Row)), { eventTime: 'ts', outOfOrder: '1s' })
    .window(tumble('1m'))
    .apply(work)
    .to(kafka('out', json()));

describe.each(BACKEND_KINDS)('on the %s', (kind) => {
  it('every part takes the steps of every window, with or without rows, through restores', async () => {
    const { rows, restores } = await runJob(
      backends[kind],
      (env) =>
        env
          .from(kafka('in', json(Row)), { eventTime: 'ts', outOfOrder: '1s' })
          .keyBy('key')
          .window(hop({ size: '2s', slide: '1s' }))
          .apply(countInParts(3))
          .to(kafka('out', json())),
      lines,
      { chunkRecords: 12, restoreEvery: 3, sizes: { rowsPerFiring: 7 } },
    );
    const copies = records.flatMap((row) =>
      [-1, 0].map((slides) => ({ ...row, start: 1000 * (Math.floor(row.ts / 1000) + slides) })),
    );
    const expected = copies.map(({ key, start, text }) => {
      const total = copies.filter((other) => other.key === key && other.start === start).length;
      return [key, start, text, total].join();
    });
    const found = rows('topic out').map((row) =>
      [row.key, Date.parse(row.window_start), row.text, row.total].join(),
    );
    expect(found.sort()).toEqual(expected.sort());
    expect(restores).toBeGreaterThan(3);
  });

  it('takes an input that ends as one window', async () => {
    const { rows } = await runJob(
      backends[kind],
      (env) =>
        env
          .from(file('/in.jsonl', json(Row)))
          .apply(countInParts(3))
          .to(kafka('out', json())),
      lines,
      { chunkRecords: 25 },
    );
    expect(rows('topic out').sort((a, b) => a.text - b.text)).toEqual(
      records.map(({ text }) => ({ text, total: 24 })),
    );
  });
});

it('reports a window that fails in one part once, and writes no result of any part', async () => {
  const failing = inParts(3, async (texts, part) => {
    if (part.index === 2) return { failure: 'no luck' };
    await part.exchange(Array(3).fill(new Uint8Array())).catch(() => undefined);
    return texts.map((text) => [text, 0]);
  });
  const { rows, counters } = await runJob(
    backends.cpu,
    (env) => {
      env.skipBadRecords();
      byWindow(failing)(env);
    },
    lines,
  );
  expect([rows('topic out'), counters.badRecords]).toEqual([[], 1]);
});

it('fails a window whose parts take different numbers of steps', async () => {
  const uneven = inParts(2, async (_, part) => {
    if (part.index === 1) await part.exchange(Array(2).fill(new Uint8Array()));
    return [];
  });
  await expect(runJob(backends.cpu, byWindow(uneven), lines)).rejects.toThrow(/different numbers of steps/);
});

it('stops the parts that wait when one meets a fault', async () => {
  const faulty = inParts(3, async (_, part) => {
    if (part.index === 1) throw new Error('the device is gone');
    await part.exchange(Array(3).fill(new Uint8Array()));
    return [];
  });
  await expect(runJob(backends.cpu, byWindow(faulty), lines)).rejects.toThrow('the device is gone');
});

it('has the parts in the signature of its state', () => {
  expect(planOf(byWindow(countInParts(4))).keyed[0].operator.signature).toMatch(/ in 4 parts by \[text\]$/);
});
