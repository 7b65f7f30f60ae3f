import { describeDuration } from '../../data/duration.js';
import { flatten } from '../../data/flatten.js';
import { plain, type RowType } from '../../data/types.js';
import { call, cast } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import { column, columnsOf, literal, mapColumns, parameter, type Expr } from '../../expressions/tree.js';
import { INT64, int64, type RowTime } from '../../operators/core/input-row.js';
import { ProgramBuilder } from '../../operators/core/program-builder.js';
import { sourceRowType, type EventTime, type SourceSpec } from '../endpoint-specs.js';
import { invalidJob } from '../invalid-job.js';
import { can, describeLocation, isTopic } from '../locations.js';
import type { SourceStage } from '../plan.js';
import { identityOf, TRUE, type Row } from './row.js';
import { SourceInputs, type Fact } from './source-inputs.js';

/** The columns of `flatten(rowType)` that belong to some top-level fields, in the order of those. */
export function columnsOfFields(rowType: RowType, fields: readonly string[]): number[] {
  const leaves = [...flatten(rowType).entries()];
  return fields.flatMap((field) =>
    leaves.filter(([, { path }]) => path[0] === field).map(([index]) => index),
  );
}

export function rowTypeOfFields(rowType: RowType, fields: readonly string[]): RowType {
  return {
    ...rowType,
    fields: fields.flatMap((name) => rowType.fields.filter((field) => field.name === name)),
  };
}

export interface SourceUse {
  readonly needsOrder: boolean;
  /** It is a table, and is read only as an updating stream. A temporal join can apply neither truncates nor gaps. */
  readonly isOnlyViewed: boolean;
}

const TRUNCATION = ['isTruncate', 'changeTime', 'logPosition'] as const;

/** A table's topics may each hold a part of it, and a truncate does not say which. */
export function hasTruncates({ codec, location }: SourceSpec): boolean {
  return codec.changes?.hasTruncates === true && !(isTopic(location) && location.among);
}

/** What a source must decode and supply for its used columns, and the row at the start of its root. */
export function planSource(
  spec: SourceSpec,
  usedColumns: readonly number[],
  { needsOrder, isOnlyViewed }: SourceUse,
): Omit<SourceStage, 'kind' | 'spec' | 'index' | 'root'> & { readonly row: Row } {
  const { time, key } = spec;
  const keyColumns = key ? columnsOfFields(sourceRowType(spec), key.fields) : [];
  const timeReads = time?.kind === 'event' ? columnsOf(time.value).map(({ index }) => index) : [];
  const used = [...new Set([...usedColumns, ...keyColumns, ...timeReads])].sort((a, b) => a - b);
  const deleteTime = deleteTimeOf(spec, timeReads);
  const isWeighted = !key && spec.codec.changes !== undefined;
  if (isWeighted) requireOnlyValues(spec, used);
  const truncation = isOnlyViewed && hasTruncates(spec) ? TRUNCATION : undefined;
  const inputs = new SourceInputs(spec, used, [
    ...(needsOrder ? (['orderSource', 'offset'] as const) : []),
    ...(key ? (['isLive'] as const) : []),
    ...(deleteTime ? [deleteTime] : []),
    ...(truncation ?? []),
    ...(time?.kind === 'processing' ? (['processingTime'] as const) : []),
  ]);

  let timeValue =
    time &&
    (time.kind === 'event'
      ? mapColumns(time.value, ({ index, name }) => named(inputs.get(index), name))
      : inputs.get('processingTime'));
  const timeName = timeValue ? describeExpr(timeValue) : '';
  if (timeValue && deleteTime)
    timeValue = call('if', inputs.get('isLive'), timeValue, inputs.get(deleteTime));
  const types = [...inputs.types];
  let timeProgram: SourceStage['timeProgram'];
  if (timeValue && timeValue.op !== 'column') {
    const preparation = new ProgramBuilder(types);
    timeProgram = preparation.build([...preparation.inputs, timeValue]);
    timeValue = column(types.length, timeName, timeValue.type);
    types.push({ name: timeName, type: timeValue.type });
  }

  const program = new ProgramBuilder(time ? [...types, { name: 'greatest_time', type: INT64 }] : types);
  if (inputs.has('isKeyText'))
    program.require(inputs.get('isKeyText'), "the record's key is not UTF-8 text (read it as 'keyBytes')");
  const row: Row = {
    program,
    columns: new Map(used.map((index) => [index, inputs.get(index)])),
    time: timeValue && rowTime(program, spec, inputs, timeValue),
    watermarkColumn: time && types.length,
    order: needsOrder ? [inputs.get('orderSource'), inputs.get('offset'), placeInRecord(inputs)] : [],
    isLive: key ? inputs.get('isLive') : TRUE,
    weight: isWeighted ? call('if', inputs.get('isLive'), int64(1), int64(-1)) : undefined,
    truncation: truncation?.map((fact) => inputs.get(fact)),
    updateKeys: [],
    identity: key && identityOf(keyColumns),
    origin: [inputs.get('record')],
  };
  const timeColumn = timeValue?.op === 'column' ? timeValue.index : undefined;
  return { ...inputs.reading, keepsPlaceholders: isOnlyViewed, timeProgram, timeColumn, row };
}

