// Files beside topics in a durable job, on a real broker.
import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { produceLines } from '../support/services.js';
import { range } from '../support/values.js';
import { gstream } from './support/command.js';
import { jobFile, type Rig } from './support/rig.js';
import { scenario } from './support/scenario.js';
import { follow, gathered } from './support/topics.js';

const FLAGS = [
  ...['--commit-interval', '200ms', '--session-timeout', '10s', '--transaction-timeout', '10s'],
  ...['--max-parallelism', '2', '--http-port', '0'],
];
const CITIES = ['Oslo', 'Lima', 'Pune'];

const parsed = (lines: readonly string[]) => lines.map((line) => JSON.parse(line));
/** Six hundred to a minute. */
const saleOf = (id: number) => ({
  id,
  shop: id % 3,
  ts: new Date(Date.UTC(2025, 0) + 100 * id).toISOString(),
});
const asCsv = (ids: number[]) => ids.map((id) => `${Object.values(saleOf(id)).join(',')}\n`).join('');
const shopsCsv = (cities: string[]) => cities.map((city, shop) => `${shop},${city}\n`).join('');

function send(rig: Rig, ids: number[]) {
  const lines = ids.map((id) => JSON.stringify(saleOf(id)));
  return produceLines(rig.topic('sales'), 0, lines);
}

async function setUp(rig: Rig, topics: string[], numPartitions = 1) {
  rig.flags = FLAGS;
  await rig.createTopics(topics.map((name) => ({ topic: rig.topic(name), numPartitions })));
  const folder = rig.folder();
  mkdirSync(join(folder, 'history'));
  return folder;
}

scenario('history and then a topic are each read once through a kill, and no row is late', async (rig) => {
  const [FILES, PER_FILE, OVERLAP] = [40, 1500, 3000];
  const END = FILES * PER_FILE;
  const folder = await setUp(rig, ['sales', 'cities', 'windows']);
  rig.job = jobFile('history');
  const env = { JOB_FOLDER: folder };
  // The topic has the odd sales of the files' last five minutes, and they reach it only after the files are read.
  const isLive = (id: number) => id >= END || (id >= END - OVERLAP && id % 2 === 1);
  writeFileSync(join(folder, 'shops.csv'), `shop,city\n${shopsCsv(CITIES)}`);
  for (const part of range(0, FILES)) {
    const ids = range(part * PER_FILE, (part + 1) * PER_FILE).filter((id) => !isLive(id));
    writeFileSync(join(folder, 'history', `part-${part}.csv`), `id,shop,ts\n${asCsv(ids)}`);
  }
  const progress = async () => {
    const commits = (await rig.admin.fetchOffsets({ groupId: rig.group }).catch(() => []))
      .flatMap(({ partitions }) => partitions)
      .map(({ metadata }) => JSON.parse(metadata || '{}').files);
    return commits.find((files) => files?.identity.count === FILES);
  };

  const { brokers, redis } = rig.servers;
  const command = async (name: string, ...rest: string[]) => {
    const args = [name, rig.job, ...rest, '--brokers', brokers, '--redis', redis];
    return (await gstream(args, { env: { ...env, JOB_NAME: rig.name } })).stdout;
  };
  const status = () => command('status');
  const SLOWLY = ['--param', 'pauseMs=2000'];

  const first = rig.start(SLOWLY, env);
  await rig.until('a part of the history is committed', async () => (await progress())?.position?.file > 0);
  await rig.until('the status says so', async () => (await status()).includes('Reading files'));
  await first.kill();
  expect((await progress()).isRead).toBe(false);

  const last = join(folder, 'history', 'part-99.csv');
  writeFileSync(last, 'id,shop,ts\n');
  expect(await rig.failureOf(rig.start(['--ignore-read-files'], env))).toMatch(
    /^FILE_FAILED The file .*history has changed .* in 40 files, and has \d+ bytes in 41 files here/,
  );
  rmSync(last);

  const { file: reached } = (await progress()).position;
  const disturbed = rig.start(SLOWLY, env);
  await rig.until('it reads on', async () => (await progress()).position.file > reached);
  for (const part of range(0, FILES)) utimesSync(join(folder, 'history', `part-${part}.csv`), 0, 0);
  expect(await rig.failureOf(disturbed)).toMatch(/^FILE_FAILED Cannot read .*part-\d+\.csv: it has changed/);

  const savepoint = join(folder, 'saved');
  expect(await command('savepoint', savepoint)).toContain('Saved the job');
  const second = rig.start(['--lanes', '2', '--from-savepoint', savepoint], env);
  const [cities, windows] = [follow(rig, 'cities'), follow(rig, 'windows')];
  await gathered(rig, cities, END - OVERLAP / 2);
  expect(second.said(/resumes from .*history at line \d+/)).toHaveLength(1);
  // Long enough for the empty topic to go idle.
  await sleep(2500);
  await send(rig, range(0, END + 601).filter(isLive));
  const minutes = END / 600 + 1;
  await gathered(rig, windows, 3 * minutes);
  await gathered(rig, cities, END + 601);

  const report = await status();
  expect(report).toContain(`held by ${rig.topic('sales')}/0`);
  expect(report).not.toContain('Reading files');
  expect(await second.stop()).toBe(0);

  const rows = parsed(await rig.read('cities')).map(({ id, city }) => `${id} ${city}`);
  expect(rows.sort()).toEqual(
    range(0, END + 601)
      .map((id) => `${id} ${CITIES[id % 3]}`)
      .sort(),
  );
  const owed = range(0, minutes).flatMap((minute) =>
    range(0, 3).map((shop) => {
      const ids = range(600 * minute, 600 * (minute + 1)).filter((id) => id % 3 === shop);
      return `${shop} ${ids.length} ${ids.reduce((a, b) => a + b)}`;
    }),
  );
  const found = parsed(await rig.read('windows')).map(({ shop, sales, ids }) => `${shop} ${sales} ${ids}`);
  expect(found.sort()).toEqual(owed.sort());
  expect(rig.pods.flatMap((pod) => pod.said(/as late/))).toEqual([]);
});

