import { tmpdir } from 'node:os';
import fc from 'fast-check';
import { expect } from 'vitest';
import type { Backend } from '../../../src/compute/backend.js';
import { narrowTable } from '../../../src/compute/cpu/narrow.js';
import { scoped } from '../../../src/compute/scope.js';
import { flatten } from '../../../src/data/flatten.js';
import { tableFromRows } from '../../../src/data/table-builder.js';
import { tableToRows } from '../../../src/data/table.js';
import { plain } from '../../../src/data/types.js';
import { call } from '../../../src/expressions/call.js';
import { column, mapColumns } from '../../../src/expressions/tree.js';
import { INT64, int32 } from '../../../src/operators/core/input-row.js';
import { KeyedOperator } from '../../../src/operators/core/keyed-operator.js';
import { ProgramBuilder } from '../../../src/operators/core/program-builder.js';
import { updatingJoinOf } from '../../../src/operators/join/updating/updating-join.js';
import { exportState } from '../../../src/runtime/operations/export-state.js';
import { decodeBlock } from '../../../src/state/block.js';
import { ALL_HASHES } from '../../../src/state/hash-range.js';
import { StateMemory } from '../../../src/state/state-memory.js';
import { RestlessOperator } from '../../support/restless-operator.js';

const FIELDS = [
  { name: 'key', type: plain('int32', true) },
  { name: 'value', type: plain('int32') },
  { name: 'tag', type: plain('string', true) },
];
const ROW = { kind: 'row', nullable: false, fields: FIELDS } as const;
const [KEY, LEFT_VALUE, RIGHT_VALUE] = [0, 1, 4].map((at) =>
  column(at, FIELDS[at % 3].name, FIELDS[at % 3].type),
);
const SIDES = ['left', 'right'] as const;

/** `holds` gives undefined where the condition fails. */
const CONDITIONS = {
  none: { expr: undefined, holds: () => true },
  safe: { expr: call('less', LEFT_VALUE, RIGHT_VALUE), holds: (a, b) => a < b },
  failing: {
    expr: call('greater', call('divide', LEFT_VALUE, RIGHT_VALUE), int32(0)),
    holds: (a, b) => (b === 0 ? undefined : a >= b),
  },
};

const change = fc.record({
  row: fc.tuple(fc.constantFrom(1, 1, 2, 3, null), fc.nat(3), fc.constantFrom(null, 'a longer tag, é')),
  // Mostly a row that is there is retracted, but sometimes one that is yet to come, or has expired.
  kind: fc.constantFrom('insert', 'insert', 'insert', 'retract', 'retract', 'early', 'flood', 'drain'),
  pick: fc.nat(),
});

function scenarios(type: string) {
  const perSide = <T>(arbitrary: fc.Arbitrary<T>) => fc.record({ left: arbitrary, right: arbitrary });
  const block = fc.record({
    side: fc.nat(1),
    changes: fc.array(change, { minLength: 1, maxLength: 4 }),
    elapsedMs: fc.nat(3),
    fires: fc.boolean(),
  });
  return fc.record({
    type: fc.constant(type),
    key: fc.constantFrom('equal', 'equal', 'or null', 'none'),
    condition: fc.constantFrom(...Object.keys(CONDITIONS)),
    updates: perSide(fc.constantFrom(true, true, false)),
    ttlMs: perSide(fc.constantFrom(Infinity, Infinity, 7, 30)),
    blocks: fc.array(block, { minLength: 30, maxLength: 45 }),
    restoreEvery: fc.constantFrom(Infinity, 7, 40),
    rowsPerFiring: fc.constantFrom(60, 10_000),
    spills: fc.constantFrom(false, false, true),
  });
}

