import { expect, it } from 'vitest';
import { errorOf, records, runSql, table } from './support.js';

const T = table('t', 'a BIGINT, b BOOLEAN');
const joined = (count: number, separator: string, item: (index: number) => unknown) =>
  Array.from({ length: count }, (_, index) => item(index)).join(separator);
const wrapped = (times: number, inner: string, wrap: (text: string) => string): string =>
  Array.from({ length: times }).reduce<string>(wrap, inner);
const select = (value: string) => `${T}SELECT ${value} AS a FROM t`;
const views = (count: number, query: (from: string) => string) =>
  `${T}CREATE VIEW v0 AS SELECT a FROM t; ${joined(count, '', (at) => `CREATE VIEW v${at + 1} AS ${query(`v${at}`)};`)}
   SELECT a FROM v${count}`;

const SHAPES = {
  brackets: (n) => select(wrapped(n, 'a', (it) => `(${it})`)),
  calls: (n) => select(wrapped(n, 'a', (it) => `ABS(${it})`)),
  signs: (n) => select(`${'- '.repeat(n)}a`),
  negations: (n) => select(`${'NOT '.repeat(n)}b`),
  positions: (n) => select(wrapped(n, 'a', (it) => `POSITION(${it} IN 'a')`)),
  frames: (n) => select(wrapped(n, '1', (it) => `SUM(a) OVER (ROWS ${it} PRECEDING)`)),
  defaults: (n) => select(wrapped(n, '1', (it) => `JSON_VALUE(a, '$' DEFAULT ${it} ON EMPTY)`)),
  subqueries: (n) => T + wrapped(n, 'SELECT a FROM t', (it) => `SELECT a FROM (${it})`),
  tables: (n) => `${T}SELECT a FROM ${wrapped(n, 't', (it) => `(${it})`)}`,
  types: (n) => table('u', `a ${wrapped(n, 'INT', (it) => `ROW<f ${it}>`)}`),
  arrays: (n) => table('u', `a INT${' ARRAY'.repeat(n)}`),
  fields: (n) => select(`a${'.f'.repeat(n)}`),
  sums: (n) => select(joined(n, '+', () => 'a')),
  or: (n) => `${select('a')} WHERE ${joined(n, ' OR ', (at) => `a = ${at}`)}`,
  and: (n) => `${select('a')} WHERE ${joined(n, ' AND ', (at) => `a > -${at}`)}`,
  list: (n) => select(`a IN (${joined(n, ',', (at) => at)})`),
  cases: (n) => select(`CASE ${joined(n, ' ', (at) => `WHEN a = ${n - at} THEN ${at}`)} END`),
  coalesce: (n) => select(`COALESCE(${joined(n, ',', () => 'a')})`),
  greatest: (n) => select(`GREATEST(${joined(n, ',', () => 'a')})`),
  between: (n) => select(wrapped(n, 'b', (it) => `(${it} BETWEEN b AND b)`)),
  nullif: (n) => select(wrapped(n, 'a', (it) => `NULLIF(${it}, 0)`)),
  columns: (n) => `${table('t', joined(n, ',', (at) => `c${at} INT`) + ', a INT')}SELECT * FROM t`,
  items: (n) => `${T}SELECT ${joined(n, ',', () => 'a')} FROM t`,
  unions: (n) => T + joined(n, ' UNION ALL ', (at) => `SELECT a FROM t WHERE a = ${at}`),
  joins: (n) => `${T}SELECT t.a FROM t ${joined(n, ' ', (at) => `JOIN t t${at} ON t.a = t${at}.a`)}`,
  views: (n) => views(n, (from) => `SELECT a + 1 AS a FROM ${from}`),
  doubledValues: (n) => views(n, (from) => `SELECT a + a AS a FROM ${from}`),
  doubledRows: (n) => views(n, (from) => `SELECT ROW(a, a) AS a FROM ${from}`),
  doubledViews: (n) => views(n, (from) => `SELECT a FROM ${from} UNION ALL SELECT a FROM ${from}`),
  nestedRows: (n) => views(n, (from) => `SELECT ROW(ROW(a)) AS a FROM ${from}`),
  statements: (n) => joined(n, '', (at) => table(`t${at}`, 'a INT')),
  name: (n) => select('x'.repeat(n)),
  number: (n) => select('1'.repeat(n)),
  text: (n) => select(`CHAR_LENGTH('${'x'.repeat(n)}')`),
  comments: (n) => select('/* '.repeat(n)),
} satisfies Record<string, (size: number) => string>;

const NESTED = 'nests more than 64 deep';
const IN_A_ROW = 'More than 300 operators or UNIONs';
const TOO_DEEP = 'more than 1,024 operations deep';
const TOO_WIDE = 'more than 2,000 columns';
const TOO_LARGE = 'more than 50,000 parts';

// prettier-ignore
it.each<[keyof typeof SHAPES, number, string]>([
  ...(['brackets', 'calls', 'signs', 'negations', 'positions', 'frames', 'defaults', 'subqueries', 'tables', 'types'] as const)
    .map((shape): [typeof shape, number, string] => [shape, 10_000, NESTED]),
  ['arrays', 10_000, NESTED], ['fields', 50_000, IN_A_ROW], ['sums', 50_000, IN_A_ROW], ['unions', 5000, IN_A_ROW],
  ['or', 20_000, TOO_LARGE], ['list', 100_000, 'at most 10,000 items'], ['cases', 5000, TOO_DEEP],
  ['coalesce', 9000, TOO_DEEP], ['greatest', 9000, TOO_DEEP], ['between', 30, TOO_LARGE], ['nullif', 60, TOO_LARGE],
  ['columns', 2000, TOO_WIDE], ['items', 2001, TOO_WIDE], ['joins', 65, 'at most 64 joins'],
  ['views', 400, 'Too many views'], ['doubledValues', 60, TOO_LARGE], ['doubledRows', 60, TOO_WIDE],
  ['doubledViews', 60, 'more than 5,000 steps'], ['nestedRows', 60, NESTED], ['statements', 501, 'at most 500 statements'],
  ['name', 500_000, 'at most 1,000 characters'], ['number', 500_000, 'at most 1,000 characters'],
  ['text', 15_000_000, 'at most 1,048,576 characters'], ['comments', 300_000, 'no closing */'],
])('%s, %i times, is refused', (shape, size, message) => {
  expect(errorOf(SHAPES[shape](size))).toContain(message);
});

// prettier-ignore
it.each<[keyof typeof SHAPES, number, unknown]>([
  ['brackets', 62, 7], ['calls', 62, 7], ['subqueries', 62, 7], ['sums', 290, 2030], ['or', 3000, 7], ['and', 3000, 7],
  ['list', 10_000, true], ['cases', 1000, 993], ['columns', 1999, 7], ['unions', 290, 7], ['views', 100, 107],
  ['doubledValues', 10, 7168], ['text', 1_000_000, 1_000_000],
])('%s, %i times, runs', async (shape, size, a) => {
  const { rows } = await runSql(SHAPES[shape](size), { t: records({ a: 7, b: true }) });
  expect(rows('stdout').map((row) => row.a)).toEqual([a]);
});

it.each(['ITEM(a)', '`+`()', '`cast`(a)', '`.`(a)', '`IN`(a)'])(
  '%s is no way to call an operator',
  (call) => {
    expect(errorOf(select(call))).toContain('There is no function');
  },
);
