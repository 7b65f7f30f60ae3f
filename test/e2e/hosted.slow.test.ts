// A real broker with the quotas and the topic policy of a hosted one.
import { fileURLToPath } from 'node:url';
import { ConfigResourceTypes } from 'kafkajs';
import { afterAll, beforeAll, expect } from 'vitest';
import { compileAgainstKafka } from '../../scripts/setup/producer.js';
import { parseAddress } from '../../src/connectors/address.js';
import { defineRequest } from '../../src/connectors/kafka/protocol/request.js';
import { ConnectionPool } from '../../src/connectors/kafka/transport/connection-pool.js';
import { connect } from '../connectors/kafka/support.js';
import { produceLines, startKafka, type LocalKafka } from '../support/services.js';
import { jobFile, type Rig } from './support/rig.js';
import { scenario } from './support/scenario.js';
import { follow, gathered, PATIENT } from './support/topics.js';

const [KIB, MIB] = [2 ** 10, 2 ** 20];

let kafka: LocalKafka;
beforeAll(async () => {
  kafka = await startKafka({
    plugins: [await compileAgainstKafka(fileURLToPath(new URL('support/topic-policy', import.meta.url)))],
    // With the usual 11 windows, ten seconds' worth would pass before any throttle.
    settings: { 'create.topic.policy.class.name': 'HostedPolicy', 'quota.window.num': 3 },
  });
});
afterAll(() => kafka?.close());

const notes = (count: number, length: number, prefix = '') =>
  Array.from({ length: count }, (_, at) =>
    JSON.stringify({ key: `${prefix}${at}`, text: 'x'.repeat(length) }),
  );

async function setUp(rig: Rig, job: string, outputs: readonly string[], prefix = '') {
  Object.assign(rig, { name: prefix + rig.name, job: jobFile(job), flags: PATIENT });
  rig.servers = { ...rig.servers, brokers: kafka.brokers };
  await rig.createTopics(['notes', ...outputs].map((name) => ({ topic: rig.topic(name), numPartitions: 2 })));
  return (partition: number, lines: readonly string[], batchBytes = 1_000_000) =>
    produceLines(rig.topic('notes'), partition, lines, {
      brokers: kafka.brokers,
      args: ['-X', `batch.size=${batchBytes}`, '-X', 'linger.ms=200'],
    });
}

/** AlterClientQuotas v0, for one client id. */
async function setQuota(clientId: string, name: string, bytesPerSecond: number) {
  const rate = Buffer.alloc(8);
  rate.writeDoubleBE(bytesPerSecond);
  const request = defineRequest(
    { apiName: 'AlterClientQuotas', apiKey: 49, apiVersion: 0 },
    (writer) => {
      writer.int32(1).int32(1).string('client-id').string(clientId);
      writer.int32(1).string(name).int32(rate.readInt32BE(0)).int32(rate.readInt32BE(4)).int8(0).int8(0);
    },
    (reader) => reader.skip(8).int16(),
  );
  const done = new AbortController();
  const errorCode = await new ConnectionPool({ id: 'test' }, done.signal).send(
    parseAddress(kafka.brokers)!,
    request,
  );
  done.abort();
  expect(errorCode).toBe(0);
}

async function copyUnderQuota(rig: Rig, quota: string, named: string) {
  const produce = await setUp(rig, 'echo', ['copies']);
  await setQuota(rig.name, quota, 512 * KIB);
  // Ten seconds' worth, in small batches and in ones that are too large for the budget.
  const input = [notes(3000, 1000, 'a'), notes(2000, 1000, 'b')];
  await Promise.all([produce(0, input[0], 100_000), produce(1, input[1])]);
  const copies = follow(rig, 'copies');
  const pod = rig.start(['--kafka-client-id', rig.name, '--transaction-timeout', '4s']);
  await gathered(rig, copies, 1);
  await rig.until('the status names the quota', async () =>
    (await rig.command('status')).stdout
      .replace(/\s+/g, ' ')
      .includes(`${named} quota (${quota}) for the client id "${rig.name}"`),
  );
  await gathered(rig, copies, 5000);
  expect(await pod.stop()).toBe(0);
  expect((await rig.read('copies')).sort()).toEqual(input.flat().sort());
  expect(pod.said(/silent for|no leader/)).toEqual([]);
}

