import { GStreamError } from '../../data/errors.js';
import type { Log } from '../../ports/log.js';
import { isFileTopic } from '../../topology/file-topics.js';
import { describeLocation, isTopic, patternOf } from '../../topology/locations.js';
import {
  fileTopicsOf,
  sourceOfTopic,
  sourceTopicsOf,
  type Plan,
  type SourceStage,
} from '../../topology/plan.js';
import type { Incarnation } from './incarnation.js';
import type { JobTopic } from './job-topic.js';
import { Roster } from './roster.js';
import { countPartitions } from './topics.js';

const WITHOUT_IT = 'take "gstream savepoint" and start from that with --from-savepoint';

/** The partition counts of the topics that the sources name or match now, by name. */
export async function findSourceTopics(log: Log, plan: Plan): Promise<Map<string, number>> {
  const counts = await countExisting(log, plan, []);
  const missing = sourceTopicsOf(plan).filter((topic) => !counts.has(topic));
  const all = new Map([...counts, ...(await countPartitions(log, missing))]);
  for (const source of plan.sources) {
    if (ownCounts(plan, source, all).size > 0) continue;
    throw new GStreamError(
      'TOPIC_MISSING',
      `There are no ${describeLocation(source.spec.location)}, the job's own aside. Create one, correct the pattern, or allow Describe on them.`,
    );
  }
  return all;
}

/** Like `findSourceTopics`, for a job that has begun. Every topic that it has read must still exist. */
export async function countSourceTopics(
  log: Log,
  plan: Plan,
  stored: { readonly incarnation: Incarnation; readonly jobTopic: JobTopic },
): Promise<Map<string, number>> {
  const known = plan.sources.flatMap((source) => Roster.of(stored, source).topics);
  const counts = await countExisting(log, plan, known);
  for (const topic of known) {
    const source = sourceOfTopic(plan, topic);
    if (!source) {
      throw new GStreamError(
        'INCOMPATIBLE_JOB',
        `The job has been reading the topic ${topic}, and now writes to it. Write somewhere else, or ${WITHOUT_IT}.`,
      );
    }
    if (!counts.has(topic)) throw deleted(topic, source);
  }
  return counts;
}

/** The partition counts of one source's topics. */
export function ownCounts(
  plan: Plan,
  source: SourceStage,
  counts: ReadonlyMap<string, number>,
): Map<string, number> {
  return new Map([...counts].filter(([topic]) => sourceOfTopic(plan, topic) === source));
}

async function countExisting(log: Log, plan: Plan, known: readonly string[]): Promise<Map<string, number>> {
  const hasPattern = plan.sources.some(({ spec }) => patternOf(spec.location));
  const matched = hasPattern ? (await log.topicNames()).filter((topic) => sourceOfTopic(plan, topic)) : [];
  const topics = [...new Set([...sourceTopicsOf(plan), ...fileTopicsOf(plan), ...known, ...matched])].sort();
  // The topics that stand for files are created whenever a pod starts.
  const counts = await Promise.all(
    topics.map((topic) => (isFileTopic(topic) ? Promise.resolve(1) : log.partitionCount(topic))),
  );
  return new Map(topics.flatMap((topic, at) => (counts[at] === undefined ? [] : [[topic, counts[at]]])));
}

function deleted(topic: string, { spec: { location } }: SourceStage): GStreamError {
  const isOneOfSeveral = isTopic(location) && location.among !== undefined;
  const edit = patternOf(location) ? '' : ', once the topic is out of the list';
  const without = isOneOfSeveral ? `To go on without it, ${WITHOUT_IT}${edit}. ` : '';
  return new GStreamError(
    'TOPIC_MISSING',
    `The topic ${topic}, which the job reads, has been deleted. ${without}To go on with it, create it again with as many partitions, and start the job with --skip-lost-records before anything is written to it.`,
  );
}
