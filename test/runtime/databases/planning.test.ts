import { inspect } from 'node:util';
import { describe, expect, onTestFinished, test } from 'vitest';
import { count, job, json, kafka, postgres, redis, t, tumble, type Environment } from '../../../src/index.js';
import { cached } from '../../../src/runtime/databases/lookup-cache.js';
import { TestDriver } from '../../../src/testing/index.js';
import { explainPlan } from '../../../src/topology/explain.js';
import { lookupsOf } from '../../../src/topology/lookup-join.js';
import { planJob } from '../../../src/topology/planner/planner.js';
import { errorOf, planSql, table } from '../../sql/support.js';
import { planOf } from '../../support/run-job.js';

const URL = 'postgres://db.example/shop';
const Order = t.row({ user: t.int64.nullable(), price: t.int32, ts: t.timestamp });
const User = t.row({ id: t.int32, limit: t.int32 });
const orders = (env: Environment) => env.from(kafka('orders', json(Order)), { eventTime: 'ts' });
const users = (env: Environment) => env.table(postgres({ url: URL, table: 'users' }, User), { key: ['id'] });

describe.each(['cpu', 'gpu'] as const)('on the %s', (backend) => {
  test('a lookup keeps event time, sees changes, and fails only the rows whose condition fails', async () => {
    const rows = [
      { id: 1, limit: 10 },
      { id: 2, limit: 0 },
    ];
    const definition = job('test', (env) => {
      env.skipBadRecords();
      const where = (order, user) => order.price.div(user.limit).lt(1);
      const joined = orders(env).enrich(users(env), {
        on: { user: 'id' },
        asOf: 'latest',
        type: 'left',
        where,
      });
      joined
        .select(({ left, right }) => ({ price: left.price, limit: right.limit }))
        .to(postgres({ url: URL, table: 'checked' }));
      joined
        .window(tumble('1m'))
        .aggregate(() => ({ n: count() }))
        .to(redis({ url: 'redis://cache', prefix: 'n:' }), { key: ['window_start'] });
    });
    const driver = await TestDriver.start(definition, { backend, tables: { users: rows } });
    onTestFinished(() => driver.close());
    const send = (...pairs: [number | null, number][]) =>
      driver.input('orders').send(pairs.map(([user, price]) => ({ user, price, ts: new Date(0) })));
    await send([1, 5], [1, 50], [2, 6], [3, 7], [null, 8], [2 ** 32 + 1, 9]);
    rows.push({ id: 3, limit: 20 }, { id: 3, limit: 30 });
    await send([3, 4]);
    await driver.end();
    expect(
      (await driver.output('checked').rows()).map(({ price, limit }) => `${price}/${limit}`).join(' '),
    ).toBe('5/10 50/null 7/null 8/null 9/null 4/20 4/30');
    expect(await driver.output('n:').table()).toMatchObject([{ n: 7n }]);
    expect(driver.badRecords).toBe(1);
  });
});

test.each<[(env: Environment) => unknown, string]>([
  [(env) => env.from(postgres({ url: URL, table: 'users' }, User)), 'cannot be read as a stream'],
  [(env) => env.table(postgres({ url: URL, table: 'users' }) as never, { key: [] }), 'needs a row type'],
  [
    (env) => orders(env).enrich(users(env), { on: { user: 'id' }, asOf: 'eventTime' }),
    'only its present rows',
  ],
  [(env) => orders(env).to(redis({ url: 'redis://cache', prefix: 'o:' })), 'need a key'],
  [(env) => orders(env).to(postgres({ url: URL, table: 'o' }), { timestamp: 'ts' }), 'takes only "key"'],
  [(env) => env.deadLetters(postgres({ url: URL, table: 'dead' })), 'a topic or a file'],
  [() => postgres({ url: URL } as never), 'needs "table" as a string'],
  [() => redis({ url: 'redis://cache', prefix: '', ttl: '0s' }), 'above zero'],
  [
    (env) =>
      [orders(env)].forEach((rows) =>
        [URL, 'postgres://other/shop'].forEach((url) => rows.to(postgres({ url, table: 'o' }))),
      ),
    'Two sinks write to',
  ],
])('%s is refused', (build, message) => expect(() => planOf(build)).toThrow(message));

const ORDERS = table('orders', 'id INT, card STRING, ts TIMESTAMP(3), WATERMARK FOR ts AS ts');
const jdbc = (more = '', url = 'jdbc:postgresql://db.example/shop', columns = 'id INT, card STRING') =>
  `${ORDERS} CREATE TABLE db (${columns}) WITH ('connector' = 'jdbc', 'url' = '${url}', 'table-name' = 'Users'${more});`;
const lookUp = (on = 'db.id = o.id', asOf = 'PROCTIME()', type = '') =>
  `SELECT db.card FROM orders o ${type} JOIN db FOR SYSTEM_TIME AS OF ${asOf} ON ${on};`;
const REDIS = "WITH ('connector' = 'redis', 'url' = 'redis://cache', 'key-prefix' = 'u:');";

