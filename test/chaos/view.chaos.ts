import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { expect } from 'vitest';
import { say } from '../../scripts/setup/commands.js';
import { seededRandom } from '../support/random.js';
import { scenario } from '../e2e/support/scenario.js';
import { follow, producerOf } from '../e2e/support/topics.js';
import { query } from '../support/postgres.js';
import { startPostgres } from '../support/services.js';
import { Arena, FAULT_COUNT, SEED } from './faults.js';
import { CREATE_TABLES, Shop, TABLES } from './shop.js';

const COUNT = Math.ceil(FAULT_COUNT / 4);
const EXAMPLE = readFileSync(new URL('../../examples/revenue-by-country.sql', import.meta.url), 'utf8');
const VIEW = EXAMPLE.split('INSERT INTO revenue')[1];
const FIRST_TICKS = 300;
const KEY_AND_VALUE = '%k|%s';

/** What upserts come to. No record may leave its key as it was. */
function tableOf(records: readonly string[]) {
  const revenues: Record<string, number> = {};
  for (const record of records) {
    const [key, value] = record.split('|');
    const [{ country }, { revenue }] = [JSON.parse(key), JSON.parse(value || '{}')];
    if (revenue === revenues[country]) throw new Error(`The record ${record} changes nothing.`);
    if (value) revenues[country] = revenue;
    else delete revenues[country];
  }
  return revenues;
}

scenario(
  `a view of three tables equals PostgreSQL's through ${COUNT} faults from seed ${SEED}`,
  async (rig) => {
    const database = rig.own(await startPostgres());
    await query(database, CREATE_TABLES);
    const arena = await Arena.open(rig, seededRandom(SEED), async () => {
      await catchUp();
      shop.start();
    });
    // The example as it is written, but for the names of the job and its topics.
    rig.job = join(rig.folder(), 'job.sql');
    writeFileSync(
      rig.job,
      EXAMPLE.replace("'revenue-by-country'", `'${rig.name}'`).replaceAll(
        /shop\.(public\.)?/g,
        rig.topic(''),
      ),
    );
    await rig.createTopics(
      [...TABLES, 'revenue'].map((name) => ({ topic: rig.topic(name), numPartitions: 3 })),
    );
    const shop = rig.own(
      new Shop(
        await producerOf(rig, { retry: { retries: 0 } }),
        (table) => rig.topic(table),
        seededRandom(SEED + 1),
      ),
    );
    const records = follow(rig, 'revenue', KEY_AND_VALUE);

    /** Pauses the changes, and waits until the topic has PostgreSQL's answer, which it gives. */
    async function catchUp() {
      const rows = await query(database, (await rig.within('the changes are sent', shop.pause())) + VIEW);
      const owed = Object.fromEntries(rows.map(([country, revenue]) => [country, Number(revenue)]));
      await rig
        .until("the view equals PostgreSQL's", () => isDeepStrictEqual(tableOf(records), owed))
        .catch((cause: Error) => expect(tableOf(records), cause.message).toEqual(owed));
      return owed;
    }

    shop.start(FIRST_TICKS);
    await Promise.all([arena.add(), arena.add()]);
    await arena.strike(COUNT);
    const owed = await catchUp();
    const pods = rig.livePods;
    expect(await Promise.all(pods.map((pod) => pod.stop()))).toEqual(pods.map(() => 0));
    expect(rig.pods.flatMap((pod) => pod.said(/unexpectedly/))).toEqual([]);

    const all = await rig.read('revenue', KEY_AND_VALUE);
    expect(tableOf(all)).toEqual(owed);
    expect(Object.keys(owed).length).toBeGreaterThan(10);
    const tombstones = all.filter((record) => record.endsWith('|')).length;
    say(
      `${all.length} upserts, ${tombstones} of them tombstones, come to PostgreSQL's ${Object.keys(owed).length} rows`,
    );
  },
);
