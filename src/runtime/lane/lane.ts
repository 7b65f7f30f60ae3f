/**
 * A *lane* is a worker process, and one member of the job's consumer group. The group assigns it partitions.
 * - A *task* is the work on one partition: of a source, or of an operator's shuffle topic.
 * - A *generation* is the time from one rebalance of the group to the next.
 * - An *epoch* is all that goes into one Kafka transaction. To *seal* a task is to fix its share of an epoch, so that
 *   it can work on while the commit runs.
 * - A task's *anchor* is an older checkpoint that Redis has kept for the settling time. If Redis loses the newest one,
 *   the task *rebuilds* its state from the anchor and the shuffle.
 * - A source partition's *peers* are the partitions whose rows meet its own in some operator.
 */
import { hasCode } from '../../data/errors.js';
import type { ProfiledMembership } from '../../ports/job-log.js';
import type { Assignment } from '../../ports/log.js';
import type { LaneWatch, TaskFacts } from '../../ports/metrics.js';
import { decodeBlock, encodeBlock } from '../../state/block.js';
import { writtenTopicsOf } from '../../topology/database-sinks.js';
import { nameOfStage, typesSentTo, type KeyedStage, type SourceStage } from '../../topology/plan.js';
import { assignPartitions } from '../cluster/assignor.js';
import { blockMessage } from '../cluster/block-message.js';
import { fingerprintOf } from '../cluster/job-shape.js';
import { Admission, hasOldMember } from '../cluster/namesakes.js';
import { Backoff, isTransient } from '../cluster/services.js';
import { countSourceTopics } from '../cluster/source-topics.js';
import { countPartitions, nameOf } from '../cluster/topics.js';
import { Dataflow, type ShuffleTransport } from '../dataflow/dataflow.js';
import { FileDestinations } from '../dataflow/sink/destinations.js';
import { Ingest } from '../dataflow/source/ingest.js';
import type { Block } from '../dataflow/cut-blocks.js';
import { committedWatermarkMs } from './committed-watermark.js';
import { Committer } from './committer.js';
import { KeyedTask } from './keyed-task.js';
import { QuotaBudget } from './quota-budget.js';
import { LaneLoop } from './lane-loop.js';
import { TaskSet } from './task-set.js';
import type { LaneContext, Task } from './task.js';
import { Transactions } from './transactions.js';

const REBALANCE_TIMEOUT_MS = 60_000;

interface Joined extends Assignment {
  readonly partitionCounts: ReadonlyMap<string, number>;
  readonly hasOldPeer: boolean;
}

/** One member of the job's group. It joins, works on its tasks, and recovers from transient faults. */
export class Lane {
  private readonly tasks: TaskSet;
  private readonly dataflow: Dataflow;
  private readonly ingests: ReadonlyMap<SourceStage, Ingest>;
  private readonly files: FileDestinations;
  private readonly membership: ProfiledMembership;
  private readonly admission: Admission;
  private readonly watch: LaneWatch | undefined;
  private readonly budget: QuotaBudget;
  private committer: Committer | undefined;
  private joined: Joined | undefined;
  private loop: LaneLoop | undefined;

  /** A lane that replaces a dead one should have its `transactionalId`, which ends its transaction at once. */
  constructor(
    private readonly context: LaneContext,
    private readonly transactionalId: string,
    private readonly stop: AbortSignal,
  ) {
    const { engine, services, settings, incarnation } = context;
    const { shape, shufflePartitions } = incarnation.record;
    this.watch = engine.metrics.watch;
    this.tasks = new TaskSet(context);
    this.budget = new QuotaBudget(services.clock, engine.sizes, settings.transactionTimeoutMs);
    services.log.onThrottle?.((throttle) => {
      this.budget.noteThrottle(throttle);
      this.watch?.throttled(throttle);
    });
    const transport: ShuffleTransport = {
      partitions: shufflePartitions,
      send: (to, input, block) => this.shuffle(to, input, block),
    };
    this.dataflow = new Dataflow(engine, transport, services);
    this.ingests = new Map(
      engine.plan.sources.map((source) => [
        source,
        new Ingest(engine, source, this.dataflow, services.logger),
      ]),
    );
    this.files = new FileDestinations(engine.plan, 'append');
    this.admission = new Admission(engine.plan);
    const partCounts = new Map(
      engine.plan.keyed.flatMap(({ id, operator: { parts } }) =>
        parts ? [[incarnation.shuffleTopic(id), parts.count] as const] : [],
      ),
    );
    this.membership = services.log.membership({
      group: incarnation.group,
      protocol: `gstream-${fingerprintOf(shape, shufflePartitions)}`,
      topics: [...shape.sources, ...incarnation.shuffleTopics],
      sessionTimeoutMs: settings.sessionTimeoutMs,
      rebalanceTimeoutMs: REBALANCE_TIMEOUT_MS,
      beforeFirstJoin: context.awaitStart,
      assign: async (members) => assignPartitions(members, await this.countInputPartitions(), partCounts),
    });
  }