test.each([
  [jdbc('', 'jdbc:mysql://db/shop'), 'only PostgreSQL'],
  [jdbc('', 'jdbc:postgresql://a,b/shop?password=hunter2'), 'with one host'],
  [jdbc('', 'postgres://me:hunter2@db/shop?sslmode=maybe'), 'sslmode must be one of'],
  [
    jdbc(", 'password' = 'hunter2'", 'postgres://db/shop?password=x&hunter2'),
    'parameter that is not supported',
  ],
  [jdbc(", 'lookup.cache' = 'FULL'"), "Use 'NONE' or 'PARTIAL'"],
  [jdbc(", 'lookup.cache' = 'PARTIAL'"), 'needs one of'],
  [jdbc(", 'lookup.partial-cache.max-rows' = '5'"), "needs 'lookup.cache' = 'PARTIAL'"],
  [`${jdbc()} SELECT * FROM db;`, 'cannot be read as a whole'],
  [`${jdbc()} INSERT INTO db SELECT id, MAX(card) FROM orders GROUP BY id;`, 'PRIMARY KEY'],
  [jdbc() + lookUp().replace('orders', '(SELECT id, COUNT(*) FROM orders GROUP BY id)'), 'updating'],
  [jdbc() + lookUp('db.id > o.id'), 'needs an equality'],
  [jdbc() + lookUp(undefined, 'o.ts'), 'only its present rows'],
  [jdbc() + lookUp(undefined, undefined, 'FULL'), 'Use JOIN or LEFT JOIN'],
  [jdbc('', undefined, "id INT, card AS 'x'") + lookUp(), 'Compute it in the query'],
  [jdbc(", 'gstream.sensitive-fields' = 'card'") + lookUp(), 'Sensitive values would reach stdout'],
  [`CREATE TABLE db (id INT) ${REDIS}`, 'needs a PRIMARY KEY'],
  [
    `${ORDERS} CREATE TABLE db (id INT, card STRING, PRIMARY KEY (id, card) NOT ENFORCED) ${REDIS} ${lookUp()}`,
    'has none on card',
  ],
])('script %# is refused, and shows no password', (script, message) => {
  expect(errorOf(script)).toContain(message);
  expect(errorOf(script)).not.toContain('hunter2');
});

test('a plan shows no password', () => {
  const plans = [
    planJob(
      planSql(
        `${jdbc(", 'password' = 'hunter2'")} INSERT INTO db SELECT o.id, db.card FROM orders o JOIN db FOR SYSTEM_TIME AS OF PROCTIME() USING (id);`,
      ),
    ),
    planOf((env) => orders(env).to(postgres({ url: 'postgres://me:hunter2@db/shop', table: 'o' }))),
    planOf((env) =>
      orders(env).to(redis({ url: 'redis://:hunter2@cache', prefix: 'o:' }), { key: ['price'] }),
    ),
  ];
  expect(explainPlan(plans[0])).toMatch(
    /host {2}lookup in PostgreSQL table shop.users by id\n[^]*write PostgreSQL table shop.users/,
  );
  for (const plan of plans) expect(explainPlan(plan) + inspect(plan, { depth: 30 })).not.toContain('hunter2');
});

test.each([
  ['', undefined],
  [
    ", 'lookup.cache.max-rows' = '5', 'lookup.cache.ttl' = '1 min'",
    { maxKeys: 5, afterWriteMs: 60_000, afterAccessMs: Infinity, holdsMissing: true },
  ],
  [
    ", 'lookup.cache' = 'PARTIAL', 'lookup.partial-cache.expire-after-access' = '2 s', 'lookup.partial-cache.cache-missing-key' = 'false'",
    { maxKeys: 100_000, afterWriteMs: Infinity, afterAccessMs: 2000, holdsMissing: false },
  ],
])("Flink's cache options %s are read", (options, cache) => {
  expect(lookupsOf(planJob(planSql(jdbc(options) + lookUp())))[0].table.cache).toEqual(cache);
});

test('the cache asks only for keys that are new, expired or pushed out', async () => {
  let [nowMs, asked] = [0, ''];
  const find = async (keys: readonly string[]) => {
    asked = keys.join('');
    return keys.map((key) => (key === '-' ? [] : key === '!' ? { reason: 'bad' } : [key]));
  };
  const settings = { maxKeys: 2, afterWriteMs: 100, afterAccessMs: 60, holdsMissing: false };
  const lookUpCached = cached(find, settings, { nowMs: () => nowMs });
  const askedAt = async (timeMs: number, keys: string) => {
    [nowMs, asked] = [timeMs, ''];
    const found = await lookUpCached([...keys]);
    const own = asked;
    expect(found).toEqual(await find([...keys]));
    return own;
  };
  expect(await askedAt(0, 'ab-!')).toBe('ab-!');
  expect(await askedAt(50, '!a-')).toBe('!-');
  expect(await askedAt(70, 'ab')).toBe('b');
  expect(await askedAt(100, 'ab')).toBe('a');
  expect(await askedAt(101, 'c')).toBe('c');
  expect(await askedAt(102, 'ab')).toBe('b');
});
