import { GStreamError } from '../../data/errors.js';
import { groupOf, jobTopicOf, shuffleTopicOf, type Incarnation } from '../cluster/incarnation.js';
import { JobTopic } from '../cluster/job-topic.js';
import { persist, type Services } from '../cluster/services.js';
import { DEFAULT_LANE_SETTINGS } from '../lane/settings.js';

/** A killed process stays in its group until its session times out. */
const DEPARTURE_MS = DEFAULT_LANE_SETTINGS.sessionTimeoutMs + 5000;

/** Undefined if the job has no job topic. */
export async function readJobTopic(
  services: Services,
  job: string,
  stop: AbortSignal,
): Promise<JobTopic | undefined> {
  if ((await services.log.partitionCount(jobTopicOf(job))) === undefined) return undefined;
  const jobTopic = new JobTopic(services, job);
  await persist(services, stop, () => jobTopic.catchUp());
  return jobTopic;
}

export async function openJobTopic(services: Services, job: string, stop: AbortSignal): Promise<JobTopic> {
  const existing = await readJobTopic(services, job, stop);
  if (existing) return existing;
  await services.log.createTopic({ name: jobTopicOf(job), partitions: 1, kind: 'compacted' });
  return new JobTopic(services, job);
}

/** Whoever begins an incarnation uses this id, so that the broker lets only one of them commit. */
export function setupIdOf(job: string): string {
  return `${jobTopicOf(job)}.setup`;
}

export async function requireStopped(
  { log, clock }: Services,
  job: string,
  incarnation: number,
  purpose: string,
): Promise<void> {
  const untilMs = clock.nowMs() + DEPARTURE_MS;
  while ((await log.groupSize(groupOf(job, incarnation))) > 0) {
    if (clock.nowMs() > untilMs)
      throw new GStreamError(
        'INCOMPATIBLE_JOB',
        `The job ${job} is running. Stop all its processes before you ${purpose}.`,
      );
    await clock.sleep(1000);
  }
}

/** Deletes an incarnation's checkpoints and messages. */
export async function clearCheckpoints({ store, logger }: Services, incarnation: Incarnation): Promise<void> {
  const { shape, shufflePartitions } = incarnation.record;
  for (const { id } of shape.operators) {
    if (!store)
      return logger.warn(
        {},
        `The old checkpoints of ${incarnation.job} stay in Redis, which this job does not use.`,
      );
    for (let partition = 0; partition < shufflePartitions; partition++) {
      await store.clear(incarnation.checkpointScope(id, partition));
      await store.clear(incarnation.messageScope(id, partition));
    }
  }
}

/** Deletes an incarnation's group and shuffle topics. */
export async function clearKafka(
  { log }: Services,
  job: string,
  incarnation: number,
  operatorIds: readonly string[],
): Promise<void> {
  await log.deleteGroup(groupOf(job, incarnation));
  for (const topic of operatorIds.map((id) => shuffleTopicOf(job, incarnation, id))) {
    if ((await log.partitionCount(topic)) !== undefined) await log.deleteTopic(topic);
  }
}
