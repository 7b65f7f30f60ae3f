import { inspect } from 'node:util';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../../scripts/services/ports.js';
import { connectRedis } from '../../../src/connectors/redis/redis-store.js';
import { parseRedisUrl } from '../../../src/connectors/redis/redis-url.js';
import type { CheckpointStore } from '../../../src/ports/checkpoint-store.js';
import { startSentinel } from '../../support/sentinel.js';
import { sharedServices, startRedis, uniqueName } from '../../support/services.js';
import { eventually, expectFailure, fakeLogger, runScript } from '../connector-support.js';

const BYTES = Buffer.from([0, 255, 13, 10]);

async function open(url: string, logger = fakeLogger()) {
  const store = await connectRedis({ url, logger });
  onTestFinished(() => store.close());
  return store;
}

async function call(port: number, command: string, ...args: (string | number)[]) {
  const client = new Redis(port, '127.0.0.1');
  return client.call(command, ...args).finally(() => client.disconnect());
}

async function ownRedis(...args: string[]) {
  const redis = await startRedis(args);
  onTestFinished(() => redis.close());
  const { port } = redis.server;
  return { ...redis, port, address: `127.0.0.1:${port}` };
}

async function expectToWork(store: CheckpointStore) {
  const [scope, other] = [uniqueName('scope'), uniqueName('scope')];
  await store.write(scope, 'a', BYTES.subarray(1));
  await store.write(scope, 'b', new Uint8Array(0));
  await store.write(other, 'c', BYTES);
  expect(await Promise.all(['a', 'b', 'c'].map((name) => store.read(scope, name)))).toEqual([
    BYTES.subarray(1),
    Buffer.alloc(0),
    undefined,
  ]);
  await store.remove(scope, []);
  await store.remove(scope, [...Array.from({ length: 2500 }, (_, index) => `absent ${index}`), 'a']);
  expect(await store.list(scope)).toEqual(['b']);
  await store.clear(scope);
  expect([await store.list(scope), await store.list(other)]).toEqual([[], ['c']]);
}

async function expectCleanExit(...urls: string[]) {
  const { stdout, stderr } = await runScript(new URL('close-script.ts', import.meta.url), ...urls);
  expect(stdout.match(/has been closed/g)).toHaveLength(urls.length);
  expect(stderr).toBe('');
}

describe('addresses', () => {
  test.each([
    ['cache:7000', { kind: 'standalone', nodes: [{ host: 'cache', port: 7000 }], tls: false, db: 0 }],
    [
      'rediss://me:p%40ss@[::1]/2',
      { nodes: [{ host: '::1', port: 6379 }], tls: true, username: 'me', password: 'p@ss', db: 2 },
    ],
    [
      'redis+sentinel://:pw@a:1,b/main/3',
      { nodes: [{ port: 1 }, { port: 26379 }], master: 'main', password: 'pw', db: 3 },
    ],
    ['redis+cluster://a:1,b:2', { kind: 'cluster', nodes: [{ host: 'a' }, { host: 'b' }] }],
  ])('%s is understood', (url, target) => expect(parseRedisUrl(url)).toMatchObject(target));

  test.each([
    '',
    'http://cache',
    'redis://:secret@cache:port',
    'redis://:secret%@cache',
    'redis://me:secret',
    'redis://cache?password=secret',
    'redis://a:1,b:2',
    'redis+sentinel://:secret@a:1',
    'redis+cluster://a:1/2',
  ])('"%s" is refused', async (url) => {
    expect(inspect(await expectFailure(open(url), 'INVALID_OPTION', '--redis'))).not.toContain('secret');
  });

  test('one that nobody listens on is named', async () => {
    const address = `127.0.0.1:${await freePort()}`;
    const urls = [address, `redis+sentinel://${address}/main`, `redis+cluster://${address}`];
    await Promise.all(urls.map((url) => expectFailure(open(url), 'STORE_UNAVAILABLE', address, '--redis')));
  });
});

