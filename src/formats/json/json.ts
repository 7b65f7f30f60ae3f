import { GStreamError } from '../../data/errors.js';
import type { RowShape, Type } from '../../data/schema.js';
import { loadWgsl } from '../../gpu/kernel.js';
import { formatArguments } from '../arguments.js';
import { decodersOf, type Decoding } from '../decoders.js';
import { Format, type Codec } from '../format.js';
import { GpuProgram } from '../gpu-program.js';
import type { Projection } from '../projection.js';
import { jsonEncoder } from './encoder.js';
import { JsonReader } from './reader.js';
import type { TimestampStyle } from './timestamps.js';

const WGSL = {
  records: loadWgsl(import.meta.url, 'scan.wgsl', 'strings.wgsl', 'values.wgsl'),
  collections: loadWgsl(import.meta.url, 'collections.wgsl'),
};
/** A thread's room for fields grows in these steps, so that most rows share one kernel. */
const FIELD_CAPACITY_STEP = 32;

export interface JsonOptions {
  /** How timestamps are written; `iso` by default. All three are always read. */
  readonly timestamps?: TimestampStyle;
}

/** @internal */
export function jsonProgram(projection: Projection, isFramed = false): GpuProgram {
  const MAX_FIELDS = FIELD_CAPACITY_STEP * Math.ceil(projection.fields.length / FIELD_CAPACITY_STEP);
  return new GpuProgram('JSON decoder', projection, { MAX_FIELDS }, WGSL, isFramed);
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

/** One JSON object per record. A sink needs no row type. */
export function json<S extends RowShape>(row: Type<S>, options?: JsonOptions): Format<S>;
export function json(options?: JsonOptions): Format<undefined>;
export function json(
  first?: Type<RowShape> | JsonOptions,
  second?: JsonOptions,
): Format<RowShape | undefined> {
  const { rowType, options } = formatArguments<JsonOptions>('json', 'timestamps', first, second);
  const timestamps = timestampStyleOf('json', options);
  const codec: Codec = {
    name: 'json',
    isText: true,
    ...decodersOf(decoding),
    encoder: (row) => jsonEncoder(row, timestamps),
  };
  return new Format(codec, rowType);
}
