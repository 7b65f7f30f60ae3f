import { loadWgsl, kernelsIn, type Kernel } from '../../gpu/kernel.js';

/** How many threads share a row's text. At most 64, for the ranks of shares.wgsl. */
export const THREADS = 32;

/** The text of files in this folder. */
export function textWgsl(...files: string[]): string {
  return loadWgsl(import.meta.url, ...files);
}

/** A kernel for each entry point of some files, which are compiled together. */
export function textKernels<Entry extends string>(files: string[], entries: Entry[]): Record<Entry, Kernel> {
  return kernelsIn('text', textWgsl(...files), entries);
}