/** An operator that is fed rows with weights, and adds up its results. */
export function joinUnderTest(backend: Backend, scenario) {
  const { type, key, condition, updates, ttlMs, restoreEvery, rowsPerFiring, spills } = scenario;
  const keys = key === 'none' ? [] : [{ name: 'key', left: KEY, right: KEY, matchesNull: key === 'or null' }];
  const spec = { left: ROW, right: ROW, type, keys, condition: CONDITIONS[condition].expr, updates, ttlMs };
  const definition = updatingJoinOf(spec, undefined);
  const plan = definition.plan([...flatten(definition.rowType).keys()]);
  const memory = new StateMemory(backend, {
    deviceBytes: spills ? 2 ** 13 : 2 ** 30,
    hostBytes: spills ? 0 : 2 ** 30,
    spillDirectory: tmpdir(),
  });
  const start = { memory, range: ALL_HASHES, shards: undefined, cursor: undefined, firedRanges: [] };
  const sizes = { rowsPerFiring, batchRows: rowsPerFiring };
  let operator =
    restoreEvery === Infinity
      ? new KeyedOperator(plan, { ...start, ...sizes })
      : new RestlessOperator(plan, { ...start, ...sizes }, restoreEvery);
  const senders = plan.tables.map((table) => {
    const program = new ProgramBuilder([...FIELDS, { name: 'weight', type: INT64 }]);
    const resolve = (expr) => mapColumns(expr, ({ index }) => program.inputs[index]);
    return program.build(table.toShuffle({ program, resolve, weight: program.inputs[3] })[0]);
  });
  const { program, columns } = plan.results();
  const weight = program.inputs.filter(({ name }) => name === 'weight');
  const results = program.build([...columns, ...weight]);
  const totals = new Map<string, number>();
  const seen = { failures: 0, largestPiece: 0 };
  async function fire(position: number, clockMs: number, pieces = Infinity) {
    const progress = { watermarksMs: [0, 0], position, clockMs };
    while (operator.isBehind(progress) && pieces-- > 0) {
      const fired = await operator.fire(progress);
      if (!fired) continue;
      seen.largestPiece = Math.max(seen.largestPiece, fired.rows);
      const table = await scoped(async (own) => {
        const { batch, failures } = await backend.evaluate(own(fired), results);
        seen.failures += failures?.reasons.length ?? 0;
        return backend.read(own(batch));
      });
      for (const row of tableToRows(table)) {
        const count = weight.length > 0 ? Number(row.pop()) : 1;
        expect(count).not.toBe(0);
        add(totals, JSON.stringify(row), count);
      }
    }
  }
  return {
    totals,
    seen,
    async send(input: number, changes, position: number, clockMs: number) {
      const rows = changes.map(([row, weight]) => [...row, BigInt(weight)]);
      const table = await scoped(async (own) => {
        const batch = own(backend.upload(tableFromRows(senders[input].inputs, rows)));
        return backend.read(own((await backend.evaluate(batch, senders[input])).batch));
      });
      await operator.process([{ input, table: narrowTable(table), position, clockMs }]);
    },
    fire,
    /** Goes on from a savepoint, after which positions count from 0 again. */
    async throughSavepoint() {
      const sections = [];
      for await (const section of exportState('join', operator)) sections.push(section);
      await operator.release();
      operator = new KeyedOperator(plan, { ...start, ...sizes, firedRanges: sections.shift().firedRanges });
      for (const { input, block } of sections) {
        const table = decodeBlock(
          block,
          plan.tables[input].columns.map(({ type }) => type),
          'A savepoint',
        );
        await operator.process([{ input, table: narrowTable(table), position: 0, clockMs: 0 }]);
      }
    },
    release: () => operator.release(),
  };
}

function add(counts: Map<string, number>, row: string, count: number) {
  const total = (counts.get(row) ?? 0) + count;
  if (total === 0) counts.delete(row);
  else counts.set(row, total);
}

/** Each row's count. With a TTL, only recent changes count, and a retraction of what is not there does not. */
function countsOf(blocks, ttlMs: number, nowMs: number) {
  const counts = new Map<string, number>();
  for (const { changes } of blocks.filter(({ clockMs }) => clockMs + ttlMs > nowMs)) {
    for (const [row, weight] of changes) add(counts, JSON.stringify(row), weight);
    if (ttlMs < Infinity) for (const [row, count] of counts) if (count < 0) counts.delete(row);
  }
  return [...counts].map(([row, count]) => ({ row: JSON.parse(row), count }));
}

