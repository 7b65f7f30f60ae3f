import { identify, type FileIdentity, type HashedFiles } from '../../connectors/file/file-identity.js';
import { listFiles, type ListedFile } from '../../connectors/file/list-files.js';
import { GStreamError, hasCode } from '../../data/errors.js';
import { nameOfStage, type Plan, type SourceStage } from '../../topology/plan.js';
import type { FilePosition } from './file-sequence.js';

/** How far a durable job has read a source's files. It is committed with the offset. */
export interface FileProgress {
  /** The files as the job's first start found them. The offset is valid only for exactly those files. */
  readonly identity: FileIdentity;
  readonly position?: FilePosition;
  readonly isRead: boolean;
}

export interface ReadFilesPolicy {
  /** Files that have been read to their end may have changed, or be gone. */
  readonly ignoreReadFiles?: boolean;
}

export async function firstProgress(source: SourceStage, hashed?: HashedFiles): Promise<FileProgress> {
  const identity = await identify(await filesOf(source, 'Every pod of the job needs its files.'), hashed);
  return { identity, isRead: false };
}

/** Throws unless this machine has the files that the job began with. */
export async function checkFiles(
  plan: Plan,
  starts: readonly { readonly source: string; readonly files?: FileProgress }[],
  { ignoreReadFiles }: ReadFilesPolicy,
  hashed: HashedFiles | undefined,
): Promise<void> {
  for (const source of plan.sources) {
    const progress = starts.find((start) => start.source === nameOfStage(source))?.files;
    if (progress && !(progress.isRead && ignoreReadFiles))
      await requireUnchanged(source, await listAgain(source, progress), progress, hashed);
  }
}

export function listAgain(source: SourceStage, progress: FileProgress): Promise<ListedFile[]> {
  return filesOf(source, remedyOf(progress));
}

export async function requireUnchanged(
  source: SourceStage,
  files: readonly ListedFile[],
  progress: FileProgress,
  hashed: HashedFiles | undefined,
  signal?: AbortSignal,
): Promise<void> {
  const found = await identify(files, hashed, signal);
  if (found.digest === progress.identity.digest) return;
  const [before, now] = [progress.identity, found].map(
    ({ count, bytes }) => `${bytes} bytes in ${count} ${count === 1 ? 'file' : 'files'}`,
  );
  const change =
    before === now
      ? 'the size is the same, but not the contents or names'
      : `it had ${before}, and has ${now} here`;
  throw new GStreamError(
    'FILE_FAILED',
    `The ${nameOfStage(source)} has changed since the job began to read it: ${change}. ${remedyOf(progress)}`,
  );
}

function remedyOf({ isRead }: FileProgress): string {
  const without = isRead
    ? ' The job has read all of it: to go on with the rows that it read, pass --ignore-read-files.'
    : '';
  return `Give every pod the files as they were, or start afresh after "gstream reset".${without}`;
}

async function filesOf({ spec: { location } }: SourceStage, remedy: string): Promise<ListedFile[]> {
  try {
    return await listFiles(location.kind === 'file' ? location.path : undefined);
  } catch (cause) {
    if (!hasCode(cause, 'FILE_FAILED')) throw cause;
    throw new GStreamError('FILE_FAILED', `${cause.message} ${remedy}`, { cause });
  }
}
