// Each side of the limits in docs/reference/limits.md, through the command line.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { CompressionTypes } from 'kafkajs';
import { afterAll, beforeAll, expect } from 'vitest';
import { startKafka, type LocalKafka } from '../support/services.js';
import { gstream } from './support/command.js';
import { preloading, type LogLine } from './support/pod.js';
import { jobFile, type Rig } from './support/rig.js';
import { scenario } from './support/scenario.js';
import { follow, gathered, PATIENT, producerOf } from './support/topics.js';

const [KIB, MIB] = [2 ** 10, 2 ** 20];
const MEASURED = preloading('peak-memory');

// Records this large take more memory than the shared broker has.
let kafka: LocalKafka;
beforeAll(async () => void (kafka = await startKafka({ tuning: 'throughput' })));
afterAll(() => kafka?.close());

const note = (key: string, text = 'x') => JSON.stringify({ key, text });
const ofSize = (key: string, bytes: number) => note(key, 'x'.repeat(bytes - note(key, '').length));
const ofDepth = (key: string, depth: number) =>
  `{"unused":${'['.repeat(depth - 1)}${']'.repeat(depth - 1)},${note(key).slice(1)}`;

const WITHIN = [ofSize('large', 16 * MIB), ofDepth('deep', 500), note('k'.repeat(64 * KIB)), note('last')];
const LENGTHS = WITHIN.map((value) => JSON.parse(value))
  .map(({ key, text }) => `${key.slice(0, 9)} ${key.length} ${text.length}`)
  .sort();
const BEYOND = [ofDepth('deeper', 501), ofDepth('deepest', 400_000), note('k'.repeat(64 * KIB + 1))];
const REASONS = [/500 deep/, /500 deep/, /the key "key" is longer than 64 KiB/];

function lengthsIn(lines: readonly string[]) {
  const rows = lines.map((line) => JSON.parse(line));
  return rows.map(({ key, length }) => `${key.slice(0, 9)} ${key.length} ${length}`).sort();
}

function expectPeakBelow(log: readonly LogLine[], mib: number) {
  const peaks = log.flatMap(({ peakMib }) => (peakMib as number | undefined) ?? []);
  expect(peaks).not.toEqual([]);
  expect(Math.max(...peaks)).toBeLessThan(mib);
}

async function setUp(rig: Rig, roomy: readonly string[]) {
  rig.servers = { ...rig.servers, brokers: kafka.brokers };
  const configEntries = [{ name: 'max.message.bytes', value: String(80 * MIB) }];
  await rig.createTopics(
    ['notes', 'lengths', 'dead'].map((name) => ({
      topic: rig.topic(name),
      numPartitions: 1,
      configEntries: roomy.includes(name) ? configEntries : [],
    })),
  );
  rig.job = jobFile('limits');
  rig.flags = PATIENT;
  const producer = await producerOf(rig);
  return (values: readonly string[], compression = CompressionTypes.None) =>
    producer.send({ topic: rig.topic('notes'), compression, messages: values.map((value) => ({ value })) });
}

function runOnFile(rig: Rig, content: string | Buffer, backend = 'cpu') {
  const path = join(rig.folder(), 'notes');
  writeFileSync(path, content);
  const args = ['run', jobFile('limits'), '--param', `file=${path}`, '--backend', backend];
  return { path, ended: gstream(args, { env: { JOB_NAME: rig.name, ...MEASURED } }) };
}

