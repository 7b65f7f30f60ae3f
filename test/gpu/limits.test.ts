import { expect, it, onTestFinished, vi } from 'vitest';
import { kernel } from '../../src/index.js';
import { Sample, samples, through, Value } from '../operators/kernel/support.js';
import { openGpu } from '../support/backends.js';

it('fails a kernel of ours that binds nine storage buffers', async () => {
  const { context } = await openGpu();
  expect(context.device.limits.maxComputeWorkgroupStorageSize).toBe(16_384);
  const buffers = Array(9).fill(context.emptyBuffer);
  const bindings = buffers.map((_, at) => `@group(0) @binding(${at}) var<storage> b${at}: array<u32>;`);
  const source = `${bindings.join('\n')} @compute @workgroup_size(1) fn main() {}`;
  context.dispatch({ label: 'nine', source }, buffers, [], 1);
  await expect(context.verify()).rejects.toThrow(/storage buffers \(9\).*\(8\)/s);
});

it("runs a user's kernel beyond the defaults where the adapter allows, and else says why not", async () => {
  const greedy = kernel({
    name: 'greedy',
    input: Value,
    output: Value,
    params: { gain: 2 },
    scratch: { unused: 'u32' },
    rowScratch: { value: 'f32' },
    wgsl: `
      var<workgroup> large: array<f32, 5000>;
      fn process(row: u32) {
        large[row] = in_value(row);
        row_scratch[row].value = large[row];
        set_value(row, params.gain * row_scratch[row].value);
      }`,
  });
  const run = async () => through(await openGpu(), Sample, samples(2), (stream) => stream.apply(greedy));
  await expect(run()).rejects.toThrow(
    /declares params, scratch, rowScratch.*8 storage buffers leave room for 2/,
  );

  vi.stubEnv('GSTREAM_WEBGPU_LIMITS', undefined);
  onTestFinished(() => void vi.unstubAllEnvs());
  expect((await run()).rows.map(({ value }) => value)).toEqual(samples(2).map(({ value }) => 2 * value));
});
