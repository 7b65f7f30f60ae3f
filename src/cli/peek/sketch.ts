import { MAX_DECIMAL_PRECISION, type ScalarKind } from '../../data/types.js';
import type { Flavor, SqlType } from '../../sql/values/types.js';

/** What the samples or schemas seen so far say of a value's type. */
export interface Sketch {
  /** `unknown` has only been null, or an element of nothing. `unfit` has no type that could hold it. */
  readonly kind: ScalarKind | 'row' | 'array' | 'map' | 'unknown' | 'unfit';
  readonly nullable?: boolean;
  readonly precision?: number;
  readonly scale?: number;
  readonly flavor?: Flavor;
  /** Of an integer: it has always been named and sized like milliseconds since 1970. */
  readonly isTime?: boolean;
  readonly fields?: ReadonlyMap<string, Sketch>;
  readonly element?: Sketch;
  /** Why it is `unfit`. */
  readonly problem?: string;
}

const UNKNOWN: Sketch = { kind: 'unknown' };
export const NULL: Sketch = { kind: 'unknown', nullable: true };

const NUMBERS: readonly Sketch['kind'][] = ['int32', 'int64', 'float32', 'float64'];
const CONTAINERS: readonly Sketch['kind'][] = ['row', 'array', 'map'];
/** Matches a name that could not be written in a script, or would be taken for a parameter. */
const UNWRITABLE_NAME = /^$|\p{C}|\$\{/u;

export function unfit(problem: string): Sketch {
  return { kind: 'unfit', problem };
}

export function decimal(integerDigits: number, scale: number): Sketch {
  const precision = Math.min(integerDigits + scale, MAX_DECIMAL_PRECISION);
  return { kind: 'decimal', precision, scale: Math.min(scale, precision) };
}

/** One type that reads them all. In text, a string reads any scalar. */
export function mergeAll(sketches: readonly Sketch[], isText: boolean): Sketch {
  return sketches.reduce(
    (a, b) => ({ ...either(a, b, isText), nullable: a.nullable || b.nullable }),
    UNKNOWN,
  );
}

function either(a: Sketch, b: Sketch, isText: boolean): Sketch {
  if (a.kind === 'unfit' || b.kind === 'unknown') return a;
  if (b.kind === 'unfit' || a.kind === 'unknown') return b;
  if (a.kind === b.kind) return alike(a, b, isText);
  const kinds = [a.kind, b.kind].sort().join();
  if (kinds === 'int32,int64') return { kind: 'int64' };
  if (NUMBERS.includes(a.kind) && NUMBERS.includes(b.kind)) return { kind: 'float64' };
  if (isText && kinds === 'decimal,int64') return a.kind === 'decimal' ? a : b;
  if (isText && !CONTAINERS.includes(a.kind) && !CONTAINERS.includes(b.kind)) return { kind: 'string' };
  return unfit(`is sometimes ${a.kind} and sometimes ${b.kind}`);
}

function alike(a: Sketch, b: Sketch, isText: boolean): Sketch {
  if (a.fields && b.fields) {
    const [left, right] = [a.fields, b.fields];
    const names = [...new Set([...left.keys(), ...right.keys()])];
    const both = (name: string): Sketch =>
      mergeAll([left.get(name) ?? NULL, right.get(name) ?? NULL], isText);
    return { kind: 'row', fields: new Map(names.map((name) => [name, both(name)])) };
  }
  if (a.element && b.element) return { kind: a.kind, element: mergeAll([a.element, b.element], isText) };
  if (a.kind !== 'decimal')
    return {
      kind: a.kind,
      flavor: a.flavor === b.flavor ? a.flavor : undefined,
      isTime: a.isTime && b.isTime,
    };
  const integerDigits = ({ precision = 0, scale = 0 }: Sketch): number => precision - scale;
  return decimal(Math.max(integerDigits(a), integerDigits(b)), Math.max(a.scale ?? 0, b.scale ?? 0));
}

/** Undefined if no type fits. `notes` get what was left out or guessed. */
export function typeOf(sketch: Sketch, path: string, notes: string[]): SqlType | undefined {
  const { kind, nullable = false, precision = 0, scale = 0, flavor } = sketch;
  const note = (text: string): undefined =>
    void notes.push(`${path === '' ? 'The value' : JSON.stringify(path)} ${text}.`);
  switch (kind) {
    case 'unfit':
      return note(`is left out: it ${sketch.problem}`);
    case 'unknown':
      note('had no value to show its type');
      return { kind: 'string', nullable: true };
    case 'row': {
      const fields = [...(sketch.fields ?? [])].flatMap(([name, field]) => {
        const own = UNWRITABLE_NAME.test(name) ? unfit('has a name that no column can have') : field;
        const type = typeOf(own, path === '' ? name : `${path}.${name}`, notes);
        return type ? [{ name, type }] : [];
      });
      return fields.length > 0 ? { kind, nullable, fields } : note('is left out: it has no field to read');
    }
    case 'array':
    case 'map': {
      const element = typeOf(sketch.element ?? UNKNOWN, `${path}[]`, notes);
      return element && { kind, nullable, element };
    }
    case 'decimal':
      return { kind, nullable, precision, scale };
    default:
      return sketch.isTime
        ? { kind: 'timestamp', nullable, flavor: 'TIMESTAMP_LTZ' }
        : { kind, nullable, flavor };
  }
}
