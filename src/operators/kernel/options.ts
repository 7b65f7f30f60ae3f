import type { RowShape, Type } from '../../data/schema.js';

type Word = 'f32' | 'i32' | 'u32' | 'atomic<i32>' | 'atomic<u32>';

/** The members of a WGSL struct: `{ total: 'f32', x: 'array<f32, 4096>' }`. */
export type KernelMemory = Readonly<Record<string, Word | `array<${Word}, ${number}>`>>;

export interface KernelThreads {
  /** What one call of the function takes. Default: `'batch'` with state, else `'row'`. */
  readonly each?: 'row' | 'batch';
  /** Gives each call a workgroup of 1 to 256 threads, and the function a parameter `thread`. */
  readonly threads?: number;
  /** Gives each call this many such workgroups, and the function a parameter `workgroup`. */
  readonly workgroups?: number;
}

/** A function to run over all the input, once the passes before it have finished; or passes to repeat. */
export type KernelPass =
  | (KernelThreads & { readonly run: string })
  | { readonly repeat: number; readonly passes: readonly KernelPass[] };

export interface KernelOptions<I extends RowShape, O extends RowShape> extends KernelThreads {
  /** For errors, dead letters and `explain`. */
  readonly name: string;
  /** The columns that it reads. A stream may have more. */
  readonly input: Type<I>;
  /** The columns that it adds to a row, or replaces. */
  readonly output?: Type<O>;
  /** The text, or a file: `new URL('fir.wgsl', import.meta.url)`. */
  readonly wgsl: string | URL;
  /** Whether each row has one result, or those that `emit` makes. Default: `'one'`. */
  readonly emits?: 'one' | 'any';
  readonly consumes?: {
    /** A batch is a multiple of this many rows. Fewer wait for more. Default: 1. */
    readonly atLeast?: number;
    /** Default: no limit. */
    readonly atMost?: number;
    /** How many of the key's earlier rows can be read before a row. Default: 0. */
    readonly history?: number;
  };
  /** The WGSL's `params`. A number is an `f32`. */
  readonly params?: Readonly<Record<string, number | Float32Array | Int32Array | Uint32Array>>;
  /** Whole numbers that become WGSL constants, such as the sizes of arrays. */
  readonly constants?: Readonly<Record<string, number>>;
  /** `state[rows.key]`, which starts as zeros and is checkpointed. */
  readonly state?: KernelMemory;
  /** `scratch[rows.index]`, which is zeros for each batch. */
  readonly scratch?: KernelMemory;
  /** `row_scratch[row]`, likewise. */
  readonly rowScratch?: KernelMemory;
  /** In place of the one function `process`. */
  readonly passes?: readonly KernelPass[];
  /** Reasons for a bad record. `{ silent: 'no signal' }` gives the WGSL `reject_silent(row)`. */
  readonly rejects?: Readonly<Record<string, string>>;
}
