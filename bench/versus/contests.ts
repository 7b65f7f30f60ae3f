import { aggregate, aggregateScript } from './aggregate.js';
import type { Contest } from './dataset.js';
import { nexmark, scriptOf, type Query } from './nexmark.js';

const MILLION = 1_000_000;
const millions = (long: number, short: number): Contest['records'] => ({
  long: long * MILLION,
  short: short * MILLION,
});

export const FEW_KEYS = 10_000;

const SIZES = [
  { suffix: '10k', keys: FEW_KEYS, records: millions(48, 10) },
  { suffix: '10m', keys: 10 * MILLION, records: millions(10, 10) },
];

const QUERIES: Readonly<Record<Query, Contest['records']>> = {
  q1: millions(16, 4),
  q2: millions(40, 10),
  q5: millions(32, 6),
  q8: millions(20, 4),
  q11: millions(16, 4),
};

const HEADLINE_NAME = 'json-10k';
/** Several targets rest on it, and a longer run has less of its start and its last commits in it. */
const HEADLINE_RECORDS = millions(96, 16);

const aggregates = SIZES.flatMap(({ suffix, keys, records }) =>
  (['json', 'avro'] as const).flatMap((format) =>
    (['none', 'lz4'] as const).map((compression): Contest => ({
      name: [format, ...(compression === 'none' ? [] : [compression]), suffix].join('-'),
      script: aggregateScript(format),
      tables: ['bid'],
      format,
      compression,
      records,
      dataset: (count) => aggregate(count, keys, format),
    })),
  ),
);

const queries = (Object.keys(QUERIES) as Query[]).map((query): Contest => ({
  name: query,
  ...scriptOf(query),
  format: 'json',
  compression: 'none',
  records: QUERIES[query],
  dataset: (count) => nexmark(query, count),
}));

/** By name, such as `json-10k`, `avro-lz4-10m` or `q5`. */
export const CONTESTS: ReadonlyMap<string, Contest> = new Map(
  [...aggregates, ...queries].map((contest) => [
    contest.name,
    contest.name === HEADLINE_NAME ? { ...contest, records: HEADLINE_RECORDS } : contest,
  ]),
);

/** The one of the targets for the ceiling, lanes, latency and memory. */
export const HEADLINE = CONTESTS.get(HEADLINE_NAME) as Contest;