/** Compares every row with every other. */
function naiveJoin({ type, key, condition }, [lefts, rights]) {
  const holds = ([a, x], [b, y]) =>
    key === 'none' || (a === b && (a !== null || key === 'or null'))
      ? CONDITIONS[condition].holds(x, y)
      : false;
  const tally = (rows, picks) => rows.reduce((sum, { row, count }) => sum + (picks(row) ? count : 0), 0);
  const results = new Map<string, number>();
  const emit = (row, count) => add(results, JSON.stringify(row), count);
  const isKept = { left: type === 'left' || type === 'full', right: type === 'right' || type === 'full' };
  const side = (row, mayLack) => (mayLack ? [row !== null, ...(row ?? [null, null, null])] : row);
  const pair = (left, right, count) =>
    emit([...side(left, isKept.right), ...side(right, isKept.left)], count);
  let hasFailure = false;
  for (const { row, count } of lefts) {
    const isMatched = tally(rights, (other) => holds(row, other)) > 0;
    if (!['semi', 'anti', 'mark'].includes(type)) {
      for (const other of rights) if (holds(row, other.row)) pair(row, other.row, count * other.count);
      if (isKept.left && !isMatched) pair(row, null, count);
    } else if (!isMatched && tally(rights, (other) => holds(row, other) === undefined) > 0)
      hasFailure ||= count > 0;
    else if (type === 'mark') emit([...row, isMatched], count);
    else if (isMatched === (type === 'semi')) emit(row, count);
  }
  for (const { row, count } of isKept.right ? rights : [])
    if (tally(lefts, (other) => holds(other, row)) <= 0) pair(null, row, count);
  return { results, hasFailure };
}

/** Gives how many results there were to compare. */
async function checkAgainstModel(backend: Backend, scenario) {
  const join = joinUnderTest(backend, scenario);
  const sent = [[], []];
  let [clockMs, compared] = [1000, 0];
  for (const [position, { side, changes, elapsedMs, fires }] of scenario.blocks.entries()) {
    clockMs += elapsedMs;
    const present = countsOf(sent[side], Infinity, 0).filter(({ count }) => count > 0);
    const weighted = changes.flatMap(({ row, kind, pick }) => {
      // Enough rows of one key that their tallies are cached.
      if (kind === 'flood' && pick % 3 === 0)
        return Array.from({ length: 12 }, (_, at) => [[1, at % 4, `${at}`], 3]);
      if (!scenario.updates[SIDES[side]] || kind === 'insert' || kind === 'flood') return [[row, 1]];
      if (kind === 'drain' && pick % 4 === 0) return present.splice(0).map(({ row, count }) => [row, -count]);
      return [[kind === 'early' || present.length === 0 ? row : present[pick % present.length].row, -1]];
    });
    sent[side].push({ changes: weighted, clockMs });
    await join.send(side, weighted, position, clockMs);
    if (!fires) continue;
    await join.fire(position, clockMs);
    const sides = SIDES.map((name, at) => countsOf(sent[at], scenario.ttlMs[name], clockMs));
    const { results, hasFailure } = naiveJoin(scenario, sides);
    expect(join.totals).toEqual(results);
    if (hasFailure) expect(join.seen.failures).toBeGreaterThan(0);
    compared += results.size;
  }
  expect(join.seen.largestPiece).toBeLessThanOrEqual(scenario.rowsPerFiring);
  await join.release();
  return compared;
}

export const JOIN_TYPES = ['inner', 'left', 'right', 'full', 'semi', 'anti', 'mark'];

export async function expectModelResults(backend: Backend, type: string, runs: number, seed: number) {
  let results = 0;
  await fc.assert(
    fc.asyncProperty(scenarios(type), async (scenario) => {
      results += await checkAgainstModel(backend, scenario);
    }),
    { seed, numRuns: Number(process.env.MODEL_RUNS ?? runs), endOnFailure: true },
  );
  expect(results).toBeGreaterThan(0);
}
