import { scoped } from '../../compute/scope.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import type { GpuContext } from '../../gpu/context.js';
import type { Failure, Part } from '../parts/part.js';
import { textKernels } from './kernels.js';
import { Strip } from './strip.js';

const FLOCK = textKernels(
  ['flock.wgsl', 'boids.wgsl', 'signature-layout.wgsl'],
  ['scatter', 'meet', 'fly', 'find_loners'],
);

/** As in boids.wgsl and flock.wgsl. */
export const PLANE = 65_536;
const MOST_BOIDS = 2 ** 20 - 1;
const CELLS = 8;
const MEETINGS = 16;
const MATES = 16;
const ROUTE_WORDS = 4;
const ALIKE = 4096;
/** `part` and `parts`, for a window that is not divided. */
const ONLY_PART = [0, 1];

export interface Flight {
  readonly steps: number;
  /** The least cosine at which two boids attract each other. */
  readonly similarity: number;
}

export const DEFAULT_FLIGHT: Flight = { steps: 100, similarity: 0.03 };

export interface Landing {
  /** Each boid's x, and its y in the upper 16 bits. */
  readonly places: Uint32Array;
  /** 0 for a boid that met none like it. */
  readonly hasMates: Uint32Array;
}

export function tooManyDocuments(documents: number): Failure | undefined {
  if (documents <= MOST_BOIDS) return undefined;
  return {
    failure: `clusterDocuments() takes ${MOST_BOIDS} documents at once, not ${documents}. Use a shorter window, or keyBy()`,
  };
}

/** Flies a boid for each signature. With a `part`, only those in its strip, but all parts learn the whole landing. */
export function flock(
  context: GpuContext,
  signatures: DeviceBuffer,
  boids: number,
  { steps, similarity }: Flight,
  part?: Part,
): Promise<Landing> {
  return scoped(async (own) => {
    const seats = CELLS ** 2 * Math.ceil(boids / CELLS ** 2);
    const [forces, ...state] = [
      2 * MEETINGS * boids,
      ...[2 * boids, 2 * seats, MATES * boids, MATES * boids, 2 * boids, ROUTE_WORDS * boids],
    ].map((words) => own(context.allocateZeroed(4 * words)));
    const buffers = [...state, signatures, forces];
    const least = Math.ceil(similarity * ALIKE);
    const flightParams = (step: number): number[] => [boids, step, steps, least, seats];
    const strip = part && new Strip(context, part, boids, state, flightParams);
    const params = (step: number): number[] => strip?.params(step) ?? [...flightParams(step), ...ONLY_PART];

    context.dispatch(FLOCK.scatter, buffers, params(0), boids);
    for (let step = 0; step < steps; step++) {
      context.dispatch(FLOCK.meet, buffers, params(step), Math.max(MEETINGS * boids, seats));
      if (strip) await strip.exchangeMates(step);
      context.dispatch(FLOCK.fly, buffers, params(step), boids);
      if (strip) await strip.exchangeBorders(step + 1);
    }
    context.dispatch(FLOCK.find_loners, buffers, params(steps), boids);
    const halves = await context.read([{ buffer: state[0], firstWord: 0, words: 2 * boids }]);
    const half = (step: number): Uint32Array => halves.subarray((step % 2) * boids).subarray(0, boids);
    return { places: half(steps), hasMates: half(steps + 1) };
  });
}
