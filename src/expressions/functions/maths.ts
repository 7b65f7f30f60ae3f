import { plain } from '../../data/types.js';
import type { Exact } from '../../scalars/exact.js';
import { floatFromWords, highWordOfFloat, lowWordOfFloat } from '../../scalars/float.js';
import { exactFromWords, wordOfExact } from '../../scalars/words.js';
import { strictSignature, type Definition } from '../definition.js';
import { strict, type Implementation } from '../implementation.js';
import { taking, typed, type Parameters } from '../signatures.js';
import { computed } from '../variadic.js';
import { promote } from './casts.js';

const FLOAT64 = plain('float64');
const pair = new Uint32Array(2);

function onDoubles(parameters: Parameters, implementation: Implementation): Definition {
  return {
    ...taking(parameters, (args) =>
      strictSignature(
        args.map((arg) => promote(arg, FLOAT64)),
        FLOAT64,
      ),
    ),
    implement: () => implementation,
  };
}

function onHost(js: (a: number) => number): Definition {
  return onDoubles({ takes: ['number'] }, computed<[number]>({ js: ([a]) => js(a) }));
}

function bitsOf(value: number): Exact {
  pair[0] = lowWordOfFloat(value);
  pair[1] = highWordOfFloat(value);
  return exactFromWords(pair, 0, 1, 2);
}

export const MATHS: Record<string, Definition> = {
  sqrt: onDoubles({ takes: ['number'] }, strict<number>({ js: Math.sqrt, wgsl: (a) => `f64_sqrt(${a})` })),
  power: onDoubles(
    { takes: ['number', 'number'] },
    computed<number[]>({ js: ([base, exponent]) => base ** exponent }),
  ),
  exp: onHost(Math.exp),
  ln: onHost(Math.log),
  log10: onHost(Math.log10),
  // Flink's way, which is not always the nearest.
  log2: onHost((a) => Math.log(a) / Math.LN2),
  log: onDoubles(
    { takes: ['number'], optional: ['number'] },
    computed<[number, number?]>({
      js: ([a, b]) => (b === undefined ? Math.log(a) : Math.log(b) / Math.log(a)),
    }),
  ),
  sin: onHost(Math.sin),
  cos: onHost(Math.cos),
  tan: onHost(Math.tan),
  asin: onHost(Math.asin),
  acos: onHost(Math.acos),
  atan: onHost(Math.atan),
  sinh: onHost(Math.sinh),
  cosh: onHost(Math.cosh),
  tanh: onHost(Math.tanh),
  cot: onHost((a) => 1 / Math.tan(a)),
  atan2: onDoubles({ takes: ['number', 'number'] }, computed<number[]>({ js: ([y, x]) => Math.atan2(y, x) })),
  degrees: onHost((a) => a * (180 / Math.PI)),
  radians: onHost((a) => a * (Math.PI / 180)),
  floatToBits: typed({ takes: ['float64'], gives: plain('int64') }, strict({ js: bitsOf, wgsl: (a) => a })),
  floatFromBits: typed(
    { takes: ['int64'], gives: FLOAT64 },
    strict<Exact>({
      js: (a) => floatFromWords(wordOfExact(a, 0), wordOfExact(a, 1)),
      wgsl: (a) => `f64_from_bits(${a})`,
    }),
  ),
};
