import { createHash } from 'node:crypto';
import { createReadStream, type BigIntStats } from 'node:fs';
import { stat } from 'node:fs/promises';
import { fileError, unreadable } from './file-error.js';
import type { ListedFile } from './list-files.js';

/** What tells a source's files from any others, on every machine. */
export interface FileIdentity {
  readonly count: number;
  readonly bytes: number;
  /** Of their names and contents. */
  readonly digest: string;
}

/** What this machine has hashed, by the files' paths, inodes, sizes and times of change. */
export type HashedFiles = Map<string, FileIdentity>;

/** Reads all the files through, unless `hashed` has them and none has changed since. */
export async function identify(
  files: readonly ListedFile[],
  hashed: HashedFiles | undefined,
  signal?: AbortSignal,
): Promise<FileIdentity> {
  const versions = createHash('sha256');
  for (const { path = '' } of files) {
    // Unlike the time of modification, `ctime` cannot be set back.
    const { ino, size, ctimeNs } = await statOf(path);
    versions.update(JSON.stringify([path, `${ino} ${size} ${ctimeNs}`]));
  }
  const key = versions.digest('hex');
  const identity = hashed?.get(key) ?? (await hashFiles(files, signal));
  hashed?.set(key, identity);
  return identity;
}

async function hashFiles(files: readonly ListedFile[], signal?: AbortSignal): Promise<FileIdentity> {
  const hash = createHash('sha256');
  let total = 0;
  for (const { path = '', bytes } of files) {
    if (bytes === undefined)
      throw unreadable(path, 'it is a pipe, which cannot be read again after a restart. Save it as a file.');
    hash.update(JSON.stringify([path, bytes]));
    total += bytes;
    try {
      for await (const chunk of createReadStream(path, { highWaterMark: 1 << 20, signal }))
        hash.update(chunk as Buffer);
    } catch (error) {
      throw fileError('read', path, error);
    }
  }
  return { count: files.length, bytes: total, digest: hash.digest('hex').slice(0, 32) };
}

/** Changes when the file does, and is quick to get. It means nothing on another machine. */
export async function stampOf(path: string): Promise<string> {
  const { ino, size, mtimeNs } = await statOf(path);
  return `${ino} ${size} ${mtimeNs}`;
}

function statOf(path: string): Promise<BigIntStats> {
  return stat(path, { bigint: true }).catch((error: unknown) => {
    throw fileError('read', path, error);
  });
}
