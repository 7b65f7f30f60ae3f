import { Parser, type CsvError } from 'csv-parse';
import { SPACE, TAB } from '../../scalars/text/ascii.js';
import { ByteWriter } from '../../scalars/text/byte-writer.js';
import { isUtf8 } from '../../scalars/text/utf8.js';
import { refuse } from '../refusal.js';
import { NO_BYTE, syntaxOf, type CsvSettings, type Syntax } from './options.js';

/** Four times as many as a spreadsheet has. */
const MAX_CELLS = 65_536;

/** No UTF-8 text holds this byte. Those after the first are more than the parser looks ahead. */
const RECORD_ENDS = Buffer.alloc(8, 0xff);
const NOT_CLOSED = 'CSV_QUOTE_NOT_CLOSED';
/** `innerQuotes` makes one inside an unquoted cell, as in 5" nail, a plain character. */
const LENIENCIES = { strict: {}, padded: { trim: true }, innerQuotes: { relax_quotes: true } } as const;

type Leniency = keyof typeof LENIENCIES;

export function isPadding(byte: number, delimiter: number): boolean {
  return (byte === SPACE || byte === TAB) && byte !== delimiter;
}

export function notUtf8({ isFile, describeOption }: CsvSettings): string {
  const remedy = `; name the file's encoding, as in ${describeOption('encoding', 'windows-1252')}`;
  return `is not UTF-8 text${isFile ? remedy : ''}`;
}

/**
 * The cells of one record at a time. Where none needs unescaping they are found in place, with no object made.
 * Any other record is parsed by csv-parse.
 */
export class CsvCells {
  count = 0;
  /** What `starts` and `ends` point into. Quotes are left out, and padding around an unquoted cell is not. */
  bytes: Buffer = Buffer.alloc(0);
  readonly starts: number[] = [];
  readonly ends: number[] = [];
  readonly isQuoted: boolean[] = [];
  private readonly syntax: Syntax;
  private readonly unescaped = new ByteWriter();
  private readonly parsers = new Map<Leniency, Parser>();

  constructor(private readonly settings: CsvSettings) {
    this.syntax = syntaxOf(settings);
  }

  /** Calls `refuse` if the quotes make no sense. */
  split(bytes: Buffer, start: number, end: number): void {
    if (!this.splitInPlace(bytes, start, end)) this.parse(bytes, start, end);
  }

  /** Without padding. */
  texts(): string[] {
    const { bytes, starts, ends, count } = this;
    return Array.from({ length: count }, (_, cell) =>
      bytes.toString('utf8', starts[cell], ends[cell]).trim(),
    );
  }

  private add(start: number, end: number, isQuoted: boolean): void {
    if (this.count === MAX_CELLS) refuse(`it has more than ${MAX_CELLS} cells`);
    this.starts[this.count] = start;
    this.ends[this.count] = end;
    this.isQuoted[this.count++] = isQuoted;
  }

  private splitInPlace(bytes: Buffer, start: number, end: number): boolean {
    const { delimiter, quote, escape } = this.syntax;
    const isSpaced = delimiter === NO_BYTE;
    this.bytes = bytes;
    this.count = 0;
    for (let at = start; at <= end; at++) {
      const cellStart = at;
      while (at < end && isPadding(bytes[at], delimiter)) at++;
      if (isSpaced && at === end) break;
      const first = at;
      if (at < end && bytes[at] === quote) {
        for (at++; at < end && bytes[at] !== quote; at++) if (bytes[at] === escape) return false;
        if (at === end) return false;
        this.add(first + 1, at++, true);
        while (!isSpaced && at < end && isPadding(bytes[at], delimiter)) at++;
        if (at < end && !(isSpaced ? isPadding(bytes[at], delimiter) : bytes[at] === delimiter)) return false;
      } else if (isSpaced) {
        while (at < end && !isPadding(bytes[at], delimiter)) at++;
        this.add(first, at, false);
      } else {
        while (at < end && bytes[at] !== delimiter) at++;
        this.add(cellStart, at, false);
      }
    }
    return true;
  }

  private parse(bytes: Buffer, start: number, end: number): void {
    if (!isUtf8(bytes, start, end)) refuse(`the record ${notUtf8(this.settings)}`);
    const record = bytes.subarray(start, end);
    let fault = this.parseWith('strict', record);
    // Trimming is a last resort, since csv-parse trims more than spaces and tabs.
    if (fault && fault !== NOT_CLOSED && this.syntax.delimiter !== NO_BYTE)
      fault = this.parseWith('padded', record);
    if (fault === 'INVALID_OPENING_QUOTE') fault = this.parseWith('innerQuotes', record);
    if (!fault) return;
    const { describeOption } = this.settings;
    const problem = fault === NOT_CLOSED ? 'is never closed' : 'is closed before the cell ends';
    refuse(
      `a quote that opens a cell ${problem}; double a quote inside quotes, or give ${describeOption('escape', '\\')} or ${describeOption('quote', false)}`,
    );
  }

  /** Gives the code of a fault, if any. A parser costs more to make than to use, so it is kept until it meets one. */
  private parseWith(leniency: Leniency, record: Buffer): string | undefined {
    const parser = this.parsers.get(leniency) ?? this.newParser(leniency);
    this.parsers.delete(leniency);
    // It parses as it is written to.
    parser.write(Buffer.concat([record, RECORD_ENDS]));
    const texts = parser.errored ? null : (parser.read() as string[] | null);
    if (!texts) return (parser.errored as CsvError | null)?.code ?? NOT_CLOSED;
    this.parsers.set(leniency, parser);
    this.setTexts(texts, record);
    return undefined;
  }

  /** csv-parse is slow to tell which cells had quotes, so they are found again by counting delimiters. */
  private setTexts(texts: readonly string[], record: Buffer): void {
    const { unescaped } = this;
    const { delimiter, quote } = this.syntax;
    const isSpaced = delimiter === NO_BYTE;
    const divides = (byte: number): boolean => (isSpaced ? isPadding(byte, delimiter) : byte === delimiter);
    this.count = unescaped.length = 0;
    let at = 0;
    for (const text of texts) {
      const start = unescaped.length;
      unescaped.length += unescaped.reserve(3 * text.length).write(text, start);
      while (!isSpaced && isPadding(record[at], delimiter)) at++;
      if (!isSpaced || text !== '' || record[at] === quote)
        this.add(start, unescaped.length, record[at] === quote);
      let due = 1;
      for (let inner = start; inner < unescaped.length; inner++) if (divides(unescaped.bytes[inner])) due++;
      while (due > 0 && at < record.length) if (divides(record[at++])) due--;
    }
    this.bytes = unescaped.bytes;
  }

  private newParser(leniency: Leniency): Parser {
    const { delimiter, quote, escape } = this.syntax;
    const parser = new Parser({
      delimiter: delimiter === NO_BYTE ? [' ', '\t'] : String.fromCharCode(delimiter),
      quote: String.fromCharCode(quote),
      escape: String.fromCharCode(escape === NO_BYTE ? quote : escape),
      record_delimiter: RECORD_ENDS.subarray(0, 1),
      skip_empty_lines: true,
      relax_column_count: true,
      ignore_last_delimiters: MAX_CELLS + 1,
      ...LENIENCIES[leniency],
    });
    // A fault is read from `errored`.
    return parser.on('error', () => undefined);
  }
}
