import { beforeAll, describe, expect, it, vi } from 'vitest';
import { count, file, json, kafka, kernel, lit, max, sum, t, tumble, when } from '../../../src/index.js';
import { explainPlan, explainWgsl } from '../../../src/topology/explain.js';
import { planJob } from '../../../src/topology/planner/planner.js';
import { errorOf, planSql, table } from '../../sql/support.js';
import { planOf } from '../../support/run-job.js';

const KEY = 'a key of more than sixteen bytes';
beforeAll(() => {
  vi.stubEnv('CARD_KEY', KEY);
  return () => vi.unstubAllEnvs();
});

const Payment = t.row({
  card: t.string.sensitive(),
  shop: t.string,
  amount: t.int64,
  holder: t.row({ name: t.string, age: t.int32 }).sensitive().nullable(),
  items: t.array(t.row({ sku: t.string, note: t.string.sensitive() })),
  ts: t.timestamp,
});
const Card = t.row({ number: t.string, bank: t.string });
const Shop = t.row({ shop: t.string });

const payments = (env) => env.from(kafka('payments', json(Payment)), { eventTime: 'ts' });
const cards = (env) => env.table(kafka('cards', json(Card)), { key: ['number'] });
const windows = (env, key = 'shop') => payments(env).keyBy(key).window(tumble('1m'));
const enriched = (env) =>
  payments(env).enrich(cards(env), { on: { card: 'number' }, asOf: 'latest', type: 'left' });
const planTo = (stream, sink = kafka('out')) => planOf((env) => stream(env).to(sink));

describe('a sensitive value is refused at a sink', () => {
  it.each([
    ['as it is', (env) => payments(env).select(({ card }) => ({ card })), 'card'],
    ['in part', (env) => payments(env).select((p) => ({ x: p.card.substring(1, 6) })), 'card'],
    [
      'as a condition',
      (env) => payments(env).select((p) => ({ x: when(p.card.eq('1'), 1).otherwise(0) })),
      'card',
    ],
    [
      'beside a masked one',
      (env) => payments(env).select((p) => ({ x: p.card.mask().concat(p.card) })),
      'card',
    ],
    ['as a field of a marked row', (env) => payments(env).select((p) => ({ x: p.holder.age })), 'holder.age'],
    ['inside an array', (env) => payments(env).unnest('items', (_, item) => ({ x: item.note })), 'items'],
    ['as a key', (env) => windows(env, 'card').aggregate(() => ({ n: count() })), 'card'],
    ['as an aggregate', (env) => windows(env).aggregate((p) => ({ x: max(p.card) })), 'card'],
    [
      'as a filter of one',
      (env) => windows(env).aggregate((p) => ({ x: count().filter(p.card.eq('1')) })),
      'card',
    ],
    [
      'as a running aggregate',
      (env) =>
        payments(env)
          .keyBy('shop')
          .aggregate((p) => ({ x: max(p.card) })),
      'card',
    ],
    [
      'over rows',
      (env) =>
        payments(env)
          .keyBy('shop')
          .over({ rows: 2 }, (p) => ({ x: max(p.card) }))
          .select(({ x }) => ({ x })),
      'card',
    ],
    [
      'as a rank',
      (env) =>
        windows(env)
          .top(1, { orderBy: { card: 'asc' } })
          .select(({ rank }) => ({ rank })),
      'card',
    ],
    [
      'after a deduplication',
      (env) =>
        payments(env)
          .keyBy('shop')
          .keepFirst()
          .select(({ card }) => ({ card })),
      'card',
    ],
    ["as a join's other key", (env) => enriched(env).select(({ right }) => ({ x: right.number })), 'card'],
    ['through TypeScript', (env) => payments(env).map(Shop, ({ shop }) => ({ shop })), 'card'],
    ['as a late row', (env) => payments(env).late(), 'card'],
    [
      'from one side of a union',
      (env) => env.from(kafka('shops', json(Shop))).union(payments(env).select((p) => ({ shop: p.card }))),
      'card',
    ],
  ])('%s', (_, stream, field) => {
    expect(() => planTo(stream)).toThrow(
      `Sensitive values would reach topic out: ${field} of topic payments → `,
    );
    expect(planTo(stream, kafka('out').clearedForSensitive()).audit.isSensitive).toBe(true);
  });

  it('with the whole path', () => {
    const stream = (env) =>
      payments(env)
        .select(({ card, shop }) => ({ shop, bin: card.substring(1, 6) }))
        .keyBy('shop')
        .window(tumble('1m'))
        .aggregate(({ bin }) => ({ top: max(bin) }));
    expect(() => planTo(stream)).toThrow(
      'card of topic payments → substring(card, 1, 6) → max(bin) → the column top. Leave them out',
    );
  });

  it('as the bounds of windows over a sensitive time', () => {
    const source = file('in.jsonl', json(t.row({ born: t.timestamp.sensitive() })));
    const stream = (env) =>
      env
        .from(source, { eventTime: 'born' })
        .window(tumble('1d'))
        .aggregate(() => ({ n: count() }));
    expect(() => planTo(stream)).toThrow('→ the start of its window → the column window_start');
  });

  it('when a lookup brings it in', () => {
    const Found = t.row({ shop: t.string, owner: t.string.sensitive() });
    const found = (env) => env.from(kafka('shops', json(Shop))).lookup(Found, async () => null);
    expect(() => planTo(found)).toThrow('topic out: owner of lookup → the column owner.');
    expect(planTo((env) => found(env).select(({ shop }) => ({ shop }))).audit.isSensitive).toBe(true);
  });
});

