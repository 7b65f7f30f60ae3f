import { describe, expect, it, onTestFinished } from 'vitest';
import {
  count,
  debeziumAvro,
  debeziumJson,
  job,
  json,
  kafka,
  max,
  stdout,
  sum,
  t,
} from '../../../src/index.js';
import { lostByChange, shapeOf } from '../../../src/runtime/cluster/job-shape.js';
import { evolve } from '../../../src/runtime/evolution/evolve.js';
import { TestDriver } from '../../../src/testing/index.js';
import { explainPlan } from '../../../src/topology/explain.js';
import { planOf } from '../../support/run-job.js';

const Order = t.row({ id: t.int32, customer: t.string, amount: t.int32 });
const orders = (env, key = ['id']) => env.table(kafka('orders', debeziumJson(Order)), { key }).changes();
const appended = (env) => env.from(kafka('orders', json(Order)));
const totals = (rows) => rows.keyBy('customer').aggregate(({ amount }) => ({ total: sum(amount) }));

async function start(build) {
  const driver = await TestDriver.start(job('test', build));
  onTestFinished(() => driver.close());
  return driver;
}

describe('the test driver', () => {
  it.each([
    ['upserts', () => kafka('out'), 'out'],
    ["Debezium's JSON", () => kafka('out', debeziumJson()), 'out'],
    ["Debezium's Avro", () => kafka('out', debeziumAvro()), 'out'],
    ['lines', () => stdout(), 'stdout'],
  ])('feeds changes, and reads them from %s', async (_, sink, name) => {
    const driver = await start((env) => totals(orders(env)).to(sink()));
    const [input, output] = [driver.input('orders', Order), driver.output(name)];
    await input.send([
      { id: 1, customer: 'ann', amount: 5 },
      { id: 2, customer: 'ann', amount: 7 },
    ]);
    await input.delete([{ id: 1 }]);
    expect(await output.table()).toEqual([{ customer: 'ann', total: 7 }]);
    await input.truncate();
    expect(await output.table()).toEqual([]);
    expect((await output.changes()).map(({ op, row }) => `${op}${row.total}`)).toEqual([
      '+12',
      '-12',
      '+7',
      '-7',
    ]);
  });

  it('deletes whole rows from a table without a key, through a deterministic map', async () => {
    const Name = t.row({ name: t.string });
    const driver = await start((env) =>
      orders(env, [])
        .map(Name, ({ customer }) => ({ name: customer.toUpperCase() }), { deterministic: true })
        .to(kafka('out', debeziumJson())),
    );
    const order = { id: 1, customer: 'ann', amount: 5 };
    await driver.input('orders', Order).send([order, order]);
    await driver.input('orders', Order).delete([order]);
    expect(await driver.output('out').table()).toEqual([{ name: 'ANN' }]);
  });
});

it.each([
  [(rows) => rows.map(Order, (row) => row), '{ deterministic: true }'],
  [(rows) => rows.lookup(Order, async (row) => row), 'might get another answer'],
  [(rows) => rows.select(({ amount }) => ({ amount })), 'needs a key'],
])('refuses a step whose retractions could miss their rows (%#)', (step, message) => {
  expect(() => planOf((env) => step(orders(env)).to(kafka('out')))).toThrow(message);
});

describe('explain', () => {
  const histogram = (ttl?: string) =>
    explainPlan(
      planOf((env) =>
        appended(env)
          .keyBy('customer')
          .aggregate(() => ({ n: count() }), { ttl })
          .keyBy('n')
          .aggregate(() => ({ customers: count() }))
          .to(kafka('out')),
      ),
    );

  it('shows which edges update', () => {
    expect(histogram().match(/shuffle (changes )?by \w+/g)).toEqual([
      'shuffle by customer',
      'shuffle changes by n',
    ]);
  });

  it('warns of state that grows without bound', () => {
    expect(histogram().match(/Warning: .*? grows/g)).toEqual([
      'Warning: the state of the operator aggregate-1 grows',
    ]);
    expect(histogram('1d')).not.toContain('Warning');
  });
});

describe('an upgrade', () => {
  const versionOf = (build) => {
    const plan = planOf((env) => build(env).to(kafka('out')));
    return { shape: shapeOf(plan), origins: plan.audit.origins };
  };
  const above = (least: number) => (rows) => rows.filter(({ amount }) => amount.gt(least));
  const filtered = (least: number) => versionOf((env) => totals(above(least)(orders(env))));

  it('cannot keep state whose retractions have gone through other expressions', () => {
    expect(lostByChange(filtered(1).shape, filtered(1).shape)).toEqual([]);
    expect(lostByChange(filtered(1).shape, filtered(2).shape)).toHaveLength(1);
    expect(evolve(filtered(1), filtered(2)).problems.join()).toContain('aggregate-1 cannot be kept');
    const [before, after] = [1, 2].map((least) => versionOf((env) => above(least)(orders(env))));
    expect(lostByChange(before.shape, after.shape)).toHaveLength(1);
  });

  it('drops the state of both ends of an updating edge, or of neither', () => {
    const problemsOf = (...dropState: string[]) => evolve(filtered(1), filtered(2), { dropState }).problems;
    expect(problemsOf('aggregate-1').join()).toContain('pass --drop-state table-1 too');
    expect(problemsOf('aggregate-1', 'table-1')).toEqual([]);
  });

  it('may edit what comes before the first retraction', () => {
    const [before, after] = [1, 2].map((least) =>
      versionOf((env) =>
        totals(above(least)(appended(env))).aggregate(({ total }) => ({ most: max(total) })),
      ),
    );
    expect(lostByChange(before.shape, after.shape)).toEqual([]);
  });
});
