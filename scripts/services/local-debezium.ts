import { writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { ensureDebeziumJars } from '../setup/debezium.js';
import { ensureKafkaJars } from '../setup/programs.js';
import { temporaryFolder } from './cleanup.js';
import { asProperties, JVM_BASICS, QUICK_START, type Properties } from './java.js';
import type { LocalPostgres } from './local-postgres.js';
import type { LocalRegistry } from './local-registry.js';
import { freePort, LOOPBACK } from './ports.js';
import { Server } from './server.js';
import { startServers } from './start-servers.js';

const JSON_CONVERTER = 'org.apache.kafka.connect.json.JsonConverter';
const CONNECT = 'org.apache.kafka.connect.cli.ConnectStandalone';

export interface LocalDebezium {
  /** Kafka Connect's process. */
  readonly server: Server;
  close(): Promise<void>;
}

/** A connector's settings for keys and values in Avro, with Confluent's framing. Without them it writes JSON. */
export function avroConverters({ nativeUrl }: LocalRegistry): Properties {
  const settings = {
    url: nativeUrl,
    'auto-register': true,
    'as-confluent': true,
    'headers.enabled': false,
    // These are the ids that Confluent's API has there.
    'use-id': 'contentId',
  };
  const entries = ['key', 'value'].flatMap((part): [string, string | boolean][] => [
    [`${part}.converter`, 'io.apicurio.registry.utils.converter.AvroConverter'],
    ...Object.entries(settings).map(([name, value]): [string, string | boolean] => [
      `${part}.converter.apicurio.registry.${name}`,
      value,
    ]),
  ]);
  return { ...Object.fromEntries(entries), 'schema.name.adjustment.mode': 'avro' };
}

/** Starts Kafka Connect with Debezium's connectors to one database. Each is named as its replication slot. */
export async function startDebezium(
  brokers: string,
  database: LocalPostgres,
  connectors: Readonly<Record<string, Properties>>,
): Promise<LocalDebezium> {
  // Kafka's come first, as the converter brings older copies of some.
  const jars = [await ensureKafkaJars(), await ensureDebeziumJars()];
  const port = await freePort();
  const folder = temporaryFolder('debezium');
  const fileOf = (name: string, settings: Properties): string => {
    const path = join(folder.path, `${name}.properties`);
    writeFileSync(path, asProperties(settings));
    return path;
  };
  const worker = fileOf('worker', {
    'bootstrap.servers': brokers,
    listeners: `http://${LOOPBACK}:${port}`,
    'key.converter': JSON_CONVERTER,
    'value.converter': JSON_CONVERTER,
    'offset.storage.file.filename': join(folder.path, 'offsets'),
    'offset.flush.interval.ms': 5000,
    // The default opens every class in every jar.
    'plugin.discovery': 'service_load',
  });
  const files = Object.entries(connectors).map(([name, settings]) =>
    fileOf(`connector-${name}`, {
      name,
      'connector.class': 'io.debezium.connector.postgresql.PostgresConnector',
      'database.hostname': LOOPBACK,
      'database.port': database.server.port,
      'database.dbname': new URL(database.url).pathname.slice(1),
      'database.user': database.username,
      'database.password': database.password,
      'plugin.name': 'pgoutput',
      'slot.name': name,
      'poll.interval.ms': 100,
      'retriable.restart.connector.wait.ms': 1000,
      ...settings,
    }),
  );
  const server = new Server({
    name: 'Kafka Connect',
    port,
    command: 'java',
    args: [
      ...QUICK_START,
      ...JVM_BASICS,
      `-Djava.io.tmpdir=${folder.path}`,
      '-Dorg.slf4j.simpleLogger.defaultLogLevel=warn',
      '-Dorg.slf4j.simpleLogger.log.org.apache.kafka.connect.runtime.Connect=info',
      ...['-cp', jars.map((path) => join(path, '*')).join(delimiter)],
      ...[CONNECT, worker, ...files],
    ],
    readyText: /Kafka Connect started/,
  });
  const close = await startServers([server], folder);
  return { server, close };
}
