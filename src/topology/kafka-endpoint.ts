import { checkOptionNames } from '../data/option-names.js';
import type { MapShape, RowShape } from '../data/schema.js';
import type { Format } from '../formats/format.js';
import { Endpoint } from './endpoints.js';
import { invalidJob } from './invalid-job.js';
import type { Location } from './locations.js';
import type { With } from './steps/types.js';

/** What a record has besides its value, and the type of each as a column. */
export interface MetadataShapes {
  topic: 'string';
  partition: 'int32';
  offset: 'int64';
  timestamp: 'timestamp' | null;
  key: 'string' | null;
  keyBytes: 'bytes' | null;
  headers: MapShape<'string' | null>;
  headerBytes: MapShape<'bytes' | null>;
  /** Of Debezium's formats: when the database made the change, and when Debezium read it. */
  changeTime: 'timestamp' | null;
  captureTime: 'timestamp' | null;
  sourceDatabase: 'string' | null;
  sourceSchema: 'string' | null;
  sourceTable: 'string' | null;
}

type MetadataColumns = Readonly<Record<string, keyof MetadataShapes>>;

/** Further columns of a source, after those of its records' values. */
export interface RecordColumns<K extends RowShape, M extends MetadataColumns> {
  /** The format of the records' keys, whose fields become columns. */
  readonly key?: Format<K>;
  /** Each column's name, and what it holds: `{ sentAt: 'timestamp' }`. */
  readonly metadata?: M;
}

/** One topic; or as a source, a list of topics, or all whose names a pattern matches. */
export type Topics = string | readonly string[] | RegExp;

type NoColumns = Record<never, never>;

/** @internal */
export class KafkaSource extends Endpoint<RowShape> {
  constructor(
    location: Location,
    format: Format<RowShape | undefined> | undefined,
    readonly columns: RecordColumns<RowShape, MetadataColumns>,
  ) {
    super(location, format);
  }
}

/** Kafka records. The format is `json()` unless given. */
export function kafka<S extends RowShape | undefined = undefined>(
  topics: Topics,
  format?: Format<S>,
): Endpoint<S>;
export function kafka<
  S extends RowShape,
  K extends RowShape = NoColumns,
  const M extends MetadataColumns = NoColumns,
>(
  topics: Topics,
  format: Format<S>,
  columns: RecordColumns<K, M>,
): Endpoint<With<With<S, K>, { -readonly [N in keyof M]: MetadataShapes[M[N]] }>>;
export function kafka(
  topics: Topics,
  format?: Format<RowShape | undefined>,
  columns?: RecordColumns<RowShape, MetadataColumns>,
): Endpoint<RowShape | undefined> {
  const location = locationOf(topics);
  if (columns === undefined) return new Endpoint(location, format);
  checkOptionNames(columns, ['key', 'metadata'], 'kafka()');
  return new KafkaSource(location, format, columns);
}

function locationOf(topics: Topics): Location {
  if (topics instanceof RegExp) {
    // The flags `g` and `y` would make each match depend on the one before.
    const among = new RegExp(topics.source, topics.flags.replace(/[gy]/g, ''));
    return { kind: 'kafka', topic: `matching ${String(among)}`, among };
  }
  const among = [...new Set([topics].flat().map(checkTopicName))].sort();
  if (among.length === 0) throw invalidJob('kafka() needs at least one topic.');
  return { kind: 'kafka', topic: among.join(', '), ...(among.length > 1 && { among }) };
}

function checkTopicName(topic: unknown): string {
  if (typeof topic === 'string' && /^[a-zA-Z0-9._-]{1,249}$/.test(topic)) return topic;
  throw invalidJob(
    `${JSON.stringify(topic)} is not a topic name: Kafka allows letters, digits, ".", "_" and "-".`,
  );
}
