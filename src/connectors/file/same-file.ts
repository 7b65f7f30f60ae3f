import { stat } from 'node:fs/promises';
import { GStreamError } from '../../data/errors.js';

/** Undefined unless it is a regular file. A bad path is reported later, when it is opened. */
async function identityOf(path: string): Promise<string | undefined> {
  const facts = await stat(path, { bigint: true }).catch(() => undefined);
  return facts?.isFile() ? `${facts.dev}:${facts.ino}` : undefined;
}

/** An input and an output may be one file under two names, by a link or a redirect. No path means stdin. */
export async function refuseOverwrite(
  inputs: readonly (string | undefined)[],
  outputs: readonly string[],
): Promise<void> {
  const read = await Promise.all(inputs.map((path) => identityOf(path ?? '/dev/stdin')));
  for (const output of outputs) {
    const identity = await identityOf(output);
    if (identity === undefined || !read.includes(identity)) continue;
    const input = inputs[read.indexOf(identity)] ?? 'standard input';
    throw new GStreamError(
      'FILE_FAILED',
      `Cannot write ${output}: it is the same file as ${input}, which the job reads. Write somewhere else.`,
    );
  }
}
