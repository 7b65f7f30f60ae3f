import { GStreamError } from '../../data/errors.js';
import { plain } from '../../data/types.js';
import {
  narrowToQueryValue,
  narrowToUrlPart,
  putUrlEncoded,
  URL_PARTS,
  urlDecoded,
} from '../../scalars/url.js';
import type { View } from '../../scalars/view.js';
import type { Definition } from '../definition.js';
import type { Share } from '../implementation.js';
import { onValues } from '../js/on-values.js';
import { constantText, typed } from '../signatures.js';
import { built, narrowed } from '../variadic.js';

const MAYBE_STRING = plain('string', true);

/** For WGSL that gives a view or `NO_PART`. */
function optionalPart(partOf: (args: string[], share: Share) => string): {
  wgsl: typeof partOf;
  isDefined: typeof partOf;
} {
  return {
    wgsl: (args, share) => `part_or_empty(${share('part', partOf(args, share))})`,
    isDefined: (args, share) => `is_part(${share('part', partOf(args, share))})`,
  };
}

export const URLS: Record<string, Definition> = {
  urlPart: typed({ takes: ['string', 'constant string'], gives: MAYBE_STRING }, ({ args }) => {
    const name = constantText(args, 1);
    const part = URL_PARTS.find((known) => known.toUpperCase() === name);
    if (!part) {
      const known = URL_PARTS.join(', ').toUpperCase();
      throw new GStreamError('INVALID_JOB', `A URL has no part '${name}'. Use one of ${known}.`);
    }
    return narrowed<[View]>({
      js: (url) => narrowToUrlPart(url, part),
      ...optionalPart(([url], share) => `${share('url', `url_of(${url})`)}.${part}_part`),
    });
  }),
  queryValue: typed(
    { takes: ['string', 'string'], gives: MAYBE_STRING },
    narrowed<[View, View]>({
      js: (query, [, key]) => narrowToQueryValue(query, key),
      ...optionalPart(([query, key]) => `query_value(${query}, ${key})`),
    }),
  ),
  urlEncode: typed(
    { takes: ['string'], gives: plain('string') },
    built<[View]>({
      js: (out, [text]) => putUrlEncoded(out, text),
      wgsl: ([text]) => `put_url_encoded(${text});`,
    }),
  ),
  urlDecode: typed({ takes: ['string'], gives: MAYBE_STRING }, (call) =>
    onValues<[string]>(call, { js: ([text]) => urlDecoded(text) }),
  ),
};
