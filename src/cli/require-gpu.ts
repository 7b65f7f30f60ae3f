import type { Backend } from '../compute/backend.js';
import { GStreamError, hasCode } from '../data/errors.js';
import { DawnLoadError, describeAdapter } from '../gpu/adapter.js';
import { GpuBackend } from '../gpu/backend.js';
import { chooseBackend, type BackendChoice, type ChosenBackend } from '../gpu/open-backend.js';

export interface BackendOptions {
  readonly backend: BackendChoice;
  readonly requireGpu: boolean;
}

/** `chooseBackend`, but with `--require-gpu` nothing less than hardware will do. */
export async function chooseRequiredBackend(
  { backend, requireGpu }: BackendOptions,
  hasKernels: boolean,
): Promise<ChosenBackend> {
  if (!requireGpu) return chooseBackend(backend, hasKernels);
  if (backend === 'cpu')
    throw new GStreamError(
      'INVALID_OPTION',
      '--require-gpu and --backend cpu contradict each other. Drop one.',
    );
  const chosen = await chooseBackend('gpu').catch((error: unknown) => {
    if (error instanceof DawnLoadError) throw error;
    // Keeps only the error's first sentence, as its remedy suggests running without a GPU.
    throw hasCode(error, 'NO_ADAPTER') ? noGpu(error.message.split(/\. (?=Install)/)[0]) : error;
  });
  if (chosen.isHardware) return chosen;
  throw noGpu(`There is only the ${chosen.description}`);
}

/** A lane that starts again after the GPU has gone would otherwise take a software adapter. */
export function checkHardware(backend: Backend): void {
  const adapter = backend instanceof GpuBackend && describeAdapter(backend.context.device.adapterInfo);
  if (!adapter || !adapter.isHardware) throw noGpu('The GPU has gone, and only a software adapter is left');
}

/** What to do for a GPU that Vulkan does not find, given the container's variables. */
export function gpuRemedy(
  { NVIDIA_DRIVER_CAPABILITIES: capabilities }: NodeJS.ProcessEnv = process.env,
): string {
  const hasGraphics = /(^|,) *(graphics|all) *(,|$)/.test(capabilities ?? '');
  return hasGraphics
    ? 'NVIDIA_DRIVER_CAPABILITIES has "graphics", so check that the container was given a GPU (nvidia.com/gpu, and the nvidia runtime class), and that the Vulkan loader (libvulkan1) is installed.'
    : `In a container on NVIDIA, Vulkan needs "graphics" in NVIDIA_DRIVER_CAPABILITIES, which is ${capabilities ? `"${capabilities}"` : 'not set'} here. Elsewhere, install the Vulkan loader (libvulkan1) and the GPU's driver.`;
}

function noGpu(finding: string): GStreamError {
  return new GStreamError(
    'NO_ADAPTER',
    `--require-gpu is set, but there is no GPU. ${finding}. ${gpuRemedy()}`,
  );
}
