import { expect } from 'vitest';
import type { Backend } from '../../../src/compute/backend.js';
import { seededRandom } from '../../support/random.js';
import { planSql, table } from '../../sql/support.js';
import { runLogical } from '../../support/run-job.js';

/** Each column's type, and some of its values in ascending order, as JSON has them. */
const COLUMNS = {
  n: ['BIGINT', [-9007199254740991, -1, 0, 1, 2, 3, 4, 5, 6, 9007199254740991]],
  i: ['INT', [-2147483648, 0, 2147483647]],
  s: ['STRING', ['', '\0', '\0a', 'a', 'a\0', 'a\0\0', 'ab', 'abcde', 'b', 'é']],
  x: ['DOUBLE', ['-Infinity', -1.5, 0, 2.5, 'Infinity', 'NaN']],
  d: ['DECIMAL(20, 1)', [-7.5, 0, 0.1, 12]],
  b: ['BOOLEAN', [false, true]],
  t: ['TIMESTAMP(3)', ['1960-01-01 00:00:00.001', '2025-01-01 00:00:00.001', '2025-01-01 00:00:00.002']],
} as const;
const NAMES = Object.keys(COLUMNS);
const FIELDS = `id INT, k INT, ${NAMES.map((name) => `${name} ${COLUMNS[name][0]}`).join(', ')}`;
const ROUND_MS = 1000;

/** Ranks random rows with a random query, and compares the folded output with a sort of the final rows. */
export async function expectModel(backend: Backend, seed: number, { count = 160, ...fixed } = {}) {
  const below = seededRandom(seed);
  const pick = <T>(choices: readonly T[]) => choices[below(choices.length)];
  const choice = {
    // A union with itself has each row twice, and no key to break ties.
    input: pick(['appends', 'updates', 'updates', 'twice']),
    keys: pick([0, 1, 4]),
    offset: pick([0, 0, 1, 2]),
    limit: pick([1, 1, 2, 5]),
    showsRank: pick([true, false]),
    ttlRounds: pick([Infinity, Infinity, 1, 3]),
    isQueue: pick([true, false]),
    chunkRecords: pick([3, 8, 25]),
    order: Array.from({ length: 1 + below(3) }, () => ({
      name: pick(NAMES),
      descending: pick([true, false]),
      nulls: pick(['', 'FIRST', 'LAST']),
    })),
    // Under a small budget, even small runs are probed rather than read whole.
    budget: pick([
      undefined,
      { deviceBytes: 2 ** 17 },
      { deviceBytes: 2 ** 17 },
      { deviceBytes: 2 ** 14, hostBytes: 0 },
    ]),
    ...fixed,
  };
  const { input, keys, offset, limit, showsRank, ttlRounds, isQueue, chunkRecords, order } = choice;
  const compare = (a, b) => {
    for (const { name, descending, nulls } of order) {
      const areNullsLast = nulls ? nulls === 'LAST' : descending;
      const placeOf = (row) =>
        row[name] === null
          ? areNullsLast
            ? 99
            : -99
          : COLUMNS[name][1].indexOf(row[name]) * (descending ? -1 : 1);
      if (placeOf(a) !== placeOf(b)) return placeOf(a) - placeOf(b);
    }
    return a.id - b.id;
  };

  let live = new Map();
  const records = Array.from({ length: count }, (_, index) => {
    const round = Math.floor(index / chunkRecords);
    if (input === 'appends') {
      // A key's rows expire together, once it has had none for the TTL.
      const isAlive = (k) => [...live.values()].some((row) => row.k === k && round - row.round < ttlRounds);
      live = new Map([...live].filter(([, row]) => isAlive(row.k)));
    } else if (live.size > 0 && below(10) < (index < count / 2 ? 1 : 6)) {
      const { id } = isQueue ? [...live.values()].sort(compare)[0] : pick([...live.values()]);
      live.delete(id);
      return { key: JSON.stringify({ id }), value: null };
    }
    const values = NAMES.map((name) => [name, below(6) === 0 ? null : pick(COLUMNS[name][1])]);
    // With a TTL, an update that no ranked column shows would not renew its row.
    const isUpdate = input !== 'appends' && ttlRounds === Infinity && below(3) === 0;
    const row = {
      id: isUpdate ? below(index + 1) : index,
      k: below(Math.max(keys, 1)),
      ...Object.fromEntries(values),
    };
    live.set(row.id, { ...row, round });
    return { key: JSON.stringify({ id: row.id }), value: JSON.stringify(row) };
  });

  const isFresh = ({ round }) => Math.floor((count - 1) / chunkRecords) - round < ttlRounds;
  const expected = Array.from({ length: Math.max(keys, 1) }, (_, k) => {
    const own = [...live.values()].filter((row) => row.k === k).sort(compare);
    const counted = input === 'appends' ? (own.some(isFresh) ? own : []) : own.filter(isFresh);
    return counted
      .flatMap((row) => (input === 'twice' ? [row, row] : [row]))
      .map(({ id }, at) => (showsRank ? { id, place: at + 1 } : { id }))
      .slice(offset, offset + limit);
  });

  const from = input === 'twice' ? '(SELECT * FROM a UNION ALL SELECT * FROM a)' : 'a';
  const orderBy = order
    .map(({ name, descending, nulls }) => `${name}${descending ? ' DESC' : ''}${nulls && ` NULLS ${nulls}`}`)
    .join(', ');
  const query =
    keys === 0 && !showsRank
      ? `SELECT id FROM ${from} ORDER BY ${orderBy} LIMIT ${limit} OFFSET ${offset}`
      : `SELECT id${showsRank ? ', place' : ''}
         FROM (SELECT id, ROW_NUMBER() OVER (${keys ? 'PARTITION BY k' : ''} ORDER BY ${orderBy}) AS place FROM ${from})
         WHERE place BETWEEN ${offset + 1} AND ${offset + limit}`;
  const script = [
    ttlRounds < Infinity ? `SET 'table.exec.state.ttl' = '${ttlRounds * ROUND_MS} ms';` : '',
    table('a', input === 'appends' ? FIELDS : `${FIELDS}, PRIMARY KEY (id) NOT ENFORCED`),
    query,
  ].join('\n');
  const { rows } = await runLogical(backend, planSql(script), [records], {
    chunkRecords,
    loadedRecords: 0,
    roundMs: ROUND_MS,
    restoreEvery: pick([undefined, undefined, 7, 40]),
    sizes: { rowsPerFiring: pick([3, 1000]), batchRows: 64 },
    budget: choice.budget,
  });
  const lines = (all: object[]) => all.map((row) => JSON.stringify(row)).sort();
  expect(lines(rows('stdout')), `seed ${seed}: ${JSON.stringify(choice)}`).toEqual(lines(expected.flat()));
}
