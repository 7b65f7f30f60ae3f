import { describeType } from '../data/types.js';
import type { Batch, ColumnPair, RangeEnds, RangeSearch, RunningMaxSpec } from './backend.js';

// Checks for a caller's mistakes, which would otherwise give rows of whatever lies next in memory.

export function checkSlice({ rows }: Batch, start: number, end: number): void {
  if (start >= 0 && start <= end && end <= rows) return;
  throw new RangeError(`A batch of ${rows} rows has no slice from ${start} to ${end}.`);
}

export function checkSegments({ rows }: Batch, { segments }: RunningMaxSpec): void {
  const covered = segments.reduce((sum, segment) => sum + segment.rows, 0);
  if (covered !== rows) throw new RangeError(`The segments cover ${covered} rows of a batch of ${rows}.`);
}

export function checkPairs(batch: Batch, sorted: Batch, pairs: readonly ColumnPair[]): void {
  for (const [column, other] of pairs) {
    const [mine, theirs] = [batch.types[column], sorted.types[other]];
    if (mine.kind !== theirs.kind)
      throw new TypeError(`A search compares ${describeType(mine)} with ${describeType(theirs)}.`);
  }
}

export function checkRangeEnds(searches: readonly RangeSearch[], { least, greatest }: RangeEnds): void {
  for (const { keys, sorted } of searches) checkPairs(keys, sorted, [...least, ...greatest]);
}
