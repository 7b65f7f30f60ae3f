import { expect, it } from 'vitest';
import { explainPlan } from '../../../src/topology/explain.js';
import { planJob } from '../../../src/topology/planner/planner.js';
import { planSql, table } from '../../sql/support.js';

const PAYMENTS = table(
  'payments',
  'card STRING, shop STRING, amount INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts',
  "'gstream.sensitive-fields' = 'card'",
);
const plan = (query: string) => planJob(planSql(PAYMENTS + query));
const measuring = (value: string) => `SELECT x FROM payments MATCH_RECOGNIZE (PARTITION BY card ORDER BY ts
  MEASURES ${value} AS x PATTERN (a+ b) WITHIN INTERVAL '1' MINUTE DEFINE a AS amount < 5)`;

it.each([
  measuring('FIRST(a.card)'),
  measuring("COUNT(a.amount) FILTER (WHERE a.card = '1')"),
  measuring('PREV(b.card)'),
  'SELECT LAG(card) OVER (ORDER BY ts) FROM payments',
  'SELECT LISTAGG(card) FROM payments',
])('a sensitive value is followed through %s', (query) => {
  expect(() => plan(query)).toThrow('Sensitive values would reach stdout');
});

it('a masked measure passes, and explain shows the pattern and where the measure comes from', () => {
  const text = explainPlan(plan(measuring('MASK(FIRST(a.card), 4)')));
  expect(text).toContain(
    'pattern (a+ b) within 1m define [a as amount < 5] skip to next row by [card: string?]',
  );
  expect(text).toContain('mask(first(a.card), 4) ← card of topic payments');
});
