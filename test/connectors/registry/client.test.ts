import { readFileSync, writeFileSync } from 'node:fs';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { registriesOf } from '../../../src/cli/registry-options.js';
import { connectRegistries } from '../../../src/connectors/registry/registries.js';
import { SourceSchemas } from '../../../src/formats/confluent/source-schemas.js';
import { planSql } from '../../sql/support.js';
import { KEY_PASSWORD, makeCertificates, type Certificates } from '../../support/certificates.js';
import { MockRegistry } from '../../support/mock-registry.js';
import { failureOf } from '../../support/values.js';

const STRING = { type: 'AVRO', text: '"string"', references: [] };
const basic = (userInfo: string) => `Basic ${Buffer.from(userInfo).toString('base64')}`;

let files: Certificates;
let registry: MockRegistry;
beforeAll(async () => void (files = await makeCertificates()));
afterAll(() => files.remove());
beforeEach(async () => {
  registry = await MockRegistry.start();
  registry.add('s', '"string"');
});
afterEach(async () => {
  vi.unstubAllEnvs();
  vi.useRealTimers();
  await registry.close();
});

const clientOf = (flags: object = {}) => registriesOf({ schemaRegistry: registry.url, ...flags })({});

async function startOther(...args: Parameters<typeof MockRegistry.start>) {
  const other = await MockRegistry.start(...args);
  onTestFinished(() => other.close());
  other.add('s', '"string"');
  return other;
}

/** Registers the schema of a SQL sink that has these options, with no flags. */
async function registerFromSql(options: Record<string, string>) {
  const own = Object.entries(options).map(([name, value]) => `, 'avro-confluent.${name}' = '${value}'`);
  const plan = planSql(`
    CREATE TABLE src (v INT) WITH ('connector' = 'kafka', 'topic' = 'src', 'format' = 'json');
    CREATE TABLE dst (v INT) WITH ('connector' = 'kafka', 'topic' = 'dst', 'format' = 'avro-confluent'${own.join('')});
    INSERT INTO dst SELECT * FROM src;`);
  const [source, sink] = ['source', 'sink'].map((kind) => plan.nodes.find((node) => node.kind === kind));
  await sink.spec.codec.register(source.spec.valueType, 'dst-value', registriesOf({}));
}

describe('credentials', () => {
  it('sends a password from a variable, and never quotes it', async () => {
    registry.authorization = basic('me:hunter:2');
    vi.stubEnv('GSTREAM_REGISTRY_PASSWORD', 'hunter:2');
    expect(await clientOf({ registryUsername: 'me' }).schemaOf(1)).toEqual(STRING);
    expect(await failureOf(clientOf({ registryUsername: 'you' }).schemaOf(1))).toBe(
      `REGISTRY_REFUSED The schema registry at ${registry.url} refused the user name and password (401, "Unauthorized: Basic ***"). Check the name, and GSTREAM_REGISTRY_PASSWORD.`,
    );
    expect(registry.requests).toHaveLength(2);
  });

  it('reads a token file again for each request', async () => {
    const client = clientOf({ registryTokenFile: files.path('token') });
    registry.authorization = 'Bearer second';
    writeFileSync(files.path('token'), 'first\n');
    expect(await failureOf(client.schemaOf(1))).toContain(
      'refused the token (401, "Unauthorized: Bearer ***")',
    );
    writeFileSync(files.path('token'), 'second\n');
    expect(await client.schemaOf(1)).toEqual(STRING);
  });

  it('says what is missing', async () => {
    registry.authorization = 'Bearer x';
    expect(await failureOf(clientOf().schemaOf(1))).toMatch(/^REGISTRY_REFUSED .* wants credentials/);
    expect(() => clientOf({ registryUsername: 'me' })).toThrow(
      'needs both --registry-username and a password',
    );
    expect(() => registriesOf({})({})).toThrow('Give its URL with --schema-registry');
    expect(() => registriesOf({ schemaRegistry: 'http://me:hunter2@127.0.0.1' })).toThrow(
      /^--schema-registry must hold no credentials(?!.*hunter2)/,
    );
  });

  it("gives the flags' credentials to a format's own URL, unless they are for another registry", async () => {
    const other = await startOther();
    other.authorization = 'Bearer t0ken';
    vi.stubEnv('GSTREAM_REGISTRY_TOKEN', 't0ken');
    expect(await registriesOf({})({ url: other.url }).schemaOf(1)).toEqual(STRING);
    const elsewhere = registriesOf({ schemaRegistry: registry.url })({ url: other.url });
    expect(await failureOf(elsewhere.schemaOf(1))).toContain('Unauthorized: undefined');
  });

  it.each([
    [
      basic('me:hunter2'),
      { 'basic-auth.credentials-source': 'USER_INFO', 'basic-auth.user-info': 'me:${env:IT}' },
    ],
    [
      'Bearer hunter2',
      { 'bearer-auth.credentials-source': 'STATIC_TOKEN', 'bearer-auth.token': '${env:IT}' },
    ],
  ])("takes %s from Flink's options", async (authorization, options) => {
    registry.authorization = authorization;
    const register = () => registerFromSql({ url: registry.url, subject: 'a/b c', ...options });
    expect(await failureOf(register())).toMatch(/^INVALID_OPTION .* needs the variable IT/);
    vi.stubEnv('IT', 'hunter2');
    await register();
    expect(registry.versionsOf('a/b c')).toMatchObject([
      { name: 'record', namespace: 'org.apache.flink.avro.generated' },
    ]);
  });
});

