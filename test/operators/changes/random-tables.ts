import type { Random } from '../../support/random.js';
import { change, debezium, KEY } from './support.js';
import { table } from '../../sql/support.js';

export type Kind = 'integer' | 'fraction' | 'text';

interface Table {
  readonly name: string;
  /** How it changes: by its primary key, by whole rows, or only by new ones. */
  readonly changes: 'keyed' | 'keyless' | 'appends';
  /** Of `k`, `v` and `x`. They differ, so that keys of different types meet. */
  readonly types: readonly [string, string, string];
}

export const TABLES: readonly Table[] = [
  { name: 'a', changes: 'keyed', types: ['INT', 'INT', 'DECIMAL(6, 2)'] },
  { name: 'b', changes: 'keyed', types: ['BIGINT', 'INT', 'DOUBLE'] },
  { name: 'c', changes: 'keyless', types: ['INT', 'BIGINT', 'DECIMAL(6, 2)'] },
  { name: 'd', changes: 'appends', types: ['INT', 'INT', 'DOUBLE'] },
];

export const TEXTS = ['', 'x', 'y', 'a text that is longer than a prefix', 'a text that is longer than that'];
const IDS_PER_PARTITION = 4;

const columnsOf = ({ types: [k, v, x] }: Table) => `id INT, k ${k}, v ${v}, x ${x}, s STRING`;

export const DECLARATIONS = TABLES.map((it) =>
  it.changes === 'appends'
    ? table(it.name, columnsOf(it))
    : debezium(
        it.name,
        it.changes === 'keyed' ? `${columnsOf(it)}, ${KEY}` : columnsOf(it),
        ", 'debezium-json.decimals' = 'double'",
      ),
).join('');

export const CREATE_IN_POSTGRES = TABLES.map(
  (it) => `CREATE TABLE ${it.name} (${columnsOf(it).replace('STRING', 'TEXT').replace('DOUBLE', 'FLOAT8')});`,
).join('');

export interface Change {
  readonly statement: string;
  /** What the table's topic gets for it. */
  readonly record: string;
}

/** Changes to the rows of one partition of a table. Few values recur often, and any but the id may be null. */
export function* changesTo({ name, changes }: Table, partition: number, random: Random): Generator<Change> {
  const orNull = (value: unknown) => (random(6) === 0 ? null : value);
  const rows = new Map<number, object>();
  const recordOf = (row: object) => `json_populate_record(NULL::${name}, '${JSON.stringify(row)}')`;
  for (;;) {
    const id = partition * IDS_PER_PARTITION + random(IDS_PER_PARTITION);
    const before = rows.get(id);
    // Quarters add up exactly in any order.
    const values = { k: random(4), v: random(6) - 1, x: random(9) / 4, s: TEXTS[random(TEXTS.length)] };
    const changed = Object.entries(values).filter(() => !before || random(2) === 0);
    const after = { id, ...before, ...Object.fromEntries(changed.map(([key, it]) => [key, orNull(it)])) };
    const insert = `INSERT INTO ${name} SELECT * FROM ${recordOf(after)};`;
    const remove = `DELETE FROM ${name} WHERE id = ${id};`;
    if (changes === 'appends') {
      yield { statement: insert, record: JSON.stringify(after) };
    } else if (!before) {
      rows.set(id, after);
      yield { statement: insert, record: change('c', null, after) };
    } else if (random(5) < 2) {
      rows.delete(id);
      yield { statement: remove, record: change('d', changes === 'keyed' ? { id } : before, null) };
    } else {
      rows.set(id, after);
      const isWhole = changes === 'keyless' || random(2) === 0;
      const statement = `UPDATE ${name} SET (id, k, v, x, s) = (SELECT * FROM ${recordOf(after)}) WHERE id = ${id};`;
      yield { statement, record: change('u', isWhole ? before : null, after) };
    }
  }
}
