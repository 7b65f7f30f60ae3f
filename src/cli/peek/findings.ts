/**
 * `gstream peek` reads a *sample* of a topic's last records, *recognizes* the format of each, and merges what they show
 * of their types into a *sketch*. From that it makes a *proposal*: the format and row type with which a job could read
 * the topic.
 */
import type { RowType } from '../../data/types.js';
import { SourceSchemas } from '../../formats/confluent/source-schemas.js';
import type { Header } from '../../ports/log.js';
import type { Registries } from '../../ports/schema-registry.js';
import { withMaps, withoutTimeGuesses } from './json-sketch.js';
import type { GivenProto } from './protobuf-sketch.js';
import { recognize, recognizeAs, type Encoding, type Recognized } from './recognize.js';
import type { Sample, SampleRecord } from './sample.js';
import { decimal, mergeAll, typeOf, type Sketch } from './sketch.js';

export interface SeenRecord extends SampleRecord {
  readonly seenKey: Recognized | undefined;
  readonly seenValue: Recognized | undefined;
}

/** How a job can read the topic. */
export interface Proposal {
  readonly topic: string;
  /** As in SQL. */
  readonly format:
    | 'json'
    | 'json-confluent'
    | 'avro-confluent'
    | 'protobuf'
    | 'protobuf-confluent'
    | 'debezium-json'
    | 'debezium-avro-confluent'
    | 'raw';
  readonly rowType: RowType;
  readonly hasEnvelope: boolean;
  /** Set for a table. */
  readonly key: readonly string[] | undefined;
  readonly notes: readonly string[];
  /** Set for plain Protobuf. */
  readonly proto?: GivenProto;
}

export interface Findings {
  readonly records: readonly SeenRecord[];
  /** A string says why there is none. */
  readonly proposal: Proposal | string;
}

export async function examine(
  { topic, records }: Sample,
  registries: Registries | undefined,
  proto?: GivenProto,
): Promise<Findings> {
  const [seeKey, seeValue] = (['key', 'value'] as const).map((part) =>
    recognizer(registries && new SourceSchemas(registries, topic, part)),
  );
  const seen: SeenRecord[] = [];
  for (const record of records) {
    const { key, value, headers } = record;
    const seenValue = await (proto && value ? recognizeAs(proto, value) : seeValue(value, headers));
    seen.push({ ...record, seenKey: await seeKey(key, headers), seenValue });
  }
  const proposal = propose(topic, seen);
  return { records: seen, proposal: typeof proposal === 'string' ? proposal : { ...proposal, proto } };
}

function recognizer(
  schemas: SourceSchemas | undefined,
): (bytes: Buffer | null, headers: readonly Header[]) => Promise<Recognized | undefined> {
  return async (bytes, headers) => {
    if (!bytes) return undefined;
    await schemas?.learn(headers);
    return recognize(Buffer.from(schemas?.framed(bytes, headers) ?? bytes), schemas?.registries);
  };
}

/** By encoding, the commonest first. */
export function grouped(all: readonly (Recognized | undefined)[]): [Encoding, Recognized[]][] {
  const groups = new Map<Encoding, Recognized[]>();
  for (const one of all) if (one) groups.set(one.encoding, [...(groups.get(one.encoding) ?? []), one]);
  return [...groups].sort(([, a], [, b]) => b.length - a.length);
}

function propose(topic: string, records: readonly SeenRecord[]): Proposal | string {
  const groups = grouped(records.map(({ seenValue }) => seenValue));
  if (groups.length === 0) return `The topic ${topic} has no committed record with a value.`;
  const [[encoding, values]] = groups;
  const raw = (name: string, kind: 'string' | 'bytes', notes: string[]): Proposal => {
    const rowType: RowType = {
      kind: 'row',
      nullable: false,
      fields: [{ name, type: { kind, nullable: false } }],
    };
    return { topic, format: 'raw', rowType, hasEnvelope: false, key: undefined, notes };
  };
  switch (encoding) {
    case 'protobuf-like':
      return 'The values seem to be Protobuf, which does not name its fields. Give the .proto file with --proto to read them.';
    case 'framed':
      return "The values have a Schema Registry's framing. Give --schema-registry to read them.";
    case 'unknown-id':
      return 'The registry lacks the schemas that the values name. Check that --schema-registry is the one that their writer uses.';
    case 'text':
      return raw('line', 'string', []);
    case 'binary':
      return raw('data', 'bytes', [
        'If these are plain Avro, read them with avro(Row, { schema }) and their schema.',
      ]);
    default:
      return proposeRow(topic, encoding, values, records);
  }
}

function proposeRow(
  topic: string,
  encoding: Proposal['format'],
  values: readonly Recognized[],
  records: readonly SeenRecord[],
): Proposal | string {
  const isTable = encoding.startsWith('debezium');
  const notes: string[] = [];
  const type = typeOf(
    { ...rowOf(values, encoding.includes('json'), isTable, notes), nullable: false },
    '',
    notes,
  );
  if (type?.kind !== 'row') return `The values have no field that a job could read. ${notes.join(' ')}`;
  const key = isTable ? keyOf(type, records, notes) : undefined;
  const fields = type.fields.map((field) =>
    key?.includes(field.name) ? { ...field, type: { ...field.type, nullable: false } } : field,
  );
  const hasEnvelope = values.some((value) => value.hasEnvelope);
  return { topic, format: encoding, rowType: { ...type, fields }, hasEnvelope, key, notes };
}

function rowOf(values: readonly Recognized[], isText: boolean, isTable: boolean, notes: string[]): Sketch {
  const merged = mergeAll(
    values.flatMap(({ sketch }) => sketch ?? []),
    isText,
  );
  const hasSchemas = !isText || (isTable && values.every(({ hasEnvelope }) => hasEnvelope));
  if (hasSchemas) return isTable ? withVariableScales(merged, notes) : merged;
  notes.push(`The types are guessed from ${values.length} record${values.length === 1 ? '' : 's'}.`);
  if (!isTable) return withMaps(merged);
  notes.push(
    'With no schema, times may show as integers and decimals as strings: declare those, and how they are sent.',
  );
  return withMaps(withoutTimeGuesses(merged));
}

/** Debezium sends a number of no fixed scale as a record of these two fields. */
function withVariableScales(row: Sketch, notes: string[]): Sketch {
  const fields = [...(row.fields ?? [])].map(([name, field]): [string, Sketch] => {
    if ([...(field.fields?.keys() ?? [])].join() !== 'scale,value') return [name, field];
    notes.push(`${JSON.stringify(name)} has no fixed scale, and is rounded to the one here.`);
    return [name, { ...decimal(20, 18), nullable: field.nullable }];
  });
  return { ...row, fields: new Map(fields) };
}

function keyOf({ fields }: RowType, records: readonly SeenRecord[], notes: string[]): string[] {
  const last = records.findLast(({ seenKey }) => seenKey?.sketch)?.seenKey;
  const sketch: Sketch | undefined = last?.hasEnvelope ? last.sketch?.fields?.get('payload') : last?.sketch;
  const names = [...(sketch?.fields?.keys() ?? [])].filter((name) =>
    fields.some((field) => field.name === name),
  );
  if (names.length > 0) return names;
  notes.push("The records' keys do not name the table's key, so the first column stands in. Correct it.");
  return [fields[0].name];
}
