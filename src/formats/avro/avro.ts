/**
 * Avro's binary encoding. The *writer's schema* is the one that a record was written with. The *reader's schema*, if
 * the job gives one, adds defaults and aliases. Both are resolved into *steps*, which the host and the GPU follow
 * alike.
 */
import { GStreamError } from '../../data/errors.js';
import type { RowShape, Type } from '../../data/schema.js';
import type { RowType } from '../../data/types.js';
import { formatArguments } from '../arguments.js';
import { describeFraming, looksFramed } from '../confluent/frame.js';
import { decodersOf } from '../decoders.js';
import { epochSettingsOf, requireMillis, type EpochOptions } from '../epoch.js';
import { Format, type Codec } from '../format.js';
import type { RecordReader } from '../host-decoder.js';
import { project, type Projection } from '../projection.js';
import type { ReadSettings } from '../read-rules.js';
import { reasonOf, refuse } from '../refusal.js';
import { RowWriter } from '../row-writer.js';
import { deriveSchema, type Derivation } from './derive.js';
import { avroEncoder } from './encoder.js';
import { avroProgram } from './program.js';
import { AvroReader } from './reader.js';
import { asRowOf, parseSchema, schemaText, type AvroType } from './schema.js';
import { planSkip, planSteps, type Step } from './steps.js';

export interface AvroOptions extends EpochOptions {
  /** The writer's schema, as JSON text or parsed. By default it is derived from the row type. */
  readonly schema?: string | object;
}

/** One Avro record per record, in the plain binary encoding. A sink needs no row type. */
export function avro<S extends RowShape>(row: Type<S>, options?: AvroOptions): Format<S>;
export function avro(options?: AvroOptions): Format<undefined>;
export function avro(
  first?: Type<RowShape> | AvroOptions,
  second?: AvroOptions,
): Format<RowShape | undefined> {
  const { rowType, options } = formatArguments<AvroOptions>('avro', ['schema', 'epoch'], first, second);
  const codec = avroCodec(options.schema, undefined, epochSettingsOf('avro', options));
  // Checks the schema now, so that the error for a name that Avro cannot hold has the job's line in its stack.
  if (rowType) codec.schemaText?.(rowType);
  return new Format(codec, rowType);
}

/** @internal With no schema, each row type has its own. */
export function avroCodec(schema?: string | object, derivation?: Derivation, settings?: ReadSettings): Codec {
  return plainCodec(schema, derivation, settings, suspectingFrames);
}

/** @internal For the records of a container file, whose header holds this schema. */
export function avroFileCodec(schema: string, settings?: ReadSettings): Codec {
  return plainCodec(schema, undefined, settings, (reader) => reader);
}

/** @internal Gives where a record that begins at `start` ends, or calls `refuse`. */
export function avroSkipper(schema: string): (bytes: Buffer, start: number, end: number) => number {
  const nothing = project({ kind: 'row', fields: [], nullable: false }, []);
  const reader = new AvroReader(planSkip(parseSchema(schema)));
  const out = new RowWriter(nothing, 0);
  return (bytes, start, end) => reader.readFirst(bytes, start, end, out);
}

/** @internal The steps for a schema that the job itself gives, and so has to be able to read. */
export function requireSteps(writer: AvroType, projection: Projection): Step {
  const root = planSteps(writer, projection.fields[0]);
  if (root.mistake !== undefined) throw new GStreamError('INVALID_JOB', root.mistake);
  return root;
}

function plainCodec(
  schema: string | object | undefined,
  derivation: Derivation | undefined,
  settings: ReadSettings | undefined,
  wrap: (reader: RecordReader) => RecordReader,
): Codec {
  const given = schema === undefined ? undefined : parseSchema(schema);
  const textOf = (row: RowType): string => schemaText(schema ?? deriveSchema(row, derivation));
  const writerOf = (row: RowType): AvroType => asRowOf(row, given ?? parseSchema(textOf(row)));
  return {
    name: 'avro',
    isText: false,
    hasDates: true,
    ...decodersOf((projection, row) => {
      const root = requireSteps(writerOf(row), projection);
      return { reader: wrap(new AvroReader(root)), program: avroProgram(projection, root) };
    }, settings),
    encoder(row) {
      // A derived schema gives its times their own unit.
      if (given) requireMillis(settings ?? {});
      return avroEncoder(row, writerOf(row));
    },
    schemaText: textOf,
  };
}

/** Plain Avro can begin as a frame does, so only a record that fails is suspected of one. */
function suspectingFrames(reader: RecordReader): RecordReader {
  return {
    read(bytes, start, end, out) {
      try {
        reader.read(bytes, start, end, out);
      } catch (error) {
        if (!looksFramed(bytes, start, end)) throw error;
        refuse(`${reasonOf(error)}; ${describeFraming(bytes, start)}`);
      }
    },
  };
}
