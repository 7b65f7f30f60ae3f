import { describe, expect, test } from 'vitest';
import { job, json, kafka, stdout, t } from '../../../src/index.js';
import { digestOf } from '../../../src/topology/plan-digest.js';
import { planSql } from '../../sql/support.js';
import { INPUT, planOf, World, type Pod } from './world/world.js';

const Row = t.row({ id: t.int32, other: t.int32.nullable() });
const IDS = Array.from({ length: 20 }, (_, id) => id);

function script(sinks: readonly string[], least = 0) {
  return job('job', (env) => {
    env.deadLetters(kafka('dead'));
    const rows = env.from(kafka(INPUT, json(Row))).filter(({ id }) => id.gt(least - 1));
    for (const sink of sinks) rows.to(sink === 'stdout' ? stdout() : kafka(sink));
  });
}

function cluster(): World {
  return new World({ job: script(['a', 'b']) });
}

function start(world: World, definition: ReturnType<typeof script>, mayShareName = true): Pod {
  const pod = world.startLane({ job: definition });
  Object.assign(pod.engine.plan, { mayShareName });
  return pod;
}

async function outputsAfterInput(world: World): Promise<number[]> {
  const partitions = world.broker.topics.get(INPUT)!;
  for (const id of IDS) partitions[id % 2].append({ value: Buffer.from(JSON.stringify({ id })) }, 0);
  await world.time.pass(5000);
  return ['a', 'b'].map((topic) => world.broker.topics.get(topic)!.flatMap((log) => log.read()).length);
}

describe('a job that is named after its file', () => {
  test.each([
    ['a', 'b'],
    ['b', 'a'],
  ])('does not join pods that write to %s if it writes to %s', async (first, second) => {
    const world = cluster();
    const running = [start(world, script([first])), start(world, script([first]))];
    await world.pass(2000);
    start(world, script([second]));
    expect(await outputsAfterInput(world)).toEqual(first === 'a' ? [20, 0] : [0, 20]);
    expect(world.running).toEqual(running);
    expect(world.failures.map(({ message }) => message)).toEqual([
      expect.stringMatching(`^Another job named job is running, and writes to topic ${first}.*pipeline.name`),
    ]);
  });

  test('leaves the group to one of two that start together', async () => {
    const world = cluster();
    for (const sink of ['a', 'b', 'a', 'b']) start(world, script([sink]));
    expect((await outputsAfterInput(world)).sort()).toEqual([0, 20]);
    expect(world.failures).toHaveLength(2);
  });

  test.each([
    ['a new version that keeps a sink', script(['a']), script(['a', 'b'], 5), true, 2],
    ['a job that chose its name', script(['a']), script(['b']), false, 2],
    ['the same script, which prints', script(['stdout']), script(['stdout']), true, 2],
    ['another script that prints', script(['stdout']), script(['stdout'], 5), true, 1],
  ])('beside %s', async (_, first, second, mayShareName, pods) => {
    const world = cluster();
    start(world, first);
    await world.pass(2000);
    start(world, second, mayShareName);
    await world.time.pass(3000);
    expect(world.running).toHaveLength(pods);
  });

  test('may change its sinks once the old pods are gone, with a warning', async () => {
    const world = cluster();
    const old = start(world, script(['a']));
    await world.pass(2000);
    old.host.isDead = true;
    start(world, script(['b']));
    expect(await outputsAfterInput(world)).toEqual([0, 20]);
    expect(world.logged(/stored job named job began by writing to topic a/)).toHaveLength(1);
  });
});

test("a plan's digest changes with what it does, and only with that", () => {
  const selecting = (column: 'id' | 'other') =>
    job('job', (env) =>
      env
        .from(kafka(INPUT, json(t.row({ id: t.int32, other: t.int32 }))))
        .filter(({ id, other }) => id.gt(other))
        .select((row) => ({ value: row[column] }))
        .to(kafka('a')),
    );
  const jobs = [script(['a']), script(['a'], 1), script(['b']), selecting('id'), selecting('other')];
  const digests = jobs.map((one) => digestOf(planOf(one)));
  expect(new Set(digests).size).toBe(jobs.length);
  expect(digestOf(planOf(script(['a'])))).toBe(digests[0]);
});

test.each([
  ['', true],
  ["SET 'pipeline.name' = 'Orders by hour';", false],
  ["SET 'pipeline.name' = '订单';", true],
])('a script that begins "%s" may share its name: %s', (setting, mayShareName) => {
  const table = "CREATE TABLE t (id INT) WITH ('connector' = 'kafka', 'topic' = 't', 'format' = 'json');";
  expect(planSql(`${setting} ${table} SELECT id FROM t`)).toMatchObject({ mayShareName });
});
