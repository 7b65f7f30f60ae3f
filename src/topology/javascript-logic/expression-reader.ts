import type * as Syntax from 'acorn';
import type { Calls } from './calls.js';
import type { Findings, Site } from './findings.js';
import {
  container,
  copyOf,
  elementsOf,
  forget,
  isCertain,
  join,
  known,
  MAYBE,
  memberOf,
  PLAIN,
  UNDEFINED,
  varying,
  weaken,
  type Container,
  type Value,
  type Region,
  type Scope,
} from './values.js';

const EQUALITY = /^[=!]==?$/;
const ORDER = /^[<>]=?$/;

/** Where a pattern puts its values. */
export type Bind = (name: string, value: Value) => void;

/** Works out what JavaScript's expressions give, without running them, and notes their tests. */
export class ExpressionReader {
  /** The stretch of code that is being read. */
  region: Region = Symbol();
  /** Whether the `?.` chain that is being read may stop short. */
  private mayStop = false;

  constructor(
    private readonly calls: Calls,
    private readonly findings: Findings,
  ) {}

  /** Reads code that may not run. */
  branch<T>(read: () => T): T {
    const { region } = this;
    this.region = Symbol();
    const result = read();
    this.region = region;
    return result;
  }

  /** The value of `node`, which is put to use. */
  read(node: Syntax.AnyNode, scope: Scope): Value {
    const value = this.peek(node, scope);
    if (value.kind === 'expression') value.isUsed = true;
    return value;
  }

  /** Reads `node` as a condition of `whole`. Each part of `a && b` or `a ? b : c` is then one too. */
  test(node: Syntax.AnyNode, scope: Scope, operator: string, whole: Syntax.AnyNode): Value {
    if (node.type === 'LogicalExpression' && node.operator !== '??') {
      const left = this.test(node.left, scope, node.operator, node);
      return weaken(join([left, this.branch(() => this.test(node.right, scope, operator, whole))]));
    }
    const value = this.peek(node, scope);
    this.findings.test(value, siteOf(operator, whole, node, scope));
    return value;
  }

  /** Notes an equality test, as `===` and `case` make. */
  compare(operands: readonly [Value, Value], sites: readonly [Site, Site]): void {
    this.findings.compare(operands[0], operands[1], sites[0]);
    this.findings.compare(operands[1], operands[0], sites[1]);
  }

  /** The value of `node`, which is only looked at. */
  peek(node: Syntax.AnyNode, scope: Scope): Value {
    switch (node.type) {
      case 'Identifier':
        return node.name === 'undefined' ? UNDEFINED : scope.read(node.name);
      case 'ThisExpression':
        return scope.read('this');
      case 'Literal':
        return known(node.value);
      case 'ArrowFunctionExpression':
      case 'FunctionExpression':
        return { kind: 'closure', node, scope };
      case 'ArrayExpression':
        return this.array(node.elements, scope);
      case 'ObjectExpression':
        return this.object(node, scope);
      case 'MemberExpression':
        return this.member(node, scope);
      case 'CallExpression':
      case 'NewExpression':
        return this.call(node, scope);
      case 'ChainExpression':
        return this.chain(node, scope);
      case 'SequenceExpression':
        for (const first of node.expressions.slice(0, -1)) this.read(first, scope);
        return this.peek(node.expressions[node.expressions.length - 1], scope);
      case 'UnaryExpression':
        return this.unary(node, scope);
      case 'BinaryExpression':
        return this.binary(node, scope);
      case 'LogicalExpression':
        return this.logical(node, scope);
      case 'ConditionalExpression':
        return this.conditional(node, scope);
      case 'AssignmentExpression':
        return this.assignment(node, scope);
      case 'UpdateExpression':
        this.assign(node.argument as Syntax.Pattern, PLAIN, scope);
        return PLAIN;
      case 'TemplateLiteral':
        for (const part of node.expressions) this.read(part, scope);
        return PLAIN;
      case 'TaggedTemplateExpression':
        return this.calls.callUnread([this.array(node.quasi.expressions, scope)], { node, scope });
      case 'AwaitExpression':
      case 'YieldExpression':
        return node.argument ? weaken(this.read(node.argument, scope)) : PLAIN;
      default:
        return MAYBE;
    }
  }

  assign(pattern: Syntax.Pattern, value: Value, scope: Scope): void {
    this.bind(pattern, value, scope, (name, part) => scope.assign(name, part, this.region));
  }

