import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { plain } from '../../../src/data/types.js';
import { anyScalarType, anyValue } from '../../support/arbitraries.js';
import { useBackends } from '../../support/backends.js';
import { identify } from './aggregate-model.js';
import { columnsOf, runGrouped } from './grouped-job.js';
import { modelWindows } from './window-model.js';

const backends = useBackends();
const NUMERIC = ['int32', 'int64', 'float32', 'float64', 'decimal'];
const OF_ANY_TYPE = ['count', 'min', 'max', 'first', 'last'];
const STATISTICS = ['varPop', 'varSamp', 'stddevPop', 'stddevSamp', 'percentile'];
const MONEY = { kind: 'decimal', precision: 12, scale: 2 };
const ROUND_MS = 10;

/** Quarters add up exactly in any order, and none of these lies halfway between two of a sketch's buckets. */
function anyModest({ kind, nullable }) {
  const whole = fc.oneof(
    fc.integer({ min: -127, max: 127 }),
    fc.integer({ min: 1, max: 40 }).map((n) => 256 * n + 1),
  );
  const convert = { int32: (n) => n, int64: BigInt, decimal: (n) => BigInt(25 * n) }[kind] ?? ((n) => n / 4);
  return nullable ? fc.option(whole.map(convert)) : whole.map(convert);
}

/** A job's first value is a modest number, which any aggregate takes; the others are of any type and size. */
function anyGrouping(window) {
  const modest = fc
    .tuple(fc.constantFrom(...NUMERIC), fc.boolean())
    .map(([kind, nullable]) => (kind === 'decimal' ? { ...MONEY, nullable } : plain(kind, nullable)));
  const anyAggregate = fc.record({
    name: fc.constantFrom('count', 'sum', 'avg', 'sum', 'percentile', ...OF_ANY_TYPE, ...STATISTICS),
    value: fc.nat(2),
    isFiltered: fc.boolean(),
    isDistinct: fc.boolean(),
    fraction: fc.constantFrom(0, 0.5, 0.9, 1),
  });
  return fc
    .record({
      window,
      keyTypes: fc.array(anyScalarType, { maxLength: 2 }),
      valueTypes: fc.tuple(modest, anyScalarType, anyScalarType),
      aggregates: fc.array(anyAggregate, { maxLength: 6 }),
      outOfOrderMs: fc.nat(150),
      isExpanded: fc.nat(2).map((n) => n === 1),
    })
    .map((job) => {
      const isRunning = job.window.kind === 'running';
      const aggregates = job.aggregates.map((aggregate) => {
        const { name } = aggregate;
        // A running total that overflows leaves whichever total was emitted before it.
        const adds = NUMERIC.includes(job.valueTypes[aggregate.value].kind) && !isRunning;
        const value =
          OF_ANY_TYPE.includes(name) || (adds && !STATISTICS.includes(name)) ? aggregate.value : 0;
        const isDistinct = aggregate.isDistinct && name !== 'percentile';
        return { ...aggregate, value, isDistinct, type: job.valueTypes[value] };
      });
      const keyTypes = isRunning && job.keyTypes.length === 0 ? [plain('int32')] : job.keyTypes;
      return { ...job, keyTypes, aggregates };
    });
}

function anyInput({ keyTypes, valueTypes }, maxLength) {
  const pool = (arbitrary) => fc.array(arbitrary, { minLength: 1, maxLength: 12 });
  const values = valueTypes.map((type, index) =>
    index === 0 || type.kind.startsWith('float') ? anyModest(type) : anyValue(type),
  );
  const epochs = fc.constantFrom(-700, 1_772_409_500_000, -(2 ** 32) - 300);
  return fc
    .tuple(epochs, pool(fc.tuple(...keyTypes.map(anyValue))), ...values.map(pool))
    .chain(([epochMs, keyPool, ...valuePools]) => {
      const anyRecord = fc.record({
        // Now and then a leap of years, which must not be walked window by window.
        stepMs: fc.oneof({ weight: 200, arbitrary: fc.nat(25) }, { weight: 1, arbitrary: fc.constant(1e11) }),
        delayMs: fc.oneof(fc.nat(30), fc.nat(500)),
        isKept: fc.nat(9).map((n) => n !== 5),
        isMarked: fc.boolean(),
        keys: fc.constantFrom(...keyPool),
        values: fc.tuple(...valuePools.map((each) => fc.constantFrom(...each))),
      });
      const timed = (records) => {
        let nowMs = epochMs;
        return records.map((record) => ({ ...record, timeMs: (nowMs += record.stepMs) - record.delayMs }));
      };
      return fc.array(fc.array(anyRecord, { maxLength, size: 'max' }).map(timed), {
        minLength: 1,
        maxLength: 4,
      });
    });
}

