import type { DataType } from '../../data/types.js';
import type { WgslSource } from './source.js';

/** The limit for one key in one operator. Four snapshots of it, and more, must fit the smallest adapter's buffer. */
export const MAX_STATE_WORDS = 2 ** 22;

/** A column that a kernel reads or writes. */
export interface Port {
  /** In the WGSL. */
  readonly name: string;
  /** In the stream. */
  readonly column: string;
  readonly type: DataType;
}

/** A WGSL struct of 32-bit members, which so has no padding. */
export interface Struct {
  readonly members: readonly { readonly name: string; readonly type: string; readonly words: number }[];
  readonly words: number;
}

/** One dispatch: the user's function, and the threads that it runs on. */
export interface Pass {
  readonly run: string;
  readonly each: 'row' | 'batch';
  /** Of a workgroup; undefined where a single thread takes the row or the batch. */
  readonly threads: number | undefined;
  /** For each row or batch; undefined where the function is not told which one it is in. */
  readonly workgroups: number | undefined;
}

export interface Consumption {
  readonly atLeast: number;
  /** A multiple of `atLeast`, or Infinity. */
  readonly atMost: number;
  readonly history: number;
}

/** A checked kernel. */
export interface KernelSpec {
  readonly name: string;
  readonly source: WgslSource;
  readonly inputs: readonly Port[];
  readonly outputs: readonly Port[];
  readonly emits: 'one' | 'any';
  readonly consumes: Consumption;
  readonly constants: Readonly<Record<string, number>>;
  readonly params: Struct & { readonly values: Uint32Array };
  readonly state: Struct;
  readonly scratch: Struct;
  readonly rowScratch: Struct;
  /** In the order in which they run, with repeats written out. */
  readonly passes: readonly Pass[];
  readonly rejects: readonly { readonly name: string; readonly reason: string }[];
  /** Whether it reads `position`, which only a key's rows in order have. */
  readonly usesPosition: boolean;
  readonly usesRanks: boolean;
}

/** Whether a row's results may depend on the rows before it. */
export function isStateful({ state, consumes, usesPosition }: KernelSpec): boolean {
  return state.words > 0 || consumes.history > 0 || consumes.atLeast > 1 || usesPosition;
}

export function isSequence(type: DataType): boolean {
  return type.kind === 'array' || type.kind === 'string' || type.kind === 'bytes';
}

/** The user's reasons come first. A row's verdict is its reason's index here, plus one. */
export function reasonsOf({ name, rejects }: KernelSpec): string[] {
  return [
    ...rejects.map(({ reason }) => reason),
    'it set an element beyond the length that it gave with resize',
    'it emitted a result for a row outside its batch',
    'it made a string that is not UTF-8',
    'it made a timestamp outside the years 1 to 9999',
  ].map((reason) => `the kernel "${name}" rejected the row: ${reason}`);
}
