import { CARRIAGE_RETURN, equalsBytes, LINE_FEED, MINUS, SPACE, TAB } from '../../scalars/text/ascii.js';
import type { ByteWriter } from '../../scalars/text/byte-writer.js';
import { refuseField } from '../refusal.js';
import { BYTE_ORDER_MARK } from '../text/encoding.js';
import { NO_BYTE, NULL_MARK, syntaxOf, type CsvSettings, type Syntax } from './options.js';
import { APOSTROPHE, isAtRisk } from './spreadsheet.js';

/** Writes cells so that the reader, and a spreadsheet, take them for what they were. */
export class CellWriter {
  readonly delimiter: number;
  private readonly syntax: Syntax;
  private readonly nullText: Buffer;
  /** By byte: 2 if a cell that holds it must be quoted, and 1 if quotes are only safer. */
  private readonly harm = new Uint8Array(256);

  constructor(private readonly settings: CsvSettings) {
    const { delimiter, quote, escape } = (this.syntax = syntaxOf(settings));
    const isSpaced = delimiter === NO_BYTE;
    this.delimiter = isSpaced ? SPACE : delimiter;
    this.nullText =
      settings.nullText === undefined && isSpaced ? NULL_MARK : Buffer.from(settings.nullText ?? '');
    // A spreadsheet may split at these whatever the delimiter is.
    for (const byte of [...Buffer.from(',;\t'), escape]) this.harm[byte] = 1;
    for (const byte of [this.delimiter, quote, LINE_FEED, CARRIAGE_RETURN, isSpaced ? TAB : NO_BYTE])
      this.harm[byte] = 2;
  }

  writeNull(out: ByteWriter): void {
    out.append(this.nullText);
  }

  /** Changes the cell that `out` holds from `start` on. `reserved` is a text that it must not be mistaken for. */
  finish(out: ByteWriter, start: number, name: string, isText: boolean, reserved?: Buffer): void {
    const { isFile = false, spreadsheetSafe = true, describeOption } = this.settings;
    const { bytes, length: end } = out;
    let harm = isText && this.couldBeMistaken(bytes, start, end, reserved) ? 1 : 0;
    for (let at = start; at < end; at++) harm |= this.harm[bytes[at]];
    const isGuarded = isText && isFile && spreadsheetSafe && isAtRisk(bytes, start, end);
    const { quote } = this.syntax;
    if (quote === NO_BYTE && harm > 1) {
      refuseField(
        name,
        `holds the delimiter or a line break, which ${describeOption('quote', false)} cannot write`,
      );
    }
    const isQuoted = quote !== NO_BYTE && (harm > 0 || (isGuarded && quote === APOSTROPHE));
    if (!isQuoted && !isGuarded) return;
    const text = Buffer.from(bytes.subarray(start, end));
    out.length = start;
    if (isQuoted) out.byte(quote);
    if (isGuarded) this.escape(out, APOSTROPHE, isQuoted);
    for (const byte of text) this.escape(out, byte, isQuoted);
    if (isQuoted) out.byte(quote);
  }

  private escape(out: ByteWriter, byte: number, isQuoted: boolean): void {
    const { quote, escape } = this.syntax;
    if (isQuoted && (byte === quote || byte === escape)) out.byte(escape === NO_BYTE ? quote : escape);
    out.byte(byte);
  }

  /**
   * Whether a reader could take the cell for null, padding, a line of dashes, a comment, a byte-order mark or the
   * header.
   */
  private couldBeMistaken(bytes: Buffer, start: number, end: number, reserved: Buffer | undefined): boolean {
    return (
      start === end ||
      bytes[start] <= SPACE ||
      equalsBytes(bytes, start, Math.min(end, start + BYTE_ORDER_MARK.length), BYTE_ORDER_MARK) ||
      bytes[end - 1] <= SPACE ||
      bytes[end - 1] === MINUS ||
      this.settings.comments?.includes(String.fromCharCode(bytes[start])) === true ||
      equalsBytes(bytes, start, end, this.nullText) ||
      equalsBytes(bytes, start, end, NULL_MARK) ||
      (reserved !== undefined && equalsBytes(bytes, start, end, reserved))
    );
  }
}
