import { describe, expect, test } from 'vitest';
import { parseNames, parseRenames } from '../../../src/cli/parse-values.js';
import { describeType } from '../../../src/data/types.js';
import * as g from '../../../src/index.js';
import { Incarnation } from '../../../src/runtime/cluster/incarnation.js';
import { shapeOf } from '../../../src/runtime/cluster/job-shape.js';
import { evolve } from '../../../src/runtime/evolution/evolve.js';
import { RowConversion } from '../../../src/runtime/evolution/row-conversion.js';
import { contentsOf } from '../../../src/runtime/evolution/signature.js';
import { widening, widensTo } from '../../../src/runtime/evolution/widening.js';
import { describeSql } from '../../../src/sql/describe-sql.js';
import { planJob } from '../../../src/topology/planner/planner.js';
import { RESULTS } from '../simulation/operator-jobs.js';
import { planOf } from '../../support/run-job.js';

const { t } = g;

/** Each statement is its sink, its aggregates with a bar between them, and perhaps a filter. */
function script(...statements: string[][]) {
  const inserts = statements.map(([sink, aggregates, where = 'TRUE']) => {
    const calls = aggregates.split('|');
    return `CREATE TABLE ${sink} (k STRING, ${calls.map((_, at) => `c${at} DOUBLE`)})
      WITH ('connector' = 'kafka', 'topic' = '${sink}', 'format' = 'json');
      INSERT INTO ${sink} SELECT k, ${calls} FROM events WHERE ${where} GROUP BY k, TUMBLE(ts, INTERVAL '1' MINUTE);`;
  });
  const text = `CREATE TABLE events (k STRING, a INT, b INT, ts TIMESTAMP(3), WATERMARK FOR ts AS ts)
    WITH ('connector' = 'kafka', 'topic' = 'events', 'format' = 'json'); ${inserts.join('\n')}`;
  return planJob(describeSql(text, { path: 'job.sql', params: new Map() }));
}

const Event = t.row({ k: t.string, a: t.int32, b: t.int32, ts: t.timestamp });
const keyed = (build) =>
  planOf((env) =>
    build(env.from(g.kafka('events', g.json(Event)), { eventTime: 'ts' }).keyBy('k')).to(g.kafka('out')),
  );
const windows = (aggregates, window = g.tumble('1m')) =>
  keyed((rows) => rows.window(window).aggregate(aggregates, { id: 'w' }));

const versionOf = (plan) => ({ shape: shapeOf(plan), origins: plan.audit.origins });

/** What carries on from what, as `saved operator>new: new aggregate<saved …`; or else the problems. */
function outcome(saved, plan, { drop = '', map = '' } = {}) {
  const choices = { dropState: parseNames(drop), mapState: parseRenames(map) };
  const { problems, restrictions, handovers } = evolve(saved, versionOf(plan), choices);
  const refusals = [...problems, ...restrictions.map(({ problem }) => problem)];
  if (refusals.length > 0) return refusals.join(' ');
  return [...handovers].map(([savedId, { id, before, after, aggregates }]) => {
    const pairs = after.aggregates.map(
      ({ name }, at) => `${name}<${before.aggregates[aggregates[at]]?.name ?? ''}`,
    );
    return `${savedId}>${id}: ${pairs.join(' ')}`;
  });
}