describe('a mark holds wherever it is declared', () => {
  const taintedOf = (stream) =>
    planTo(stream, kafka('out').clearedForSensitive())
      .audit.sinks[0].columns.filter(({ lineage }) => lineage.taint)
      .map(({ name }) => name);
  const Reading = t.row({ value: t.float32, ts: t.timestamp });
  const readings = (env) => env.from(kafka('in', json(Reading)), { eventTime: 'ts' });

  it("on the row of a record's key", () => {
    const key = json(t.row({ id: t.int64 }).sensitive());
    expect(taintedOf((env) => env.from(kafka('in', json(Shop), { key })))).toEqual(['id']);
  });

  it("on the row of a record's value, which covers its key and headers but not its place", () => {
    const metadata = { k: 'key', h: 'headers', at: 'offset', sent: 'timestamp' };
    const source = kafka('in', json(Shop.sensitive()), { metadata });
    expect(taintedOf((env) => env.from(source))).toEqual(['shop', 'k', 'h']);
  });

  it.each([
    ['field', t.row({ score: t.float32.sensitive() })],
    ['row', t.row({ score: t.float32 }).sensitive()],
  ])("on the %s of a kernel's output", (_, output) => {
    const scoring = kernel({
      name: 'scoring',
      input: t.row({ value: t.float32 }),
      output,
      wgsl: 'fn process(row: u32) { set_score(row, in_value(row)); }',
    });
    expect(taintedOf((env) => readings(env).apply(scoring))).toEqual(['score']);
    expect(taintedOf((env) => readings(env).window(tumble('1m')).apply(scoring))).toEqual(['score']);
  });
});

