import { isPadding } from '../../formats/csv/cells.js';
import { NO_BYTE, syntaxOf, type CsvOptions, type Syntax } from '../../formats/csv/options.js';
import { BYTE_ORDER_MARK } from '../../formats/text/encoding.js';
import { CARRIAGE_RETURN, equalsBytes, LINE_FEED, MINUS } from '../../scalars/text/ascii.js';
import { Cutter } from './cutter.js';

/** The parts of a file that are not data. */
export interface Preface {
  readonly lastLine: number;
  /** Skipped wherever it comes again, as it does in files that were joined. */
  readonly header: Buffer | undefined;
  readonly quotesAll: boolean;
}

const NO_PREFACE: Preface = { lastLine: 0, header: undefined, quotesAll: false };
const UNFINISHED = -1;

function isLineEnd(byte: number): boolean {
  return byte === LINE_FEED || byte === CARRIAGE_RETURN;
}

/** Cuts at each LF, CRLF or CR outside quotes, and leaves out comments and rows with nothing in them. */
export class CsvCutter extends Cutter {
  readonly sizeRemedy = 'Look for a quote there that is never closed.';
  private readonly syntax: Syntax;
  private readonly comments: ReadonlySet<number>;
  private followsCarriageReturn = false;

  constructor(
    options: CsvOptions,
    private readonly preface = NO_PREFACE,
    /** Called for each skipped row that has cells, with a description of such rows. */
    private readonly onPassedOver?: (rows: string, line: number) => void,
  ) {
    super();
    this.syntax = syntaxOf(options);
    this.comments = new Set(Buffer.from(options.comments ?? ''));
  }

  next(bytes: Buffer, isLast: boolean): boolean {
    while (this.position < bytes.length) {
      if (this.followsCarriageReturn) {
        this.followsCarriageReturn = false;
        if (bytes[this.position] === LINE_FEED) this.position++;
        continue;
      }
      const isComment = this.comments.has(bytes[this.position]);
      if (!(isComment ? this.cutLine(bytes, isLast) : this.cutRecord(bytes, isLast))) return false;
      this.followsCarriageReturn = bytes[this.end] === CARRIAGE_RETURN;
      if (!isComment && this.isData(bytes)) return true;
    }
    return false;
  }

  private cutLine(bytes: Buffer, isLast: boolean): boolean {
    let at = this.position;
    while (at < bytes.length && !isLineEnd(bytes[at])) at++;
    return (at < bytes.length || isLast) && this.found(at, at + 1, 1);
  }

  /** A quote that is never closed makes only its own line a bad record. The lines after it are read. */
  private cutRecord(bytes: Buffer, isLast: boolean): boolean {
    const { quote } = this.syntax;
    let lineEnds = 1;
    let at = this.position;
    for (; at < bytes.length; at++) {
      const byte = bytes[at];
      if (isLineEnd(byte)) break;
      if (byte !== quote || !this.endsCell(bytes, at - 1, -1)) continue;
      const close = this.closingQuote(bytes, at);
      if (close === UNFINISHED) return isLast && this.cutLine(bytes, isLast);
      if (!this.endsCell(bytes, close + 1, 1)) return this.cutLine(bytes, isLast);
      for (; at < close; at++)
        if (isLineEnd(bytes[at]) && !(bytes[at] === LINE_FEED && bytes[at - 1] === CARRIAGE_RETURN))
          lineEnds++;
    }
    return (at < bytes.length || isLast) && this.found(at, at + 1, lineEnds);
  }

  /** Whether only padding lies between `at` and the edge of a cell, in the direction of `step`. */
  private endsCell(bytes: Buffer, at: number, step: 1 | -1): boolean {
    const { delimiter } = this.syntax;
    for (; at >= this.position && at < bytes.length; at += step) {
      if (!isPadding(bytes[at], delimiter)) return bytes[at] === delimiter || isLineEnd(bytes[at]);
      if (delimiter === NO_BYTE) break;
    }
    return true;
  }

  private closingQuote(bytes: Buffer, open: number): number {
    const { quote, escape } = this.syntax;
    for (let at = open + 1; at < bytes.length; at++) {
      const byte = bytes[at];
      if (escape === NO_BYTE ? byte === quote && bytes[at + 1] === quote : byte === escape) at++;
      else if (byte === quote) return at;
    }
    return UNFINISHED;
  }

  private isData(bytes: Buffer): boolean {
    const { start, end, syntax } = this;
    const { lastLine, header, quotesAll } = this.preface;
    if (this.line <= lastLine) return false;
    if (header && this.isHeader(bytes, header)) {
      this.onPassedOver?.('Rows that repeat the header', this.line);
      return false;
    }
    let hasDashes = false;
    let hasCells = false;
    for (let at = start; at < end; at++) {
      const byte = bytes[at];
      if (byte === syntax.delimiter) hasCells = true;
      else if (byte === MINUS) hasDashes = true;
      else if (quotesAll && byte === syntax.quote && bytes[at + 1] === byte && bytes[at + 2] !== byte) at++;
      else if (!isPadding(byte, NO_BYTE)) return true;
    }
    if (hasCells) this.onPassedOver?.('Rows of nothing but empty cells or dashes', this.line);
    // Several cells of dashes are a rule, but one alone may be a value.
    return hasDashes && !hasCells;
  }

  private isHeader(bytes: Buffer, header: Buffer): boolean {
    const { start, end } = this;
    const from = end - header.length;
    return (
      (from === start || equalsBytes(bytes, start, from, BYTE_ORDER_MARK)) &&
      equalsBytes(bytes, from, end, header)
    );
  }
}
