import { afterAll, afterEach, beforeAll, expect, onTestFinished } from 'vitest';
import type { Backend } from '../../src/compute/backend.js';
import { CpuBackend } from '../../src/compute/cpu/backend.js';
import { GpuBackend } from '../../src/gpu/backend.js';

export const BACKEND_KINDS = ['cpu', 'gpu'] as const;

export interface TestBackends {
  readonly cpu: Backend;
  readonly gpu: GpuBackend;
}

/**
 * Opens both backends for a test file, or fails it if there is no adapter. After each test, all GPU work
 * must have been valid, and every batch and buffer released. Call it once, at the top of the file:
 *
 *     const backends = useBackends();
 *     describe.each(BACKEND_KINDS)('%s', (kind) => {
 *       it('...', () => backends[kind].upload(table).release());
 *     });
 */
export function useBackends(): TestBackends {
  const cpu = new CpuBackend();
  let gpu: GpuBackend | undefined;
  const backends = {
    cpu,
    get gpu(): GpuBackend {
      if (!gpu) throw new Error('The GPU backend is open only inside tests and hooks.');
      return gpu;
    },
  };
  // Counted from the test before, so that one leak fails one test.
  let held = { cpuBatches: 0, gpuBatches: 0, gpuBytes: 0 };

  beforeAll(async () => {
    gpu = await GpuBackend.open();
  });
  afterEach(async () => {
    const { context } = backends.gpu;
    await context.verify();
    const before = held;
    held = { cpuBatches: cpu.liveBatches, gpuBatches: context.liveBatches, gpuBytes: context.bytesInUse };
    expect(held, 'batches and buffers that were not released').toEqual(before);
  });
  afterAll(() => gpu?.close());
  return backends;
}

/** A device for one test alone, which it may harm. */
export async function openGpu() {
  const backend = await GpuBackend.open();
  onTestFinished(() => backend.close());
  return backend;
}
