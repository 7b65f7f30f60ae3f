import { crc32c as crc32cOnHost } from '@node-rs/crc32';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { scoped } from '../../src/compute/scope.js';
import { plain } from '../../src/data/types.js';
import { GpuBackend } from '../../src/gpu/backend.js';
import { BufferPool, type DeviceBuffer } from '../../src/gpu/buffer-pool.js';
import { crc32, Polynomial } from '../../src/gpu/crc32.js';
import { BufferUsage } from '../../src/gpu/flags.js';
import { WORKGROUP_SIZE } from '../../src/gpu/kernel.js';
import { compact } from '../../src/gpu/primitives/move-rows.js';
import { exclusiveScan } from '../../src/gpu/primitives/scan.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import { takeRows } from '../compute/random-rows.js';
import { useBackends } from '../support/backends.js';

const backends = useBackends();

/** Adds `params.y` to word 0 in the thread numbered `params.x`. */
const ADD = {
  label: 'add',
  source: `
    @group(0) @binding(0) var<storage, read_write> total: array<u32>;
    @group(1) @binding(0) var<uniform> params: vec2u;
    @compute @workgroup_size(WORKGROUP_SIZE)
    fn main(@builtin(global_invocation_id) id: vec3u) {
      if (threadIndex(id) == params.x) {
        total[0] += params.y;
      }
    }`,
};

/** Reads and releases. */
function take(buffer: DeviceBuffer): Promise<Uint32Array> {
  const words = backends.gpu.context.read([{ buffer, firstWord: 0, words: buffer.bytes / 4 }]);
  buffer.release();
  return words;
}

describe('dispatch', () => {
  it('gives each of more dispatches than one submission holds its own parameters', async () => {
    const { context } = backends.gpu;
    const total = context.allocateZeroed(4);
    for (let addend = 1; addend <= 1500; addend++) context.dispatch(ADD, [total], [0, addend], 1);
    expect([...(await take(total))]).toEqual([(1500 * 1501) / 2]);
  });

  it('numbers the threads of more than 65,535 workgroups', async () => {
    const { context } = backends.gpu;
    const threads = 65_536 * WORKGROUP_SIZE + 1;
    const total = context.allocateZeroed(4);
    context.dispatch(ADD, [total], [threads - 1, 7], threads);
    expect([...(await take(total))]).toEqual([7]);
  });
});

describe('the pool', () => {
  it('hands out a dirty buffer again, and clears it on request', async () => {
    const { context } = backends.gpu;
    context.upload(Uint32Array.of(8, 9)).release();
    expect([...(await take(context.allocate(8)))]).toEqual([8, 9]);
    expect([...(await take(context.allocateZeroed(8)))]).toEqual([0, 0]);
  });

  it("does not let an upload overtake the unsubmitted work of the buffer's last owner", async () => {
    const { context } = backends.gpu;
    const first = context.upload(Uint32Array.of(1, 2));
    const { id } = first.allocation;
    const sums = exclusiveScan(context, first, 2);
    first.release();
    const other = context.upload(Uint32Array.of(5, 6));
    const second = context.allocate(8);
    context.write(second, 0, Uint32Array.of(30, 40));
    expect([other, second].map(({ allocation }) => allocation.id === id)).toEqual([false, true]);
    other.release();
    const results = await Promise.all([take(sums), take(second)]);
    expect(results.map((words) => [...words])).toEqual([
      [0, 1, 3],
      [30, 40],
    ]);
  });

  it('destroys idle buffers beyond its bound', () => {
    const destroyed: number[] = [];
    const pool = new BufferPool(backends.gpu.context.device, BufferUsage.STORAGE, 4096, ({ id }) =>
      destroyed.push(id),
    );
    const buffers = [1000, 1000, 2000, 4000].map((bytes) => pool.take(bytes));
    expect(pool.bytesInUse).toBe(8192);
    for (const buffer of buffers) buffer.release();
    expect(destroyed).toEqual([0, 1, 2]);
    expect(pool).toMatchObject({ bytesInUse: 0, idleBytes: 4096 });
    expect(() => buffers[0].retain()).toThrow('after its last release');
  });
});

