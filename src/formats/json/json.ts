/**
 * JSON. On the host, the *scanner* checks a record's syntax and notes a *token*, the kind and the bytes of its value,
 * for each wanted field. The *reader* then converts those tokens. An *alias* is another key that may stand for a field.
 */
import { GStreamError } from '../../data/errors.js';
import type { RowShape, Type } from '../../data/schema.js';
import { loadWgsl } from '../../gpu/kernel.js';
import { formatArguments } from '../arguments.js';
import { decodersOf, type Decoding } from '../decoders.js';
import { epochSettingsOf, requireMillis, type EpochOptions } from '../epoch.js';
import { Format, type Codec } from '../format.js';
import { GpuProgram } from '../gpu-program.js';
import type { Projection } from '../projection.js';
import type { ReadSettings } from '../read-rules.js';
import { jsonEncoder } from './encoder.js';
import { JsonReader } from './reader.js';
import { JsonScanner, takesBareValue } from './scanner.js';
import type { Timestamps, TimestampStyle } from './timestamps.js';

const WGSL = {
  records: loadWgsl(import.meta.url, 'scan.wgsl', 'strings.wgsl', 'compact.wgsl', 'values.wgsl'),
  collections: loadWgsl(import.meta.url, 'collections.wgsl'),
};
/** A thread's room for fields grows in these steps, so that most rows share one kernel. */
const FIELD_CAPACITY_STEP = 32;

export interface JsonOptions extends EpochOptions {
  /** How timestamps are written; `iso` by default. All three are always read. */
  readonly timestamps?: TimestampStyle;
}

/** @internal */
export function jsonProgram(projection: Projection, isFramed = false): GpuProgram {
  const MAX_FIELDS = FIELD_CAPACITY_STEP * Math.ceil(projection.fields.length / FIELD_CAPACITY_STEP);
  const constants = {
    MAX_FIELDS,
    HAS_ALIASES: Number(projection.fields.some(({ type }) => type.aliases)),
    TAKES_BARE_VALUE: Number(takesBareValue(projection.fields)),
  };
  return new GpuProgram('JSON decoder', projection, constants, WGSL, isFramed);
}

const listScanner = new JsonScanner([]);

/** @internal */
export function eventsInJson(value: Uint8Array): Uint8Array[] | undefined {
  return listScanner.scanList(Buffer.from(value.buffer, value.byteOffset, value.length));
}

const decoding: Decoding = (projection) => ({
  reader: new JsonReader(projection.fields),
  program: jsonProgram(projection),
});

/** @internal */
export function timestampStyleOf(format: string, { timestamps = 'iso' }: JsonOptions): TimestampStyle {
  if (['iso', 'sql', 'epoch'].includes(timestamps)) return timestamps;
  throw new GStreamError(
    'INVALID_JOB',
    `${format}() cannot write timestamps as "${timestamps}". Use iso, sql or epoch.`,
  );
}

/** @internal */
export function jsonCodec(timestamps: Timestamps, settings: ReadSettings = {}): Codec {
  return {
    name: 'json',
    isText: true,
    ...decodersOf(decoding, settings),
    eventsIn: eventsInJson,
    encoder(row) {
      if (timestamps === 'epoch') requireMillis(settings);
      return jsonEncoder(row, timestamps);
    },
  };
}

/** One JSON object per record, or an array of them. A sink needs no row type. */
export function json<S extends RowShape>(row: Type<S>, options?: JsonOptions): Format<S>;
export function json(options?: JsonOptions): Format<undefined>;
export function json(
  first?: Type<RowShape> | JsonOptions,
  second?: JsonOptions,
): Format<RowShape | undefined> {
  const { rowType, options } = formatArguments<JsonOptions>('json', ['timestamps', 'epoch'], first, second);
  const codec = jsonCodec(timestampStyleOf('json', options), epochSettingsOf('json', options));
  return new Format(codec, rowType);
}
