import type { Definition } from '../definition.js';
import type { Implementation } from '../implementation.js';
import type { CallExpr } from '../tree.js';
import { nullOnFault } from '../variadic.js';
import { ARITHMETIC } from './arithmetic.js';
import { ARRAY_EDITING } from './array-editing.js';
import { BUILT_STRINGS } from './built-strings.js';
import { conversion } from './casts.js';
import { COLLECTIONS } from './collections.js';
import { COMPARISON } from './comparison.js';
import { descendingBytes } from './descending.js';
import { ENCODINGS } from './encodings.js';
import { HOST_COLLECTIONS } from './host-collections.js';
import { EXACT_SUMS } from './exact-sums.js';
import { HOST_STRINGS } from './host-strings.js';
import { JSON_FUNCTIONS } from './json.js';
import { byteLength, keyHash } from './key-hash.js';
import { LOGIC } from './logic.js';
import { MASKING } from './masking.js';
import { MATHS } from './maths.js';
import { NULL_TESTS } from './null-tests.js';
import { RANDOM } from './random.js';
import { REGEXES } from './regexes.js';
import { ROUNDING } from './rounding.js';
import { STRINGS } from './strings.js';
import { addWidened, implementAverage, implementSum, widen } from './sums.js';
import { TIME_CONVERSIONS } from './time-conversions.js';
import { TIME_TEXT } from './time-text.js';
import { TIME_ZONES } from './time-zones.js';
import { TIME } from './time.js';
import { URLS } from './urls.js';
import { WIRE_VALUES } from './wire-values.js';

/** The functions whose arguments decide their result type. */
export const DEFINITIONS: ReadonlyMap<string, Definition> = new Map(
  Object.entries({
    ...ARITHMETIC,
    ...COMPARISON,
    ...LOGIC,
    ...NULL_TESTS,
    ...MATHS,
    ...ROUNDING,
    ...STRINGS,
    ...BUILT_STRINGS,
    ...HOST_STRINGS,
    ...REGEXES,
    ...JSON_FUNCTIONS,
    ...URLS,
    ...ENCODINGS,
    ...RANDOM,
    ...TIME,
    ...TIME_TEXT,
    ...TIME_CONVERSIONS,
    ...TIME_ZONES,
    ...COLLECTIONS,
    ...ARRAY_EDITING,
    ...HOST_COLLECTIONS,
    ...MASKING,
    ...WIRE_VALUES,
    ...EXACT_SUMS,
    byteLength,
    descendingBytes,
    keyHash,
    widen,
    addWidened,
  }),
);

/** The functions whose caller gives the result type. */
const GIVEN_A_TYPE: Partial<Record<string, (call: CallExpr) => Implementation | undefined>> = {
  cast: ({ args, type }) => conversion(args[0].type, type),
  tryCast: ({ args, type }) => {
    const converts = conversion(args[0].type, type);
    return converts?.mayFail ? nullOnFault(converts) : converts;
  },
  promote: ({ args, type }) => conversion(args[0].type, type),
  finishSum: implementSum,
  finishAverage: implementAverage,
};

const implementations = new WeakMap<CallExpr, Implementation>();

export function implementationOf(call: CallExpr): Implementation {
  if (call.implementation) return call.implementation;
  const implementation =
    implementations.get(call) ??
    DEFINITIONS.get(call.name)?.implement(call) ??
    GIVEN_A_TYPE[call.name]?.(call);
  if (!implementation) throw new Error(`A call of "${call.name}" bypassed the type rules.`);
  implementations.set(call, implementation);
  return implementation;
}
