import { GStreamError } from '../../data/errors.js';
import type { Plan } from '../../topology/plan.js';
import { statusTopicOf } from '../cluster/incarnation.js';
import type { JobTopic } from '../cluster/job-topic.js';
import type { Services } from '../cluster/services.js';
import { DEFAULT_LANE_SETTINGS } from '../lane/settings.js';
import { clearCheckpoints, clearKafka, requireStopped, setupIdOf } from './stored-job.js';

/** Makes the job's next start a first start. Its input and output topics are left alone. */
export async function resetJob(services: Services, plan: Plan, jobTopic: JobTopic): Promise<void> {
  const { number, incarnation } = jobTopic;
  await requireStopped(services, plan.name, number, 'reset it');
  const producer = await services.log.producer(
    setupIdOf(plan.name),
    DEFAULT_LANE_SETTINGS.transactionTimeoutMs,
  );
  // The record goes first: a failure after it leaves only garbage, never a job with half its state.
  await producer.send([jobTopic.incarnationWrite({ number: number + 1 })]);
  await producer.commit();
  const operators = incarnation?.record.shape.operators ?? plan.keyed;
  await clearKafka(
    services,
    plan.name,
    number,
    operators.map(({ id }) => id),
  );
  if (incarnation) await clearCheckpoints(services, incarnation);
  await emptyStatusTopic(services, plan.name);
}

/**
 * Otherwise the old run's bad records would show on the next run's dashboard. The topic is kept, as an admin may have
 * made it.
 */
async function emptyStatusTopic({ log, logger }: Services, job: string): Promise<void> {
  const place = { topic: statusTopicOf(job), partition: 0 };
  try {
    if ((await log.partitionCount(place.topic)) === undefined) return;
    const [{ highWatermark }] = await log.offsetRanges([place]);
    await log.purge([{ ...place, offset: highWatermark }]);
  } catch (error) {
    if (!(error instanceof GStreamError)) throw error;
    logger.warn({}, `${error.message} The old run's reports stay in ${place.topic} until they expire.`);
  }
}
