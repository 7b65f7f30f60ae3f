import type * as Syntax from 'acorn';
import { Calls, type BodyReader } from './calls.js';
import { ExpressionReader, siteOf } from './expression-reader.js';
import type { Findings } from './findings.js';
import {
  elementsOf,
  isPlain,
  join,
  MAYBE,
  PLAIN,
  tuple,
  UNDEFINED,
  type Closure,
  type Value,
  type Scope,
} from './values.js';

/**
 * Each loop is read twice, so the work doubles with each level. Deeper loops are read once, and their tests are not
 * refused.
 */
const MAX_LOOP_DEPTH = 5;

/** Reads the statements of functions. Both sides of every branch are read, and nothing is run. */
export class FunctionReader implements BodyReader {
  readonly calls: Calls;
  private readonly expressions: ExpressionReader;
  private returned: Value[] = [];
  private loopDepth = 0;

  constructor(private readonly findings: Findings) {
    this.calls = new Calls(this, findings);
    this.expressions = new ExpressionReader(this.calls, findings);
  }

  readBody({ node, scope: outer }: Closure, self: Value, args: readonly Value[]): Value {
    const { expressions, returned } = this;
    const scope = outer.inner('function');
    if (node.type !== 'ArrowFunctionExpression') {
      scope.declare('this', self);
      scope.declare('arguments', args.every(isPlain) ? PLAIN : MAYBE);
    }
    const results: Value[] = (this.returned = []);
    expressions.branch(() => {
      for (const [index, parameter] of node.params.entries()) {
        if (parameter.type !== 'RestElement') this.declare(parameter, args.at(index) ?? UNDEFINED, scope);
        else this.declare(parameter.argument, { ...tuple(args.slice(index)), isArgument: true }, scope);
      }
      if (node.body.type !== 'BlockStatement') return void results.push(expressions.read(node.body, scope));
      this.block(node.body.body, scope);
      if (!alwaysExits(node.body)) results.push(UNDEFINED);
    });
    this.returned = returned;
    return node.async || node.generator ? MAYBE : join(results);
  }

  /** The first round only shows what the variables can hold in a later one. */
  repeat<T>(round: () => T): T {
    const read = (): T => this.expressions.branch(round);
    const isJudged = ++this.loopDepth <= MAX_LOOP_DEPTH;
    const first = this.findings.muted(read);
    const result = isJudged ? read() : first;
    this.loopDepth--;
    return result;
  }

  private declare(pattern: Syntax.Pattern, value: Value, scope: Scope): void {
    const { expressions } = this;
    expressions.bind(pattern, value, scope, (name, part) => scope.declare(name, part, expressions.region));
  }

  /** `given` is the value from a `for … of`. */
  private variables({ kind, declarations }: Syntax.VariableDeclaration, scope: Scope, given?: Value): void {
    const { expressions } = this;
    for (const { id, init } of declarations) {
      const value = given ?? (init ? expressions.read(init, scope) : UNDEFINED);
      if (kind !== 'var') {
        this.declare(id, value, scope);
        continue;
      }
      // A `var` outlives its block, where it may not have been set.
      const home = scope.ofFunction;
      expressions.bind(id, value, scope, (name, part) => {
        if (home.has(name)) home.assign(name, part, expressions.region);
        else home.declare(name, home === scope ? part : join([UNDEFINED, part]), expressions.region);
      });
    }
  }

  private block(statements: readonly Syntax.AnyNode[], scope: Scope): void {
    for (const node of statements) {
      if (node.type === 'FunctionDeclaration' && node.id)
        scope.declare(node.id.name, { kind: 'closure', node, scope });
    }
    for (const node of statements) this.statement(node, scope);
  }

  private branch(node: Syntax.AnyNode | null | undefined, scope: Scope): void {
    if (node) this.expressions.branch(() => this.statement(node, scope.inner('block')));
  }

  private statement(node: Syntax.AnyNode, scope: Scope): void {
    const { expressions } = this;
    switch (node.type) {
      case 'ExpressionStatement':
        return void expressions.read(node.expression, scope);
      case 'ThrowStatement':
        return void expressions.read(node.argument, scope);
      case 'ReturnStatement':
        return void this.returned.push(node.argument ? expressions.read(node.argument, scope) : UNDEFINED);
      case 'VariableDeclaration':
        return this.variables(node, scope);
      case 'ClassDeclaration':
        return scope.declare(node.id?.name ?? '', PLAIN);
      case 'BlockStatement':
        return this.block(node.body, scope.inner('block'));
      case 'LabeledStatement':
        return this.branch(node.body, scope);
      case 'IfStatement':
        expressions.test(node.test, scope, 'if', node);
        this.branch(node.consequent, scope);
        return this.branch(node.alternate, scope);
      case 'SwitchStatement':
        return this.switch(node, scope.inner('block'));
      case 'WhileStatement':
      case 'DoWhileStatement':
      case 'ForStatement':
        return this.loop(node, scope.inner('block'));
      case 'ForInStatement':
      case 'ForOfStatement':
        return this.loopOver(node, scope);
      case 'TryStatement': {
        this.branch(node.block, scope);
        const caught = scope.inner('block');
        if (node.handler?.param) this.declare(node.handler.param, PLAIN, caught);
        this.branch(node.handler?.body, caught);
        return this.branch(node.finalizer, scope);
      }
      default:
    }
  }

  private switch(node: Syntax.SwitchStatement, scope: Scope): void {
    const { expressions } = this;
    const subject = expressions.peek(node.discriminant, scope);
    for (const { test, consequent } of node.cases) {
      expressions.branch(() => {
        if (test) {
          expressions.compare(
            [subject, expressions.peek(test, scope)],
            [siteOf('switch', node, node.discriminant, scope), siteOf('switch', node, test, scope)],
          );
        }
        this.block(consequent, scope);
      });
    }
  }

  private loop(
    node: Syntax.WhileStatement | Syntax.DoWhileStatement | Syntax.ForStatement,
    scope: Scope,
  ): void {
    const { expressions } = this;
    const { init, update } = node.type === 'ForStatement' ? node : { init: null, update: null };
    if (init?.type === 'VariableDeclaration') this.variables(init, scope);
    else if (init) expressions.read(init, scope);
    this.repeat(() => {
      if (node.test) expressions.test(node.test, scope, node.type === 'ForStatement' ? 'for' : 'while', node);
      this.statement(node.body, scope);
      if (update) expressions.read(update, scope);
    });
  }

  private loopOver(node: Syntax.ForInStatement | Syntax.ForOfStatement, outer: Scope): void {
    const iterable = this.expressions.read(node.right, outer);
    this.repeat(() => {
      for (const element of node.type === 'ForOfStatement' ? elementsOf(iterable) : [PLAIN]) {
        const scope = outer.inner('block');
        if (node.left.type === 'VariableDeclaration') this.variables(node.left, scope, element);
        else this.expressions.assign(node.left, element, scope);
        this.statement(node.body, scope);
      }
    });
  }
}

/** Whether a function that reaches this statement returns or throws in it. */
function alwaysExits(node: Syntax.AnyNode | null | undefined): boolean {
  if (node?.type === 'BlockStatement') return alwaysExits(node.body.findLast(isRun));
  if (node?.type === 'IfStatement') return alwaysExits(node.consequent) && alwaysExits(node.alternate);
  return node?.type === 'ReturnStatement' || node?.type === 'ThrowStatement';
}

function isRun({ type }: Syntax.AnyNode): boolean {
  return type !== 'FunctionDeclaration';
}