  /** Takes `value` apart as `pattern` does. */
  bind(pattern: Syntax.Pattern, value: Value, scope: Scope, bind: Bind): void {
    switch (pattern.type) {
      case 'Identifier':
        return bind(pattern.name, value);
      case 'AssignmentPattern': {
        const isMissing = value.kind === 'known' && value.value === undefined;
        const fallback = this.branch(() => this.read(pattern.right, scope));
        const isThere = value.kind === 'expression' || value.kind === 'row';
        // Another caller may pass null in place of a default.
        const given =
          isMissing && fallback.kind !== 'expression' ? fallback : weaken(join([value, fallback]));
        return this.bind(pattern.left, isThere ? value : given, scope, bind);
      }
      case 'RestElement':
        return this.bind(pattern.argument, container([], elementsOf(value)), scope, bind);
      case 'ArrayPattern':
        return pattern.elements.forEach((element, index) => {
          const part = element?.type === 'RestElement' ? value : memberOf(value, String(index));
          if (element) this.bind(element, part, scope, bind);
        });
      case 'ObjectPattern': {
        const taken = new Set<string | undefined>();
        for (const property of pattern.properties) {
          if (property.type === 'RestElement') {
            const rest = taken.has(undefined) ? undefined : copyOf(value)?.filter(([key]) => !taken.has(key));
            this.bind(property.argument, rest ? container(rest) : weaken(value), scope, bind);
          } else {
            const key = this.keyOf(property.key, property.computed, scope);
            taken.add(key);
            this.bind(property.value, this.select(value, key, property.computed), scope, bind);
          }
        }
        return;
      }
      case 'MemberExpression': {
        const object = this.read(pattern.object, scope);
        const key = this.keyOf(pattern.property, pattern.computed, scope);
        if (object.kind !== 'container') return forget(value);
        if (key === undefined) return forget(object, weaken(join([value, PLAIN])));
        object.members.set(key, join([memberOf(object, key), value]));
      }
    }
  }

  private keyOf(key: Syntax.AnyNode, isComputed: boolean, scope: Scope): string | undefined {
    if (key.type === 'PrivateIdentifier') return `#${key.name}`;
    if (!isComputed && key.type === 'Identifier') return key.name;
    const value = this.read(key, scope);
    const isKey = value.kind === 'known' && ['string', 'number'].includes(typeof value.value);
    return isKey ? String(value.value) : undefined;
  }

  private select(object: Value, key: string | undefined, isComputed: boolean): Value {
    const member = memberOf(object, key);
    if (!isComputed || member.kind !== 'expression') return member;
    // `columns[name]` looks one up, and may find none. A row would throw, but a helper may be written for any
    // object, so there a test counts only if it is of a boolean column.
    if (object.kind !== 'row') return /^\d+$/.test(key ?? '') ? member : MAYBE;
    if (!this.calls.isInHelper) return varying(member);
    const isFlag = object.type.fields.some(({ name, type }) => name === key && type.kind === 'boolean');
    return { kind: 'expression', varies: true, isOptional: true, isUsed: !isFlag };
  }

  private member(node: Syntax.MemberExpression, scope: Scope): Value {
    const object = this.receiverOf(node, scope);
    const key = this.keyOf(node.property, node.computed, scope);
    if (key !== 'length' || object.kind !== 'expression') return this.select(object, key, node.computed);
    this.findings.test(object, siteOf('length', node, node.object, scope));
    return PLAIN;
  }

  private receiverOf(node: Syntax.MemberExpression, scope: Scope): Value {
    const object = this.read(node.object, scope);
    if (node.optional && !isCertain(object)) this.mayStop = true;
    return object;
  }

  private chain(node: Syntax.ChainExpression, scope: Scope): Value {
    const outer = this.mayStop;
    this.mayStop = false;
    const value = this.peek(node.expression, scope);
    const result = this.mayStop ? weaken(value) : value;
    this.mayStop = outer;
    return result;
  }

  private call(node: Syntax.CallExpression | Syntax.NewExpression, scope: Scope): Value {
    const { callee } = node;
    const site = { node, scope };
    if (node.type === 'CallExpression' && node.optional) this.mayStop = true;
    if (node.type === 'CallExpression' && callee.type === 'MemberExpression') {
      const receiver = this.receiverOf(callee, scope);
      const name = this.keyOf(callee.property, callee.computed, scope);
      return this.calls.callMethod(receiver, name, this.argumentsOf(node, scope), site);
    }
    const target = this.read(callee, scope);
    const args = this.argumentsOf(node, scope);
    const isRead = node.type === 'CallExpression' || (target.kind === 'known' && target.value === Set);
    if (isRead) return this.calls.call(target, args, site);
    return container([], [this.calls.callUnread(args, site)]);
  }

  private argumentsOf(node: Syntax.CallExpression | Syntax.NewExpression, scope: Scope): Value[] {
    const { members, others } = this.array(node.arguments, scope);
    // After a spread, no argument's place is known.
    return [
      ...members.values(),
      ...(others.length > 0 ? Array<Value>(8).fill(weaken(join([...others, PLAIN]))) : []),
    ];
  }

  private array(elements: readonly (Syntax.AnyNode | null)[], scope: Scope): Container {
    const array = container();
    for (const [index, element] of elements.entries()) {
      if (element?.type === 'SpreadElement') {
        array.others.push(...elementsOf(this.read(element.argument, scope)));
      } else {
        const value = element ? this.read(element, scope) : UNDEFINED;
        if (array.others.length > 0) array.others.push(value);
        else array.members.set(String(index), value);
      }
    }
    return array;
  }

