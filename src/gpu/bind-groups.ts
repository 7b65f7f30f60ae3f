import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import type { DeviceBuffer } from './buffer-pool.js';
import type { BindingLayout } from './kernel.js';

const MAX_CACHED = 8192;
/**
 * Only the garbage collector frees a bind group, and it does not see the driver's memory. The software adapter maps
 * memory for each one, and crashes at Linux's limit of 65,530 mappings in a process.
 */
const MAX_UNCOLLECTED = 32_768;

/** How many the caches of this process have dropped that are still in memory. */
let uncollected = 0;
const collections = new FinalizationRegistry<number>((count) => (uncollected -= count));

/** Bind groups, which are reused as the pool's buffers come round again. */
export class BindGroupCache {
  private groups = new Map<string, GPUBindGroup>();

  constructor(private readonly device: GPUDevice) {}

  get(layout: BindingLayout, buffers: readonly DeviceBuffer[]): GPUBindGroup {
    const key = layout.access + buffers.map(({ allocation }) => allocation.id).join();
    const cached = this.groups.get(key);
    if (cached) return cached;
    if (this.groups.size === MAX_CACHED) this.clear();
    const entries = buffers.map(({ allocation }, binding) => ({
      binding,
      resource: { buffer: allocation.handle },
    }));
    const group = this.device.createBindGroup({ layout: layout.handle, entries });
    this.groups.set(key, group);
    return group;
  }

  private clear(): void {
    uncollected += this.groups.size;
    collections.register(this.groups, this.groups.size);
    this.groups = new Map();
    if (uncollected >= MAX_UNCOLLECTED) collectGarbage();
  }
}

function collectGarbage(): void {
  setFlagsFromString('--expose-gc');
  (runInNewContext('gc') as () => void)();
}
