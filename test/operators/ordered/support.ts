import fc from 'fast-check';
import { expect } from 'vitest';
import type { Backend } from '../../../src/compute/backend.js';
import { plain, type RowType } from '../../../src/data/types.js';
import { cast } from '../../../src/expressions/call.js';
import { json } from '../../../src/formats/json/json.js';
import type {
  HistoryRange,
  OperatorDefinition,
  OperatorPlan,
} from '../../../src/operators/core/definition.js';
import type { Frame } from '../../../src/operators/core/frame.js';
import type { SinkFacts, Weighting } from '../../../src/operators/core/weights.js';
import { leavesOf } from '../../../src/operators/ordered/keyed-rows.js';
import type { StreamNode } from '../../../src/topology/logical-plan.js';
import type { PlanBuilder } from '../../../src/topology/plan-builder.js';
import { runPlan, type RunOptions } from '../../support/run-job.js';

export interface Event {
  readonly id: number;
  readonly key: string | null;
  readonly value: number | null;
  readonly label: string;
  readonly ms: number;
}

export const EVENT: RowType = {
  kind: 'row',
  nullable: false,
  fields: [
    { name: 'id', type: plain('int32') },
    { name: 'key', type: plain('string', true) },
    { name: 'value', type: plain('int64', true) },
    { name: 'label', type: plain('string') },
    { name: 'ms', type: plain('int64') },
  ],
};

export const [ID, KEY, VALUE, LABEL, MS] = leavesOf(EVENT);
export const BY_KEY = [{ name: 'key', expr: KEY }];
const OUT_OF_ORDER_MS = 6;

export interface Scenario {
  readonly partitions: readonly (readonly Event[])[];
  readonly options: RunOptions;
}

const anyStep = fc.record({
  key: fc.constantFrom('a', 'a', 'a', 'b', 'long key', null),
  value: fc.option(fc.integer({ min: -3, max: 3 }), { freq: 5 }),
  label: fc.constantFrom('', 'x', 'xy', 'é'),
  aheadMs: fc.constantFrom(0, 0, 1, 1, 2, 5),
  behindMs: fc.constantFrom(0, 0, 0, 1, 3, OUT_OF_ORDER_MS, OUT_OF_ORDER_MS + 3),
});

/** Equal times, disorder and late rows; batches of a few rows; shards that split; firings cut short; restores. */
export const anyScenario: fc.Arbitrary<Scenario> = fc.record({
  partitions: fc
    .array(fc.array(anyStep, { minLength: 10, maxLength: 45, size: 'max' }), { minLength: 1, maxLength: 3 })
    .map((partitions) =>
      partitions.map((steps, partition) => {
        let nowMs = -10;
        return steps.map(({ aheadMs, behindMs, ...event }, offset) => ({
          id: 1000 * partition + offset,
          ...event,
          ms: (nowMs += aheadMs) - behindMs,
        }));
      }),
    ),
  options: fc.record({
    chunkRecords: fc.constantFrom(2, 3, 7, Infinity),
    restoreEvery: fc.constantFrom(undefined, 5, 13),
    sizes: fc.constantFrom(
      { batchRows: 1000, batchBytes: 2 ** 20 },
      { batchRows: 1000, batchBytes: 2 ** 20, rowsPerFiring: 2 },
    ),
    budget: fc.constantFrom({}, { deviceBytes: 16_000 }),
  }),
});

/** The rows that are not late, by time, then partition, then offset. */
export function inSequence(
  partitions: Scenario['partitions'],
  isOnTime = (event: Event, watermarkMs: number) => event.ms >= watermarkMs,
): Event[] {
  const kept = partitions.flatMap((events) => {
    let greatestMs = -Infinity;
    return events.filter((event) =>
      isOnTime(event, (greatestMs = Math.max(greatestMs, event.ms)) - OUT_OF_ORDER_MS),
    );
  });
  return kept.toSorted((a, b) => a.ms - b.ms);
}

export function groupBy<T>(rows: readonly T[], keyOf: (row: T) => unknown): T[][] {
  const groups = new Map<unknown, T[]>();
  for (const row of rows) groups.set(keyOf(row), [...(groups.get(keyOf(row)) ?? []), row]);
  return [...groups.values()];
}

export type Steps = OperatorDefinition | ((plan: PlanBuilder, events: StreamNode) => StreamNode);

