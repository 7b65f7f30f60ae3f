import protobuf, { type Enum, type Field, type IParserResult, type Root, type Type } from 'protobufjs';
import { GStreamError, messageOf } from '../../data/errors.js';
import { addBuiltIn } from './built-in-files.js';
import {
  integerFormOf,
  type ProtoEnum,
  type ProtoField,
  type ProtoMessage,
  type ProtoType,
  type ScalarName,
} from './types.js';

export interface ProtoSchema {
  readonly packageName: string;
  /** Those at the top of the main file, in order. */
  readonly messages: readonly ProtoMessage[];
}

/** What protobufjs works out but does not declare. Only a file's outermost types have an edition. */
interface Resolved {
  readonly _edition?: string;
  readonly _features: { readonly enum_type?: string };
}

const NO_BYTES = Buffer.alloc(0);

/** Adds a file's types to `root`. A mistake in it is INVALID_JOB. */
export function parseFile(text: string, what: string, root: Root = new protobuf.Root()): IParserResult {
  try {
    return protobuf.parse(text, root, { keepCase: true });
  } catch (cause) {
    throw new GStreamError('INVALID_JOB', `${what} is not a valid .proto file: ${messageOf(cause)}.`, {
      cause,
    });
  }
}

export function importsOf({ imports = [], weakImports = [] }: IParserResult): string[] {
  return [...imports, ...weakImports];
}

/**
 * `references` are the texts of the files that it imports, at any depth. An import that is `missing` matters only
 * if a type comes from it: many hold nothing but options.
 */
export function parseProto(
  text: string,
  references: readonly string[] = [],
  missing: readonly string[] = [],
): ProtoSchema {
  const root = new protobuf.Root();
  const main = parseFile(text, 'The schema', root);
  const packageName = main.package ?? '';
  const own = messagesIn(packageName === '' ? root : root.define(packageName));
  const imported = [...new Set(references)].map((one) => parseFile(one, 'An import of the schema', root));
  try {
    for (const name of new Set([main, ...imported].flatMap(importsOf))) addBuiltIn(root, name);
    root.resolveAll();
  } catch (cause) {
    const hint = missing.length > 0 ? ` These imports were not found: ${missing.join(', ')}.` : '';
    throw new GStreamError('INVALID_JOB', `The Protobuf schema is incomplete: ${messageOf(cause)}.${hint}`, {
      cause,
    });
  }
  const converter = new Converter();
  return { packageName, messages: own.map((type) => converter.messageOf(type)) };
}

/** Every message of the main file, with its place among its siblings at each depth. */
function indexedMessages(
  messages: readonly ProtoMessage[],
  outer: readonly number[] = [],
): { message: ProtoMessage; indexes: number[] }[] {
  return messages.flatMap((message, index) => {
    const indexes = [...outer, index];
    return [{ message, indexes }, ...indexedMessages(message.nested, indexes)];
  });
}

/** `name` may have the package before it or not, or be a Java class such as `com.example.Outer$Order`. */
export function findMessage(
  { packageName, messages }: ProtoSchema,
  name: string | undefined,
): { message: ProtoMessage; indexes: number[] } {
  const all = indexedMessages(messages);
  if (name === undefined && messages.length === 1) return all[0];
  const localName = ({ message }: (typeof all)[number]): string =>
    message.name.slice(packageName === '' ? 0 : packageName.length + 1);
  const asked = `.${name?.replaceAll('$', '.')}`;
  const found = all
    .filter((one) => name !== undefined && asked.endsWith(`.${localName(one)}`))
    .sort((a, b) => b.indexes.length - a.indexes.length)
    .at(0);
  if (found) return found;
  const problem = name === undefined ? 'has several messages' : `has no message "${name}"`;
  const choice = `Name one of these with the option message, in SQL 'message-class-name', or for peek --message: ${all.map(localName).join(', ')}.`;
  throw new GStreamError(
    'INVALID_JOB',
    all.length === 0 ? 'The Protobuf schema has no message.' : `The Protobuf schema ${problem}. ${choice}`,
  );
}

/** A registry spells out the maps of a schema that came from a generated class. */
function isMapEntry(type: Type): boolean {
  const fields = type.fieldsArray.map(({ name, id, repeated }) => `${name} ${repeated ? 'repeated' : id}`);
  return (
    type.getOption('map_entry') === true &&
    fields.sort().join() === 'key 1,value 2' &&
    Object.hasOwn(protobuf.types.mapKey, type.fields.key.type)
  );
}