scenario('in SQL, files come first, are checked at each start, and go through a savepoint', async (rig) => {
  const folder = await setUp(rig, ['sales', 'order', 'cities', 'tagged']);
  const onFile = (path: string) => `WITH ('connector' = 'filesystem', 'path' = '${path}', 'format' = 'csv')`;
  const onTopic = (name: string) =>
    `WITH ('connector' = 'kafka', 'topic' = '${rig.topic(name)}', 'format' = 'json')`;
  const useScript = (name: string, shops: string) => {
    rig.job = join(folder, `${name}.sql`);
    writeFileSync(
      rig.job,
      `CREATE TABLE history (id BIGINT, shop INT, ts STRING) ${onFile('history')};
      CREATE TABLE live (id BIGINT, shop INT, ts STRING) ${onTopic('sales')};
      CREATE TABLE shops (shop INT, city STRING, PRIMARY KEY (shop) NOT ENFORCED) ${onFile(shops)};
      CREATE TABLE tags (shop INT, tag STRING) ${onFile('tags.csv')};
      CREATE TABLE tagged (id BIGINT, tag STRING) ${onTopic('tagged')};
      CREATE TABLE ids (id BIGINT) ${onTopic('order')};
      CREATE TABLE cities (id BIGINT, city STRING) ${onTopic('cities')};
      CREATE TABLE log (id BIGINT, shop INT) PARTITIONED BY (shop) ${onFile('log')};
      CREATE VIEW sales AS SELECT * FROM history UNION ALL SELECT * FROM live;
      INSERT INTO ids SELECT id FROM sales;
      INSERT INTO log SELECT id, shop FROM sales;
      INSERT INTO tagged SELECT id, tag FROM live JOIN tags FOR SYSTEM_TIME AS OF PROCTIME() ON tags.shop = live.shop;
      INSERT INTO cities SELECT id, city FROM sales
      LEFT JOIN shops FOR SYSTEM_TIME AS OF PROCTIME() ON shops.shop = sales.shop;`,
    );
  };
  useScript(rig.name, 'shops.csv');
  writeFileSync(join(folder, 'history', 'old.csv'), asCsv(range(0, 100)));
  writeFileSync(join(folder, 'tags.csv'), '1,a\n1,b\n');
  await send(rig, range(100, 200));
  const check = async (flags: string[] = []) => {
    const { stdout, errors } = await rig.command('check', flags);
    return stdout + errors.join();
  };
  expect(await check()).toMatch(
    /^FILE_FAILED Cannot read .*shops\.csv: .* Every pod of the job needs its files/,
  );
  writeFileSync(join(folder, 'shops.csv'), shopsCsv(CITIES));

  // On the GPU, whose lanes rehearse with the topics' latest records.
  const first = rig.start(['--backend', 'gpu']);
  const [cities, tagged] = [follow(rig, 'cities'), follow(rig, 'tagged')];
  await gathered(rig, cities, 200);
  const savepoint = join(folder, 'saved');
  expect((await rig.command('savepoint', [savepoint])).errors).toEqual([]);
  expect(await first.stop()).toBe(0);

  appendFileSync(join(folder, 'shops.csv'), '3,Cork\n');
  expect(await check()).toMatch(/^FILE_FAILED The file .*shops\.csv has changed .* --ignore-read-files/);

  // Under another name, with another table, and without the history.
  const NEW_CITIES = ['Bern', 'Riga', 'Nara'];
  writeFileSync(join(folder, 'shops-2.csv'), shopsCsv(NEW_CITIES));
  useScript(`${rig.name}-2`, 'shops-2.csv');
  rmSync(join(folder, 'history'), { recursive: true });
  const [drop] = /(?<=--drop-state )[\w-]+/.exec(await check(['--from-savepoint', savepoint]))!;
  const restoring = ['--from-savepoint', savepoint, '--drop-state', drop];
  expect(await check(restoring)).toMatch(/^FILE_FAILED Cannot read .*history: .* --ignore-read-files/);
  await send(rig, range(200, 300));
  const second = rig.start([...restoring, '--ignore-read-files']);
  await gathered(rig, cities, 300);
  const tags = range(100, 300).flatMap((id) => (id % 3 === 1 ? [`${id}a`, `${id}b`] : []));
  await gathered(rig, tagged, tags.length);
  expect(await second.stop()).toBe(0);

  expect(parsed(await rig.read('order')).map(({ id }) => id)).toEqual(range(0, 300));
  expect(parsed(await rig.read('cities')).sort((a, b) => a.id - b.id)).toEqual(
    range(0, 300).map((id) => ({ id, city: (id < 200 ? CITIES : NEW_CITIES)[id % 3] })),
  );
  expect(
    parsed(await rig.read('tagged'))
      .map(({ id, tag }) => id + tag)
      .sort(),
  ).toEqual(tags);
  const logged = join(folder, 'log', 'shop=1');
  const ids = readdirSync(logged).flatMap((name) =>
    readFileSync(join(logged, name), 'utf8').trim().split('\n').map(Number),
  );
  expect(ids.sort((a, b) => a - b)).toEqual(range(0, 300).filter((id) => id % 3 === 1));
});

