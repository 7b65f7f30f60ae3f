/**
 * A *format* turns a record's bytes into a row, and back. Users hold a `Format`, and the engine its *codec*, which
 * makes decoders and encoders. A *projection* is the fields that a job reads, the *wanted* ones; the others are
 * skipped. The GPU handles ordinary records, and leaves bad or rare ones to the host, which alone says what is wrong
 * with them. To *refuse* a record is to make it a bad record.
 */
import type { Backend } from '../compute/backend.js';
import type { PackedValues } from '../data/records.js';
import type { RowShape } from '../data/schema.js';
import type { Table } from '../data/table.js';
import type { RowType, LeafType, Value } from '../data/types.js';
import type { Expr } from '../expressions/tree.js';
import type { Registries } from '../ports/schema-registry.js';
import type { ChangeDecoder, ChangeRequest } from './changes.js';
import type { Decoder } from './decoder.js';
import type { GpuEncoder } from './gpu-encoder.js';
import type { ReadContext, ReadSettings } from './read-rules.js';

export interface Encoded {
  /** The rows that could be encoded, in order. */
  readonly values: PackedValues;
  /** The others, in order: a value that the format cannot hold. */
  readonly failures: readonly { readonly row: number; readonly reason: string }[];
}

/** Encodes a table whose first columns are those of `flatten(rowType)`; further ones are ignored. */
export interface Encoder {
  (table: Table): Encoded;
  /** @internal Gives the same bytes, if the row type allows. */
  readonly onGpu?: GpuEncoder;
}

/** A way to write rows as bytes. A row type that it cannot serve is INVALID_JOB. */
export interface Codec {
  readonly name: string;
  /** Whether values are text with no line break, and so can be the lines of a file. */
  readonly isText: boolean;
  /** Given if its records are changes to a table. They are then read by this, and not by `decoder`. */
  readonly changes?: ChangeFormat;
  /** Whether a SQL DATE is read and written as the `timestamp` that it is, and not through its text. */
  readonly hasDates?: boolean;
  /**
   * Set if SQL's times are text in this format, which can then be read as strings. It is the character between the date
   * and the time.
   */
  readonly timeSeparator?: ' ' | 'T';
  /**
   * `wanted` are ascending indexes into `flatten(rowType)`. Other fields are skipped. With no `registries`, as in
   * the test driver, framed records can have only the schemas that this codec's `encoder` has written.
   */
  decoder(
    backend: Backend,
    rowType: RowType,
    wanted: readonly number[],
    registries?: Registries,
    context?: ReadContext,
  ): Decoder;
  /** For a decoder that takes this codec's place, as that of an Avro file does. */
  readonly readSettings?: ReadSettings;
  /** If a value is a list of events, each of them as a value of its own. It calls `refuse` for a broken list. */
  readonly eventsIn?: (value: Uint8Array) => Uint8Array[] | undefined;
  decoderWgsl(rowType: RowType, wanted: readonly number[]): string;
  encoder(rowType: RowType): Encoder;
  /** The schema of what `encoder` writes, if the format has schemas. */
  schemaText?(rowType: RowType): string;
  /** If given, it serves a topic in place of `encoder`. `subject` is `TOPIC-key` or `TOPIC-value`. */
  register?(rowType: RowType, subject: string, registries: Registries): Promise<Encoder>;
}

/** What a format declares if its records are changes to a table's rows. */
export interface ChangeFormat {
  /** For the keys of its records. */
  readonly keyCodec: Codec;
  /** False if the job has asked to pass over them. */
  readonly hasTruncates: boolean;
  /** The values of a type that stand for one which the database has left out. */
  readonly placeholdersOf: (type: LeafType) => readonly Value[];
  /** The same changes as JSON. */
  asJson(): Codec;
  decoder(backend: Backend, request: ChangeRequest, registries?: Registries): ChangeDecoder;
  /** Reads and writes whole records, as rows of `recordTypeOf`. */
  readonly recordCodec: Codec;
  /** The type of the records that its codec writes for a table's rows. */
  recordTypeOf(rowType: RowType): RowType;
  /** The columns of the record that inserts, or else deletes, the row with these columns. */
  recordOf(rowType: RowType, columns: readonly Expr[], isInsert: Expr): Expr[];
}

/** What reads and writes keys in a format. */
export function keyCodecOf(codec: Codec): Codec {
  return codec.changes?.keyCodec ?? codec;
}

/** What `json()` and `avro()` return: a codec, with the row's shape unless a sink is to supply that. */
export class Format<S extends RowShape | undefined> {
  /** Carries the shape for the compiler; never set. */
  declare readonly shape: S;
  /** @internal */
  readonly codec: Codec;
  /** @internal */
  readonly rowType: RowType | undefined;

  /** @internal */
  constructor(codec: Codec, rowType: RowType | undefined) {
    this.codec = codec;
    this.rowType = rowType;
  }
}
