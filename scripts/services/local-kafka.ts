import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { run } from '../setup/commands.js';
import { ensureKafkaJars } from '../setup/programs.js';
import { temporaryFolder } from './cleanup.js';
import { asProperties, JVM_BASICS, QUICK_START } from './java.js';
import { type KafkaNode, type KafkaSettings, kafkaSettings, type Listener } from './kafka-settings.js';
import { freePort, LOOPBACK } from './ports.js';
import { Server } from './server.js';
import { startServers } from './start-servers.js';

const JVM_TUNING = {
  'quick-start': QUICK_START,
  throughput: ['-Xms2g', '-Xmx2g', '-XX:+UseG1GC'],
};
/** A socket's buffer and a network thread would each bound a fetch, and deleted records would fill the disk. */
const THROUGHPUT_SETTINGS: KafkaSettings = {
  'socket.send.buffer.bytes': -1,
  'socket.receive.buffer.bytes': -1,
  'num.network.threads': 8,
  'log.segment.bytes': 256 << 20,
  'log.segment.delete.delay.ms': 1000,
  'log.retention.check.interval.ms': 1000,
  'log.initial.task.delay.ms': 1000,
};
const JVM_COMMON = [
  ...JVM_BASICS,
  '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
  '-Dorg.slf4j.simpleLogger.log.kafka.server.KafkaRaftServer=info',
];

export interface KafkaOptions {
  readonly brokerCount?: 1 | 3;
  /** Broker settings, over those of `kafkaSettings`. */
  readonly settings?: KafkaSettings;
  readonly tuning?: keyof typeof JVM_TUNING;
  /** More listeners: the security protocol of each, by name. */
  readonly listeners?: Readonly<Record<string, string>>;
  /** As `kafka-storage.sh format --add-scram` takes them. */
  readonly scramUsers?: readonly string[];
  /** Folders with more classes for the brokers, such as a topic policy. */
  readonly plugins?: readonly string[];
}

export interface LocalKafka {
  /** `host:port` of every broker, separated by commas. */
  readonly brokers: string;
  /** Likewise, for one of `listeners`. */
  brokersAt(listener: string): string;
  /** The index is the broker's node id. */
  readonly servers: readonly Server[];
  /** Ends every broker and removes the data. */
  close(): Promise<void>;
}

/** Starts Apache Kafka from its own jars. */
export async function startKafka(options: KafkaOptions = {}): Promise<LocalKafka> {
  const { brokerCount = 1, settings, listeners = {}, scramUsers = [], tuning = 'quick-start' } = options;
  const jars = await ensureKafkaJars();
  const nodes: KafkaNode[] = [];
  for (let id = 0; id < brokerCount; id++) {
    const more: Listener[] = [];
    for (const [name, protocol] of Object.entries(listeners))
      more.push({ name, protocol, port: await freePort() });
    nodes.push({ id, port: await freePort(), controllerPort: await freePort(), listeners: more });
  }

  const folder = temporaryFolder('kafka');
  const classPath = [join(jars, '*'), ...(options.plugins ?? [])].join(delimiter);
  const javaArgs = [...JVM_COMMON, `-Djava.io.tmpdir=${folder.path}`, '-cp', classPath];
  const configOf = (node: KafkaNode): string => join(folder.path, `${node.id}.properties`);
  const clusterId = randomBytes(16).toString('base64url');
  const format = async (node: KafkaNode): Promise<void> => {
    const data = { 'log.dirs': join(folder.path, `data-${node.id}`) };
    const tuned = tuning === 'throughput' ? THROUGHPUT_SETTINGS : {};
    writeFileSync(
      configOf(node),
      asProperties({ ...kafkaSettings(node, nodes), ...tuned, ...data, ...settings }),
    );
    const tool = ['kafka.tools.StorageTool', 'format', `--cluster-id=${clusterId}`, '-c', configOf(node)];
    const users = scramUsers.flatMap((user) => ['--add-scram', user]);
    await run('java', [...JVM_TUNING['quick-start'], ...javaArgs, ...tool, ...users]);
  };

  const servers = nodes.map(
    (node) =>
      new Server({
        name: `Kafka broker ${node.id}`,
        port: node.port,
        command: 'java',
        args: [...JVM_TUNING[tuning], ...javaArgs, 'kafka.Kafka', configOf(node)],
        readyText: /Kafka Server started/,
      }),
  );
  const close = await startServers(servers, folder, () => Promise.all(nodes.map(format)));
  const addresses = (some: readonly { port: number }[]): string =>
    some.map(({ port }) => `${LOOPBACK}:${port}`).join();
  const brokersAt = (listener: string): string =>
    addresses(nodes.flatMap((node) => node.listeners ?? []).filter(({ name }) => name === listener));
  return { brokers: addresses(nodes), brokersAt, servers, close };
}
