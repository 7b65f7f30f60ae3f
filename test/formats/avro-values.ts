import type { Random } from '../support/random.js';

import type avsc from 'avsc';

const LETTERS = [...'abcxyzABC019 "\\é€😀'];

/** A value of the type, whose unions are null and one other. avsc's own `random()` takes no seed. */
export function seededValue(type: avsc.Type, random: Random): unknown {
  const some = <T>(below: number, make: () => T): T[] => Array.from({ length: random(below) }, make);
  const pick = <T>(choices: readonly T[]): T => choices[random(choices.length)];
  const text = (): string => some(24, () => pick(LETTERS)).join('');
  const bytes = (length: number): Buffer => Buffer.from(Array.from({ length }, () => random(256)));
  const int = (): number => (random(2 ** 31) >> random(31)) * pick([1, -1]) || 0;

  switch (type.typeName) {
    case 'null':
      return null;
    case 'boolean':
      return random(2) === 0;
    case 'int':
      return int();
    case 'long':
      return int() * pick([1, 1_000_003]);
    case 'float':
    case 'double':
      return int() / (1 + random(1000));
    case 'string':
      return text();
    case 'bytes':
      return bytes(random(32));
    case 'fixed':
      return bytes((type as avsc.types.FixedType).size);
    case 'enum':
      return pick((type as avsc.types.EnumType).symbols);
    case 'union:unwrapped':
      return seededValue(pick((type as avsc.types.UnwrappedUnionType).types), random);
    case 'array':
      return some(10, () => seededValue((type as avsc.types.ArrayType).itemsType, random));
    case 'map':
      return Object.fromEntries(
        some(10, () => [text(), seededValue((type as avsc.types.MapType).valuesType as avsc.Type, random)]),
      );
    case 'record':
      return Object.fromEntries(
        (type as avsc.types.RecordType).fields.map((field) => [field.name, seededValue(field.type, random)]),
      );
    default:
      throw new Error(`no values for the Avro type ${type.typeName}`);
  }
}
