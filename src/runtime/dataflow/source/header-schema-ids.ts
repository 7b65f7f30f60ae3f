import type { Backend } from '../../../compute/backend.js';
import { packValues, valueAt, type PackedValues } from '../../../data/records.js';
import { framesIn } from '../../../formats/confluent/schema-ids.js';
import { SourceSchemas } from '../../../formats/confluent/source-schemas.js';
import type { FetchedRecords } from '../../../ports/log.js';
import type { Registries } from '../../../ports/schema-registry.js';
import { keysOf, RecordOrigins, type SourceChunk } from '../origins.js';

/** Values that merely begin with a zero could each seem to have another id. */
const MAX_CHECKED_IDS = 10_000;

type HeadersAt = FetchedRecords['headersAt'];

/**
 * Some producers name a record's schema in a header. This puts Confluent's frame before such keys or values, so that
 * decoders know one form. Looking at each record's headers is costly, so until it has found such a header, it looks
 * only in a fetch that has a new id or a value with no frame.
 */
class HeaderFrames {
  readonly schemas: SourceSchemas | undefined;
  hasHeaders = false;
  private readonly checkedIds = new Set<number>();

  constructor(
    private readonly backend: Backend,
    registries: Registries | undefined,
    topic: string | undefined,
    part: 'key' | 'value',
  ) {
    this.schemas = registries && new SourceSchemas(registries, topic, part);
  }

  /** Returns what the decoder is to prepare. */
  async examine(values: PackedValues, headersAt: HeadersAt): Promise<PackedValues> {
    const { schemas, checkedIds } = this;
    if (!schemas?.isUsed) return values;
    if (this.hasHeaders) return this.framed(values, headersAt);
    const { ids, hasUnframed } = await framesIn(this.backend, values);
    if (hasUnframed || [...ids].some((id) => !checkedIds.has(id))) {
      for (let index = 0; index < values.count && !this.hasHeaders; index++)
        this.hasHeaders = schemas.headerIn(headersAt(index)) !== undefined;
      if (checkedIds.size > MAX_CHECKED_IDS) checkedIds.clear();
      for (const id of ids) checkedIds.add(id);
    }
    return this.framed(values, headersAt);
  }

  framed(values: PackedValues, headersAt: HeadersAt): PackedValues {
    const { schemas } = this;
    if (!schemas || !this.hasHeaders) return values;
    return packValues(
      Array.from({ length: values.count }, (_, index) => {
        const bytes = valueAt(values, index);
        return bytes && schemas.framed(bytes, headersAt(index));
      }),
    );
  }
}

/** Stands between a source's records and their decoders. A dead letter still gets the record as it came. */
export class HeaderSchemaIds {
  readonly values: HeaderFrames;
  readonly keys: HeaderFrames;

  constructor(backend: Backend, registries: Registries | undefined, topic: string | undefined) {
    this.values = new HeaderFrames(backend, registries, topic, 'value');
    this.keys = new HeaderFrames(backend, registries, topic, 'key');
  }

  framed(origins: RecordOrigins): RecordOrigins {
    if (!this.values.hasHeaders && !this.keys.hasHeaders) return origins;
    return new RecordOrigins(origins.chunks.map((chunk) => this.framedChunk(chunk)));
  }

  private framedChunk(chunk: SourceChunk): SourceChunk {
    const headersAt: HeadersAt = (index) => chunk.headersAt?.(index) ?? [];
    const values = this.values.framed(chunk.values, headersAt);
    if (!this.keys.hasHeaders) return { ...chunk, values };
    const keys = this.keys.framed(keysOf(chunk), headersAt);
    return { ...chunk, values, keys: () => keys, keyAt: (index) => valueAt(keys, index) };
  }
}
