import { isUtf8 } from 'node:buffer';
import type { RowType } from '../../data/types.js';
import { CsvCells, notUtf8 } from '../../formats/csv/cells.js';
import { columnsInOrder, headingsOf, matchNames, NO_CELL, type Columns } from '../../formats/csv/columns.js';
import type { CsvSettings } from '../../formats/csv/options.js';
import { shown } from '../../formats/csv/spellings.js';
import { reasonOf } from '../../formats/refusal.js';
import { CsvCutter, type Preface } from './csv-cutter.js';
import { unreadable } from './file-error.js';

/** How one file is written. */
export interface CsvLayout {
  /** With the file's delimiter. */
  readonly settings: CsvSettings;
  readonly columns: Columns;
  readonly preface: Preface;
  /** The first line with text above the header, if there is one. */
  readonly titleLine?: number;
}

export interface CsvFile {
  readonly name: string;
  readonly settings: CsvSettings;
  readonly rowType: RowType;
  /** Whether messages must not quote the file. */
  readonly isSensitive: boolean;
}

/** One of the first records, as one delimiter splits it. */
interface Row {
  readonly delimiter: string;
  readonly line: number;
  readonly bytes: Buffer;
  readonly cells: readonly string[];
  readonly quotesAll: boolean;
  /** For each field, the cells that name it. */
  readonly matches: readonly (readonly number[])[];
  readonly matched: number;
}

const DELIMITERS = [',', ';', '\t', '|'];
/** A header is looked for in this many records. */
const SEARCHED_ROWS = 30;
const SHOWN_HEADINGS = 30;
const SEPARATOR_LINE = /^"?sep=([^\w\r\n])"?[,;\t]*[\r\n]/i;

/** Works the layout out from a file's first bytes. Undefined if it needs more of them and `isAll` is false. */
export function findCsvLayout(file: CsvFile, head: Buffer, isAll: boolean): CsvLayout | undefined {
  const { settings, rowType } = file;
  const { header = true } = settings;
  const width = rowType.fields.length;
  const declared = SEPARATOR_LINE.exec(head.toString('latin1', 0, 1024))?.[1];
  const known = declared ?? settings.delimiter;
  const preface: Preface = { lastLine: declared ? 1 : 0, header: undefined, quotesAll: false };
  const samples = (known === undefined ? DELIMITERS : [known]).map((delimiter) =>
    firstRows(file, new CsvCutter({ ...settings, delimiter }, preface), delimiter, head, isAll),
  );
  const firsts = samples.flatMap((rows) => rows.slice(0, 1));
  if (firsts.length === 0) return isAll ? { settings, columns: columnsInOrder(rowType), preface } : undefined;
  const first =
    firsts.find(({ cells }) => cells.length === width) ??
    firsts.reduce((a, b) => (b.cells.length > a.cells.length ? b : a));
  const inOrder: CsvLayout = {
    settings: { ...settings, delimiter: width === 1 ? (known ?? ',') : first.delimiter },
    columns: columnsInOrder(rowType),
    preface: header === 'skip' ? { lastLine: first.line, header: first.bytes, quotesAll: false } : preface,
  };
  const looksLikeData = first.matched === 0 && first.cells.length === width && first.cells[width - 1] !== '';
  if (header === false || header === 'skip' || (header === 'auto' && looksLikeData)) return inOrder;

  const best = samples
    .flat()
    .reduce((a, b) => (b.matched > a.matched || (b.matched === a.matched && b.line < a.line) ? b : a));
  const isComplete = best.matched === width || (settings.allowMissing === true && best.matched > width / 2);
  if (!isComplete && !isAll && samples.every((rows) => rows.length < SEARCHED_ROWS)) return undefined;
  if (header === 'auto' && best.matched <= width / 2 && first.matched === 0) return inOrder;
  const above = samples
    .flat()
    .filter(({ delimiter, line }) => delimiter === best.delimiter && line < best.line);
  return underHeader(file, best.matched > 0 ? best : first, above);
}

