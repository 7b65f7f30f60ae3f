import { keyCodecOf, type Codec } from '../../formats/format.js';
import { javaRegex } from '../../scalars/java-regex.js';
import type { RecordKey, StartFrom } from '../../topology/endpoint-specs.js';
import { kafka } from '../../topology/kafka-endpoint.js';
import type { Location } from '../../topology/locations.js';
import type { Options } from '../options.js';
import { fail, failUnknown, located } from '../sql-error.js';
import { offsetsIn, scanEndOf } from './bounded-scan.js';
import type { ConnectorSpec } from './connector-spec.js';
import { formatOf } from './formats.js';
import type { SqlTable } from './table.js';

export function kafkaTable(
  table: SqlTable,
  options: Options,
  isUpsert: boolean,
): Omit<ConnectorSpec, 'kind'> {
  const topics = locationOf(table, options);
  const end = scanEndOf(table.name, options, topics);
  const location = end ? { ...topics, end } : topics;
  const formatOption = isUpsert || options.get('value.format') ? 'value.format' : 'format';
  const format = formatOf(table, options, formatOption);
  const hasChanges = format.codec.changes !== undefined;
  if (hasChanges && isUpsert)
    fail(options.require(formatOption, table.name), `Read ${format.codec.name} with 'connector' = 'kafka'.`);
  if (table.primaryKey && !isUpsert && !hasChanges)
    fail(table.name, "A kafka table cannot have a PRIMARY KEY. Use 'upsert-kafka'.");
  const key = keyOf(table, options, isUpsert);
  // Only a key promises a record its partition.
  options.choice('sink.partitioner', key ? ['default'] : ['default', 'fixed', 'round-robin']);
  return {
    location,
    ...format,
    key,
    excludesKey: excludesKey(table, options, key),
    startFrom: isUpsert ? 'earliest' : startOf(table, options, topics, hasChanges),
  };
}

function locationOf(table: SqlTable, options: Options): Location {
  const pattern = options.get('topic-pattern');
  if (!pattern) {
    const topic = options.require('topic', table.name);
    return located(topic, () => kafka(topic.text.split(';').map((name) => name.trim())).location);
  }
  if (options.get('topic')) fail(pattern, "A table has 'topic' or 'topic-pattern', not both.");
  // As in Flink, it must match the whole name.
  const { source, flags } = located(pattern, () => javaRegex(pattern.text));
  return kafka(new RegExp(`^(?:${source})$`, flags)).location;
}

function keyOf(table: SqlTable, options: Options, isUpsert: boolean): RecordKey | undefined {
  const fields = isUpsert
    ? (table.primaryKey ?? fail(table.name, 'An upsert-kafka table needs a PRIMARY KEY.'))
    : listedKeyFields(table, options);
  if (!fields) return undefined;
  const prefix = options.get('key.fields-prefix');
  const unprefixed = fields.find((name) => !name.startsWith(prefix?.text ?? '') || name === prefix?.text);
  if (prefix && unprefixed !== undefined)
    fail(prefix, `The name of the key's column "${unprefixed}" must be this prefix and more.`);
  return { fields, codec: keyFormatOf(table, options), prefix: prefix?.text };
}

function listedKeyFields(table: SqlTable, options: Options): string[] | undefined {
  if (!options.get('key.format') && !options.get('key.fields')) return undefined;
  const listed = options.require('key.fields', table.name);
  const known = table.valueType.fields.map(({ name }) => name);
  const fields = listed.text.split(';').map((name) => name.trim());
  for (const [at, name] of fields.entries()) {
    if (!known.includes(name)) failUnknown(listed, `There is no physical column "${name}".`, name, known);
    if (fields.indexOf(name) < at) fail(listed, `The column "${name}" is named twice.`);
  }
  return fields;
}

function keyFormatOf(table: SqlTable, options: Options): Codec {
  const { codec } = formatOf(table, options, 'key.format');
  return keyCodecOf(codec);
}

function excludesKey(table: SqlTable, options: Options, key: RecordKey | undefined): boolean {
  const option = 'value.fields-include';
  if (options.choice(option, ['ALL', 'EXCEPT_KEY']) !== 'EXCEPT_KEY') {
    if (key?.prefix)
      fail(options.require('key.fields-prefix', table.name), `A prefix needs '${option}' = 'EXCEPT_KEY'.`);
    return false;
  }
  const written = options.require(option, table.name);
  if (!key) fail(written, "'EXCEPT_KEY' needs a key: give 'key.format' and 'key.fields'.");
  if (key.fields.length === table.valueType.fields.length)
    fail(written, "Every physical column is in the key, so 'EXCEPT_KEY' leaves none for the value.");
  return true;
}

function startOf(
  table: SqlTable,
  options: Options,
  topics: Location,
  isTable: boolean,
): StartFrom | undefined {
  if (isTable) options.choice('scan.startup.mode', ['earliest-offset'], 'A table is always read whole.');
  const mode = options.choice(
    'scan.startup.mode',
    ['earliest-offset', 'latest-offset', 'timestamp', 'group-offsets', 'specific-offsets'],
    'It applies only to the first start: after that, a job goes on from its own offsets.',
  );
  const policy = options.choice('properties.auto.offset.reset', ['earliest', 'latest', 'none']);
  const reset = policy === 'none' ? undefined : policy;
  if (isTable) return 'earliest';
  if (mode === 'group-offsets')
    return { group: options.require('properties.group.id', table.name).text, otherwise: reset };
  if (mode === 'specific-offsets') {
    const offsets = offsetsIn(options.require('scan.startup.specific-offsets', table.name), topics);
    // As in Flink, a partition that is not listed starts at the group's offset, and else at its beginning.
    const group = options.get('properties.group.id')?.text;
    return { offsets: Object.fromEntries(offsets), group, otherwise: policy ? reset : 'earliest' };
  }
  if (mode !== 'timestamp') return mode ? (mode === 'earliest-offset' ? 'earliest' : 'latest') : reset;
  const time = options.require('scan.startup.timestamp-millis', table.name);
  return /^\d{1,15}$/.test(time.text)
    ? Number(time.text)
    : fail(time, 'This must be milliseconds since 1970.');
}
