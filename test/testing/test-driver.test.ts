import { avro, count, file, job, json, kafka, stdout, sum, t, tumble, type Job } from 'gstream-gpu';
import { TestDriver, type TestDriverOptions } from 'gstream-gpu/testing';
import { expect, it, onTestFinished } from 'vitest';

const Bid = t.row({ item: t.int64, price: t.decimal(9, 2), ts: t.timestamp });
const at = (seconds: number) => new Date(seconds * 1000);
const bid = (item: number, seconds: number) => ({ item, price: '1.25', ts: at(seconds) });

async function start(definition: Job, options?: TestDriverOptions) {
  const driver = await TestDriver.start(definition, options);
  onTestFinished(() => driver.close());
  return driver;
}

const totals = job('totals', (env) => {
  env.deadLetters(kafka('dead'));
  env
    .from(kafka(env.param('topic'), json(Bid)), { eventTime: 'ts' })
    .keyBy('item')
    .window(tumble('10s'))
    .aggregate((row) => ({ total: sum(row.price) }))
    .to(kafka('totals', avro()));
});

it('runs windows over partitions, with late rows and dead letters', async () => {
  const driver = await start(totals, { params: { topic: 'bids' }, partitions: { bids: 2 } });
  const [bids, output] = [driver.input('bids', Bid), driver.output('totals')];
  await bids.send([bid(1, 1), bid(1, 2), 'not JSON', bid(1, 15)]);
  expect(await output.rows()).toEqual([]);
  await bids.send([bid(2, 10), bid(2, 3)], { partition: 1 });
  expect(await output.rows()).toEqual([{ item: 1n, window_start: at(0), window_end: at(10), total: '2.50' }]);
  await driver.advanceWatermark(at(20));
  expect(await output.rows()).toHaveLength(3);
  await bids.send([bid(3, 25)]);
  await driver.end();
  expect([(await output.rows()).length, driver.lateRecords, driver.badRecords]).toEqual([4, 1, 1]);
  expect(driver.deadLetters).toEqual([
    {
      reason: expect.any(String),
      origin: { topic: 'bids', partition: '0', offset: '2' },
      value: Buffer.from('not JSON'),
    },
  ]);
  await expect(bids.send([])).rejects.toThrow(/input has ended/);
});

it('updates and deletes a table’s rows, and shows an updating result as a table', async () => {
  const Item = t.row({ id: t.int64, name: t.string });
  const driver = await start(
    job('names', (env) => {
      const items = env.table(kafka('items', json(Item)), { key: ['id'] });
      env
        .from(kafka('bids', json(Bid)))
        .enrich(items, { on: { item: 'id' }, asOf: 'latest' })
        .select((row) => ({ name: row.right.name }))
        .keyBy('name')
        .aggregate(() => ({ bids: count() }))
        .to(kafka('counts'));
    }),
  );
  const [items, bids] = [driver.input('items', Item), driver.input('bids')];
  await items.send([{ id: 1, name: 'lamp' }]);
  await bids.send([bid(1, 0)]);
  await bids.send([bid(1, 0)]);
  await items.delete([{ id: 1 }]);
  await bids.send([bid(1, 0)]);
  expect(await driver.output('counts').table()).toEqual([{ name: 'lamp', bids: 2n }]);
  expect(
    driver
      .output('counts')
      .records()
      .map(({ key }) => String(key)),
  ).toEqual(Array(2).fill('{"name":"lamp"}'));
});

it('moves processing time with the clock, and stands in for files', async () => {
  const driver = await start(
    job('rate', (env) => {
      env.deadLetters(file('dead.jsonl'));
      env
        .from(file('bids.jsonl', json(Bid)), { processingTime: true })
        .window(tumble('1m'))
        .aggregate(() => ({ bids: count() }))
        .to(stdout());
    }),
    { now: at(60) },
  );
  await driver.input('bids.jsonl').send([bid(1, 0), Uint8Array.of(0xff)]);
  await driver.advanceClock('59s');
  expect(await driver.output('stdout').rows()).toEqual([]);
  await driver.advanceClock('1s');
  expect(await driver.output('stdout').rows()).toEqual([
    { window_start: at(60), window_end: at(120), bids: 1n },
  ]);
  expect(driver.deadLetters).toMatchObject([{ origin: { line: '2' }, value: Buffer.of(0xff) }]);
});

it('explains a test’s mistakes, and keeps a failed job failed', async () => {
  await expect(start(totals)).rejects.toThrow(/--param topic=/);
  const driver = await start(job('copy', (env) => env.from(kafka('bids', json(Bid))).to(kafka('out'))));
  const bids = driver.input('bids');
  expect(() => driver.output('typo')).toThrow('The job has no sink "typo". It has: topic out.');
  await expect(bids.send([{ item: 1 }])).rejects.toThrow(/rows\[0\]\.price must be/);
  await expect(bids.send([], { partition: 1 })).rejects.toThrow(/no partition 1/);
  await expect(bids.delete([{ item: 1 }])).rejects.toThrow(/Only a table/);
  await expect(driver.output('out').table()).rejects.toThrow(/has no key/);
  await expect(bids.send(['{'])).rejects.toMatchObject({ code: 'BAD_RECORD' });
  await expect(driver.end()).rejects.toMatchObject({ code: 'BAD_RECORD' });
});
