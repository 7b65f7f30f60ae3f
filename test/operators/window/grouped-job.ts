import { CpuBackend } from '../../../src/compute/cpu/backend.js';
import { packValues, valueAt } from '../../../src/data/records.js';
import { tableFromRows } from '../../../src/data/table-builder.js';
import { tableToRows } from '../../../src/data/table.js';
import { plain, type ScalarType } from '../../../src/data/types.js';
import { column } from '../../../src/expressions/tree.js';
import { avro } from '../../../src/index.js';
import { RunningAggregation } from '../../../src/operators/aggregate/running-aggregation.js';
import { keepLate } from '../../../src/operators/window/assignment.js';
import { SessionAggregation } from '../../../src/operators/window/session-aggregation.js';
import { WindowAggregation } from '../../../src/operators/window/window-aggregation.js';
import { windowExpansion } from '../../../src/operators/window/window-expansion.js';
import { SessionSpec, WindowSpec } from '../../../src/operators/window/window-spec.js';
import { runPlan, type RunOptions } from '../../support/run-job.js';
import type { ModelJob, ModelRecord } from './window-model.js';

// Runs on the engine what window-model.ts works out.

export interface GroupedJob extends ModelJob {
  readonly keyTypes: readonly ScalarType[];
  readonly valueTypes: readonly ScalarType[];
}

const { codec } = avro();
const topic = (name: string) => ({ kind: 'kafka', topic: name }) as const;

export function columnsOf({ keys, values, isKept, isMarked, timeMs }: ModelRecord) {
  return [...keys, ...values, isKept, isMarked, timeMs];
}

function inputRowType({ keyTypes, valueTypes }: GroupedJob) {
  const fields = [
    ...keyTypes.map((type, index) => ({ name: `k${index}`, type })),
    ...valueTypes.map((type, index) => ({ name: `v${index}`, type })),
    { name: 'kept', type: plain('boolean') },
    { name: 'marked', type: plain('boolean') },
    { name: 'ts', type: plain('timestamp') },
  ];
  return { kind: 'row', nullable: false, fields } as const;
}

function columnIn({ rowType: { fields } }, name: string) {
  const index = fields.findIndex((field) => field.name === name);
  return column(index, name, fields[index].type);
}

/** Gives the row type of the results. */
function build(plan, job: GroupedJob) {
  const { window, outOfOrderMs } = job;
  const rowType = inputRowType(job);
  const named = (name: string) => columnIn({ rowType }, name);
  const limits = { outOfOrderMs, idleAfterMs: 60_000, maxAheadMs: 2 ** 50, followClock: false };
  const time =
    window.kind === 'running' && !window.hasTime
      ? undefined
      : { kind: 'event', value: named('ts'), ...limits };
  const source = plan.source({ location: topic('in'), codec, valueType: rowType, metadata: [], time });
  const kept = plan.filter(source, named('kept'));
  const keys = job.keyTypes.map((_, index) => ({ name: `k${index}`, expr: named(`k${index}`) }));
  const aggregates = [
    { name: 'n', function: 'count', argument: undefined } as const,
    ...job.aggregates.map(({ name, value, isFiltered, isDistinct, fraction }, index) => ({
      name: `a${index}`,
      function: name,
      argument: named(`v${value}`),
      filter: isFiltered ? named('marked') : undefined,
      isDistinct,
      fraction,
    })),
  ];
  const emit = (input, definition, key?) => {
    plan.sink(plan.operator([input], definition), { location: topic('out'), codec, key });
    return definition.rowType;
  };
  if (window.kind === 'running') {
    const key = { fields: keys.map(({ name }) => name), codec };
    return emit(kept, new RunningAggregation({ keys, aggregates, ttlMs: window.ttlMs }), key);
  }
  const spec =
    window.kind === 'session'
      ? new SessionSpec(window.gapMs)
      : WindowSpec[window.kind]({ ...window, stepMs: window.slideMs });
  plan.sink(plan.late(kept, keepLate(spec)), { location: topic('late'), codec });
  if (spec instanceof SessionSpec)
    return emit(kept, new SessionAggregation({ gapMs: spec.gapMs, keys, aggregates }));
  if (!job.isExpanded) return emit(kept, new WindowAggregation({ window: spec, keys, aggregates }));
  const copies = plan.expand(kept, windowExpansion(spec));
  const attached = { start: columnIn(copies, 'window_start'), end: columnIn(copies, 'window_end') };
  return emit(copies, new WindowAggregation({ window: attached, keys, aggregates }));
}

function encode(rowType, records: readonly ModelRecord[]) {
  const types = rowType.fields.map(({ type }) => type);
  const { values } = codec.encoder(rowType)(tableFromRows(types, records.map(columnsOf)));
  return records.map((_, index) => valueAt(values, index));
}

async function decode(rowType, messages) {
  const backend = new CpuBackend();
  const decoder = codec.decoder(backend, rowType, [...rowType.fields.keys()]);
  const { batch } = await decoder.decode([packValues(messages.map(({ value }) => value))]);
  return tableToRows(await backend.read(batch)).map((row) => row.slice(0, rowType.fields.length));
}

/** The results in the order emitted, and the late rows. */
export async function runGrouped(
  backend,
  job: GroupedJob,
  partitions: readonly (readonly ModelRecord[])[],
  options: RunOptions,
) {
  const rowType = inputRowType(job);
  let resultType;
  const { messages, counters, restores } = await runPlan(
    backend,
    (plan) => (resultType = build(plan, job)),
    partitions.map((records) => encode(rowType, records)),
    { badRecords: { kind: 'skip' }, ...options },
  );
  const rows = await decode(resultType, messages('topic out'));
  return { rows, late: await decode(rowType, messages('topic late')), counters, restores };
}