function firstRows(file: CsvFile, cutter: CsvCutter, delimiter: string, head: Buffer, isAll: boolean): Row[] {
  const headings = headingsOf(file.rowType, file.settings);
  const splitter = new CsvCells({ ...file.settings, delimiter });
  const rows: Row[] = [];
  while (rows.length < SEARCHED_ROWS && cutter.next(head, isAll)) {
    const bytes = Buffer.from(head.subarray(cutter.start, cutter.end));
    let cells: string[] = [];
    try {
      splitter.split(bytes, 0, bytes.length);
      cells = splitter.texts();
    } catch (error) {
      // Then it is no header, with this delimiter.
      reasonOf(error);
    }
    const matches = matchNames(headings, cells);
    rows.push({
      delimiter,
      line: cutter.line,
      bytes,
      cells,
      quotesAll:
        cells.every((_, cell) => splitter.isQuoted[cell]) && cells.some((cell) => /^[\w ]+$/.test(cell)),
      matches,
      matched: matches.filter((places) => places.length > 0).length,
    });
  }
  return rows;
}

function underHeader(file: CsvFile, header: Row, above: readonly Row[]): CsvLayout {
  const { name, settings, rowType } = file;
  const { line, cells, matches, quotesAll, delimiter } = header;
  const cellOfField = matches.map((places) => places.at(0) ?? NO_CELL);
  rowType.fields.forEach((field, index) => {
    const cell = cellOfField[index];
    if (cell === NO_CELL && !(settings.allowMissing && field.type.nullable && header.matched > 0)) {
      throw unreadable(name, describeMissing(file, header, index));
    }
    if (matches[index].length > 1 || (cell !== NO_CELL && cellOfField.indexOf(cell) < index)) {
      throw unreadable(
        name,
        `the header on line ${line} does not show which column is "${field.name}". Give each column a heading of its own.`,
      );
    }
  });
  const filled = (row: Row): number => row.cells.filter((cell) => cell !== '').length;
  const data = above.find(
    (row) => filled(row) >= Math.max(filled(header), 2) && row.cells.some((cell) => /^-?[\d.,]+$/.test(cell)),
  );
  if (data) {
    throw unreadable(
      name,
      `line ${data.line} looks like data, but is above the header on line ${line}. Move the header up, or delete the line.`,
    );
  }
  const leastCells = cells.map((cell) => cell !== '').lastIndexOf(true) + 1;
  return {
    settings: { ...settings, delimiter },
    columns: { cellOfField, leastCells, mostCells: cells.length, headerLine: line, quotesAll },
    preface: { lastLine: line, header: header.bytes, quotesAll },
    titleLine: above.at(0)?.line,
  };
}

function describeMissing({ settings, rowType, isSensitive }: CsvFile, header: Row, index: number): string {
  const { describeOption } = settings;
  const { line, cells, matched, bytes } = header;
  if (!isUtf8(bytes)) return `line ${line} ${notUtf8(settings)}.`;
  const { name, type } = rowType.fields[index];
  const listed = cells.slice(0, SHOWN_HEADINGS).map((cell) => JSON.stringify(shown(cell)));
  const remedies = [
    `${describeOption('headings', name)} if it has another heading`,
    ...(type.nullable && matched > 0 ? [`${describeOption('allowMissing', true)} to read it as null`] : []),
    ...(cells.length === 1 ? [`${describeOption('delimiter', '…')} if the file has another`] : []),
    `${describeOption('header', 'skip')} to take the columns in order`,
    `or ${describeOption('header', false)} if there is no header`,
  ];
  const found = isSensitive ? '' : `, only ${listed.join(', ')}`;
  return `the header on line ${line} has no column "${headingsOf(rowType, settings)[index]}"${found}. Give ${remedies.join(', ')}.`;
}
