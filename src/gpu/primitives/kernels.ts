import type { DeviceBuffer } from '../buffer-pool.js';
import type { GpuContext } from '../context.js';
import { loadWgsl, kernelsIn, type Kernel } from '../kernel.js';

/** A kernel for each entry point of some files in this folder, which are compiled together. */
export function kernelsOf<Entry extends string>(
  files: string[],
  entryPoints: Entry[],
): Record<Entry, Kernel> {
  return kernelsIn(files[0], loadWgsl(import.meta.url, ...files), entryPoints);
}

export type Step = (
  context: GpuContext,
  buffers: readonly DeviceBuffer[],
  params: readonly number[],
  threads: number,
) => void;

/**
 * Steps that share a kernel, since a pipeline takes tens of milliseconds to make, however small. The kernel's first
 * parameter is the step's place in `names`.
 */
export function stepsOf<Name extends string>(files: string[], names: Name[]): Record<Name, Step> {
  const kernel = { label: files[0], source: loadWgsl(import.meta.url, ...files) };
  const steps = names.map((name, step): [Name, Step] => [
    name,
    (context, buffers, params, threads) => context.dispatch(kernel, buffers, [step, ...params], threads),
  ]);
  return Object.fromEntries(steps) as Record<Name, Step>;
}
