import { count, job, json, kafka, session, t, tumble, type Stream } from 'gstream-gpu';
import { TestDriver, type TestDriverOptions } from 'gstream-gpu/testing';
import { describe, expect, it, onTestFinished } from 'vitest';

const Bid = t.row({ item: t.int64, ts: t.timestamp });
type Bids = Stream<(typeof Bid)['shape']>;
const bid = (seconds: number) => ({ item: 1, ts: new Date(seconds * 1000) });
const counts = (bids: Bids, window = tumble('10s')) =>
  bids
    .keyBy('item')
    .window(window)
    .aggregate(() => ({ bids: count() }))
    .to(kafka('counts'));

async function start(build: (bids: Bids) => void, options: TestDriverOptions = { idleness: true }) {
  const definition = job('idle', (env) => {
    env.deadLetters(kafka('dead'));
    build(env.from(kafka('bids', json(Bid)), { eventTime: 'ts' }));
  });
  const driver = await TestDriver.start(definition, { partitions: { bids: 2 }, ...options });
  onTestFinished(() => driver.close());
  const send = (partition: number, ...seconds: number[]) =>
    driver.input('bids', Bid).send(seconds.map(bid), { partition });
  return { driver, send, results: async () => (await driver.output('counts').rows()).length };
}

it.each([true, false])(
  'an empty partition stops holding windows open if idleness is %s',
  async (idleness) => {
    const { driver, send, results } = await start(counts, { idleness });
    await send(0, 1, 15);
    await driver.advanceClock('9s');
    expect(await results()).toBe(0);
    await driver.advanceClock('1s');
    expect(await results()).toBe(idleness ? 1 : 0);
  },
);

it('gives every partition a full idleAfter when the source wakes', async () => {
  const { driver, send } = await start(counts);
  await driver.advanceClock('15s');
  await send(0, 1, 95);
  await driver.advanceClock('9s');
  await send(1, 1, 95);
  expect(driver.lateRecords).toBe(0);
});

describe.each(['cpu', 'gpu'] as const)('on the %s, rows that only idleness made late', (backend) => {
  const twice = (bids: Bids) => bids.flatMap(Bid, (row) => [row, row]);
  const JOBS: Record<string, [(bids: Bids) => void, number]> = {
    'a window': [counts, 1],
    'a session': [(bids) => counts(bids, session('1s')), 1],
    'an ordered step': [(bids) => bids.keyBy('item').keepFirst().to(kafka('counts')), 1],
    'a window after a flatMap': [(bids) => counts(twice(bids)), 2],
    'two windows': [(bids) => [tumble('10s'), tumble('5s')].forEach((size) => counts(bids, size)), 2],
  };

  it.each(Object.keys(JOBS))('are counted apart, and become one dead letter each: %s', async (name) => {
    const [build, copies] = JOBS[name];
    const { driver, send } = await start(build, { idleness: true, backend });
    await send(0, 100);
    await send(1, 20);
    await driver.advanceClock('10s');
    await send(1, 5, 21, 45, 25);
    await send(1, 30, 50, 101, 60);
    expect([driver.lateRecords, driver.idleLateRecords]).toEqual([7 * copies, 3 * copies]);
    expect(driver.badRecords).toBe(0);
    expect(driver.deadLetters.map(({ origin }) => origin.offset)).toEqual(['2', '3', '6']);
    expect(driver.deadLetters[0].reason).toMatch(/its partition was idle/);
  });
});
