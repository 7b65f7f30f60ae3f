import { describeType, type DataType } from '../../data/types.js';
import type { WantedField } from '../projection.js';
import type { ProtobufSettings } from './settings.js';
import {
  describeProto,
  INTEGER_FORMS,
  integerFormOf,
  isMap,
  wellKnownOf,
  wireTypeOf,
  type ProtoEnum,
  type ProtoField,
  type ProtoMessage,
} from './types.js';

/**
 * What is done with a member's value. `skip` only notes that it is there. A `symbol` is an enum's name, and
 * `key_text` spells out a map's key. The kinds from `wrapper` on are messages.
 */
export const MEMBER_KINDS = [
  ...INTEGER_FORMS,
  'skip',
  'bool',
  'float',
  'double',
  'bytes',
  'symbol',
  'key_text',
  'array',
  'map',
  'wrapper',
  'timestamp',
  'date',
  'decimal',
  'row',
] as const;

export type MemberKind = (typeof MEMBER_KINDS)[number];

/** A field of a message that decoders look at: it is wanted, required, or in a oneof with one that is wanted. */
export interface Member {
  readonly kind: MemberKind;
  readonly path: string;
  readonly proto: ProtoField;
  /** Of one value. */
  readonly wireType: number;
  /** Where the value goes; undefined for `skip`, and for the parts of a well-known message. */
  readonly field: WantedField | undefined;
  readonly ifMissing: 'null' | 'default' | 'refuse';
  /** By number, if it is an enum. Of several names for one number, the first. */
  readonly symbols: ReadonlyMap<number, Buffer> | undefined;
  readonly isClosedEnum: boolean;
  /** By ascending number: those of a message or of a map's entry. An array has one, for its element. */
  readonly members: readonly Member[];
}

/** How to read the wanted fields from one type of message. The host and the GPU follow the same plan. */
export interface ReadPlan {
  readonly members: readonly Member[];
  /** The wanted fields that the message lacks, but that can be null. */
  readonly lacking: readonly string[];
  /** Why no message of this type can be read. */
  readonly mismatch: string | undefined;
}

export function planReading(message: ProtoMessage, root: WantedField, settings: ProtobufSettings): ReadPlan {
  const planner = new Planner(settings, message.isProto3);
  const members = planner.membersOf(message, root);
  return { members, lacking: planner.lacking, mismatch: planner.mismatch };
}

class Planner {
  readonly lacking: string[] = [];
  mismatch: string | undefined;

  constructor(
    private readonly settings: ProtobufSettings,
    private readonly isProto3: boolean,
  ) {}

  membersOf(message: ProtoMessage, row: WantedField): Member[] {
    const wanted = new Map(row.children.map((field) => [field.name, field]));
    for (const { name, path, type } of row.children) {
      if (message.fields.some((proto) => proto.name === name)) continue;
      if (type.nullable) this.lacking.push(path);
      else this.mismatch ??= `field "${path}" is not in the message ${message.name}, and is not nullable`;
    }
    const oneofs = new Set(message.fields.filter(({ name }) => wanted.has(name)).map(({ oneof }) => oneof));
    return message.fields.flatMap((proto) => {
      const field = wanted.get(proto.name);
      if (field) return [this.read(proto, field, this.ifMissing(proto, field.type))];
      if (!proto.isRequired && (proto.oneof === undefined || !oneofs.has(proto.oneof))) return [];
      const path = row.path === '' ? proto.name : `${row.path}.${proto.name}`;
      return [memberOf('skip', path, proto, proto.isRequired ? 'refuse' : 'null')];
    });
  }

  private ifMissing(proto: ProtoField, { kind, nullable }: DataType): Member['ifMissing'] {
    if (proto.isRequired) return 'refuse';
    const isMessage = proto.type.kind === 'message';
    // A missing time gets no default, since nobody leaves a time out to mean 1970.
    if (kind === 'timestamp' && isMessage) return nullable ? 'null' : 'refuse';
    const { nulls } = this.settings;
    const isNull =
      nulls === 'flink'
        ? proto.isRepeated || isMessage || (proto.hasPresence && !this.isProto3)
        : nulls === 'presence' && proto.hasPresence;
    if (isNull && nullable) return 'null';
    return proto.defaultValue ? 'default' : 'refuse';
  }

