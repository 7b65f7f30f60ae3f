// Ways in which a job could lose records without a word, each on a real broker and at the defaults.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { produceLines } from '../support/services.js';
import { range } from '../support/values.js';
import type { Rig } from './support/rig.js';
import { scenario } from './support/scenario.js';

const COPY = 'SELECT id FROM input';
const COUNTS = `SELECT COUNT(*) FROM TABLE(TUMBLE(TABLE input, DESCRIPTOR(ts), INTERVAL '1' SECOND))
  GROUP BY window_start, window_end`;

const table = (topic: string) => `WITH ('connector' = 'kafka', 'topic' = '${topic}', 'format' = 'json')`;

/** Writes a script that is named after its file, in a folder of its own, and makes it the rig's job. */
function useScript(rig: Rig, query: string, sink = 'out'): void {
  rig.job = join(rig.folder(), `${rig.name}.sql`);
  writeFileSync(
    rig.job,
    `CREATE TABLE input (id BIGINT, ts TIMESTAMP_LTZ(3), WATERMARK FOR ts AS ts) ${table(rig.topic('in'))};
     CREATE TABLE results (n BIGINT) ${table(rig.topic(sink))};
     INSERT INTO results ${query};`,
  );
}

function createTopics(rig: Rig, partitions: number): Promise<void> {
  const sinks = ['out', 'other'].map((name) => ({ topic: rig.topic(name), numPartitions: 1 }));
  return rig.createTopics([...sinks, { topic: rig.topic('in'), numPartitions: partitions }]);
}

/** Ten rows to a second of event time. */
function send(rig: Rig, partition: number, ids: readonly number[]) {
  const lines = ids.map((id) => JSON.stringify({ id, ts: new Date(Date.UTC(2025, 0) + 100 * id) }));
  return produceLines(rig.topic('in'), partition, lines);
}

async function numbers(rig: Rig, topic = 'out'): Promise<number[]> {
  return (await rig.read(topic)).map((line) => JSON.parse(line).n).sort((a, b) => a - b);
}

function untilWritten(rig: Rig, count: number): Promise<void> {
  return rig.until(`${count} rows are out`, async () => (await numbers(rig)).length >= count || sleep(500));
}

scenario('producers that pause, and send their backlogs one by one, lose no row on two pods', async (rig) => {
  await createTopics(rig, 4);
  useScript(rig, COUNTS);
  rig.flags = [...rig.flags, '--session-timeout', '10s'];
  const pods = [rig.start(), rig.start()];
  await rig.until('both have tasks', () => pods.every((pod) => pod.assignments.length > 0));
  await Promise.all(range(0, 4).map((partition) => send(rig, partition, range(0, 51))));
  await untilWritten(rig, 5);
  await sleep(15_000);
  await Promise.all(range(0, 4).map((at) => sleep(2000 * at).then(() => send(rig, at, range(51, 201)))));
  await untilWritten(rig, 20);
  expect(await numbers(rig)).toEqual(Array(20).fill(40));
  expect(pods.flatMap((pod) => pod.said(/as late|different plans/))).toEqual([]);
});

scenario('a topic that is made again stops the job, which can then read all of it', async (rig) => {
  await createTopics(rig, 1);
  useScript(rig, COPY);
  await send(rig, 0, range(0, 1000));
  const first = rig.start();
  await untilWritten(rig, 1000);
  await first.stop();
  const topic = rig.topic('in');
  await rig.admin.deleteTopics({ topics: [topic] });
  await rig.until('it is made again', () =>
    rig.admin.createTopics({ topics: [{ topic }], waitForLeaders: false }),
  );
  await send(rig, 0, range(1000, 2500));

  expect(await rig.failureOf(rig.start())).toMatch(
    /^OFFSET_OUT_OF_RANGE .* made again .* its id was [\w-]{22}, and is now [\w-]{22}\..*--skip-lost-records/,
  );
  rig.start(['--skip-lost-records']);
  await untilWritten(rig, 2500);
  expect(await numbers(rig)).toEqual(range(0, 2500));
});

scenario('an unrelated script of the same name is refused, and a changed one is reported', async (rig) => {
  await createTopics(rig, 2);
  useScript(rig, COPY);
  rig.flags = [...rig.flags, '--session-timeout', '10s'];
  const first = rig.start();
  await rig.until('the first has tasks', () => first.assignments.length > 0);

  useScript(rig, 'SELECT -id FROM input', 'other');
  expect(await rig.failureOf(rig.start())).toMatch(/^INCOMPATIBLE_JOB Another job named .*pipeline\.name/);
  await Promise.all([send(rig, 0, range(0, 50)), send(rig, 1, range(50, 100))]);
  await untilWritten(rig, 100);
  expect([await numbers(rig), await numbers(rig, 'other')]).toEqual([range(0, 100), []]);

  useScript(rig, `${COPY} WHERE id > 5`);
  const changed = rig.start();
  await rig.until('the changed one has tasks', () => changed.assignments.length > 0);
  await rig.until('it warns', () => changed.said(/pods run different plans/).length > 0);
  await rig.until('the status says so', async () =>
    /pods run different plans \(plan \w{12} on .*; plan \w{12} on /.test(
      (await rig.command('status')).stdout,
    ),
  );
  expect(first.said(/pods run different plans/)).not.toEqual([]);
  await rig.provoke(changed, /all run one plan again/, () => first.stop());
});