const anyOptions = fc.record({
  chunkRecords: fc.oneof({ weight: 3, arbitrary: fc.integer({ min: 2, max: 12 }) }, fc.constant(1000)),
  restoreEvery: fc.constantFrom(undefined, 7, 17),
  sizes: fc.record({
    batchRows: fc.integer({ min: 5, max: 300 }),
    batchBytes: fc.integer({ min: 500, max: 50_000 }),
    rowsPerFiring: fc.constantFrom(4, 50, 10_000),
  }),
  budget: fc.constantFrom(
    { deviceBytes: 800, hostBytes: 100 },
    { deviceBytes: 8000, hostBytes: 2 ** 30 },
    { deviceBytes: 2 ** 30, hostBytes: 2 ** 30 },
  ),
});

async function compare(backend, job, input, options, reached) {
  const partitions = input.map((records) =>
    records.map((record, offset) => ({
      ...record,
      arrivedMs: ROUND_MS * Math.floor(offset / options.chunkRecords),
    })),
  );
  const expected = modelWindows(job, partitions);
  const inspect = (memory) => {
    if (memory.bytesIn('disk') > 0) reached.add('state on disk');
    const isMerged = (run) => run.tier === 'device' && !run.hasOriginal;
    // A new run keeps its original, unless host memory is short.
    if (options.budget.hostBytes !== 100 && [...memory.runs].some(isMerged)) reached.add('merged state');
  };
  const { rows, late, counters, restores } = await runGrouped(backend, job, partitions, {
    ...options,
    roundMs: ROUND_MS,
    inspect,
  });

  const keyCount = job.keyTypes.length;
  const latest = new Map();
  for (const row of rows) {
    const key = identify(row.slice(0, keyCount));
    if (job.window.kind !== 'running' && latest.has(key))
      expect(row[keyCount + 1], "a key's windows come in order").toBeGreaterThan(
        latest.get(key)[keyCount + 1],
      );
    latest.set(key, row);
  }
  const final = job.window.kind === 'running' ? [...latest.values()] : rows;
  expect(final.map(identify).sort()).toEqual(expected.rows.map(identify).sort());
  expect(late.map(identify).sort()).toEqual(expected.late.map(columnsOf).map(identify).sort());
  expect(counters.lateRecords ?? 0).toBe(expected.late.length);
  expect(counters.badRecords ?? 0).toBe(expected.overflows);
  const { partlyLate, forgotten } = expected;
  for (const [name, times] of Object.entries({
    late: late.length,
    partlyLate,
    forgotten,
    restores,
  }))
    if (times > 0) reached.add(name);
}

// MODEL_RUNS=200 tries more cases, as suits a hardware GPU.
async function check(anyJob, backend = backends.cpu, runs = 14) {
  const reached = new Set();
  const anyCase = anyJob.chain((job) => fc.tuple(fc.constant(job), anyInput(job, 80), anyOptions));
  const property = fc.asyncProperty(anyCase, (args) => compare(backend, ...args, reached));
  await fc.assert(property, { seed: 2, numRuns: Number(process.env.MODEL_RUNS ?? runs), endOnFailure: true });
  return [...reached];
}

const offsetMs = fc.oneof(fc.constant(0), fc.integer({ min: -500, max: 500 }));
const sizeMs = fc.integer({ min: 1, max: 300 });
const slideMs = fc.integer({ min: 10, max: 120 });

describe('on the cpu backend, over random schemas, batches, partitions, disorder and restores', () => {
  it.each([
    [
      'tumbling windows',
      fc.record({ sizeMs, offsetMs }).map((window) => ({ kind: 'hop', ...window, slideMs: window.sizeMs })),
      ['late'],
    ],
    [
      'hopping windows',
      fc.record({ kind: fc.constant('hop'), sizeMs, slideMs, offsetMs }),
      ['late', 'partlyLate'],
    ],
    [
      'cumulating windows',
      fc
        .tuple(fc.record({ slideMs, offsetMs }), fc.integer({ min: 1, max: 9 }))
        .map(([window, steps]) => ({ kind: 'cumulate', ...window, sizeMs: steps * window.slideMs })),
      ['late', 'partlyLate'],
    ],
    [
      'sessions',
      fc.record({ kind: fc.constant('session'), gapMs: fc.integer({ min: 1, max: 90 }) }),
      ['late'],
    ],
    [
      'running aggregates',
      fc.record({
        kind: fc.constant('running'),
        ttlMs: fc.constantFrom(Infinity, ROUND_MS, ROUND_MS + 1, 3 * ROUND_MS),
        hasTime: fc.boolean(),
      }),
      ['forgotten'],
    ],
  ])('%s match the model', async (_, window, branches) => {
    const reached = await check(anyGrouping(window));
    expect(reached).toEqual(
      expect.arrayContaining([...branches, 'restores', 'merged state', 'state on disk']),
    );
  });
});