it('speaks TLS with a private authority and a client certificate', async () => {
  const [ca, cert, key] = ['ca.crt', 'server.crt', 'server.key'].map((name) =>
    readFileSync(files.path(name)),
  );
  const secured = await startOther({ ca, cert, key, requestCert: true });
  const read = (flags: object) => clientOf({ schemaRegistry: secured.url, ...flags }).schemaOf(1);
  const trusting = { registryCaFile: files.path('ca.crt') };
  vi.stubEnv('GSTREAM_REGISTRY_KEY_PASSWORD', KEY_PASSWORD);
  const ours = {
    registryCertFile: files.path('client.crt'),
    registryKeyFile: files.path('client.locked.key'),
  };
  expect(await read({ ...trusting, ...ours })).toEqual(STRING);
  expect(await failureOf(read(ours))).toMatch(/^REGISTRY_REFUSED .* --registry-ca-file/);
  expect(await failureOf(read(trusting))).toMatch(/^REGISTRY_REFUSED .* --registry-cert-file/);

  const stores = {
    'ssl.truststore.location': files.path('ca.crt'),
    'ssl.keystore.location': files.path('client.pem'),
  };
  await registerFromSql({ url: secured.url, ...stores });
  expect(secured.versionsOf('dst-value')).toHaveLength(1);
});

describe('outages', () => {
  it.each([500, 503, 429, 408, 'silence', 'closed'] as const)('%s passes', async (fault) => {
    const timeoutMs = fault === 'silence' ? 1000 : undefined;
    const client = connectRegistries({ urls: [new URL(registry.url)], timeoutMs })({});
    if (fault === 'closed') await registry.close();
    else registry.fault = fault;
    expect(await failureOf(client.schemaOf(1))).toMatch(/^REGISTRY_UNAVAILABLE .* is unavailable: /);
    if (typeof fault === 'number') expect(registry.requests).toHaveLength(3);
    registry.fault = undefined;
    if (fault === 'closed') await registry.listen();
    await expect.poll(() => failureOf(client.schemaOf(1)), { timeout: 60_000 }).toBe('no failure');
  });

  it('moves to the address that answers, and stays there', async () => {
    const other = await startOther();
    registry.fault = 503;
    const client = clientOf({ schemaRegistry: `${registry.url}, ${other.url}/` });
    expect([await client.schemaOf(1), await client.latestOf('s')]).toEqual([
      STRING,
      { id: 1, schema: STRING },
    ]);
    expect([registry.requests.length, other.requests.length]).toEqual([1, 2]);
  });

  it('needs no registry for what it has been told', async () => {
    const client = clientOf();
    const ask = () =>
      Promise.all([
        client.schemaOf(1),
        client.schemaOf(9),
        client.idOf('t', STRING, true),
        client.latestOf('s'),
      ]);
    const answers = await ask();
    await registry.close();
    expect(await ask()).toEqual(answers);
  });

  it('does not take a wrong URL for a missing schema', async () => {
    expect(await failureOf(clientOf({ schemaRegistry: `${registry.url}/wrong` }).schemaOf(1))).toMatch(
      /^REGISTRY_REFUSED .* answered 404.* Check that this is the URL of a Schema Registry/,
    );
  });

  it('asks again about an unknown id after a minute', async () => {
    const client = clientOf();
    expect(await client.schemaOf(2)).toBeUndefined();
    registry.add('t', '"int"');
    expect(await client.schemaOf(2)).toBeUndefined();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 61_000 });
    expect(await client.schemaOf(2)).toMatchObject({ text: '"int"' });
  });
});

