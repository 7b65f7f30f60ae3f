import { createHash } from 'node:crypto';

/** Gives whole numbers below a bound, the same ones for the same seed. */
export type Random = (bound: number) => number;

export function seededRandom(seed: number): Random {
  let draws = 0;
  return (bound) => createHash('sha1').update(`${seed}/${draws++}`).digest().readUInt32LE() % bound;
}
