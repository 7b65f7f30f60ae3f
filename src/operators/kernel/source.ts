import { readFileSync } from 'node:fs';
import { isAbsolute, relative } from 'node:path';
import { fileURLToPath } from 'node:url';

/** A user's WGSL, and where it was written. */
export interface WgslSource {
  readonly text: string;
  /** The files that may hold the text, the likeliest first, each with the line that declares the kernel. */
  readonly places: readonly { readonly file: string; readonly line: number }[];
}

/** Both count from 1. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

const STACK_FRAME = /(?:\(|at (?:async )?)((?:file:\/\/)?[^()]+?):(\d+):\d+\)?$/;

/** `declaredBy` is the function that the user called. */
export function inlineSource(text: string, declaredBy: (...args: never[]) => unknown): WgslSource {
  const trace: { stack?: string } = {};
  Error.captureStackTrace(trace, declaredBy);
  const places = (trace.stack ?? '').split('\n').flatMap((frame) => {
    const [, where = '', line] = STACK_FRAME.exec(frame) ?? [];
    const file = where.startsWith('file:') ? fileURLToPath(where) : where;
    return isAbsolute(file) ? [{ file, line: Number(line) }] : [];
  });
  return { text, places };
}

export function fileSource(url: URL): WgslSource {
  return { text: readFileSync(url, 'utf8'), places: [{ file: fileURLToPath(url), line: 1 }] };
}

/** The same lines and columns, with comments blanked. */
export function withoutComments(text: string): string {
  return text.replace(/\/\/.*|\/\*[^]*?\*\//g, (comment) => comment.replace(/[^\r\n]/g, ' '));
}

export function positionAt(text: string, offset: number): Position {
  const lines = text.slice(0, offset).split('\n');
  return { line: lines.length, column: lines[lines.length - 1].length + 1 };
}

/** `FILE:LINE:COLUMN: message`, then the line with a caret under that column. */
export function pointAt(source: WgslSource, { line, column }: Position, message: string): string {
  const lines = source.text.split(/\r?\n/);
  const text = lines[line - 1];
  const found = locate(source, lines, line - 1);
  // The first line of a template starts in the middle of the file's.
  const indent = Math.max(found?.text.indexOf(text) ?? 0, 0);
  const caller = source.places.at(0);
  const where = found
    ? `${shorten(found.file)}:${found.line}:${column + indent}`
    : `${caller ? `${shorten(caller.file)}:${caller.line}, ` : ''}line ${line} of its WGSL`;
  const caret = `${text.slice(0, column - 1).replace(/[^\t]/g, ' ')}^`;
  return `${where}: ${message}\n${text}\n${caret}`;
}

/** Finds the WGSL in a file by where most lines agree. Not all do, since `${…}` changes some of them. */
function locate(
  { places }: WgslSource,
  wgsl: readonly string[],
  index: number,
): { file: string; line: number; text: string } | undefined {
  for (const { file, line: declaredAt } of places) {
    const lines = linesOf(file);
    const holds = (at: number, start: number): boolean =>
      start + at < lines.length && lines[start + at].includes(wgsl[at].trim());
    // A line such as a lone brace is no evidence, but is where a missing semicolon shows.
    const agrees = (at: number, start: number): boolean => /\w/.test(wgsl[at]) && holds(at, start);
    const candidates = [...lines.keys()]
      .filter((start) => holds(index, start) || lines.at(start + index)?.includes('${'))
      .map((start) => ({ start, agreeing: wgsl.filter((_, at) => agrees(at, start)).length }))
      .filter(({ agreeing }) => agreeing > 0);
    const distance = (start: number): number => Math.abs(start + 1 - declaredAt);
    const best = candidates.sort((a, b) => b.agreeing - a.agreeing || distance(a.start) - distance(b.start));
    if (best.length > 0) return { file, line: best[0].start + index + 1, text: lines[best[0].start + index] };
  }
  return undefined;
}

function linesOf(file: string): string[] {
  try {
    return readFileSync(file, 'utf8').split(/\r?\n/);
  } catch {
    // A bundle's sources need not exist; the error then gives the line within the WGSL.
    return [];
  }
}

function shorten(file: string): string {
  const path = relative(process.cwd(), file);
  return path.startsWith('..') ? file : path;
}
