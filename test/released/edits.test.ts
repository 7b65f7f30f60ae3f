import { isDeepStrictEqual } from 'node:util';
import { expect, test } from 'vitest';
import { loadPlan } from '../../src/cli/load-job.js';
import * as g from '../../src/index.js';
import { Savepoint } from '../../src/runtime/operations/savepoint.js';
import { describeSql } from '../../src/sql/describe-sql.js';
import { planJob } from '../../src/topology/planner/planner.js';
import { planOf } from '../runtime/simulation/world/world.js';
import {
  EDITED_QUERIES,
  EDITED_STREAMS,
  expectQueriesEdits,
  expectStreamsEdits,
  queries,
  streams,
} from './edited/upgrades.js';
import { OPERATORS, streamsJob } from './jobs/streams.js';
import { ReleasedWorld } from './released-world.js';

const CASES = [
  {
    upgrade: streams,
    plan: () => loadPlan(EDITED_STREAMS, new Map()),
    expectEdits: expectStreamsEdits,
    refusals: [
      'The operator cumulate is gone. To drop its state, pass --drop-state cumulate.',
      '--map-state tumble.total=sum',
    ],
  },
  {
    upgrade: queries,
    plan: async () => planJob(describeSql(EDITED_QUERIES, { path: 'queries.sql', params: new Map() })),
    expectEdits: expectQueriesEdits,
    refusals: [
      '--drop-state window-4',
      '--map-state window-5=window-1 for the one that feeds topic queries-inserted',
    ],
  },
];

test.each(CASES)('the edited $upgrade.name carry on from the savepoint of release 0.1.0', async (edited) => {
  const { upgrade, expectEdits, refusals } = edited;
  const { savepointPath, choices } = upgrade;
  const job = await edited.plan();
  const refused = (await Savepoint.open(savepointPath)).check(job, {});
  for (const refusal of refusals) await expect(refused).rejects.toThrow(refusal);

  const world = new ReleasedWorld({ job });
  world.startLane({ start: { savepointPath, maxParallelism: 1, ...choices } });
  for (
    let seconds = 0;
    seconds < 30 && !isDeepStrictEqual(upgrade.kept(world.output()), upgrade.expected);
    seconds++
  )
    await world.pass(1000);
  await world.stopAll();
  await expectEdits(world.output());
});

test('an edit that has no value for the saved rows is refused', async () => {
  const lowest = ({ id, value }) => ({ rows: g.count(), total: g.sum(value), lowest: g.min(id) });
  const job = streamsJob('streams', {
    ...OPERATORS,
    hop: ({ keyed }, id) => keyed.window(g.hop({ size: '6s', slide: '2s' })).aggregate(lowest, { id }),
    'running-ttl': ({ keyed }, id) => keyed.aggregate(lowest, { id }),
    'interval-join': ({ events, others }, id) =>
      events
        .intervalJoin(others, { id, on: { key: 'key' }, between: ['-2s', '3s'] })
        .select(({ left, right }) => ({ left: left.id, right: right.id, value: right.value })),
  });
  const refused = (await Savepoint.open(streams.savepointPath)).check(planOf(job), {});
  await expect(refused).rejects.toThrow('In hop, the aggregate lowest is new and cannot be null');
  await expect(refused).rejects.toThrow(/In running-ttl, the aggregate lowest .* totals are not written yet/);
  await expect(refused).rejects.toThrow('In interval-join, the column right.value is new and cannot be null');
});
