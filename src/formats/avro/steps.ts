import { describeType, type DataType } from '../../data/types.js';
import type { Projection, WantedField } from '../projection.js';
import { timeUnitOf } from './logical-types.js';
import { branchesOf, corresponds, describeAvro, type AvroField, type AvroType } from './schema.js';

/**
 * The kinds from `int` on begin with a variable-length integer. A `count` is a time with no unit, and `text` spells
 * out the value that its child would skip.
 */
export const STEP_KINDS = [
  'nothing',
  'refuse',
  'record',
  'default',
  'text',
  'boolean',
  'float',
  'double',
  'fixed',
  'uuid',
  'int',
  'days',
  'long',
  'count',
  'seconds',
  'micros',
  'nanos',
  'bytes',
  'time',
  'enum',
  'union',
  'blocks',
] as const;

/** How to read or skip one value of the writer's schema. The host and the GPU follow the same steps. */
export interface Step {
  kind: (typeof STEP_KINDS)[number];
  /** Where the value goes; undefined to skip it. */
  readonly field?: WantedField;
  /** For messages. Undefined inside a skipped value, whose steps may be shared and may form a cycle. */
  readonly path?: string;
  /** A record's fields, a union's branches, a block's item unless that takes no bytes, or what reads a default. */
  readonly children: Step[];
  /** The bytes of a `fixed`, the symbols of an `enum`. */
  readonly size: number;
  /** What each symbol is read as; undefined for one that the reader's schema has no place for. */
  readonly symbols: readonly (Uint8Array | undefined)[];
  /** The power of ten that takes a decimal to its field's scale. */
  readonly rescale: number;
  /** Of a `default`: its child reads these in place of the record's. */
  readonly bytes?: Buffer;
  /** Of a `text`: what it spells out. */
  readonly written?: AvroType;
  /** Why a `refuse` step makes its record a bad one. */
  readonly problem?: string;
  /**
   * Set if no record could ever supply a wanted field at or below this step. It is the message for the job's author.
   */
  readonly mistake?: string;
  /**
   * Of a wanted array or map: how to read an element, or a key and a value. Otherwise the step is a `record` of
   * the one that skips the collection, which is what the GPU's first pass follows.
   */
  readonly parts?: readonly Step[];
}

const PROMOTIONS: Partial<Record<AvroType['kind'], readonly DataType['kind'][]>> = {
  int: ['int64', 'float32', 'float64'],
  long: ['float32', 'float64'],
  float: ['float64'],
  string: ['bytes'],
  bytes: ['string'],
};

/** Resolves the wanted fields against the writer's schema. The reader's adds defaults, aliases and symbols. */
export function planSteps(writer: AvroType, root: WantedField, reader?: AvroType): Step {
  return new Planner().read(writer, root, reader);
}

export function planSkip(writer: AvroType): Step {
  return new Planner().skip(writer);
}

class Planner {
  private readonly skips = new Map<AvroType, Step>();

  read(writer: AvroType, field: WantedField, reader: AvroType | undefined): Step {
    const { path, type } = field;
    const branches = branchesOf(writer);
    // No other type holds each of several scalars.
    const isMixed = type.kind === 'string' && branches.filter(({ kind }) => kind !== 'null').length > 1;
    const steps = branches.map((branch) =>
      isMixed && needsSpelling(branch)
        ? { ...stepOf('text', [this.skip(branch)]), field, path, written: branch }
        : this.readBranch(branch, field, counterpartOf(branch, reader)),
    );
    const isAlwaysNull = branches.every((branch) => branch.kind === 'null');
    const isReadable = isAlwaysNull
      ? type.nullable
      : steps.some(({ field, mistake }) => field !== undefined && mistake === undefined);
    const what = path === '' ? 'The value' : `The field "${path}"`;
    const mistake = isReadable
      ? undefined
      : (firstMistake(steps) ??
        `${what} is ${describeAvro(writer)} in the Avro schema, which cannot be read as ${describeType(type)}. Change its type in the row.`);
    return { ...(writer.kind === 'union' ? { ...stepOf('union', steps), path } : steps[0]), mistake };
  }

  private readBranch(writer: AvroType, field: WantedField, reader: AvroType | undefined): Step {
    const { path, type, entry } = field;
    if (writer.kind === 'null')
      return type.nullable ? stepOf('nothing') : refusal(path, 'is null, but is not nullable');
    if (!canRead(writer, type))
      return refusal(path, `holds ${describeAvro(writer)}, which cannot be read as ${describeType(type)}`);
    if (writer.kind === 'record') {
      const children = this.readFields(writer, field, reader);
      return { ...stepOf('record', children), field, path, mistake: firstMistake(children) };
    }
    if (entry) return this.readCollection(writer, field, entry, reader);
    const step = this.skip(writer);
    return {
      ...step,
      kind: conversionOf(writer, field) ?? step.kind,
      field,
      path,
      symbols: symbolsOf(writer, reader),
      rescale: type.kind === 'decimal' ? type.scale - writer.scale : 0,
    };
  }

  private readCollection(
    writer: AvroType,
    field: WantedField,
    entry: Projection,
    reader: AvroType | undefined,
  ): Step {
    const [item] = writer.members;
    const [first, second] = entry.fields[0].children;
    if (writer.kind === 'array' && !isWork(this.skip(item))) {
      return refusal(
        field.path,
        'has items that take no bytes',
        `The items "${first.path}" take no bytes in the Avro schema, so nothing would bound their number. Leave the array out of the row.`,
      );
    }
    const keys = writer.kind === 'map' ? [{ ...stepOf('bytes'), field: first, path: first.path }] : [];
    const parts = [...keys, this.read(item, writer.kind === 'map' ? second : first, reader?.members[0])];
    const skipped = stepOf('record', [this.skip(writer)]);
    return { ...skipped, field, path: field.path, parts, mistake: firstMistake(parts) };
  }

