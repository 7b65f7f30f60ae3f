/**
 * Debezium's change events. An *envelope* is one event: its operation, and the row `before` and `after` it. A column's
 * *encoding* is how Debezium has sent its values, such as a decimal in bytes. Records are first decoded as they were
 * sent, the *wire row*, and expressions then convert that to the table's types. A *placeholder* stands for a large
 * value that the database left out of an update.
 */
import type { Backend } from '../../compute/backend.js';
import { GStreamError } from '../../data/errors.js';
import { flatten } from '../../data/flatten.js';
import type { RowShape, Type } from '../../data/schema.js';
import type { Field, RowType } from '../../data/types.js';
import type { Registries } from '../../ports/schema-registry.js';
import { formatArguments } from '../arguments.js';
import type { Derivation } from '../avro/derive.js';
import { confluentAvroCodec } from '../confluent/avro.js';
import { framingOptionsOf, type FramingOptions } from '../confluent/framed-codec.js';
import { Format, type Codec } from '../format.js';
import { json } from '../json/json.js';
import { EnvelopeDecoder, type OtherOperation } from './change-decoder.js';
import { ConnectAvro } from './connect-avro.js';
import { ConnectJson } from './connect-json.js';
import { Dialects, type Encodings, type Sorter } from './dialects.js';
import { checkDeclared, type DecimalMode, type Declared, type TimeMode } from './encodings.js';
import { changeReading, keyReading, OTHER_OPERATIONS, wantedFields, type Reading } from './envelope.js';
import { keylessReading } from './keyless.js';
import { placeholdersOf } from './placeholders.js';
import { recordOf, recordTypeOf } from './writing.js';

/** The first three say how values are sent, where a record has no schema that does. */
export interface DebeziumOptions<S> {
  /** As Debezium's `decimal.handling.mode`. `precise` bytes have the scale of their column. */
  readonly decimals?: DecimalMode;
  readonly timestamps?: TimeMode;
  /** For single columns, in place of those two. */
  readonly columns?: {
    readonly [N in keyof S]?: 'decimal' extends S[N]
      ? DecimalMode
      : 'timestamp' extends S[N]
        ? TimeMode
        : never;
  };
  /** What to count and pass over. Otherwise a message is a bad record, and a truncate is applied where it can be. */
  readonly skip?: readonly OtherOperation[];
}

/** @internal */
export interface ChangeOptions extends Declared {
  readonly skip?: readonly OtherOperation[];
}

const OPTIONS = ['decimals', 'timestamps', 'columns', 'skip'] as const;

/** Debezium's changes to a table, as JSON with or without Connect's `schema` and `payload`. A sink needs no row type. */
export function debeziumJson<S extends RowShape>(
  row: Type<S>,
  options?: DebeziumOptions<NoInfer<S>>,
): Format<S>;
export function debeziumJson(): Format<undefined>;
export function debeziumJson(row?: Type<RowShape>, given?: ChangeOptions): Format<RowShape | undefined> {
  const { rowType, options } = formatArguments<ChangeOptions>('debeziumJson', OPTIONS, row, given);
  return new Format(debeziumJsonCodec(rowType?.fields ?? [], options), rowType);
}

/** Debezium's changes to a table, as Avro framed for a Schema Registry. A sink needs no row type. */
export function debeziumAvro<S extends RowShape>(
  row: Type<S>,
  options?: Omit<DebeziumOptions<NoInfer<S>>, 'decimals'> & { readonly url?: string },
): Format<S>;
export function debeziumAvro(options?: { readonly url?: string }): Format<undefined>;
export function debeziumAvro(
  first?: Type<RowShape> | { url?: string },
  second?: ChangeOptions & { url?: string },
): Format<RowShape | undefined> {
  const names = ['timestamps', 'columns', 'skip', 'url'] as const;
  const { rowType, options } = formatArguments<NonNullable<typeof second>>(
    'debeziumAvro',
    names,
    first,
    second,
  );
  const framing = framingOptionsOf('debeziumAvro', { url: options.url });
  return new Format(debeziumAvroCodec(rowType?.fields ?? [], options, framing), rowType);
}