describe('a standalone Redis', () => {
  test('keeps objects by scope', async () => {
    const logger = fakeLogger();
    await expectToWork(await open(sharedServices().redis, logger));
    expect(logger.warn).not.toHaveBeenCalled();
  });

  test('checks the password and the database, and never tells the password', async () => {
    const { address } = await ownRedis('--requirepass', 'right-secret');
    await expectToWork(await open(`redis://:right-secret@${address}/1`));
    await expectFailure(open(address), 'STORE_REFUSED', 'password');
    await expectFailure(open(`redis://:right-secret@${address}/99`), 'STORE_REFUSED', 'database');
    const error = await expectFailure(
      open(`redis://:wrong-secret@${address}`),
      'STORE_REFUSED',
      address,
      'password',
    );
    expect(inspect(error, { depth: 9 })).not.toContain('secret');
  });

  test('fails while it is down, queues nothing, and warns only once of eviction', async () => {
    const { url, server, address } = await ownRedis('--maxmemory-policy', 'allkeys-lru');
    const logger = fakeLogger();
    const store = await open(url, logger);
    await server.kill();
    await expectFailure(store.write('scope', 'refused', BYTES), 'STORE_UNAVAILABLE', address);
    await expectFailure(store.write('scope', 'refused', BYTES), 'STORE_UNAVAILABLE', address);
    await server.restart();
    await eventually(() => store.write('scope', 'accepted', BYTES));
    expect(await store.list('scope')).toEqual(['accepted']);
    expect(logger.warn.mock.calls).toEqual([
      [{ policy: 'allkeys-lru' }, expect.stringContaining('noeviction')],
    ]);
  });

  test('that is full can still be read and emptied', async () => {
    const { url, port } = await ownRedis();
    const store = await open(url);
    await store.write('scope', 'large', Buffer.alloc(8 << 20));
    await call(port, 'config', 'set', 'maxmemory', '6mb');
    await expectFailure(store.write('scope', 'more', BYTES), 'STORE_UNAVAILABLE', 'is full', 'maxmemory');
    expect(await (await open(url)).list('scope')).toEqual(['large']);
    expect((await store.read('scope', 'large'))?.length).toBe(8 << 20);
    await store.remove('scope', ['large']);
    await eventually(() => store.write('scope', 'more', BYTES));
  });

  test('that is a replica says so', async () => {
    const { url } = await ownRedis('--replicaof', '127.0.0.1', String(await freePort()));
    await expectFailure(
      (await open(url)).write('scope', 'a', BYTES),
      'STORE_UNAVAILABLE',
      'read-only replica',
    );
  });

  test('lets the process end after close, and prints nothing', async () => {
    const { url, address } = await ownRedis();
    await expectCleanExit(url, `redis://:needless@${address}`);
  });
});

test('Sentinel leads to the new master after a failover', async () => {
  const master = await ownRedis('--repl-diskless-sync-delay', '0');
  const replica = await ownRedis('--replicaof', '127.0.0.1', String(master.port));
  await eventually(async () => expect(await call(replica.port, 'info')).toContain('master_link_status:up'));
  const sentinel = await startSentinel(master.port);
  onTestFinished(sentinel.close);

  const url = `${sentinel.url}/1`;
  const store = await open(url);
  await expectToWork(store);
  await expectCleanExit(url);
  await store.write('scope', 'before', BYTES);
  // Replication is asynchronous, and a failover loses what the replica lacks.
  const offsetOf = async (port: number) =>
    Number(/master_repl_offset:(\d+)/.exec(String(await call(port, 'info')))?.[1]);
  const written = await offsetOf(master.port);
  await eventually(async () => expect(await offsetOf(replica.port)).toBeGreaterThanOrEqual(written));
  await eventually(() => call(sentinel.server.port, 'sentinel', 'failover', 'main'));
  await eventually(() => expect(sentinel.server.output).toContain('+promoted-slave'));
  await master.server.kill();
  await eventually(() => store.write('scope', 'after', BYTES));
  expect((await store.list('scope')).sort()).toEqual(['after', 'before']);
});

test('a Cluster spreads the scopes, and is used again after a node restarts', async () => {
  const busPorts = [await freePort(), await freePort()];
  const nodes = await Promise.all(
    busPorts.map((busPort) => ownRedis('--cluster-enabled', 'yes', '--cluster-port', String(busPort))),
  );
  await call(nodes[0].port, 'cluster', 'addslotsrange', 0, 8191);
  await call(nodes[1].port, 'cluster', 'addslotsrange', 8192, 16383);
  await call(nodes[0].port, 'cluster', 'meet', '127.0.0.1', nodes[1].port, busPorts[1]);
  await call(nodes[1].port, 'config', 'set', 'maxmemory-policy', 'allkeys-lfu');
  for (const { port } of nodes) {
    await eventually(async () => expect(await call(port, 'cluster', 'info')).toContain('cluster_state:ok'));
  }

  const url = `redis+cluster://${nodes[0].address}`;
  const logger = fakeLogger();
  const store = await open(url, logger);
  const writeMany = () => Promise.all([...'abcdefgh'].map((scope) => store.write(scope, 'name', BYTES)));
  await writeMany();
  for (const { port } of nodes) expect(await call(port, 'dbsize')).toBeGreaterThan(0);
  expect(logger.warn).toHaveBeenCalledOnce();
  await expectToWork(store);

  // The client learns of the move only from the answer to a write, which it must then send again whole.
  const slot = Number(await call(nodes[0].port, 'cluster', 'keyslot', 'gstream:moved'));
  const heir = nodes[slot < 8192 ? 1 : 0];
  const heirId = String(await call(heir.port, 'cluster', 'myid'));
  for (const { port } of nodes) await call(port, 'cluster', 'setslot', slot, 'node', heirId);
  await call(heir.port, 'cluster', 'bumpepoch');
  await store.write('moved', 'name', BYTES);
  expect(await store.read('moved', 'name')).toEqual(BYTES);
  expect(await call(heir.port, 'exists', 'gstream:moved')).toBe(1);

  await expectCleanExit(url);
  await expectFailure(
    open(nodes[0].url).then((plain) => Promise.all([...'abcdefgh'].map((scope) => plain.list(scope)))),
    'STORE_REFUSED',
    'redis+cluster://',
  );

  await nodes[1].server.kill();
  await expectFailure(writeMany(), 'STORE_UNAVAILABLE');
  await nodes[1].server.restart();
  await eventually(writeMany);
});
