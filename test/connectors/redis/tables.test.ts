import { Cluster, Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { freePort } from '../../../scripts/services/ports.js';
import { redisAddress } from '../../../src/connectors/redis/table-address.js';
import { openWriter } from '../../../src/connectors/redis/table-writer.js';
import { t } from '../../../src/index.js';
import { sharedServices, startRedis, uniqueName } from '../../support/services.js';
import { eventually } from '../connector-support.js';
import { DEAD_LETTERS, fileTable, runOnFiles } from '../../runtime/databases/support.js';

function connect(url = sharedServices().redis) {
  const client = new Redis(url);
  onTestFinished(() => client.disconnect());
  return client;
}

function redisTable(prefix: string, columns: string, more = '', url = sharedServices().redis) {
  return `CREATE TABLE db (${columns} NOT ENFORCED) WITH ('connector' = 'redis', 'url' = '${url}', 'key-prefix' = '${prefix}'${more});`;
}

test.each(['hash', 'json'])('rows are written as %s by their key, and looked up again', async (valueType) => {
  const prefix = `${uniqueName('rows')}:`;
  const columns =
    'a STRING, b STRING, big BIGINT, price DECIMAL(30, 2), tags ARRAY<STRING>, born DATE, seen TIMESTAMP_LTZ(3), blob BYTES, flag BOOLEAN';
  const tables = `${fileTable('input', columns)} ${fileTable('results', columns)}
    ${redisTable(prefix, `${columns}, PRIMARY KEY (a, b)`, `, 'value-type' = '${valueType}', 'ttl' = '1 h'`)}`;
  const input = [
    '{"a":"x:y","b":"z","big":9007199254740993,"price":1234567890123456789012345678.90,"tags":["é"],"born":"2000-02-29","seen":"2026-03-01 10:00:00.123Z","blob":"AP8=","flag":true}',
    '{"a":"x","b":"y:z"}',
  ];
  const client = connect();
  await client.hset(`${prefix}x:y\\:z`, 'big', 1);
  await runOnFiles(`${tables} INSERT INTO db SELECT * FROM input;`, { input });
  expect((await client.keys(`${prefix}*`)).sort()).toEqual([`${prefix}x:y\\:z`, `${prefix}x\\:y:z`]);
  expect(await client.ttl(`${prefix}x\\:y:z`)).toBeGreaterThan(3000);
  if (valueType === 'json') expect(await client.get(`${prefix}x\\:y:z`)).toContain('"big":9007199254740993,');
  else {
    expect(await client.hgetall(`${prefix}x:y\\:z`)).toEqual({ a: 'x', b: 'y:z' });
    expect(await client.hmget(`${prefix}x\\:y:z`, 'big', 'tags', 'born')).toEqual([
      '9007199254740993',
      '["é"]',
      '2000-02-29',
    ]);
  }
  const copied = await runOnFiles(`${tables} INSERT INTO results SELECT * FROM input;`, { input });
  const found = await runOnFiles(
    `${tables} INSERT INTO results SELECT db.* FROM input i JOIN db FOR SYSTEM_TIME AS OF PROCTIME() ON db.b = i.b AND db.a = i.a;`,
    { input: [...input, { a: 'no', b: 'such' }] },
  );
  expect(found.lines).toEqual(copied.lines);
});

test("a TypeScript job looks up another program's values, and an unreadable one is a bad record", async () => {
  const prefix = `${uniqueName('users')}:`;
  const values = ['{"name": "Ada"}', ' {} ', 'plain', '{"age": "old"}', '{"id": 5, "age": 30}'];
  const client = connect();
  await client.mset(Object.fromEntries(values.map((value, at) => [prefix + (at + 1), value])));
  await client.rpush(`${prefix}6`, 'x');
  const job = `import { file, job, json, redis, t } from 'gstream-gpu';
    export default job('users', (env) => {
      const at = (name) => env.param('folder') + '/' + name;
      const User = t.row({ id: t.int32, name: t.string.nullable(), age: t.int32.nullable() });
      const users = env.table(redis({ url: '${sharedServices().redis}', prefix: '${prefix}', valueType: 'json' }, User), { key: ['id'] });
      env.deadLetters(file(at('dead')));
      env.from(file(at('input'), json(t.row({ id: t.int64 })))).enrich(users, { on: { id: 'id' }, asOf: 'latest', type: 'left' }).to(file(at('results')));
    });`;
  const input = [1, 2, 3, 4, 5, 6, 7, 2 ** 32 + 1].map((id) => ({ id }));
  const { rows, dead } = await runOnFiles(job, { input }, { name: 'job.ts' });
  expect(rows.map(({ right }) => right)).toEqual([
    { id: 1, name: 'Ada', age: null },
    { id: 2, name: null, age: null },
    { id: 5, name: null, age: 30 },
    null,
    null,
  ]);
  expect(dead.map(({ line, reason }) => `${line} ${reason.split('read: ')[1]}`)).toEqual([
    '3 its value is not a JSON object',
    '4 field "age" is not a valid int32: "old"',
    '6 its key holds no string',
  ]);
});

test("a row may not replace a key of the job's own, and a wrong password is not shown", async () => {
  const redis = await startRedis(['--requirepass', 'hunter2']);
  onTestFinished(() => redis.close());
  const script = (password: string) =>
    `${DEAD_LETTERS} ${fileTable('input', 'k STRING')} ${redisTable('', 'k STRING, PRIMARY KEY (k)', `, 'username' = 'job', 'password' = '${password}'`, redis.url)} INSERT INTO db SELECT * FROM input;`;
  const commands = ['eval', 'ping', 'set', 'del', 'pexpire', 'hset', 'hsetnx', 'hget', 'hmget'].map(
    (name) => `+${name}`,
  );
  const admin = connect(redis.url.replace('//', '//:hunter2@'));
  await admin.call('acl', 'setuser', 'job', 'on', '>hunter2', '~*', ...commands);
  const input = [{ k: 'gstream:state' }, { k: 'mine' }];
  expect((await runOnFiles(script('hunter2'), { input })).dead).toMatchObject([{ row: 1 }]);
  expect(await admin.keys('*')).toEqual(['mine']);
  const error = await runOnFiles(script('hunter3'), { input }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code: 'DATABASE_REFUSED', message: expect.not.stringContaining('hunter') });
});

