import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, describe, expect, it } from 'vitest';
import { generateEvents } from '../../examples/nexmark/events.js';
import { writeData } from '../../examples/nexmark/files.js';
import { ROOT } from '../../scripts/paths.js';
import { temporaryFolder } from '../../scripts/services/cleanup.js';
import { linesOf, planSql, runOnFiles } from '../sql/support.js';
import { runOnDisk } from '../connectors/file/run-on-disk.js';
import { useBackends } from '../support/backends.js';
import { ANSWERS, type Data } from '../../examples/nexmark/answers.js';

const EXAMPLES = join(ROOT, 'examples/nexmark');
const SETTINGS = { events: 4000, rate: 50, seed: 1 };

const backends = useBackends();
const folder = temporaryFolder('nexmark');
afterAll(folder.remove);
writeData(folder.path, SETTINGS);
const [people, auctions, bids, labels] = ['person', 'auction', 'bid', 'label'].map((table) =>
  linesOf(join(folder.path, `${table}.jsonl`)).map((line) => JSON.parse(line)),
);
const data: Data = { people, auctions, bids, labels };

describe('the generator', () => {
  it('writes people, auctions and bids as 1:3:46', () => {
    expect([people.length, auctions.length, bids.length]).toEqual([80, 3 * 80, 46 * 80]);
  });

  it('puts half the bids on hot auctions', () => {
    expect(bids.filter(({ auction }) => auction % 100 === 0).length / bids.length).toBeCloseTo(0.5, 1);
  });

  it('refers only to people and auctions that came before', () => {
    const came = (rows: { id: number; ts: string }[], id: number, ts: string) =>
      rows.some((row) => row.id === id && row.ts < ts);
    expect(auctions.filter(({ seller, ts }) => !came(people, seller, ts))).toEqual([]);
    expect(
      bids.filter(({ auction, bidder, ts }) => !came(auctions, auction, ts) || !came(people, bidder, ts)),
    ).toEqual([]);
  });

  it('gives the same events for the same seed only', () => {
    const eventsOf = (seed: number) => [...generateEvents({ ...SETTINGS, events: 100, seed })];
    expect(eventsOf(2)).toEqual(eventsOf(2));
    expect(eventsOf(2)).not.toEqual(eventsOf(3));
  });
});

it('has an answer for every query', () => {
  const scripts = readdirSync(EXAMPLES).filter((name) => name.endsWith('.sql'));
  expect(scripts.sort()).toEqual([...Object.keys(ANSWERS), 'q10'].map((query) => `${query}.sql`).sort());
});

describe.each([
  ['cpu', Object.keys(ANSWERS)],
  ['gpu', ['q5', 'q8', 'q11']],
] as const)('on the %s backend', (kind, queries) => {
  it.each(queries)('%s gives the rows of a plain calculation', async (query) => {
    const plan = planSql(readFileSync(join(EXAMPLES, `${query}.sql`), 'utf8'), { data: folder.path });
    const { rows } = await runOnFiles(backends[kind], plan, 1, { chunkRecords: 1500, roundMs: 0 });
    const lines = (values: unknown[][]) => values.map((row) => JSON.stringify(row)).sort();
    const expected = lines(ANSWERS[query](data));
    expect(expected).not.toEqual([]);
    expect(lines(rows('stdout').map(Object.values))).toEqual(expected);
  });
});

it('q10 files every bid under its day and minute', async () => {
  const plan = planSql(readFileSync(join(EXAMPLES, 'q10.sql'), 'utf8'), { data: folder.path });
  await runOnDisk(backends.cpu, plan);
  const log = join(folder.path, 'bid-log');
  const folderOf = ({ ts }: { ts: string }) =>
    `bid_day=${ts.slice(0, 10)}/bid_minute=${ts.slice(11, 13)}%3A${ts.slice(14, 16)}`;
  const minutes = [...new Set(bids.map(folderOf))];
  expect(minutes).toHaveLength(2);
  expect(
    readdirSync(log)
      .flatMap((day) => readdirSync(join(log, day)).map((minute) => `${day}/${minute}`))
      .sort(),
  ).toEqual(minutes);
  for (const minute of minutes) {
    expect(readdirSync(join(log, minute)).sort()).toEqual(['_SUCCESS', 'part-0.csv']);
    const rows = linesOf(join(log, minute, 'part-0.csv'))
      .map((line) => line.replaceAll('"', '').split(','))
      .map(([auction, bidder, price, ts, extra]) => [+auction, +bidder, +price, Date.parse(`${ts}Z`), extra]);
    expect(rows).toEqual(
      bids
        .filter((bid) => folderOf(bid) === minute)
        .map(({ auction, bidder, price, ts, extra }) => [
          auction,
          bidder,
          price,
          Date.parse(`${ts}Z`),
          extra,
        ]),
    );
  }
});
