import { plain, withNullable } from '../../data/types.js';
import type { Exact } from '../../scalars/exact.js';
import { caseTable, putInCase, type LetterCase } from '../../scalars/letter-case.js';
import * as building from '../../scalars/string-building.js';
import { charCount, putText, putView } from '../../scalars/strings.js';
import type { View } from '../../scalars/view.js';
import { wordOfExact } from '../../scalars/words.js';
import { strictSignature, type Definition } from '../definition.js';
import type { Implementation } from '../implementation.js';
import { constantText, mayBeNegative, typed } from '../signatures.js';
import type { Expr } from '../tree.js';
import { built, viewOfWritten } from '../variadic.js';
import { anyOf, countOf } from '../wgsl/syntax.js';

const STRING = plain('string');

function areStrings(args: readonly Expr[]): boolean {
  return args.length > 0 && args.every((arg) => arg.type.kind === 'string');
}

function inCase(letterCase: LetterCase): Definition {
  return typed({ takes: ['string'], gives: STRING }, () =>
    built<[View]>({
      table: caseTable(letterCase),
      js: (out, [text]) => putInCase(out, text, letterCase),
      wgsl: ([text], _, table) => `put_in_case(${text}, ${letterCase === 'lower'}, ${table});`,
    }),
  );
}

function padding(onLeft: boolean): Definition {
  return typed(
    {
      takes: ['string', 'integer', 'string'],
      gives: STRING,
      mayBeNull: (args) => mayBeNegative(args[1]) || !constantText(args, 2),
    },
    built<[View, Exact, View]>({
      mayFail: true,
      js: (out, [text, count, pad]) =>
        count < 0 || pad.length === 0 ? null : building.putPadded(out, text, Number(count), pad, onLeft),
      wgsl: ([text, count, pad]) => `put_padded(${text}, ${countOf(count)}, ${pad}, ${onLeft});`,
      isDefined: ([, count, pad]) => `!i64_is_negative(${count}) && ${pad}.y > 0u`,
    }),
  );
}

const JOIN: Implementation = {
  mayFail: false,
  builds: true,
  js: ([separatorAt, ...items]) =>
    viewOfWritten((out, row: number) => {
      const separator = separatorAt(row) as View | null;
      let count = 0;
      for (const itemAt of items) {
        const item = itemAt(row) as View | null;
        if (item === null || separator === null) continue;
        if (count++ > 0) putView(out, separator);
        putView(out, item);
      }
      return separator === null ? null : undefined;
    }),
  wgsl: ([separator, ...items]) => ({
    value: 'built_view()',
    present: separator.present,
    writes: items.map(({ value, present }, index) => {
      const followsAnother = anyOf(...items.slice(0, index).map((item) => item.present));
      return `put_item(${value}, ${present}, ${separator.value}, ${followsAnother});`;
    }),
  }),
};

export const BUILT_STRINGS: Record<string, Definition> = {
  upper: inCase('upper'),
  lower: inCase('lower'),
  lpad: padding(true),
  rpad: padding(false),
  concat: {
    takes: 'strings',
    arity: 'any',
    resolve: (args) => (areStrings(args) ? strictSignature(args, STRING) : undefined),
    implement: () =>
      built<View[]>({
        js: (out, parts) => {
          for (const part of parts) putView(out, part);
        },
        wgsl: (parts) => parts.map((part) => `put_view(${part});`),
      }),
  },
  concatWs: {
    takes: 'a separator and strings',
    arity: 'any',
    resolve: (args) =>
      areStrings(args) ? { args, type: withNullable(STRING, args[0].type.nullable) } : undefined,
    implement: () => JOIN,
  },
  initCap: typed(
    { takes: ['string'], gives: STRING },
    built<[View]>({
      js: (out, [text]) => building.putCapitalized(out, text),
      wgsl: ([text]) => `put_capitalized(${text});`,
    }),
  ),
  reverse: typed(
    { takes: ['string'], gives: STRING },
    built<[View]>({
      js: (out, [text]) => building.putReversed(out, text),
      wgsl: ([text]) => `put_reversed(${text});`,
    }),
  ),
  chr: typed(
    { takes: ['integer'], gives: STRING },
    built<[Exact]>({
      js: (out, [code]) => putText(out, code < 0 ? '' : String.fromCharCode(wordOfExact(code, 0) & 0xff)),
      wgsl: ([code]) => [`if (!i64_is_negative(${code})) {`, `  put_code_point(${code}.x & 0xffu);`, '}'],
    }),
  ),
  repeat: typed(
    { takes: ['string', 'integer'], gives: STRING },
    built<[View, Exact]>({
      mayFail: true,
      js: (out, [text, times]) => building.putRepeated(out, text, Number(times)),
      wgsl: ([text, times]) => `put_repeated(${text}, u32(max(${countOf(times)}, 0)));`,
    }),
  ),
  replace: typed(
    { takes: ['string', 'string', 'string'], gives: STRING },
    built<[View, View, View]>({
      mayFail: true,
      js: (out, [text, search, replacement]) => building.putReplaced(out, text, search, replacement),
      wgsl: (args) => `put_replaced(${args.join(', ')});`,
    }),
  ),
  overlay: typed(
    { takes: ['string', 'string', 'integer'], optional: ['integer'], gives: STRING },
    built<[View, View, Exact, Exact?]>({
      js: (out, [text, replacement, from, count = charCount(replacement)]) =>
        building.putOverlaid(out, text, replacement, Number(from), Number(count)),
      wgsl: (args) =>
        `put_overlaid(${args[0]}, ${args[1]}, ${countOf(args[2])}, ${countOf(args.at(3), `char_count(${args[1]})`)});`,
    }),
  ),
};