describe('transfers', () => {
  it('serves overlapping uploads of any size, also of more than a slot holds', async () => {
    const { context } = backends.gpu;
    const sizes = [0, 4, 40, 3e6, 3e6, 8, 5e6, 35e6, 12, 4000];
    const sources = sizes.map((size, index) => Buffer.alloc(size, `upload ${index}.`.repeat(3)));
    const contents = await Promise.all(sources.map((source) => context.upload(source)).map(take));
    const found = contents.map((words) => Buffer.from(words.buffer, words.byteOffset, words.byteLength));
    expect(found.map((bytes, index) => bytes.equals(sources[index]))).toEqual(sizes.map(() => true));
  });

  it('applies large and small writes in their order, and pads the last word', async () => {
    const { context } = backends.gpu;
    const buffer = context.upload(new Uint8Array(300_000).fill(1));
    context.write(buffer, 4, Uint32Array.of(2, 2));
    context.write(buffer, 8, new Uint8Array(100_001).fill(3));
    context.write(buffer, 12, new Uint8Array(70_000).fill(4));
    context.write(buffer, 16, Uint32Array.of(5));
    const words = await take(buffer);
    expect([...words.subarray(0, 6)]).toEqual([0x01010101, 2, 0x03030303, 0x04040404, 5, 0x04040404]);
    expect([...words.subarray(25_001, 25_004)]).toEqual([0x03030303, 3, 0x01010101]);
  });

  it.each([false, true])(
    'keeps a slot for the next upload, zeroed if memory is to be cleared: %s',
    async (clears) => {
      const backend = await GpuBackend.open();
      onTestFinished(() => backend.close());
      const { context } = backend;
      if (clears) context.clearOnRelease();
      const made = vi.spyOn(context.device, 'createBuffer');
      const uploads = [7, 8].map((byte) => context.upload(new Uint8Array(100_000).fill(byte)));
      for (const buffer of uploads) buffer.release();
      for (let turn = 0; turn < 5; turn++) await context.verify();
      const slots = made.mock.results
        .map(({ value }) => value)
        .filter(({ mapState }) => mapState === 'mapped');
      expect(slots).toHaveLength(1);
      const found = new Set(new Uint8Array(slots[0].getMappedRange(0, 200_000)));
      expect([...found]).toEqual(clears ? [0] : [7, 8]);
    },
  );

  it('makes one round trip for reads that come together, and gives each its own memory', () =>
    scoped(async (own) => {
      const { context } = backends.gpu;
      const buffer = own(context.upload(Uint32Array.of(1, 2, 3)));
      const before = context.roundTrips;
      const read = async (firstWord: number) => {
        await context.read([{ buffer, firstWord: 0, words: 1 }]);
        return context.read([{ buffer, firstWord, words: 1 }]);
      };
      const results = await Promise.all([0, 1, 2].map(read));
      expect(results.map((words) => [words[0], words.buffer.byteLength])).toEqual([
        [1, 4],
        [2, 4],
        [3, 4],
      ]);
      expect(context.roundTrips - before).toBe(2);
    }));

  it('reads and copies ranges', () =>
    scoped(async (own) => {
      const { context } = backends.gpu;
      const source = own(context.upload(Uint8Array.of(1, 0, 0, 0, 2, 0, 0, 0, 3)));
      const target = own(context.allocateZeroed(8));
      context.copy({ buffer: source, firstWord: 1, words: 1 }, target, 1);
      const words = await context.read([
        { buffer: source, firstWord: 2, words: 1 },
        { buffer: target, firstWord: 0, words: 2 },
      ]);
      expect([...words]).toEqual([3, 0, 2]);
    }));
});

describe('building blocks', () => {
  it.each([0, 1, 2047, 2048, 70_000, 600_000])('scans %i values', async (count) => {
    const { context } = backends.gpu;
    const values = Uint32Array.from({ length: count }, (_, index) => (index * 7919) % 13);
    const buffer = context.upload(values);
    const sums = await take(exclusiveScan(context, buffer, count));
    buffer.release();
    expect(sums[0]).toBe(0);
    expect(values.findIndex((value, index) => sums[index + 1] !== sums[index] + value)).toBe(-1);
  });

  it('checksums ranges of any length and alignment', async () => {
    const { context } = backends.gpu;
    const bytes = Uint8Array.from(
      { length: 300_001 },
      (_, index) => Math.imul(index, index ^ 0x9e3779b1) >>> 24,
    );
    const ranges = [0, 1, 2, 3, 4, 5, 511, 512, 513, 0, 1024, 1027, 70_000, 299_990].flatMap((length) =>
      [0, 1, 2, 3, bytes.length - length].map((start) => [start, start + length]),
    );
    const buffer = context.upload(bytes);
    const found = await crc32(context, Polynomial.CASTAGNOLI, buffer, ranges.flat()).finally(() =>
      buffer.release(),
    );
    expect([...found]).toEqual(ranges.map(([start, end]) => crc32cOnHost(bytes.subarray(start, end))));
  });

  it('compacts', () =>
    scoped(async (own) => {
      const { gpu } = backends;
      const batch = own(gpu.upload(tableFromRows([plain('string')], [['a'], ['b'], ['c'], ['d']])));
      const flags = own(gpu.context.upload(Uint32Array.of(0, 1, 0, 1)));
      expect(await takeRows(gpu, compact(gpu.context, batch, flags, 2))).toEqual([['b'], ['d']]);
    }));
});
