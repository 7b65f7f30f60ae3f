import type { Function as FunctionNode } from 'acorn';
import type { DataType, RowType } from '../../data/types.js';
import { arrayOf, lit, mapOf, when } from '../../expressions/constructors.js';
import { Expression } from '../../expressions/expression.js';
import * as aggregates from '../aggregate-functions.js';
import { keysOf, readProperty } from './reflection.js';

/** What a piece of a callback gives, as far as reading it can tell. */
export type Value =
  /** A value that does not come from the row. */
  | { readonly kind: 'plain' }
  /** Perhaps an expression. Testing it is how code finds out, so that is never refused. */
  | { readonly kind: 'maybe' }
  /** A literal, or a value from outside the callback. */
  | { readonly kind: 'known'; readonly value: unknown }
  /** A function that gives an expression, such as `lit`, or else a row of them. */
  | { readonly kind: 'builder'; readonly gives?: RowType }
  /** A `when` before its `otherwise`. */
  | { readonly kind: 'branches' }
  | { readonly kind: 'row'; readonly type: RowType }
  | ExpressionValue
  | Container
  | Closure;

/** An expression or an aggregate, whichever way the choices on plain values go. */
export interface ExpressionValue {
  readonly kind: 'expression';
  /** One of several, so `===` may be asking which. */
  readonly varies?: boolean;
  /** In a helper, whose other callers may leave it out. */
  readonly isOptional?: boolean;
  /** The code does something with it besides testing it. */
  isUsed?: boolean;
  /** The code asks what it is, as with `typeof`, and so is written for other values too. */
  isInspected?: boolean;
}

/** An object or an array that the callback makes. */
export interface Container {
  readonly kind: 'container';
  readonly members: Map<string, Value>;
  /** The members whose keys are not known. */
  readonly others: Value[];
  /** It was passed to a helper, whose other callers may leave members out. */
  isArgument?: boolean;
}

export interface Closure {
  readonly kind: 'closure';
  readonly node: FunctionNode;
  readonly scope: Scope;
}

/** Stands for a stretch of code that runs straight through: a function's body, a branch, or a round of a loop. */
export type Region = symbol;

/** The variables of a block or a function. */
export interface Scope {
  /** The text of the function that this scope is in. */
  readonly source: string;
  /** Where a `var` is declared. */
  readonly ofFunction: Scope;
  inner(of: 'block' | 'function'): Scope;
  has(name: string): boolean;
  declare(name: string, value: Value, region?: Region): void;
  read(name: string): Value;
  /** Outside the region that declared it, an assignment may not run, so the old value stays possible. */
  assign(name: string, value: Value, region: Region): void;
}

export const PLAIN: Value = { kind: 'plain' };
export const MAYBE: Value = { kind: 'maybe' };
export const UNDEFINED: Value = { kind: 'known', value: undefined };
export const BUILDER: Value = { kind: 'builder' };

const BUILDERS = new Set<unknown>([lit, arrayOf, mapOf, ...Object.values(aggregates)]);
/** Of a longer array, the elements are not told apart. */
const MAX_ELEMENTS = 32;

export function known(value: unknown): Value {
  // One from outside the callback was chosen while the job was built, and might have been left out.
  if (value instanceof Expression || value instanceof aggregates.Aggregate) return MAYBE;
  return BUILDERS.has(value) ? BUILDER : { kind: 'known', value };
}

export function isWhen(value: Value): boolean {
  return value.kind === 'known' && value.value === when;
}

export function ofType(type: DataType): Value {
  return type.kind === 'row' ? { kind: 'row', type } : { kind: 'expression' };
}

export function container(members: Iterable<[string, Value]> = [], others: Value[] = []): Container {
  return { kind: 'container', members: new Map(members), others };
}

export function tuple(elements: readonly Value[]): Container {
  return container(elements.map((element, index) => [String(index), element]));
}

export function isFunction(value: Value): boolean {
  return value.kind === 'known' ? typeof value.value === 'function' : /closure|builder/.test(value.kind);
}

export function isPlain(value: Value): boolean {
  if (value.kind === 'container') return [...value.members.values(), ...value.others].every(isPlain);
  return value.kind === 'plain' || value.kind === 'known' || value.kind === 'builder';
}

/** Whether it is there for every caller, so that `?.` after it never stops. */
export function isCertain(value: Value): boolean {
  return value.kind === 'row' || (value.kind === 'expression' && !value.isOptional);
}

/** What is left of a value that might also be missing. */
export function weaken(value: Value): Value {
  return isPlain(value) ? PLAIN : MAYBE;
}

