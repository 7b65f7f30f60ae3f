/**
 * This folder acts on a job as a whole: it starts, checks, saves, restores and resets it. A *savepoint* is a file with
 * the job's state and its sources' offsets. An operator's *fired ranges* say, for each range of key hashes, how far it
 * had emitted results, so that a restored job does not emit them again.
 */
import { GStreamError, hasCode } from '../../data/errors.js';
import type { Log, TopicPartition } from '../../ports/log.js';
import type { StartFrom } from '../../topology/endpoint-specs.js';
import { patternOf } from '../../topology/locations.js';
import { destinationsOf, sourceOfTopic, sourceTopicsOf, topicsOf, type Plan } from '../../topology/plan.js';
import { groupOf, Incarnation, shuffleTopicOf } from '../cluster/incarnation.js';
import { shapeOf } from '../cluster/job-shape.js';
import type { JobTopic } from '../cluster/job-topic.js';
import { namesakeWarning, sinksOf } from '../cluster/namesakes.js';
import { isTransient, persist, type Services } from '../cluster/services.js';
import { countSourceTopics, findSourceTopics } from '../cluster/source-topics.js';
import { checkShuffleIds, checkSourceIds, type RemadeTopicPolicy } from '../cluster/topic-ids.js';
import { countPartitions, partitionsOf } from '../cluster/topics.js';
import type { StateChoices } from '../evolution/findings.js';
import { checkFiles, type ReadFilesPolicy } from '../files/file-progress.js';
import { DEFAULT_LANE_SETTINGS } from '../lane/settings.js';
import { describeFirstStart, describeRestore, describeResume } from './describe-start.js';
import { fileTopicSpecsOf } from './requirements.js';
import { Savepoint } from './savepoint.js';
import { findSourceStarts, findStarts, sourcePositions } from './source-starts.js';
import {
  clearCheckpoints,
  clearKafka,
  openJobTopic,
  readJobTopic,
  requireStopped,
  setupIdOf,
} from './stored-job.js';

export const DEFAULT_MAX_PARALLELISM = 16;

const APPLIED_BEFORE =
  'The job has started from this savepoint before, so it carries on. To go back to it, run "gstream reset" first.';

export interface StartOptions extends RemadeTopicPolicy, ReadFilesPolicy, StateChoices {
  /** Undefined keeps what the job has. */
  readonly maxParallelism: number | undefined;
  /** Applies to a first start only. */
  readonly startFrom: StartFrom;
  readonly savepointPath: string | undefined;
}

/**
 * Checks a job against what the cluster holds of it, and begins an incarnation if it needs one. Any number
 * of processes may do this at once.
 */
export async function prepareJob(
  services: Services,
  plan: Plan,
  options: StartOptions,
  stop: AbortSignal,
): Promise<void> {
  const savepoint = await checkInputs(services, plan, options, stop);
  const jobTopic = await openJobTopic(services, plan.name, stop);
  await persist(services, stop, async () => {
    for (const spec of fileTopicSpecsOf(plan))
      if ((await services.log.partitionCount(spec.name)) === undefined) await services.log.createTopic(spec);
    await jobTopic.catchUp();
    if (!(await carriesOn(services, jobTopic, plan, options, savepoint)))
      return beginIncarnation(services, plan, options, jobTopic, savepoint);
    if (savepoint) services.logger.info({}, APPLIED_BEFORE);
    const incarnation = jobTopic.incarnation as Incarnation;
    services.logger.info({}, describeResume(plan, sourcePositions(plan, { incarnation, jobTopic })));
  });
}

/**
 * What `prepareJob` would do, in words. It changes nothing, and throws what that would throw. But a job that
 * is still running is only mentioned, since an upgrade checks before it stops anything.
 */
