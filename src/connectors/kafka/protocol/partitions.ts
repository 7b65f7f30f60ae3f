import type { TopicPartition } from '../../../ports/log.js';

/** Groups neighbours only, which keeps the order that a fetch relies on. A topic may recur. */
export function runsByTopic<P extends TopicPartition>(
  items: readonly P[],
): { topic: string; partitions: P[] }[] {
  const runs: { topic: string; partitions: P[] }[] = [];
  for (const item of items) {
    const last = runs.at(-1);
    if (last?.topic === item.topic) last.partitions.push(item);
    else runs.push({ topic: item.topic, partitions: [item] });
  }
  return runs;
}

/** Names each topic once. */
export function groupByTopic<P extends TopicPartition>(
  items: readonly P[],
): { topic: string; partitions: P[] }[] {
  return runsByTopic(items.toSorted((a, b) => Number(a.topic > b.topic) - Number(a.topic < b.topic)));
}

/** Identifies a partition, in maps and in messages. */
export function partitionName({ topic, partition }: TopicPartition): string {
  return `partition ${partition} of topic "${topic}"`;
}