/** @internal `fields` are the table's, which the options must fit. */
export function debeziumJsonCodec(
  fields: readonly Field[],
  options: ChangeOptions,
  writer = json().codec,
): Codec {
  const sorterOf: SorterOf = (wanted, isKey) => new ConnectJson(wanted, isKey, options);
  return changeCodec(
    'debezium-json',
    { reader: json().codec, writer, keyWriter: writer },
    sorterOf,
    fields,
    options,
  );
}

/** @internal */
export function debeziumAvroCodec(
  fields: readonly Field[],
  options: ChangeOptions,
  framing: FramingOptions,
  derivation?: Derivation,
): Codec {
  const { access = {}, register } = framing;
  const sorterOf: SorterOf = (wanted, isKey, registries) =>
    new ConnectAvro(wanted, isKey, options, registries?.(access));
  const inner = {
    reader: confluentAvroCodec({ access }),
    writer: confluentAvroCodec(framing, derivation),
    keyWriter: confluentAvroCodec({ access, register }, derivation),
  };
  return changeCodec('debezium-avro-confluent', inner, sorterOf, fields, options);
}

type SorterOf = (fields: readonly Field[], isKey: boolean, registries?: Registries) => Sorter;

function changeCodec(
  name: string,
  { reader, writer, keyWriter }: Readonly<Record<'reader' | 'writer' | 'keyWriter', Codec>>,
  sorterOf: SorterOf,
  fields: readonly Field[],
  { skip = [], ...declared }: ChangeOptions,
): Codec {
  checkDeclared(name, fields, declared);
  const skippable = Object.keys(OTHER_OPERATIONS);
  if (!Array.isArray(skip) || skip.some((one) => !skippable.includes(one as string)))
    throw new GStreamError('INVALID_JOB', `${name} can skip a list of these: ${skippable.join(', ')}.`);

  const dialectsOf = (
    backend: Backend,
    { rowType, wanted, isKey }: { rowType: RowType; wanted: readonly number[]; isKey: boolean },
    readingOf: (encodings: Encodings) => Reading,
    registries?: Registries,
  ): Dialects =>
    new Dialects({
      backend,
      sorter: sorterOf(wantedFields(rowType, wanted), isKey, registries),
      recordColumn: wanted.length,
      readingOf,
      decoderOf: (wireRow, all) => reader.decoder(backend, wireRow, all, registries),
    });
  return {
    ...writer,
    name,
    hasDates: true,
    eventsIn: undefined,
    decoder() {
      throw new GStreamError(
        'INVALID_JOB',
        `${name} holds changes to a table, and cannot be read as plain rows.`,
      );
    },
    decoderWgsl(rowType, wanted) {
      const { usual } = sorterOf(wantedFields(rowType, wanted), false);
      const { wireRow } = changeReading({ rowType, wanted, keyColumns: [], metadata: [] }, usual);
      return reader.decoderWgsl(wireRow, [...flatten(wireRow).keys()]);
    },
    changes: {
      hasTruncates: !skip.includes('truncate'),
      placeholdersOf,
      recordCodec: writer,
      recordTypeOf,
      recordOf,
      asJson: () => debeziumJsonCodec(fields, { skip, ...declared }),
      decoder(backend, request, registries) {
        const read = request.isKeyless ? keylessReading : changeReading;
        const readingOf = (encodings: Encodings): Reading => read(request, encodings);
        const dialects = dialectsOf(backend, { ...request, isKey: false }, readingOf, registries);
        return new EnvelopeDecoder(backend, request, dialects, skip);
      },
      keyCodec: {
        ...keyWriter,
        hasDates: true,
        decoder(backend, rowType, wanted, registries) {
          const readingOf = (encodings: Encodings): Reading => keyReading(rowType, wanted, encodings);
          return dialectsOf(backend, { rowType, wanted, isKey: true }, readingOf, registries);
        },
      },
    },
  };
}
