/**
 * CSV, as programs and spreadsheets write it. A *cell* is the text between two delimiters. A *spelling* is one way to
 * write a number or a time, such as `1.234,5`. A *convention* is a choice that holds for a whole file, such as its
 * decimal mark, and is learnt from its first records.
 */
import type { Backend } from '../../compute/backend.js';
import { GStreamError } from '../../data/errors.js';
import type { RowShape, Type } from '../../data/schema.js';
import { describeType, type DataType, type RowType } from '../../data/types.js';
import { formatArguments } from '../arguments.js';
import type { Decoder } from '../decoder.js';
import { Format, type Codec } from '../format.js';
import { decodeOnHost } from '../host-decoder.js';
import { project } from '../projection.js';
import type { ReadContext } from '../read-rules.js';
import { checkHeadings, columnsInOrder, type Columns } from './columns.js';
import { encodeCsv } from './encoder.js';
import { checkSettings, OPTION_NAMES, type CsvOptions, type CsvSettings } from './options.js';
import { CsvReader } from './reader.js';

export interface CsvCodec extends Codec {
  readonly name: 'csv';
  readonly settings: CsvSettings;
}

export function isCsv(codec: Codec): codec is CsvCodec {
  return codec.name === 'csv';
}

function checkRow({ fields }: RowType): void {
  const isScalar = ({ kind }: DataType): boolean => kind !== 'row' && kind !== 'array' && kind !== 'map';
  const fitsCell = (type: DataType): boolean =>
    type.kind === 'row'
      ? type.fields.every((field) => isScalar(field.type))
      : isScalar(type.kind === 'array' ? type.element : type);
  const deep = fields.find(({ type }) => !fitsCell(type));
  if (deep) {
    throw new GStreamError(
      'INVALID_JOB',
      `A CSV cell holds a plain value, or an array or a row of those, but "${deep.name}" is ${describeType(deep.type)}. Use JSON or Avro.`,
    );
  }
}

/** With `columns`, it decodes one file from its start, and learns how that writes numbers and dates. */
export function csvDecoder(
  settings: CsvSettings,
  backend: Backend,
  rowType: RowType,
  wanted: readonly number[],
  context?: ReadContext,
  columns?: Columns,
): Decoder {
  checkRow(rowType);
  const projection = project(rowType, wanted, { nullsBadFields: settings.nullsBadFields, ...context });
  let needsSurvey = columns !== undefined;
  const reader = new CsvReader(
    settings,
    rowType,
    projection,
    columns ?? columnsInOrder(rowType),
    needsSurvey,
  );
  return {
    async decode(chunks) {
      if (needsSurvey) reader.survey(chunks[0]);
      needsSurvey = false;
      const { table, rejections } = decodeOnHost(reader, projection, chunks);
      return { batch: backend.upload(table), rejections, hostDecoded: 0 };
    },
  };
}

export function csvCodec(settings: CsvSettings): CsvCodec {
  checkSettings(settings);
  return {
    name: 'csv',
    isText: true,
    settings,
    decoder: (backend, rowType, wanted, _, context) =>
      csvDecoder(settings, backend, rowType, wanted, context),
    decoderWgsl: () => '// CSV is decoded on the host.\n',
    encoder(rowType) {
      checkRow(rowType);
      return (table) => encodeCsv(table, rowType, settings);
    },
  };
}

const describeOption: CsvSettings['describeOption'] = (name, value) =>
  `{ ${name}: ${name === 'headings' ? `{ ${String(value)}: "…" }` : JSON.stringify(value)} }`;

function delimited(
  name: string,
  defaults: CsvOptions,
  first: Type<RowShape> | CsvOptions | undefined,
  second: CsvOptions | undefined,
): Format<RowShape | undefined> {
  const { rowType, options } = formatArguments<CsvOptions>(name, OPTION_NAMES, first, second);
  const codec = csvCodec({ ...defaults, ...options, describeOption });
  if (rowType) checkRow(rowType);
  if (rowType) checkHeadings(rowType, options);
  return new Format(codec, rowType);
}

/** Comma-separated values: the rows of a file under its header, or one row in each Kafka record. A sink needs no row type. */
export function csv<S extends RowShape>(row: Type<S>, options?: CsvOptions): Format<S>;
export function csv(options?: CsvOptions): Format<undefined>;
export function csv(first?: Type<RowShape> | CsvOptions, second?: CsvOptions): Format<RowShape | undefined> {
  return delimited('csv', {}, first, second);
}

/** As `csv`, with tabs. */
export function tsv<S extends RowShape>(row: Type<S>, options?: CsvOptions): Format<S>;
export function tsv(options?: CsvOptions): Format<undefined>;
export function tsv(first?: Type<RowShape> | CsvOptions, second?: CsvOptions): Format<RowShape | undefined> {
  return delimited('tsv', { delimiter: '\t' }, first, second);
}