describe('distinct counts, which are cached, match the model', () => {
  const overlapping = fc.tuple(fc.record({ slideMs, offsetMs }), fc.integer({ min: 4, max: 9 }));
  const lasting = (kind) =>
    overlapping.map(([window, steps]) => ({ kind, ...window, sizeMs: steps * window.slideMs }));

  it.each([
    ['in hopping windows', lasting('hop').map((window) => ({ ...window, sizeMs: window.sizeMs - 3 }))],
    ['in cumulating windows', lasting('cumulate')],
    ['in sessions', fc.record({ kind: fc.constant('session'), gapMs: fc.integer({ min: 20, max: 90 }) })],
    [
      'in running totals',
      fc.record({ kind: fc.constant('running'), ttlMs: fc.constantFrom(Infinity, 2 * ROUND_MS) }),
    ],
  ])('%s', async (_, window) => {
    const anyJob = anyGrouping(window).map((job) => ({
      ...job,
      isExpanded: false,
      aggregates: [
        { name: 'count', value: 0, type: job.valueTypes[0], isDistinct: true, isFiltered: true },
        ...job.aggregates
          .filter(({ name }) => name !== 'percentile')
          .map((each) => ({
            ...each,
            isDistinct: each.name === 'count' || (each.isDistinct && job.window.kind === 'running'),
          })),
      ],
    }));
    expect(await check(anyJob, backends.cpu, 10)).toContain('restores');
  });
});

// Each schema compiles its own kernels, which is slow on a software adapter, so these are few and wide.
describe('on the gpu backend', () => {
  it('tumbling and hopping windows match the model over random schemas, batches, partitions and disorder', async () => {
    const windows = fc
      .tuple(slideMs, fc.oneof(fc.constant(0), fc.integer({ min: 50, max: 250 })))
      .map(([slide, overlapMs]) => ({
        kind: 'hop',
        sizeMs: slide + overlapMs,
        slideMs: slide,
        offsetMs: 0,
      }));
    const isBasic = ({ name }) => ['count', 'sum', 'min', 'max', 'avg'].includes(name);
    const anyJob = anyGrouping(windows).map((job) => ({
      ...job,
      isExpanded: false,
      aggregates: job.aggregates.filter(isBasic).map((aggregate) => ({ ...aggregate, isDistinct: false })),
    }));
    expect(await check(anyJob, backends.gpu, 6)).toEqual(
      expect.arrayContaining(['late', 'partlyLate', 'merged state']),
    );
  }, 600_000);

  const valueTypes = [plain('int32', true), plain('string', true), plain('float64')];
  const aggregates = [
    { name: 'sum', value: 0, isFiltered: true },
    { name: 'avg', value: 0, isDistinct: true },
    { name: 'count', value: 1, isDistinct: true, isFiltered: true },
    { name: 'stddevSamp', value: 0 },
    { name: 'varPop', value: 2 },
    { name: 'first', value: 1 },
    { name: 'last', value: 2 },
    { name: 'percentile', value: 2, fraction: 0.9 },
  ].map((aggregate) => ({ ...aggregate, type: valueTypes[aggregate.value] }));

  it.each([
    [{ kind: 'hop', sizeMs: 100, slideMs: 30, offsetMs: 7 }, false, aggregates],
    [{ kind: 'hop', sizeMs: 120, slideMs: 30, offsetMs: 0 }, false, [aggregates[2]]],
    [{ kind: 'cumulate', sizeMs: 120, slideMs: 40, offsetMs: -5 }, true, aggregates.slice(0, 1)],
    [{ kind: 'session', gapMs: 40 }, false, aggregates.slice(0, 3)],
    [{ kind: 'running', ttlMs: 2 * ROUND_MS, hasTime: false }, false, aggregates.slice(5, 7)],
  ])('%j matches the model', async (window, isExpanded, some) => {
    const job = {
      window,
      isExpanded,
      aggregates: some,
      valueTypes,
      keyTypes: [plain('string', true)],
      outOfOrderMs: 60,
    };
    const inputs = fc.sample(anyInput(job, 40), { seed: 2, numRuns: 20 });
    const input = inputs.find((partitions) => partitions.length === 2 && partitions.flat().length > 40);
    const reached = new Set();
    await compare(
      backends.gpu,
      job,
      input,
      {
        chunkRecords: 3,
        restoreEvery: 11,
        budget: { deviceBytes: 8000 },
        sizes: { batchRows: 60, rowsPerFiring: 60 },
      },
      reached,
    );
    expect([...reached]).toEqual(expect.arrayContaining(['merged state', 'restores']));
  });
});