describe('a savepoint that knows how its state was computed', () => {
  const saved = (plan) => JSON.parse(JSON.stringify(versionOf(plan)));
  const counts = ['counts', 'COUNT(*)', 'a > 0'];

  test.each([
    ['another filter', ['more', 'COUNT(*)', 'b > 0']],
    ['the very same query', ['more', 'COUNT(*)', 'a > 0']],
    ['other aggregates', ['more', 'COUNT(*)|SUM(a)', 'a > 0']],
  ])('follows a statement when one with %s is put above it', (_, inserted) => {
    expect(outcome(saved(script(counts)), script(inserted, counts))).toEqual([
      'window-1>window-2: count_1<count_1',
    ]);
  });

  test('follows a statement that is edited at the same time, by its sink', () => {
    const edited = script(['more', 'COUNT(*)', 'b > 0'], ['counts', 'MAX(b)|COUNT(*)', 'a > 1']);
    expect(outcome(saved(script(counts)), edited)).toEqual(['window-1>window-2: count_2<count_1 max_1<']);
  });

  test('gives nothing to a statement that takes the place of another', () => {
    const other = script(['more', 'COUNT(*)', 'b > 0']);
    expect(outcome(saved(script(counts)), other)).toContain('--drop-state window-1');
    expect(outcome(saved(script(counts)), other, { drop: 'window-1' })).toEqual([]);
  });

  test.each([
    ['SUM(a)|SUM(b)', 'SUM(b)|SUM(a)', 'sum_1<sum_2 sum_2<sum_1'],
    ['SUM(a)|SUM(b)', 'SUM(b)', 'sum_1<sum_2'],
    ['SUM(a)', 'SUM(a + 1)|SUM(a)', 'sum_1< sum_2<sum_1'],
    [
      'COUNT(*) FILTER (WHERE a > 1)',
      'COUNT(*) FILTER (WHERE a > 2)|COUNT(*) FILTER (WHERE a > 1)',
      'count_1< count_2<count_1',
    ],
    [
      'PERCENTILE(a, 0.5)',
      'PERCENTILE(a, 0.9)|PERCENTILE(a, 0.5)',
      'percentile_1< percentile_2<percentile_1',
    ],
  ])('follows %s to %s', (before, after, pairs) => {
    expect(outcome(saved(script(['o', before])), script(['o', after]))).toEqual([
      `window-1>window-1: ${pairs}`,
    ]);
  });

  test('asks whether a SQL aggregate with another argument is still the same one', () => {
    expect(outcome(saved(script(['o', 'SUM(a)'])), script(['o', 'SUM(b)']))).toContain(
      '(--map-state window-1.sum_1=sum_1 for sum(b)), or pass --drop-state window-1.sum_1',
    );
  });

  test('tells a renamed aggregate from a replaced one', () => {
    const before = saved(windows(({ a }) => ({ total: g.sum(a) })));
    expect(
      outcome(
        before,
        windows(({ a }) => ({ sum: g.sum(a) })),
      ),
    ).toEqual(['w>w: sum<total']);
    expect(
      outcome(
        before,
        windows(({ b }) => ({ sum: g.sum(b) })),
      ),
    ).toEqual(['w>w: sum<']);
  });

  test('follows a renamed aggregate whose old name is given to another', () => {
    const before = saved(windows(({ a }) => ({ total: g.sum(a) })));
    const after = windows(({ a, b }) => ({ old: g.sum(a), total: g.sum(b) }));
    expect(outcome(before, after)).toEqual(['w>w: old<total total<']);
  });

  test('a running job refuses to swap state, and takes a changed expression', () => {
    const check = (before, after) => () =>
      new Incarnation('job', {
        ...saved(before),
        sourceStarts: [],
        shuffleStarts: [],
        shufflePartitions: 1,
      }).checkCompatible(after);
    const more = ['more', 'COUNT(*)', 'b > 0'];
    const sums = script(['o', 'SUM(a)|SUM(b)']);
    expect(check(script(counts, more), script(more, counts))).toThrow(/changed places.*--from-savepoint/);
    expect(check(sums, script(['o', 'SUM(b)|SUM(a)']))).toThrow(/changed places.*--from-savepoint/);
    expect(check(sums, script(['o', 'SUM(a)|SUM(b)|MAX(a)']))).toThrow(
      /--from-savepoint.*counts from the upgrade on/,
    );
    expect(check(sums, script(['p', 'SUM(a)|SUM(b + 1)', 'a > 0']))).not.toThrow();
  });
});

