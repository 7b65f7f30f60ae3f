import { isCollection, plain, type RowType } from '../../data/types.js';
import { keyCodecOf, type Codec } from '../../formats/format.js';
import type { ReadType } from '../../formats/read-rules.js';
import { sourceRowType, type EventTime, type SourceSpec } from '../../topology/endpoint-specs.js';
import { isParquet } from '../../formats/parquet/parquet.js';
import { can } from '../../topology/locations.js';
import { rowTypeOfFields } from '../../topology/planner/source-row.js';
import type { Planning } from '../planning.js';
import type { Relation } from '../queries/relation.js';
import { withFixedColumns } from '../queries/steps.js';
import { fail, located, refuse } from '../sql-error.js';
import type { ColumnDefinition, Option, Watermark } from '../syntax/ast.js';
import { Binder } from '../values/binder.js';
import { convert } from '../values/conversions.js';
import { splitShift } from '../values/literals.js';
import { describeSqlType, resolveType, typesWithin, type SqlType } from '../values/types.js';
import {
  exprOf,
  fieldsAt,
  fingerprint,
  scalar,
  withUniqueNames,
  type TimeKind,
  type NamedValue,
  type Value,
} from '../values/value.js';
import type { ConnectorSpec } from './connector-spec.js';
import { connectorOf } from './connector.js';
import { isDeclaredFine, obstacleToReading, withFineTimesRead } from './fine-columns.js';
import { metadataOf } from './metadata.js';
import type { SqlTable } from './table.js';

export function readTable(
  planning: Planning,
  table: SqlTable,
  hints: readonly Option[] | undefined,
): Relation {
  return planning.once(hints ?? table, () => sourceOf(planning, table, hints, false));
}

export function readSideInput(
  planning: Planning,
  table: SqlTable,
  hints: readonly Option[] | undefined,
): Relation {
  // The plan is cached by this key. The table object itself is the key of the table's stream, which is another source.
  return planning.once(hints ?? table.valueType, () => sourceOf(planning, table, hints, true));
}

function sourceOf(
  planning: Planning,
  table: SqlTable,
  hints: readonly Option[] | undefined,
  isSideInput: boolean,
): Relation {
  const connector = connectorOf(table, planning.settings.folder, hints, 'read');
  if (can(connector.location, 'lookUp') && !can(connector.location, 'read')) {
    fail(
      table.name,
      `A ${connector.kind} table cannot be read as a whole. Look rows up in it: JOIN ${table.name.text} FOR SYSTEM_TIME AS OF PROCTIME() ON ….`,
    );
  }
  if (!can(connector.location, 'read')) fail(table.name, `A ${connector.kind} table cannot be read.`);
  if (isParquet(connector.codec))
    refuse(table.name, 'Reading Parquet', 'Convert the files to Avro, CSV or JSON Lines.');
  planning.useCluster(connector.cluster);
  const { location, codec, startFrom, skipsUndecodable, sensitive } = connector;
  planning.tables.set(table.name.text, location);
  planning.reads.set(location, { name: table.name, options: [...table.options, ...(hints ?? [])] });
  const stored = storedRows(table, connector);
  const wanted = table.columns.flatMap((column) =>
    column.kind === 'metadata' ? [{ name: column.name.text, kind: metadataOf(column, connector) }] : [],
  );
  const metadata = withUniqueNames(
    [...wanted, { name: 'processing_time', kind: 'processingTime' } as const],
    table.valueType.fields.map(({ name }) => name),
  );
  const fields = fieldsAt(sourceRowType({ ...stored, metadata }));
  const { columns, now } = columnsOf(planning, table, fields, Boolean(skipsUndecodable));
  const eventTime = table.watermark && eventTimeOf(planning, table.watermark, columns, connector);
  const times = { event: eventTime, processing: { kind: 'processing' } } as const;
  const clock = planning.knownClocks ? planning.knownClocks.get(table) : 'processing';
  const spec: SourceSpec = {
    location,
    codec,
    ...stored,
    metadata,
    time: isSideInput ? undefined : clock && times[clock],
    ...(isSideInput && { isSideInput }),
    startFrom,
    skipsUndecodable,
    sensitive,
  };
  // A file with a key is a table to a temporal join, and a stream to anything else.
  const keyCodec = connector.key?.codec ?? keyCodecOf(codec);
  const keyed =
    table.primaryKey && planning.plan.source({ ...spec, key: { fields: table.primaryKey, codec: keyCodec } });
  const isOnlyTable = connector.kind === 'upsert-kafka' || codec.changes;
  const node = keyed && isOnlyTable ? planning.plan.changesOf(keyed) : planning.plan.source(spec);
  const keys = columns
    .filter(({ name }) => table.primaryKey?.includes(name))
    .flatMap(({ value }) => value.columns);
  for (const column of table.columns) if (column.kind === 'physical') checkReadable(column, connector);
  const versions = keyed && { node: keyed, keys, conditions: [] };
  return located(table.name, () => withFixedColumns(planning.plan, { node, columns, now, versions }));
}

