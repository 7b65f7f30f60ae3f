/**
 * Reads files as records. Bytes arrive in *groups*, as they are read. A *cutter* finds where each record of a text
 * begins and ends. A file's *head* is its first bytes, from which its encoding, its delimiter and its header are worked
 * out.
 */
import type { Backend } from '../../compute/backend.js';
import { hasCode } from '../../data/errors.js';
import { MAX_RECORD_BYTES } from '../../data/limits.js';
import type { PackedValues } from '../../data/records.js';
import type { RowType } from '../../data/types.js';
import { avroFileCodec } from '../../formats/avro/avro.js';
import { csvDecoder, isCsv } from '../../formats/csv/csv.js';
import type { CsvSettings } from '../../formats/csv/options.js';
import type { Decoder } from '../../formats/decoder.js';
import type { Codec } from '../../formats/format.js';
import type { ReadContext } from '../../formats/read-rules.js';
import { isRaw } from '../../formats/text/raw.js';
import { readAvroRecords } from './avro-reader.js';
import { CsvCutter } from './csv-cutter.js';
import { findCsvLayout } from './csv-layout.js';
import type { ChooseCutter } from './cutter.js';
import { unreadable } from './file-error.js';
import { nameOf, type Input } from './input.js';
import { chooseJson } from './json-cutter.js';
import { rowTypeOfJsonFile } from './json-keys.js';
import { chooseLines } from './line-cutter.js';
import { readTextRecords, type RecordLimits } from './text-records.js';

/** What a source wants of each of its files. */
export interface Reading {
  readonly backend: Backend;
  readonly codec: Codec;
  readonly rowType: RowType;
  readonly wanted: readonly number[];
  readonly context?: ReadContext;
  readonly maxRecords: number;
  /** Whether errors must not quote the file. */
  readonly isSensitive: boolean;
}

export interface FileRecords {
  /** Never empty. */
  readonly values: PackedValues;
  /** The line that each begins on, unless the file is binary. */
  readonly lines?: readonly number[];
  /** Given if this file needs a decoder other than the format's. */
  readonly decoder?: Decoder;
}

const TEXT_LINES = { keepsBlanks: true, sizeRemedy: 'Check that it is a text file.' };

/** The records of one file, or of stdin, in batches. */
export function readFile(input: Input, reading: Reading): AsyncGenerator<FileRecords> {
  const { codec, maxRecords } = reading;
  const limits = { maxBytes: MAX_RECORD_BYTES, maxRecords };
  if (isCsv(codec)) return readCsv(input, limits, reading, codec.settings);
  if (isRaw(codec))
    return readTextRecords(
      input,
      limits,
      (head, isAll) => chooseLines(head, isAll, TEXT_LINES),
      codec.encoding,
    );
  if (codec.name === 'json') return readJson(input, limits, reading);
  return codec.isText ? readTextRecords(input, limits, chooseJson) : readAvro(input, limits, reading);
}

async function* readCsv(
  input: Input,
  limits: RecordLimits,
  { backend, rowType, wanted, context, isSensitive }: Reading,
  settings: CsvSettings,
): AsyncGenerator<FileRecords> {
  let decoder: Decoder | undefined;
  const onPassedOver = (rows: string, line: number): void =>
    context?.warn?.(`${rows} are not read as data.`, `line ${line} of ${nameOf(input)}`);
  const choose: ChooseCutter = (head, isAll) => {
    const layout = findCsvLayout({ name: nameOf(input), settings, rowType, isSensitive }, head, isAll);
    if (!layout) return undefined;
    decoder = csvDecoder(layout.settings, backend, rowType, wanted, context, layout.columns);
    if (layout.titleLine !== undefined) onPassedOver('Rows above the header', layout.titleLine);
    return new CsvCutter(layout.settings, layout.preface, onPassedOver);
  };
  for await (const records of readTextRecords(input, limits, choose, settings.encoding))
    yield { ...records, decoder };
}

async function* readJson(
  input: Input,
  limits: RecordLimits,
  { backend, codec, rowType, wanted, context }: Reading,
): AsyncGenerator<FileRecords> {
  let decoder: Decoder | undefined;
  for await (const records of readTextRecords(input, limits, chooseJson)) {
    decoder ??= codec.decoder(
      backend,
      rowTypeOfJsonFile(nameOf(input), rowType, records.values, context?.warn),
      wanted,
      undefined,
      context,
    );
    yield { ...records, decoder };
  }
}

async function* readAvro(
  input: Input,
  limits: RecordLimits,
  { backend, codec, rowType, wanted, context }: Reading,
): AsyncGenerator<FileRecords> {
  let decoder: Decoder | undefined;
  try {
    for await (const { schema, values } of readAvroRecords(input, limits)) {
      decoder ??= avroFileCodec(schema, codec.readSettings).decoder(
        backend,
        rowType,
        wanted,
        undefined,
        context,
      );
      yield { values, decoder };
    }
  } catch (error) {
    // What is wrong with this schema is the file's fault.
    throw hasCode(error, 'INVALID_JOB') ? unreadable(nameOf(input), error.message) : error;
  }
}
