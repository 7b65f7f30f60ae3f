import type { Backend } from '../../compute/backend.js';
import type { Own } from '../../compute/scope.js';
import { packValues, TOMBSTONE, type PackedValues } from '../../data/records.js';
import type { Field } from '../../data/types.js';
import { GpuBackend } from '../../gpu/backend.js';
import { GpuValues } from '../../gpu/values.js';
import type { Encodings, Sorted, Sorter } from './dialects.js';
import { connectEncoding, declaredEncoding, type Declared } from './encodings.js';
import { unwrapOnGpu } from './gpu-unwrapping.js';
import { findWrapped, isNull, lastBrace, type Wrapped } from './wrapping.js';

const KEPT_SCHEMAS = 256;

/** As much of Connect's JSON form of a schema as we read. Nothing in it can be trusted to be there. */
interface ConnectSchema {
  readonly field?: unknown;
  readonly type?: unknown;
  readonly name?: unknown;
  readonly parameters?: { readonly scale?: unknown };
  readonly fields?: unknown;
}

/**
 * Finds the payloads of Connect's JSON, which may come with their schemas. A schema is parsed once: later
 * records are only compared with it, and the decoder never sees it.
 */
export class ConnectJson implements Sorter {
  readonly usual: Encodings;
  private readonly schemas = new Map<string, Encodings | undefined>();
  /** All of a recent record up to its payload. */
  private last: { readonly head: Buffer; readonly encodings: Encodings } | undefined;

  constructor(
    private readonly fields: readonly Field[],
    private readonly isKey: boolean,
    private readonly declared: Declared,
  ) {
    this.usual = fields.map((field) => declaredEncoding(field, declared));
  }

  async sort(backend: Backend, own: Own, values: PackedValues): Promise<Sorted> {
    if (!(backend instanceof GpuBackend && values instanceof GpuValues)) return this.sortOnHost(values);
    // Topics and partitions may differ in their schemas, so the head to expect is that of the first record.
    if (values.count > 0) this.sortOnHost(packValues([values.valueAt(0)]));
    const { last } = this;
    const unwrapped = await unwrapOnGpu(backend.context, own, values, {
      head: last?.head ?? new Uint8Array(),
      onHost: (some) => this.sortOnHost(some).payloads,
    });
    if (!unwrapped) return this.sortOnHost(values);
    const { payloads, form } = unwrapped;
    const encodings = last && form === 'wrapped' ? last.encodings : this.usual;
    return { payloads, found: new Set(form === 'none' ? [] : [encodings]), encodingsAt: () => encodings };
  }

  private sortOnHost(values: PackedValues): Sorted {
    const { count } = values;
    const bytes = Buffer.from(values.bytes.buffer, values.bytes.byteOffset, values.bytes.length);
    const [starts, lengths] = [values.starts.slice(0, count), values.lengths.slice(0, count)];
    const encodings = Array<Encodings>(count).fill(this.usual);
    const take = (index: number, start: number, end: number, own: Encodings): void => {
      starts[index] = start;
      lengths[index] = isNull(bytes, start, end) ? TOMBSTONE : end - start;
      encodings[index] = own;
    };
    for (let index = 0; index < count; index++) {
      const start = starts[index];
      const end = start + lengths[index];
      const { last } = this;
      const payloadStart = start + (last?.head.length ?? 0);
      const payloadEnd = last ? lastBrace(bytes, payloadStart, end) : -1;
      if (last && payloadEnd >= 0 && last.head.compare(bytes, start, payloadStart) === 0) {
        take(index, payloadStart, payloadEnd, last.encodings);
        continue;
      }
      const wrapped = findWrapped(bytes, start, end);
      const own = wrapped && this.remember(bytes, start, wrapped);
      if (wrapped && own) take(index, wrapped.payload.start, wrapped.payload.end, own);
    }
    const found = new Set<Encodings>();
    let previous: Encodings | undefined;
    for (let index = 0; index < count; index++)
      if (encodings[index] !== previous && lengths[index] !== TOMBSTONE)
        found.add((previous = encodings[index]));
    return { payloads: { count, bytes, starts, lengths }, found, encodingsAt: (index) => encodings[index] };
  }

  /** Undefined if the schema is not JSON, which the decoder will then say. */
  private remember(bytes: Buffer, start: number, { schema, payload }: Wrapped): Encodings | undefined {
    const text = bytes.toString('utf8', schema.start, schema.end);
    if (this.schemas.size >= KEPT_SCHEMAS) this.schemas.clear();
    if (!this.schemas.has(text)) this.schemas.set(text, this.encodingsOf(text));
    const encodings = this.schemas.get(text);
    if (encodings && schema.start < payload.start)
      this.last = { head: Buffer.from(bytes.subarray(start, payload.start)), encodings };
    return encodings;
  }

  private encodingsOf(text: string): Encodings | undefined {
    let root: ConnectSchema | undefined;
    try {
      root = (JSON.parse(text) as ConnectSchema | null) ?? undefined;
    } catch {
      return undefined;
    }
    const row = this.isKey ? root : (fieldOf(root, 'after') ?? fieldOf(root, 'before'));
    return this.fields.map((field, at) => {
      const given = fieldOf(row, field.name);
      if (!given) return this.usual[at];
      const scale = textOf(given.parameters?.scale);
      const type = {
        type: textOf(given.type),
        name: textOf(given.name),
        scale: /^-?\d{1,4}$/.test(scale) ? Number(scale) : undefined,
      };
      return connectEncoding(field, type, this.declared);
    });
  }
}

function fieldOf(struct: ConnectSchema | undefined, name: string): ConnectSchema | undefined {
  const fields = (Array.isArray(struct?.fields) ? struct.fields : []) as (ConnectSchema | null)[];
  return fields.find((field) => field?.field === name) ?? undefined;
}

function textOf(value: unknown): string {
  return typeof value === 'string' || typeof value === 'number' ? String(value) : '';
}
