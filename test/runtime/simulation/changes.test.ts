import { expect, test } from 'vitest';
import { debeziumJson, job, json, kafka, t } from '../../../src/index.js';
import { change } from '../../formats/debezium-support.js';
import { saveAndKill } from './save.js';
import { INPUT, World } from './world/world.js';

const enriching = job('changes', (env) => {
  const source = kafka('cards', debeziumJson(t.row({ id: t.int32 })), { metadata: { at: 'changeTime' } });
  env
    .from(kafka(INPUT, json(t.row({ card: t.int32, ts: t.timestamp }))), { eventTime: 'ts' })
    .enrich(env.table(source, { key: ['id'], eventTime: 'at', outOfOrder: '1s' }), {
      on: { card: 'id' },
      asOf: 'eventTime',
    })
    .select(({ right }) => ({ id: right.id, at: right.at }))
    .to(kafka('out', json({ timestamps: 'epoch' })));
});

test.each(['restart', 'savepoint'])(
  "a %s between Debezium's delete and its tombstone does not hide the row's next insert",
  async (kind) => {
    const world = new World({ job: enriching, partitions: 1 });
    world.broker.growTopic('cards', 1);
    const send = (topic: string, id: number, value: string | null) =>
      world.broker
        .partition({ topic, partition: 0 })
        .append({ key: Buffer.from(`{"id":${id}}`), value: value === null ? null : Buffer.from(value) }, 0);
    send('cards', 2, change('c', null, { id: 2 }, 300));
    send('cards', 1, change('d', { id: 1 }, null, 100));
    world.startLane();
    await world.pass(3000);
    const savepointPath = kind === 'savepoint' ? await saveAndKill(world) : undefined;
    await world.stopAll();
    send('cards', 1, null);
    send('cards', 1, change('c', null, { id: 1 }, 200));
    send('cards', 3, change('c', null, { id: 3 }, 9000));
    for (const [card, ts] of [
      [1, 400],
      [0, 9000],
    ])
      send(INPUT, card, JSON.stringify({ card, ts }));
    world.startLane({ start: { savepointPath } });
    const output = () =>
      world.broker.topics.get('out')!.flatMap((log) => log.read().map(({ value }) => String(value)));
    await world.until('the row is enriched', () => output().length > 0, 30_000);
    expect(output()).toEqual(['{"id":1,"at":200}']);
  },
);