  private readFields(writer: AvroType, row: WantedField, reader: AvroType | undefined): Step[] {
    const written = new Map(writer.fields.map((field) => [field.name, field]));
    const declared = new Map(reader?.fields.map((field) => [field.name, field]));
    const reads = new Map<AvroField, Step>();
    const absent: Step[] = [];
    const byAlias = (aliases: readonly string[] = []): AvroField | undefined =>
      writer.fields.find((it) => aliases.includes(it.name) && !declared.has(it.name) && !reads.has(it));
    for (const wanted of row.children) {
      const own = declared.get(wanted.name);
      const source = written.get(wanted.name) ?? byAlias(own?.aliases);
      if (source) reads.set(source, this.read(source.type, wanted, own?.type));
      else absent.push(this.readAbsent(wanted, own));
    }
    const present = writer.fields.map((field) => {
      const path = row.path === '' ? field.name : `${row.path}.${field.name}`;
      return reads.get(field) ?? { ...this.skip(field.type), path };
    });
    return [...absent, ...present].filter(isWork);
  }

  private readAbsent(wanted: WantedField, own: AvroField | undefined): Step {
    const { path, type } = wanted;
    if (own?.encodeDefault) {
      const child = this.read(own.type, wanted, own.type);
      return { ...stepOf('default', [child]), path, bytes: own.encodeDefault(), mistake: child.mistake };
    }
    if (type.nullable) {
      wanted.rules.warn?.(
        `The field "${path}" is null in records whose Avro schema has no field of that name.`,
      );
      return stepOf('nothing');
    }
    return refusal(
      path,
      "is not in the writer's schema, and is neither nullable nor given a default",
      `The Avro schema has no field "${path}". Correct the name in the row, or make it nullable.`,
    );
  }

  skip(writer: AvroType): Step {
    const known = this.skips.get(writer);
    if (known) return known;
    const { kind, size, symbols, fields, members } = writer;
    const step = { ...stepOf(stepKindOf(kind)), size: kind === 'enum' ? symbols.length : size };
    this.skips.set(writer, step);
    const inner = [...fields.map((field) => field.type), ...members].map((type) => this.skip(type));
    if (kind === 'union') step.children.push(...inner);
    else if (kind === 'map') step.children.push(stepOf('record', [stepOf('bytes'), ...inner]));
    else step.children.push(...inner.filter(isWork));
    if (kind === 'record' && step.children.length === 0) step.kind = 'nothing';
    return step;
  }
}

function stepOf(kind: Step['kind'], children: Step[] = []): Step {
  return {
    kind,
    field: undefined,
    path: undefined,
    children,
    size: 0,
    symbols: [],
    problem: undefined,
    parts: undefined,
    rescale: 0,
    bytes: undefined,
    written: undefined,
    mistake: undefined,
  };
}

function refusal(path: string, problem: string, mistake?: string): Step {
  return { ...stepOf('refuse'), path, problem, mistake };
}

function firstMistake(steps: readonly Step[]): string | undefined {
  return steps.find((step) => step.mistake !== undefined)?.mistake;
}

/** The reader's branch that stands for the writer's. */
function counterpartOf({ kind, name }: AvroType, reader: AvroType | undefined): AvroType | undefined {
  const alike = reader ? branchesOf(reader).filter((branch) => branch.kind === kind) : [];
  return alike.find((branch) => branch.name === name) ?? alike.at(0);
}

function symbolsOf(writer: AvroType, reader: AvroType = writer): Step['symbols'] {
  const known = new Set(reader.symbols);
  return writer.symbols.map((written) => {
    const symbol = known.has(written) ? written : reader.defaultSymbol;
    return symbol === undefined ? undefined : Buffer.from(symbol);
  });
}

/** The step that turns a value into one of another form, if it needs one. */
function conversionOf(writer: AvroType, { type, rules }: WantedField): Step['kind'] | undefined {
  if (writer.kind === 'fixed' && type.kind === 'string') return 'uuid';
  const unit = type.kind === 'timestamp' ? (timeUnitOf(writer) ?? rules.epoch ?? 'count') : undefined;
  return unit === 'millis' ? undefined : unit === 'text' ? 'time' : unit;
}

function needsSpelling({ kind, logicalType }: AvroType): boolean {
  return logicalType === 'decimal' || ['boolean', 'int', 'long', 'float', 'double'].includes(kind);
}

function stepKindOf(kind: AvroType['kind']): Step['kind'] {
  if (kind === 'array' || kind === 'map') return 'blocks';
  return kind === 'null' ? 'nothing' : kind === 'string' ? 'bytes' : kind;
}

/** Steps that read no bytes are dropped, so that a record's length bounds the work on it. */
function isWork({ kind, size, field }: Step): boolean {
  return kind !== 'nothing' && (kind !== 'fixed' || size > 0 || field !== undefined);
}

function canRead(writer: AvroType, type: DataType): boolean {
  if (corresponds(writer, type)) return true;
  return writer.logicalType !== 'decimal' && (PROMOTIONS[writer.kind]?.includes(type.kind) ?? false);
}
