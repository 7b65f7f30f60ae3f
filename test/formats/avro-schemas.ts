import type { Random } from '../support/random.js';

/** A schema's JSON. */
type Schema = ReturnType<typeof JSON.parse>;

const SCALARS = ['boolean', 'int', 'long', 'float', 'double', 'string', 'bytes'];
/** What a writer may have had in place of the reader's type. */
const DEMOTIONS: Record<string, string[]> = {
  long: ['int'],
  float: ['int'],
  double: ['int', 'long', 'float'],
};
const DEFAULTS = {
  boolean: true,
  int: -7,
  long: 2 ** 40,
  float: 0.5,
  double: -1e100,
  string: 'é',
  bytes: 'ÿ\0',
};

/** Seeded readers' schemas, and older and newer writers' schemas that resolve against them by Avro's rules. */
export class SchemaMaker {
  /** How often each kind of change was made. */
  readonly changes = { dropped: 0, added: 0, renamed: 0, promoted: 0, union: 0, symbols: 0 };
  private names = 0;

  constructor(private readonly random: Random) {}

  record(depth = 2): Schema {
    const fields = Array.from({ length: 1 + this.random(6) }, () => {
      const [name, type] = [this.name(), this.type(depth)];
      return { name, type, aliases: [`old_${name}`], default: defaultOf(type) };
    });
    return { type: 'record', name: this.name(), namespace: 'test', fields };
  }

  writerFor(reader: Schema): Schema {
    if (typeof reader === 'string')
      return DEMOTIONS[reader] && this.changing('promoted') ? this.pick(DEMOTIONS[reader]) : reader;
    if (Array.isArray(reader)) {
      const value = this.writerFor(reader.find((branch) => branch !== 'null'));
      if (!this.changing('union')) return reader.map((branch) => (branch === 'null' ? branch : value));
      return this.pick([value, [value, 'null'], ['null', value]]);
    }
    switch (reader.type) {
      case 'record':
        return { ...reader, fields: this.shuffled(this.writtenFields(reader.fields)) };
      case 'array':
        return { ...reader, items: this.writerFor(reader.items) };
      case 'map':
        return { ...reader, values: this.writerFor(reader.values) };
      case 'enum':
        return this.changing('symbols')
          ? { ...reader, symbols: this.shuffled([...reader.symbols, 'NEW']) }
          : reader;
      default:
        return reader;
    }
  }

  private writtenFields(fields: Schema[]): Schema[] {
    const kept = fields.filter(() => !this.changing('dropped'));
    const own = kept.map(({ name, aliases, type }) => ({
      name: this.changing('renamed') ? aliases[0] : name,
      type: this.writerFor(type),
    }));
    const isAdding = this.changing('added') || own.length === 0;
    return isAdding ? [...own, { name: this.name(), type: this.type(1) }] : own;
  }

  private type(depth: number): Schema {
    const type = this.value(depth);
    return this.pick([type, type, ['null', type], [type, 'null']]);
  }

  private value(depth: number): Schema {
    switch (this.random(depth > 0 ? 9 : 6)) {
      case 0:
        return { type: 'enum', name: this.name(), symbols: ['A', 'BB', 'OTHER'], default: 'OTHER' };
      case 1:
        return { type: 'fixed', name: this.name(), size: 1 + this.random(5) };
      case 6:
        return this.record(depth - 1);
      case 7:
        return { type: 'array', items: this.type(depth - 1) };
      case 8:
        return { type: 'map', values: this.type(depth - 1) };
      default:
        return this.pick(SCALARS);
    }
  }

  private changing(kind: keyof SchemaMaker['changes']): boolean {
    const isChanging = this.random(4) === 0;
    this.changes[kind] += Number(isChanging);
    return isChanging;
  }

  private name(): string {
    return `n${this.names++}`;
  }

  private pick<T>(choices: readonly T[]): T {
    return choices[this.random(choices.length)];
  }

  private shuffled<T>(items: readonly T[]): T[] {
    const keyed = items.map((item) => ({ item, key: this.random(1000) }));
    return keyed.sort((a, b) => a.key - b.key).map(({ item }) => item);
  }
}

function defaultOf(type: Schema): unknown {
  if (typeof type === 'string') return type === 'null' ? null : DEFAULTS[type];
  if (Array.isArray(type)) return defaultOf(type[0]);
  switch (type.type) {
    case 'record':
      return Object.fromEntries(type.fields.map((field: Schema) => [field.name, defaultOf(field.type)]));
    case 'array':
      return [defaultOf(type.items), defaultOf(type.items)];
    case 'map':
      return { k: defaultOf(type.values) };
    default:
      return type.type === 'enum' ? 'BB' : 'x'.repeat(type.size);
  }
}

export function recordOf(fields: Record<string, unknown>, name = 'Test') {
  return { type: 'record', name, fields: Object.entries(fields).map(([name, type]) => ({ name, type })) };
}
