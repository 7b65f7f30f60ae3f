import { expect, test, vi } from 'vitest';
import { packValues } from '../../../src/data/records.js';
import type { Log } from '../../../src/ports/log.js';
import { consumeLines, createTopic, uniqueName } from '../../support/services.js';
import { eventually, expectFailure } from '../connector-support.js';
import { Api, connectThroughProxy, CUT } from './proxy.js';
import { fetchOnce, framed, memberOf, newTopic, packed, useLog, writerTo } from './support.js';

let log: Log;
useLog((opened) => (log = opened));

const pass = (): void => undefined;
/** The error code of a Produce's last partition comes before its three offsets and the throttle time. */
const notLeader = (response: Buffer): number => response.writeInt16BE(6, response.length - 30);

async function joinedGroup(partitions = 1) {
  const at = await newTopic(log, partitions);
  const member = memberOf(log, uniqueName('group'), [at]);
  return { at, member, generation: (await member.join([])).generation };
}

test('kcat reads keys, headers and tombstones in the order of overlapping calls', async () => {
  const at = await newTopic(log);
  const { producer, send, abort } = await writerTo(log, at);
  await Promise.all([
    producer.send([
      { ...at, records: [{ key: Buffer.from('k'), value: Buffer.from('a'), headers: { why: 'é' } }] },
      { ...at, records: [] },
      { ...at, records: packValues([null, Buffer.from(''), Buffer.from('b')]) },
    ]),
    send('c'),
    producer.commit(),
    send('never committed'),
  ]);
  await abort();
  const lines = await consumeLines(at.topic, { args: ['-f', '%k|%h|%S|%s\\n'] });
  expect(lines).toEqual(['k|why=é|1|a', '||-1|', '||0|', '||1|b', '||1|c']);
});

test("a large write is split under the topic's limit, but a large record is refused", async () => {
  const at = { topic: await createTopic('default-limit', 1), partition: 0 };
  const { producer, send } = await writerTo(log, at);
  const values = Array.from({ length: 3000 }, (_, index) => String(index).padEnd(1000, '.'));
  await send(...values);
  await producer.commit();
  await expectFailure(send('x'.repeat(2 << 20)), 'LIMIT_EXCEEDED', at.topic, 'max.message.bytes');
  await expectFailure(producer.commit(), 'LIMIT_EXCEEDED');
  await eventually(async () => expect((await consumeLines(at.topic)).join()).toBe(values.join()));
});

test('kcat reads framed records, whose memory is reused once the broker has them', async () => {
  const at = { topic: await createTopic('framed', 1), partition: 0 };
  const { producer } = await writerTo(log, at);
  const values = Array.from({ length: 40_000 }, (_, index) => String(index).padEnd(index % 150, '.'));
  const send = async (some: string[]) => {
    const pieces = framed(some);
    const takes = pieces.map((piece) => vi.spyOn(piece, 'take'));
    await producer.send(pieces.map((records) => ({ ...at, records })));
    return takes.map(({ mock }) => mock.results[0].value.buffer);
  };
  const first = await send(values.slice(0, 20_000));
  const second = await send(values.slice(20_000));
  await producer.commit();
  expect(second.some((memory) => first.includes(memory))).toBe(true);
  await eventually(async () => expect((await consumeLines(at.topic)).join()).toBe(values.join()));
});

test('a retained topic takes a record of 15 MiB', async () => {
  const at = await newTopic(log);
  const { producer, send, abort } = await writerTo(log, at);
  await send('x'.repeat(15 << 20));
  await producer.commit();
  await abort();
  expect([...(await fetchOnce(log, at)).records.lengths]).toEqual([15 << 20]);
});

test('a commit to 20 partitions takes five requests', async () => {
  const proxy = await connectThroughProxy();
  const { at, generation } = await joinedGroup(20);
  const { producer } = await writerTo(proxy.log, at);
  const all = Array.from({ length: 20 }, (_, partition) => ({ ...at, partition }));
  const offsets = all.map((one) => ({ ...one, offset: 2 ** 40, metadata: 'm'.repeat(300) }));
  for (let round = 0; round < 2; round++) {
    proxy.requests.length = 0;
    await producer.send(all.map((one) => ({ ...one, records: packed('x') })));
    await producer.commitOffsets(generation, offsets);
    await producer.commit();
    expect(await log.committedOffsets(generation.group, all, { stable: true })).toEqual(offsets);
  }
  // The first is repeated while the previous transaction is still ending.
  const rest = proxy.requests.slice(proxy.requests.lastIndexOf(Api.addPartitions));
  expect(rest).toEqual([Api.addPartitions, Api.produce, Api.addOffsets, Api.txnOffsetCommit, Api.endTxn]);
  expect(proxy.requests.length - rest.length).toBe(proxy.countOf(Api.addPartitions) - 1);
});

test('a replaced producer is fenced', async () => {
  const at = await newTopic(log);
  const old = await writerTo(log, at);
  await old.send('lost');
  await old.abort();
  await expectFailure(old.producer.commit(), 'FENCED', old.id);
  await expectFailure(old.send('more'), 'FENCED');
  expect(await fetchOnce(log, at)).toMatchObject({ values: [], stable: 2 });
});

