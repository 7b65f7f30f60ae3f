import { createReadStream } from 'node:fs';
import { mkdir, open, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { Writable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { finished } from 'node:stream/promises';
import { promisify } from 'node:util';
import { gzip } from 'node:zlib';
import { GStreamError } from '../../data/errors.js';
import type { PackedValues } from '../../data/records.js';
import { fileError, systemCodeOf } from './file-error.js';
import { LINES } from './line-framing.js';

const compress = promisify(gzip);

const ignore = (): void => undefined;

type Mode = 'replace' | 'append';

export interface LineWriter {
  /** Resolves once the system has taken every line, so a slow reader slows the caller. */
  write(values: PackedValues): Promise<void>;
  close(): Promise<void>;
}

/** The reader of a pipe has gone, as `head` does once it has enough. */
export class OutputClosedError extends GStreamError {
  constructor(name: string, cause: unknown) {
    super('FILE_FAILED', `Cannot write ${name}: its reader has closed it.`, { cause });
  }
}

/** Whether the header still has to be written. Throws if the file has a different one. */
async function lacksHeader(path: string, header: Buffer, isCreated: boolean): Promise<boolean> {
  if (isCreated || header.length === 0) return isCreated;
  const facts = await stat(path);
  if (!facts.isFile() || facts.size === 0) return true;
  const found = await buffer(createReadStream(path, { end: header.length - 1 }));
  if (found.equals(header)) return false;
  throw new Error(
    'it has other columns, or another format, than the job writes. Move it, or write somewhere else.',
  );
}

async function openFile(
  path: string,
  mode: Mode,
  header: Buffer,
): Promise<{ output: Writable; isNew: boolean }> {
  await mkdir(dirname(path), { recursive: true });
  if (mode === 'replace') return { output: (await open(path, 'w')).createWriteStream(), isNew: true };
  // Of lanes that open a new file at once, one creates it.
  const created = await open(path, 'ax').catch((error: unknown) => {
    if (systemCodeOf(error) !== 'EEXIST') throw error;
  });
  const isNew = await lacksHeader(path, header, created !== undefined);
  return { output: (created ?? (await open(path, 'a'))).createWriteStream(), isNew };
}

/**
 * Writes values to a file, or to stdout if there is no path. A name that ends in `.gz` gets a whole gzip member
 * for each write, so the file can be read, and added to, at any time.
 */
export async function openLineWriter(
  path: string | undefined,
  mode: Mode,
  framing = LINES,
): Promise<LineWriter> {
  const name = path ?? 'standard output';
  let failure: GStreamError | undefined;
  const fail = (cause: unknown): never => {
    failure ??=
      systemCodeOf(cause) === 'EPIPE' ? new OutputClosedError(name, cause) : fileError('write', name, cause);
    throw failure;
  };

  const store = async (bytes: Buffer): Promise<Buffer> => (/\.gz$/i.test(name) ? compress(bytes) : bytes);
  const header = await store(framing.header);
  const { output, isNew } =
    path === undefined
      ? { output: process.stdout as Writable, isNew: true }
      : await openFile(path, mode, framing.header.length > 0 ? header : framing.header).catch(fail);
  // A failed write is reported through its callback. The stream also emits the error, which would end the process if
  // nothing listened.
  output.off('error', ignore).on('error', ignore);
  const send = async (bytes: Buffer): Promise<void> => {
    const error = await new Promise<Error | null | undefined>((resolve) => output.write(bytes, resolve));
    if (error) fail(error);
  };
  if (isNew && header.length > 0) await send(header);
  return {
    async write(values): Promise<void> {
      if (values.count > 0) await send(await store(framing.frame(values)));
    },
    async close(): Promise<void> {
      if (path !== undefined && !failure) await finished(output.end()).catch(fail);
    },
  };
}
