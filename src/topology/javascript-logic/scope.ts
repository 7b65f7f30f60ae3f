import { internalsOf, readProperty } from './reflection.js';
import { join, known, PLAIN, type Value, type Region, type Scope } from './values.js';

interface Variable {
  value: Value;
  readonly region?: Region;
}

/** What a real function can see. */
export function scopeAround(callable: object, source: string): Scope {
  return new LexicalScope(source, callable, true);
}

class LexicalScope implements Scope {
  private readonly variables = new Map<string, Variable>();
  private closedOver: readonly object[] | undefined;

  constructor(
    readonly source: string,
    /** Outermost, the real function, whose variables are fetched when one is first needed. */
    private readonly parent: LexicalScope | object,
    private readonly isFunction: boolean,
  ) {}

  inner(of: 'block' | 'function'): Scope {
    return new LexicalScope(this.source, this, of === 'function');
  }

  get ofFunction(): Scope {
    return this.isFunction ? this : (this.parent as Scope).ofFunction;
  }

  has(name: string): boolean {
    return this.variables.has(name);
  }

  declare(name: string, value: Value, region?: Region): void {
    this.variables.set(name, { value, region });
  }

  read(name: string): Value {
    return this.find(name).value;
  }

  assign(name: string, value: Value, region: Region): void {
    const variable = this.find(name);
    variable.value = variable.region === region ? value : join([variable.value, value]);
  }

  private find(name: string): Variable {
    const own = this.variables.get(name);
    if (own) return own;
    if (this.parent instanceof LexicalScope) return this.parent.find(name);
    this.closedOver ??= internalsOf(this.parent).scopes;
    const holder = this.closedOver.find((scope) => Object.hasOwn(scope, name));
    const found = readProperty(holder, name);
    const variable = { value: found ? known(found.value) : PLAIN };
    this.variables.set(name, variable);
    return variable;
  }
}
