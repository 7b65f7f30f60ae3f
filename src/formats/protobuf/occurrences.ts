import type { Member } from './read-plan.js';
import { WireType, type WireReader } from './wire.js';

/** Where a member's values lie in the message that is being read. Each is used again for every message. */
export class Occurrences {
  /** Each value's start and end, up to `length`. A packed run counts as one. */
  readonly bounds: number[] = [];
  length = 0;
  readonly inner: MessageScanner;
  /** The other members of its oneof, which a value for this one clears. */
  rivals: readonly Occurrences[] = [];

  constructor(readonly member: Member) {
    this.inner = new MessageScanner(member.members);
  }
}

/** Finds the members of one type of message, by Protobuf's rules for fields that are unknown or occur twice. */
export class MessageScanner {
  readonly all: readonly Occurrences[];
  /** Whether a value was passed over because its closed enum lacks it. */
  hasUnknownSymbol = false;
  private readonly byNumber: ReadonlyMap<number, Occurrences>;

  constructor(members: readonly Member[]) {
    this.all = members.map((member) => new Occurrences(member));
    this.byNumber = new Map(this.all.map((found) => [found.member.proto.number, found]));
    for (const found of this.all) {
      const { oneof } = found.member.proto;
      if (oneof !== undefined)
        found.rivals = this.all.filter((other) => other !== found && other.member.proto.oneof === oneof);
    }
  }

  clear(): void {
    for (const found of this.all) found.length = 0;
    this.hasUnknownSymbol = false;
  }

  /** Reads to the wire's end. Doing so again without `clear` merges the two messages. */
  scan(wire: WireReader): void {
    while (wire.at < wire.end) {
      const tag = wire.tag();
      wire.value(tag);
      const found = this.byNumber.get(tag >>> 3);
      if (!found || !this.accepts(found.member, tag & 7, wire)) continue;
      for (const rival of found.rivals) rival.length = 0;
      found.bounds[found.length++] = wire.valueStart;
      found.bounds[found.length++] = wire.valueEnd;
    }
  }

  private accepts(member: Member, wireType: number, wire: WireReader): boolean {
    const { kind, path, field } = member;
    if (wireType !== member.wireType) {
      if (kind === 'array' && wireType === WireType.LEN && isNumber(member)) return true;
      field?.rules.warn?.(
        `The field "${path}" has values of another wire type than its schema's, which Protobuf counts as unknown fields. Check that the schema is the writer's.`,
      );
      return false;
    }
    if (kind === 'array' || !isUnknownSymbol(member, wire.low | 0)) return true;
    this.hasUnknownSymbol = true;
    return false;
  }
}

/** Whether it is a varint or has a fixed width, and so can be packed. */
export function isNumber({ wireType }: Member): boolean {
  return wireType !== WireType.LEN && wireType !== WireType.START_GROUP;
}

/** Whether the number is to be passed over, since its enum is closed and lacks it. */
export function isUnknownSymbol({ isClosedEnum, symbols, field, path }: Member, number: number): boolean {
  if (!isClosedEnum || symbols?.has(number)) return false;
  field?.rules.warn?.(
    `The field "${path}" has numbers that its enum lacks, which proto2 counts as unknown fields. Update the schema.`,
    String(number),
  );
  return true;
}