/** The record that retracts a row is not the one that inserted it, so their metadata would differ. */
function requireOnlyValues(spec: SourceSpec, used: readonly number[]): void {
  const other = used.find((index) => index >= flatten(spec.valueType).length);
  if (other === undefined) return;
  throw invalidJob(
    `The changes in ${describeLocation(spec.location)} have no primary key, so "${flatten(sourceRowType(spec))[other].path.join('.')}" cannot be used: it would differ between a row and its retraction. Declare the key.`,
  );
}

function placeInRecord(inputs: SourceInputs): Expr {
  if (!inputs.has('eventPlace')) return int64(0);
  return cast(call('subtract', inputs.get('eventPlace'), inputs.get('record')), INT64);
}

function named(value: Expr, name: string): Expr {
  return value.op === 'column' ? { ...value, name } : value;
}

/** What gives a table's deletes their time, if the event time is in a value, which they lack. */
function deleteTimeOf({ key, codec, valueType }: SourceSpec, timeReads: readonly number[]): Fact | undefined {
  const valueWidth = flatten(valueType).length;
  if (!key || !timeReads.some((index) => index < valueWidth)) return undefined;
  return codec.changes ? 'changeTime' : 'timestamp';
}

function rowTime(program: ProgramBuilder, spec: SourceSpec, inputs: SourceInputs, value: Expr): RowTime {
  const { time, location } = spec;
  if (time?.kind !== 'event') {
    const timeMs = program.let(cast(value, INT64), 'event_time');
    return { timeMs, watermarkMs: timeMs };
  }
  const what = `the event time "${describeExpr(value)}"`;
  const greatestMs = program.inputs[program.inputs.length - 1];
  let givenMs = cast(value, INT64);
  // A tombstone whose delete is gone comes after all that its partition has held so far, and no later.
  if (inputs.reading.changeMetadata) {
    const otherwise = call('if', inputs.get('isLive'), literal(null, plain('int64', true)), greatestMs);
    givenMs = call('coalesce', givenMs, otherwise);
  }
  if (givenMs.type.nullable) {
    const isGiven = call('not', call('isNull', givenMs));
    const needsStamp = needsKafkaTimestamp(spec, time, inputs);
    if (needsStamp) {
      const isStamped = call('not', call('isNull', inputs.get('timestamp')));
      program.require(
        call('or', isGiven, isStamped, call('not', needsStamp)),
        'the record has no Kafka timestamp (it is -1 or absent), which is its event time',
      );
    }
    program.require(isGiven, `${what} is missing or null`);
    givenMs = call('assertNotNull', givenMs);
  }
  const timeMs = program.let(givenMs, 'event_time');
  if (!can(location, 'end')) {
    program.require(
      call('lessOrEqual', timeMs, parameter(0, 'latest_allowed')),
      `${what} is more than ${describeDuration(time.maxAheadMs)} ahead of the clock (see maxAhead)`,
    );
  }
  return {
    timeMs,
    watermarkMs: program.let(call('subtract', greatestMs, int64(time.outOfOrderMs)), 'watermark'),
  };
}

/** Whether a row's time comes from its record's timestamp; undefined if none does. */
function needsKafkaTimestamp(spec: SourceSpec, time: EventTime, inputs: SourceInputs): Expr | undefined {
  const reads = columnsOf(time.value).map(({ index }) => index);
  if (reads.some((index) => inputs.factOf(index) === 'timestamp')) return TRUE;
  return deleteTimeOf(spec, reads) === 'timestamp' ? call('not', inputs.get('isLive')) : undefined;
}
