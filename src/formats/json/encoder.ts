import { declaredEntryType } from '../../data/blob.js';
import { entriesOf, type Entries, type Table } from '../../data/table.js';
import {
  isCollection,
  type CollectionType,
  type DataType,
  type RowType,
  type ScalarType,
} from '../../data/types.js';
import {
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COLON,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
} from '../../scalars/text/ascii.js';
import { printBase64 } from '../../scalars/text/base64.js';
import { float32Text, float64Text, printScaled } from '../../scalars/text/print-number.js';
import { printTime } from '../../scalars/text/print-time.js';
import { int64ToNumber } from '../../scalars/text/words.js';
import { Column, encodeRows, type WriteRow } from '../encoder.js';
import type { Encoded, Encoder } from '../format.js';
import { escape } from './escapes.js';
import { jsonGpuEncoder } from './gpu-encoder.js';
import { timeFormOf, type Timestamps } from './timestamps.js';

/** Each record begins with `header`, if there is one. */
export function jsonEncoder(rowType: RowType, timestamps: Timestamps, header?: Uint8Array): Encoder {
  const onHost = (table: Table): Encoded => encodeJson(table, rowType, timestamps, header);
  return Object.assign(onHost, { onGpu: jsonGpuEncoder(rowType, timestamps, header) });
}

export function encodeJson(
  table: Table,
  rowType: RowType,
  timestamps: Timestamps,
  header?: Uint8Array,
): Encoded {
  return encodeRows(table, writersOf(table, timestamps, false)(rowType), header);
}

/** A function that gives the writer of each field in turn, and takes the table's columns as it goes. */
function writersOf(table: Table, timestamps: Timestamps, isOfCells: boolean): (type: DataType) => WriteRow {
  let columns = 0;

  function valueWriter(type: DataType): WriteRow {
    const nullable = type.nullable || isOfCells;
    if (type.kind === 'row' && !nullable) return objectWriter(type);
    const index = columns++;
    const column = new Column(table, index);
    if (type.kind === 'row') return orNull(objectWriter(type), (row) => column.word(row) === 0);
    const write = isCollection(type)
      ? collectionWriter(type, entriesOf(table, index), timestamps)
      : scalarWriter(type, column, timestamps);
    return nullable ? orNull(write, (row) => column.isNull(row)) : write;
  }

  function objectWriter({ fields }: RowType): WriteRow {
    const keys = fields.map(({ name }, index) =>
      Buffer.from(`${index === 0 ? '{' : ','}${JSON.stringify(name)}:`),
    );
    const values = fields.map(({ type }) => valueWriter(type));
    return (out, row) => {
      for (let index = 0; index < keys.length; index++) {
        out.append(keys[index]);
        values[index](out, row);
      }
      out.byte(CLOSE_BRACE);
    };
  }

  return valueWriter;
}

function collectionWriter(
  type: CollectionType,
  { table, firsts }: Entries,
  timestamps: Timestamps,
): WriteRow {
  const writerOf = writersOf(table, timestamps, true);
  const [first, second] = declaredEntryType(type).fields.map((field) => writerOf(field.type));
  const isMap = type.kind === 'map';
  return (out, row) => {
    out.byte(isMap ? OPEN_BRACE : OPEN_BRACKET);
    for (let entry = firsts[row]; entry < firsts[row + 1]; entry++) {
      if (entry > firsts[row]) out.byte(COMMA);
      first(out, entry);
      if (!isMap) continue;
      out.byte(COLON);
      second(out, entry);
    }
    out.byte(isMap ? CLOSE_BRACE : CLOSE_BRACKET);
  };
}

function scalarWriter(type: ScalarType, column: Column, timestamps: Timestamps): WriteRow {
  switch (type.kind) {
    case 'boolean':
      return (out, row) => out.ascii(column.word(row) === 0 ? 'false' : 'true');
    case 'float32':
    case 'float64': {
      const toText = type.kind === 'float32' ? float32Text : float64Text;
      return (out, row) => {
        const value = column.float(row);
        out.ascii(Number.isFinite(value) ? toText(value) : `"${value}"`);
      };
    }
    case 'string':
    case 'bytes': {
      const print = type.kind === 'string' ? escape : printBase64;
      return quoted((out, row) => print(out, column.heap, column.heapStart(row), column.heapEnd(row)));
    }
    default: {
      const form = type.kind === 'timestamp' ? timeFormOf(timestamps, type) : undefined;
      if (form) return quoted((out, row) => printTime(out, int64ToNumber(column.integer(row)), form));
      const scale = type.kind === 'decimal' ? type.scale : 0;
      return (out, row) => printScaled(out, column.integer(row), scale);
    }
  }
}

function quoted(write: WriteRow): WriteRow {
  return (out, row) => {
    out.byte(QUOTE);
    write(out, row);
    out.byte(QUOTE);
  };
}

function orNull(write: WriteRow, isNull: (row: number) => boolean): WriteRow {
  return (out, row) => (isNull(row) ? out.ascii('null') : write(out, row));
}
