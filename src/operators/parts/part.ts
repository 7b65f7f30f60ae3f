/*
 * A *problem*, such as one key's window, can be divided into *parts*, which different tasks may hold. They work in
 * *supersteps*: each computes, sends a message to every other, and waits for theirs.
 *
 * A message must be a pure function of the part's stored rows and of the messages before it. So a part that restarts
 * redoes its steps from the messages that are there, and one that finds a message lost writes it again.
 */

/** What a function sees of the part that it runs as. */
export interface Part {
  /** From 0. */
  readonly index: number;
  readonly count: number;
  /**
   * One superstep: takes a message for each part, this one too, and gives what each part has sent here. Every part
   * must call it equally often, one call at a time. No message may be changed afterwards. If another part has
   * failed, it throws, and what the function does from then on is ignored.
   */
  exchange(outgoing: readonly Uint8Array[]): Promise<Uint8Array[]>;
}

export const MAX_PARTS = 64;

/** The key hash of a part's rows is its index times this, which spreads the parts evenly over the tasks. */
export function hashesPerPart(count: number): number {
  return Math.ceil(2 ** 31 / count);
}

/** A part's rows have its hash, and its *markers* the next: rows that only say that a problem exists. */
export const HASHES_OF_A_PART = 2;

/** Why a problem has no result. */
export interface Failure {
  readonly failure: string;
}
