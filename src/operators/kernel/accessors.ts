import type { DataType } from '../../data/types.js';
import type { Port } from './spec.js';

/** How a value's one or two words, in a `vec2u`, become what the user's WGSL sees, and back. */
interface Coding {
  readonly wgsl: string;
  readonly words: number;
  decode(words: string): string;
  /** Of `value`, in the result `result`. */
  readonly encoded: string;
}

function narrow(wgsl: string, decode: (word: string) => string, encoded: string): Coding {
  return { wgsl, words: 1, decode, encoded };
}

function wide(encoded: string): Coding {
  return { wgsl: 'vec2u', words: 2, decode: (words) => `vec2u(${words})`, encoded };
}

const CODINGS: Partial<Record<DataType['kind'], Coding>> = {
  boolean: narrow('bool', (word) => `${word} != 0u`, 'vec2u(u32(value), 0u)'),
  int32: narrow('i32', (word) => `bitcast<i32>(${word})`, 'vec2u(bitcast<u32>(value), 0u)'),
  float32: narrow('f32', (word) => `bitcast<f32>(${word})`, 'gs_float32_words(value)'),
  int64: wide('value'),
  float64: wide('gs_float64_words(value)'),
  timestamp: wide('gs_timestamp_words(value, result)'),
};

export function isSupported(type: DataType): boolean {
  if (type.kind === 'string' || type.kind === 'bytes') return true;
  return (type.kind === 'array' ? type.element : type).kind in CODINGS;
}

function codingOf(type: DataType): Coding {
  return CODINGS[(type.kind === 'array' ? type.element : type).kind] as Coding;
}

function eachWord({ words }: Coding, write: (word: number) => string): string[] {
  return Array.from({ length: words }, (_, word) => write(word));
}

function getter(signature: string, type: string, value: string): string {
  return procedure(`${signature} -> ${type}`, [`return ${value};`]);
}

export function procedure(signature: string, body: readonly string[]): string {
  return `fn ${signature} {\n${body.map((line) => `  ${line}\n`).join('')}}`;
}

export function inputAccessors({ name, type }: Port, column: number): string[] {
  const at = `${column}u, row`;
  const isNull = getter(`in_${name}_is_null(row: u32)`, 'bool', `gs_is_null(${at})`);
  const indexed = 'row: u32, index: u32';
  if (type.kind === 'string' || type.kind === 'bytes') {
    return [
      isNull,
      getter(`in_${name}_length(row: u32)`, 'u32', `gs_load(${column}u, 1u, row)`),
      getter(`in_${name}(${indexed})`, 'u32', `gs_in_byte(${at}, index)`),
      getter(`in_${name}_four_bytes(${indexed})`, 'u32', `gs_in_four_bytes(${at}, index)`),
    ];
  }
  const coding = codingOf(type);
  const decoded = (load: (word: number) => string): string =>
    coding.decode(eachWord(coding, load).join(', '));
  if (type.kind !== 'array') {
    const value = decoded((word) => `gs_load(${column}u, ${word}u, row)`);
    return [isNull, getter(`in_${name}(row: u32)`, coding.wgsl, value)];
  }
  const cell = `${at}, ${coding.words + 1}u`;
  const element = (word: number): string => `gs_in_element(${cell}, index, ${word}u)`;
  return [
    isNull,
    getter(`in_${name}_length(row: u32)`, 'u32', `gs_in_count(${cell})`),
    getter(`in_${name}(${indexed})`, coding.wgsl, decoded(element)),
    getter(`in_${name}_element_is_null(${indexed})`, 'bool', `${element(coding.words)} == 0u`),
  ];
}

/** `plane` is the column's first. What is never set stays zero, empty or null. */
export function outputAccessors(port: Port, plane: number): string[] {
  const { name, type } = port;
  const at = `${plane}u, result`;
  const indexed = 'result: u32, index: u32';
  if (type.kind === 'string' || type.kind === 'bytes') {
    return [
      ...resizers(port, plane, 0),
      procedure(`set_${name}(${indexed}, value: u32)`, [`gs_set_byte(${at}, index, value);`]),
      getter(`out_${name}(${indexed})`, 'u32', `gs_out_byte(${at}, index)`),
    ];
  }
  const coding = codingOf(type);
  const { wgsl, words, encoded } = coding;
  const isArray = type.kind === 'array';
  const cell = `${at}, ${words + 1}u, index`;
  const store = (word: number, value: string): string =>
    isArray
      ? `gs_set_element(${cell}, ${word}u, ${value});`
      : `gs_store(${plane + word}u, result, ${value});`;
  const load = (word: number): string =>
    isArray ? `gs_out_element(${cell}, ${word}u)` : `gs_stored(${plane + word}u, result)`;
  const parameters = isArray ? indexed : 'result: u32';
  return [
    ...(isArray ? resizers(port, plane, words + 1) : []),
    procedure(`set_${name}(${parameters}, value: ${wgsl})`, [
      `let words = ${encoded};`,
      ...eachWord(coding, (word) => store(word, `words[${word}]`)),
      ...((isArray ? type.element : type).nullable ? [store(words, '1u')] : []),
    ]),
    getter(`out_${name}(${parameters})`, wgsl, coding.decode(eachWord(coding, load).join(', '))),
  ];
}

/** `cell` is the words of an element with its presence, or 0 for bytes. */
function resizers({ name, type }: Port, plane: number, cell: number): string[] {
  const reserve = [
    `gs_resize(${plane}u, result, count, ${cell}u);`,
    ...(type.nullable ? [`gs_store(${plane + 2}u, result, 1u);`] : []),
  ];
  const fill = (first: string, step: string): string[] =>
    type.kind === 'array' && !type.element.nullable
      ? [`gs_mark_present(${plane}u, result, ${cell}u, ${first}, ${step});`]
      : [];
  return [
    procedure(`resize_${name}(result: u32, count: u32)`, [...reserve, ...fill('0u', '1u')]),
    procedure(`resize_${name}_together(result: u32, count: u32)`, [
      // Other threads may still be at the elements of the earlier length.
      'storageBarrier();',
      'if (gs_thread == 0u) {',
      ...reserve.map((line) => `  ${line}`),
      '}',
      'storageBarrier();',
      'workgroupBarrier();',
      ...fill('gs_thread', 'gs_threads'),
    ]),
  ];
}
