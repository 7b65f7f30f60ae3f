import { GStreamError } from '../../data/errors.js';
import { plain } from '../../data/types.js';
import type { Exact } from '../../scalars/exact.js';
import * as strings from '../../scalars/strings.js';
import type { View } from '../../scalars/view.js';
import type { Definition } from '../definition.js';
import type { Share } from '../implementation.js';
import { constantText, mayBeNegative, typed } from '../signatures.js';
import type { Expr } from '../tree.js';
import { computed, narrowed } from '../variadic.js';
import { countOf } from '../wgsl/syntax.js';

/* The string functions that build nothing: they measure, search, or give a part of their argument. */

const STRING = plain('string');
const INT32 = plain('int32');
const BOOLEAN = plain('boolean');
const SPACE = strings.viewOf(' ');
/** No byte has this value. */
const NO_ESCAPE = 256;

function trimming(...sides: ('start' | 'end')[]): Definition {
  const steps = sides.map((side) => (side === 'start' ? strings.trimStart : strings.trimEnd));
  return typed(
    { takes: ['string'], optional: ['string'], gives: STRING },
    narrowed<[View, View?]>({
      js: (part, [, chars = SPACE]) => {
        for (const step of steps) step(part, chars);
        return true;
      },
      wgsl: (args) => {
        const chars = args.length > 1 ? `${args[1]}, false` : 'View(), true';
        return sides.reduce((text, side) => `string_trim_${side}(${text}, ${chars})`, args[0]);
      },
    }),
  );
}

/** The escape character's byte. With one the pattern must be a constant, so that it can be checked here. */
function escapeOf(args: readonly Expr[]): number {
  const pattern = constantText(args, 1);
  // Flink takes a backslash for the escape only in a pattern that has an underscore.
  if (args.length < 3 && !pattern.includes('\\_')) return NO_ESCAPE;
  const escape = constantText(args, 2, '\\');
  if (Buffer.byteLength(escape) !== 1 || args[1].op !== 'literal') {
    throw new GStreamError(
      'UNSUPPORTED',
      'LIKE with ESCAPE needs a constant pattern and one ASCII character.',
    );
  }
  for (let at = pattern.indexOf(escape); at >= 0; at = pattern.indexOf(escape, at + 2)) {
    if (['%', '_', escape].includes(pattern[at + 1])) continue;
    throw new GStreamError(
      'INVALID_JOB',
      `In the LIKE pattern '${pattern}', ${escape} must be followed by %, _ or itself.`,
    );
  }
  return escape.charCodeAt(0);
}

export const STRINGS: Record<string, Definition> = {
  charLength: typed(
    { takes: ['string'], gives: INT32 },
    computed<[View]>({
      js: ([text]) => strings.charCount(text),
      wgsl: ([text]) => `I64(u32(char_count(${text})), 0u)`,
    }),
  ),
  // Flink gives the first byte, with Java's sign.
  ascii: typed(
    { takes: ['string'], gives: INT32 },
    computed<[View]>({
      js: ([{ bytes, start, length }]) => (length === 0 ? 0 : (bytes[start] << 24) >> 24),
      wgsl: ([text]) => `i64_from_i32(u32(i32(view_byte(${text}, 0u) << 24u) >> 24u))`,
    }),
  ),
  position: typed(
    { takes: ['string', 'string'], optional: ['integer'], gives: INT32 },
    computed<[View, View, Exact?]>({
      js: ([needle, text, from = 1]) => strings.position(needle, text, Number(from)),
      wgsl: (args) => `string_position(${args[0]}, ${args[1]}, ${countOf(args.at(2), '1')})`,
    }),
  ),
  instr: typed(
    { takes: ['string', 'string'], gives: INT32 },
    computed<[View, View]>({
      js: ([text, needle]) => strings.position(needle, text),
      wgsl: ([text, needle]) => `string_position(${needle}, ${text}, 1)`,
    }),
  ),
  startsWith: typed(
    { takes: ['string', 'string'], gives: BOOLEAN },
    computed<[View, View]>({
      js: ([text, prefix]) => strings.matchesAt(text, 0, prefix),
      wgsl: ([text, prefix]) => `view_matches_at(${text}, 0u, ${prefix})`,
    }),
  ),
  endsWith: typed(
    { takes: ['string', 'string'], gives: BOOLEAN },
    computed<[View, View]>({
      js: ([text, suffix]) => strings.matchesAt(text, text.length - suffix.length, suffix),
      wgsl: ([text, suffix]) => `view_matches_at(${text}, ${text}.y - ${suffix}.y, ${suffix})`,
    }),
  ),
  like: typed({ takes: ['string', 'string'], optional: ['constant string'], gives: BOOLEAN }, ({ args }) => {
    const escape = escapeOf(args);
    return computed<[View, View]>({
      js: ([text, pattern]) => strings.isLike(text, pattern, escape),
      wgsl: ([text, pattern]) => `string_like(${text}, ${pattern}, ${escape}u)`,
    });
  }),
  substring: typed(
    {
      takes: ['string', 'integer'],
      optional: ['integer'],
      gives: STRING,
      mayBeNull: (args) => mayBeNegative(args.at(2)),
    },
    narrowed<[View, Exact, Exact?]>({
      js: (part, [, from, count = Infinity]) =>
        count >= 0 && strings.narrowToSubstring(part, Number(from), Number(count)),
      wgsl: (args) => `string_substring(${args[0]}, ${countOf(args[1])}, ${countOf(args.at(2))})`,
      isDefined: (args) => (args.length > 2 ? `!i64_is_negative(${args[2]})` : 'true'),
    }),
  ),
  left: typed(
    { takes: ['string', 'integer'], gives: STRING },
    narrowed<[View, Exact]>({
      js: (part, [, count]) => strings.narrowToSubstring(part, 1, Number(count)),
      wgsl: ([text, count]) => `string_substring(${text}, 1, ${countOf(count)})`,
    }),
  ),
  right: typed(
    { takes: ['string', 'integer'], gives: STRING },
    narrowed<[View, Exact]>({
      js: (part, [, count]) =>
        strings.narrow(
          part,
          strings.skipChars(part, 0, strings.charCount(part) - Number(count)),
          part.length,
        ),
      wgsl: ([text, count]) => `string_right(${text}, ${countOf(count)})`,
    }),
  ),
  trim: trimming('start', 'end'),
  ltrim: trimming('start'),
  rtrim: trimming('end'),
  splitIndex: typed(
    { takes: ['string', 'string', 'integer'], gives: plain('string', true) },
    narrowed<[View, View, Exact]>({
      js: (part, [, separator, index]) => strings.narrowToField(part, separator, Number(index)),
      wgsl: fieldOf,
      isDefined: (args, share) => `${fieldOf(args, share)}.x != NOT_FOUND`,
    }),
  ),
};

function fieldOf([text, separator, index]: string[], share: Share): string {
  return share('field', `string_field(${text}, ${separator}, ${countOf(index)})`);
}
