import type { Exact } from '../scalars/exact.js';
import type { Fault } from '../scalars/faults.js';
import type { View } from '../scalars/view.js';
import { allOf } from './wgsl/syntax.js';

/** A value in the JS evaluator. Floats are numbers; integers, timestamps and unscaled decimals are exact. */
export type Scalar = boolean | Exact | View;

export type Getter = (row: number) => Scalar | null;

/** A value in WGSL, as source. Where `present` is false the value is null, and `value` means nothing. */
export interface Operand {
  readonly value: string;
  readonly present: string;
}

/** Names a piece of WGSL, so that a kernel computes it once however many calls use it. */
export type Share = (hint: string, code: string) => string;

export interface WgslResult extends Operand {
  readonly faultCheck?: string;
  /** Calls of the `put_` functions of build.wgsl, which make `built_view()`. They run twice: first to measure. */
  readonly writes?: readonly string[];
}

/** Must end for any arguments, since a kernel computes nulls and untaken branches too. */
export type WgslWriter = (args: readonly Operand[], share: Share, table: string) => WgslResult;

/** A function for one set of argument types. Most are made by `strict`, `computed` or `built`. */
export interface Implementation {
  readonly mayFail: boolean;
  /** Whether the result may be newly built bytes, and not a part of an argument. */
  readonly builds?: boolean;
  /** Whether a fault that the WGSL raises makes the result null. */
  readonly catchesFaults?: boolean;
  /** Whether it may give another result for the same arguments, so that a row cannot be retracted by computing it again. */
  readonly isNondeterministic?: boolean;
  /** Constants for the WGSL, which is told where they start in `literals`. */
  readonly table?: Uint32Array;
  /** A view may be of any bytes, and need only last until the next call. */
  js(args: readonly Getter[]): (row: number) => Scalar | null | Fault;
  /** Without WGSL, every program that calls the function runs on the host. */
  readonly wgsl?: WgslWriter;
  /** For lazy functions: when JS would evaluate the next argument, so that its faults count. */
  reaches?(earlier: readonly Operand[]): string;
}

export type DeviceImplementation = Implementation & { readonly wgsl: WgslWriter };

/** A function of one or two values that are not null. */
export interface StrictFunction<T extends Scalar> {
  readonly mayFail?: boolean;
  readonly js: (a: T, b: T) => Scalar | Fault;
  readonly wgsl: (a: string, b: string, share: Share) => string;
}

/** Evaluates every argument, and gives null if any is null. */
export function strict<T extends Scalar>({
  mayFail = false,
  js,
  wgsl,
}: StrictFunction<T>): DeviceImplementation {
  return {
    mayFail,
    js: (args) => {
      const [first, second] = args;
      const isUnary = args.length === 1;
      return (row) => {
        const a = first(row);
        const b = isUnary ? a : second(row);
        return a === null || b === null ? null : js(a as T, b as T);
      };
    },
    wgsl: (args, share) => ({
      value: wgsl(args[0].value, args[args.length - 1].value, share),
      present: allOf(...args.map((arg) => arg.present)),
    }),
  };
}

export const IDENTITY = strict({ js: (a) => a, wgsl: (a) => a });
