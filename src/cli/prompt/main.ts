import { readFile } from 'node:fs/promises';
import { messageOf } from '../../data/errors.js';
import { runBatch } from './batch.js';
import { runInteractive } from './interactive.js';
import { Screen } from './screen.js';
import { Shell, type Outcome, type ShellOptions } from './shell.js';

export interface SqlCommandOptions extends ShellOptions {
  readonly execute?: readonly string[];
  readonly init?: string;
  readonly history: string;
}

const INTERRUPTED = 130;

/** Gives the exit status. */
export async function runSqlCommand(options: SqlCommandOptions): Promise<number> {
  const screen = new Screen();
  const shell = new Shell(options, screen);
  const isInteractive = !options.execute && process.stdin.isTTY;
  const stopping = new AbortController();
  const stop = (): void => stopping.abort();
  // A second signal finds no listener, and ends the process.
  process.once('SIGINT', stop).once('SIGTERM', stop);
  const run = async (pieces: Parameters<typeof runBatch>[1]): Promise<Outcome> =>
    runBatch(shell, pieces, stopping.signal);
  try {
    let outcome: Outcome = 'done';
    if (options.init) {
      const text = await readFile(options.init, 'utf8').catch((error: unknown) =>
        screen.say(`Cannot read ${options.init}: ${messageOf(error)}`),
      );
      outcome = text === undefined ? 'failed' : await run([text]);
    }
    for (const text of options.execute ?? []) if (outcome === 'done') outcome = await run([text]);
    if (outcome === 'done' && !options.execute && !isInteractive) {
      outcome = await run(process.stdin.setEncoding('utf8'));
      process.stdin.destroy();
    }
    if (stopping.signal.aborted) return INTERRUPTED;
    process.off('SIGINT', stop).off('SIGTERM', stop);
    if (outcome === 'done' && isInteractive) await runInteractive(shell, screen, options.history);
    return outcome === 'failed' ? 1 : 0;
  } finally {
    await shell.close();
  }
}