for (const backend of ['cpu', 'gpu']) {
  scenario(
    `on Kafka and the ${backend}, records at a limit cross a shuffle, and those beyond are bad`,
    async (rig) => {
      const send = await setUp(rig, ['notes', 'dead']);
      const beyond = [ofSize('larger', 16 * MIB + 1), ofSize('largest', 60 * MIB), ...BEYOND];
      for (const value of [...beyond, ...WITHIN]) await send([value]);
      const pod = rig.start(['--backend', backend], MEASURED);
      expect(lengthsIn(await gathered(rig, follow(rig, 'lengths'), WITHIN.length))).toEqual(LENGTHS);
      expect(await pod.stop()).toBe(0);
      const letters = await rig.read('dead', '%S %h');
      const reasons = [/16777217 bytes, and the limit is 16 MiB/, /the limit is 16 MiB/, ...REASONS];
      expect(letters).toEqual(reasons.map((reason) => expect.stringMatching(reason)));
      expect(letters.map((letter) => parseInt(letter))).toEqual(beyond.map(({ length }) => length));
      expectPeakBelow(pod.log, 1500);
    },
  );

  scenario(`on a file and the ${backend}, the same holds`, async (rig) => {
    const { path, ended } = runOnFile(rig, [...BEYOND, ...WITHIN].join('\r\n'), backend);
    const { status, errors, stdout } = await ended;
    expect({ status, errors }).toEqual({ status: 0, errors: [] });
    expect(lengthsIn(stdout.trimEnd().split('\n'))).toEqual(LENGTHS);
    const letters = readFileSync(`${path}.dead`, 'utf8').trimEnd().split('\n');
    expect(letters.map((letter) => JSON.parse(letter).reason)).toEqual(
      REASONS.map((reason) => expect.stringMatching(reason)),
    );
  });
}

scenario(
  'a dead letter that its topic cannot take stops the job, until the remedy is applied',
  async (rig) => {
    const send = await setUp(rig, ['notes']);
    await send([ofSize('larger', 17 * MIB), note('last')]);
    const failure = await rig.failureOf(rig.start());
    expect(failure).toMatch(new RegExp(`^LIMIT_EXCEEDED .*${rig.topic('dead')}.*max.message.bytes`));
    const configEntries = [{ name: 'max.message.bytes', value: /\d{8}/.exec(failure)![0] }];
    await rig.admin.alterConfigs({
      validateOnly: false,
      resources: [{ type: 2, name: rig.topic('dead'), configEntries }],
    });
    rig.start();
    expect(lengthsIn(await gathered(rig, follow(rig, 'lengths'), 1))).toEqual(['last 4 1']);
    expect(await rig.read('dead', '%S')).toEqual([String(17 * MIB)]);
  },
);

scenario('a batch that decompresses to 127 MiB is read, and one of 129 MiB stops the job', async (rig) => {
  const send = await setUp(rig, ['notes']);
  const padded = JSON.stringify({ key: 'padded', text: 'x', unused: 'x'.repeat(MIB) });
  await send(Array(127).fill(padded), CompressionTypes.GZIP);
  const pod = rig.start([], MEASURED);
  expect(lengthsIn((await gathered(rig, follow(rig, 'lengths'), 1)).slice(0, 1))).toEqual(['padded 6 1']);
  await send(Array(129).fill(padded), CompressionTypes.GZIP);
  expect(await rig.failureOf(pod)).toMatch(/^LIMIT_EXCEEDED .* offset 127 .* over 128 MiB/);
  expectPeakBelow(pod.log, 1000);
});

scenario('a line of a file beyond 16 MiB stops the job, without being read to its end', async (rig) => {
  const fourGib = Array(4096).fill(gzipSync('x'.repeat(MIB)));
  const contents = [
    `${note('first')}\n${ofSize('larger', 16 * MIB + 1)}\n`,
    `[${note('first')},\n${ofSize('largest', 60 * MIB)}]`,
    Buffer.concat([gzipSync(`${note('first')}\n{"text":"`), ...fourGib]),
  ];
  for (const content of contents) {
    const { status, errors, log } = await runOnFile(rig, content).ended;
    expect([status, ...errors]).toEqual([1, expect.stringMatching(/^LIMIT_EXCEEDED .*line 2.*16 MiB/i)]);
    expectPeakBelow(log, 500);
  }
});
