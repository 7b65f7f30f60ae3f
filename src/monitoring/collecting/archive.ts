import { mergeRejections } from './rejections.js';
import type { KnownPod } from './pod-directory.js';
import type { Failure, Rejection, SavepointRecord } from '../status.js';
import { sumTallies, type Tally } from './tally.js';

/*
 * The *archive* is what a job remembers beyond the lives of its pods: their totals, their failures, and its
 * savepoints. Every pod keeps a copy, and one is stored in the job topic. Two copies can be merged in any order, and
 * any number of times, without counting anything twice.
 */

const MAX_REJECTIONS = 20;
const MAX_FAILURES = 10;
const MAX_SAVEPOINTS = 10;

/** What one pod has counted, or several that are long gone. */
export interface Counts {
  readonly fromMs: number;
  readonly toMs: number;
  readonly totals: Tally;
  readonly rejections: readonly Rejection[];
}

export interface Archive {
  /** The sum of all pods whose last report was no later than its `toMs`. */
  readonly earlier: Counts | null;
  /** The others, by their ids. */
  readonly pods: Readonly<Record<string, Counts>>;
  /** These two have the newest first. */
  readonly failures: readonly Failure[];
  readonly savepoints: readonly SavepointRecord[];
}

export const EMPTY_ARCHIVE: Archive = { earlier: null, pods: {}, failures: [], savepoints: [] };

export function mergeArchives(a: Archive, b: Archive): Archive {
  const earlier = (a.earlier?.toMs ?? -Infinity) >= (b.earlier?.toMs ?? -Infinity) ? a.earlier : b.earlier;
  const pods = [...Object.entries(a.pods), ...Object.entries(b.pods)]
    .filter(([, { toMs }]) => toMs > (earlier?.toMs ?? -Infinity))
    // Of a pod's two entries, the later one stays.
    .sort(([, first], [, second]) => first.toMs - second.toMs);
  return {
    earlier,
    pods: Object.fromEntries(pods),
    failures: newest([...a.failures, ...b.failures], MAX_FAILURES, ({ pod }) => pod),
    savepoints: newest([...a.savepoints, ...b.savepoints], MAX_SAVEPOINTS, ({ path }) => path),
  };
}

/** With what these pods last reported. */
export function withPods(archive: Archive, pods: readonly KnownPod[]): Archive {
  const counts = pods.map(({ report: { id, startedAtMs, totals, rejections }, reportedAtMs }) => {
    const own: Counts = { fromMs: startedAtMs, toMs: reportedAtMs, totals, rejections };
    return [id, own] as const;
  });
  const failures = pods.flatMap(({ report }) => report.failure ?? []);
  return mergeArchives(archive, { ...EMPTY_ARCHIVE, pods: Object.fromEntries(counts), failures });
}

/** Adds up the pods that last reported before `beforeMs`, so that the archive stays small. They must be gone for good. */
export function compacted(archive: Archive, beforeMs: number): Archive {
  const old = Object.values(archive.pods).filter(({ toMs }) => toMs < beforeMs);
  if (old.length === 0) return archive;
  const earlier = sumCounts([...(archive.earlier ? [archive.earlier] : []), ...old]);
  return mergeArchives({ ...EMPTY_ARCHIVE, earlier }, archive);
}

/** Undefined if no pod has ever reported. */
export function countsOf({ earlier, pods }: Archive): Counts | undefined {
  const all = [...(earlier ? [earlier] : []), ...Object.values(pods)];
  return all.length > 0 ? sumCounts(all) : undefined;
}

function sumCounts(all: readonly Counts[]): Counts {
  return {
    fromMs: Math.min(...all.map(({ fromMs }) => fromMs)),
    toMs: Math.max(...all.map(({ toMs }) => toMs)),
    totals: sumTallies(all.map(({ totals }) => totals)),
    rejections: mergeRejections(
      all.flatMap(({ rejections }) => rejections),
      MAX_REJECTIONS,
    ),
  };
}

function newest<T extends { atMs: number }>(items: T[], limit: number, nameOf: (item: T) => string): T[] {
  const distinct = new Map(items.map((item) => [`${item.atMs} ${nameOf(item)}`, item]));
  return [...distinct.values()].sort((a, b) => b.atMs - a.atMs).slice(0, limit);
}
