import { describe, expect, it } from 'vitest';
import { queriesOver } from './small-tables.js';
import { planSql, records, table } from './support.js';

const TIMED = "ts TIMESTAMP(3), WATERMARK FOR ts AS ts - INTERVAL '1' SECOND";
const TABLES =
  table('a', `k STRING, v INT, tags ARRAY<STRING>, ${TIMED}`) +
  table('b', `k STRING, w INT, ${TIMED}`) +
  table('rates', `k STRING, rate INT, ${TIMED}, PRIMARY KEY (k) NOT ENFORCED`);
const rate = (k: string, value: number, ts: number) => ({
  key: JSON.stringify({ k }),
  value: JSON.stringify({ k, rate: value, ts }),
});
const TOPICS = {
  a: records(
    { k: 'x', v: 1, ts: 1000, tags: ['p', 'q'] },
    { k: 'y', v: 2, ts: 4000, tags: [] },
    { k: 'x', v: 3, ts: 6000 },
    { k: 'x', v: null, ts: 12_000, tags: ['r'] },
  ),
  b: records({ k: 'x', w: 10, ts: 2000 }, { k: 'z', w: 20, ts: 3000 }, { k: 'x', w: 30, ts: 11_000 }),
  rates: [rate('x', 100, 0), rate('x', 200, 5000), rate('y', 300, 5000)],
};

const tumble = (name: string, seconds = 10) =>
  `TABLE(TUMBLE(TABLE ${name}, DESCRIPTOR(ts), INTERVAL '${seconds}' SECOND))`;

const { expectAnswers } = queriesOver(TABLES, TOPICS);

// prettier-ignore
describe('SELECT', () => expectAnswers([
  ['WITH, with column names and hiding a table', 'WITH a (key, twice) AS (SELECT k, 2 * v FROM a), c AS (SELECT * FROM a WHERE twice > 2) SELECT c.* FROM c', 'x 6 | y 4'],
  ['UNION ALL of different types', 'SELECT k, v FROM a WHERE v = 1 UNION ALL (SELECT NULL, w / 4.0 FROM b WHERE w = 10)', 'null 2.5 | x 1'],
  ['UNION', 'SELECT k FROM a UNION SELECT k FROM b', 'x | y | z'],
  ['DISTINCT', 'SELECT DISTINCT k, v > 0 FROM a', 'x null | x true | y true'],
  ['CROSS JOIN UNNEST', "SELECT v, tag, n FROM a CROSS JOIN UNNEST(tags) WITH ORDINALITY AS u (tag, n) WHERE tag <> 'p'", '1 q 2 | null r 1'],
  ['LEFT JOIN UNNEST', 'SELECT v, u.k FROM a LEFT JOIN UNNEST(a.tags) u (k) ON TRUE', '1 p | 1 q | 2 null | 3 null | null r'],
  ['UNNEST of a map, after a comma', "SELECT n, m FROM b, UNNEST(MAP[k, w]) AS u (n, m) WHERE w = 20", 'z 20'],
]));

// prettier-ignore
describe('aggregates', () => expectAnswers([
  ['over everything', 'SELECT COUNT(*), COUNT(v), SUM(v) * 1.0 / COUNT(DISTINCT k), MAX(ts) FROM a', '4 3 3 12s'],
  ['by an expression, with HAVING', "SELECT UPPER(k) || '!', SUM(v) FILTER (WHERE v > 1) FROM a GROUP BY UPPER(k) HAVING COUNT(*) > 1", 'X! 3'],
  ['with HAVING that stops holding', 'SELECT k FROM a GROUP BY k HAVING COUNT(*) < 2', 'y'],
  ['first, last and percentile', 'SELECT k, FIRST_VALUE(v), LAST_VALUE(v), ROUND(PERCENTILE(v, 0.5)) FROM a GROUP BY k', 'x 1 3 2 | y 2 2 2'],
]));

