/**
 * Parquet stores columns, so it has no bytes for one row. Rows travel to the file's writer as Avro records, and are
 * turned into a whole file there. It is only written, never read.
 */
import { CpuBackend } from '../../compute/cpu/backend.js';
import { scoped } from '../../compute/scope.js';
import { GStreamError } from '../../data/errors.js';
import { flatten } from '../../data/flatten.js';
import type { PackedValues } from '../../data/records.js';
import { tableToRows } from '../../data/table.js';
import { isCollection, type DataType, type RowType, type Value } from '../../data/types.js';
import { avroCodec } from '../avro/avro.js';
import type { Derivation } from '../avro/derive.js';
import type { Codec } from '../format.js';
import { parquetSchema } from './schema.js';

export interface ParquetCodec extends Codec {
  schemaOf(rowType: RowType): ReturnType<typeof parquetSchema>;
  /** Makes a file of what `encoder` gave. */
  fileOf(rowType: RowType, values: PackedValues): Promise<Uint8Array>;
}

export function isParquet(codec: Codec): codec is ParquetCodec {
  return codec.name === 'parquet';
}

export function parquetCodec(derivation: Derivation): ParquetCodec {
  const avro = avroCodec(undefined, derivation);
  const backend = new CpuBackend();
  const schemaOf: ParquetCodec['schemaOf'] = (rowType) => parquetSchema(rowType, derivation.isDate);
  const refuse = (): never => {
    throw new GStreamError('INVALID_JOB', 'Parquet files can be written, but not read.');
  };
  return {
    name: 'parquet',
    isText: false,
    hasDates: true,
    decoder: refuse,
    decoderWgsl: refuse,
    encoder: (rowType) => avro.encoder(withAvroNames(rowType)),
    schemaOf,
    async fileOf(rowType, values) {
      const { parquetWriteBuffer } = await import('hyparquet-writer');
      const decoder = avro.decoder(backend, withAvroNames(rowType), [...flatten(rowType).keys()]);
      const rows = await scoped(async (own) => {
        const { batch, rejections } = await decoder.decode([values]);
        own(batch);
        if (rejections.length > 0) throw new Error(`A row cannot be read back: ${rejections[0].reason}`);
        return tableToRows(await backend.read(batch)).map((cells) => fieldsOf(rowType, cells.values()));
      });
      const columnData = rowType.fields.map(({ name, type }, at) => ({
        name,
        data: rows.map((fields) => forWriter(fields[at], type)),
      }));
      return new Uint8Array(parquetWriteBuffer({ columnData, schema: schemaOf(rowType) }));
    },
  };
}

/** Avro allows fewer names than Parquet. */
function withAvroNames<T extends DataType>(type: T): T {
  if (isCollection(type)) return { ...type, element: withAvroNames(type.element) };
  if (type.kind !== 'row') return type;
  const fields = type.fields.map((field, at) => ({ name: `f${at}`, type: withAvroNames(field.type) }));
  return { ...type, fields };
}

/** Undoes `flatten`: a nested row becomes the list of its fields' values, as it is inside a collection. */
function fieldsOf(row: RowType, cells: Iterator<Value, undefined>): Value[] {
  return row.fields.map(({ type }) => {
    if (type.kind !== 'row') return cells.next().value as Value;
    const isPresent = !type.nullable || cells.next().value;
    const fields = fieldsOf(type, cells);
    return isPresent ? fields : null;
  });
}

function forWriter(value: Value, type: DataType): unknown {
  if (value === null) return null;
  switch (type.kind) {
    case 'row':
      return Object.fromEntries(
        type.fields.map((field, at) => [field.name, forWriter((value as Value[])[at], field.type)]),
      );
    case 'array':
      return (value as Value[]).map((element) => forWriter(element, type.element));
    case 'map':
      return [...(value as Map<string, Value>)].map(([key, element]) => ({
        key,
        value: forWriter(element, type.element),
      }));
    case 'timestamp':
      return new Date(value as number);
    default:
      return value;
  }
}
