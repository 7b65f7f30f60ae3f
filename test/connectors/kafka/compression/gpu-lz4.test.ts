import fc from 'fast-check';
import { compressFrameSync, decompressFrameSync } from 'lz4-napi';
import { expect, it } from 'vitest';
import { scoped } from '../../../../src/compute/scope.js';
import { GpuLz4Compressor } from '../../../../src/connectors/kafka/compression/gpu-lz4-compressor.js';
import { seededRandom } from '../../../support/random.js';
import { useBackends } from '../../../support/backends.js';
import { noise } from '../../../support/noise.js';

const backends = useBackends();
const NOISE = noise(200_000);

function compress(pieces: Buffer[], compressor = new GpuLz4Compressor(backends.gpu.context)) {
  const { context } = backends.gpu;
  const sizes = pieces.map(({ length }) => length);
  return scoped((own) =>
    compressor.compress(context, own(context.upload(Buffer.concat(pieces))), sizes, (parts) =>
      Buffer.concat(parts),
    ),
  );
}

/** The library forgives a block that ends too soon after its last match. The reference decoder does not. */
function expectProperEnds(frame: Buffer) {
  for (let at = 7, end: number; (end = at + 4 + frame.readUInt32LE(at)) > at + 4; at = end) {
    const number = (nibble: number) => {
      for (let more = nibble === 15 ? 255 : 0; more === 255; nibble += more) more = frame[at++];
      return nibble;
    };
    let [literals, matched] = [0, 0];
    for (at += 4; ;) {
      const token = frame[at++];
      literals = number(token >> 4);
      if ((at += literals) >= end) break;
      at += 2;
      matched = 4 + number(token & 15);
    }
    expect(matched === 0 || (literals >= 5 && matched + literals >= 12)).toBe(true);
  }
}

function bids(count: number) {
  const random = seededRandom(1);
  const bid = (index: number) => ({
    auction: random(10_000),
    bidder: random(1_000_000),
    channel: ['web', 'phone', 'partner'][random(3)],
    url: `https://example.com/item/${random(1_000_000)}`,
    at: new Date(1_772_409_510_123 + 7 * index),
  });
  return Buffer.from(Array.from({ length: count }, (_, index) => JSON.stringify(bid(index))).join(''));
}

it('the library inflates what the GPU compresses, of any runs, noise and sizes', async () => {
  const length = fc.oneof(
    fc.integer({ min: 1, max: 20 }),
    fc.integer({ min: 1, max: 600 }),
    fc
      .tuple(fc.constantFrom(270, 512, 8192, 57_344, 114_688), fc.integer({ min: -13, max: 13 }))
      .map(([a, b]) => a + b),
  );
  const period = fc.constantFrom(1, 3, 50, 8192, 16_383, Infinity);
  const run = fc
    .tuple(length, period, fc.nat(9))
    .map(([size, repeat, start]) =>
      Buffer.alloc(size, NOISE.subarray(start, start + Math.min(repeat, size))),
    );
  const piece = fc.array(run, { minLength: 1, maxLength: 4 }).map((runs) => Buffer.concat(runs));
  const compressor = new GpuLz4Compressor(backends.gpu.context);
  const property = fc.asyncProperty(fc.array(piece, { minLength: 1, maxLength: 4 }), async (pieces) => {
    const frames = await compress(pieces, compressor);
    expect(frames.map((frame, at) => decompressFrameSync(frame).equals(pieces[at]))).toEqual(
      pieces.map(() => true),
    );
    frames.forEach(expectProperEnds);
  });
  await fc.assert(property, { seed: 1, numRuns: Number(process.env.FUZZ_RUNS ?? 60), endOnFailure: true });
});

it("records shrink about as far as with the library's compressor", async () => {
  const records = bids(3000);
  const [frame] = await compress([records]);
  expect(frame.length / compressFrameSync(records).length).toBeLessThan(1.1);
});

it('takes one round trip, or two if the bytes shrink less than the last did', async () => {
  const compressor = new GpuLz4Compressor(backends.gpu.context);
  const trips: number[] = [];
  for (const piece of [bids(500), bids(900), NOISE]) {
    const before = backends.gpu.context.roundTrips;
    await compress([piece], compressor);
    trips.push(backends.gpu.context.roundTrips - before);
  }
  expect(trips).toEqual([1, 1, 2]);
});