  private object(node: Syntax.ObjectExpression, scope: Scope): Container {
    const object = container();
    for (const property of node.properties) {
      let entries: [string, Value][] | undefined;
      const value = this.read(property.type === 'SpreadElement' ? property.argument : property.value, scope);
      if (property.type === 'SpreadElement') {
        entries = copyOf(value);
      } else {
        const key = this.keyOf(property.key, property.computed, scope);
        if (key !== undefined) entries = [[key, property.kind === 'init' ? value : MAYBE]];
      }
      if (!entries) forget(object, weaken(value));
      for (const [key, member] of entries ?? []) object.members.set(key, member);
    }
    return object;
  }

  private unary(node: Syntax.UnaryExpression, scope: Scope): Value {
    const { operator, argument } = node;
    if (operator === '!') this.test(argument, scope, '!', node);
    else if (operator === 'typeof') inspect(this.read(argument, scope));
    else if (operator === 'delete' && argument.type === 'MemberExpression')
      this.assign(argument, PLAIN, scope);
    else this.read(argument, scope);
    return operator === 'void' ? UNDEFINED : PLAIN;
  }

  private binary(node: Syntax.BinaryExpression, scope: Scope): Value {
    const { operator } = node;
    const isTest = EQUALITY.test(operator) || ORDER.test(operator);
    const sides = [node.left, node.right];
    const [left, right] = sides.map((side) => (isTest ? this.peek(side, scope) : this.read(side, scope)));
    const [leftSite, rightSite] = sides.map((side) => siteOf(operator, node, side, scope));
    if (EQUALITY.test(operator)) this.compare([left, right], [leftSite, rightSite]);
    if (ORDER.test(operator)) {
      this.findings.test(left, leftSite);
      this.findings.test(right, rightSite);
    }
    if (operator === 'instanceof') inspect(left);
    if (operator === 'in') inspect(right);
    return PLAIN;
  }

  /** Also the right side of `a &&= b` and the like. */
  private logical(node: Syntax.LogicalExpression | Syntax.AssignmentExpression, scope: Scope): Value {
    const { left, right, operator } = node;
    const isAnd = operator.startsWith('&&');
    let first: Value;
    if (isAnd && isGuard(left, right, scope) && this.peek(left, scope).kind === 'row') {
      // `row.address && row.address.city` works as meant: the city is null where the address is.
      return this.read(right, scope);
    } else if (isAnd) {
      first = weaken(this.test(left, scope, operator, node));
    } else {
      first = this.read(left, scope);
      this.findings.test(first, siteOf(operator, node, left, scope));
    }
    const second = this.branch(() => this.read(right, scope));
    // `extra ?? lit(true)` is an expression whether or not `extra` is there.
    if (!isAnd && second.kind === 'expression' && first.kind !== 'plain') {
      const isOneOrNone = first.kind === 'expression' || (first.kind === 'known' && !first.value);
      if (isOneOrNone) return varying(second);
    }
    return join([first, second]);
  }

  private conditional(node: Syntax.ConditionalExpression, scope: Scope): Value {
    const subject = subjectOfCompiledChain(node);
    if (subject) {
      const isThere = isCertain(this.read(subject, scope));
      const value = this.read(node.alternate, scope);
      return isThere ? value : weaken(value);
    }
    this.test(node.test, scope, '?:', node);
    return join([node.consequent, node.alternate].map((side) => this.branch(() => this.read(side, scope))));
  }

  private assignment(node: Syntax.AssignmentExpression, scope: Scope): Value {
    const isLogical = /^(&&|\|\||\?\?)=$/.test(node.operator);
    const right = isLogical ? this.logical(node, scope) : this.read(node.right, scope);
    const value = isLogical || node.operator === '=' ? right : PLAIN;
    this.assign(node.left, value, scope);
    return value;
  }
}

export function siteOf(operator: string, node: Syntax.AnyNode, operand: Syntax.AnyNode, scope: Scope): Site {
  return { operator, node, operand, source: scope.source };
}

function inspect(value: Value): void {
  if (value.kind === 'expression') value.isInspected = true;
}

/** Whether `right` begins with a member of `left`. */
function isGuard(left: Syntax.AnyNode, right: Syntax.AnyNode, { source }: Scope): boolean {
  return source.startsWith(`${source.slice(left.start, left.end)}.`, right.start);
}

/** For older targets, compilers turn `a?.b` into `a == null ? void 0 : a.b`, or `a === null || a === void 0 ? …`. */
function subjectOfCompiledChain({
  test,
  consequent,
}: Syntax.ConditionalExpression): Syntax.AnyNode | undefined {
  if (consequent.type !== 'UnaryExpression' || consequent.operator !== 'void') return undefined;
  const first = test.type === 'LogicalExpression' && test.operator === '||' ? test.left : test;
  if (first.type !== 'BinaryExpression' || !first.operator.startsWith('==')) return undefined;
  const sides = [first.left, first.right];
  const isNull = (side: Syntax.AnyNode): boolean => side.type === 'Literal' && side.raw === 'null';
  return sides.some(isNull) ? sides.find((side) => !isNull(side)) : undefined;
}
