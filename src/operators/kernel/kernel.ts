/**
 * Users' own kernels. A *kernel* is WGSL with declared input and output columns, its *ports*. It runs as one or more
 * *passes*, each a dispatch. A *span* is consecutive rows of one key. Stateful kernels under one key, with the steps
 * between them, form a *chain* of *links*, which runs as one operator. A *snapshot* is a key's state at one time, and
 * replaces its stored rows before that time.
 */
import { GStreamError } from '../../data/errors.js';
import type { RowShape } from '../../data/schema.js';
import { checkKernel } from './check-options.js';
import type { KernelOptions } from './options.js';
import type { KernelSpec } from './spec.js';

type Renamed<S, Names> = Extract<
  { [N in keyof S as N extends keyof Names ? Names[N] & string : N]: S[N] },
  RowShape
>;

/** WGSL that reads the columns `I` and writes the columns `O`. Give it to a stream's `apply`. */
export class Kernel<I extends RowShape, O extends RowShape> {
  /** Carries the shapes for the compiler; never set. */
  declare readonly shape: { readonly input: I; readonly output: O };
  /** @internal */
  readonly spec: KernelSpec;

  /** @internal */
  constructor(spec: KernelSpec) {
    this.spec = spec;
  }

  /** The same kernel over other columns: `fir.on({ value: 'pressure' })`. The WGSL keeps its names. */
  on<const Names extends Partial<Record<keyof I | keyof O, string>>>(
    columns: Names,
  ): Kernel<Renamed<I, Names>, Renamed<O, Names>> {
    const { name, inputs, outputs } = this.spec;
    const names = new Map(Object.entries(columns as Record<string, string>));
    const known = [...new Set([...inputs, ...outputs].map(({ column }) => column))];
    const renamed = known.map((column) => names.get(column) ?? column);
    const written = outputs.map(({ column }) => names.get(column) ?? column);
    const isValid =
      [...names.keys()].every((column) => known.includes(column)) &&
      renamed.every((column) => typeof column === 'string') &&
      new Set(written).size === written.length;
    if (!isValid) {
      throw new GStreamError(
        'INVALID_JOB',
        `on() takes new names for columns of the kernel "${name}" (${known.join(', ')}), and no two outputs may share one.`,
      );
    }
    const [ins, outs] = [inputs, outputs].map((ports) =>
      ports.map((port) => ({ ...port, column: renamed[known.indexOf(port.column)] })),
    );
    return new Kernel({ ...this.spec, inputs: ins, outputs: outs });
  }
}

/** Declares a step in WGSL. */
export function kernel<I extends RowShape, O extends RowShape = Pick<I, never>>(
  options: KernelOptions<I, O>,
): Kernel<I, O> {
  return new Kernel(checkKernel(options, kernel));
}