  private read(proto: ProtoField, field: WantedField, ifMissing: Member['ifMissing']): Member {
    const kind = this.kindOf(proto, field.type);
    if (kind === undefined) {
      const type = describeType({ ...field.type, nullable: false });
      this.mismatch ??= `field "${field.path}" is Protobuf's ${describeProto(proto)}, which cannot be read as ${type}`;
      return memberOf('skip', field.path, proto, 'null');
    }
    return {
      ...memberOf(kind, field.path, proto, ifMissing),
      field,
      members: this.within(kind, proto, field),
    };
  }

  private within(kind: MemberKind, proto: ProtoField, field: WantedField): Member[] {
    const parts = field.entry?.fields[0].children ?? [];
    if (kind === 'array') return [this.read({ ...proto, isRepeated: false }, parts[0], 'default')];
    if (proto.type.kind !== 'message') return [];
    const { fields } = proto.type;
    if (kind === 'row') return this.membersOf(proto.type, field);
    if (kind === 'wrapper') return [this.read(fields[0], field, 'default')];
    if (kind !== 'map') return fields.map((part) => memberOf('skip', field.path, part, 'default'));
    const key = memberOf(
      fields[0].type.kind === 'string' ? 'bytes' : 'key_text',
      parts[0].path,
      fields[0],
      'default',
    );
    return [{ ...key, field: parts[0] }, this.read(fields[1], parts[1], 'default')];
  }

  private kindOf(proto: ProtoField, type: DataType): MemberKind | undefined {
    const { kind } = type;
    if (proto.isRepeated) return kind === 'array' || (kind === 'map' && isMap(proto)) ? kind : undefined;
    const wellKnown = wellKnownOf(proto.type);
    if (kind === 'timestamp' && wellKnown === 'date') return 'date';
    if (this.settings.isDate?.(type)) return undefined;
    switch (proto.type.kind) {
      case 'message':
        if (kind === 'row') return 'row';
        return wellKnown === 'wrapper' || wellKnown === kind ? wellKnown : undefined;
      case 'enum':
        if (kind === 'string') return 'symbol';
        return kind === 'int32' || kind === 'int64' ? 'int32' : undefined;
      case 'bool':
        return kind === 'boolean' ? 'bool' : undefined;
      case 'float':
        return kind === 'float32' || kind === 'float64' ? 'float' : undefined;
      case 'double':
        return kind === 'float64' ? 'double' : undefined;
      case 'string':
      case 'bytes':
        return kind === 'string' || kind === 'bytes' ? 'bytes' : undefined;
      default: {
        const form = integerFormOf(proto.type);
        // As in Java and Flink, an unsigned integer keeps its bits in a signed column of its own width.
        if (form === `u${kind}`) return kind as 'int32' | 'int64';
        const isWhole = type.kind === 'decimal' && type.scale === 0;
        return isWhole || kind === 'int32' || kind === 'int64' || kind === 'timestamp' ? form : undefined;
      }
    }
  }
}

function memberOf(kind: MemberKind, path: string, proto: ProtoField, ifMissing: Member['ifMissing']): Member {
  const { type } = proto;
  return {
    kind,
    path,
    proto,
    wireType: wireTypeOf(proto),
    field: undefined,
    ifMissing,
    symbols: type.kind === 'enum' ? symbolsOf(type) : undefined,
    isClosedEnum: type.kind === 'enum' && type.isClosed,
    members: [],
  };
}

function symbolsOf({ values }: ProtoEnum): Map<number, Buffer> {
  return new Map(values.toReversed().map(({ name, number }) => [number, Buffer.from(name)]));
}
