import { expect, it } from 'vitest';
import { planJob } from '../../src/topology/planner/planner.js';
import { BACKEND_KINDS, useBackends } from '../support/backends.js';
import { runLogical } from '../support/run-job.js';
import { planSql, records, table } from './support.js';

const backends = useBackends();

const COLUMNS =
  "k STRING, v INT, w INT, f DOUBLE, ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND";
const WINDOW = 'window_start, window_end';

function script({
  peak = 'MAX(v)',
  of = 'c',
  by = WINDOW,
  join = 'c JOIN p',
  on = 'c.v >= p.peak',
  select = 'c.k, c.v',
}) {
  return `${table('a', COLUMNS)}
    WITH c AS (
      SELECT k, MIN(v) AS v, MIN(w) AS w, MIN(f) AS f, ${WINDOW}
      FROM TABLE(TUMBLE(TABLE a, DESCRIPTOR(ts), INTERVAL '10' SECOND)) GROUP BY k, ${WINDOW}
    ), p AS (SELECT ${peak} AS peak, ${WINDOW} FROM ${of} GROUP BY ${by})
    SELECT ${select} FROM ${join} ON c.window_start = p.window_start AND c.window_end = p.window_end AND ${on}`;
}

function sievedInputs(parts) {
  const { tables } = planJob(planSql(script(parts))).keyed.at(-1)!.operator;
  return tables.flatMap(({ sieve }, input) => (sieve ? [input] : []));
}

it.each([
  [{}, [0]],
  [{ join: 'p JOIN c', on: 'p.peak <= c.v AND c.w <> p.peak' }, [1]],
  [{ on: 'c.w >= p.peak' }, []],
  [{ on: 'c.v <= p.peak' }, []],
  [{ on: '(c.v >= p.peak OR c.w > 0)' }, []],
  [{ on: 'c.v >= p.peak AND c.w / p.peak > 0' }, []],
  [{ join: 'c LEFT JOIN p' }, []],
  [{ peak: 'MIN(v)' }, []],
  [{ peak: 'MAX(v) - 1' }, []],
  [{ peak: 'MAX(v) FILTER (WHERE w > 0)' }, []],
  [{ peak: 'MAX(f)', on: 'c.f >= p.peak' }, []],
  [{ of: 'c WHERE w > 0' }, []],
  [{ by: `w, ${WINDOW}` }, []],
])('a join to a MAX with %j sieves the inputs %j', (parts, expected) => {
  expect(sievedInputs(parts)).toEqual(expected);
});

it.each(BACKEND_KINDS)('%s keeps all of the ties for each window, and no null', async (kind) => {
  const windows = [[1, 3, null, 3, 2], [null], [-5, -7]];
  const rows = windows.flatMap((values, at) =>
    values.map((v, key) => ({ k: `${at}${key}`, v, ts: at * 10_000 })),
  );
  for (const rowsPerFiring of [1, 100]) {
    const options = { sizes: { rowsPerFiring } };
    const result = await runLogical(backends[kind], planSql(script({})), [records(...rows)], options);
    expect(
      result
        .rows('stdout')
        .map(({ k, v }) => `${k} ${v}`)
        .sort(),
    ).toEqual(['01 3', '03 3', '20 -5']);
  }
});
