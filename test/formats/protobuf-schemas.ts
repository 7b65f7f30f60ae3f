import { create, createFileRegistry, type DescField, type DescMessage } from '@bufbuild/protobuf';
import { reflect, type ReflectMessage } from '@bufbuild/protobuf/reflect';
import { FieldDescriptorProto_Type as Types, FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import { collection, plain, type DataType, type RowType } from '../../src/data/types.js';
import type { Random } from '../support/random.js';

/* Random schemas, each as a .proto file for GStream and as a descriptor for @bufbuild/protobuf, the oracle. */

const COLUMNS = {
  int32: ['int32', 'int64'],
  sint32: ['int32', 'int64'],
  sfixed32: ['int32'],
  uint32: ['int32', 'int64'],
  fixed32: ['int32', 'int64'],
  int64: ['int64'],
  sint64: ['int64'],
  sfixed64: ['int64'],
  uint64: ['int64', 'decimal'],
  fixed64: ['int64', 'decimal'],
  bool: ['boolean'],
  float: ['float32', 'float64'],
  double: ['float64'],
  string: ['string'],
  bytes: ['bytes'],
  enum: ['string', 'int32', 'int64'],
};
const KEYS = ['string', 'string', 'string', 'string', 'sint32', 'uint64', 'bool'];
const SYMBOLS = [0, 1, 7, 300, -5].map((number, at) => ({ name: `SYMBOL_${'X'.repeat(at)}`, number }));
const DEFAULTS = {
  bool: 'true',
  string: 'héllo',
  bytes: 'abcd',
  enum: 'SYMBOL_XX',
  float: '1.5',
  double: '-2.5',
};

export interface Generated {
  readonly text: string;
  readonly desc: DescMessage;
  readonly rowType: RowType;
}

/** A schema that `isPlain` has nothing that the GPU leaves to the host. The row lacks some of its fields. */
export function generateSchema(random: Random, isPlain: boolean): Generated {
  const pick = <T>(items: readonly T[]): T => items[random(items.length)];
  const syntax = pick(['proto2', 'proto3']);
  const messages = [];
  const texts: string[] = [];

  function addMessage(depth: number): { name: string; row: RowType } {
    const name = `M${messages.length}`;
    const message = { name, field: [], nestedType: [], oneofDecl: [] };
    messages.push(message);
    const [lines, oneofLines, fields, optionals] = [[], [], [], []];
    for (let left = 1 + random(7), number = 0; left > 0; left--) {
      number += pick([1, 1, 1, 14, 3000, 2 ** 25]);
      if (number >= 19_000 && number < 20_000) number += 1000;
      const shape = pick(['one', 'one', 'optional', 'oneof', 'oneof', 'repeated', 'repeated', 'map']);
      const isMany = shape === 'repeated' || shape === 'map';
      const inner = depth < 3 && random(4) === 0 && !(isPlain && isMany) ? addMessage(depth + 1) : undefined;
      const kind = inner ? 'message' : pick(Object.keys(COLUMNS));
      const typeName = inner?.name ?? (kind === 'enum' ? 'E' : undefined);
      const typed = { type: Types[kind.toUpperCase()], typeName: typeName && `.p.${typeName}` };
      const field = { name: `f_${number}`, number, label: isMany ? 3 : 1, ...typed };
      let [declared, option] = [`${syntax === 'proto2' ? 'optional ' : ''}${typeName ?? kind}`, ''];
      if (shape === 'map') {
        const key = isPlain ? 'string' : pick(KEYS);
        const parts = [
          { name: 'key', number: 1, label: 1, type: Types[key.toUpperCase()] },
          { name: 'value', number: 2, label: 1, ...typed },
        ];
        message.nestedType.push({ name: `F${number}Entry`, field: parts, options: { mapEntry: true } });
        Object.assign(field, { type: Types.MESSAGE, typeName: `.p.${name}.F${number}Entry` });
        declared = `map<${key}, ${typeName ?? kind}>`;
      } else if (shape === 'repeated') {
        declared = `repeated ${typeName ?? kind}`;
        if (!['message', 'string', 'bytes'].includes(kind) && random(2)) {
          field.options = { packed: syntax === 'proto2' };
          option = ` [packed = ${field.options.packed}]`;
        }
      } else if (shape === 'oneof') {
        field.oneofIndex = 0;
        declared = typeName ?? kind;
      } else if (shape === 'optional' && syntax === 'proto3') {
        optionals.push(Object.assign(field, { proto3Optional: true }));
        declared = `optional ${declared}`;
      } else if (shape === 'optional' && !inner) {
        field.defaultValue = DEFAULTS[kind] ?? (/^(u|fixed)/.test(kind) ? '42' : '-42');
        option = ` [default = ${kind === 'string' || kind === 'bytes' ? `"${field.defaultValue}"` : field.defaultValue}]`;
      }
      message.field.push(field);
      (shape === 'oneof' ? oneofLines : lines).push(`${declared} ${field.name} = ${number}${option};`);
      const column = inner ? undefined : pick(COLUMNS[kind]);
      const one =
        inner?.row ?? (column === 'decimal' ? { kind: column, precision: 20, scale: 0 } : plain(column));
      const type = isMany ? collection(shape === 'map' ? 'map' : 'array', { ...one, nullable: false }) : one;
      if (fields.length === 0 || random(5) > 0)
        fields.push({ name: field.name, type: { ...type, nullable: shape === 'oneof' || random(3) > 0 } });
    }
    if (oneofLines.length > 0) {
      message.oneofDecl.push({ name: 'choice' });
      lines.push(`oneof choice { ${oneofLines.join(' ')} }`);
    }
    for (const field of optionals) field.oneofIndex = message.oneofDecl.push({ name: `_${field.name}` }) - 1;
    texts.push(`message ${name} {\n  ${lines.join('\n  ')}\n}`);
    return { name, row: { kind: 'row', nullable: false, fields } };
  }

  const { row } = addMessage(0);
  const symbols = SYMBOLS.map(({ name, number }) => `${name} = ${number};`).join(' ');
  const enumType = [{ name: 'E', value: SYMBOLS }];
  const file = create(FileDescriptorProtoSchema, {
    name: 'p.proto',
    package: 'p',
    syntax,
    messageType: messages,
    enumType,
  });
  return {
    text: [`syntax = "${syntax}"; package p;`, `enum E { ${symbols} }`, ...texts].join('\n'),
    desc: createFileRegistry(file, () => undefined).getMessage('p.M0')!,
    rowType: row,
  };
}

export function generateMessage(desc: DescMessage, random: Random): ReflectMessage {
  const pick = <T>(items: readonly T[]): T => items[random(items.length)];
  const bits = () =>
    pick([0n, 1n, -1n, 127n, 128n, 2n ** 31n, 2n ** 63n, 2n ** 63n - 1n, BigInt(random(2 ** 30)) ** 2n]);
  const scalarOf = (type: number) => {
    const name = Types[type].toLowerCase();
    if (name === 'bool') return random(2) === 1;
    if (name === 'string') return pick(['', 'a', 'b', 'añb€😀', 'x'.repeat(random(300))]);
    if (name === 'bytes') return Uint8Array.from({ length: random(6) }, () => random(256));
    if (name === 'float' || name === 'double')
      return pick([0, -1.25, 2 ** -140, Infinity, NaN, random(1000) / 8]);
    const wrap = /^(u|fixed)/.test(name) ? BigInt.asUintN : BigInt.asIntN;
    return name.endsWith('64') ? wrap(64, bits()) : Number(wrap(32, bits()));
  };
  const valueOf = (field: DescField) =>
    field.message
      ? generateMessage(field.message, random)
      : field.enum
        ? pick(SYMBOLS).number
        : scalarOf(field.scalar!);
  const message = reflect(desc);
  for (const field of desc.fields) {
    if (random(3) === 0) continue;
    for (let left = random(5); left > 0; left--) {
      if (field.fieldKind === 'list') message.get(field).add(valueOf(field));
      else if (field.fieldKind === 'map') message.get(field).set(scalarOf(field.mapKey), valueOf(field));
      else message.set(field, valueOf(field));
    }
  }
  return message;
}

/** The columns that a message is, by the rules of presence. */
export function columnsIn(message: ReflectMessage, rowType: RowType) {
  const flat = ({ fields }: RowType, row) =>
    fields.flatMap(({ type }, at) => {
      const value = row && row[at];
      return type.kind === 'row'
        ? [...(type.nullable ? [value !== null] : []), ...flat(type, value)]
        : [value];
    });
  return flat(rowType, rowOf(message, rowType));
}

function rowOf(message: ReflectMessage, { fields }: RowType) {
  return fields.map(({ name, type }) => {
    const field = message.fields.find((one) => one.name === name)!;
    const value = message.get(field);
    if (type.kind === 'array') return [...value].map((one) => columnOf(field, type.element, one));
    if (type.kind === 'map')
      return new Map([...value].map(([key, one]) => [String(key), columnOf(field, type.element, one)]));
    const isImplicit = field.presence === 2 && !field.message && !field.oneof;
    return type.nullable && !isImplicit && !message.isSet(field) ? null : columnOf(field, type, value);
  });
}

function columnOf(field: DescField, type: DataType, value) {
  if (type.kind === 'row') return rowOf(value, type);
  if (type.kind === 'string' && field.enum) return field.enum.value[value].name;
  if (type.kind === 'bytes') return new Uint8Array(value);
  if (type.kind === 'int32') return value | 0;
  return type.kind === 'int64' ? BigInt.asIntN(64, BigInt(value)) : value;
}

/** Clears what the row lacks, at any depth. */
export function keepOnly(message: ReflectMessage, { fields }: RowType): ReflectMessage {
  for (const field of message.fields) {
    const type = fields.find(({ name }) => name === field.name)?.type;
    if (!type) message.clear(field);
    else if (type.kind === 'row' && message.isSet(field))
      keepOnly(message.get(field) as ReflectMessage, type);
    else if ((type.kind === 'array' || type.kind === 'map') && type.element.kind === 'row')
      for (const one of message.get(field).values()) keepOnly(one, type.element);
  }
  return message;
}
