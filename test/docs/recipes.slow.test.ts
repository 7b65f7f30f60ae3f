import { mkdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { CLI } from '../../scripts/paths.js';
import { startServices, type Services } from '../../scripts/services/index.js';
import { createTopics } from '../../scripts/services/topics.js';
import { callRedis } from '../e2e/support/redis.js';
import { base64, change } from '../formats/debezium-support.js';
import { query } from '../support/postgres.js';
import { consumeLines, produceLines, startPostgres } from '../support/services.js';
import { Desk, PATIENTLY } from './desk.js';
import { CodeBlocks } from './pages.js';

// Services of their own, so that the recipes' jobs and topics can keep their names.
let services: Services;
beforeAll(async () => {
  services = await startServices();
});
afterAll(() => services?.close());

async function open(heading: string, topics: string[], variables: NodeJS.ProcessEnv = {}) {
  await createTopics(services.brokers, topics, 1);
  const desk = new Desk({
    GSTREAM_BROKERS: services.brokers,
    GSTREAM_REDIS: services.redis,
    GSTREAM_MAX_PARALLELISM: '2',
    PATH: `bin${delimiter}${process.env.PATH}`,
    ...variables,
  });
  mkdirSync(join(desk.cwd, 'bin'));
  symlinkSync(CLI, join(desk.cwd, 'bin/gstream'));
  const page = new CodeBlocks('docs/guides/recipes.md', heading);
  onTestFinished(() => expect(page.left).toEqual([]));
  return { desk, page };
}

function send(topic: string, records: readonly (object | string)[]) {
  const lines = records.map((record) => (typeof record === 'string' ? record : JSON.stringify(record)));
  return produceLines(topic, 0, lines, services);
}

const read = async (topic: string) => (await consumeLines(topic, services)).map((line) => JSON.parse(line));

test('the CDC view follows a cancelled order and a customer who moves', async () => {
  const postgres = await startPostgres();
  onTestFinished(() => postgres.close());
  const [customers, orders] = ['shop.public.customers', 'shop.public.orders'];
  const { desk, page } = await open('A CDC view in PostgreSQL', [customers, orders], {
    SHOP_DB: postgres.url.replace('//', `//${postgres.username}@`),
    GSTREAM_POSTGRES_PASSWORD: postgres.password,
  });
  await query(postgres, page.next('sql'));
  desk.save('revenue.sql', page.next('sql'));
  const customer = (op: string, id: number, country: string) => change(op, null, { id, country });
  const order = (op: string, id: number, customer: number, cents: bigint, status = 'paid') =>
    change(op, null, { id, customer, status, amount: base64(cents) });
  const revenue = () => query(postgres, 'SELECT * FROM revenue ORDER BY country');

  await send(customers, [customer('r', 1, 'DE'), customer('r', 2, 'DE'), customer('c', 3, 'FR')]);
  await send(orders, [order('r', 1, 1, 1050n), order('r', 2, 2, 200n), order('c', 3, 3, 799n)]);
  desk.start('gstream run revenue.sql');
  await expect.poll(revenue, PATIENTLY).toEqual([
    ['DE', '2', '12.50'],
    ['FR', '1', '7.99'],
  ]);

  await send(orders, [order('u', 3, 3, 799n, 'cancelled')]);
  await send(customers, [customer('u', 2, 'PL')]);
  await expect.poll(revenue, PATIENTLY).toEqual([
    ['DE', '1', '10.50'],
    ['PL', '1', '2.00'],
  ]);
});

test('the funnel counts steps that one visit took in order', async () => {
  const { desk, page } = await open('A funnel', ['clicks', 'funnel']);
  desk.save('funnel.ts', page.next('ts'));
  const clicks = `
    12:00:00 buyer view;    12:00:01 backwards cart; 12:00:02 slow view;  12:00:03 lost preview
    12:01:02 swapped cart;  12:01:00 swapped view;   12:02:00 buyer cart; 12:03:00 backwards view
    12:04:00 backwards pay; 12:05:00 buyer view;     12:06:00 buyer pay;  12:40:00 slow cart
    12:41:00 slow pay;      15:00:00 next view`;
  const records = clicks.trim().split(/[;\n]\s*/);
  await send(
    'clicks',
    records
      .map((click) => click.split(' '))
      .map(([time, visitor, action]) => ({ visitor, action, ts: `2026-03-01T${time}Z` })),
  );
  desk.start('gstream run funnel.ts');
  await expect
    .poll(() => read('funnel'), PATIENTLY)
    .toMatchObject([
      { window_start: '2026-03-01T12:00:00.000Z', viewed: 4, carted: 2, paid: 1 },
      { window_start: '2026-03-01T13:00:00.000Z', viewed: 0, carted: 0, paid: 0 },
    ]);
});

test('the top ten lets a product in from outside it', async () => {
  const { desk, page } = await open('A live top ten', ['sales'], { SHOP_REDIS: services.redis });
  desk.save('top-ten.sql', page.next('sql'));
  const placed = async (index: number) =>
    ((await callRedis(services.redis, 'hmget', `top:${index + 1}`, 'product', 'sold')) as string[]).join('');
  const ranking = async () =>
    (await Promise.all(Array.from({ length: 11 }, (_, index) => placed(index)))).join();

  await send(
    'sales',
    [...'abcdefghijkl'].map((product, index) => ({ product, quantity: 12 - index })),
  );
  desk.start('gstream run top-ten.sql');
  await expect.poll(ranking, PATIENTLY).toBe('a12,b11,c10,d9,e8,f7,g6,h5,i4,j3,');
  await send('sales', [{ product: 'l', quantity: 20 }]);
  await expect.poll(ranking, PATIENTLY).toBe('l21,a12,b11,c10,d9,e8,f7,g6,h5,i4,');
});

test('the backfill joins the files to the topic, and counts what is in both once', async () => {
  const { desk, page } = await open('A backfill', ['orders', 'daily-sales']);
  desk.save('daily-sales.sql', page.next('sql'));
  const orders = ['02-28T10', '03-01T09', '03-01T11', '03-01T12', '03-01T15', '03-02T01'].map((hour, index) =>
    JSON.stringify({ city: 'Oslo', cents: 10 ** index, ts: `2026-${hour}:00:00` }),
  );
  mkdirSync(join(desk.cwd, 'archive'));
  desk.save('archive/orders.jsonl', orders.slice(0, 4).join('\n'));
  await send('orders', orders.slice(2));
  desk.start('gstream run daily-sales.sql --param archive=archive');
  await expect
    .poll(() => read('daily-sales'), PATIENTLY)
    .toEqual([
      { city: 'Oslo', window_start: '2026-02-28 00:00:00', cents: 1 },
      { city: 'Oslo', window_start: '2026-03-01 00:00:00', cents: 11_110 },
    ]);
});

test('the upgrade keeps the totals, and counts from then on', async () => {
  const { desk, page } = await open('An upgrade that keeps state', ['payments', 'spending']);
  const source = page.next('ts');
  desk.save('spending.ts', source);
  desk.save('spending-2.ts', source.replace(/^ +\.aggregate.*\n/m, page.next('ts')));
  const latest = async () => (await read('spending')).at(-1);

  await send('payments', [{ customer: 1, cents: 500 }]);
  const old = desk.start('gstream run spending.ts');
  await expect.poll(latest, PATIENTLY).toEqual({ customer: 1, cents: 500 });
  expect((await desk.run(page.next('sh'), 1)).stderr).toContain('savepoint');
  expect(await old.interrupt()).toBe(0);

  await send('payments', [{ customer: 1, cents: 70 }]);
  const checked = await desk.run(page.next('sh'));
  expect(checked.stdout + checked.stderr).toContain('payments');
  desk.start(page.next('sh'));
  await expect.poll(latest, PATIENTLY).toEqual({ customer: 1, cents: 570, payments: 1 });
});
