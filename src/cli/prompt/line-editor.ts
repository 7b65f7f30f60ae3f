import { createInterface, type Interface } from 'node:readline';
import { PassThrough } from 'node:stream';
import { HISTORY_SIZE, type History } from './history.js';

const CTRL_C = '\x03';
const FIRST_LINE = /^[^\r\n]*(\r\n?|\n)?/;
/** The editor would echo these, though a terminal may obey them. */
const UNECHOED = /[\x80-\x9f]/g;

export type Input = { readonly line: string } | 'cancelled' | 'ended';

/**
 * Sits between the keyboard and Node's line editor. While a statement runs it holds keys back, so that they are not
 * echoed into a live table, and so that each pasted line appears at its own prompt.
 */
export class LineEditor {
  /** Called for a Ctrl-C while no line is being read. */
  onInterrupt: () => void = () => undefined;
  private readonly keys = Object.assign(new PassThrough(), {
    // The editor leaves raw mode when it closes, and for Ctrl-Z.
    setRawMode: (isRaw: boolean) => void process.stdin.setRawMode(isRaw),
  });
  private readonly editor: Interface;
  private readonly inputs: Input[] = [];
  private held = '';
  private isCancelling = false;
  private wake: (() => void) | undefined;

  constructor(history: History, complete: (before: string, line: string) => Promise<[string[], string]>) {
    const recalled = [...history.entries];
    const editor = createInterface({
      input: this.keys,
      output: process.stdout.isTTY ? process.stdout : process.stderr,
      terminal: true,
      history: recalled,
      historySize: HISTORY_SIZE,
      completer: (before: string, done: (error: Error | null, found?: [string[], string]) => void) =>
        void complete(before, editor.line).then((found) => done(null, found), done),
    });
    this.editor = editor;
    // The editor would remember single lines, and a statement may have several.
    this.beforeRead = (): void => void recalled.splice(0, recalled.length, ...history.entries);
    editor.on('line', (line) => this.deliver(this.isCancelling ? 'cancelled' : { line }));
    editor.on('close', () => this.deliver('ended'));
    editor.on('SIGCONT', () => editor.prompt(true));
    editor.on('SIGINT', () => {
      this.isCancelling = true;
      editor.write(null, { ctrl: true, name: 'e' });
      editor.write('^C\n');
      this.isCancelling = false;
    });
    process.stdin.setEncoding('utf8').on('data', this.onKeys).on('end', this.close).on('error', this.close);
  }

  private readonly beforeRead: () => void;

  async read(prompt: string): Promise<Input> {
    if (this.inputs.length === 0) {
      this.beforeRead();
      this.editor.setPrompt(prompt);
      this.editor.prompt(true);
      await new Promise<void>((resolve) => {
        this.wake = resolve;
        this.passKeys();
      });
      // The editor draws its prompt again when the window's size changes.
      this.editor.setPrompt('');
    }
    return this.inputs.shift() as Input;
  }

  readonly close = (): void => {
    process.stdin.off('data', this.onKeys).pause();
    this.editor.close();
  };

  private readonly onKeys = (keys: string): void => {
    if (!this.wake && keys.includes(CTRL_C)) {
      this.held = keys.slice(keys.lastIndexOf(CTRL_C) + 1);
      this.onInterrupt();
      return;
    }
    this.held += keys;
    this.passKeys();
  };

  private readonly passKeys = (): void => {
    if (!this.wake || this.held === '') return;
    const [line] = FIRST_LINE.exec(this.held) as RegExpExecArray;
    this.held = this.held.slice(line.length);
    this.keys.write(line.replace(UNECHOED, '\ufffd'));
    setImmediate(this.passKeys);
  };

  private deliver(input: Input): void {
    this.inputs.push(input);
    this.wake?.();
    this.wake = undefined;
  }
}
