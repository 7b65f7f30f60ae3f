import type { Backend } from '../../compute/backend.js';
import type { Own } from '../../compute/scope.js';
import type { PackedValues } from '../../data/records.js';
import type { Field } from '../../data/types.js';
import type { Schema, SchemaRegistry } from '../../ports/schema-registry.js';
import { schemaIdAt } from '../confluent/frame.js';
import { framesIn } from '../confluent/schema-ids.js';
import type { Encodings, Sorted, Sorter } from './dialects.js';
import { avroEncoding, VARIABLE_SCALE, type ConnectType, type Declared } from './encodings.js';

/** As much of an Avro type's JSON as we read. Whether it is valid is the Avro decoder's to say. */
interface AvroJson {
  readonly type?: unknown;
  readonly name?: unknown;
  readonly logicalType?: unknown;
  readonly 'connect.name'?: unknown;
  readonly fields?: unknown;
}

/** Finds how the writer's schema of each framed record holds its columns. */
export class ConnectAvro implements Sorter {
  readonly usual: Encodings;
  private readonly byId = new Map<number, Encodings>();

  constructor(
    private readonly fields: readonly Field[],
    private readonly isKey: boolean,
    private readonly declared: Declared,
    private readonly registry: Pick<SchemaRegistry, 'schemaOf'> | undefined,
  ) {
    this.usual = fields.map(() => 'plain');
  }

  async learn(backend: Backend, values: PackedValues): Promise<ReadonlySet<Encodings>> {
    for (const id of (await framesIn(backend, values)).ids) {
      const schema = this.byId.has(id) ? undefined : await this.registry?.schemaOf(id);
      if (schema) this.byId.set(id, this.encodingsOf(schema));
    }
    return this.encodingsIn(backend, values);
  }

  async sort(backend: Backend, _: Own, values: PackedValues): Promise<Sorted> {
    let onHost: PackedValues | undefined;
    const encodingsAt = (index: number): Encodings => {
      onHost ??= { count: values.count, bytes: values.bytes, starts: values.starts, lengths: values.lengths };
      const { bytes, starts, lengths } = onHost;
      return this.byId.get(schemaIdAt(bytes, starts[index], starts[index] + lengths[index])) ?? this.usual;
    };
    return { payloads: values, found: await this.encodingsIn(backend, values), encodingsAt };
  }

  private async encodingsIn(backend: Backend, values: PackedValues): Promise<Set<Encodings>> {
    const { ids, hasUnframed } = await framesIn(backend, values);
    return new Set([
      ...[...ids].map((id) => this.byId.get(id) ?? this.usual),
      ...(hasUnframed ? [this.usual] : []),
    ]);
  }

  private encodingsOf({ text, references }: Schema): Encodings {
    const [root, ...referred] = [text, ...references].map(parse);
    // A record is defined where it is first used, or in a schema of its own, and has only its name elsewhere.
    const uses = [typeOfField(root, 'before'), typeOfField(root, 'after')];
    const isUsed = ({ name }: AvroJson): boolean =>
      uses.some((use) => shortName(use?.type) === shortName(name));
    const row = this.isKey
      ? root
      : (uses.find((use) => use?.fields) ?? referred.find((one) => one && isUsed(one)));
    return this.fields.map((field) => {
      const given = typeOfField(row, field.name);
      return given ? avroEncoding(field, connectTypeOf(given), this.declared) : 'plain';
    });
  }
}

function parse(text: string): AvroJson | undefined {
  try {
    return (JSON.parse(text) as AvroJson | null) ?? undefined;
  } catch {
    return undefined;
  }
}

/** Without its null. */
function typeOfField(record: AvroJson | undefined, name: string): AvroJson | undefined {
  const fields = (Array.isArray(record?.fields) ? record.fields : []) as (AvroJson | null)[];
  const type = [fields.find((field) => field?.name === name)?.type]
    .flat()
    .find((branch) => branch !== 'null');
  return typeof type === 'string' ? { type } : (type ?? undefined);
}

function shortName(name: unknown): string | undefined {
  return typeof name === 'string' ? name.split('.').at(-1) : undefined;
}

function connectTypeOf(given: AvroJson): ConnectType {
  const type = typeof given.type === 'string' ? given.type : '';
  const isVariable = shortName(given.name ?? type) === shortName(VARIABLE_SCALE);
  const name = isVariable ? VARIABLE_SCALE : (given.logicalType ?? given['connect.name']);
  return { type, name: typeof name === 'string' ? name : undefined };
}
