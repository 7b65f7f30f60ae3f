import { pipeline, Readable } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { GStreamError } from '../../data/errors.js';
import { readChunks } from './chunks.js';
import { fileError, systemCodeOf, unreadable } from './file-error.js';

/** Bytes in order, in groups that arrived together. */
export type Groups = AsyncIterable<readonly Buffer[]>;

export interface Input {
  /** Undefined for stdin. */
  readonly path: string | undefined;
  /** About how much is read at a time. */
  readonly groupBytes: number;
  /** An abort ends the bytes quietly. */
  readonly signal?: AbortSignal;
  /** Told of stored bytes as they are read. */
  readonly onBytes?: (count: number) => void;
}

const SIGNATURE_BYTES = 5;
const MAX_GUNZIP_BYTES = 4 << 20;
const MIN_GUNZIP_BYTES = 64;

/** Kinds of binary file, by their first bytes in hex. */
const FOREIGN_SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [/^1f8b/, 'is compressed with gzip twice. Decompress it once, with `gzip -dc`.'],
  [/^28b52ffd/, 'is compressed with Zstandard. Decompress it first, with `zstd -dc`.'],
  [/^fd377a58/, 'is compressed with xz. Decompress it first, with `xz -dc`.'],
  [/^425a683.31/, 'is compressed with bzip2. Decompress it first, with `bzip2 -dc`.'],
  [/^504b0304/, 'is a ZIP archive or a workbook. Unpack it, or save the sheet as CSV.'],
  [/^d0cf11e0/, 'is an Excel workbook. Save the sheet as CSV.'],
  [/^5041523115/, 'is a Parquet file. Convert it to Avro, CSV or JSON Lines.'],
  [/^4f626a01/, 'is an Avro container file. Read it with the avro format.'],
  [/^(fffe0000|0000feff)/, 'is UTF-32 text. Convert it first, with `iconv -f UTF-32 -t UTF-8`.'],
];

/** A byte-order mark, or the zero bytes of ASCII in UTF-16. These outrank the encoding that the job names. */
const ENCODING_SIGNATURES: readonly (readonly [RegExp, string])[] = [
  [/^efbbbf/, 'utf-8'],
  [/^(fffe|(?!00)..00..00)/, 'utf-16le'],
  [/^(feff|00(?!00)..00)/, 'utf-16be'],
];

export function nameOf({ path }: Pick<Input, 'path'>): string {
  return path ?? 'standard input';
}

/** Chooses a decoding by the first bytes, in hex, and passes all the groups through it. */
async function* bySignature(groups: Groups, choose: (signature: string, all: Groups) => Groups): Groups {
  const rest = groups[Symbol.asyncIterator]();
  try {
    const head: Buffer[] = [];
    let signature = '';
    // A short first line on a pipe must not wait for a second.
    while (signature.length < 2 * SIGNATURE_BYTES && !/^(..)*0a$/.test(signature)) {
      const next = await rest.next();
      if (next.done) break;
      head.push(...next.value);
      const first = head.slice(0, SIGNATURE_BYTES).map((chunk) => chunk.subarray(0, SIGNATURE_BYTES));
      signature = Buffer.concat(first).toString('hex', 0, SIGNATURE_BYTES);
    }
    const all = async function* (): Groups {
      yield head.splice(0);
      yield* { [Symbol.asyncIterator]: () => rest };
    };
    yield* choose(signature, all());
  } finally {
    await rest.return?.();
  }
}

/** Inflates only as fast as it is read, so that no ratio of compression costs memory. */
async function* gunzip(groups: Groups, input: Input): Groups {
  const joined = async function* (): AsyncGenerator<Buffer> {
    for await (const group of groups) yield Buffer.concat(group);
  };
  const chunkSize = Math.max(MIN_GUNZIP_BYTES, Math.min(input.groupBytes, MAX_GUNZIP_BYTES));
  // A failure reaches the loop below.
  const inflated = pipeline(
    Readable.from(joined(), { highWaterMark: 1 }),
    createGunzip({ chunkSize }),
    () => undefined,
  );
  try {
    for await (const chunk of inflated) yield [chunk as Buffer];
  } catch (cause) {
    if (!systemCodeOf(cause).startsWith('Z_')) throw cause;
    if (!input.signal?.aborted)
      throw unreadable(nameOf(input), 'its gzip data is damaged or cut short. Copy it again.');
  }
}

async function* transcode(groups: Groups, encoding: string, input: Input): Groups {
  const decoder = new TextDecoder(encoding, { fatal: true });
  try {
    for await (const group of groups)
      yield [Buffer.from(decoder.decode(Buffer.concat(group), { stream: true }))];
    if (!input.signal?.aborted) yield [Buffer.from(decoder.decode())];
  } catch (cause) {
    if (systemCodeOf(cause) !== 'ERR_ENCODING_INVALID_ENCODED_DATA') throw cause;
    throw unreadable(nameOf(input), `it is not valid ${encoding} text. Save it again as UTF-8.`);
  }
}

async function* storedBytes(input: Input): Groups {
  try {
    for await (const group of readChunks(input.path, input.groupBytes, input.signal)) {
      input.onBytes?.(group.reduce((sum, chunk) => sum + chunk.length, 0));
      yield group;
    }
  } catch (error) {
    throw error instanceof GStreamError ? error : fileError('read', nameOf(input), error);
  }
}

/** The content of a file or of stdin, inflated if it is gzip. */
export function readBytes(input: Input): Groups {
  return bySignature(storedBytes(input), (signature, all) =>
    signature.startsWith('1f8b') ? gunzip(all, input) : all,
  );
}

/** Like `readBytes`, converted to UTF-8. The text may still begin with a byte-order mark. */
export function readText(input: Input, namedEncoding = 'utf-8'): Groups {
  return bySignature(readBytes(input), (signature, all) => {
    const foreign = FOREIGN_SIGNATURES.find(([pattern]) => pattern.test(signature));
    if (foreign) throw unreadable(nameOf(input), `it ${foreign[1]}`);
    const encoding = ENCODING_SIGNATURES.find(([pattern]) => pattern.test(signature))?.[1] ?? namedEncoding;
    return encoding === 'utf-8' ? all : transcode(all, encoding, input);
  });
}
