import { withNullable, type ColumnType } from '../data/types.js';
import { strictSignature, type Definition } from './definition.js';
import type { Implementation } from './implementation.js';
import type { CallExpr, Expr } from './tree.js';
import { isInteger, isNumeric } from './type-rules.js';

const isConstant = (arg: Expr): boolean => arg.op === 'literal' && arg.value !== null;

const PARAMETERS = {
  string: (arg) => arg.type.kind === 'string',
  bytes: (arg) => arg.type.kind === 'bytes',
  array: (arg) => arg.type.kind === 'array',
  map: (arg) => arg.type.kind === 'map',
  boolean: (arg) => arg.type.kind === 'boolean',
  timestamp: (arg) => arg.type.kind === 'timestamp',
  float64: (arg) => arg.type.kind === 'float64',
  int64: (arg) => arg.type.kind === 'int64',
  integer: (arg) => isInteger(arg.type),
  number: (arg) => isNumeric(arg.type),
  'constant string': (arg) => isConstant(arg) && arg.type.kind === 'string',
  'constant integer': (arg) => isConstant(arg) && isInteger(arg.type),
} satisfies Record<string, (arg: Expr) => boolean>;

export type Parameter = keyof typeof PARAMETERS;

export interface Parameters {
  readonly takes: readonly Parameter[];
  readonly optional?: readonly Parameter[];
}

/** The part of a definition that checks the arguments. `resolve` sees only those that fit. */
export function taking(
  { takes, optional = [] }: Parameters,
  resolve: Definition['resolve'],
): Omit<Definition, 'implement'> {
  const all = [...takes, ...optional];
  const fits = (args: readonly Expr[]): boolean =>
    args.length >= takes.length &&
    args.length <= all.length &&
    args.every((arg, index) => PARAMETERS[all[index]](arg));
  return {
    takes: `(${[...takes, ...optional.map((name) => `optional ${name}`)].join(', ')})`,
    arity: 'any',
    resolve: (args) => (fits(args) ? resolve(args) : undefined),
  };
}

/** A function with one result type. That is nullable if `gives` or any argument is, or if `mayBeNull`. */
export function typed(
  signature: Parameters & {
    readonly gives: ColumnType;
    readonly mayBeNull?: (args: readonly Expr[]) => boolean;
  },
  implement: Implementation | ((call: CallExpr) => Implementation),
): Definition {
  const { gives, mayBeNull } = signature;
  return {
    ...taking(signature, (args) =>
      gives.nullable || mayBeNull?.(args)
        ? { args, type: withNullable(gives, true) }
        : strictSignature(args, gives),
    ),
    implement: typeof implement === 'function' ? implement : () => implement,
  };
}

/** A function whose result has the type of its first argument, and is null if any argument is. */
export function typedLike(parameters: Parameters, implement: Definition['implement']): Definition {
  return { ...taking(parameters, (args) => strictSignature(args, args[0].type)), implement };
}

/** The value of a `constant string` argument, if it was given. */
export function constantText(args: readonly Expr[], index: number, otherwise = ''): string {
  const arg = args.at(index);
  return arg?.op === 'literal' ? ((arg.value as string | null) ?? otherwise) : otherwise;
}

/** The value of a `constant integer` argument, if it was given. */
export function constantInteger(args: readonly Expr[], index: number, otherwise: number): number {
  const arg = args.at(index);
  return arg?.op === 'literal' ? Number(arg.value) : otherwise;
}

export function mayBeNegative(arg: Expr | undefined): boolean {
  return arg !== undefined && (arg.op !== 'literal' || Number(arg.value) < 0);
}

/** For a type rule that wraps an argument in another call, with arguments that are known to fit. */
export function applied(definitions: Record<string, Definition>, name: string, ...args: Expr[]): CallExpr {
  const signature = definitions[name].resolve(args);
  if (!signature) throw new Error(`A type rule misused "${name}".`);
  return { op: 'call', name, ...signature };
}
