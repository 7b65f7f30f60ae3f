import type { HashedFiles } from '../../connectors/file/file-identity.js';
import { NO_WATERMARK } from '../../data/time.js';
import type { JobLog } from '../../ports/job-log.js';
import type { TopicPartition } from '../../ports/log.js';
import type { StartFrom } from '../../topology/endpoint-specs.js';
import { fileTopicOf } from '../../topology/file-topics.js';
import { nameOfStage, type Plan, type SourceStage } from '../../topology/plan.js';
import type { Incarnation, SourceStart, StartPosition } from '../cluster/incarnation.js';
import { shapeOf, successorOf } from '../cluster/job-shape.js';
import type { JobTopic } from '../cluster/job-topic.js';
import { Roster } from '../cluster/roster.js';
import { findSourceTopics, ownCounts } from '../cluster/source-topics.js';
import { topicIdsOf } from '../cluster/topic-ids.js';
import { allPartitions } from '../cluster/topics.js';
import { firstProgress } from '../files/file-progress.js';
import { sourceStart } from '../lane/source-task.js';
import type { SavepointHeader } from './savepoint-file.js';
import { takeOverOffsets } from './take-over.js';

/** Where each source partition of a new incarnation starts. */
export async function findSourceStarts(
  log: JobLog,
  plan: Plan,
  fallback: StartFrom,
  savepoint: SavepointHeader | undefined,
  hashed?: HashedFiles,
): Promise<SourceStart[]> {
  const counts = await findSourceTopics(log, plan);
  const shape = shapeOf(plan);
  const bySource = plan.sources.map((source) => {
    const before = savepoint?.shape.readers.filter((one) => successorOf(one, shape) === nameOfStage(source));
    const saved = savepoint?.starts.filter((start) => before?.some(({ name }) => name === start.source));
    const fileTopic = fileTopicOf(plan.name, source.spec.location);
    if (fileTopic !== undefined) return startOfFiles(source, fileTopic, saved?.at(0), hashed);
    return startsOf(log, source, ownCounts(plan, source, counts), saved ?? [], fallback);
  });
  return (await Promise.all(bySource)).flat();
}

/** A savepoint may be of a job with another name, and so with another topic for the files. */
async function startOfFiles(
  stage: SourceStage,
  topic: string,
  saved: SourceStart | undefined,
  hashed: HashedFiles | undefined,
): Promise<SourceStart[]> {
  if (saved) return [{ ...saved, topic }];
  const first = { partition: 0, order: 0, offset: 0, watermarkMs: NO_WATERMARK };
  return [{ ...first, source: nameOfStage(stage), topic, files: await firstProgress(stage, hashed) }];
}

/** Partitions that were added to a saved topic are left to the running job, as if it had never stopped. */
async function startsOf(
  log: JobLog,
  stage: SourceStage,
  counts: ReadonlyMap<string, number>,
  saved: readonly SourceStart[],
  fallback: StartFrom,
): Promise<SourceStart[]> {
  const { key, startFrom = fallback } = stage.spec;
  const savedTopics = new Set(saved.map(({ topic }) => topic));
  const unsaved = allPartitions(counts).filter(({ topic }) => !savedTopics.has(topic));
  // A table is always read whole, and so is a topic that joins others.
  const found = await findStarts(log, unsaved, key || saved.length > 0 ? 'earliest' : startFrom);
  // Nothing has been emitted beyond the least of the saved watermarks.
  const watermarkMs = saved.reduce(
    (least, start) => Math.min(least, start.watermarkMs),
    saved.at(0)?.watermarkMs ?? NO_WATERMARK,
  );
  const firstOrder = saved.reduce((next, { order }) => Math.max(next, order + 1), 0);
  return [
    ...saved.filter(({ topic }) => counts.has(topic)),
    ...found.map((start, at) => ({ ...start, watermarkMs, order: firstOrder + at })),
  ].map((start) => ({ ...start, source: nameOfStage(stage) }));
}

export async function findStarts(
  log: JobLog,
  partitions: readonly TopicPartition[],
  from: StartFrom,
): Promise<StartPosition[]> {
  if (partitions.length === 0) return [];
  // Asked first, so that a topic made again in between is noticed later.
  const ids = await topicIdsOf(log, partitions);
  const offsets = await offsetsAt(log, partitions, from);
  return partitions.map((partition, index) => ({
    ...partition,
    topicId: ids.get(partition.topic),
    offset: offsets[index],
    watermarkMs: NO_WATERMARK,
  }));
}

async function offsetsAt(
  log: JobLog,
  partitions: readonly TopicPartition[],
  from: StartFrom,
): Promise<number[]> {
  if (typeof from === 'number') return log.offsetsAtTime(partitions, from);
  if (typeof from === 'object') return takeOverOffsets(log, partitions, from);
  return (await log.offsetRanges(partitions)).map(({ start, stable }) =>
    from === 'earliest' ? start : stable,
  );
}

/** Where each source partition stands, by the commits in the job topic. */
export function sourcePositions(
  plan: Plan,
  stored: { readonly incarnation: Incarnation; readonly jobTopic: JobTopic },
): SourceStart[] {
  return plan.sources.flatMap((stage) =>
    Roster.of(stored, stage).members.map((member) => {
      const { source, topic, partition, order } = member;
      const start = sourceStart(stage, member, stored.jobTopic.commitOf(member));
      const { topicId, offset, watermarkMs, ownWatermarkMs, lastDeleted, files } = start;
      return {
        source,
        topic,
        topicId,
        partition,
        order,
        offset,
        watermarkMs,
        ownWatermarkMs,
        lastDeleted,
        files,
      };
    }),
  );
}