// prettier-ignore
describe('windows', () => expectAnswers([
  ['named arguments and an offset', "SELECT window_start, window_time, COUNT(*) FROM TUMBLE(DATA => TABLE a, SIZE => INTERVAL '10' SECONDS, TIMECOL => DESCRIPTOR(ts), `OFFSET` => INTERVAL '-5' SECOND) GROUP BY window_start, window_end, window_time", '-5s 4.999s 2 | 5s 14.999s 2'],
  ['rows copied to their windows', "SELECT v, window_end FROM TABLE(HOP((SELECT * FROM a WHERE v < 3), DESCRIPTOR(ts), INTERVAL '4' SECOND, INTERVAL '8' SECOND))", '1 4s | 1 8s | 2 12s | 2 8s'],
  ['an aggregate that reads the bounds', `SELECT window_end, MAX(TIMESTAMPDIFF(SECOND, window_start, ts)) FROM ${tumble('a')} GROUP BY window_start, window_end`, '10s 6 | 20s 2'],
  ['a filter on the bounds', `SELECT window_end, COUNT(*) FROM ${tumble('a')} WHERE SECOND(window_start) = 0 AND k = 'x' GROUP BY window_start, window_end`, '10s 2'],
  ['an aggregate over a window aggregate', `SELECT e, MAX(n) FROM (SELECT k, window_start s, window_end e, COUNT(*) n FROM ${tumble('a')} GROUP BY k, window_start, window_end) GROUP BY s, e`, '10s 2 | 20s 1'],
  ['a union of windows', `SELECT e, COUNT(*) FROM (SELECT window_start s, window_end e FROM ${tumble('a')} UNION ALL SELECT window_start, window_end FROM ${tumble('b')}) GROUP BY s, e`, '10s 5 | 20s 2'],
  ['one bound alone, as a running aggregate', `SELECT window_end, COUNT(*) FROM ${tumble('a')} GROUP BY window_end`, '10s 3 | 20s 1'],
  ['DISTINCT', `SELECT DISTINCT k, window_start, window_end FROM ${tumble('a')}`, 'x 0s 10s | x 10s 20s | y 0s 10s'],
  ['sessions without keys', "SELECT window_start, window_end, COUNT(*) FROM TABLE(SESSION(TABLE a, DESCRIPTOR(ts), INTERVAL '3' SECOND)) GROUP BY window_start, window_end", '12s 15s 1 | 1s 9s 3'],
  ['GROUP BY HOP', "SELECT HOP_START(ts, INTERVAL '10' SECOND, INTERVAL '20' SECOND), SUM(v) FROM a GROUP BY HOP(ts, INTERVAL '10' SECOND, INTERVAL '20' SECOND)", '-10s 6 | 0s 6 | 10s null'],
  ['GROUP BY SESSION', "SELECT k, SESSION_END(ts, INTERVAL '5' SECOND), COUNT(*) FROM a GROUP BY k, SESSION(ts, INTERVAL '5' SECOND)", 'x 11s 2 | x 17s 1 | y 9s 1'],
  ['GROUP BY TUMBLE, twice', "SELECT TUMBLE_END(t, INTERVAL '10' SECOND), MAX(n) FROM (SELECT TUMBLE_ROWTIME(ts, INTERVAL '5' SECOND) t, COUNT(*) n FROM a GROUP BY TUMBLE(ts, INTERVAL '5' SECOND)) GROUP BY TUMBLE(t, INTERVAL '10' SECOND)", '10s 2 | 20s 1'],
]));

// prettier-ignore
describe('OVER and ranks', () => expectAnswers([
  ['named windows, and two of them', "SELECT ts, SUM(v) OVER w, COUNT(*) OVER (p RANGE INTERVAL '5' SECOND PRECEDING) + 10 FROM a WINDOW p AS (PARTITION BY k ORDER BY ts), w AS (ORDER BY ts)", '12s 6 11 | 1s 1 11 | 4s 3 11 | 6s 6 12'],
  ['over window results', `SELECT SUM(COUNT(*)) OVER (ORDER BY window_time) FROM ${tumble('a')} GROUP BY window_start, window_end, window_time`, '3 | 4'],
  ['ROW_NUMBER with no limit', 'SELECT k, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) FROM a', 'x 1 | x 2 | x 3 | y 1'],
  ['the first by processing time and a computed key', 'SELECT v, n FROM (SELECT v, ROW_NUMBER() OVER (PARTITION BY MOD(v, 2) ORDER BY PROCTIME()) n FROM a) WHERE 2 > n', '1 1 | 2 1 | null 1'],
  ['a filter between the rank and its limit', 'SELECT v FROM (SELECT * FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) n FROM a) WHERE v > 1) WHERE n = 1', '2'],
  ['QUALIFY', 'SELECT k, v FROM a QUALIFY ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) = 1', 'x null | y 2'],
  ['windows after keeping the first', `CREATE VIEW f AS SELECT k, ts, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts) n FROM a QUALIFY n = 1; SELECT COUNT(*) FROM ${tumble('f')} GROUP BY window_start, window_end`, '2'],
  ['window deduplication', `SELECT k, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end, k ORDER BY ts DESC) n FROM ${tumble('a')}) WHERE n <= 1`, 'x 12s | x 6s | y 4s'],
  ['the second in a window, where null is least', `SELECT v FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY v) n FROM ${tumble('a', 20)}) WHERE n = 2`, '1'],
  ['NULLS FIRST', `SELECT v, n FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY v DESC NULLS FIRST) n FROM ${tumble('a', 20)}) WHERE n BETWEEN 1 AND 2`, '3 2 | null 1'],
  ['a rank beside GROUP BY', `SELECT k, c FROM (SELECT k, COUNT(*) c, ROW_NUMBER() OVER (PARTITION BY window_start, window_end ORDER BY COUNT(*) DESC) n FROM ${tumble('a')} GROUP BY k, window_start, window_end) WHERE n < 2`, 'x 1 | x 2'],
]));

