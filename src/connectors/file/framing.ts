import { createHash } from 'node:crypto';
import { deflateRawSync } from 'node:zlib';
import { GStreamError } from '../../data/errors.js';
import { sliceValues, spanBytes } from '../../data/records.js';
import type { RowType } from '../../data/types.js';
import { csvCodec, isCsv } from '../../formats/csv/csv.js';
import { encodeHeader } from '../../formats/csv/encoder.js';
import type { Codec } from '../../formats/format.js';
import { isParquet } from '../../formats/parquet/parquet.js';
import { BYTE_ORDER_MARK, encodingNamed } from '../../formats/text/encoding.js';
import { isRaw } from '../../formats/text/raw.js';
import { AVRO_MAGIC, SYNC_BYTES } from './avro-reader.js';
import { LINES, type FileFraming } from './line-framing.js';

/** An Avro block is closed once it holds this much. */
const BLOCK_BYTES = 256 << 10;
const NO_BYTES = Buffer.alloc(0);

/** A format as it is in a file. Undefined for one that only a topic can hold. */
export function inFile(codec: Codec): Codec | undefined {
  if (isCsv(codec)) return csvCodec({ ...codec.settings, isFile: true });
  return codec.isText || codec.name === 'avro' || isParquet(codec) ? codec : undefined;
}

export function fileFramingOf(codec: Codec, rowType: RowType): FileFraming {
  if (!codec.isText && codec.schemaText) return avroContainer(codec.schemaText(rowType));
  const { encoding = 'utf-8' } = isCsv(codec) ? codec.settings : isRaw(codec) ? codec : {};
  if (encodingNamed(encoding) !== 'utf-8') {
    throw new GStreamError(
      'INVALID_JOB',
      `Files are written as UTF-8, not ${encoding}. Give an encoding to sources only.`,
    );
  }
  if (!isCsv(codec)) return LINES;
  const { bom, header = true } = codec.settings;
  const headings = header === true || header === 'skip' ? encodeHeader(rowType, codec.settings) : NO_BYTES;
  return { ...LINES, header: Buffer.concat([bom ? BYTE_ORDER_MARK : NO_BYTES, headings]) };
}

function long(value: number): Buffer {
  const bytes: number[] = [];
  let rest = 2 * value;
  for (; rest > 0x7f; rest >>>= 7) bytes.push((rest & 0x7f) | 0x80);
  return Buffer.from([...bytes, rest]);
}

/** See `avro-reader.ts`. The marker follows from the schema, so that several lanes can add to one file. */
function avroContainer(schema: string): FileFraming {
  const sync = createHash('sha256').update(schema).digest().subarray(0, SYNC_BYTES);
  const sized = (bytes: Buffer): Buffer[] => [long(bytes.length), bytes];
  const metadata = ['avro.schema', schema, 'avro.codec', 'deflate'].flatMap((text) =>
    sized(Buffer.from(text)),
  );
  return {
    header: Buffer.concat([AVRO_MAGIC, long(2), ...metadata, long(0), sync]),
    frame(values) {
      const { count, bytes, starts } = values;
      const parts: Buffer[] = [];
      for (let first = 0, end = 0; first < count; first = end) {
        while (end < count && starts[end] - starts[first] < BLOCK_BYTES) end++;
        // An encoder leaves no gap between values.
        const data = bytes.subarray(
          starts[first],
          starts[first] + spanBytes(sliceValues(values, first, end)),
        );
        parts.push(long(end - first), ...sized(deflateRawSync(data)), sync);
      }
      return Buffer.concat(parts);
    },
  };
}
