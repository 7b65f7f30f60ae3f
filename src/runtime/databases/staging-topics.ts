import type { Log, TopicSpec } from '../../ports/log.js';
import { stagingPrefixOf, stagingTopicOf } from '../../topology/database-sinks.js';
import { consumersOf, type Plan, type Stage } from '../../topology/plan.js';
import type { Services } from '../cluster/services.js';
import { allPartitions, countPartitions } from '../cluster/topics.js';
import { databaseSinksOf } from './database-sink.js';

/** As many lanes as this can write to a table at once. */
const STAGING_PARTITIONS = 8;
/** The stages that write to a database pause while a partition has more rows waiting, or delivery is stuck for longer. */
const MAX_WAITING_ROWS = 250_000;
const MAX_STUCK_MS = 10_000;

export function stagingTopicsOf(plan: Plan): string[] {
  return databaseSinksOf(plan).map(({ location }) => stagingTopicOf(plan.name, location));
}

export function stagingSpecsOf(plan: Plan): TopicSpec[] {
  return stagingTopicsOf(plan).map((name) => ({
    name,
    partitions: STAGING_PARTITIONS,
    kind: 'retained',
  }));
}

/** Creates the job's staging topics, and warns of rows that wait for a sink that the job no longer has. */
export async function prepareStagingTopics({ log, logger }: Services, plan: Plan): Promise<void> {
  const specs = stagingSpecsOf(plan);
  for (const spec of specs)
    if ((await log.partitionCount(spec.name)) === undefined) await log.createTopic(spec);
  for (const topic of await log.topicNames()) {
    if (!topic.startsWith(stagingPrefixOf(plan.name)) || specs.some(({ name }) => name === topic)) continue;
    if (!(await hasBacklog(log, topic))) continue;
    logger.warn(
      {},
      `The topic ${topic} holds rows for a database table that this version of the job does not write to. Run the earlier version until they are written, or delete the topic to drop them.`,
    );
  }
}

export async function hasBacklog(log: Log, topic: string): Promise<boolean> {
  if ((await log.partitionCount(topic)) === undefined) return false;
  return (await backlogOf(log, topic)).some(({ waiting }) => waiting > 0);
}

interface Backlog {
  readonly delivered: number;
  readonly waiting: number;
}

/** How many offsets of each partition have not been delivered. */
async function backlogOf(log: Log, topic: string): Promise<Backlog[]> {
  const partitions = allPartitions(await countPartitions(log, [topic]));
  const commits = await log.committedOffsets(topic, partitions, { stable: false });
  return (await log.offsetRanges(partitions)).map(({ start, stable }, index) => {
    const delivered = Math.max(start, commits[index]?.offset ?? 0);
    return { delivered, waiting: Math.max(0, stable - delivered) };
  });
}

/** Tells a lane when a database is down or behind. It asks Kafka, as other lanes may do all the delivering. */
export class StagingBacklog {
  private congested: ReadonlySet<string> = new Set();
  /** By topic and partition: the delivered offset, and when that last moved or had nothing after it. */
  private readonly sightings = new Map<string, { readonly delivered: number; readonly atMs: number }[]>();

  constructor(
    private readonly services: Services,
    private readonly plan: Plan,
  ) {}

  holdsBack(stage: Stage): boolean {
    return (
      this.congested.size > 0 &&
      consumersOf([stage], 'sink').some(({ location }) =>
        this.congested.has(stagingTopicOf(this.plan.name, location)),
      )
    );
  }

  async look(): Promise<void> {
    const congested = new Set<string>();
    for (const topic of stagingTopicsOf(this.plan)) {
      if (!(await this.isCongested(topic))) continue;
      congested.add(topic);
      if (!this.congested.has(topic))
        this.services.logger.info({ topic }, 'pausing the input of a database that is behind');
    }
    this.congested = congested;
  }

  private async isCongested(topic: string): Promise<boolean> {
    const backlog = await backlogOf(this.services.log, topic);
    const nowMs = this.services.clock.nowMs();
    const sightings = backlog.map(({ delivered, waiting }, partition) => {
      const last = this.sightings.get(topic)?.at(partition);
      return waiting > 0 && last?.delivered === delivered ? last : { delivered, atMs: nowMs };
    });
    this.sightings.set(topic, sightings);
    return (
      backlog.some(({ waiting }) => waiting > MAX_WAITING_ROWS) ||
      sightings.some(({ atMs }) => nowMs - atMs > MAX_STUCK_MS)
    );
  }
}
