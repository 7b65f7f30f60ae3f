import { describeType } from '../data/types.js';
import { loadWgsl, type Kernel } from '../gpu/kernel.js';
import { POWERS_OF_FIVE, TEXT_WGSL } from '../scalars/text/wgsl.js';
import { newWords } from '../scalars/text/words.js';
import { EPOCH_SCALES, LIKE_DATE_AND_TIME, LIKE_SECONDS } from './epoch.js';
import type { Projection, WantedField } from './projection.js';

/** One thread walks a record, so a longer one would hold up its whole batch. */
export const MAX_GPU_RECORD_BYTES = 65_536;
/** See collections.wgsl. */
const VARIANT_SHIFT = 20;
export const MAX_VARIANTS = 2 ** (32 - VARIANT_SHIFT);
export const NONE = 0xffffffff;

const DECODE_WGSL = loadWgsl(import.meta.url, 'decode.wgsl');
const COLLECTIONS_WGSL = loadWgsl(import.meta.url, 'collections.wgsl');
/** Those from `string` on are in the heap, and those from `array` on are collections. */
const KINDS = [
  'row',
  'boolean',
  'int32',
  'int64',
  'float32',
  'float64',
  'decimal',
  'timestamp',
  'string',
  'bytes',
  'array',
  'map',
] as const;
/** The words of a field's entry. `min` and `max` take four each. */
const FIELD_ENTRY = [
  'kind',
  'nullable',
  'scale',
  'plane',
  'words',
  'presence_plane',
  'parent',
  'end',
  'name_start',
  'name_length',
  'parts',
  'rule',
  'aliases',
];
/** What a time or a string must pass besides its type. With `floor`, a count has a unit and may have a fraction. */
const RULES = ['none', 'doubt_unit', 'floor', 'date'] as const;
const FIELD_ENTRY_WORDS = FIELD_ENTRY.length + 8;

const RANGES_WGSL = Object.entries({ LIKE_SECONDS, LIKE_DATE_AND_TIME }).flatMap(([name, range]) =>
  ['FROM', 'TO'].map(
    (end, at) => `const ${name}_${end} = vec4u(${newWords(BigInt(range[at])).join('u, ')}u);\n`,
  ),
);

const kernels = new Map<string, Kernel>();

function kernelOf(label: string, source: string, entryPoint: string): Kernel {
  const kernel = kernels.get(entryPoint + source) ?? { label, source, entryPoint };
  kernels.set(entryPoint + source, kernel);
  return kernel;
}

function ruleOf({ type, rules, doubtsUnit }: WantedField): number {
  if (type.holdsDate) return RULES.indexOf('date');
  if (doubtsUnit) return RULES.indexOf('doubt_unit');
  return RULES.indexOf(type.kind === 'timestamp' && rules.epoch ? 'floor' : 'none');
}

function scaleOf({ type, rules }: WantedField): number {
  if (type.kind === 'timestamp') return EPOCH_SCALES[rules.epoch ?? 'millis'];
  return type.kind === 'decimal' ? type.scale : 0;
}

/** What a format adds to decode.wgsl, and to collections.wgsl. */
export interface FormatWgsl {
  readonly records: string;
  readonly collections: string;
}

/** WGSL constants that number the names from 0, such as `KIND_ROW`. */
export function enumerate(prefix: string, names: readonly string[]): Record<string, number> {
  return Object.fromEntries(names.map((name, index) => [`${prefix}_${name}`.toUpperCase(), index]));
}

/**
 * A decoder for the GPU: tables generated from the schema, and the format's kernel that walks them. With the
 * schema in tables rather than in code, a wide row compiles as fast as a narrow one, and jobs share pipelines.
 */
export class GpuProgram {
  /** What precedes the records in the kernel's `input`. A format may append tables of its own. */
  readonly words: number[] = [...POWERS_OF_FIVE];
  /** The tables, for people. */
  readonly listing: string[] = [];
  /** Where the format's own tables begin. */
  formatTablesAt: number;
  /** The words of the heap that each record gets for itself. See `scratchAt` in decode.wgsl. */
  scratchWords = 0;
  readonly kernel: Kernel;
  /** Undefined unless an array or a map is wanted. */
  readonly collectionKernels: { readonly measure: Kernel; readonly fill: Kernel } | undefined;
  private readonly parts = new Map<WantedField, number>();
  /** Where the entries are of the fields whose unit of time is in doubt. Their rule changes after a warning. */
  private readonly doubters = new Map<WantedField, number>();
  private finished: Uint32Array | undefined;

