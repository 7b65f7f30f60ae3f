import { readFileSync } from 'node:fs';
import { GStreamError } from '../data/errors.js';

/** A password, token or key. Printing, logging or serializing it shows only where it comes from. */
export class Secret {
  readonly #read: () => string;

  private constructor(
    /** For messages: a flag, a variable or a table's option. */
    readonly origin: string,
    read: () => string,
  ) {
    this.#read = read;
  }

  static of(origin: string, value: string): Secret {
    return new Secret(origin, () => value);
  }

  static from(origin: string, read: () => string): Secret {
    return new Secret(origin, read);
  }

  /** Read at each use, so that the file may be replaced. A last line break is no part of the secret. */
  static inFile(origin: string, path: string): Secret {
    return new Secret(origin, () => readFile(origin, path).replace(/\r?\n$/, ''));
  }

  reveal(): string {
    return this.#read();
  }
}

/** The message leaves the path out: by a common slip, it is the secret itself. */
function readFile(origin: string, path: string): string {
  try {
    return readFileSync(path, 'utf8');
  } catch (error) {
    throw new GStreamError(
      'INVALID_OPTION',
      `Cannot read the file that ${origin} names (${(error as NodeJS.ErrnoException).code}). Give the path of a readable file.`,
    );
  }
}