  /** Runs until `stop`, then commits and leaves the group. Rejects only with an error that no retry can cure. */
  async run(): Promise<void> {
    const backoff = new Backoff(this.context.services);
    try {
      while (!this.stop.aborted) {
        try {
          await this.advance();
          backoff.reset();
        } catch (error) {
          if (this.stop.aborted && !this.loop) break;
          if (hasCode(error, 'TOPIC_MISSING')) await this.explainMissingTopic();
          if (!isTransient(error)) throw error;
          this.watch?.fault(error);
          this.watch?.begin('retry');
          // A lookup gives up in the middle of a batch, whose offsets must not be committed.
          const isLookupCut = error.code === 'DATABASE_UNAVAILABLE';
          if (error.code === 'FENCED' || isLookupCut || this.committer?.hasFailed) await this.dropState();
          await backoff.after(error, this.stop);
        }
      }
      await this.loop?.finish().catch((error: unknown) => {
        if (!isTransient(error)) throw error;
        this.context.services.logger.warn(
          {},
          `${error.message} The work since the last commit will be done again.`,
        );
      });
    } finally {
      this.dataflow.lateRows.warn({ isLast: true });
      await this.dropState();
      await this.membership.leave();
      await this.files.close();
    }
  }

  private async advance(): Promise<void> {
    if (this.membership.mustRejoin || this.loop?.hasNewPartitions) {
      await this.loop?.finish();
      this.loop = this.joined = undefined;
    }
    if (!this.joined) this.watch?.begin('join');
    this.committer ??= new Committer(
      this.context,
      await Transactions.open(this.context, this.transactionalId, this.budget),
      this.files,
      this.stop,
    );
    this.joined ??= await this.join();
    this.loop ??= await this.beginLoop(this.joined, this.committer);
    await this.loop.step();
    await this.files.markFolders(this.context.services.clock.nowMs(), (stage) =>
      committedWatermarkMs(this.context, stage),
    );
  }

  private async join(): Promise<Joined> {
    const { engine, services } = this.context;
    // Counted first: partitions added from here on are noticed by the lag monitor, and cause another join.
    const inputs = await this.countInputPartitions();
    const outputs = await countPartitions(services.log, writtenTopicsOf(engine.plan));
    const leave = (): void => void this.membership.leave();
    this.stop.throwIfAborted();
    this.stop.addEventListener('abort', leave);
    try {
      const assignment = await this.membership.join(
        this.tasks.all.map(({ topic, partition }) => ({ topic, partition })),
        this.admission.profile,
      );
      this.admission.check(assignment.profiles);
      engine.metrics.add('rebalances', 1);
      const partitionCounts = new Map([...inputs, ...outputs]);
      return { ...assignment, partitionCounts, hasOldPeer: hasOldMember(assignment.profiles) };
    } finally {
      this.stop.removeEventListener('abort', leave);
    }
  }

  private async beginLoop(
    { generation, partitions, partitionCounts, hasOldPeer }: Joined,
    committer: Committer,
  ): Promise<LaneLoop> {
    const { context, tasks, dataflow, ingests } = this;
    this.watch?.begin('schemas');
    await dataflow.open({
      framer: context.services.log.framer,
      partitionCounts,
      stagingJob: context.engine.plan.name,
    });
    this.watch?.begin('restore');
    const kept = await tasks.adopt(partitions, partitionCounts);
    await this.files.adoptUnmarkedFolders();
    this.watch?.assigned(generation.generationId, kept, () =>
      tasks.all.map((task) => ({ ...factsOf(task), isPaused: this.loop?.isPaused(task.stage) })),
    );
    context.services.logger.info(
      { generation: generation.generationId, tasks: partitions.map(nameOf), kept },
      'assigned',
    );
    return new LaneLoop(context, {
      tasks,
      dataflow,
      ingests,
      committer,
      budget: this.budget,
      generation,
      partitionCounts,
      hasOldPeer,
    });
  }

  private async countInputPartitions(): Promise<Map<string, number>> {
    const { engine, services, incarnation } = this.context;
    const counts = new Map([
      ...(await countPartitions(services.log, incarnation.shuffleTopics)),
      ...(await countSourceTopics(services.log, engine.plan, this.context)),
    ]);
    // Keys stay where they are even if someone adds partitions to a shuffle topic.
    for (const topic of incarnation.shuffleTopics) counts.set(topic, incarnation.record.shufflePartitions);
    return counts;
  }

  /** A fetch says only that a topic is missing. A count says what to do about it. */
  private async explainMissingTopic(): Promise<void> {
    await this.countInputPartitions().catch((error: unknown) => {
      if (hasCode(error, 'TOPIC_MISSING')) throw error;
    });
  }

  private shuffle(to: KeyedStage, input: number, { partition, rows, bytes }: Block): void {
    // Release 0.1.0 reads only wide blocks.
    const block = this.joined?.hasOldPeer
      ? encodeBlock(decodeBlock(bytes, typesSentTo(to, input), 'A new block'))
      : bytes;
    const message = blockMessage(input, block, this.context.services.clock.nowMs());
    const topic = this.context.incarnation.shuffleTopic(to.id);
    this.dataflow.outbox.add({ to: { kind: 'kafka', topic }, partition, records: [message] });
    this.context.engine.metrics.add('shuffleBytes', block.length);
    this.watch?.shuffled(nameOfStage(to), rows, 1);
  }

  private async dropState(): Promise<void> {
    this.loop?.abandon();
    await this.committer?.whenIdle();
    this.loop = this.joined = this.committer = undefined;
    this.dataflow.discard();
    await this.tasks.dropAll();
  }
}

function factsOf(task: Task): TaskFacts {
  const { topic, partition, records } = task;
  if (!(task instanceof KeyedTask)) return { topic, partition, records };
  const { stateBytes, isRebuilding, operator } = task;
  const [watermarkMs, parts] = [operator.outputWatermarkMs, operator.solver?.progress];
  return { topic, partition, records, stateBytes, isRebuilding, watermarkMs, parts };
}