test('a stale generation commits nothing', async () => {
  const { at, member, generation } = await joinedGroup();
  await member.join([at]);
  const { producer } = await writerTo(log, at);
  const stale = producer.commitOffsets(generation, [{ ...at, offset: 1, metadata: '' }]);
  await expectFailure(stale, 'FENCED', 'ILLEGAL_GENERATION', generation.group);
  await expectFailure(producer.commit(), 'FENCED');
  expect(await log.committedOffsets(generation.group, [at], { stable: true })).toEqual([undefined]);
});

test('stable offsets wait for an undecided commit', async () => {
  const proxy = await connectThroughProxy();
  const { at, generation } = await joinedGroup();
  const { producer } = await writerTo(log, at);
  const offset = { ...at, offset: 7, metadata: 'v1' };
  await producer.commitOffsets(generation, [offset]);
  expect(await proxy.log.committedOffsets(generation.group, [at], { stable: false })).toEqual([undefined]);
  const stable = proxy.log.committedOffsets(generation.group, [at], { stable: true });
  await eventually(() => expect(proxy.countOf(Api.offsetFetch)).toBeGreaterThan(3));
  await producer.commit();
  expect(await stable).toEqual([offset]);
});

test('an unanswered Produce is repeated, and stored once', async () => {
  const proxy = await connectThroughProxy();
  const at = await newTopic(log);
  const { producer, send, abort } = await writerTo(proxy.log, at);
  proxy.tamper(Api.produce, () => CUT);
  await send('once');
  await send('next');
  await producer.commit();
  await abort();
  expect(proxy.countOf(Api.produce)).toBe(3);
  expect(await consumeLines(at.topic)).toEqual(['once', 'next']);
});

test.each([
  { fault: 'no fault', tampers: [], mostRepeats: 0 },
  { fault: 'a cut in their midst', tampers: [pass, pass, pass, () => CUT], mostRepeats: 4 },
  { fault: 'a refusal in their midst', tampers: [pass, pass, pass, notLeader], mostRepeats: 1 },
])('batches sent ahead of their answers are stored once and in order, with $fault', async (scenario) => {
  const proxy = await connectThroughProxy();
  const topic = await createTopic('ahead', 2);
  // A partition that is not yet served would refuse a batch of its own accord.
  await log.offsetRanges([0, 1].map((partition) => ({ topic, partition })));
  const { producer } = await writerTo(proxy.log, { topic, partition: 0 });
  // Two values are too many for a batch.
  const values = Array.from({ length: 7 }, (_, index) => String(index).padEnd(600_000, '.'));
  // The broker may refuse a batch too: a new topic's first, or one that has overtaken while its leader was looked up.
  let brokerRefusals = 0;
  const watched = Array.from({ length: 60 }, (_, at) => (response: Buffer) => {
    if (response.readInt16BE(response.length - 30) !== 0) brokerRefusals++;
    return scenario.tampers[at]?.(response);
  });
  proxy.tamper(Api.produce, ...watched);
  await producer.send([0, 1].map((partition) => ({ topic, partition, records: packed(...values) })));
  await producer.commit();
  const repeats = proxy.countOf(Api.produce) - 2 * values.length;
  expect(repeats).toBeGreaterThanOrEqual(Math.min(1, scenario.mostRepeats));
  expect(repeats).toBeLessThanOrEqual(scenario.mostRepeats + brokerRefusals);
  for (const partition of ['0', '1']) {
    await eventually(async () => {
      const lines = await consumeLines(topic, { args: ['-p', partition] });
      expect(lines.map((line) => line[0]).join('')).toBe('0123456');
    });
  }
});

test.each([0, 2])('no batch overtakes batch %i when the broker does not store that', async (refused) => {
  const proxy = await connectThroughProxy();
  const at = { topic: await createTopic('gap', 1), partition: 0 };
  const { producer, send } = await writerTo(proxy.log, at);
  const values = Array.from({ length: 6 }, (_, index) => `batch ${index}`.padEnd(600_000, '.'));
  let isRefused = false;
  proxy.editRequests((request) => {
    if (isRefused || !request.includes(`batch ${refused}`)) return;
    isRefused = true;
    // To a topic that does not exist, which is a transient fault.
    request.write('_', request.indexOf(at.topic));
  });
  await send(...values);
  await producer.commit();
  expect(proxy.countOf(Api.produce)).toBeGreaterThan(values.length);
  await eventually(async () =>
    expect((await consumeLines(at.topic)).map((line) => line[6]).join('')).toBe('012345'),
  );
});

test.each([
  { name: 'EndTxn', api: Api.endTxn, kept: ['doubtful'] },
  { name: 'TxnOffsetCommit', api: Api.txnOffsetCommit, kept: [] },
])('an unanswered $name is never repeated, and poisons the producer', async ({ name, api, kept }) => {
  const proxy = await connectThroughProxy();
  const { at, generation } = await joinedGroup();
  const { producer, send, abort } = await writerTo(proxy.log, at);
  proxy.tamper(api, () => CUT);
  const calls = [
    send('doubtful'),
    producer.commitOffsets(generation, [{ ...at, offset: 1, metadata: '' }]),
    producer.commit(),
  ];
  await expectFailure(Promise.all(calls), 'LOG_UNAVAILABLE', `did not answer ${name}`);
  await expectFailure(send('more'), 'LOG_UNAVAILABLE', name);
  await expectFailure(producer.commit(), 'LOG_UNAVAILABLE', name);
  await abort();
  expect(proxy.countOf(api)).toBe(1);
  expect(await consumeLines(at.topic)).toEqual(kept);
});
