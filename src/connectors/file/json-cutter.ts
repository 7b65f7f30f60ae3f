import {
  BACKSLASH,
  CLOSE_BRACE,
  CLOSE_BRACKET,
  COMMA,
  OPEN_BRACE,
  OPEN_BRACKET,
  QUOTE,
  SPACE,
} from '../../scalars/text/ascii.js';
import { Cutter } from './cutter.js';
import { chooseLines, lineEndOf } from './line-cutter.js';

export const UNWRAP_REMEDY =
  "If the records are an array inside one object, take them out with `jq -c '.NAME[]'`.";

/** Finds values by their brackets, wherever lines end: those in a top-level array, or one after another. */
class JsonCutter extends Cutter {
  readonly sizeRemedy = UNWRAP_REMEDY;
  private isInArray = false;

  constructor(private readonly lineEnd: number) {
    super();
  }

  next(bytes: Buffer, isLast: boolean): boolean {
    for (; this.position < bytes.length; this.position++) {
      const byte = bytes[this.position];
      if (byte === this.lineEnd) this.nextLine++;
      else if (byte === (this.isInArray ? CLOSE_BRACKET : OPEN_BRACKET)) this.isInArray = !this.isInArray;
      else if (byte > SPACE && byte !== COMMA) return this.cutValue(bytes, isLast);
    }
    if (isLast && this.isInArray)
      this.problem = 'the file ends inside its JSON array. It may have been cut short.';
    return false;
  }

  private cutValue(bytes: Buffer, isLast: boolean): boolean {
    const { lineEnd, position } = this;
    let depth = 0;
    let lineEnds = 0;
    for (let at = position; at < bytes.length; at++) {
      const byte = bytes[at];
      const closes = byte === CLOSE_BRACE || byte === CLOSE_BRACKET;
      // A value that is not an object ends here, and is a bad record.
      if (depth === 0 && at > position && (closes || byte <= SPACE || byte === COMMA))
        return this.found(at, at, 0);
      if (byte === QUOTE) {
        for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) {
          if (bytes[at] === BACKSLASH) at++;
          if (bytes[at] !== lineEnd) continue;
          this.problem = `a JSON string is not closed on line ${this.nextLine + lineEnds}. Close it, and write a line break as \\n.`;
          return false;
        }
      } else if (byte === OPEN_BRACE || byte === OPEN_BRACKET) depth++;
      else if (closes && --depth <= 0) return this.found(at + 1, at + 1, lineEnds);
      else if (byte === lineEnd) lineEnds++;
    }
    if (isLast && depth === 0) return this.found(bytes.length, bytes.length, 0);
    if (isLast)
      this.problem = 'the JSON value that begins there is never closed. The file may have been cut short.';
    return false;
  }
}

function skipSpace(bytes: Buffer, at: number): number {
  while (at < bytes.length && bytes[at] <= SPACE) at++;
  return at;
}

/** Whether the text is JSON other than JSON Lines. Undefined if `head` is too short to tell. */
function spansLines(head: Buffer, lineEnd: number): boolean | undefined {
  const first = skipSpace(head, 0);
  const startsWith = (at: number, ...bytes: number[]): boolean | undefined => {
    const next = skipSpace(head, at);
    return next === head.length ? undefined : bytes.includes(head[next]);
  };
  if (head[first] === OPEN_BRACKET) return startsWith(first + 1, OPEN_BRACE, CLOSE_BRACKET);
  if (head[first] !== OPEN_BRACE) return first === head.length ? undefined : false;
  const stop = head.indexOf(lineEnd, first);
  const cutter = new JsonCutter(lineEnd);
  if (cutter.next(stop < 0 ? head : head.subarray(0, stop), false)) {
    const next = skipSpace(head, cutter.end);
    if (stop >= 0 && next > stop) return false;
    return startsWith(next, OPEN_BRACE, COMMA);
  }
  const next = stop < 0 ? head.length : skipSpace(head, stop);
  if (next === head.length) return undefined;
  // An object at the margin follows a first line that is merely bad.
  return head[next] !== OPEN_BRACE || head[next - 1] !== lineEnd;
}

/** JSON Lines are cut at line ends, so that a broken one is a bad record and no more. */
export function chooseJson(head: Buffer, isAll: boolean): Cutter | undefined {
  const lineEnd = lineEndOf(head, true) as number;
  const spans = spansLines(head, lineEnd);
  if (spans === undefined && !isAll) return undefined;
  return spans
    ? new JsonCutter(lineEnd)
    : chooseLines(head, true, { keepsBlanks: false, sizeRemedy: UNWRAP_REMEDY });
}
