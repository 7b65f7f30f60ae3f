import { readFileSync } from 'node:fs';
import { generateEvents, type Event } from '../../examples/nexmark/events.js';
import { packValues, sliceValues, type PackedValues } from '../../src/data/records.js';
import { ANSWERS, type Data } from '../../examples/nexmark/answers.js';
import { RECORDS_PER_SEND } from '../topics.js';
import { PARTITIONS } from '../workload.js';
import type { Dataset, Piece } from './dataset.js';
import { Digest } from './digest.js';
import { lastResultOf } from './last-result.js';

/* The generator is far slower than either engine, so one lap of its events is sent again with later dates. */

const MOST_LAP_EVENTS = 200_000;
const EVENTS_PER_SECOND = 10_000;
/** A lap crosses midnight, from the first of this month to the second. */
const GENERATED_MONTH = '"2025-01-';
const DAY_MS = 86_400_000;
const DATE_BYTES = 10;
/** None lies in the future. */
const MOST_LAPS = Date.UTC(2025, 0) / (2 * DAY_MS) - 2;

export const RESULT_COLUMNS = {
  q1: ['auction BIGINT', 'bidder BIGINT', 'euros DECIMAL(23, 3)', 'ts TIMESTAMP(3)', 'extra STRING'],
  q2: ['auction BIGINT', 'price BIGINT'],
  q5: ['window_end TIMESTAMP(3)', 'auction BIGINT', 'bids BIGINT'],
  q8: ['id BIGINT', 'name STRING', 'window_start TIMESTAMP(3)'],
  q11: ['bidder BIGINT', 'bids BIGINT', 'window_start TIMESTAMP(3)', 'window_end TIMESTAMP(3)'],
};
export type Query = keyof typeof RESULT_COLUMNS;

/** Rows as JSON, whose dates can be moved in place. */
class Lap {
  private readonly values: PackedValues;
  /** Where the dates are, for each of the two days. */
  private readonly dates: readonly number[][] = [[], []];

  constructor(rows: readonly object[]) {
    this.values = packValues(rows.map((row) => Buffer.from(JSON.stringify(row))));
    const bytes = this.values.bytes as Buffer;
    for (let at = bytes.indexOf(GENERATED_MONTH); at >= 0; at = bytes.indexOf(GENERATED_MONTH, at + 1)) {
      this.dates[Number(String.fromCharCode(bytes[at + DATE_BYTES])) - 1].push(at + 1);
    }
  }

  movedTo(lap: number): PackedValues {
    const { bytes } = this.values;
    this.dates.forEach((places, day) => {
      const date = Buffer.from(new Date((2 * (lap + 1) + day) * DAY_MS).toISOString());
      for (const at of places)
        for (let digit = 0; digit < DATE_BYTES; digit++) bytes[at + digit] = date[digit];
    });
    return this.values;
  }
}

function rowsOf(events: readonly Event[], table: string): Event['row'][] {
  return events.filter((event) => event.table === table).map(({ row }) => row);
}

/** The example's script, with its files as topics and its closing query written to one. */
export function scriptOf(query: Query): { script: string; tables: string[] } {
  const example = readFileSync(new URL(`../../examples/nexmark/${query}.sql`, import.meta.url), 'utf8');
  const tables = [...example.matchAll(/CREATE TABLE (\w+)/g)].map(([, name]) => name);
  const sink = `CREATE TABLE results (${RESULT_COLUMNS[query].join(', ')}) WITH (\${results});\n`;
  const script = example
    .replaceAll(/WITH \('connector'.*\/(\w+)\.jsonl.*\);/g, (_, table: string) => `WITH (\${${table}});`)
    .replace(/^(WITH \w|SELECT)/m, (start) => `${sink}\nINSERT INTO results\n${start}`);
  return { script, tables };
}

function* piecesOf(events: readonly Event[], query: Query, laps: number, partition: number): Iterable<Piece> {
  const { script, tables } = scriptOf(query);
  const shares = tables.map((table) => ({
    table,
    share: new Lap(rowsOf(events, table).filter((_, at) => at % PARTITIONS === partition)),
  }));
  const step = RECORDS_PER_SEND / PARTITIONS;
  for (let lap = 0; lap < laps; lap++) {
    for (const { table, share } of shares) {
      const all = share.movedTo(lap);
      for (let start = 0; start < all.count; start += step)
        yield { table, values: sliceValues(all, start, Math.min(start + step, all.count)) };
    }
  }
  if (!script.includes('WATERMARK')) return;
  // One more row closes every window but its own.
  for (const { table, share } of shares) yield { table, values: sliceValues(share.movedTo(laps), 0, 1) };
}

function answerOf(query: Query, events: readonly Event[]): Lap {
  const [people, auctions, bids] = ['person', 'auction', 'bid'].map((table) => rowsOf(events, table));
  const names = RESULT_COLUMNS[query].map((column) => column.split(' ')[0]);
  return new Lap(
    ANSWERS[query]({ people, auctions, bids, labels: [] } as unknown as Data).map((values) =>
      Object.fromEntries(values.map((value, at) => [names[at], value])),
    ),
  );
}

const eventsOf = lastResultOf((events: number) => [
  ...generateEvents({ events, rate: EVENTS_PER_SECOND, seed: 1 }),
]);
const lapAnswerOf = lastResultOf((query: Query, events: number) => answerOf(query, eventsOf(events)));

/** With about `records` in the tables that the query reads, or as many as the dates allow. */
export function nexmark(query: Query, records: number): Dataset {
  const { tables } = scriptOf(query);
  const events = eventsOf(Math.min(records, MOST_LAP_EVENTS));
  const perLap = events.filter(({ table }) => tables.includes(table)).length;
  const laps = Math.min(MOST_LAPS, Math.ceil(records / perLap));
  return {
    pieces: (partition) => piecesOf(events, query, laps, partition),
    expected(share) {
      const [answer, digest] = [lapAnswerOf(query, events.length), new Digest()];
      for (let lap = share; lap < laps; lap += PARTITIONS) digest.add(answer.movedTo(lap));
      return digest;
    },
  };
}
