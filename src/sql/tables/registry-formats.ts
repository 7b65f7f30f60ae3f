import { parseRegistryUrls } from '../../data/registry-urls.js';
import type { Derivation } from '../../formats/avro/derive.js';
import type { FramingOptions } from '../../formats/confluent/framed-codec.js';
import type { Credential } from '../../ports/schema-registry.js';
import type { Options } from '../options.js';
import { fail, located } from '../sql-error.js';
import type { Name } from '../syntax/ast.js';
import type { SqlType } from '../values/types.js';
import { secretValue, withVariables } from './secret-values.js';
import type { SqlTable } from './table.js';

/** With Flink's name for the record, which a subject that Flink has written to insists on. */
export const SQL_DERIVATION: Derivation = {
  name: 'org.apache.flink.avro.generated.record',
  isDate: ({ flavor }: SqlType) => flavor === 'DATE',
};

/** Flink's options for a registry, after a prefix such as `value.avro-confluent.`. */
export function confluentOptions(table: SqlTable, options: Options, prefix: string): FramingOptions {
  // Some have a second name.
  const get = (...keys: string[]): Name | undefined =>
    keys.map((key) => options.get(prefix + key)).find(Boolean);
  const choice = (allowed: readonly string[], ...keys: string[]): string | undefined =>
    keys.map((key) => options.choice(prefix + key, allowed)).find(Boolean);
  const text = (...keys: string[]): string | undefined => {
    const value = get(...keys);
    return value && withVariables(value);
  };
  const secret = (...keys: string[]): Credential | undefined => {
    const value = get(...keys);
    return value && secretValue(`'${prefix}${keys[0]}'`, value.text);
  };
  choice(['USER_INFO'], 'basic-auth.credentials-source', 'properties.basic.auth.credentials.source');
  choice(['STATIC_TOKEN'], 'bearer-auth.credentials-source', 'properties.bearer.auth.credentials.source');
  // A file of PEM certificates has none.
  get('ssl.truststore.password');
  const access = {
    url: text('url', 'schema-registry.url'),
    userInfo: secret('basic-auth.user-info', 'properties.basic.auth.user.info'),
    token: secret('bearer-auth.token', 'properties.bearer.auth.token'),
    logicalCluster: text('bearer-auth.logical-cluster', 'properties.bearer.auth.logical.cluster'),
    identityPool: text('bearer-auth.identity-pool-id', 'properties.bearer.auth.identity.pool.id'),
    trustStore: text('ssl.truststore.location'),
    keyStore: text('ssl.keystore.location'),
    keyPassword: secret('ssl.keystore.password'),
  };
  const { url, userInfo, token } = access;
  if (url !== undefined) located(table.name, () => parseRegistryUrls(url, `'${prefix}url'`, 'INVALID_JOB'));
  if (userInfo && token) fail(table.name, `Give either ${userInfo.origin} or ${token.origin}, but not both.`);
  const register = choice(['true', 'false'], 'auto.register.schemas', 'properties.auto.register.schemas');
  const subject = get('subject', 'schema-registry.subject');
  if (subject?.text === '') fail(subject, 'A subject needs a name.');
  const schema = get('schema', 'schema-registry.schema')?.text;
  return {
    access: { ...access, subject: subject?.text },
    subject: subject?.text,
    schema,
    register: register !== 'false',
  };
}
