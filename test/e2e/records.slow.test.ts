import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import avsc from 'avsc';
import { expect } from 'vitest';
import { run } from '../../scripts/setup/commands.js';
import { avroEnvelope, avroRecord, envelope } from '../formats/debezium-support.js';
import { framed, MockRegistry } from '../support/mock-registry.js';
import { produceLines } from '../support/services.js';
import { decimalBytes } from '../support/values.js';
import { jobFile, type Rig } from './support/rig.js';
import { scenario } from './support/scenario.js';

const VALUE = avroEnvelope({
  id: 'long',
  limit: { type: 'bytes', logicalType: 'decimal', precision: 10, scale: 2 },
});
const KEY = avroRecord('Key', { id: 'long' });
const DELIMITER = '<next>';

/** kcat takes binary keys and values from a file of messages, with delimiters. */
async function produceBinary(rig: Rig, topic: string, records: readonly [Buffer, Buffer | null][]) {
  const path = join(rig.folder(), 'records');
  const parts = records.flatMap(([key, value]) => [key, '<value>', value ?? '', DELIMITER]);
  writeFileSync(path, Buffer.concat(parts.map((part) => Buffer.from(part))));
  const args = ['-P', '-t', topic, '-p', '0', '-Z', '-K', '<value>', '-D', DELIMITER, '-l', path];
  await run('kcat', ['-b', rig.servers.brokers, '-X', 'max.in.flight=1', ...args], { timeoutMs: 60_000 });
}

scenario(
  'topics that come and go, with keys, headers, times and a Debezium table, are read once',
  async (rig) => {
    const registry = rig.own(await MockRegistry.start());
    const encode = (subject: string, schema: object, value: object) =>
      framed(registry.add(subject, schema), avsc.Type.forSchema(schema as avsc.Schema).toBuffer(value));
    const keyOf = (id: number) => encode('key', KEY, { id });
    const insert = (id: number, limit: bigint): [Buffer, Buffer] => [
      keyOf(id),
      encode('value', VALUE, envelope('c', null, { id, limit: decimalBytes(limit) })),
    ];
    const pay = (region: string, partition: number, lines: string[]) =>
      produceLines(rig.topic(`pay-${region}`), partition, lines, {
        args: ['-K', '=', '-H', `trace=${region}`],
      });
    const owed: string[] = [];
    const owe = async (region: string, limits: Record<string, string>) => {
      for (const line of await rig.read(`pay-${region}`, '%k %T %o')) {
        const [user, timeMs, at] = line.split(' ');
        const headers = `from=${rig.topic(`pay-${region}`)},trace=${region}`;
        if (user in limits) owed.push(`${user} ${timeMs} ${headers} {"at":${at},"limit":${limits[user]}}`);
      }
    };
    const output = async () => (await rig.read('payouts', '%k %T %h %s')).sort();
    const caughtUp = () =>
      rig.until('the payments are out', async () => (await output()).length >= owed.length);

    rig.job = jobFile('records');
    rig.flags = [...rig.flags, '--schema-registry', registry.url, '--lanes', '1'];
    const topics = { cards: 1, dead: 1, payouts: 2, 'pay-eu': 2 };
    await rig.createTopics(
      Object.entries(topics).map(([name, numPartitions]) => ({ topic: rig.topic(name), numPartitions })),
    );
    await produceBinary(rig, rig.topic('cards'), [
      insert(1, 1050n),
      insert(2, -7n),
      insert(3, 1n),
      [keyOf(3), null],
    ]);
    await pay('eu', 0, ['ann={"card":1}', 'bad=oops']);
    await pay('eu', 1, ['bob={"card":2}', 'cy={"card":3}']);
    await owe('eu', { ann: '10.50', bob: '-0.07', cy: 'null' });

    // While the registry is out, nothing moves and nothing is lost.
    registry.fault = 503;
    const first = rig.start(['--backend', 'gpu']);
    await rig.until('the pod waits for the registry', () => first.said(/egistry.*Trying again/).length > 0);
    expect([await output(), await rig.read('dead')]).toEqual([[], []]);
    registry.fault = undefined;
    await caughtUp();

    await rig.admin.createTopics({ topics: [{ topic: rig.topic('pay-us') }], waitForLeaders: false });
    await pay('us', 0, ['dee={"card":1}']);
    await owe('us', { dee: '10.50' });
    await caughtUp();
    await first.kill();
    const second = rig.start();
    await pay('us', 0, ['eve={"card":2}']);
    await owe('us', { eve: '-0.07' });
    await caughtUp();

    second.isMeantToEnd = true;
    await rig.admin.deleteTopics({ topics: [rig.topic('pay-eu')] });
    expect(await rig.failureOf(second)).toContain(
      `The topic ${rig.topic('pay-eu')}, which the job reads, has been deleted`,
    );
    const path = join(rig.folder(), 'saved');
    expect(await rig.command('savepoint', [path])).toMatchObject({ status: 0 });
    await pay('us', 0, ['fay={"card":1}']);
    await owe('us', { fay: '10.50' });
    const third = rig.start(['--from-savepoint', path]);
    await caughtUp();
    expect(await third.stop()).toBe(0);
    expect(await output()).toEqual(owed.sort());
    expect(await rig.read('dead', '%k %s')).toEqual(['bad oops']);
  },
);

for (const backend of ['cpu', 'gpu']) {
  scenario(`arrays of framed events, binary keys and times in seconds, on the ${backend}`, async (rig) => {
    const registry = rig.own(await MockRegistry.start());
    const id = registry.add('events-value', { type: 'object' }, { schemaType: 'JSON' });
    const record = (key: number, value: object): [Buffer, Buffer] => [
      Buffer.of(0, 0, 0, 0, 0, 0, 0, key),
      framed(id, Buffer.from(JSON.stringify(value, undefined, 1))),
    ];
    const [seconds, ts] = [1_772_409_510, '2026-03-01T23:58:30.000Z'];
    await rig.createTopics(['dead', 'out', 'events'].map((name) => ({ topic: rig.topic(name) })));
    await produceBinary(rig, rig.topic('events'), [
      record(1, { payload: 'a', ts: seconds }),
      record(2, [
        { payload: { n: [1] }, ts, seen: seconds },
        { payload: 'b', ts: 1000 * seconds, seen: seconds },
      ]),
    ]);
    rig.job = jobFile('inputs');
    const pod = rig.start(['--schema-registry', registry.url, '--lanes', '1', '--backend', backend]);
    await rig.until('the events are out', async () => (await rig.read('out')).length >= 2);
    const seen = '1970-01-21T12:20:09.510Z';
    expect((await rig.read('out')).map((line) => JSON.parse(line))).toEqual([
      { payload: '{"n":[1]}', ts, seen, id: 2 },
      { payload: 'b', ts, seen, id: 2 },
    ]);
    expect(await rig.read('dead', '%h')).toEqual([expect.stringContaining("{ epoch: 'seconds' }")]);
    expect(await pod.stop()).toBe(0);
    expect(pod.said(/"seen".*looks like seconds/)).toHaveLength(1);
  });
}
