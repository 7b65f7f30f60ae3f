const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],:]|[^"{}[\],:]+/g;
/** Characters that would move the cursor, or reorder the line. */
const CONTROL = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
const SHORT_ESCAPES: Readonly<Partial<Record<string, string>>> = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };

/** A field of a printed row, safe to show on a terminal. */
export interface Cell {
  readonly name: string;
  readonly text: string;
  readonly isNumber: boolean;
}

/** `JSON.parse` would round large numbers, and reorder fields whose names are numerals. */
export function cellsOf(object: string): Cell[] {
  const parts = [''];
  let depth = 0;
  for (const [token] of object.slice(1, -1).matchAll(JSON_TOKEN)) {
    if (token === '{' || token === '[') depth++;
    if (token === '}' || token === ']') depth--;
    if (depth === 0 && (token === ',' || token === ':')) parts.push('');
    else parts[parts.length - 1] += token;
  }
  return Array.from({ length: parts.length / 2 }, (_, index) => {
    const [name, value] = parts.slice(2 * index, 2 * index + 2);
    return { name: textOf(name), text: textOf(value), isNumber: /^[-\d]/.test(value) };
  });
}

function textOf(json: string): string {
  return printable(json.startsWith('"') ? (JSON.parse(json) as string) : json === 'null' ? 'NULL' : json);
}

/** Spells out the characters that a terminal would obey. */
export function printable(text: string): string {
  return text.replace(
    CONTROL,
    (control) => SHORT_ESCAPES[control] ?? `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}
