import { COMPRESSIONS, type Compression } from '../../connectors/kafka/compression/names.js';
import { mergeAccess, type KafkaAccess } from '../../connectors/kafka/security/access.js';
import type { Options } from '../options.js';
import { fail } from '../sql-error.js';
import type { Name } from '../syntax/ast.js';
import { saslProperties, tlsProperties, type ReadProperty } from './kafka-security.js';

/** What one table says about the cluster. */
export interface KafkaProperties {
  readonly brokers?: Name;
  readonly access: KafkaAccess;
  /** What `access` was made of, by the options' keys. */
  readonly written: ReadonlyMap<string, Name>;
  readonly compression?: { readonly topic: Name; readonly codec: Compression };
}

const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'] as const;

export function kafkaProperties(options: Options): { cluster: KafkaProperties } {
  options.choice('properties.isolation.level', ['read_committed']);
  options.choice('properties.client.dns.lookup', ['use_all_dns_ips']);
  const written = new Map<string, Name>();
  const read: ReadProperty = (property) => {
    const value = options.get(`properties.${property}`);
    if (value) written.set(`properties.${property}`, value);
    return value;
  };
  const protocol = options.choice('properties.security.protocol', PROTOCOLS);
  const access = { ...tlsProperties(read), ...saslProperties(read, options) };
  const [usesTls, usesSasl] = [protocol?.endsWith('SSL'), protocol?.startsWith('SASL')];
  // Java's client would ignore these, and leave the connection unprotected.
  for (const [key, value] of written) {
    if (key.startsWith('properties.ssl.') ? usesTls : usesSasl) continue;
    const needed = key.startsWith('properties.ssl.')
      ? "'SSL' or 'SASL_SSL'"
      : "'SASL_SSL' or 'SASL_PLAINTEXT'";
    fail(value, `'${key}' needs 'properties.security.protocol' = ${needed}.`);
  }
  read('security.protocol');
  const [topic, codec] = [options.get('topic'), options.choice('properties.compression.type', COMPRESSIONS)];
  return {
    cluster: {
      brokers: options.get('properties.bootstrap.servers'),
      // Not among `written`: Flink's tables often have an id each, and the last one counts.
      access: { ...access, usesTls, usesSasl, kafkaClientId: options.get('properties.client.id')?.text },
      written,
      compression: topic && codec && { topic, codec },
    },
  };
}

/** What all the tables that a script uses say about the cluster. Each may leave to another what they share. */
export class ScriptCluster {
  brokers: string | undefined;
  access: KafkaAccess = {};
  /** By topic. */
  readonly compressions = new Map<string, Compression>();
  readonly #written = new Map<string, string>();

  add({ brokers, access, written, compression }: KafkaProperties): void {
    if (brokers) this.addBrokers(brokers);
    for (const [key, value] of written) {
      if ((this.#written.get(key) ?? value.text) !== value.text)
        fail(value, `A job has one connection to Kafka, but another table has a different '${key}'.`);
      this.#written.set(key, value.text);
    }
    this.access = mergeAccess(this.access, access);
    if (!compression) return;
    const { topic, codec } = compression;
    if ((this.compressions.get(topic.text) ?? codec) !== codec)
      fail(topic, "Another table on this topic has a different 'properties.compression.type'. Use one.");
    this.compressions.set(topic.text, codec);
  }

  private addBrokers(servers: Name): void {
    const listed = servers.text
      .split(/[,;]/)
      .map((server) => server.trim().replace(/^(SASL_)?(PLAINTEXT|SSL):\/\//, ''))
      .sort()
      .join();
    if (listed.includes('@'))
      fail(servers, "Give host:port here, and the login in 'properties.sasl.jaas.config'.");
    if ((this.brokers ?? listed) !== listed)
      fail(servers, `A job uses one Kafka cluster, but another table has '${this.brokers}'.`);
    this.brokers = listed;
  }
}
