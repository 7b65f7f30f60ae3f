import type { PackedValues } from '../../data/records.js';
import type { RowType } from '../../data/types.js';
import { CARRIAGE_RETURN, EQUALS, equalsBytes, LINE_FEED, QUOTE } from '../../scalars/text/ascii.js';
import type { RecordReader } from '../host-decoder.js';
import type { Projection, WantedField } from '../projection.js';
import type { ReadType } from '../read-rules.js';
import { reasonOf, refuse, refuseField } from '../refusal.js';
import type { RowWriter } from '../row-writer.js';
import { CsvCells, isPadding } from './cells.js';
import type { Columns } from './columns.js';
import { NO_BYTE, NULL_MARK, type CsvSettings } from './options.js';
import { Spellings } from './spellings.js';
import { APOSTROPHE, isAtRisk } from './spreadsheet.js';
import { ValueReader } from './values.js';

/** How many of a file's first records may show how it writes numbers and dates. */
const SURVEYED_RECORDS = 1000;

/** Decodes CSV records: those of one file, given its columns, or else values that each stand alone. */
export class CsvReader implements RecordReader {
  private readonly cells: CsvCells;
  private readonly spellings: Spellings;
  private readonly values: ValueReader;
  private readonly fields: readonly { field: WantedField; cell: number; isText: boolean }[];
  private readonly nullText: Buffer | undefined;
  private readonly elementDelimiter: Buffer;
  /** With the empty ones that a delimiter at the end of every row makes. */
  private paddedCells = 0;

  constructor(
    private readonly settings: CsvSettings,
    private readonly rowType: RowType,
    projection: Projection,
    private readonly columns: Columns,
    isOneFile: boolean,
  ) {
    this.cells = new CsvCells(settings);
    this.spellings = new Spellings(settings, isOneFile);
    this.values = new ValueReader(settings, this.spellings);
    this.fields = projection.fields[0].children.map((field) => ({
      field,
      cell: columns.cellOfField[rowType.fields.findIndex(({ name }) => name === field.name)],
      isText: this.values.isText(field),
    }));
    this.nullText = settings.nullText === undefined ? undefined : Buffer.from(settings.nullText);
    this.elementDelimiter = Buffer.from(settings.elementDelimiter ?? ';');
  }

  /**
   * Learns the conventions from a file's first records, in every declared column. A later `5,6` shows how to read
   * `1,234`.
   */
  survey({ bytes, starts, lengths, count }: PackedValues): void {
    const { cells, columns, spellings } = this;
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    for (let record = 0; record < Math.min(count, SURVEYED_RECORDS); record++) {
      try {
        cells.split(buffer, starts[record], starts[record] + lengths[record]);
      } catch (error) {
        // A bad record is reported later, when it is decoded.
        reasonOf(error);
        continue;
      }
      if (record === 0) this.paddedCells = cells.count;
      if (cells.count !== this.paddedCells) continue;
      const texts = cells.texts();
      this.rowType.fields.forEach(({ type }, index) => {
        const { kind, holdsDate }: ReadType = type;
        const text = texts[columns.cellOfField[index]] ?? '';
        if (kind === 'timestamp' || holdsDate) spellings.witnessTime(text);
        else if (/^(int|float|decimal)/.test(kind)) spellings.witnessNumber(text);
      });
    }
  }

  read(bytes: Buffer, start: number, end: number, out: RowWriter): void {
    const { cells } = this;
    while (end > start && (bytes[end - 1] === LINE_FEED || bytes[end - 1] === CARRIAGE_RETURN)) end--;
    cells.split(bytes, start, end);
    if (cells.count !== this.columns.mostCells) this.checkCount();
    for (const { field, cell, isText } of this.fields) {
      try {
        finish(field, cell >= 0 && cell < cells.count && this.setCell(field, cell, isText, out), out);
      } catch (error) {
        out.setNullForBad(field, error);
      }
    }
  }

