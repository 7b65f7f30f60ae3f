import { GStreamError, hasCode } from '../../data/errors.js';
import { describeTime } from '../../data/time.js';
import type { KeyedStage } from '../../topology/plan.js';
import { JobTopic } from '../cluster/job-topic.js';
import { readToEnd } from '../cluster/read-to-end.js';
import { isTransient, persist, type Services } from '../cluster/services.js';
import { partitionsOf } from '../cluster/topics.js';
import { hasBacklog, stagingTopicsOf } from '../databases/staging-topics.js';
import type { Engine } from '../dataflow/engine.js';
import { isCommittedWithinKey, KeyedTask } from '../lane/keyed-task.js';
import { DEFAULT_LANE_SETTINGS } from '../lane/settings.js';
import type { LaneContext } from '../lane/task.js';
import { exportState } from './export-state.js';
import { writeSavepoint, type Saved } from './savepoint-file.js';
import { sourcePositions } from './source-starts.js';
import { readJobTopic } from './stored-job.js';

/** If this process dies, the job goes on after this long. */
const HOLD_MS = 15_000;
const QUIET_MS = 500;
const MAX_TRIES = 120;

/**
 * Copies a job, running or stopped, to a file. Lanes are asked to hold their commits; the copy is then each
 * task's checkpoint with the rest of its shuffle partition read into it. It stands only if the job topic
 * shows that nothing was committed meanwhile.
 */
export async function takeSavepoint(
  engine: Engine,
  services: Services,
  path: string,
  stop: AbortSignal,
): Promise<void> {
  const { name } = engine.plan;
  const jobTopic = await readJobTopic(services, name, stop);
  if (!jobTopic?.incarnation)
    throw new GStreamError(
      'INVALID_OPTION',
      `The job ${name} has not run here, so there is nothing to save. Check --brokers.`,
    );
  const { incarnation } = jobTopic;
  incarnation.checkCompatible(engine.plan);
  const context = { engine, services, settings: DEFAULT_LANE_SETTINGS, incarnation, jobTopic };
  const copied = new AbortController();
  const copying = copyWhenQuiet(context, path, stop).finally(() => copied.abort());
  const holding = hold(services, new JobTopic(services, name), copied.signal);
  await Promise.allSettled([copying, holding]);
  await Promise.all([copying, holding]);
}

async function hold(services: Services, jobTopic: JobTopic, release: AbortSignal): Promise<void> {
  const { log, clock, newNonce } = services;
  const transactionalId = `${jobTopic.topic}.hold-${newNonce()}`;
  const holdUntil = (untilMs: number): Promise<void> =>
    persist(services, release, async () => {
      const producer = await log.producer(transactionalId, DEFAULT_LANE_SETTINGS.transactionTimeoutMs);
      await producer.send([jobTopic.holdWrite(untilMs)]);
      await producer.commit();
    }).catch((error: unknown) => {
      // The copy is finished by now, and a hold that cannot be lifted expires by itself.
      if (!isTransient(error)) throw error;
    });
  while (!release.aborted) {
    await holdUntil(clock.nowMs() + HOLD_MS);
    await clock.sleep(HOLD_MS / 3, release);
  }
  await holdUntil(0);
}

async function copyWhenQuiet(context: LaneContext, path: string, stop: AbortSignal): Promise<void> {
  const { services, jobTopic, incarnation } = context;
  let undelivered: string | undefined;
  for (let tries = 0; tries < MAX_TRIES && !stop.aborted; tries++) {
    const { changes } = jobTopic;
    const isUnchanged = async (): Promise<boolean> => {
      await persist(services, stop, () => jobTopic.catchUp());
      return jobTopic.changes === changes && jobTopic.incarnation === incarnation;
    };
    await services.clock.sleep(QUIET_MS, stop);
    if (!(await isUnchanged()) || (await isFinishingKey(context))) continue;
    undelivered = await findUndelivered(context);
    if (undelivered) continue;
    const sections = async function* (): AsyncIterable<Saved> {
      for (const stage of context.engine.plan.keyed) yield* stateOf(context, stage, stop);
      if (!(await isUnchanged())) throw new GStreamError('FENCED', 'The job committed during the copy.');
    };
    const header = {
      id: services.newNonce(),
      job: incarnation.job,
      takenAt: describeTime(services.clock.nowMs()),
      shape: incarnation.record.shape,
      origins: context.engine.plan.audit.origins,
      starts: sourcePositions(context.engine.plan, context),
    };
    try {
      return await writeSavepoint(path, header, sections());
    } catch (error) {
      // A commit in between also explains a checkpoint that is gone.
      if (!hasCode(error, 'FENCED', 'STATE_LOST', 'OFFSET_OUT_OF_RANGE') || (await isUnchanged()))
        throw error;
    }
  }
  if (undelivered && !stop.aborted) {
    throw new GStreamError(
      'DATABASE_UNAVAILABLE',
      `No savepoint was written: rows still wait for a database in the topic ${undelivered}. Try again once it has caught up.`,
    );
  }
  const why = stop.aborted
    ? 'it was interrupted'
    : "the job kept committing. Check that this machine's clock agrees with the pods'";
  throw new GStreamError('LOG_UNAVAILABLE', `No savepoint was written: ${why}.`);
}

/**
 * A staging topic whose rows are not all in their database. A savepoint does not hold them, so a restore on another
 * cluster or under another name would lose them. Held lanes go on delivering.
 */
async function findUndelivered({ services: { log }, engine }: LaneContext): Promise<string | undefined> {
  for (const topic of stagingTopicsOf(engine.plan)) {
    if (!(await hasBacklog(log, topic))) continue;
    if ((await log.groupSize(topic)) > 0) return topic;
    throw new GStreamError(
      'UNSUPPORTED',
      `No savepoint was written: the job stopped with rows for a database in the topic ${topic}. Start it again, so that it writes them.`,
    );
  }
  return undefined;
}

/** Held lanes go on until no task is halfway through one key's results. */
async function isFinishingKey({ services, incarnation, jobTopic }: LaneContext): Promise<boolean> {
  const tasks = incarnation.shuffleTopics.flatMap((topic) =>
    partitionsOf(topic, incarnation.record.shufflePartitions),
  );
  if (!tasks.some((task) => isCommittedWithinKey(jobTopic.commitOf(task)))) return false;
  if ((await services.log.groupSize(incarnation.group)) > 0) return true;
  throw new GStreamError(
    'UNSUPPORTED',
    "No savepoint was written: the job stopped halfway through one key's results. Start it again, and take the savepoint while it runs or after a later stop.",
  );
}

async function* stateOf(context: LaneContext, stage: KeyedStage, stop: AbortSignal): AsyncIterable<Saved> {
  const { services, incarnation, jobTopic } = context;
  for (const partition of partitionsOf(
    incarnation.shuffleTopic(stage.id),
    incarnation.record.shufflePartitions,
  )) {
    const task = await persist(services, stop, () =>
      KeyedTask.open(context, stage, partition, jobTopic.commitOf(partition)),
    );
    try {
      await persist(services, stop, () =>
        readToEnd(services, { ...partition, offset: task.offset }, async ({ records, nextOffset }) => {
          await task.process(records, records.count);
          task.offset = nextOffset;
        }),
      );
      yield* exportState(stage.id, task.operator);
    } finally {
      await task.release();
    }
  }
}
