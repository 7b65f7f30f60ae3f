import { GStreamError, messageOf } from '../../data/errors.js';

const FOLDER_IS_A_FILE = 'a part of its path is a file, not a folder. Check the path.';
const NOT_PERMITTED = 'permission is denied. Check its owner and mode, and those of its folder.';

const EXPLANATIONS: Readonly<Record<string, string>> = {
  ENOENT: 'there is no such file. Check the path; a relative one starts at the working directory.',
  EISDIR: 'it is a directory. Name a file.',
  ENOTDIR: FOLDER_IS_A_FILE,
  EEXIST: FOLDER_IS_A_FILE,
  EACCES: NOT_PERMITTED,
  EPERM: NOT_PERMITTED,
  EROFS: 'the file system is read-only. Choose another folder.',
  ENOSPC: 'the disk is full. Free some space, or choose another disk.',
};

export function systemCodeOf(error: unknown): string {
  return (error as NodeJS.ErrnoException | undefined)?.code ?? '';
}

export function fileError(action: 'read' | 'write', name: string, cause: unknown): GStreamError {
  const explanation = EXPLANATIONS[systemCodeOf(cause)] ?? messageOf(cause);
  return new GStreamError('FILE_FAILED', `Cannot ${action} ${name}: ${explanation}`, { cause });
}

export function writing<T>(path: string, work: Promise<T>): Promise<T> {
  return work.catch((error: unknown) => {
    throw fileError('write', path, error);
  });
}

/** An error about a file's contents. `problem` is a sentence, followed by the remedy. */
export function unreadable(name: string, problem: string): GStreamError {
  return new GStreamError('FILE_FAILED', `Cannot read ${name}: ${problem}`);
}
