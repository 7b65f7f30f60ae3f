// The dashboard's page uses these types too, so this file imports nothing.

/** What a lane's loop is doing. It does one thing at a time, so the shares of its time add up to one. */
export type Activity =
  // Work for a stage.
  | 'process'
  | 'merge'
  | 'fire'
  | 'typescript'
  | 'encode'
  | 'shuffle'
  // Waits for the outside.
  | 'start'
  | 'join'
  | 'restore'
  | 'fetch'
  | 'schemas'
  | 'lookup'
  | 'commit'
  | 'retry'
  | 'savepoint'
  | 'idle';

export interface Lateness {
  /** How much lower the watermark would have had to be. */
  readonly byMs: number;
  /** The source's `outOfOrder` that would have kept the watermark that low. */
  readonly boundMs: number;
}

/** One part of an operator that is divided into parts. */
export interface PartProgress {
  readonly index: number;
  /** The superstep that it is in, from 0; null between windows. */
  readonly step: number | null;
  /** The parts whose messages it lacks for that step. */
  readonly waitsFor: readonly number[];
}
