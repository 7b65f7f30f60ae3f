import { createHmac } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { base64, change } from '../formats/debezium-support.js';
import { consumeLines, produceLines } from '../support/services.js';
import { gstream } from './support/command.js';
import { seededRandom } from '../support/random.js';
import type { Rig } from './support/rig.js';
import { scenario } from './support/scenario.js';
import { follow, gathered, PATIENT, producerOf } from './support/topics.js';

const START_MS = Date.UTC(2025, 2, 1);
const MINUTE_MS = 60_000;

/** The example as it is written, but for the names of the job and its topics, which the rig makes unique. */
async function setUp(rig: Rig, example: string, topics: Record<string, number>) {
  const source = readFileSync(new URL(`../../examples/${example}.ts`, import.meta.url), 'utf8')
    .replace(`job('${example}'`, `job('${rig.name}'`)
    .replaceAll("kafka('", `kafka('${rig.topic('')}`);
  rig.job = join(rig.folder(), 'job.ts');
  rig.flags = [...PATIENT, '--backend', 'gpu'];
  writeFileSync(rig.job, source);
  await rig.createTopics(
    Object.entries(topics).map(([name, numPartitions]) => ({ topic: rig.topic(name), numPartitions })),
  );
}

/** Deals the records out to two partitions, each of which then ends with `last`. */
function send(rig: Rig, name: string, records: readonly object[], last: object) {
  const linesOf = (partition: number) =>
    [...records.filter((_, index) => index % 2 === partition), last].map((record) => JSON.stringify(record));
  return Promise.all([0, 1].map((partition) => produceLines(rig.topic(name), partition, linesOf(partition))));
}

scenario('card-fraud raises the alerts of a plain model, and shows no card number', async (rig) => {
  const topics = { payments: 2, 'bank.public.cards': 1, 'fraud-alerts': 2, 'rejected-payments': 1 };
  await setUp(rig, 'card-fraud', topics);
  const random = seededRandom(5);
  const env = { CARD_KEY: 'a key that only this test has' };
  const numberOf = (card: number) => String(4_111_111_111_110_000 + card);
  const versions = [
    ...Array.from({ length: 40 }, (_, id) => ({ op: 'r', id, minute: -1, blocked: false, cents: 60_000 })),
    { op: 'u', id: 3, minute: 10, blocked: true, cents: 60_000 },
    { op: 'u', id: 4, minute: 20, blocked: false, cents: 5_000 },
    { op: 'u', id: 3, minute: 30, blocked: false, cents: 60_000 },
    { op: 'd', id: 5, minute: 30, blocked: false, cents: 60_000 },
    { op: 'c', id: 40, minute: 40, blocked: false, cents: 90_000 },
  ].map((version) => ({ ...version, timeMs: START_MS + version.minute * MINUTE_MS }));
  const payments = Array.from({ length: 1200 }, (_, id) => ({
    id,
    card: random(41),
    cents: 1 + random(20_000),
    country: random(5) > 0 ? 'DE' : ['FR', 'BR', 'JP'][random(3)],
    timeMs: START_MS + 3000 * id - 1000 * random(5) + 6000 * (id % 2),
  }));

  const owed = payments.flatMap(({ id, card, timeMs }) => {
    const recent = payments.filter(
      (other) => other.card === card && other.timeMs <= timeMs && other.timeMs >= timeMs - 10 * MINUTE_MS,
    );
    const cents = recent.reduce((total, other) => total + other.cents, 0);
    const version = versions.findLast((one) => one.id === card && one.timeMs <= timeMs);
    const [rule] = Object.entries({
      'unknown card': !version || version.op === 'd',
      'blocked card': version?.blocked,
      'over the limit': version && cents > version.cents,
      'too many countries': new Set(recent.map(({ country }) => country)).size > 2,
      'too many payments': recent.length > 5,
    }).flatMap(([name, isBroken]) => (isBroken ? [name] : []));
    const pseudonym = createHmac('sha256', env.CARD_KEY).update(numberOf(card)).digest('hex');
    return rule ? [{ payment: id, card: pseudonym, spent: cents / 100, rule }] : [];
  });
  expect(new Set(owed.map(({ rule }) => rule)).size).toBe(5);
  expect(owed.length).toBeLessThan(payments.length * 0.8);

  const messages = versions.flatMap(({ op, id, blocked, cents, timeMs }) => {
    const [key, row] = [JSON.stringify({ id }), { id, blocked, spending_limit: base64(BigInt(cents)) }];
    const values = op === 'd' ? [change(op, row, null, timeMs), null] : [change(op, null, row, timeMs)];
    return values.map((value) => ({ key, value }));
  });
  await (await producerOf(rig)).send({ topic: rig.topic('bank.public.cards'), messages });
  const records = payments.map(({ id, card, cents, country, timeMs }) => ({
    ...{ id, card_id: card, card_number: numberOf(card) },
    ...{ amount: (cents / 100).toFixed(2), country, ts: timeMs },
  }));
  const last = { ...records[0], ts: START_MS + 120 * MINUTE_MS };
  await send(rig, 'payments', [...records, { ...records[0], amount: numberOf(1) }], last);

  const pod = rig.start([], env);
  await gathered(rig, follow(rig, 'fraud-alerts'), owed.length);
  const shuffles = (await rig.admin.listTopics()).filter((topic) => topic.startsWith(`${rig.group}.`));
  const shuffled = (await Promise.all(shuffles.map((topic) => consumeLines(topic)))).join();
  expect(await pod.stop()).toBe(0);
  const alerts = (await rig.read('fraud-alerts')).map((line) => JSON.parse(line));
  expect(alerts.sort((a, b) => a.payment - b.payment)).toEqual(owed);

  const rejected = await rig.read('rejected-payments', '%k %h %s');
  expect(rejected).toEqual([expect.stringContaining('amount')]);
  expect(shuffled).toContain(owed[0].card);
  expect(JSON.stringify([shuffled, rejected, pod.log])).not.toContain('41111111');
  const { stdout } = await gstream(['explain', rig.job], { env });
  expect(stdout).toContain('pseudonymize(');
  expect(stdout).not.toContain(env.CARD_KEY);
});

