import { expect } from 'vitest';
import type { Backend } from '../../../src/compute/backend.js';
import { planSql } from '../../sql/support.js';
import { runLogical, type Partitions, type RunOptions } from '../../support/run-job.js';

export const debezium = (name: string, columns: string, options = '') =>
  `CREATE TABLE ${name} (${columns}) WITH ('connector' = 'kafka', 'topic' = '${name}', 'format' = 'debezium-json'${options});\n`;

export const KEY = 'PRIMARY KEY (id) NOT ENFORCED';

export function change(op: string, before: object | null, after: object | null, source: object = {}) {
  return JSON.stringify({ before, after, source, op });
}

export const put = (row: object, source?: object) => change('u', null, row, source);
export const remove = (id: number) => change('d', { id }, null);
export const truncate = (source?: object) => change('t', null, null, source);

/** One record of each partition at a time, and no table is loaded first. */
export function run(backend: Backend, sql: string, topics: Record<string, Partitions>, options?: RunOptions) {
  const inputs = Object.fromEntries(Object.entries(topics).map(([name, it]) => [`topic ${name}`, it]));
  return runLogical(backend, planSql(sql), inputs, { chunkRecords: 1, loadedRecords: 0, ...options });
}

type Result = Awaited<ReturnType<typeof run>>;

const parse = (bytes: Uint8Array) => JSON.parse(Buffer.from(bytes).toString());

/** The records of a Debezium topic `out`, as '+' or '-' and the row's values. */
export function changelog({ messages }: Result) {
  return messages('topic out').map(({ value }) => {
    const { op, before, after } = parse(value!);
    return [op === 'c' ? '+' : '-', ...Object.values(after ?? before)];
  });
}

/** The records of an upsert topic `out`, as the row's values, or as 'delete' and the key's. */
export function upserts({ messages }: Result) {
  return messages('topic out').map(({ key, value }) =>
    value ? Object.values(parse(value)) : ['delete', ...Object.values(parse(key!))],
  );
}

/** What a changelog comes to, as sorted JSON. Each retraction must be of a row that is there. */
export function folded(changes: readonly unknown[][]) {
  const rows: string[] = [];
  for (const [sign, ...values] of changes) {
    const row = JSON.stringify(values);
    if (sign === '+') rows.push(row);
    else expect(rows.splice(rows.indexOf(row) >>> 0, 1)).toEqual([row]);
  }
  return rows.sort();
}