/** The physical columns, by where they are read from. One that is in both key and value comes from the value. */
function storedRows(table: SqlTable, connector: ConnectorSpec): Pick<SourceSpec, 'valueType' | 'keyRow'> {
  const { codec, key, excludesKey } = connector;
  const rowOf = (fields: readonly string[], { hasDates }: Codec): RowType => {
    const rowType = rowTypeOfFields(table.valueType, fields);
    return hasDates ? rowType : (storedType(rowType) as RowType);
  };
  const names = table.valueType.fields.map(({ name }) => name);
  if (key && excludesKey) {
    const rest = names.filter((name) => !key.fields.includes(name));
    const keyRow = { codec: key.codec, prefix: key.prefix, rowType: rowOf(key.fields, key.codec) };
    return { valueType: rowOf(rest, codec), keyRow };
  }
  const keyDates = key && table.primaryKey && hasDate(rowTypeOfFields(table.valueType, table.primaryKey));
  if (keyDates && Boolean(key.codec.hasDates) !== Boolean(codec.hasDates)) {
    refuse(
      table.name,
      `A DATE in a key of ${key.codec.name} and a value of ${codec.name}`,
      "Read it from the key alone: 'value.fields-include' = 'EXCEPT_KEY'.",
    );
  }
  return { valueType: rowOf(names, codec) };
}

export function hasDate(type: SqlType): boolean {
  return typesWithin(type).some(({ flavor }) => flavor === 'DATE');
}

/** JSON holds a DATE as a string that is not a timestamp. A fine time is read as a string too. */
export function storedType(type: SqlType): ReadType {
  if (type.flavor === 'DATE') return { ...plain('string', type.nullable), holdsDate: true };
  if (isDeclaredFine(type)) return plain('string', type.nullable);
  if (type.kind !== 'row') return type;
  return { ...type, fields: type.fields.map((field) => ({ ...field, type: storedType(field.type) })) };
}

export function checkReadable(
  column: ColumnDefinition & { kind: 'physical' },
  { codec }: ConnectorSpec,
): void {
  const types = typesWithin(resolveType(column.type));
  const obstacle = obstacleToReading(resolveType(column.type), codec);
  if (obstacle)
    refuse(
      column.type,
      `Reading ${describeSqlType(types.find(isDeclaredFine) as SqlType)} ${obstacle}`,
      'Declare a precision of 3, which drops finer digits.',
    );
  if (!codec.hasDates && types.some((type) => isCollection(type) && hasDate(type)))
    refuse(column.type, `Reading a DATE inside an ARRAY or a MAP from ${codec.name}`);
}

/** `fields` are the physical columns, the metadata columns, and the processing time. */
function columnsOf(
  planning: Planning,
  table: SqlTable,
  fields: readonly NamedValue[],
  isLenient: boolean,
): { columns: NamedValue[]; now: Value } {
  const { zone } = planning.settings;
  const timed = (value: Value, clock: TimeKind): Value => ({
    ...value,
    role: { kind: 'time', clock, isRowTime: true, demand: () => planning.useClock(table, clock) },
  });
  const now = timed(
    scalar(exprOf(fields[fields.length - 1].value), { flavor: 'TIMESTAMP_LTZ' }),
    'processing',
  );
  const stored = table.columns.flatMap((column) => {
    if (column.kind === 'computed') return [];
    const { name, value } = fields.find((field) => field.name === column.name.text) as NamedValue;
    const isInstant = column.kind === 'metadata' && value.type.kind === 'timestamp';
    const type = resolveType(column.type);
    const given = isInstant ? scalar(exprOf(value), { flavor: 'TIMESTAMP_LTZ' }) : value;
    const read = column.kind === 'physical' ? withFineTimesRead(given, type, isLenient) : given;
    const needsCast = column.kind === 'metadata' || hasDate(type);
    return [{ name, value: needsCast ? located(column.type, () => convert(read, type, zone)) : read }];
  });
  const binder = new Binder({ columns: stored, now }, zone);
  const columns = table.columns.map((column) => {
    const name = column.name.text;
    const value = binder.value(
      column.kind === 'computed'
        ? column.value
        : { kind: 'reference', at: column.name.at, path: [column.name] },
    );
    if (name !== table.watermark?.column.text) return { name, value };
    if (value.role) fail(table.watermark, 'A WATERMARK cannot be for processing time.');
    return { name, value: timed(value, 'event') };
  });
  return { columns, now };
}

function eventTimeOf(
  { settings }: Planning,
  watermark: Watermark,
  columns: readonly NamedValue[],
  connector: ConnectorSpec,
): EventTime {
  const { column } = watermark;
  const binder = new Binder({ columns }, settings.zone);
  const time = binder.value({ kind: 'reference', at: column.at, path: [column] });
  if (time.type.kind !== 'timestamp' || time.type.flavor === 'DATE') {
    fail(
      column,
      `A WATERMARK needs a TIMESTAMP(3) or a TIMESTAMP_LTZ(3), but "${column.text}" is ${describeSqlType(time.type)}.`,
    );
  }
  const [own, trailing] = [exprOf(time), binder.expr(watermark.value)].map(splitShift);
  const outOfOrderMs = own.shiftMs - trailing.shiftMs;
  if (fingerprint(own.base) !== fingerprint(trailing.base) || outOfOrderMs < 0) {
    refuse(
      watermark.value,
      'This WATERMARK',
      `Write ${column.text}, or ${column.text} - INTERVAL '5' SECOND.`,
    );
  }
  const idleAfterMs = connector.idleAfterMs ?? settings.eventTime.idleAfterMs;
  return { kind: 'event', value: exprOf(time), outOfOrderMs, ...settings.eventTime, idleAfterMs };
}