export async function checkJob(
  services: Services,
  plan: Plan,
  options: StartOptions,
  stop: AbortSignal,
): Promise<string> {
  const savepoint = await checkInputs(services, plan, options, stop);
  const jobTopic = await readJobTopic(services, plan.name, stop);
  if (jobTopic && (await carriesOn(services, jobTopic, plan, options, savepoint))) {
    await checkTopicsKept(services.log, plan, jobTopic);
    return 'is compatible, and will carry on from its stored state';
  }
  await savepoint?.check(plan, options);
  const { log } = services;
  const saved = savepoint?.header.starts.filter(({ topic }) => sourceOfTopic(plan, topic));
  await checkSourceIds(log, saved ?? [], options);
  await checkFiles(plan, savepoint?.header.starts ?? [], options, services.hashedFiles);
  const { number, shufflePartitions } = nextIncarnation(jobTopic, options);
  await missingShuffles(log, shuffleTopicsOf(plan, number), shufflePartitions);
  // Files, or another reader's offsets, may be missing.
  await findSourceStarts(log, plan, options.startFrom, savepoint?.header);
  if (!savepoint) return 'has no stored state, and will start afresh';
  const old = jobTopic?.incarnation;
  const verdict =
    old && (await log.groupSize(old.group)) > 0
      ? 'is running, and can start from this savepoint once all its processes have stopped. What it has written since the savepoint will be written again'
      : 'can start from this savepoint';
  return [verdict, ...savepoint.notes.map((note) => note.replace(/\.$/, ''))].join('.\n');
}

async function checkInputs(
  services: Services,
  plan: Plan,
  { savepointPath, dropState, mapState }: StartOptions,
  stop: AbortSignal,
): Promise<Savepoint | undefined> {
  const { log } = services;
  if (savepointPath === undefined && (dropState?.length || mapState?.size)) {
    throw new GStreamError(
      'INVALID_OPTION',
      '--drop-state and --map-state name the state of a savepoint. Pass --from-savepoint, or remove them.',
    );
  }
  try {
    await countPartitions(log, [...sourceTopicsOf(plan), ...topicsOf(destinationsOf(plan))]);
    if (plan.sources.some(({ spec }) => patternOf(spec.location))) await findSourceTopics(log, plan);
  } catch (error) {
    // A topic that the job has been reading needs another remedy than one that never was.
    if (hasCode(error, 'TOPIC_MISSING'))
      await checkTopicsKept(log, plan, await readJobTopic(services, plan.name, stop));
    throw error;
  }
  return savepointPath === undefined ? undefined : Savepoint.open(savepointPath);
}

async function checkTopicsKept(log: Log, plan: Plan, jobTopic: JobTopic | undefined): Promise<void> {
  if (jobTopic?.incarnation)
    await countSourceTopics(log, plan, { incarnation: jobTopic.incarnation, jobTopic });
}

/** A savepoint applies once, so that a restarted pod does not rewind the job. */
async function carriesOn(
  { log, logger, hashedFiles }: Services,
  jobTopic: JobTopic,
  plan: Plan,
  options: StartOptions,
  savepoint: Savepoint | undefined,
): Promise<boolean> {
  const { incarnation } = jobTopic;
  if (!incarnation || (savepoint && !incarnation.record.savepoints.includes(savepoint.header.id)))
    return false;
  const warning = namesakeWarning(plan, incarnation.record.sinks);
  if (warning) logger.warn({}, warning);
  incarnation.checkCompatible(plan, plan.keyed.length > 0 ? options.maxParallelism : undefined);
  await checkShuffleIds(log, incarnation, options);
  const positions = sourcePositions(plan, { incarnation, jobTopic });
  await checkSourceIds(log, positions, options);
  await checkFiles(plan, positions, options, hashedFiles);
  return true;
}

function nextIncarnation(
  jobTopic: JobTopic | undefined,
  { maxParallelism }: StartOptions,
): { number: number; shufflePartitions: number } {
  const old = jobTopic?.incarnation?.record;
  return {
    number: old ? old.number + 1 : (jobTopic?.number ?? 0),
    shufflePartitions: maxParallelism ?? old?.shufflePartitions ?? DEFAULT_MAX_PARALLELISM,
  };
}

