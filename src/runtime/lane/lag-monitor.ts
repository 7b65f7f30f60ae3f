import { sourceOfTopic, stagesFedBy, type KeyedStage, type Stage } from '../../topology/plan.js';
import { isTransient } from '../cluster/services.js';
import { countSourceTopics } from '../cluster/source-topics.js';
import { partitionsOf } from '../cluster/topics.js';
import { StagingBacklog } from '../databases/staging-topics.js';
import type { LaneContext } from './task.js';

const INTERVAL_MS = 1000;
/** Each topic takes a request, so many topics are counted less often. */
const COUNTING_MS_PER_TOPIC = 20;

/** Keeps an eye, in the background, on what fetches do not show: shuffle lag, and added partitions and topics. */
export class LagMonitor {
  hasNewPartitions = false;
  private congested: ReadonlySet<KeyedStage> = new Set();
  private readonly staging: StagingBacklog;
  private nextAtMs = 0;
  private countAtMs = 0;
  private failure: { readonly error: unknown } | undefined;

  constructor(
    private readonly context: LaneContext,
    private readonly partitionCounts: ReadonlyMap<string, number>,
  ) {
    this.staging = new StagingBacklog(context.services, context.engine.plan);
  }

  /** Whether a stage must wait for a later one, or for a database, to catch up. */
  mustPause(sender: Stage): boolean {
    return this.staging.holdsBack(sender) || stagesFedBy(sender).some((stage) => this.congested.has(stage));
  }

  poll(): void {
    const { clock, logger } = this.context.services;
    if (this.failure) throw this.failure.error;
    if (clock.nowMs() < this.nextAtMs) return;
    this.nextAtMs = Infinity;
    void this.look()
      .catch((error: unknown) => {
        // The lane's own fetches report an outage.
        if (isTransient(error)) logger.debug({ code: error.code }, error.message);
        else this.failure = { error };
      })
      .finally(() => (this.nextAtMs = clock.nowMs() + INTERVAL_MS));
  }

  private async look(): Promise<void> {
    const { engine, services, settings } = this.context;
    if (services.clock.nowMs() >= this.countAtMs) await this.countTopics();
    const lags = await Promise.all(engine.plan.keyed.map((stage) => this.lagOf(stage)));
    const congested = engine.plan.keyed.filter((_, index) => lags[index] > settings.maxShuffleLag);
    for (const { id } of congested.filter((stage) => !this.congested.has(stage))) {
      services.logger.info({ operator: id }, 'pausing the input of an operator that is behind');
    }
    this.congested = new Set(congested);
    await this.staging.look();
  }

  private async countTopics(): Promise<void> {
    const { engine, services } = this.context;
    const counts = await countSourceTopics(services.log, engine.plan, this.context);
    this.countAtMs = services.clock.nowMs() + counts.size * COUNTING_MS_PER_TOPIC;
    // A topic may go again before the job has begun to read it, and its peers must not wait for it.
    const isGone = (topic: string): boolean =>
      !counts.has(topic) && sourceOfTopic(engine.plan, topic) !== undefined;
    this.hasNewPartitions =
      [...counts].some(([topic, count]) => count > (this.partitionCounts.get(topic) ?? 0)) ||
      [...this.partitionCounts.keys()].some(isGone);
  }

  private async lagOf(stage: KeyedStage): Promise<number> {
    const { services, incarnation, jobTopic } = this.context;
    const tasks = partitionsOf(incarnation.shuffleTopic(stage.id), incarnation.record.shufflePartitions);
    const ranges = await services.log.offsetRanges(tasks);
    const readTo = tasks.map((task) => (jobTopic.commitOf(task) ?? incarnation.startOf(task))?.offset ?? 0);
    return Math.max(...ranges.map(({ highWatermark }, index) => highWatermark - readTo[index]));
  }
}