  constructor(
    label: string,
    { fields }: Projection,
    constants: Record<string, number>,
    formatWgsl: FormatWgsl,
    isFramed = false,
  ) {
    this.reserve(fields.length * FIELD_ENTRY_WORDS);
    for (const field of fields) this.addField(field, fields);
    this.formatTablesAt = this.words.length;
    const declarations = Object.entries({
      NONE,
      MAX_RECORD_BYTES: MAX_GPU_RECORD_BYTES,
      IS_FRAMED: Number(isFramed),
      VARIANT_SHIFT,
      FIELDS_AT: POWERS_OF_FIVE.length,
      FIELD_ENTRY_WORDS,
      ...enumerate('field', [...FIELD_ENTRY, 'min']),
      FIELD_MAX: FIELD_ENTRY.length + 4,
      ...enumerate('kind', KINDS),
      ...enumerate('rule', RULES),
      ...constants,
    }).map(([name, value]) => `const ${name} = ${value}u;\n`);
    const source = [
      [...declarations, ...RANGES_WGSL].join(''),
      DECODE_WGSL,
      formatWgsl.records,
      TEXT_WGSL,
    ].join('\n');
    this.kernel = kernelOf(label, source, 'main');
    if (this.parts.size === 0) return;
    const extended = [source, COLLECTIONS_WGSL, formatWgsl.collections].join('\n');
    this.collectionKernels = {
      measure: kernelOf(label, extended, 'measure'),
      fill: kernelOf(label, extended, 'fill'),
    };
  }

  get wgsl(): string {
    const { source } = this.collectionKernels?.fill ?? this.kernel;
    const title = `${this.kernel.label}: these tables are generated from the schema, and head \`input\`.`;
    return `${[title, ...this.listing].map((line) => `// ${line}\n`).join('')}\n${source}`;
  }

  /** `words` as a batch must have them now. None may be added after the first call. */
  tables(): Uint32Array {
    const tables = (this.finished ??= Uint32Array.from(this.words));
    for (const [field, at] of this.doubters) tables[at + FIELD_ENTRY.indexOf('rule')] = ruleOf(field);
    return tables;
  }

  fieldAt(field: WantedField): number {
    return POWERS_OF_FIVE.length + field.index * FIELD_ENTRY_WORDS;
  }

  /** Gives a collection's key or element the word that the format's `readPart` needs. */
  setPartWord(part: WantedField, word: number): void {
    const at = this.parts.get(part);
    if (at === undefined) throw new Error(`"${part.path}" is not part of a collection.`);
    this.words[at + 1] = word;
  }

  /** Ends a program for framed records: where each schema's tables are, by id. Others go to the host. */
  listSchemas(tables: ReadonlyMap<number, number>): void {
    this.formatTablesAt = this.append([tables.size, ...[...tables].sort(([a], [b]) => a - b).flat()]);
  }

  /** Returns where the words begin. */
  append(words: readonly number[]): number {
    const at = this.reserve(words.length);
    this.set(at, words);
    return at;
  }

  /** Returns where the new words begin. */
  reserve(count: number): number {
    for (let word = 0; word < count; word++) this.words.push(0);
    return this.words.length - count;
  }

  set(at: number, words: readonly number[]): void {
    words.forEach((word, index) => (this.words[at + index] = word));
  }

  /** Returns the text's byte offset and length. */
  addText(text: Uint8Array): [number, number] {
    const at = this.reserve(Math.ceil(text.length / 4));
    text.forEach((byte, index) => (this.words[at + (index >> 2)] |= byte << (8 * (index & 3))));
    return [4 * at, text.length];
  }

  private addField(field: WantedField, fields: readonly WantedField[]): void {
    const { type, index, plane, path, entry } = field;
    const parent = fields.find(({ children }) => children.includes(field))?.index ?? NONE;
    this.setEntry(this.fieldAt(field), field, parent, entry ? this.addParts(entry.fields[0].children) : NONE);
    const target = type.kind === 'row' ? 'row' : `${describeType(type)} into plane ${plane}`;
    if (parent !== NONE) this.listing.push(`field ${index}: ${JSON.stringify(path)}, ${target}`);
  }

  /** See `Part` in collections.wgsl. */
  private addParts(parts: readonly WantedField[]): number {
    const first = this.reserve(2 * parts.length);
    parts.forEach((part, index) => {
      const at = this.reserve(FIELD_ENTRY_WORDS);
      this.setEntry(at, part, NONE, NONE);
      this.words[first + 2 * index] = at;
      this.parts.set(part, first + 2 * index);
    });
    return first;
  }

  private setEntry(at: number, field: WantedField, parent: number, partsAt: number): void {
    const { type, plane, words, presencePlane } = field;
    if (field.doubtsUnit) this.doubters.set(field, at);
    const aliases = type.aliases?.flatMap((alias) => this.addText(Buffer.from(alias)));
    this.set(at, [
      KINDS.indexOf(type.kind),
      Number(type.nullable),
      scaleOf(field),
      plane,
      words,
      presencePlane,
      parent,
      field.end,
      ...this.addText(Buffer.from(field.name)),
      partsAt,
      ruleOf(field),
      aliases ? this.append([aliases.length / 2, ...aliases]) : NONE,
      ...field.min,
      ...field.max,
    ]);
  }
}