async function beginIncarnation(
  services: Services,
  plan: Plan,
  options: StartOptions,
  jobTopic: JobTopic,
  savepoint: Savepoint | undefined,
): Promise<void> {
  const { log, logger } = services;
  const { incarnation: old, changes } = jobTopic;
  await savepoint?.check(plan, options);
  if (old) await requireStopped(services, plan.name, old.record.number, 'restore a savepoint');
  const { number, shufflePartitions } = nextIncarnation(jobTopic, options);
  const sourceStarts = await findSourceStarts(
    log,
    plan,
    options.startFrom,
    savepoint?.header,
    services.hashedFiles,
  );
  await checkSourceIds(log, sourceStarts, options);
  await checkFiles(plan, savepoint?.header.starts ?? [], options, services.hashedFiles);
  const leftovers = await log.committedOffsets(groupOf(plan.name, number), sourceStarts, { stable: false });
  const next = new Incarnation(plan.name, {
    number,
    nonce: services.newNonce(),
    shape: shapeOf(plan),
    sinks: sinksOf(plan),
    origins: plan.audit.origins,
    shufflePartitions,
    sourceStarts,
    shuffleStarts: await findStarts(
      log,
      await createShuffles(log, shuffleTopicsOf(plan, number), shufflePartitions),
      'latest',
    ),
    floors: savepoint?.firedRanges ?? [],
    savepoints: [...(old?.record.savepoints ?? []), ...(savepoint ? [savepoint.header.id] : [])],
  });

  const timeoutMs = savepoint?.transactionTimeoutMs ?? DEFAULT_LANE_SETTINGS.transactionTimeoutMs;
  const producer = await log.producer(setupIdOf(plan.name), timeoutMs);
  await jobTopic.catchUp();
  if (jobTopic.changes !== changes)
    throw new GStreamError('FENCED', 'Another process has just set the job up.');
  if (leftovers.some((offset) => offset !== undefined)) {
    throw new GStreamError(
      'STATE_LOST',
      `The job ${plan.name} has run here before, but its topic ${jobTopic.topic} is empty. Run "gstream reset", then start it afresh or from a savepoint.`,
    );
  }
  // The incarnation's record is sent first, so that other processes wait for this transaction and do not fence it.
  await producer.send([jobTopic.incarnationWrite({ number, record: next.record })]);
  await savepoint?.sendState(producer, plan, next, services);
  await producer.commit();
  logger.info(
    { group: next.group },
    savepoint
      ? describeRestore(plan, savepoint.header.takenAt, sourceStarts)
      : describeFirstStart(plan, sourceStarts),
  );
  for (const note of savepoint?.notes ?? []) logger.warn({}, note);
  if (old) await clearReplaced(services, old);
}

function shuffleTopicsOf(plan: Plan, incarnation: number): string[] {
  return plan.keyed.map(({ id }) => shuffleTopicOf(plan.name, incarnation, id));
}

async function createShuffles(
  log: Log,
  topics: readonly string[],
  partitions: number,
): Promise<TopicPartition[]> {
  for (const name of await missingShuffles(log, topics, partitions))
    await log.createTopic({ name, partitions, kind: 'retained' });
  return topics.flatMap((topic) => partitionsOf(topic, partitions));
}

/** The shuffle topics that must be created. Throws if an admin has made one with too few partitions. */
async function missingShuffles(log: Log, topics: readonly string[], partitions: number): Promise<string[]> {
  const missing: string[] = [];
  for (const name of topics) {
    const count = await log.partitionCount(name);
    if (count === undefined) missing.push(name);
    else if (count < partitions) {
      throw new GStreamError(
        'INVALID_OPTION',
        `The topic ${name} has ${count} partitions, and needs ${partitions}. Delete it, or pass --max-parallelism ${count}.`,
      );
    }
  }
  return missing;
}

async function clearReplaced(services: Services, old: Incarnation): Promise<void> {
  try {
    await clearKafka(
      services,
      old.job,
      old.record.number,
      old.record.shape.operators.map(({ id }) => id),
    );
    await clearCheckpoints(services, old);
  } catch (error) {
    if (!isTransient(error)) throw error;
    services.logger.warn(
      {},
      `${error.message} The topics and Redis keys of ${old.group} are unused now; delete them by hand.`,
    );
  }
}