describe('a savepoint of release 0.1.0, which has only signatures', () => {
  const saved = (plan) => ({ shape: shapeOf(plan) });
  const counts = ['counts', 'COUNT(*)'];

  test.each(['COUNT(*)', 'COUNT(*)|SUM(a)'])(
    'asks which statement is the old one, if the new one has %s',
    (calls) => {
      const after = script(['more', calls, 'b > 0'], counts);
      expect(outcome(saved(script(counts)), after)).toContain(
        '--map-state window-1=window-2 for the one that feeds topic counts',
      );
      expect(outcome(saved(script(counts)), after, { map: 'window-1=window-2' })).toEqual([
        'window-1>window-2: count_1<count_1',
      ]);
    },
  );

  test('follows a statement that is like no other', () => {
    expect(outcome(saved(script(counts)), script(['more', 'SUM(a)'], counts))).toEqual([
      'window-1>window-2: count_1<count_1',
    ]);
  });

  test('asks which of two like aggregates is the old one', () => {
    const [before, after] = [saved(script(['o', 'SUM(a)'])), script(['o', 'SUM(b)|SUM(a)'])];
    expect(outcome(before, after)).toContain('--map-state window-1.sum_1=sum_2 for sum(a)');
    expect(outcome(before, after, { map: 'window-1.sum_1=sum_2' })).toEqual([
      'window-1>window-1: sum_1< sum_2<sum_1',
    ]);
  });

  const before = saved(windows(({ a }) => ({ total: g.sum(a) })));
  const total = ({ a }) => ({ total: g.sum(a) });

  test.each([
    [
      'another function',
      windows(({ a }) => ({ total: g.count(a) })),
      {},
      'was sum(int32) and is now count(int32)',
    ],
    ['another window', windows(total, g.tumble('2m')), {}, 'and is now tumble(2m)'],
    [
      'a maximum that cannot be null',
      windows((row) => ({ ...total(row), top: g.max(row.b) })),
      {},
      'top is new and cannot be null',
    ],
    [
      'a misspelt operator',
      windows(total),
      { drop: 'v' },
      'no state named v to drop or map. The savepoint has: w.',
    ],
    ['a misspelt aggregate', windows(total), { map: 'w.totl=total' }, 'The savepoint has: w.total.'],
    ['a map to nothing', windows(total), { map: 'w.total=sum' }, 'These can: total.'],
    ['two choices', windows(total), { drop: 'w', map: 'w=w' }, 'Choose one.'],
  ])('refuses %s', (_, after, flags, message) => {
    expect(outcome(before, after, flags)).toContain(message);
  });

  test('takes that maximum once it can be null', () => {
    const after = windows((row) => ({ ...total(row), top: g.max(row.b).filter(row.b.isNotNull()) }));
    expect(outcome(before, after)).toEqual(['w>w: top< total<total']);
  });

  test('lets an aggregate become nullable, but for a running one that may hold a stand-in', () => {
    const plain = ({ a }) => ({ top: g.max(a) });
    const filtered = ({ a }) => ({ top: g.max(a).filter(a.gt(0)) });
    const running = (aggregates) => keyed((rows) => rows.aggregate(aggregates));
    expect(outcome(saved(windows(plain)), windows(filtered))).toEqual(['w>w: top<top']);
    expect(outcome(saved(running(plain)), running(filtered))).toContain('could not be null and now can');
  });

  test('refuses to split the values that two aggregates share', () => {
    const pair = (other) => windows((row) => ({ n: g.countDistinct(row.a), m: g.countDistinct(row[other]) }));
    expect(outcome(saved(pair('a')), pair('b'))).toContain('no longer shares its argument');
  });

  test('refuses state that loses a field, or gains one that cannot be null', () => {
    const process = (fields) =>
      keyed((rows) => rows.process({ id: 'p', state: t.row(fields), output: Event, onRow() {} }));
    const old = saved(process({ n: t.int32, s: t.string }));
    expect(outcome(old, process({ n: t.int32 }))).toContain('To drop it, pass --drop-state p.s.');
    expect(outcome(old, process({ n: t.int32, s: t.string, m: t.int64 }))).toContain('Declare it nullable.');
  });
});

test("every operator's signature describes its columns", () => {
  for (const results of Object.values(RESULTS)) {
    const plan = planOf((env) => results(env).to(g.kafka('out')));
    for (const [id, handover] of evolve(versionOf(plan), versionOf(plan)).handovers) {
      expect(handover.keepsRows).toBe(true);
      plan.keyed
        .find((stage) => stage.id === id)
        .operator.tables.forEach(({ columns }, input) => {
          const { savedColumns } = new RowConversion({ ...handover, keepsRows: false }, input, columns);
          expect(savedColumns.map(({ type }) => describeType(type))).toEqual(
            columns.map(({ type }) => describeType(type)),
          );
        });
    }
  }
});

test('fields are found by name at any depth, whatever they are called', () => {
  const stateOf = (text) => contentsOf(`process by [] of [] with state row(${text})`).state;
  const [before] = stateOf('a: b, (c): map(array(row(n: decimal(8, 2), s: string)?))');
  const [after] = stateOf('a: b, (c): map(array(row(added: int32?, s: string?, n: decimal(8, 2))?))');
  expect(before.name).toBe('a: b, (c)');
  expect([widensTo(before.type, after.type), widensTo(after.type, before.type)]).toEqual([true, false]);
  expect(widening(before.type, after.type)(new Map([['k', [[1n, 'x'], null]]]))).toEqual(
    new Map([['k', [[null, 'x', 1n], null]]]),
  );
});