async function expectToFollowOffsets(url: string, client: Redis | Cluster) {
  const [prefix, stream] = [`${uniqueName('n')}:`, uniqueName('stream')];
  const options = {
    url,
    prefix,
    valueType: 'json',
    ttlMs: undefined,
    username: undefined,
    password: undefined,
  } as const;
  const shape = { rowType: t.row({ id: t.int32 }).definition, key: ['id'] };
  const writer = await openWriter(
    redisAddress(options, (_, message) => expect.fail(message)),
    shape,
    {},
  );
  onTestFinished(() => writer.close());
  const row = (id: number, offset: number, isLive = true) => {
    const key = Buffer.from(`{"id":${id}}`);
    return { offset, key, value: isLive ? key : null };
  };
  await writer.beginStream(stream, 0);
  const rows = [...Array.from({ length: 1100 }, (_, id) => row(id, id)), row(1, 1100, false)];
  await writer.write({ stream, from: 0, to: 1105, rows }, expect.fail);
  await expect(
    writer.write({ stream, from: 0, to: 2, rows: rows.slice(0, 2) }, expect.fail),
  ).rejects.toMatchObject({ code: 'FENCED' });
  expect(await Promise.all([0, 1, 1099].map((id) => client.get(prefix + id)))).toEqual([
    '{"id":0}',
    null,
    '{"id":1099}',
  ]);
  expect(await writer.storedOffset(stream)).toEqual({ offset: 1105, refusals: [] });
}

test('a batch that does not follow the stored offset changes nothing', () =>
  expectToFollowOffsets(sharedServices().redis, connect()));

test('the same holds in a cluster', async () => {
  const node = await startRedis([
    '--cluster-enabled',
    'yes',
    '--cluster-port',
    String(await freePort()),
    '--cluster-announce-ip',
    '127.0.0.1',
  ]);
  onTestFinished(() => node.close());
  const admin = connect(node.url);
  await admin.call('cluster', 'addslotsrange', 0, 16_383);
  await eventually(async () => expect(await admin.call('cluster', 'info')).toContain('cluster_state:ok'));
  await expectToFollowOffsets(node.url.replace('redis:', 'redis+cluster:'), admin);
});