/** Any one of these. */
export function join(values: readonly Value[]): Value {
  if (values.length > 0 && values.every((value) => value === values[0])) return values[0];
  // Changes made through the result could not be followed.
  for (const value of values) forget(value);
  if (values.every(isPlain)) return PLAIN;
  if (!values.every((value) => value.kind === 'expression')) return MAYBE;
  return { kind: 'expression', varies: true, isOptional: values.some(({ isOptional }) => isOptional) };
}

/** For a container that code which is not read may change, and fill with `added`. */
export function forget(value: Value, added = PLAIN): void {
  if (value.kind !== 'container') return;
  const members = [...value.members.values(), ...value.others.splice(0)];
  value.members.clear();
  for (const member of members) forget(member, added);
  value.others.push([...members, added].every(isPlain) ? PLAIN : MAYBE);
}

/** A value as the helper that it is passed to sees it. */
export function asArgument(value: Value): Value {
  if (value.kind === 'container') value.isArgument = true;
  if (value.kind === 'row') return { kind: 'row', type: { ...value.type, nullable: false } };
  if (value.kind !== 'expression' || value.isOptional) return value;
  return { kind: 'expression', varies: value.varies, isOptional: true };
}

/** `key` is undefined if it is not known. */
export function memberOf(object: Value, key: string | undefined): Value {
  switch (object.kind) {
    case 'row': {
      // A row throws for a column that it lacks, so any key gives one of its columns.
      const fields = object.type.fields.filter(({ name }) => key === undefined || name === key);
      return join(fields.map(({ type }) => ofType(type)));
    }
    case 'container': {
      const member = key === undefined ? undefined : object.members.get(key);
      if (!member) return weaken(object);
      return object.isArgument && member.kind === 'expression' ? MAYBE : member;
    }
    case 'known': {
      const found = key === undefined ? undefined : readProperty(object.value, key);
      return found ? known(found.value) : PLAIN;
    }
    case 'expression':
      object.isInspected = true;
      return MAYBE;
    default:
      return weaken(object);
  }
}

/** The members that `Object.entries` gives, or undefined if they are not known. */
export function entriesOf(object: Value): [string, Value][] | undefined {
  if (object.kind === 'row') return object.type.fields.map(({ name, type }) => [name, ofType(type)]);
  if (object.kind === 'container') {
    const keys = object.others.length === 0 ? [...object.members.keys()] : undefined;
    return keys?.map((key) => [key, memberOf(object, key)]);
  }
  if (object.kind !== 'known' || typeof object.value !== 'object' || object.value === null) return undefined;
  const isLong = Array.isArray(object.value) && object.value.length > MAX_ELEMENTS;
  if (isLong || ArrayBuffer.isView(object.value)) return undefined;
  return keysOf(object.value)?.map((key) => [key, memberOf(object, key)]);
}

/** The members that `...object` copies. */
export function copyOf(object: Value): [string, Value][] | undefined {
  if (object.kind !== 'row') return entriesOf(object);
  // A copy does not throw for a column that it lacks, so a test may ask whether it has one. Of a boolean, a test
  // far more likely means the column's value.
  return object.type.fields.map(({ name, type }) => [name, type.kind === 'boolean' ? ofType(type) : MAYBE]);
}

/** The values with which to read the body of a loop over `iterable`. There is at least one. */
export function elementsOf(iterable: Value): Value[] {
  const elements =
    iterable.kind === 'container'
      ? [...iterable.members.values(), ...iterable.others]
      : (entriesOf(iterable)?.map(([, element]) => element) ?? []);
  if (elements.length === 0) return [weaken(iterable)];
  // Each of a list of rules is read by itself.
  if (elements.length <= MAX_ELEMENTS && elements.every(holdsFunction)) return elements;
  const element = joinTuples(elements);
  const isArgument = iterable.kind === 'container' && iterable.isArgument;
  return [isArgument ? asArgument(element) : element];
}

function holdsFunction(value: Value): boolean {
  return isFunction(value) || (entriesOf(value)?.some(([, member]) => isFunction(member)) ?? false);
}

/** Pairs such as those of `Object.entries` are joined place by place. */
function joinTuples(elements: readonly Value[]): Value {
  const [first] = elements;
  if (first.kind !== 'container' || !elements.every(({ kind }) => kind === 'container')) {
    return varying(join(elements));
  }
  const keys = [...first.members.keys()];
  const memberAt = (key: string): Value => varying(join(elements.map((it) => memberOf(it, key))));
  return container(
    keys.map((key) => [key, memberAt(key)]),
    [elements.every(isPlain) ? PLAIN : MAYBE],
  );
}

export function varying(value: Value): Value {
  return value.kind === 'expression' ? { ...value, varies: true } : value;
}
