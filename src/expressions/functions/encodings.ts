import { GStreamError } from '../../data/errors.js';
import { plain } from '../../data/types.js';
import { isUtf8 } from '../../scalars/text/utf8.js';
import { INVALID_TEXT } from '../../scalars/faults.js';
import type { View } from '../../scalars/view.js';
import type { Definition } from '../definition.js';
import { IDENTITY } from '../implementation.js';
import { onValues } from '../js/on-values.js';
import { constantText, typed } from '../signatures.js';
import { computed, nullOnFault } from '../variadic.js';

/* Between strings and bytes. */

const STRING = plain('string');
const BYTES = plain('bytes');

interface Charset {
  readonly encode: (text: string) => Uint8Array;
  readonly decode: (bytes: Uint8Array) => string;
}

function decoding(label: string, ignoreBOM = true): Charset['decode'] {
  const decoder = new TextDecoder(label, { ignoreBOM });
  return (bytes) => decoder.decode(bytes);
}

/** As in Java, a character that the set lacks becomes `?`, and a byte that it lacks becomes U+FFFD. */
function oneByteEach(lacking: RegExp): Charset {
  return {
    encode: (text) => Buffer.from(text.replace(lacking, '?'), 'latin1'),
    decode: (bytes) => Buffer.from(bytes).toString('latin1').replace(lacking, '\ufffd'),
  };
}

const bigEndian = (text: string): Uint8Array => Buffer.from(text, 'utf16le').swap16();

const CHARSETS: Readonly<Partial<Record<string, () => Charset>>> = {
  'UTF-8': () => ({ encode: (text) => Buffer.from(text), decode: decoding('utf-8') }),
  'US-ASCII': () => oneByteEach(/[\x80-\u{10ffff}]/gu),
  'ISO-8859-1': () => oneByteEach(/[\u0100-\u{10ffff}]/gu),
  'UTF-16LE': () => ({ encode: (text) => Buffer.from(text, 'utf16le'), decode: decoding('utf-16le') }),
  'UTF-16BE': () => ({ encode: bigEndian, decode: decoding('utf-16be') }),
  'UTF-16': () => {
    const [little, big] = [decoding('utf-16le', false), decoding('utf-16be', false)];
    return {
      encode: (text) => bigEndian(text && `\ufeff${text}`),
      decode: (bytes) => (bytes[0] === 0xff && bytes[1] === 0xfe ? little : big)(bytes),
    };
  },
};

function charsetNamed(name: string): Charset {
  const charset = CHARSETS[name.toUpperCase().replace(/^UTF(?=\d)/, 'UTF-')];
  if (charset) return charset();
  throw new GStreamError(
    'UNSUPPORTED',
    `The character set '${name}' is not supported. Use one of ${Object.keys(CHARSETS).join(', ')}.`,
  );
}

const FROM_UTF8 = computed<[View]>({
  mayFail: true,
  js: ([view]) => (isUtf8(view.bytes, view.start, view.start + view.length) ? view : INVALID_TEXT),
});

export const ENCODINGS: Record<string, Definition> = {
  toUtf8: typed({ takes: ['string'], gives: BYTES }, IDENTITY),
  fromUtf8: typed({ takes: ['bytes'], gives: STRING }, FROM_UTF8),
  tryFromUtf8: typed({ takes: ['bytes'], gives: plain('string', true) }, nullOnFault(FROM_UTF8)),
  encode: typed({ takes: ['string', 'constant string'], gives: BYTES }, (call) => {
    const { encode } = charsetNamed(constantText(call.args, 1));
    return onValues<[string]>(call, { js: ([text]) => encode(text) });
  }),
  decode: typed({ takes: ['bytes', 'constant string'], gives: STRING }, (call) => {
    const { decode } = charsetNamed(constantText(call.args, 1));
    return onValues<[Uint8Array]>(call, { js: ([bytes]) => decode(bytes) });
  }),
  // As in Flink, the first of an odd number of digits becomes a zero byte.
  unhex: typed({ takes: ['string'], gives: plain('bytes', true) }, (call) =>
    onValues<[string]>(call, {
      js: ([text]) =>
        /[^\da-f]/i.test(text) ? null : Buffer.from(text.length % 2 ? `00${text.slice(1)}` : text, 'hex'),
    }),
  ),
};