function isGroup(type: Type | Enum): boolean {
  return 'group' in type && type.group === true;
}

function messagesIn({ nestedArray }: protobuf.NamespaceBase): Type[] {
  return nestedArray.filter((type): type is Type => type instanceof protobuf.Type && !isGroup(type));
}

/** Turns protobufjs's types into ours, each once, as they may form cycles. */
class Converter {
  private readonly messages = new Map<Type, ProtoMessage>();

  messageOf(type: Type): ProtoMessage {
    const known = this.messages.get(type);
    if (known) return known;
    const [fields, nested]: [ProtoField[], ProtoMessage[]] = [[], []];
    let outermost = type;
    while (outermost.parent instanceof protobuf.Type) outermost = outermost.parent;
    const message: ProtoMessage = {
      kind: 'message',
      name: type.fullName.slice(1),
      fields,
      isMapEntry: isMapEntry(type),
      isProto3: (outermost as unknown as Resolved)._edition === 'proto3',
      nested,
    };
    this.messages.set(type, message);
    for (const field of type.fieldsArray) if (!field.declaringField) fields.push(this.fieldOf(field));
    fields.sort((a, b) => a.number - b.number);
    for (const inner of messagesIn(type)) nested.push(this.messageOf(inner));
    return message;
  }

  private fieldOf(field: Field): ProtoField {
    const { resolvedType, id: number } = field;
    const name =
      resolvedType && isGroup(resolvedType) ? field.name.toLowerCase() : (field.protoName ?? field.name);
    const type: ProtoType = !resolvedType
      ? { kind: field.type as ScalarName }
      : resolvedType instanceof protobuf.Type
        ? this.messageOf(resolvedType)
        : enumOf(resolvedType);
    if (field instanceof protobuf.MapField) {
      const entry = entryOf(name, { kind: field.keyType as ScalarName }, type);
      return { name, number, type: entry, isRepeated: true, defaultValue: NO_BYTES };
    }
    return {
      name,
      number,
      type,
      isRepeated: field.repeated,
      isPacked: field.repeated && field.packed && !['message', 'string', 'bytes'].includes(type.kind),
      isRequired: field.required,
      hasPresence: !field.repeated && (type.kind === 'message' || Boolean(field.hasPresence)),
      isGroup: field.delimited,
      oneof: field.partOf && field.partOf.oneof.length > 1 ? field.partOf.name : undefined,
      defaultValue: defaultOf(type, field.getOption('default')),
    };
  }
}

function enumOf(type: Enum): ProtoEnum {
  return {
    kind: 'enum',
    name: type.fullName.slice(1),
    isClosed: (type as unknown as Resolved)._features.enum_type === 'CLOSED',
    values: Object.entries(type.values).map(([name, number]) => ({ name, number })),
  };
}

function entryOf(name: string, key: ProtoType, value: ProtoType): ProtoMessage {
  const fields = Object.entries({ key, value }).map(([part, type], index) => ({
    name: part,
    number: index + 1,
    type,
    defaultValue: defaultOf(type, undefined),
  }));
  return { kind: 'message', name, fields, isMapEntry: true, isProto3: false, nested: [] };
}

function defaultOf(type: ProtoType, given: unknown): Buffer | null {
  if (type.kind === 'message') return NO_BYTES;
  // The parser gives a character for each escaped byte.
  if (type.kind === 'string' || type.kind === 'bytes')
    return Buffer.from(typeof given === 'string' ? given : '', type.kind === 'bytes' ? 'latin1' : 'utf8');
  const writer = protobuf.Writer.create();
  if (type.kind === 'enum') {
    writer.int32((type.values.find(({ name }) => name === given) ?? type.values.at(0))?.number ?? 0);
  } else if (type.kind === 'bool') writer.bool(given === true);
  else {
    const [value, form] = [Number(given ?? 0), integerFormOf(type)];
    if (!form || Number.isSafeInteger(value)) writer[type.kind](value);
    // The parser rounds integers to doubles. The usual large defaults, the type's limits, can be told even so.
    else if (Math.abs(value) !== (form === 'uint64' ? 2 ** 64 : 2 ** 63)) return null;
    else writer[type.kind as 'int64'](String(BigInt(value) - (value > 0 ? 1n : 0n)));
  }
  return Buffer.from(writer.finish());
}
