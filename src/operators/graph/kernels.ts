import { loadWgsl, kernelsIn, type Kernel } from '../../gpu/kernel.js';

/** The text of files in this folder. */
export function graphWgsl(...files: string[]): string {
  return loadWgsl(import.meta.url, ...files);
}

/** A kernel for each entry point of some files, which are compiled together. */
export function graphKernels<Entry extends string>(files: string[], entries: Entry[]): Record<Entry, Kernel> {
  return kernelsIn('graph', graphWgsl(...files), entries);
}
