import { GStreamError } from '../../data/errors.js';
import type { JobLog } from '../../ports/job-log.js';
import type { TopicPartition } from '../../ports/log.js';
import { isFileTopic } from '../../topology/file-topics.js';
import type { Incarnation, IdentifiedPartition } from './incarnation.js';

// An offset means something only in the topic that it was read from, so it is stored with that topic's id.

/** The user's answers to a topic whose id has changed. With neither, the job stops. */
export interface RemadeTopicPolicy {
  /** Read the new topic from its start. */
  readonly skipLostRecords?: boolean;
  /** The new topic is a copy of the old, with the same records at the same offsets. */
  readonly keepOffsets?: boolean;
}

export function topicIdsOf(log: JobLog, partitions: readonly TopicPartition[]): Promise<Map<string, string>> {
  // A topic that stands for files holds nothing, so it may be made again.
  const topics = [...new Set(partitions.map(({ topic }) => topic))].filter((topic) => !isFileTopic(topic));
  return topics.length > 0 ? log.topicIds(topics) : Promise.resolve(new Map<string, string>());
}

export function isRemade({ topic, topicId }: IdentifiedPartition, ids: ReadonlyMap<string, string>): boolean {
  return topicId !== undefined && (ids.get(topic) ?? topicId) !== topicId;
}

/** Throws if a source's topic has been made again, unless the policy says how to go on. Gives the topics' ids. */
export async function checkSourceIds(
  log: JobLog,
  stored: readonly IdentifiedPartition[],
  { skipLostRecords, keepOffsets }: RemadeTopicPolicy,
): Promise<Map<string, string>> {
  const ids = await topicIdsOf(log, stored);
  const remade = stored.filter((partition) => isRemade(partition, ids));
  for (const [topic, topicId] of new Map(remade.map((one) => [one.topic, one.topicId]))) {
    const what = `The topic ${topic} has been deleted and made again since the job read it: its id was ${topicId}, and is now ${ids.get(topic)}.`;
    const needed = Math.max(...stored.map((one) => (one.topic === topic ? one.partition + 1 : 0)));
    // Operators wait for the watermark of every partition that the job has known.
    if (((await log.partitionCount(topic)) ?? 0) < needed) {
      throw new GStreamError(
        'OFFSET_OUT_OF_RANGE',
        `${what} It also has fewer partitions. To read it from its start and keep the job's state, give it ${needed} partitions and pass --skip-lost-records. Or start afresh after "gstream reset".`,
      );
    }
    if (skipLostRecords || keepOffsets) continue;
    throw new GStreamError(
      'OFFSET_OUT_OF_RANGE',
      `${what} Going on from the stored offsets would skip records. Pass --skip-lost-records to read it from its start and keep the job's state, or start afresh after "gstream reset". If it is a copy with the same records at the same offsets, pass --keep-offsets.`,
    );
  }
  return ids;
}

/** Throws if a shuffle topic has been made again, which has lost the rows that were in it. */
export async function checkShuffleIds(
  log: JobLog,
  { record: { shuffleStarts } }: Incarnation,
  { keepOffsets }: RemadeTopicPolicy,
): Promise<void> {
  const ids = await topicIdsOf(log, keepOffsets ? [] : shuffleStarts);
  const remade = shuffleStarts.find((start) => isRemade(start, ids));
  if (!remade) return;
  throw new GStreamError(
    'STATE_LOST',
    `The topic ${remade.topic} held state of this job, and has been deleted and made again. Start from a savepoint with --from-savepoint, or afresh after "gstream reset". If it is a copy with the same records at the same offsets, pass --keep-offsets.`,
  );
}
