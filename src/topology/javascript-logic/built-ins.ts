import { Expression } from '../../expressions/expression.js';
import type { Findings, Site } from './findings.js';
import {
  container,
  elementsOf,
  entriesOf,
  isFunction,
  isWhen,
  join,
  known,
  MAYBE,
  PLAIN,
  tuple,
  UNDEFINED,
  weaken,
  type Value,
} from './values.js';

/** No string, array or set has a method of these names. */
const CONDITIONS = /^(eq|ne|lt|le|gt|ge|between|isIn|isNull|isNotNull|like|and|or|not)$/;
const PREDICATES = /^(some|every|filter|find|findLast|findIndex|findLastIndex)$/;
const NUMBER_TESTS = new Set<unknown>([Number.isNaN, Number.isFinite, Number.isInteger]);

/** One call, and the means to read what it calls in turn. */
export interface Call {
  readonly args: readonly Value[];
  readonly findings: Findings;
  /** It is within a helper, which may be written for objects of any kind. */
  readonly isInHelper: boolean;
  siteOf(operator: string): Site;
  callBack(callback: Value, args: readonly Value[]): Value;
  repeat<T>(round: () => T): T;
}

/** What a function of JavaScript's or GStream's gives. Undefined if this is not one of them. */
export function callBuiltIn(callee: Value, call: Call): Value | undefined {
  if (callee.kind === 'builder')
    return callee.gives ? { kind: 'row', type: callee.gives } : { kind: 'expression' };
  if (callee.kind !== 'known') return undefined;
  if (isWhen(callee)) return { kind: 'branches' };
  const { args, findings } = call;
  const [first = UNDEFINED, second = UNDEFINED] = args;
  if (callee.value === Boolean || NUMBER_TESTS.has(callee.value)) {
    findings.test(first, call.siteOf(`${(callee.value as () => void).name}()`));
    return PLAIN;
  }
  switch (callee.value) {
    case Object.is:
      findings.compare(first, second, call.siteOf('Object.is()'));
      findings.compare(second, first, call.siteOf('Object.is()'));
      return PLAIN;
    case Array.isArray:
      if (first.kind === 'expression') first.isInspected = true;
      return PLAIN;
    case Object.keys:
      return PLAIN;
    case Object.values:
    case Object.entries: {
      const entries = entriesOf(first);
      if (!entries) return weaken(first);
      const members = entries.map(([key, value]) => {
        const member =
          call.isInHelper && value.kind === 'expression' ? { ...value, isOptional: true } : value;
        return callee.value === Object.values ? member : tuple([known(key), member]);
      });
      return container([], members);
    }
    case Set:
    case Object.freeze:
      return args.length > 0 ? first : container();
    case Object.defineProperty:
      // esbuild wraps functions in such a call to keep their names.
      return isFunction(first) ? first : undefined;
    default:
      return undefined;
  }
}

/** What a method of an expression gives. Undefined if the receiver is not one. */
export function callExpressionMethod(
  receiver: Value,
  name: string | undefined,
  args: readonly Value[],
): Value | undefined {
  if (receiver.kind === 'branches') return name === 'otherwise' ? { kind: 'expression' } : receiver;
  const isCondition = CONDITIONS.test(name ?? '');
  const meetsExpression = receiver.kind === 'maybe' || args.some(({ kind }) => kind === 'expression');
  if (isCondition && meetsExpression && !isUsersObject(receiver)) return { kind: 'expression' };
  if (receiver.kind !== 'expression') return undefined;
  // Code that has asked what this is may be in its branch for strings or arrays, which share some names.
  if (receiver.isInspected && !isCondition) return MAYBE;
  if (name === undefined) return { kind: 'expression' };
  const isOwn = name === 'filter' || (name in Expression.prototype && !(name in Object.prototype));
  return isOwn ? { kind: 'expression' } : MAYBE;
}

/** What a method of an array or a set gives. Undefined if it is none that is understood here. */
export function callCollectionMethod(receiver: Value, name: string, call: Call): Value | undefined {
  const { args, findings } = call;
  const [first = UNDEFINED] = args;
  if (/^(includes|indexOf|has)$/.test(name)) {
    if (holdsOnlyConstants(receiver)) findings.test(first, call.siteOf(`${name}()`));
    return receiver.kind === 'maybe' ? MAYBE : PLAIN;
  }
  if (name === 'push' && receiver.kind === 'container') {
    receiver.others.push(...args.map((added) => (added.kind === 'container' ? join([added, PLAIN]) : added)));
    return PLAIN;
  }
  if (!isFunction(first)) return undefined;
  // A predicate that takes no element is not an array's: a stream has a `filter` too.
  if (name === 'filter' && first.kind === 'closure' && first.node.params.length === 0) return undefined;
  const elements = elementsOf(receiver);
  const forEach = (given: readonly Value[]): Value[] =>
    call.repeat(() => given.map((element) => call.callBack(first, [element, PLAIN, MAYBE])));
  if (name === 'map' || name === 'forEach') return container([], forEach(elements));
  if (PREDICATES.test(name)) {
    // `filter(Boolean)` drops the conditions that were left out, and is harmless where none was.
    const results = forEach(name === 'filter' ? elements.map(weakenExpression) : elements);
    for (const result of results) findings.test(result, call.siteOf(`${name}()`));
    if (name === 'filter') return container([], elements);
    return name === 'find' || name === 'findLast' ? weaken(join(elements)) : PLAIN;
  }
  if (name !== 'reduce' && name !== 'reduceRight') return undefined;
  let total = args.length > 1 ? args[1] : join(elements);
  call.repeat(() => {
    for (const element of elements) {
      // A total is never the same value as an element, so what is done with one says nothing of the other.
      const given = total.kind === 'expression' ? { ...total, isUsed: false } : total;
      total = join([total, call.callBack(first, [given, element, PLAIN, MAYBE])]);
    }
  });
  return total;
}

/** Its methods can be read. */
function isUsersObject({ kind }: Value): boolean {
  return kind === 'known' || kind === 'container';
}

function weakenExpression(value: Value): Value {
  return value.kind === 'expression' || value.kind === 'container' ? weaken(value) : value;
}

function holdsOnlyConstants(collection: Value): boolean {
  if (collection.kind === 'container') {
    const members = [...collection.members.values(), ...collection.others];
    return members.length > 0 && members.every(({ kind }) => kind === 'known');
  }
  if (collection.kind !== 'known') return false;
  const { value } = collection;
  const keys: unknown[] = Array.isArray(value)
    ? value
    : value instanceof Set || value instanceof Map
      ? [...value.keys()]
      : [];
  return keys.length > 0 && keys.every((key) => typeof key !== 'object');
}