scenario('a backlog gets through a produce quota, exactly once', (rig) =>
  copyUnderQuota(rig, 'producer_byte_rate', 'produce'),
);

scenario('and through a fetch quota', (rig) => copyUnderQuota(rig, 'consumer_byte_rate', 'fetch'));

scenario("a job's topics fall back to what the policy allows", async (rig) => {
  const produce = await setUp(rig, 'limits', ['lengths', 'dead']);
  await produce(0, notes(3, 10));
  const pod = rig.start();
  await gathered(rig, follow(rig, 'lengths'), 3);
  const ownTopics = async () =>
    (await rig.admin.listTopics()).filter((name) => name.startsWith(`gstream.${rig.name}.`));
  await rig.until('the status topic is there too', async () => (await ownTopics()).length === 3);
  const { resources } = await rig.admin.describeConfigs({
    includeSynonyms: false,
    resources: (await ownTopics()).map((name) => ({ type: ConfigResourceTypes.TOPIC, name })),
  });
  const [shuffle, job, status] = resources
    .toSorted((a, b) => (a.resourceName < b.resourceName ? -1 : 1))
    .map(({ configEntries }) =>
      Object.fromEntries(configEntries.map((it) => [it.configName, it.configValue])),
    );
  expect(shuffle).toMatchObject({
    'max.message.bytes': `${8 * MIB}`,
    'retention.ms': '-1',
    'segment.ms': '600000',
  });
  expect(job).toMatchObject({ 'segment.bytes': `${64 * MIB}`, 'cleanup.policy': 'compact' });
  expect(status).toMatchObject({ 'segment.bytes': `${64 * MIB}`, 'retention.ms': '1800000' });
  expect(await pod.stop()).toBe(0);
  const { status: exitStatus, log } = await rig.command('check');
  expect([exitStatus, log.filter(({ level }) => level === 'warn')]).toEqual([0, []]);
});

scenario('blocks fit small messages, and a row that cannot stops the job', async (rig) => {
  const produce = await setUp(rig, 'limits', ['lengths', 'dead'], 'tight-');
  await produce(0, notes(200, 10_000));
  const pod = rig.start();
  await gathered(rig, follow(rig, 'lengths'), 200);
  await produce(0, notes(1, 300 * KIB, 'large'));
  expect(await rig.failureOf(pod)).toMatch(
    /^LIMIT_EXCEEDED .*takes \d+ bytes, but topic "gstream\.tight.*" accepts 262144.*rows smaller/,
  );
});

scenario('a policy that allows nothing is quoted, with no refused setting in the remedy', async (rig) => {
  const log = rig.own(await connect(kafka.brokers));
  await expect(log.createTopic({ name: 'banned', partitions: 1, kind: 'compacted' })).rejects.toThrow(
    /this name is not allowed.*--partitions 1 --config cleanup.policy=compact$/,
  );
});

scenario('the policy allows the topics of "provision --hosted"', async (rig) => {
  await setUp(rig, 'limits', []);
  const { stdout } = await rig.command('provision', ['--hosted', '--principal', 'User:me']);
  const topics = [...stdout.matchAll(/^kafka-topics.* --topic (\S+)(.*)/gm)].map(([, topic, rest]) => ({
    topic,
    configEntries: [...rest.matchAll(/--config (\S+)=(\S+)/g)].map(([, name, value]) => ({ name, value })),
  }));
  expect(topics).toHaveLength(3);
  expect(await rig.admin.createTopics({ topics, waitForLeaders: false })).toBe(true);
});
