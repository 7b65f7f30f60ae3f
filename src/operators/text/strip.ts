import { scoped } from '../../compute/scope.js';
import { bytesOf } from '../../compute/words.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import type { GpuContext } from '../../gpu/context.js';
import { exclusiveScan } from '../../gpu/primitives/scan.js';
import type { Part } from '../parts/part.js';
import { textKernels } from './kernels.js';

const STRIP = textKernels(
  ['strip.wgsl', 'boids.wgsl'],
  ['find_followers', 'count_bands', 'find_onlookers', 'count_updates', 'list_updates', 'apply_updates'],
);

/** As in boids.wgsl and strip.wgsl, where a set of parts is the bits of a word. */
export const MOST_STRIPS = 32;
const BANDS = 256;
const GROUP = 16;
const UPDATE_WORDS = 2;
const STEPS_PER_CUT = 4;

type Finder = 'find_followers' | 'find_onlookers';

/** The first band of each strip but the first, so that the strips have about as many boids. */
function evenCuts(crowds: Uint32Array, strips: number): number[] {
  const all = crowds.reduce((sum, crowd) => sum + crowd);
  let [band, before] = [0, 0];
  return Array.from({ length: strips - 1 }, (_, cut) => {
    while (before + crowds[band] / 2 < ((cut + 1) * all) / strips) before += crowds[band++];
    return band;
  });
}

/** What one part of a flight tells the others, and learns from them. */
export class Strip {
  private cuts: number[];
  /** How many updates to make room for. Asking the device first would cost a round trip. */
  private readonly room: Record<Finder, number> = { find_followers: 0, find_onlookers: 0 };

  /** `state` has the buffers of boids.wgsl, and `flightParams` gives its `Params` up to `part`. */
  constructor(
    private readonly context: GpuContext,
    private readonly part: Part,
    private readonly boids: number,
    private readonly state: readonly DeviceBuffer[],
    private readonly flightParams: (step: number) => number[],
  ) {
    // The boids start in the middle half.
    this.cuts = evenCuts(new Uint32Array(BANDS).fill(1, BANDS / 4, (3 * BANDS) / 4), part.count);
  }

  params(step: number, threads = 0): number[] {
    return [...this.flightParams(step), this.part.index, this.part.count, threads, ...this.cuts];
  }

  /** Between `meet` and `fly`: new mates, and the places of mates in other strips. */
  exchangeMates(step: number): Promise<void> {
    return this.exchange('find_followers', step);
  }

  /** After the `fly` that leads to `step`: the boids near a border, and those that have crossed one. */
  async exchangeBorders(step: number): Promise<void> {
    if (step % STEPS_PER_CUT === 0) await this.cut(step);
    await this.exchange('find_onlookers', step);
  }

  /** One superstep, in which the parts add up how many boids each band has. */
  private cut(step: number): Promise<void> {
    const { context, part } = this;
    return scoped(async (own) => {
      const counts = own(context.allocateZeroed(4 * BANDS));
      this.run('count_bands', step, [counts, own(context.allocate(0))], this.boids);
      const mine = bytesOf(await context.read([{ buffer: counts, firstWord: 0, words: BANDS }]));
      const crowds = new Uint32Array(BANDS);
      for (const bytes of await part.exchange(Array<Uint8Array>(part.count).fill(mine)))
        new Uint32Array(new Uint8Array(bytes).buffer).forEach((crowd, band) => (crowds[band] += crowd));
      this.cuts = evenCuts(crowds, part.count);
    });
  }

  /** One superstep, in which each part is sent the updates that `finder` marks for it. */
  private exchange(finder: Finder, step: number): Promise<void> {
    const { context, part, boids, room } = this;
    return scoped(async (own) => {
      const groups = Math.ceil(boids / GROUP);
      const lists = part.count * groups;
      const [counts, spare] = [4 * lists, 0].map((bytes) => own(context.allocate(bytes)));
      this.run(finder, step, [counts, spare], boids);
      this.run('count_updates', step, [counts, spare], lists);
      const before = own(exclusiveScan(context, counts, lists));
      const list = (updates: number): Promise<Uint32Array> => {
        const words = UPDATE_WORDS * updates;
        const buffer = own(context.allocate(4 * words));
        this.run('list_updates', step, [before, buffer], lists);
        return context.read([{ buffer, firstWord: 0, words }]);
      };
      const bounds = Array.from({ length: part.count + 1 }, (_, to) => ({
        buffer: before,
        firstWord: to * groups,
        words: 1,
      }));
      const [starts, guessed] = await Promise.all([context.readLater(bounds), list(room[finder])]);
      const total = starts[part.count];
      const words = total <= room[finder] ? guessed : await list(total);
      room[finder] = Math.ceil(1.25 * total);

      const outgoing = Array.from({ length: part.count }, (_, to) =>
        bytesOf(words.subarray(UPDATE_WORDS * starts[to], UPDATE_WORDS * starts[to + 1])),
      );
      const incoming = Buffer.concat(await part.exchange(outgoing));
      this.run(
        'apply_updates',
        step,
        [counts, own(context.upload(incoming))],
        incoming.length / (4 * UPDATE_WORDS),
      );
    });
  }

  private run(kernel: keyof typeof STRIP, step: number, buffers: DeviceBuffer[], threads: number): void {
    this.context.dispatch(STRIP[kernel], [...this.state, ...buffers], this.params(step, threads), threads);
  }
}
