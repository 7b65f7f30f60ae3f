import { plain, withNullable } from '../../data/types.js';
import type { Definition } from '../definition.js';
import type { DeviceImplementation, Scalar } from '../implementation.js';
import { applied, taking } from '../signatures.js';
import { allOf, anyOf, not } from '../wgsl/syntax.js';
import { COMPARISON } from './comparison.js';
import { is } from './logic.js';

const BOOLEAN = plain('boolean');
const { equal } = COMPARISON;

function truthTest(truth: boolean): Definition {
  return {
    ...taking({ takes: ['boolean'] }, (args) => ({ args, type: BOOLEAN })),
    implement: () => ({
      mayFail: false,
      js: (args) => (row) => args[0](row) === truth,
      wgsl: ([a]) => ({ value: is(truth, a), present: 'true' }),
    }),
  };
}

export const NULL_TESTS: Record<string, Definition> = {
  isTrue: truthTest(true),
  isFalse: truthTest(false),
  // The second argument is replaced by the comparison of the two, so that the first keeps its own type.
  nullIf: {
    ...equal,
    resolve: (args) =>
      equal.resolve(args) && {
        args: [args[0], applied(COMPARISON, 'equal', ...args)],
        type: withNullable(args[0].type, true),
      },
    implement: () => ({
      mayFail: false,
      js:
        ([valueAt, isEqualAt]) =>
        (row) => {
          const value = valueAt(row);
          return isEqualAt(row) === true ? null : value;
        },
      wgsl: ([a, isEqual]) => ({ value: a.value, present: allOf(a.present, not(is(true, isEqual))) }),
    }),
  },
  isDistinctFrom: {
    ...equal,
    resolve: (args) => {
      const signature = equal.resolve(args);
      return signature && { args: signature.args, type: BOOLEAN };
    },
    implement: (call) => {
      const equality = equal.implement(call) as DeviceImplementation;
      return {
        mayFail: false,
        js: ([left, right]) => {
          let [a, b]: (Scalar | null)[] = [null, null];
          const areEqual = equality.js([() => a, () => b]);
          return (row) => {
            a = left(row);
            b = right(row);
            return a === null || b === null ? a !== b : !areEqual(row);
          };
        },
        wgsl: (args, ...rest) => ({
          value: allOf(anyOf(args[0].present, args[1].present), not(is(true, equality.wgsl(args, ...rest)))),
          present: 'true',
        }),
      };
    },
  },
};
