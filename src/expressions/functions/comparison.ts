import { isInHeap } from '../../data/layout.js';
import { isCollection, plain, type ColumnType } from '../../data/types.js';
import { shift } from '../../scalars/decimal.js';
import type { Exact } from '../../scalars/exact.js';
import { orderFloats } from '../../scalars/float.js';
import { compareViews, type View } from '../../scalars/view.js';
import { strictSignature, type Definition } from '../definition.js';
import { strict, type Scalar, type Share } from '../implementation.js';
import type { Expr } from '../tree.js';
import { isFloat, scaleOf } from '../type-rules.js';
import { allOf, bigFrom, bigShift, choose, not, u32, wgslType } from '../wgsl/syntax.js';
import { unify, unifyKinds } from './casts.js';

const TAKES = 'numbers, or values of one type';
const MAX_SHORT_LITERAL_BYTES = 64;

/** Negative, zero or positive, as `a` is below, equal to or above `b`. */
interface Order {
  readonly js: (a: Scalar, b: Scalar) => number;
  readonly wgsl: (a: string, b: string) => string;
}

function orderExact(a: Scalar, b: Scalar): number {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

function orderOf(left: ColumnType, right: ColumnType): Order {
  const digits = scaleOf(right) - scaleOf(left);
  if (digits !== 0) {
    const [up, down] = [Math.max(digits, 0), Math.max(-digits, 0)];
    return {
      js: (a, b) => orderExact(shift(a as Exact, up), shift(b as Exact, down)),
      wgsl: (a, b) => `big_order(${bigShift(bigFrom(a, left), up)}, ${bigShift(bigFrom(b, right), down)})`,
    };
  }
  const wgsl: Order['wgsl'] = (a, b) => `${wgslType(left).toLowerCase()}_order(${a}, ${b})`;
  if (isInHeap(left)) return { js: (a, b) => compareViews(a as View, b as View), wgsl };
  return { js: isFloat(left) ? (a, b) => orderFloats(a as number, b as number) : orderExact, wgsl };
}

function shortLiteral(expr: Expr): Buffer | undefined {
  if (expr.op !== 'literal' || !isInHeap(expr.type) || isCollection(expr.type) || expr.value === null)
    return undefined;
  const bytes = Buffer.from(expr.value as string | Uint8Array);
  return bytes.length <= MAX_SHORT_LITERAL_BYTES ? bytes : undefined;
}

/** Needs no loop, and loads the view's words once for a whole list of literals. */
function viewEquals(view: string, bytes: Buffer, share: Share): string {
  const padded = Buffer.concat([bytes], 4 * Math.ceil(bytes.length / 4));
  const words = Array.from({ length: padded.length / 4 }, (_, word) => {
    const loaded = share('word', `view_word(${view}, ${4 * word}u)`);
    return `${loaded} == ${u32(padded.readUInt32LE(4 * word))}`;
  });
  return allOf(`${view}.y == ${bytes.length}u`, ...words);
}

function comparison(symbol: string, holds: (a: number, b: number) => boolean): Definition {
  return {
    takes: TAKES,
    arity: 2,
    resolve: ([left, right]) => {
      const args = unifyKinds(left, right);
      if (isCollection(left.type) && symbol !== '==' && symbol !== '!=') return undefined;
      return args && strictSignature(args, plain('boolean'));
    },
    implement: ({ args: [left, right] }) => {
      if (isFloat(left.type)) {
        const withNaN = symbol === '!=' ? '|| f64_unordered' : '&& !f64_unordered';
        return strict({
          js: holds,
          wgsl: (a, b) => `(f64_compare(${a}, ${b}) ${symbol} 0) ${withNaN}(${a}, ${b})`,
        });
      }
      const order = orderOf(left.type, right.type);
      const literal = symbol === '==' || symbol === '!=' ? shortLiteral(right) : undefined;
      return strict({
        js: (a, b) => holds(order.js(a, b), 0),
        wgsl: (a, b, share) => {
          if (!literal) return `${order.wgsl(a, b)} ${symbol} 0`;
          return symbol === '==' ? viewEquals(a, literal, share) : not(viewEquals(a, literal, share));
        },
      });
    },
  };
}

function extreme(symbol: '<' | '>'): Definition {
  const sign = symbol === '<' ? -1 : 1;
  return {
    takes: TAKES,
    arity: 'chain',
    resolve: ([left, right]) => {
      const args = isCollection(left.type) ? undefined : unify(left, right);
      return args && strictSignature(args, args[0].type);
    },
    implement: ({ type }) => {
      const order = orderOf(type, type);
      return strict({
        js: (a, b) => (sign * order.js(a, b) > 0 ? a : b),
        wgsl: (a, b) => choose(type, `(${order.wgsl(a, b)} ${symbol} 0)`, a, b),
      });
    },
  };
}

export const COMPARISON: Record<string, Definition> = {
  equal: comparison('==', (a, b) => a === b),
  notEqual: comparison('!=', (a, b) => a !== b),
  less: comparison('<', (a, b) => a < b),
  lessOrEqual: comparison('<=', (a, b) => a <= b),
  greater: comparison('>', (a, b) => a > b),
  greaterOrEqual: comparison('>=', (a, b) => a >= b),
  greatest: extreme('>'),
  least: extreme('<'),
};
