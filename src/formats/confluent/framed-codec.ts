/**
 * The Schema Registry's formats. A record is *framed*: it begins with a zero byte and the id of its writer's schema,
 * and its *payload* in Avro, JSON or Protobuf follows. A *subject* is the name under which the registry keeps a
 * schema's versions.
 */
import { GStreamError } from '../../data/errors.js';
import { parseRegistryUrls } from '../../data/registry-urls.js';
import type { RowType } from '../../data/types.js';
import type { Registered, RegistryAccess, Schema, SchemaRegistry } from '../../ports/schema-registry.js';
import type { Decoder } from '../decoder.js';
import { epochSettingsOf, type EpochOptions } from '../epoch.js';
import type { Codec, Encoder } from '../format.js';
import { project, type Projection } from '../projection.js';
import type { ReadSettings } from '../read-rules.js';
import { frameOf } from './frame.js';
import { FramedDecoder, type Reading, type Resolved } from './framed-decoder.js';

export interface ConfluentOptions extends EpochOptions {
  /** The registry, or several of its addresses with commas between. Default: `--schema-registry`. */
  readonly url?: string;
  /** Where a sink's schema is. Default: `TOPIC-value`, or `TOPIC-key` for keys. */
  readonly subject?: string;
  /** As JSON text or parsed. A sink writes by it. An Avro source takes its defaults, aliases and symbols. */
  readonly schema?: string | object;
  /** With `false`, a sink only looks `schema` up, or with none writes by the subject's latest. */
  readonly register?: boolean;
}

/** @internal */
export interface FramingOptions extends Omit<ConfluentOptions, 'url' | 'epoch'> {
  readonly access?: RegistryAccess;
  readonly readSettings?: ReadSettings;
}

/** @internal What is inside the frame. */
export interface Payload<R extends Resolved> {
  readonly name: string;
  readonly type: 'AVRO' | 'JSON' | 'PROTOBUF';
  /** What the option's schema imports. */
  readonly imported?: Pick<Schema, 'references' | 'imports'>;
  /** The option's schema, or else one for the row type. */
  schemaText(rowType: RowType): string;
  reading(projection: Projection, rowType: RowType): Reading<R>;
  encoder(rowType: RowType, schema: Schema, frame: Uint8Array): Encoder;
}

/** @internal */
export const CONFLUENT_OPTIONS = ['url', 'subject', 'schema', 'register', 'epoch'] as const;

const OTHER_TYPES: Partial<Record<string, string>> = {
  AVRO: "Avro: read it with confluentAvro(), in SQL 'avro-confluent'",
  JSON: "a JSON Schema: read it with confluentJson(), in SQL 'json-confluent'",
  PROTOBUF: "Protobuf: read it with confluentProtobuf(), in SQL 'protobuf-confluent'",
};

/** @internal Checks what a job has given to the format of this name. */
export function framingOptionsOf(
  format: string,
  { url, subject, schema, register, epoch }: ConfluentOptions,
): FramingOptions {
  const check = (isValid: boolean, problem: string): void => {
    if (!isValid) throw new GStreamError('INVALID_JOB', `${format}()'s ${problem}.`);
  };
  check(url === undefined || typeof url === 'string', 'url must be a string');
  check(subject === undefined || (typeof subject === 'string' && subject !== ''), 'subject must be a name');
  check(register === undefined || typeof register === 'boolean', 'register must be true or false');
  if (url !== undefined) parseRegistryUrls(url, `${format}()'s url`, 'INVALID_JOB');
  return { access: { url }, subject, schema, register, readSettings: epochSettingsOf(format, { epoch }) };
}

/** @internal */
export function framedCodec<R extends Resolved>(payload: Payload<R>, options: FramingOptions): Codec {
  const { name, type } = payload;
  const { register = true, readSettings } = options;
  const access = { subject: options.subject, ...options.access };
  /** The schemas that `encoder` has used where there is no registry. Their ids count from 1. */
  const localSchemas: Schema[] = [];
  const schemaOf = (row: RowType): Schema => ({
    references: [],
    ...payload.imported,
    type,
    text: payload.schemaText(row),
  });

  function readingOf(projection: Projection, row: RowType): Reading<R> {
    const reading = payload.reading(projection, row);
    return {
      resolve: (schema) =>
        schema.type === type ? reading.resolve(schema) : `is ${OTHER_TYPES[schema.type] ?? schema.type}`,
      program: (schemas) => reading.program(schemas),
    };
  }

  async function registered(row: RowType, subject: string, registry: SchemaRegistry): Promise<Registered> {
    if (!register && options.schema === undefined) return registry.latestOf(subject);
    const schema = schemaOf(row);
    return { id: await registry.idOf(subject, schema, register), schema };
  }

  return {
    name,
    isText: false,
    hasDates: type !== 'JSON',
    decoder(backend, row, wanted, registries, context) {
      const projection = project(row, wanted, { ...readSettings, ...context });
      const local = { schemaOf: (id: number) => Promise.resolve(localSchemas[id - 1]) };
      const decoder = new FramedDecoder(
        backend,
        projection,
        readingOf(projection, row),
        registries?.(access) ?? local,
      );
      return registries ? decoder : preparingItself(decoder);
    },
    decoderWgsl: (row, wanted) => readingOf(project(row, wanted, readSettings), row).program(new Map()).wgsl,
    encoder(row) {
      const schema = schemaOf(row);
      const id = localSchemas.findIndex(({ text }) => text === schema.text) + 1 || localSchemas.push(schema);
      return payload.encoder(row, schema, frameOf(id));
    },
    async register(row, usualSubject, registries) {
      const { subject = usualSubject } = options;
      const { id, schema } = await registered(row, subject, registries(access));
      try {
        if (schema.type === type) return payload.encoder(row, schema, frameOf(id));
        throw new GStreamError('INVALID_JOB', `It is ${schema.type}, and the format is ${name}.`);
      } catch (cause) {
        if (!(cause instanceof GStreamError)) throw cause;
        const problem = `The rows cannot be written by the schema id ${id} of the subject "${subject}".`;
        throw new GStreamError('INVALID_JOB', `${problem} ${cause.message}`, { cause });
      }
    },
  };
}

function preparingItself(decoder: Required<Decoder>): Decoder {
  return {
    async decode(chunks) {
      for (const chunk of chunks) await decoder.prepare(chunk);
      return decoder.decode(chunks);
    },
  };
}
