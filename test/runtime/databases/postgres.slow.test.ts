import { chmodSync, chownSync, writeFileSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { postgresAddress } from '../../../src/connectors/postgres/address.js';
import { openWriter } from '../../../src/connectors/postgres/writer.js';
import { Secret } from '../../../src/connectors/secret.js';
import { packValues } from '../../../src/data/records.js';
import { t } from '../../../src/index.js';
import { Counters } from '../../../src/monitoring/counters.js';
import { toMessages } from '../../../src/ports/records.js';
import { DatabaseSink, databaseSinksOf } from '../../../src/runtime/databases/database-sink.js';
import { StagedPartition } from '../../../src/runtime/databases/staged-partition.js';
import { planJob } from '../../../src/topology/planner/planner.js';
import { planSql } from '../../sql/support.js';
import { makeCertificates } from '../../support/certificates.js';
import { query } from '../../support/postgres.js';
import { startPostgres, type LocalPostgres } from '../../support/services.js';
import { eventually, fakeLogger } from '../../connectors/connector-support.js';
import { scratchPath } from '../../connectors/file/scratch.js';
import { failureOf } from '../../support/values.js';
import { DEAD_LETTERS, fileTable, runOnFiles } from './support.js';

let db: LocalPostgres;
beforeAll(async () => void (db = await startPostgres()));
afterAll(() => db.close());

const sql = (text: string) => query(db, text);

function jdbc(name: string, columns: string, options: Record<string, string> = {}) {
  const { url, username, password } = db;
  const all = {
    connector: 'jdbc',
    url: `jdbc:${url.replace('postgres:', 'postgresql:')}`,
    'table-name': name,
    username,
    password,
    ...options,
  };
  const pairs = Object.entries(all)
    .filter(([, value]) => value !== '')
    .map(([key, value]) => `'${key}' = '${value.replaceAll("'", "''")}'`);
  return `CREATE TABLE db (${columns}) WITH (${pairs.join(', ')});`;
}

const copyInto = (name: string, columns: string, key = '', options = {}) =>
  `${fileTable('input', columns)} ${jdbc(name, columns + (key && `, PRIMARY KEY (${key}) NOT ENFORCED`), options)} INSERT INTO db SELECT * FROM input;`;

describe.each(['cpu', 'gpu'] as const)('on the %s', (backend) => {
  test('every type survives the CREATE TABLE that is offered, a write and a lookup', async () => {
    const columns = `id BIGINT, \`isOn\` BOOLEAN, small INT, single FLOAT, wide DOUBLE, money DECIMAL(38, 10), words STRING, raw_bytes BYTES,
      local_time TIMESTAMP(3), instant TIMESTAMP_LTZ(3), birthday DATE, tags ARRAY<STRING>, counts MAP<STRING, BIGINT>,
      nested ROW<a INT, b ROW<c STRING>>, grid ARRAY<ARRAY<INT>>`;
    const input = [
      `{"id":9223372036854775807,"isOn":true,"small":-2147483648,"single":0.1,"wide":1.7976931348623157e308,"money":1234567890123456789012345678.0123456789,"words":"it's \\"é\\"\\n\\\\ 😀 $1","raw_bytes":"${Buffer.alloc(100, 255).toString('base64')}","local_time":"0001-01-01 00:00:00.001","instant":"9999-12-31 23:59:59.999Z","birthday":"1900-02-28","tags":["a,b",null,"{}"],"counts":{"k":9007199254740993},"nested":{"a":1,"b":null},"grid":[[1],[2,3]]}`,
      '{"id":1,"wide":"NaN","single":"-Infinity","words":"","tags":[]}',
      '{"id":2}',
    ];
    await sql(
      "ALTER DATABASE postgres SET TimeZone = 'Europe/Amsterdam'; ALTER DATABASE postgres SET DateStyle = 'German'",
    );
    const name = `types_${backend}`;
    const write = () => runOnFiles(copyInto(name, columns, 'id'), { input }, { backend });
    const failure = await failureOf(write());
    expect(failure).toMatch(/^DATABASE_REFUSED The table "types_\w+" .* does not exist/);
    await sql(/CREATE TABLE.*/.exec(failure)![0]);
    await write();
    expect(
      await sql(`SELECT extract(epoch FROM instant)::text, length(raw_bytes) FROM ${name} WHERE id > 2`),
    ).toEqual([['253402300799.999000', 100]]);

    const tables = `${fileTable('input', columns)} ${fileTable('results', columns)} ${jdbc(name, columns)}`;
    const copied = await runOnFiles(`${tables} INSERT INTO results SELECT * FROM input;`, { input });
    const otherKeys = ['money', 'words', 'raw_bytes', 'local_time', 'instant', 'birthday'];
    for (const key of ['id', ...(backend === 'cpu' ? otherKeys : [])]) {
      const script = `${tables} INSERT INTO results SELECT db.* FROM input JOIN db FOR SYSTEM_TIME AS OF PROCTIME() ON db.${key} = input.${key};`;
      const { lines } = await runOnFiles(script, { input }, { backend });
      expect(lines, key).toEqual(copied.lines.slice(0, { id: 3, words: 2 }[key] ?? 1));
    }
  });
});

test('names and values that look like SQL stay names and values', async () => {
  await sql(
    `CREATE SCHEMA "My Shop"; CREATE TABLE "My Shop"."a""; DROP TABLE x; --" ("b""); --" text PRIMARY KEY, userid int)`,
  );
  const script = copyInto('"My Shop"."a""; DROP TABLE x; --"', '`b"); --` STRING, `userId` INT', '`b"); --`');
  await runOnFiles(script, { input: [{ 'b"); --': "'); DROP TABLE x; --", userId: 7 }] });
  expect(await sql('SELECT * FROM "My Shop"."a""; DROP TABLE x; --"')).toEqual([["'); DROP TABLE x; --", 7]]);
  expect(await sql('SELECT * FROM "My Shop".gstream_offsets')).toEqual([]);
});

test('a refused row is a bad record, and its neighbours are written', async () => {
  await sql(`CREATE TABLE parents (id int PRIMARY KEY); INSERT INTO parents VALUES (1);
    CREATE TABLE picky (id int PRIMARY KEY, code varchar(3) CHECK (code <> 'no'), doc jsonb, parent int REFERENCES parents DEFERRABLE INITIALLY DEFERRED)`);
  const input = [
    { id: 1, code: 'ok', doc: '{"a": 1}' },
    { id: 1, code: 'long' },
    { id: 2, code: 'no' },
    { id: 3, code: '\0' },
    { id: 2 ** 31 },
    { id: 4, doc: '{' },
    { id: 5, parent: 2 },
    { id: 6, parent: 1 },
  ];
  const script = copyInto('picky', 'id BIGINT, code STRING, doc STRING, parent INT', 'id');
  expect(await failureOf(runOnFiles(script, { input }))).toMatch(
    /^BAD_RECORD .*row 2: PostgreSQL table postgres.picky refused the row: value too long/,
  );
  expect(await sql('SELECT * FROM picky')).toEqual([]);

  const { dead } = await runOnFiles(DEAD_LETTERS + script, { input });
  expect(dead.map(({ row }) => row)).toEqual([2, 3, 4, 5, 6, 7]);
  expect(JSON.parse(dead[1].value)).toMatchObject({ id: 2, code: 'no' });
  expect(await sql('SELECT * FROM picky ORDER BY id')).toEqual([
    [1, 'ok', { a: 1 }, null],
    [6, null, null, 1],
  ]);
});

test('an updating result upserts, and deletes the rows that leave it', async () => {
  await sql(
    "CREATE TABLE totals (k text PRIMARY KEY, n bigint); INSERT INTO totals VALUES ('a', 0), ('b', 0), ('other', 9)",
  );
  const tables =
    fileTable('input', 'k STRING') + jdbc('totals', 'k STRING, n BIGINT, PRIMARY KEY (k) NOT ENFORCED');
  // Enough for several batches, so that "a" is written before it is deleted.
  const input = [
    { k: 'a' },
    { k: 'b' },
    ...Array(300).fill({ k: 'c', padding: 'x'.repeat(150_000) }),
    { k: 'a' },
  ];
  await runOnFiles(
    `${tables} INSERT INTO db SELECT k, COUNT(*) FROM input GROUP BY k HAVING COUNT(*) <> 2;`,
    { input },
  );
  expect(await sql('SELECT k, n::int FROM totals ORDER BY k')).toEqual([
    ['b', 1],
    ['c', 300],
    ['other', 9],
  ]);
});

test.each([
  [
    'id INT, absent STRING',
    '',
    {},
    /has no column "absent", only id, at, n\..*ALTER TABLE public.fixed ADD COLUMN absent text;/,
  ],
  ['id INT', 'id', {}, /no unique index.*ALTER TABLE public.fixed ADD UNIQUE \(id\);/],
  ['`at` INT', '', {}, /has the column at as date, which does not suit the job's int32/],
  ['n DOUBLE', '', {}, /has the column n as integer, which does not suit/],
  [
    'id INT',
    '',
    { password: 'hunter2' },
    /refused the login \(password authentication failed for user "postgres"\)/,
  ],
  ['id INT', '', { password: '' }, /refused the login/],
  ['id INT', '', { username: 'visitor', password: 'hunter2' }, /permission denied for table fixed/],
  [
    'id INT',
    '',
    { username: 'writer', password: 'hunter2' },
    /Create it, and grant .*CREATE TABLE locked.gstream_offsets/,
  ],
])(
  'a table that does not fit (%s, key %s, %o) is refused before any row',
  async (columns, key, options: Record<string, string>, message) => {
    await sql(`CREATE TABLE IF NOT EXISTS fixed (id int, at date, n int); CREATE SCHEMA IF NOT EXISTS locked; CREATE TABLE IF NOT EXISTS locked.fixed (id int);
    DO $$ BEGIN CREATE USER visitor PASSWORD 'hunter2'; CREATE USER writer PASSWORD 'hunter2'; EXCEPTION WHEN duplicate_object THEN END $$;
    GRANT USAGE ON SCHEMA locked TO writer; GRANT INSERT ON locked.fixed TO writer`);
    const name = options.username === 'writer' ? 'locked.fixed' : 'fixed';
    const failure = await failureOf(
      runOnFiles(copyInto(name, columns, key, options), { input: [{ id: 1 }] }),
    );
    expect(failure).toMatch(/^DATABASE_REFUSED/);
    expect(failure).toMatch(message);
    expect(failure).not.toContain('hunter2');
  },
);

test('a lookup finds every match, and none for a key that the column cannot hold', async () => {
  const uuid = '00000000-0000-0000-0000-000000000001';
  await sql(`CREATE TABLE dims (u uuid, n int, price numeric(5, 1), code varchar(2), at timestamp);
    INSERT INTO dims VALUES ('${uuid}', 1, 1.5, 'ab', NULL), ('${uuid}', 2, 2.0, 'cd', NULL), (NULL, 3, NULL, NULL, 'infinity')`);
  const input = [
    { id: 1, u: uuid, n: 1, price: 1.5, code: 'ab' },
    { id: 2, u: 'nonsense', n: 2 ** 40, price: 1.54, code: 'abc' },
    { id: 3, n: 3 },
  ];
  const pairs = async (type: string, on: string) => {
    const { rows, dead } = await runOnFiles(
      `${DEAD_LETTERS} ${fileTable('input', 'id INT, u STRING, n BIGINT, price DECIMAL(5, 2), code STRING, p AS PROCTIME()')} ${fileTable('results', 'id INT, n BIGINT')}
      ${jdbc('dims', 'u STRING, n BIGINT, price DECIMAL(5, 2), code STRING, `at` TIMESTAMP(3)')}
      INSERT INTO results SELECT i.id, d.n FROM input i ${type} JOIN db FOR SYSTEM_TIME AS OF i.p AS d ${on};`,
      { input },
    );
    return [...rows.map(({ id, n }) => `${id}-${n}`).sort(), ...dead.map(({ reason }) => reason)].join(' ');
  };
  expect(await pairs('', 'USING (u)')).toBe('1-1 1-2');
  expect(await pairs('LEFT', 'ON d.u = i.u AND d.n > i.n')).toBe('1-2 2-null 3-null');
  expect(await pairs('LEFT', "ON d.u = i.u AND d.code = 'zz'")).toBe('1-null 2-null 3-null');
  expect(await pairs('LEFT', 'ON d.u = i.u WHERE d.n IS NULL')).toBe('2-null 3-null');
  expect(await pairs('', 'ON d.price = i.price')).toBe('1-1');
  expect(await pairs('', 'ON d.code = i.code')).toBe('1-1');
  expect(await pairs('', 'ON d.n = i.n')).toBe(
    '1-1 its row in PostgreSQL table postgres.dims cannot be read: field "at" is not a valid timestamp: "infinity"',
  );
});

test('a job on files waits through a crash of the database, and writes each row once', async () => {
  await sql(`CREATE TABLE appended (id int);
    CREATE FUNCTION wait_for_lock() RETURNS trigger AS $$ BEGIN IF NEW.id = 15000 AND NOT EXISTS (SELECT FROM parked) THEN PERFORM pg_sleep(60); END IF; RETURN NEW; END $$ LANGUAGE plpgsql;
    CREATE TABLE parked (); CREATE TRIGGER waits BEFORE INSERT ON appended FOR EACH ROW EXECUTE FUNCTION wait_for_lock()`);
  const logger = fakeLogger();
  const passwordFile = scratchPath('password');
  writeFileSync(passwordFile, `${db.password}\n`);
  const input = Array.from({ length: 25_000 }, (_, id) => ({ id }));
  const running = runOnFiles(
    copyInto('appended', 'id INT', '', { password: '' }),
    { input },
    { logger, flags: { postgresPasswordFile: passwordFile } },
  );
  await eventually(async () =>
    expect(await sql("SELECT FROM pg_stat_activity WHERE wait_event = 'PgSleep'")).toHaveLength(1),
  );
  await sql('INSERT INTO parked DEFAULT VALUES');
  await db.server.restart();
  await running;
  expect(await sql('SELECT count(*)::int, count(DISTINCT id)::int FROM appended')).toEqual([
    [25_000, 25_000],
  ]);
  expect(logger.warn).toHaveBeenCalledWith({ code: 'DATABASE_UNAVAILABLE' }, expect.any(String));
});

function addressOf({ url, username, password }: LocalPostgres, table: string, parameters = '') {
  return postgresAddress(
    { url: url + parameters, table, username, password: Secret.of('test', password) },
    (_, message) => expect.fail(message),
  );
}
const SHAPE = { rowType: t.row({ id: t.int32 }).definition, key: [] };

test('of two writers with the same batch, one is fenced', async () => {
  await sql('CREATE TABLE fenced (id int CHECK (id > 0))');
  const writers = await Promise.all([0, 1].map(() => openWriter(addressOf(db, 'fenced'), SHAPE, {})));
  onTestFinished(async () => void (await Promise.all(writers.map((writer) => writer.close()))));
  await Promise.all(writers.map((writer) => writer.prepare().then(() => writer.beginStream('s', 5))));
  const rows = [1, 0].map((id, at) => ({ offset: 5 + at, key: null, value: Buffer.from(`{"id":${id}}`) }));
  const outcomes = await Promise.all(
    writers.map((writer) => failureOf(writer.write({ stream: 's', from: 5, to: 8, rows }, () => undefined))),
  );
  expect(outcomes.map((text) => text.split(' ')[0]).sort()).toEqual(['FENCED', 'no']);
  expect(await sql('SELECT * FROM fenced')).toEqual([[1]]);
  expect(await writers[0].storedOffset('s')).toEqual({
    offset: 8,
    refusals: [{ offset: 6, reason: expect.stringContaining('check') }],
  });
});

test('a crash between the two commits leaves the dead letters owed, and writes no row again', async () => {
  await sql('CREATE TABLE owed (id int CHECK (id > 0))');
  const plan = planJob(planSql(`${DEAD_LETTERS} ${copyInto('owed', 'id INT')}`));
  const sink = new DatabaseSink({ plan, metrics: new Counters() } as never, databaseSinksOf(plan)[0]);
  onTestFinished(() => sink.writer.close());
  const ids = [1, -2, 3, -4, 5];
  const facts = { topic: 'staged', partition: 0, topicId: 'a', start: 0, stable: 5, highWatermark: 5 };
  /** Opens the partition as a new lane would, and gives the ids of the dead letters of each fetch. */
  const deliver = async (committed: number, ...ends: number[]) => {
    const partition = await StagedPartition.open(
      sink,
      { ...facts, committed },
      { skipLostRecords: false },
      fakeLogger(),
    );
    const letters: number[][] = [];
    for (const nextOffset of ends) {
      const { offset } = partition;
      const values = packValues(ids.slice(offset, nextOffset).map((id) => Buffer.from(`{"id":${id}}`)));
      const records = { ...values, offsetAt: (index: number) => offset + index, keyAt: () => null };
      const outputs = await partition.deliver({ ...facts, records, nextOffset } as never);
      const lines = outputs
        .flatMap((output) => toMessages(output.records))
        .map(({ value }) => JSON.parse(String(value)));
      letters.push(lines.map(({ value }) => JSON.parse(value).id));
    }
    return letters;
  };
  expect(await deliver(0, 4)).toEqual([[-2, -4]]);
  expect(await deliver(0, 2)).toEqual([[-2]]);
  expect(await deliver(2, 5, 5)).toEqual([[-4], []]);
  expect(await sql('SELECT id FROM owed ORDER BY id')).toEqual([[1], [3], [5]]);
});

test('an aggregate of an aggregate deletes the groups that empty', async () => {
  await sql('CREATE TABLE spread (n bigint PRIMARY KEY, keys bigint)');
  const tables =
    fileTable('input', 'k STRING') + jdbc('spread', 'n BIGINT, keys BIGINT, PRIMARY KEY (n) NOT ENFORCED');
  const input = [{ k: 'a' }, ...Array(300).fill({ k: 'c', padding: 'x'.repeat(150_000) }), { k: 'a' }];
  await runOnFiles(
    `${tables} INSERT INTO db SELECT n, COUNT(*) FROM (SELECT COUNT(*) AS n FROM input GROUP BY k) GROUP BY n;`,
    { input },
  );
  expect(await sql('SELECT n::int, keys::int FROM spread ORDER BY n')).toEqual([
    [2, 1],
    [300, 1],
  ]);
});

test('TLS is used where it is offered, and checked as sslmode says', async () => {
  const certificates = await makeCertificates();
  onTestFinished(certificates.remove);
  const key = certificates.path('server.key');
  chmodSync(dirname(key), 0o755);
  chmodSync(key, 0o600);
  if (process.getuid!() === 0) chownSync(key, 65_534, 65_534);
  const secured = await startPostgres({
    ssl: 'on',
    ssl_cert_file: certificates.path('server.crt'),
    ssl_key_file: key,
  });
  onTestFinished(secured.close);
  await query(secured, 'CREATE TABLE t (id int)');
  const attempt = async (server: LocalPostgres, parameters: string, ca?: string) => {
    const writer = await openWriter(addressOf(server, 't', parameters), SHAPE, {
      tls: { ca: ca ? certificates.file(ca) : undefined },
    });
    const isEncrypted = await query(
      server,
      "SELECT ssl FROM pg_stat_ssl JOIN pg_stat_activity USING (pid) WHERE application_name = 'gstream' ORDER BY backend_start DESC",
    );
    await writer.close();
    return isEncrypted[0][0];
  };
  expect(await attempt(secured, '')).toBe(true);
  expect(await attempt(secured, '?sslmode=disable')).toBe(false);
  expect(await attempt(secured, '', 'ca.crt')).toBe(true);
  expect(await attempt(secured, `?ssl=true&sslrootcert=${certificates.path('ca.crt')}`)).toBe(true);
  expect(await failureOf(attempt(secured, '?sslmode=verify-full'))).toMatch(
    /^DATABASE_REFUSED .*not trusted.*--postgres-ca-file/,
  );
  expect(await failureOf(attempt(secured, '', 'stranger.crt'))).toMatch(/not trusted/);
  expect(await failureOf(attempt(db, '?sslmode=require'))).toMatch(/does not offer TLS/);
});