describe('registering', () => {
  const INT = { type: 'AVRO', text: '"int"' };

  it('needs no right to write for a schema that is there', async () => {
    registry.mayRegister = false;
    expect(await clientOf().idOf('s', STRING, true)).toBe(1);
    expect(await failureOf(clientOf().idOf('t', INT, true))).toMatch(
      /^REGISTRY_REFUSED .* does not let this client register a schema in the subject "t".* set register: false/,
    );
  });

  it('explains an incompatible schema, and a missing one', async () => {
    expect(await failureOf(clientOf().idOf('s', INT, true))).toMatch(
      /^REGISTRY_REFUSED .* incompatible with the subject "s" \(409, .*cannot read "string" as "int".* Make new fields nullable/,
    );
    expect(await failureOf(clientOf().idOf('t', INT, false))).toContain(
      'does not have the job\'s schema in the subject "t"',
    );
    expect(await failureOf(clientOf().latestOf('t'))).toContain('has no subject "t"');
    expect(registry.versionsOf('t')).toEqual([]);
  });
});

describe('Confluent Cloud and contexts', () => {
  const cloudHeaders = () =>
    ['target-sr-cluster', 'confluent-identity-pool-id'].map((name) => registry.last!.headers[name]);

  it('sends the logical cluster and the identity pool, to their own registry only', async () => {
    const flags = {
      schemaRegistry: registry.url,
      registryLogicalCluster: 'lsrc-1',
      registryIdentityPool: 'pool-a',
    };
    await registriesOf(flags)({}).schemaOf(1);
    expect(cloudHeaders()).toEqual(['lsrc-1', 'pool-a']);
    const other = await startOther();
    await registriesOf(flags)({ url: other.url }).schemaOf(1);
    expect(other.last!.headers).not.toHaveProperty('target-sr-cluster');
    await registerFromSql({
      url: registry.url,
      'properties.bearer.auth.logical.cluster': 'lsrc-2',
      'bearer-auth.identity-pool-id': 'pool-b',
    });
    expect(cloudHeaders()).toEqual(['lsrc-2', 'pool-b']);
    expect(() => clientOf({ registryIdentityPool: 'a\nb' })).toThrow('are ids, such as');
  });

  it("looks an id up under the topic's subject, or the format's", async () => {
    const { registries } = new SourceSchemas(registry.registries, 'orders', 'key');
    await registries({}).schemaOf(1);
    expect(registry.last!.url).toBe('/schemas/ids/1?subject=orders-key');
    await registries({ subject: ':.eu:a b' }).schemaOf(1);
    expect(registry.last!.url).toBe('/schemas/ids/1?subject=%3A.eu%3Aa%20b');
  });

  it('looks again with no subject, unless that names a context', async () => {
    await clientOf().schemaOf(9, 'orders-value');
    expect(registry.last!.url).toBe('/schemas/ids/9');
    await clientOf().schemaOf(9, ':.eu:orders-value');
    expect(registry.last!.url).toContain('?subject=');
  });

  it("reads a reference from its owner's context", async () => {
    registry.add('part', '"int"');
    registry.add(':.eu:part', '"long"');
    const id = registry.add(':.eu:s', '"Part"', {
      references: [{ name: 'Part', subject: 'part', version: 1 }],
    });
    expect((await clientOf().schemaOf(id, ':.eu:s'))!.references).toEqual(['"long"']);
  });
});
