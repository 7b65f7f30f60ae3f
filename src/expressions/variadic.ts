import { Fault } from '../scalars/faults.js';
import { ByteWriter } from '../scalars/text/byte-writer.js';
import type { View } from '../scalars/view.js';
import type { Getter, Implementation, Operand, Scalar, Share, WgslResult } from './implementation.js';
import { allOf } from './wgsl/syntax.js';

/* Functions of any number of values. They evaluate every argument, and give null if any is null. */

interface Variadic<Js, Wgsl> {
  readonly mayFail?: boolean;
  readonly table?: Uint32Array;
  readonly js: Js;
  /** Absent for a host function. */
  readonly wgsl?: (args: string[], share: Share, table: string) => Wgsl;
  /** The WGSL for "`js` would not give null". */
  readonly isDefined?: (args: string[], share: Share) => string;
}

type Result = Scalar | null | Fault;

function unlessNull(args: readonly Getter[], compute: (values: Scalar[]) => Result): (row: number) => Result {
  const values: Scalar[] = [];
  return (row) => {
    let hasNull = false;
    for (let index = 0; index < args.length; index++) {
      const value = args[index](row);
      if (value === null) hasNull = true;
      else values[index] = value;
    }
    return hasNull ? null : compute(values);
  };
}

function onDevice<Wgsl>(
  { mayFail = false, table, wgsl, isDefined }: Variadic<unknown, Wgsl>,
  resultOf: (code: Wgsl) => Omit<WgslResult, 'present'>,
): Omit<Implementation, 'js'> {
  if (!wgsl) return { mayFail };
  const write = (args: readonly Operand[], share: Share, firstWord: string): WgslResult => {
    const values = args.map((arg) => arg.value);
    const present = allOf(...args.map((arg) => arg.present), isDefined?.(values, share) ?? 'true');
    return { ...resultOf(wgsl(values, share, firstWord)), present };
  };
  return { mayFail, table, wgsl: write };
}

export function computed<A extends (Scalar | undefined)[]>(
  spec: Variadic<(args: A) => Result, string>,
): Implementation {
  return {
    ...onDevice(spec, (value) => ({ value })),
    js: (args) => unlessNull(args, (values) => spec.js(values as A)),
  };
}

/** The result is part of the first argument: `js` narrows a copy of that, and says whether there is one. */
export function narrowed<A extends [View, ...(Scalar | undefined)[]]>(
  spec: Variadic<(part: View, args: A) => boolean, string>,
): Implementation {
  return {
    ...onDevice(spec, (value) => ({ value })),
    js: (args) => {
      const part: View = { bytes: new Uint8Array(0), start: 0, length: 0 };
      return unlessNull(args, (values) => {
        ({ bytes: part.bytes, start: part.start, length: part.length } = values[0] as View);
        return spec.js(part, values as A) ? part : null;
      });
    },
  };
}

/** What a function that writes its result returns: nothing, or why there is no result. */
export type Written = void | null | Fault;

/** Gives a view of what `write` writes, which lasts until the next call. */
export function viewOfWritten<T>(write: (out: ByteWriter, input: T) => Written): (input: T) => Result {
  const out = new ByteWriter();
  const view: View = { bytes: out.bytes, start: 0, length: 0 };
  return (input) => {
    out.length = 0;
    const refusal = write(out, input);
    if (refusal !== undefined) return refusal;
    view.bytes = out.bytes;
    view.length = out.length;
    return view;
  };
}

/**
 * The result is new bytes: `js` writes them, and `wgsl` gives statements that call the `put_` functions. With
 * `mayFail`, more than `MAX_BUILT_BYTES` is `TOO_LONG` in a kernel, and `js` must say the same.
 */
export function built<A extends (Scalar | undefined)[]>(
  spec: Variadic<(out: ByteWriter, args: A) => Written, string | string[]>,
): Implementation {
  return {
    ...onDevice(spec, (writes) => ({ value: 'built_view()', writes: [writes].flat() })),
    builds: true,
    js: (args) =>
      unlessNull(
        args,
        viewOfWritten((out, values) => spec.js(out, values as A)),
      ),
  };
}

/** Gives null where the function itself would fail. Its arguments still fail. */
export function nullOnFault(implementation: Implementation): Implementation {
  return {
    ...implementation,
    mayFail: false,
    catchesFaults: true,
    js: (args) => {
      const compute = implementation.js(args);
      return (row) => {
        const result = compute(row);
        return result instanceof Fault ? null : result;
      };
    },
  };
}
