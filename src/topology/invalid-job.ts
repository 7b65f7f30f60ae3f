import { GStreamError } from '../data/errors.js';

export function invalidJob(message: string): GStreamError {
  return new GStreamError('INVALID_JOB', message);
}

/** Job names and operator ids become parts of topic names and Redis keys. */
export function checkName(name: unknown, what: string): string {
  if (typeof name === 'string' && /^[a-zA-Z0-9][a-zA-Z0-9_-]{0,99}$/.test(name)) return name;
  throw invalidJob(`${what} must be 1 to 100 letters, digits, "-" or "_", not ${JSON.stringify(name)}.`);
}
