import { plain, withNullable } from '../../data/types.js';
import { UNEXPECTED_NULL } from '../../scalars/faults.js';
import { strictSignature, type Definition, type Signature } from '../definition.js';
import { strict, type Operand } from '../implementation.js';
import type { Expr } from '../tree.js';
import { allOf, anyOf, choose, not } from '../wgsl/syntax.js';
import { unify } from './casts.js';

const BOOLEAN = plain('boolean');

/** The WGSL for "is not null, and is `truth`". */
export function is(truth: boolean, { value, present }: Operand): string {
  return allOf(present, truth ? value : not(value));
}

function onBooleans(args: readonly Expr[]): Signature | undefined {
  return args.every((arg) => arg.type.kind === 'boolean') ? strictSignature(args, BOOLEAN) : undefined;
}

/** `and` or `or`: either side decides the result by being `decisive`. */
function connective(decisive: boolean): Definition {
  return {
    takes: 'booleans',
    arity: 'chain',
    resolve: onBooleans,
    implement: () => ({
      mayFail: false,
      js:
        ([left, right]) =>
        (row) => {
          const a = left(row);
          if (a === decisive) return a;
          const b = right(row);
          return b === decisive || a !== null ? b : null;
        },
      wgsl: ([a, b]) => {
        const decided = anyOf(is(decisive, a), is(decisive, b));
        const value = decisive ? decided : allOf(a.value, b.value, a.present, b.present);
        return { value, present: anyOf(allOf(a.present, b.present), decided) };
      },
      reaches: ([a]) => not(is(decisive, a)),
    }),
  };
}

export const LOGIC: Record<string, Definition> = {
  and: connective(false),
  or: connective(true),
  not: {
    takes: 'a boolean',
    arity: 1,
    resolve: onBooleans,
    implement: () => strict<boolean>({ js: (a) => !a, wgsl: not }),
  },
  isNull: {
    takes: 'a value',
    arity: 1,
    resolve: (args) => ({ args, type: BOOLEAN }),
    implement: () => ({
      mayFail: false,
      js: (args) => (row) => args[0](row) === null,
      wgsl: ([a]) => ({ value: not(a.present), present: 'true' }),
    }),
  },
  assertNotNull: {
    takes: 'a value',
    arity: 1,
    resolve: (args) => ({ args, type: withNullable(args[0].type, false) }),
    implement: ({ args: [{ type }] }) => ({
      mayFail: type.nullable,
      js: (args) => (row) => args[0](row) ?? UNEXPECTED_NULL,
      wgsl: ([a]) => ({
        value: a.value,
        present: 'true',
        faultCheck: `raise_if(${not(a.present)}, ${UNEXPECTED_NULL.name});`,
      }),
    }),
  },
  coalesce: {
    takes: 'numbers, or values of one type',
    arity: 'chain',
    resolve: ([first, second]) => {
      const args = unify(first, second);
      return args && { args, type: withNullable(args[0].type, first.type.nullable && second.type.nullable) };
    },
    implement: ({ type }) => ({
      mayFail: false,
      js: (args) => (row) => args[0](row) ?? args[1](row),
      wgsl: ([a, b]) => ({
        value: choose(type, a.present, a.value, b.value),
        present: anyOf(a.present, b.present),
      }),
      reaches: ([a]) => not(a.present),
    }),
  },
  if: {
    takes: 'a boolean, and two results that are numbers or of one type',
    arity: 3,
    resolve: ([condition, ifTrue, ifNot]) => {
      const results = condition.type.kind === 'boolean' ? unify(ifTrue, ifNot) : undefined;
      return (
        results && { args: [condition, ...results], type: strictSignature(results, results[0].type).type }
      );
    },
    implement: ({ type }) => ({
      mayFail: false,
      js: (args) => (row) => args[args[0](row) === true ? 1 : 2](row),
      wgsl: ([condition, a, b]) => ({
        value: choose(type, is(true, condition), a.value, b.value),
        present: choose(BOOLEAN, is(true, condition), a.present, b.present),
      }),
      reaches: (earlier) => (earlier.length === 1 ? is(true, earlier[0]) : not(is(true, earlier[0]))),
    }),
  },
};