  private checkCount(): void {
    const { cells, settings } = this;
    const { leastCells, mostCells, headerLine } = this.columns;
    const isShort = cells.count < leastCells;
    if (isShort ? settings.allowMissing : cells.count <= mostCells) return;
    if (!isShort && cells.count === this.paddedCells && cells.texts().slice(mostCells).join('') === '')
      return;
    const remedy = isShort
      ? `if nullable fields may be left off the end, give ${settings.describeOption('allowMissing', true)}`
      : 'put quotes around a value that holds the delimiter';
    const expected = headerLine === 0 ? `the row has ${mostCells} fields` : `the header has ${mostCells}`;
    refuse(`it has ${cells.count} ${cells.count === 1 ? 'cell' : 'cells'}, but ${expected}; ${remedy}`);
  }

  /** Like the setters below it, false for null. */
  private setCell(field: WantedField, cell: number, isText: boolean, out: RowWriter): boolean {
    const { isFile = false, trim = isFile, spreadsheetSafe = true, keepsEmptyStrings } = this.settings;
    const { bytes, starts, ends, isQuoted } = this.cells;
    let start = starts[cell];
    let end = ends[cell];
    if (!isQuoted[cell] && (trim || !isText)) {
      while (start < end && isPadding(bytes[start], NO_BYTE)) start++;
      while (start < end && isPadding(bytes[end - 1], NO_BYTE)) end--;
    }
    const mayBeNull = !isQuoted[cell] || this.columns.quotesAll;
    if (mayBeNull && this.nullText && equalsBytes(bytes, start, end, this.nullText)) return false;
    if (mayBeNull && isFile && equalsBytes(bytes, start, end, NULL_MARK)) return false;
    if (start === end) {
      if (isText) return !(mayBeNull && field.type.nullable && !keepsEmptyStrings && !this.nullText);
      return field.type.kind === 'array' && !(mayBeNull && field.type.nullable);
    }
    if (isFile && spreadsheetSafe) {
      if (bytes[start] === APOSTROPHE && isAtRisk(bytes, start, end)) start++;
      else if (isTextFormula(bytes, start, end)) [start, end] = [start + 2, end - 1];
    }
    if (field.type.kind === 'row' || field.entry)
      return this.setParts(field, bytes.subarray(start, end), out);
    return this.values.set(field, bytes, start, end, out);
  }

  private setParts(field: WantedField, text: Buffer, out: RowWriter): boolean {
    const { type, entry, children, path } = field;
    const parts: Buffer[] = [];
    for (let at = 0; at <= text.length; at += parts[parts.length - 1].length + this.elementDelimiter.length) {
      const end = text.indexOf(this.elementDelimiter, at);
      parts.push(text.subarray(at, end < 0 ? text.length : end));
    }
    const setPart = (to: WantedField, part: Buffer, writer: RowWriter): void => {
      const isNull = this.nullText?.equals(part) ?? (part.length === 0 && to.type.nullable);
      try {
        finish(to, !isNull && this.values.set(to, part, 0, part.length, writer), writer);
      } catch (error) {
        writer.setNullForBad(to, error);
      }
    };
    if (type.kind === 'row') {
      if (parts.length !== type.fields.length)
        refuseField(path, `has ${parts.length} parts, not ${type.fields.length}`);
      for (const child of children)
        setPart(child, parts[type.fields.findIndex(({ name }) => name === child.name)], out);
    } else if (entry) {
      out.setCollection(field, (entries) => {
        for (const part of parts) {
          entries.addEntry();
          setPart(entry.fields[1], part, entries);
        }
      });
    }
    return true;
  }
}

function finish(field: WantedField, isSet: boolean, out: RowWriter): void {
  if (isSet) out.setPresent(field);
  else if (!field.type.nullable) refuseField(field.path, 'has no value, but is not nullable');
}

/** `="007"`, by which exports keep a value from being taken for a number. */
function isTextFormula(bytes: Buffer, start: number, end: number): boolean {
  if (bytes[start] !== EQUALS || end - start < 3 || bytes[start + 1] !== QUOTE) return false;
  return bytes.subarray(start + 2, end).indexOf(QUOTE) === end - start - 3;
}
