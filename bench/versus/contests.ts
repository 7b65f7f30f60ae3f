import { averagePrices, topBids, winningBids } from './datasets/auctions.js';
import { rewrittenBids, windowedBids } from './datasets/bids.js';
import { clicks } from './datasets/clicks.js';
import type { Dataset, Part } from './datasets/dataset.js';
import { joinedPayments, totalledPayments } from './datasets/payments.js';
import { revenueByCountry } from './datasets/shop.js';

export interface Contest {
  readonly name: string;
  /** A script in queries/, in which `${TABLE}` stands for a table's options, and `${results}` for the sink's. */
  readonly query: string;
  readonly tables: readonly string[];
  readonly dataset: (part: Part) => Dataset;
  readonly records: number;
  readonly format: 'json' | 'avro-confluent';
  /** Of the input, if that differs. */
  readonly inputFormat?: 'debezium-json';
  readonly compression: 'none' | 'lz4' | 'snappy' | 'gzip' | 'zstd';
  /** Before compression. */
  readonly batchBytes: number;
  readonly output: 'plain' | 'keyed' | 'upserts';
  readonly usesTls: boolean;
  /** Times Flink's rate. */
  readonly target?: number;
}

const MILLION = 1_000_000;

const WINDOW: Omit<Contest, 'name'> = {
  query: 'window',
  tables: ['bid'],
  dataset: windowedBids,
  records: 48 * MILLION,
  format: 'json',
  compression: 'lz4',
  // The Java producer's default.
  batchBytes: 16_384,
  output: 'plain',
  usesTls: false,
};
const SHORTER_WINDOW = { ...WINDOW, records: 32 * MILLION };
const HEAVY = { ...WINDOW, records: 12 * MILLION };
const REWRITE = { ...HEAVY, query: 'rewrite', output: 'keyed', target: 8 } as const;
const UPDATING = { ...WINDOW, records: 8 * MILLION, output: 'upserts', target: 6 } as const;
const NEXMARK = { ...UPDATING, tables: ['auction', 'bid'] };

/** Those of the targets for fetching alone, latency and memory; and for the CPU backend. */
export const UNCOMPRESSED: Contest = { ...WINDOW, name: 'window', compression: 'none', target: 18 };
export const LZ4: Contest = { ...WINDOW, name: 'window-lz4', target: 14 };

const ALL: readonly Contest[] = [
  UNCOMPRESSED,
  LZ4,
  { ...WINDOW, name: 'window-snappy', compression: 'snappy', target: 14 },
  { ...SHORTER_WINDOW, name: 'window-zstd', compression: 'zstd', target: 7 },
  { ...SHORTER_WINDOW, name: 'window-gzip', compression: 'gzip', target: 7 },
  { ...HEAVY, name: 'window-1kb', compression: 'none', batchBytes: 1024, target: 8 },
  { ...SHORTER_WINDOW, name: 'window-1mb', batchBytes: MILLION },
  { ...SHORTER_WINDOW, name: 'window-tls', usesTls: true, target: 8 },
  { ...HEAVY, name: 'clicks', query: 'clicks', tables: ['click'], dataset: clicks, target: 8 },
  {
    ...HEAVY,
    name: 'join',
    query: 'join',
    tables: ['account', 'payment'],
    dataset: joinedPayments,
    target: 10,
  },
  {
    ...HEAVY,
    name: 'totals',
    query: 'totals',
    tables: ['payment'],
    dataset: totalledPayments,
    output: 'upserts',
    target: 10,
  },
  {
    ...UPDATING,
    name: 'view',
    query: 'view',
    tables: ['customers', 'orders', 'items'],
    dataset: revenueByCountry,
    inputFormat: 'debezium-json',
  },
  { ...NEXMARK, name: 'nexmark-q4', query: 'nexmark-q4', dataset: averagePrices },
  { ...NEXMARK, name: 'nexmark-q9', query: 'nexmark-q9', dataset: winningBids },
  { ...NEXMARK, name: 'nexmark-q19', query: 'nexmark-q19', tables: ['bid'], dataset: topBids },
  { ...REWRITE, name: 'rewrite', dataset: (part) => rewrittenBids(part, 'json') },
  {
    ...REWRITE,
    name: 'rewrite-avro',
    format: 'avro-confluent',
    dataset: (part) => rewrittenBids(part, 'avro'),
  },
];

export const CONTESTS: ReadonlyMap<string, Contest> = new Map(ALL.map((contest) => [contest.name, contest]));
