import type { ColumnType } from '../data/types.js';
import type { Implementation } from './implementation.js';
import type { CallExpr, Expr } from './tree.js';

/** A call's arguments after implicit casts, and its result type. */
export interface Signature {
  readonly args: readonly Expr[];
  readonly type: ColumnType;
}

export interface Definition {
  /** What the function takes, for errors. It ends the sentence "It takes ...". */
  readonly takes: string;
  /** `chain` is two or more, applied from the left. */
  readonly arity: number | 'chain' | 'any';
  /** The type rule. Undefined if the arguments do not fit. */
  resolve(args: readonly Expr[]): Signature | undefined;
  implement(call: CallExpr): Implementation;
}

/** The signature of a function that gives null if any argument is null. */
export function strictSignature(args: readonly Expr[], type: ColumnType): Signature {
  return { args, type: { ...type, nullable: args.some((arg) => arg.type.nullable) } };
}