scenario('a scratch run reads files before a topic too', async (rig) => {
  const folder = await setUp(rig, ['sales']);
  for (const part of range(0, 5))
    writeFileSync(join(folder, 'history', `${part}.csv`), asCsv(range(10 * part, 10 * part + 10)));
  await send(rig, range(50, 100));
  rig.job = join(folder, 'job.sql');
  writeFileSync(
    rig.job,
    `CREATE TABLE live (id BIGINT) WITH ('connector' = 'kafka', 'topic' = '${rig.topic('sales')}', 'format' = 'json');
    CREATE TABLE history (id BIGINT, shop INT, ts STRING) WITH ('connector' = 'filesystem', 'path' = 'history', 'format' = 'csv');
    SELECT id FROM live UNION ALL SELECT id FROM history;`,
  );
  const { stdout } = rig.start(['--scratch']);
  expect(parsed(await gathered(rig, stdout, 100)).map(({ id }) => id)).toEqual(range(0, 100));
});

const MINUTE_LOG = (rig: Rig) => `
  CREATE TABLE sales (id BIGINT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
  WITH ('connector' = 'kafka', 'topic' = '${rig.topic('sales')}', 'format' = 'json');
  CREATE TABLE log (id BIGINT, ts TIMESTAMP(3), d STRING, d_minute STRING) PARTITIONED BY (d, d_minute) WITH (
    'connector' = 'filesystem', 'path' = 'log', 'format' = 'csv',
    'sink.partition-commit.policy.kind' = 'success-file', 'sink.partition-commit.trigger' = 'partition-time',
    'sink.partition-commit.delay' = '1 min', 'partition.time-extractor.timestamp-pattern' = '$d $d_minute:00');
  SET 'pipeline.name' = '${rig.name}';
  SET 'table.exec.source.idle-timeout' = '0';
  INSERT INTO log SELECT id, ts, DATE_FORMAT(ts, 'yyyy-MM-dd'), DATE_FORMAT(ts, 'HH:mm') FROM sales;`;

for (const isScratch of [false, true]) {
  const kind = isScratch ? 'a scratch run' : 'a job that is killed';
  scenario(`${kind} marks a folder once every partition has passed its time`, async (rig) => {
    const folder = await setUp(rig, ['sales'], 2);
    rig.job = join(folder, 'job.sql');
    writeFileSync(rig.job, MINUTE_LOG(rig));
    const sendTo = (partition: number, minutes: number[]) =>
      produceLines(
        rig.topic('sales'),
        partition,
        minutes.map((id) => JSON.stringify({ id, ts: `2025-01-01 00:0${id}:30` })),
      );
    const minutesWith = (name: string) =>
      range(0, 10).filter((minute) => {
        const path = join(folder, 'log', 'd=2025-01-01', `d_minute=00%3A0${minute}`);
        return existsSync(path) && readdirSync(path).some((file) => file.startsWith(name));
      });
    const reaches = async (written: number[], marked: number[]) => {
      await rig.until('the rows are written', () => minutesWith('part-').length >= written.length);
      await rig.until('the folders are marked', () => minutesWith('_SUCCESS').length >= marked.length);
      await sleep(1000);
      expect([minutesWith('part-'), minutesWith('_SUCCESS')]).toEqual([written, marked]);
    };

    await sendTo(0, [0, 2, 3, 4]);
    await sendTo(1, [0, 1]);
    const first = rig.start(isScratch ? ['--scratch'] : []);
    await reaches([0, 1, 2, 3, 4], [0]);
    if (!isScratch) {
      await first.kill();
      rig.start([]);
    }
    await sendTo(1, [6]);
    await reaches([0, 1, 2, 3, 4, 6], [0, 1, 2, 3]);
  });
}
