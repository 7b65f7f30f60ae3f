import { GStreamError } from '../../data/errors.js';
import { blockBytesFor } from '../cluster/block-message.js';
import { JobTopic } from '../cluster/job-topic.js';
import { isTransient, persist } from '../cluster/services.js';
import { countPartitions } from '../cluster/topics.js';
import { withLookups } from '../databases/lookups.js';
import { withDeliveries } from '../databases/with-deliveries.js';
import { Lane } from './lane.js';
import { noticingFaults } from './noticing-faults.js';
import { warmUp } from './warm-up.js';
import type { LaneContext } from './task.js';

/** Runs one lane of a job that `prepareJob` has set up, until `stop`. */
export async function runLane(
  context: Pick<LaneContext, 'engine' | 'services' | 'settings' | 'awaitStart'>,
  laneId: string,
  stop: AbortSignal,
): Promise<void> {
  const { engine, services, settings } = context;
  const { name } = engine.plan;
  const transactionalId = `gstream.${name}.${laneId}`;
  const jobTopic = new JobTopic(services, name);
  let { blockBytes } = engine.sizes;
  const catchUp = async (): Promise<void> => {
    engine.metrics.watch?.begin('join');
    // Opening the producer aborts any transaction of the dead lane that had its id. Reading the job topic would wait
    // for that.
    await services.log.producer(transactionalId, settings.transactionTimeoutMs);
    await jobTopic.catchUp();
    const shuffleTopics = jobTopic.incarnation?.shuffleTopics ?? [];
    // If a shuffle topic is missing, this throws an error that says what to do.
    await countPartitions(services.log, shuffleTopics);
    blockBytes = await blockBytesFor(services.log, shuffleTopics, blockBytes);
  };
  try {
    await persist(services, stop, () => noticingFaults(engine.metrics.watch, catchUp()));
  } catch (error) {
    if (isTransient(error)) return;
    throw error;
  }
  const { incarnation } = jobTopic;
  if (!incarnation)
    throw new GStreamError(
      'INCOMPATIBLE_JOB',
      `The job ${name} was reset as this process started. Start it again.`,
    );
  incarnation.checkCompatible(engine.plan);
  const laneContext = {
    ...context,
    engine: { ...engine, sizes: { ...engine.sizes, blockBytes } },
    incarnation,
    jobTopic,
  };
  await warmUp(laneContext, stop);
  await withDeliveries(laneContext, transactionalId, stop, (laneStop) =>
    withLookups(laneContext.engine, services, laneStop, (connected) =>
      new Lane({ ...laneContext, engine: connected }, transactionalId, laneStop).run(),
    ),
  );
}
