import type { HashRange } from '../../state/hash-range.js';

/** Every firing after the instant `since` has been by a plan whose `retention` has this name. */
export interface Retention {
  readonly name: string;
  readonly since: number;
}

/** Keys that a savepoint's job had already emitted up to some instant. */
export interface FiredRange extends HashRange {
  readonly doneThrough: number;
  /** The wall time that went with it, if the operator's rows expire. */
  readonly clockMs?: number;
  readonly retention?: Retention;
}

/** For a task whose cursor has no retention of this name, and has reached `reached`. */
export function beginRetention(name: string, reached: number, firedRanges: readonly FiredRange[]): Retention {
  const sinceOf = ({ retention, doneThrough }: FiredRange): number =>
    retention?.name === name ? retention.since : doneThrough;
  return { name, since: firedRanges.reduce((latest, fired) => Math.max(latest, sinceOf(fired)), reached) };
}

/** The parts of the fired ranges that lie in a range of keys, and beyond what has been emitted for it since. */
export function firedAhead(
  firedRanges: readonly FiredRange[],
  { from, to }: HashRange,
  doneThrough: number,
): FiredRange[] {
  return firedRanges
    .filter((fired) => fired.doneThrough > doneThrough && fired.from < to && from < fired.to)
    .map((fired) => ({ ...fired, from: Math.max(fired.from, from), to: Math.min(fired.to, to) }));
}
