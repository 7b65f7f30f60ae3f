import { GStreamError } from './errors.js';

/** Jobs run without a type check, so a misspelt option must not pass for an absent one. */
export function checkOptionNames(
  options: unknown,
  known: readonly string[],
  where: string,
  advice?: string,
): void {
  const refuse = (problem: string): GStreamError =>
    new GStreamError('INVALID_JOB', `${where} ${problem}: ${known.join(', ')}.${advice ? ` ${advice}` : ''}`);
  if (typeof options !== 'object' || options === null || Array.isArray(options))
    throw refuse('takes an object of options');
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown !== undefined) throw refuse(`has no option "${unknown}". Its options are`);
}
