import type { AnyNode } from 'acorn';
import { callBuiltIn, callCollectionMethod, callExpressionMethod, type Call } from './built-ins.js';
import type { Findings } from './findings.js';
import { internalsOf, parseFunction } from './reflection.js';
import { scopeAround } from './scope.js';
import {
  asArgument,
  forget,
  isFunction,
  isPlain,
  join,
  known,
  MAYBE,
  memberOf,
  PLAIN,
  UNDEFINED,
  weaken,
  type Scope,
  type Closure,
  type Value,
} from './values.js';

/** Helpers are followed this deep, and this many in all, so that a call into a large library ends soon. */
const MAX_DEPTH = 8;
const MAX_HELPERS = 300;

/** What reads the body of a function. */
export interface BodyReader {
  readBody(closure: Closure, self: Value, args: readonly Value[]): Value;
  repeat<T>(round: () => T): T;
}

/** Where a call is written. */
export interface CallSite {
  readonly node: AnyNode;
  readonly scope: Scope;
}

interface Resolved {
  readonly closure: Closure;
  readonly self: Value;
  readonly args: readonly Value[];
}

/** Finds what a call runs: a function that is understood, one that can be read, or one that is neither. */
export class Calls {
  private readonly stack: Closure['node'][] = [];
  private readonly scopes = new Map<object, Scope>();
  private helperDepth = 0;
  private helpers = 0;

  constructor(
    private readonly reader: BodyReader,
    private readonly findings: Findings,
  ) {}

  /** Whether the code being read is in a function from outside the callback. */
  get isInHelper(): boolean {
    return this.helperDepth > 0;
  }

  /** Reads the callback itself. */
  start(callback: unknown, args: readonly Value[]): void {
    const resolved = this.resolve(known(callback), PLAIN, args);
    if (resolved) this.enter(resolved.closure, resolved.self, resolved.args);
  }

  callMethod(receiver: Value, name: string | undefined, args: readonly Value[], site: CallSite): Value {
    const ofExpression = callExpressionMethod(receiver, name, args);
    if (ofExpression) return ofExpression;
    if (isFunction(receiver) && name === 'call') return this.call(receiver, args.slice(1), site, args[0]);
    const callee = memberOf(receiver, name);
    const isUsers =
      callee.kind === 'closure' ||
      (callee.kind === 'known' && isFunction(callee) && parseFunction(callee.value as object));
    const ofCollection = !isUsers && name && callCollectionMethod(receiver, name, this.callOf(args, site));
    return ofCollection || this.call(callee, args, site, receiver);
  }

  call(callee: Value, args: readonly Value[], site: CallSite, self = UNDEFINED): Value {
    return this.dispatch(callee, self, args, site, true);
  }

  /** For a function that is not read. It may call the functions that it is given, and change the containers. */
  callUnread(args: readonly Value[], site: CallSite): Value {
    const given = args.every((value) => value.kind === 'closure' || isPlain(value)) ? PLAIN : MAYBE;
    const results = args
      .filter(({ kind }) => kind === 'closure')
      .map((callback) => this.reader.repeat(() => this.call(callback, [given, given, given], site)));
    const result = weaken(join([given, ...results]));
    for (const value of args) forget(value, result);
    return result;
  }

  private dispatch(
    callee: Value,
    self: Value,
    args: readonly Value[],
    site: CallSite,
    hasOtherCallers: boolean,
  ): Value {
    const builtIn = callBuiltIn(callee, this.callOf(args, site));
    if (builtIn) return builtIn;
    const isHelper = callee.kind === 'known';
    // With plain arguments, a helper is followed only to learn whether it gives an expression or a rule.
    const isOfPlain = [self, ...args].every(isPlain);
    const maxDepth = isOfPlain ? 2 : MAX_DEPTH;
    const mayFollow = !isHelper || (this.helperDepth < maxDepth && this.helpers < MAX_HELPERS);
    const resolved = mayFollow
      ? this.resolve(callee, self, hasOtherCallers ? args.map(asArgument) : args)
      : undefined;
    if (!resolved || this.stack.includes(resolved.closure.node)) {
      const result = this.callUnread(
        [self, ...args].filter((value) => value !== callee),
        site,
      );
      return isPlain(callee) ? result : MAYBE;
    }
    const { helper } = this.findings;
    if (isHelper) {
      this.helpers++;
      this.helperDepth++;
      this.findings.helper = (callee.value as () => void).name.replace(/^(bound )+/, '') || helper;
    }
    const result = this.enter(resolved.closure, resolved.self, resolved.args);
    if (isHelper) this.helperDepth--;
    this.findings.helper = helper;
    // Such as a number of a library's, whose `gt` gives a plain boolean.
    if (isHelper && isOfPlain && result.kind === 'maybe') return PLAIN;
    // How the helper used the value says nothing about how its caller does.
    return result.kind === 'expression' ? { ...result, isUsed: false, isInspected: undefined } : result;
  }

  private enter(closure: Closure, self: Value, args: readonly Value[]): Value {
    this.stack.push(closure.node);
    const result = this.reader.readBody(closure, self, args);
    this.stack.pop();
    return result;
  }

  private callOf(args: readonly Value[], site: CallSite): Call {
    return {
      args,
      findings: this.findings,
      isInHelper: this.isInHelper,
      siteOf: (operator) => ({ operator, node: site.node, source: site.scope.source }),
      // A named function is a helper, with other callers; one written in place has only these arguments.
      callBack: (callback, given) => this.dispatch(callback, PLAIN, given, site, callback.kind === 'known'),
      repeat: (round) => this.reader.repeat(round),
    };
  }

  /** The code that a call runs, or undefined if it cannot be read. */
  private resolve(callee: Value, self: Value, args: readonly Value[]): Resolved | undefined {
    if (callee.kind === 'closure') return { closure: callee, self, args };
    if (callee.kind !== 'known' || typeof callee.value !== 'function') return undefined;
    const parsed = parseFunction(callee.value);
    if (!parsed) {
      const { bound } = internalsOf(callee.value);
      return (
        bound && this.resolve(known(bound.target), known(bound.self), [...bound.args.map(known), ...args])
      );
    }
    const scope = this.scopes.get(callee.value) ?? scopeAround(callee.value, parsed.source);
    this.scopes.set(callee.value, scope);
    return { closure: { kind: 'closure', node: parsed.node, scope }, self, args };
  }
}