scenario("tenant-latency gives each tenant's minutes, with percentiles within 1% of exact", async (rig) => {
  await setUp(rig, 'tenant-latency', { requests: 2, 'latency-by-tenant': 2 });
  const random = seededRandom(6);
  const tenants = ['acme', 'acme', 'acme', 'Acme', 'żółw', '', undefined];
  const requests = Array.from({ length: 6000 }, (_, index) => ({
    labels: { route: '/cart', tenant: index === 99 ? 'rare' : tenants[random(7)], tenant_tier: 'gold' },
    status: [200, 200, 404, 499, 500, 503][random(6)],
    latency_ms: 0.2 * 1.001 ** random(10_000),
    ts: START_MS + 10_000 + 40 * index - random(10_000),
  }));
  const groups = new Map<string, typeof requests>();
  for (const request of requests.filter(({ labels }) => labels.tenant !== undefined)) {
    const minute = new Date(request.ts - (request.ts % MINUTE_MS)).toISOString();
    const name = `${request.labels.tenant} ${minute}`;
    groups.set(name, [...(groups.get(name) ?? []), request]);
  }
  await send(rig, 'requests', requests, { ...requests[0], labels: {}, ts: START_MS + 60 * MINUTE_MS });

  const pod = rig.start();
  await gathered(rig, follow(rig, 'latency-by-tenant'), groups.size);
  expect(await pod.stop()).toBe(0);
  const rows = (await rig.read('latency-by-tenant')).map((line) => JSON.parse(line));
  const nameOf = (row) => `${row.tenant} ${row.window_start}`;
  expect(rows.map(nameOf).sort()).toEqual([...groups.keys()].sort());
  for (const row of rows) {
    const group = groups.get(nameOf(row))!;
    const sorted = group.map((request) => request.latency_ms).sort((a, b) => a - b);
    const failures = group.filter(({ status }) => status >= 500).length;
    expect(row).toMatchObject({ requests: group.length, failures });
    for (const percent of [50, 95, 99]) {
      const rank = ((sorted.length - 1) * percent) / 100;
      const [below, above] = [sorted[Math.floor(rank)], sorted[Math.ceil(rank)]];
      const exact = below + (above - below) * (rank % 1);
      expect(Math.abs(row[`p${percent}_ms`] / exact - 1)).toBeLessThan(0.01);
    }
  }
});
