import type { Backend } from '../../compute/backend.js';
import { GStreamError } from '../../data/errors.js';
import { LruMap } from '../../data/lru-map.js';
import type { PackedValues } from '../../data/records.js';
import type { Schema, SchemaRegistry } from '../../ports/schema-registry.js';
import type { Decoded, Decoder } from '../decoder.js';
import { decoderOn } from '../decoders.js';
import type { GpuProgram } from '../gpu-program.js';
import type { RecordReader } from '../host-decoder.js';
import type { Projection } from '../projection.js';
import { reasonOf, refuse } from '../refusal.js';
import type { RowWriter } from '../row-writer.js';
import { FRAME_BYTES, MAX_SCHEMA_ID, NO_FRAME, schemaIdAt } from './frame.js';
import { framesIn } from './schema-ids.js';

/** How many schemas are kept between fetches. Their tables are uploaded with every batch. */
const KEPT_SCHEMAS = 256;
/**
 * The limit for one fetch. Each id costs a request, and unframed values that begin with a zero could each seem to have
 * another.
 */
const MAX_UNKNOWN_IDS = 1000;
const REQUESTS_AT_ONCE = 16;

export interface Resolved {
  readonly reader: RecordReader;
}

/** How a format reads one projection, whatever the writer's schema. */
export interface Reading<R extends Resolved> {
  /** A string says why no record of this schema can be read. It follows "the schema id 7". */
  resolve(schema: Schema): R | string;
  program(schemas: ReadonlyMap<number, R>): GpuProgram;
}

/** Decodes values that each name their writer's schema. A batch may mix any number. */
export class FramedDecoder<R extends Resolved> implements Decoder, RecordReader {
  private readonly schemas = new LruMap<number, R | string>();
  private readonly unknownIds = new Set<number>();
  /** The requests under way. Several partitions may wait for one. */
  private readonly requests = new Map<number, Promise<void>>();
  /** For the schemas as they are now. */
  private inner: Decoder | undefined;
  private hasDecoded = false;

  constructor(
    private readonly backend: Backend,
    private readonly projection: Projection,
    private readonly reading: Reading<R>,
    private readonly registry: Pick<SchemaRegistry, 'schemaOf' | 'guidOf'>,
  ) {}

  async prepare(values: PackedValues): Promise<void> {
    if (this.hasDecoded) this.forget();
    const { ids } = await framesIn(this.backend, values);
    const missing = [...ids].filter((id) => !this.schemas.get(id) && !this.unknownIds.has(id));
    for (let first = 0; first < missing.length; first += REQUESTS_AT_ONCE) {
      await Promise.all(missing.slice(first, first + REQUESTS_AT_ONCE).map((id) => this.ask(id)));
    }
  }

  decode(chunks: readonly PackedValues[]): Promise<Decoded> {
    this.hasDecoded = true;
    if (!this.inner) {
      const readable = [...this.schemas.entries].filter((it): it is [number, R] => typeof it[1] !== 'string');
      const program = this.reading.program(new Map(readable));
      this.inner = decoderOn(this.backend, this.projection, { reader: this, program });
    }
    return this.inner.decode(chunks);
  }

  read(bytes: Buffer, start: number, end: number, out: RowWriter): void {
    const id = schemaIdAt(bytes, start, end);
    if (id === NO_FRAME) refuse(describeUnframed(bytes, start, end));
    const schema = this.schemas.entries.get(id);
    if (typeof schema === 'string') refuse(`the schema id ${this.nameOf(id)} ${schema}`);
    if (!schema) {
      if (id > MAX_SCHEMA_ID || this.unknownIds.has(id))
        refuse(`the schema id ${this.nameOf(id)} is not in the registry`);
      // This is our mistake, so it must not make the record a dead letter.
      throw new Error(`A value with the schema id ${id} was decoded before it was prepared.`);
    }
    try {
      schema.reader.read(bytes, start + FRAME_BYTES, end, out);
    } catch (error) {
      refuse(`${reasonOf(error)} (schema id ${this.nameOf(id)})`);
    }
  }

  private nameOf(id: number): string {
    return this.registry.guidOf?.(id) ?? String(id | 0);
  }

  private ask(id: number): Promise<void> {
    const request =
      this.requests.get(id) ??
      this.registry
        .schemaOf(id)
        .then((schema) => this.learn(id, schema))
        .finally(() => this.requests.delete(id));
    this.requests.set(id, request);
    return request;
  }

  private learn(id: number, schema: Schema | undefined): void {
    if (schema) {
      this.schemas.set(id, this.reading.resolve(schema));
      this.inner = undefined;
    } else if (this.unknownIds.add(id).size > MAX_UNKNOWN_IDS) {
      throw new GStreamError(
        'LIMIT_EXCEEDED',
        `The records of one fetch name more than ${MAX_UNKNOWN_IDS} schema ids that the registry lacks, so they are not framed for it. See what they are with "gstream peek": plain Avro is read with avro().`,
      );
    }
  }

  private forget(): void {
    this.hasDecoded = false;
    this.unknownIds.clear();
    if (this.schemas.trimTo(KEPT_SCHEMAS)) this.inner = undefined;
  }
}

function describeUnframed(bytes: Buffer, start: number, end: number): string {
  return end > start && bytes[start] !== 0
    ? "the value does not begin with the Schema Registry's magic byte, 0: json(), avro() and protobuf() read values with no framing"
    : `the value has ${end - start} bytes, too few for the Schema Registry's magic byte and a schema id`;
}
