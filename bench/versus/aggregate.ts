import { readFileSync } from 'node:fs';
import { packValues } from '../../src/data/records.js';
import { RECORDS_PER_SEND } from '../topics.js';
import { PARTITIONS, Workload } from '../workload.js';
import type { Contest, Dataset, Piece } from './dataset.js';
import { Digest } from './digest.js';
import { lastResultOf } from './last-result.js';

const ROWS_PER_PAGE = 65_536;
/** Beyond this there is one window, or few of the keys would occur in each. */
const MOST_KEYS_IN_SHORT_WINDOWS = 100_000;

/** Flink decodes every column that is declared, so only Avro, which needs them all, declares unused ones. */
export function aggregateScript(format: Contest['format']): string {
  const script = readFileSync(new URL('queries/aggregate.sql', import.meta.url), 'utf8');
  return format === 'avro' ? script : script.replaceAll(/^ {2}(bidder|channel|url) .*\n/gm, '');
}

export function bidsOf(records: number, keys: number, format: Contest['format'] = 'json'): Workload {
  const hasManyKeys = keys > MOST_KEYS_IN_SHORT_WINDOWS;
  return new Workload(records, { keys, format, ...(hasManyKeys && { windows: 1, coversKeys: true }) });
}

function* piecesOf(workload: Workload, partition: number): Iterable<Piece> {
  for (let start = 0; start < workload.records; start += RECORDS_PER_SEND) {
    const end = Math.min(start + RECORDS_PER_SEND, workload.records);
    yield { table: 'bid', values: workload.generate(partition, start, end) };
  }
  yield { table: 'bid', values: packValues([workload.closingRecord()]) };
}

const digestOf = lastResultOf((records: number, keys: number, share: number): Digest => {
  const digest = new Digest();
  const page: Buffer[] = [];
  for (const row of bidsOf(records, keys).rows(share, PARTITIONS)) {
    if (page.push(Buffer.from(JSON.stringify(row))) === ROWS_PER_PAGE) digest.add(packValues(page.splice(0)));
  }
  return digest.add(packValues(page));
});

/** Bids counted by auction in windows of ten seconds. */
export function aggregate(records: number, keys: number, format: Contest['format']): Dataset {
  return {
    pieces: (partition) => piecesOf(bidsOf(records, keys, format), partition),
    expected: (share) => digestOf(records, keys, share),
  };
}