// prettier-ignore
describe('joins', () => expectAnswers([
  ['by commas and WHERE', "SELECT v, w FROM a, b WHERE a.k = b.k AND a.ts < b.ts + INTERVAL '4' SECOND AND a.ts >= b.ts - INTERVAL '1' SECOND", '1 10 | null 30'],
  ['USING', 'SELECT * FROM (SELECT v, k FROM a WHERE v = 1) JOIN (SELECT w, k FROM b) USING (k)', 'x 1 10 | x 1 30'],
  ['three tables, one of them twice', 'SELECT a.v, c.v, w FROM a, a AS c, b WHERE a.v + 2 = c.v AND b.k = c.k AND w > 10', '1 3 30'],
  ['a full interval join, whose constants are null without their row', "SELECT v, one FROM a FULL JOIN (SELECT *, 1 AS one FROM b) c ON a.k = c.k AND c.ts BETWEEN a.ts AND a.ts + INTERVAL '1' SECOND", '1 1 | 2 null | 3 null | null 1 | null 1 | null null'],
  ['WHERE on the optional side', "SELECT v FROM a LEFT JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts - INTERVAL '1' SECOND AND a.ts + INTERVAL '1' SECOND WHERE w IS NULL", '2 | 3'],
  ["windows by one side's time after an interval join", `CREATE VIEW j AS SELECT a.ts FROM a JOIN b ON a.k = b.k AND b.ts BETWEEN a.ts AND a.ts + INTERVAL '10' SECOND; SELECT window_end, COUNT(*) FROM ${tumble('j', 5)} GROUP BY window_start, window_end`, '10s 1 | 5s 2'],
  ['a left window join, then an aggregate', `SELECT l.window_end, COUNT(*), SUM(w) FROM ${tumble('a')} l LEFT JOIN ${tumble('b')} r ON l.k = r.k AND l.window_start = r.window_start AND r.window_end = l.window_end GROUP BY l.window_start, l.window_end`, '10s 3 20 | 20s 1 30'],
  ['a view with itself', `CREATE VIEW c AS SELECT k, window_start s, window_end e, COUNT(*) n FROM ${tumble('a')} GROUP BY k, window_start, window_end; SELECT k, c.e FROM c JOIN (SELECT s, e, MAX(n) top FROM c GROUP BY s, e) m ON c.s = m.s AND c.e = m.e AND n >= top`, 'x 10s | x 20s'],
  ['as of event time', 'SELECT v, rate FROM a LEFT JOIN rates FOR SYSTEM_TIME AS OF a.ts AS r ON a.k = r.k', '1 100 | 2 null | 3 200 | null 200'],
  ['as of event time, where a newer version fails a filter', 'SELECT v, rate FROM a JOIN rates FOR SYSTEM_TIME AS OF a.ts ON a.k = rates.k WHERE rate < 200', '1 100'],
  ['as of processing time', 'SELECT v, rate FROM (SELECT *, PROCTIME() AS p FROM a) a JOIN rates FOR SYSTEM_TIME AS OF a.p r ON a.k = r.k', '1 200 | 2 300 | 3 200 | null 200'],
  ['as of a view that keeps the last', 'CREATE VIEW l AS SELECT k, w, ts FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY k ORDER BY ts DESC) n FROM b) WHERE n = 1; SELECT v, w FROM a JOIN l FOR SYSTEM_TIME AS OF a.ts ON a.k = l.k', '3 10 | null 30'],
]));

describe('plans', () => {
  const kindsOf = (query: string) => planSql(TABLES + query).nodes.map(({ kind }) => kind);

  it('copies no rows for an aggregate over windows, through a view, a filter and a projection', () => {
    const view = `CREATE VIEW h AS SELECT v * 2 AS d, window_start AS s, window_end AS e
      FROM TABLE(HOP(TABLE a, DESCRIPTOR(ts), INTERVAL '1' SECOND, INTERVAL '1' HOUR)) WHERE k <> 'y';`;
    expect(kindsOf(`${view} SELECT e, SUM(d) FROM h WHERE d > 0 GROUP BY s, e`)).not.toContain('expand');
    expect(kindsOf(`${view} SELECT * FROM h`)).toContain('expand');
  });

  it("filters a join's sides before their shuffle", () => {
    const kinds = kindsOf('SELECT v FROM a, b WHERE a.k = b.k AND v > 1 AND w > 1');
    expect(kinds.slice(0, kinds.indexOf('operator')).filter((kind) => kind === 'filter')).toHaveLength(2);
  });

  it('gives a source only the time that is used', () => {
    const timeOf = (query: string) =>
      planSql(TABLES + query).nodes.find((node) => node.kind === 'source')?.spec.time;
    expect(
      timeOf(`CREATE VIEW unread AS SELECT * FROM ${tumble('a')}; SELECT ts, NOW() FROM a`),
    ).toBeUndefined();
    expect(timeOf(`SELECT * FROM ${tumble('a')}`)).toMatchObject({ kind: 'event', outOfOrderMs: 1000 });
    expect(timeOf('SELECT COUNT(*) OVER (ORDER BY PROCTIME()) FROM a')).toEqual({ kind: 'processing' });
  });
});
