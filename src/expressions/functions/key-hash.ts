import { isInHeap, valueWords } from '../../data/layout.js';
import { plain, type ColumnType } from '../../data/types.js';
import type { Exact } from '../../scalars/exact.js';
import { highWordOfFloat, lowWordOfFloat } from '../../scalars/float.js';
import { finishHash, HASH_SEED, hashExact, hashView, hashWord, NULL_WORD } from '../../scalars/hash.js';
import type { View } from '../../scalars/view.js';
import { strictSignature, type Definition } from '../definition.js';
import { strict, type Scalar } from '../implementation.js';
import { isFloat } from '../type-rules.js';
import { u32, wgslType } from '../wgsl/syntax.js';

/** Hashes a value's words as a kernel holds them: an int32 as an int64, a float32 as a float64. */
function hasherOf(type: ColumnType): (hash: number, value: Scalar) => number {
  if (type.kind === 'boolean') return (hash, value) => hashWord(hash, Number(value));
  if (isInHeap(type)) return (hash, value) => hashView(hash, value as View);
  if (isFloat(type)) {
    return (hash, value) =>
      hashWord(hashWord(hash, lowWordOfFloat(value as number)), highWordOfFloat(value as number));
  }
  const words = Math.max(valueWords(type), 2);
  return (hash, value) => hashExact(hash, value as Exact, words);
}

export const keyHash: Definition = {
  takes: 'any values',
  arity: 'any',
  resolve: (args) => ({ args, type: plain('int32') }),
  implement: (call) => ({
    mayFail: false,
    js: (args) => {
      const hashers = call.args.map((arg) => hasherOf(arg.type));
      return (row) => {
        let hash = HASH_SEED;
        for (let index = 0; index < args.length; index++) {
          const value = args[index](row);
          hash = value === null ? hashWord(hash, NULL_WORD) : hashers[index](hash, value);
        }
        return finishHash(hash);
      };
    },
    wgsl: (args) => {
      const hash = args.reduce((before, { value, present }, index) => {
        const type = wgslType(call.args[index].type).toLowerCase();
        return `hash_${type === 'f64' ? 'i64' : type}(${before}, ${value}, ${present})`;
      }, u32(HASH_SEED));
      return { value: `hash_finish(${hash})`, present: 'true' };
    },
  }),
};

/** The room that a value takes in the heap. */
export const byteLength: Definition = {
  takes: 'a string, bytes, an array or a map',
  arity: 1,
  resolve: (args) => (isInHeap(args[0].type) ? strictSignature(args, plain('int32')) : undefined),
  implement: () => strict<View>({ js: (view) => view.length, wgsl: (view) => `I64(${view}.y, 0u)` }),
};