/** Every record that the steps write, in order. */
export async function run(backend: Backend, steps: Steps, { partitions, options }: Scenario) {
  const { codec } = json();
  const build = (plan: PlanBuilder) => {
    const events = plan.source({
      location: { kind: 'kafka', topic: 'in' },
      codec,
      valueType: EVENT,
      metadata: [],
      time: {
        kind: 'event',
        value: cast(MS, plain('timestamp')),
        outOfOrderMs: OUT_OF_ORDER_MS,
        idleAfterMs: Infinity,
        maxAheadMs: 0,
        followClock: false,
      },
    });
    const results = typeof steps === 'function' ? steps(plan, events) : plan.operator([events], steps);
    const key = results.changes === 'updating' ? { fields: ['key'], codec } : undefined;
    plan.sink(results, { location: { kind: 'kafka', topic: 'out' }, codec, key });
  };
  const inputs = partitions.map((events) => events.map((event) => JSON.stringify(event)));
  const { messages, counters, restores } = await runPlan(backend, build, inputs, options);
  const rows = messages('topic out').map(({ value }) => JSON.parse(Buffer.from(value ?? []).toString()));
  return { rows, restores, late: counters.lateRecords ?? 0 };
}

/** The same rows, and each key's in the same order. */
export function expectSameByKey(
  actual: readonly Pick<Event, 'key'>[],
  expected: readonly Pick<Event, 'key'>[],
) {
  const byKey = (rows: typeof actual) => rows.toSorted((a, b) => String(a.key).localeCompare(String(b.key)));
  expect(byKey(actual)).toEqual(byKey(expected));
}

/** The operator, but before each firing it compacts some of its rows, and at times all of them. */
export function compactingOften(
  operator: OperatorDefinition,
  onDropped?: (rows: number) => void,
): OperatorDefinition {
  let firings = 0;
  const plan = (used: readonly number[]): OperatorPlan => {
    const inner = operator.plan(used);
    return {
      ...inner,
      async *fire(firing) {
        const [stored] = firing.tables;
        const quarters = firings++ % 3;
        const compacted = async (all: Frame, areWhole: boolean) => {
          const start = Math.floor((all.rows * quarters) / 4);
          const compaction = { doneThrough: firing.from, isWhole: areWhole && start === 0, clockMs: 0 };
          const rest = await inner.tables[0].compact(all.slice(start, all.rows), compaction);
          const rows = await all.slice(0, start).concat(rest);
          onDropped?.(all.rows - rows.rows);
          return rows;
        };
        const history = async (keys: Frame, range?: HistoryRange) =>
          compacted(await stored.history(keys, range), !(range?.least ?? range?.greatest));
        const due = inner.tables[0].sortedBy ? stored.due : await compacted(stored.due, false);
        yield* inner.fire({ ...firing, tables: [{ ...stored, due, history }] });
      },
    };
  };
  const forSinks = (sinks: SinkFacts) => {
    const variant = (operator as Weighting).forSinks?.(sinks);
    return variant && compactingOften(variant, onDropped);
  };
  return Object.assign(Object.create(operator), { plan, forSinks });
}

/** Some of the runs must restore, compact, and drop late rows. */
export async function expectAsModel<T>(
  backend: Backend,
  anySetting: fc.Arbitrary<T>,
  operatorOf: (setting: T) => OperatorDefinition,
  model: (partitions: Scenario['partitions'], setting: T) => Pick<Event, 'key'>[],
) {
  const reached = { restores: 0, late: 0, rows: 0, compacted: 0 };
  await fc.assert(
    fc.asyncProperty(anyScenario, anySetting, async (scenario, setting) => {
      const operator = compactingOften(operatorOf(setting), (dropped) => (reached.compacted += dropped));
      const { rows, restores, late } = await run(backend, operator, scenario);
      expectSameByKey(rows, model(scenario.partitions, setting));
      reached.restores += restores;
      reached.late += late;
      reached.rows += rows.length;
    }),
    { seed: 4, numRuns: 10, endOnFailure: true },
  );
  expect(Object.entries(reached).filter(([, count]) => count === 0)).toEqual([]);
}

/** State must stop growing on a long input, of a few keys unless others are given. */
export async function expectBoundedState(
  backend: Backend,
  steps: Steps,
  keyOf = (id: number) => `key ${id % 3}`,
) {
  const events = Array.from({ length: 1500 }, (_, id) => ({
    id,
    key: keyOf(id),
    value: id % 7,
    label: 'x',
    ms: id,
  }));
  const sizes: number[] = [];
  const { rows } = await run(backend, steps, {
    partitions: [events],
    options: {
      chunkRecords: 25,
      inspect: (memory) => sizes.push(memory.bytesIn('device') + memory.bytesIn('host')),
    },
  });
  expect(rows.length).toBeGreaterThan(0);
  const middle = sizes.length / 2;
  expect(Math.max(...sizes.slice(middle))).toBeLessThan(1.25 * Math.max(...sizes.slice(0, middle)));
}
