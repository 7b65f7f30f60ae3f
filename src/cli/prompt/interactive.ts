import { isBareCommand } from '../../sql/session/commands.js';
import { isBlank, splitStatements } from '../../sql/session/split.js';
import { Completion } from './completion.js';
import { History } from './history.js';
import { LineEditor } from './line-editor.js';
import type { Screen } from './screen.js';
import type { Shell } from './shell.js';

const PROMPT = 'sql> ';
const GOING_ON = '  …> ';

/** Reads statements from the keyboard until QUIT or Ctrl-D. A mistake or a Ctrl-C ends only its statement. */
export async function runInteractive(shell: Shell, screen: Screen, historyPath: string): Promise<void> {
  const history = new History(historyPath, (message) => screen.say(message));
  const completion = new Completion(shell.session, shell.topics);
  let unfinished = '';
  let running = new AbortController();
  const editor = new LineEditor(history, (before, line) => completion.complete(before, unfinished + line));
  const interrupt = (): void => running.abort();
  const leave = (): void => {
    interrupt();
    editor.close();
  };
  editor.onInterrupt = interrupt;
  process.on('SIGINT', interrupt).once('SIGTERM', leave);
  screen.say('GStream SQL. End a statement with ";". HELP says more, and QUIT leaves.');
  try {
    for (;;) {
      const input = await editor.read(unfinished ? GOING_ON : PROMPT);
      if (input === 'ended')
        return screen.say(unfinished ? '\nThe last statement had no ";", and did not run.' : '');
      const isWhole = input !== 'cancelled' && !unfinished && isBareCommand(input.line);
      const text = input === 'cancelled' ? '' : `${unfinished}${input.line}${isWhole ? ';' : ''}\n`;
      const { statements, rest } = splitStatements(text);
      unfinished = isBlank(rest) ? '' : rest;
      running = new AbortController();
      for (const statement of statements.filter((one) => !isBlank(one))) {
        const outcome = await shell.execute(statement.trimStart(), running.signal);
        if (outcome === 'quit') return;
        history.add(statement, { hasFailed: outcome === 'failed' });
        if (running.signal.aborted) break;
      }
    }
  } finally {
    process.off('SIGINT', interrupt).off('SIGTERM', leave);
    editor.close();
  }
}
