import { readFileSync } from 'node:fs';
import { COMPUTE_STAGE } from './flags.js';

/** As in prelude.wgsl. */
export const WORKGROUP_SIZE = 256;
export const WORKGROUPS_PER_ROW = 32_768;

/**
 * A compute shader, compiled with prelude.wgsl on first use and known by identity from then on. It declares
 *
 *     @group(0) @binding(0) var<storage, read> first: array<u32>;   // then 1, 2, ...: `dispatch`'s buffers
 *     @group(1) @binding(0) var<uniform> params: Params;            // optional: `dispatch`'s words
 *     @compute @workgroup_size(WORKGROUP_SIZE)
 *     fn main(@builtin(global_invocation_id) id: vec3u) { let row = threadIndex(id); ... }
 *
 * Every declared buffer is bound, used or not. One that is bound `read_write` cannot be bound a second time.
 */
export interface Kernel {
  readonly label: string;
  readonly source: string;
  /** `main` if absent. */
  readonly entryPoint?: string;
}

export interface Pipeline {
  readonly handle: GPUComputePipeline;
  readonly bindings: BindingLayout;
}

/** A kernel for each entry point of one source. Their labels begin with `label`. */
export function kernelsIn<Entry extends string>(
  label: string,
  source: string,
  entryPoints: readonly Entry[],
): Record<Entry, Kernel> {
  const kernels = entryPoints.map((entryPoint) => [
    entryPoint,
    { label: `${label} ${entryPoint}`, source, entryPoint },
  ]);
  return Object.fromEntries(kernels) as Record<Entry, Kernel>;
}

export interface BindingLayout {
  /** A letter per buffer: `r` for `read`, `w` for `read_write`. */
  readonly access: string;
  readonly handle: GPUBindGroupLayout;
}

/** The text of WGSL files beside the module with this `import.meta.url`, joined. */
export function loadWgsl(moduleUrl: string, ...names: string[]): string {
  return names.map((name) => readFileSync(new URL(name, moduleUrl), 'utf8')).join('\n');
}

const PRELUDE_WGSL = loadWgsl(import.meta.url, 'prelude.wgsl');

const STORAGE_BINDING = /@group\(0\)\s*@binding\((\d+)\)\s*var<storage(?:,\s*(read|read_write))?>/g;

/** Line 0 is nowhere in particular. */
export interface CompileError {
  readonly message: string;
  readonly line: number;
  readonly column: number;
}

// The prelude comes last so that the line numbers in errors are the kernel's own.
function moduleOf(device: GPUDevice, { label, source }: Kernel): GPUShaderModule {
  return device.createShaderModule({ label, code: `${source}\n${PRELUDE_WGSL}` });
}

/** The first error and its notes, kept from the scopes that are open. */
export async function compileErrorsOf(device: GPUDevice, kernel: Kernel): Promise<CompileError[]> {
  device.pushErrorScope('validation');
  const module = moduleOf(device, kernel);
  // Only a pipeline is checked against the device's limits, such as on workgroup memory.
  device.createComputePipeline({ layout: 'auto', compute: { module, entryPoint: kernel.entryPoint } });
  const [error, { messages }] = await Promise.all([device.popErrorScope(), module.getCompilationInfo()]);
  if (!error) return [];
  const first = messages.findIndex(({ type }) => type === 'error');
  if (first < 0) return [{ message: error.message.split('\n')[0], line: 0, column: 0 }];
  return messages
    .slice(first)
    .map(({ message, lineNum, linePos }) => ({ message, line: lineNum, column: linePos }));
}

export class PipelineCache {
  private readonly pipelines = new WeakMap<Kernel, Pipeline>();
  private readonly layouts = new Map<string, BindingLayout>();

  constructor(
    private readonly device: GPUDevice,
    private readonly paramsLayout: GPUBindGroupLayout,
  ) {}

  /** A kernel that does not compile gives an invalid pipeline, and its error goes to the open scope. */
  get(kernel: Kernel): Pipeline {
    const cached = this.pipelines.get(kernel);
    if (cached) return cached;
    const { device } = this;
    const { label, source, entryPoint = 'main' } = kernel;
    const bindings = this.layoutOf(source);
    const handle = device.createComputePipeline({
      label,
      layout: device.createPipelineLayout({ bindGroupLayouts: [bindings.handle, this.paramsLayout] }),
      compute: { module: moduleOf(device, kernel), entryPoint },
    });
    const pipeline = { handle, bindings };
    this.pipelines.set(kernel, pipeline);
    return pipeline;
  }

  private layoutOf(source: string): BindingLayout {
    const letters: string[] = [];
    for (const [, binding, mode] of source.matchAll(STORAGE_BINDING)) {
      letters[Number(binding)] = mode === 'read_write' ? 'w' : 'r';
    }
    const access = letters.join('');
    const layout = this.layouts.get(access) ?? {
      access,
      handle: this.device.createBindGroupLayout({
        entries: [...access].map((letter, binding) => ({
          binding,
          visibility: COMPUTE_STAGE,
          buffer: { type: letter === 'w' ? 'storage' : 'read-only-storage' },
        })),
      }),
    };
    this.layouts.set(access, layout);
    return layout;
  }
}
