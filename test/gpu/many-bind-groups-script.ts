// Dispatches a kernel on every ordered pair of some buffers, and prints how often it wrote to the first.
import { GpuBackend } from '../../src/gpu/backend.js';

const COUNT = {
  label: 'count',
  source: `
    @group(0) @binding(0) var<storage, read> unused: array<u32>;
    @group(0) @binding(1) var<storage, read_write> total: array<u32>;
    @compute @workgroup_size(1)
    fn main() {
      total[0]++;
    }`,
};

const backend = await GpuBackend.open();
const { context } = backend;
const buffers = Array.from({ length: Number(process.argv[2]) }, () => context.allocateZeroed(4));
for (const source of buffers) {
  for (const target of buffers) if (target !== source) context.dispatch(COUNT, [source, target], [], 1);
  await backend.verify();
}
const [total] = await context.read([{ buffer: buffers[0], firstWord: 0, words: 1 }]);
process.stdout.write(`${total}\n`);
await backend.close();