describe('what owes nothing to a sensitive value passes', () => {
  it.each([
    [
      'a masked one',
      (env) =>
        payments(env).select((p) => ({ a: p.card.mask(4), b: p.card.upper().pseudonymize('CARD_KEY') })),
    ],
    [
      'rows that were filtered by one',
      (env) =>
        payments(env)
          .filter((p) => p.card.eq('1'))
          .select(({ shop }) => ({ shop })),
    ],
    [
      'aggregates by one',
      (env) =>
        windows(env, 'card')
          .aggregate((p) => ({ total: sum(p.amount) }))
          .select(({ total, window_end }) => ({ total, window_end })),
    ],
    [
      'what was joined by one',
      (env) => enriched(env).select(({ left, right }) => ({ shop: left.shop, bank: right.bank })),
    ],
    [
      'TypeScript that is not given one',
      (env) =>
        payments(env)
          .select(({ shop }) => ({ shop }))
          .map(Shop, (row) => row),
    ],
  ])('%s', (_, stream) => {
    const [{ columns }] = planTo(stream).audit.sinks;
    expect(columns.map(({ lineage }) => lineage.taint)).toEqual(columns.map(() => undefined));
  });
});

describe('explain', () => {
  const totalsBy = (key) => (env) =>
    payments(env)
      .select((p) => ({ key: key(p), cents: p.amount.mul(100) }))
      .keyBy('key')
      .window(tumble('1m'))
      .aggregate(({ cents }) => ({ total: sum(cents) }))
      .select(({ key, window_end, total }) => ({ key, window_end, total, unit: lit('EUR') }));

  it("shows each column's lineage, and warns of what is stored", () => {
    const text = explainPlan(
      planTo(
        totalsBy((p) => p.card),
        kafka('out').clearedForSensitive(),
      ),
    );
    expect(text.slice(text.indexOf('Lineage'))).toBe(
      [
        'Lineage of topic out, cleared for sensitive values:',
        '  key        ← card of topic payments  [sensitive]',
        '  window_end ← the end of its window ← ts of topic payments',
        '  total      ← sum(cents) ← amount * 100 ← amount of topic payments',
        "  unit       ← 'EUR'",
        '',
        'Bad records: stop the job',
        '',
        'Warning: the operator window-1 keeps sensitive values in its shuffle topic, Redis, savepoints and spill files. Mask them before it if you can.',
        '  card of topic payments',
      ].join('\n'),
    );
  });

  it('has no warning for a pseudonym, and never shows its key', () => {
    const plan = planTo(totalsBy((p) => p.card.pseudonymize('CARD_KEY')));
    const text = explainPlan(plan) + explainWgsl(plan);
    expect(text).toContain("← pseudonymize(card, 'CARD_KEY') ← card of topic payments\n");
    expect(text).not.toContain('Warning');
    expect(text).not.toContain(KEY);
    expect(text).not.toContain(Buffer.from(KEY).readUInt32BE(0).toString(16));
  });
});

describe('in SQL', () => {
  const tables = (fields = 'card; holder.name', sink = '') =>
    table(
      'payments',
      'card STRING, holder ROW<name STRING, age INT>, bin AS LEFT(card, 6)',
      `'gstream.sensitive-fields' = '${fields}'`,
    ) + table('results', 'x STRING', sink);
  const insert = (value) => `INSERT INTO results SELECT ${value} FROM payments;`;

  it.each(['card', 'bin', 'holder.name', 'MD5(card)'])('%s needs a cleared table', (value) => {
    expect(() => planJob(planSql(tables() + insert(value)))).toThrow(
      'Sensitive values would reach topic results',
    );
    const cleared = tables(undefined, "'gstream.cleared-for-sensitive' = 'true'");
    expect(explainPlan(planJob(planSql(cleared + insert(value))))).toContain('[sensitive]');
  });

  it.each(['MASK(card, 4)', "PSEUDONYMIZE(card, 'CARD_KEY')", 'CAST(holder.age AS STRING)'])(
    '%s passes',
    (value) => {
      expect(explainPlan(planJob(planSql(tables() + insert(value))))).not.toContain('[sensitive]');
    },
  );

  it('a closing SELECT is never cleared', () => {
    expect(() => planJob(planSql(`${tables()}SELECT * FROM payments;`))).toThrow('would reach stdout');
  });

  it('a misspelt field is an error', () => {
    expect(errorOf(tables('crad') + insert('card'))).toContain(
      'There is no physical or metadata column "crad".',
    );
  });
});
