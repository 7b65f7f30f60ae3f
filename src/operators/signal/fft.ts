import { t, type ArrayShape, type Type } from '../../data/schema.js';
import { loadWgsl } from '../../gpu/kernel.js';
import { procedure } from '../kernel/accessors.js';
import { kernel, type Kernel } from '../kernel/kernel.js';
import type { KernelOptions } from '../kernel/options.js';
import { checkNames, refuse } from './checks.js';

const [LEAST_SIZE, GREATEST_SIZE] = [4, 2 ** 20];
/** Half of the 16 KiB that every adapter gives a workgroup. */
const MOST_POINTS_IN_WORKGROUP = 1024;
const MOST_THREADS = 256;
const FLOATS = t.array(t.float32);
const SAMPLES = t.row({ samples: FLOATS });
const COMPLEX = t.row({ real: FLOATS, imaginary: FLOATS });

type Samples = { samples: ArrayShape<'float32'> };
type Complex = { real: ArrayShape<'float32'>; imaginary: ArrayShape<'float32'> };
type Transform = Pick<
  KernelOptions<never, never>,
  'name' | 'wgsl' | 'threads' | 'constants' | 'params' | 'rowScratch' | 'rejects'
>;

export interface SpectrumOptions {
  /** The samples in a frame: a power of two. */
  readonly size: number;
  /** Default: `'none'`. The Hann window is the periodic one. */
  readonly window?: 'hann' | 'none';
}

export interface BandOptions<Band extends string> extends SpectrumOptions {
  /** Samples a second. */
  readonly sampleRate: number;
  /** In hertz, from the first up to the second. Half the sample rate belongs to a band that reaches it. */
  readonly bands: Readonly<Record<Band, readonly [number, number]>>;
}

function transformOf(name: string, size: number, points: number, files: readonly string[]): Transform {
  if (!(size >= LEAST_SIZE && size <= GREATEST_SIZE && Number.isInteger(size) && (size & (size - 1)) === 0)) {
    refuse(name, `needs a size that is a power of two from ${LEAST_SIZE} to ${GREATEST_SIZE}, not ${size}`);
  }
  const fits = points <= MOST_POINTS_IN_WORKGROUP;
  const threads = Math.min(points / 2, MOST_THREADS);
  const twiddles = Float32Array.from({ length: size + 2 }, (_, at) => {
    const angle = (-2 * Math.PI * (at >> 1)) / size;
    const value = at % 2 === 0 ? Math.cos(angle) : Math.sin(angle);
    // At a quarter turn, only the rounding of π keeps it from zero.
    return Math.abs(value) < Number.EPSILON ? 0 : value;
  });
  const parts = [fits ? 'in-workgroup' : 'in-scratch', 'butterflies', ...files];
  return {
    name,
    wgsl: parts.map((file) => loadWgsl(import.meta.url, `${file}.wgsl`)).join('\n'),
    threads,
    constants: { SIZE: size, POINTS: points, LEVELS: Math.log2(points), THREADS: threads },
    params: { twiddles },
    rowScratch: fits ? undefined : { points: `array<f32, ${2 * points}>` },
    rejects: { length: `an array does not have ${size} elements` },
  };
}

function ofRealInput(
  name: string,
  { size, window = 'none' }: SpectrumOptions,
  file: string,
): Transform & { params: { window: Float32Array } } {
  if (window !== 'hann' && window !== 'none') refuse(name, "takes the window 'hann' or 'none'");
  const transform = transformOf(name, size, size / 2, ['real-input', file]);
  const weights = Float32Array.from({ length: size }, (_, at) =>
    window === 'hann' ? Math.sin((Math.PI * at) / size) ** 2 : 1,
  );
  return { ...transform, params: { ...transform.params, window: weights } };
}

/** Replaces `real` and `imaginary` by their discrete Fourier transform. Only the inverse is scaled, by 1/size. */
export function fft(options: {
  readonly size: number;
  readonly inverse?: boolean;
}): Kernel<Complex, Complex> {
  checkNames('fft', options, ['size', 'inverse']);
  const transform = transformOf('fft', options.size, options.size, ['complex-fft']);
  const constants = { ...transform.constants, IS_INVERSE: options.inverse ? 1 : 0 };
  return kernel({ ...transform, constants, input: COMPLEX, output: COMPLEX });
}

/** Adds `real` and `imaginary`: the transform of `samples`, in the size/2 + 1 bins up to half the sample rate. */
export function realFft(options: SpectrumOptions): Kernel<Samples, Complex> {
  checkNames('realFft', options, ['size', 'window']);
  return kernel({ ...ofRealInput('realFft', options, 'real-fft'), input: SAMPLES, output: COMPLEX });
}

/** Adds a column for each band: its share of the mean square of `samples`. A sine of amplitude A gives A²/2. */
export function bandEnergy<Band extends string>(
  options: BandOptions<Band>,
): Kernel<Samples, Record<Band, 'float32'>> {
  checkNames('bandEnergy', options, ['size', 'window', 'sampleRate', 'bands']);
  const transform = ofRealInput('bandEnergy', options, 'band-energy');
  const bins = binsOf(options);
  // A band's own name need not be one that WGSL allows.
  const ports = Object.keys(options.bands).map((band, index) => [`band${index}`, band]);
  const setters = ports.map(([port], index) => `if (band == ${index}u) { set_${port}(row, energy); }`);
  const windowPower = transform.params.window.reduce((sum, weight) => sum + weight ** 2, 0);
  return kernel({
    ...transform,
    wgsl: `${transform.wgsl as string}\n${procedure('store_band(row: u32, band: u32, energy: f32)', setters)}`,
    params: { ...transform.params, bins, scale: 1 / (options.size * windowPower) },
    input: SAMPLES,
    output: t.row(Object.fromEntries(ports.map(([port]): [string, Type<'float32'>] => [port, t.float32]))),
  }).on(Object.fromEntries(ports) as Record<string, string>) as unknown as Kernel<
    Samples,
    Record<Band, 'float32'>
  >;
}

/** Each band's first bin, and the one after its last. */
function binsOf({ size, sampleRate, bands }: BandOptions<string>): Uint32Array {
  if (!(sampleRate > 0 && sampleRate < Infinity))
    refuse('bandEnergy', 'needs a sampleRate, in samples a second');
  const entries = Object.entries(bands ?? {});
  if (entries.length === 0) refuse('bandEnergy', 'needs bands, as in { bands: { hum: [45, 55] } }');
  const binAt = (hertz: number): number => Math.ceil((hertz * size) / sampleRate);
  return Uint32Array.from(
    entries.flatMap(([name, band]) => {
      const [from, to] = Array.isArray(band) ? (band as readonly number[]) : [NaN, NaN];
      const bins = [binAt(from), to >= sampleRate / 2 ? size / 2 + 1 : binAt(to)];
      if (from >= 0 && from < to && bins[0] < bins[1]) return bins;
      return refuse(
        'bandEnergy',
        `finds no bin in the band "${name}". Bins are ${sampleRate / size} Hz apart, from 0 to ${sampleRate / 2} Hz`,
      );
    }),
  );
}
