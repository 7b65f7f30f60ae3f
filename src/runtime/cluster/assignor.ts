import { partsIn } from '../../operators/parts/solver.js';
import type { GroupMember, TopicPartition } from '../../ports/log.js';
import { ALL_HASHES, divideRange } from '../../state/hash-range.js';
import { partitionsOf } from './topics.js';

/** The shuffle partition of each of an operator's parts. */
export function partitionsOfParts(parts: number, partitions: number): number[] {
  return divideRange(ALL_HASHES, partitions).flatMap((range, partition) =>
    partsIn(range, parts).map(() => partition),
  );
}

/**
 * Spreads each topic evenly, with the remainders going to the least loaded members, and within that leaves
 * as many partitions as it can with the member that holds their state. `partCounts` has the shuffle topics of
 * operators in parts. The few partitions that hold those do all the work, so they are spread first, by themselves.
 */
export function assignPartitions(
  members: readonly GroupMember[],
  partitionCounts: ReadonlyMap<string, number>,
  partCounts: ReadonlyMap<string, number> = new Map(),
): Map<string, TopicPartition[]> {
  const shares = members.map((member) => ({ ...member, given: [] as TopicPartition[] }));
  const groupsOf = (hasParts: boolean): TopicPartition[][] =>
    [...partitionCounts].map(([topic, count]) => {
      const withParts = partCounts.has(topic)
        ? partitionsOfParts(partCounts.get(topic) as number, count)
        : [];
      return partitionsOf(topic, count).filter(({ partition }) => withParts.includes(partition) === hasParts);
    });
  for (const tasks of [...groupsOf(true), ...groupsOf(false)].filter(({ length }) => length > 0)) {
    const [{ topic }, count] = [tasks[0], tasks.length];
    const free = new Map(tasks.map((task) => [task.partition, task]));
    const isAmong = (task: TopicPartition): boolean => task.topic === topic && free.has(task.partition);
    const claims = shares
      .map((share) => ({ share, held: share.owned.filter(isAmong) }))
      .sort(
        (a, b) =>
          a.share.given.length - b.share.given.length ||
          b.held.length - a.held.length ||
          (a.share.memberId < b.share.memberId ? -1 : 1),
      );
    const room = claims.map(
      (_, rank) => Math.floor(count / claims.length) + (rank < count % claims.length ? 1 : 0),
    );
    const give = (rank: number, candidates: Iterable<TopicPartition>): void => {
      for (const { partition } of candidates) {
        if (room[rank] === 0 || !free.delete(partition)) continue;
        claims[rank].share.given.push({ topic, partition });
        room[rank]--;
      }
    };
    claims.forEach(({ held }, rank) => give(rank, held));
    claims.forEach((_, rank) => give(rank, free.values()));
  }
  return new Map(shares.map(({ memberId, given }) => [memberId, given]));
}
