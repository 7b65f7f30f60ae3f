import { allOrFirstFault } from '../../data/attempts.js';
import { GStreamError } from '../../data/errors.js';
import { isWithinKey } from '../../operators/core/keyed-operator.js';
import type { FetchedPartition, Generation, Position } from '../../ports/log.js';
import type { Activity } from '../../ports/metrics.js';
import { nameOfStage, stagesFedBy, type SourceStage, type Stage } from '../../topology/plan.js';
import type { Dataflow } from '../dataflow/dataflow.js';
import type { Ingest } from '../dataflow/source/ingest.js';
import { CommitSchedule } from './commit-schedule.js';
import type { Committer } from './committer.js';
import { Fetcher, type FetchWait, type TimedFetch } from './fetcher.js';
import { FileTask } from './file-task.js';
import { locatingKernelLoss } from './kernel-loss.js';
import { KeyedTask } from './keyed-task.js';
import type { QuotaBudget } from './quota-budget.js';
import { SourceTask } from './source-task.js';
import { LagMonitor } from './lag-monitor.js';
import type { TaskSet } from './task-set.js';
import type { LaneContext, Task } from './task.js';

/** Firing gives way to fetching and committing at least this often. */
const FIRING_SLICE_MS = 250;

export interface LaneLoopParts {
  readonly tasks: TaskSet;
  readonly dataflow: Dataflow;
  readonly ingests: ReadonlyMap<SourceStage, Ingest>;
  readonly committer: Committer;
  readonly budget: QuotaBudget;
  readonly generation: Generation;
  readonly partitionCounts: ReadonlyMap<string, number>;
  readonly hasOldPeer: boolean;
}

/** A lane's work under one generation of its group: fetch, process, fire, commit. */
export class LaneLoop {
  private readonly fetcher: Fetcher;
  private readonly lagMonitor: LagMonitor;
  private readonly schedule: CommitSchedule;
  private turns = 0;
  private hasShuffleBacklog = false;
  /** Under a quota, a full fetch is all the input that a transaction can take. */
  private hasSpentBudget = false;
  private readonly lastTurns = new Map<KeyedTask, number>();

  constructor(
    private readonly context: LaneContext,
    private readonly parts: LaneLoopParts,
  ) {
    this.fetcher = new Fetcher(context, parts.budget);
    this.lagMonitor = new LagMonitor(context, parts.partitionCounts);
    this.schedule = new CommitSchedule(context.services.clock, context.settings.commitIntervalMs);
  }

  get hasNewPartitions(): boolean {
    return this.lagMonitor.hasNewPartitions;
  }

  isPaused(stage: Stage): boolean {
    return this.lagMonitor.mustPause(stage);
  }

  /** One round. A transient fault that is not the committer's leaves the tasks as they were. */
  async step(): Promise<void> {
    const { committer } = this.parts;
    if (committer.hasFailed) await committer.settle();
    this.lagMonitor.poll();
    if (!this.fetcher.isPending) this.fetchAhead('urgent');
    const timed = await this.workUntilFetched();
    try {
      await this.handleOutOfRange(timed.fetch.outOfRange);
      await this.process(timed);
    } finally {
      timed.fetch.release();
    }
    await this.solveParts();
    await this.readFiles();
    if (this.isHeld && !this.parts.tasks.keyed.some((task) => task.blocksSavepoint)) return;
    await this.fireAndCommit();
  }

  /** Commits all that has been done. */
  async finish(): Promise<void> {
    this.abandon();
    await this.beginCommit();
    this.begin('commit');
    await this.parts.committer.settle();
  }

  abandon(): void {
    this.fetcher.discard();
  }

  private begin(activity: Activity, stage?: Stage): void {
    this.context.engine.metrics.watch?.begin(activity, stage && nameOfStage(stage));
  }

  private get nowMs(): number {
    return this.context.services.clock.nowMs();
  }

  /** A savepoint is being taken. */
  private get isHeld(): boolean {
    return this.nowMs < this.context.jobTopic.holdUntilMs;
  }

  private get isOutboxFull(): boolean {
    return this.parts.dataflow.outbox.bytes >= this.parts.budget.transactionBytes;
  }

  private get hasSourceBacklog(): boolean {
    return this.parts.tasks.all.some((task) => task instanceof SourceTask && task.hasBacklog);
  }

  private get isCaughtUp(): boolean {
    return !this.hasSourceBacklog && !this.hasShuffleBacklog && this.firable.length === 0;
  }

  private get untilCommitMs(): number {
    return this.schedule.dueAtMs(this.isCaughtUp) - this.nowMs;
  }

  private get isCommitDue(): boolean {
    return (
      this.isOutboxFull || this.hasSpentBudget || (!this.parts.committer.isBusy && this.untilCommitMs <= 0)
    );
  }

  private get sourcesInStep(): SourceTask[] {
    return this.context.engine.plan.sources.flatMap((stage) => this.parts.tasks.peersOf(stage).inStep());
  }

  private get readableFiles(): FileTask[] {
    const unread = this.parts.tasks.all
      .filter((task) => task instanceof FileTask)
      .filter((task) => task.hasBacklog);
    if (unread.length === 0 || this.isHeld) return [];
    const { sourcesInStep } = this;
    return unread.filter((task) => sourcesInStep.includes(task) && !this.lagMonitor.mustPause(task.stage));
  }

  /** A lane that is behind catches up sooner with fewer and larger firings. */
  private owesOutput(task: KeyedTask): boolean {
    return task.hasDue && !(task.mayGather && (this.hasShuffleBacklog || this.hasSourceBacklog));
  }

  /** The tasks that may fire now. During a hold, a task fires only to finish its current key. */
  private get firable(): KeyedTask[] {
    const mayFire = (task: KeyedTask): boolean =>
      this.isHeld ? isWithinKey(task.operator.cursor) : !this.lagMonitor.mustPause(task.stage);
    return this.parts.tasks.keyed.filter(
      (task) => this.owesOutput(task) && !task.operator.isSolving && mayFire(task),
    );
  }

  /** Neither a firing nor a commit waits for the broker's answer. */
  private async workUntilFetched(): Promise<TimedFetch> {
    const { fetcher } = this;
    while (!fetcher.hasArrived && !this.isHeld) {
      if (this.firable.length > 0 || this.isCommitDue) await this.fireAndCommit();
      else await this.rest();
    }
    if (this.isHeld) this.begin('savepoint');
    return fetcher.take();
  }

  /** Waits until the fetch arrives or a commit may be due. */
  private async rest(): Promise<void> {
    const { committer } = this.parts;
    this.begin(this.fetcher.isUrgent ? 'fetch' : 'idle');
    const alarm = new AbortController();
    const mayCommit = committer.isBusy
      ? committer.whenIdle()
      : this.context.services.clock.sleep(Math.max(0, this.untilCommitMs), alarm.signal);
    await Promise.race([this.fetcher.whenArrived(), mayCommit]);
    alarm.abort();
  }

  private fetchAhead(wait: FetchWait): void {
    const { tasks } = this.parts;
    const sources = this.sourcesInStep.filter((task) => !(task instanceof FileTask));
    // A task that owes output takes no input, so that slow firing holds back its senders.
    const ready = [...sources, ...tasks.keyed.filter((task) => !this.owesOutput(task))];
    const positions = (this.isHeld ? [] : ready)
      .filter((task) => !this.lagMonitor.mustPause(task.stage))
      .map(({ topic, partition, offset }) => ({ topic, partition, offset }));
    const all = [this.context.jobTopic.position, ...positions];
    if (this.isHeld) this.fetcher.send(all, 'patient');
    else this.fetcher.send(all, this.firable.length > 0 ? 'urgent' : wait, sources);
  }

  private async handleOutOfRange(positions: readonly Position[]): Promise<void> {
    if (positions.length === 0) return;
    const ranges = await this.context.services.log.offsetRanges(positions);
    for (const [index, position] of positions.entries()) {
      const range = ranges[index];
      // A new leader may briefly not know the end of its log.
      if (range.start <= position.offset && position.offset <= range.highWatermark) continue;
      const task = this.parts.tasks.get(position);
      if (task) {
        await this.parts.committer.settle();
        await this.parts.tasks.checkStillOurs(position, task.committed);
        task.onOutOfRange(range);
      } else if (position.offset < range.start) await this.context.jobTopic.catchUp();
      else
        throw new GStreamError(
          'STATE_LOST',
          `The topic ${position.topic} was truncated or made again while the job ran. Stop the job and run "gstream reset".`,
        );
    }
  }

  private async process({ fetch, sentAtMs }: TimedFetch): Promise<void> {
    const { tasks, ingests } = this.parts;
    const arrivals = new Map<Task, FetchedPartition>();
    for (const fetched of fetch.partitions) {
      const task = tasks.get(fetched);
      if (task) arrivals.set(task, fetched);
      else await this.readJobTopic(fetched);
    }
    this.begin('schemas');
    // Together, so that they share their waits for the GPU.
    await allOrFirstFault(
      [...arrivals].map(async ([task, { records }]) => {
        if (task instanceof SourceTask) await ingests.get(task.stage)?.prepare(records);
      }),
    );
    this.begin('fetch');
    const hadSourceBacklog = this.hasSourceBacklog;
    const withRecords = [...arrivals].flatMap(([task, { records }]) => (records.count > 0 ? [task] : []));
    tasks.noticeRecords(withRecords, sentAtMs);
    const sources = [...arrivals].flatMap(([task, fetched]) =>
      task instanceof SourceTask ? [{ task, chunk: task.accept(fetched, sentAtMs) }] : [],
    );
    const shuffled = [...arrivals].flatMap(([task, fetched]) =>
      task instanceof KeyedTask ? [{ task, records: fetched.records, count: task.accept(fetched) }] : [],
    );
    if (hadSourceBacklog && !this.hasSourceBacklog) this.schedule.hurry();
    const behind = [...arrivals].filter(([{ offset }, { stable }]) => offset < stable);
    this.hasShuffleBacklog = behind.some(([task]) => task instanceof KeyedTask);
    this.hasSpentBudget ||=
      this.parts.budget.fetchBytes < Infinity && this.hasSourceBacklog && sources.length > 0;
    const isTrickle = !hadSourceBacklog && sources.some(({ chunk }) => chunk.values.count > 0);
    this.fetchAhead(behind.length > 0 ? 'urgent' : isTrickle ? 'patient' : 'prompt');
    await this.fetcher.whenSent();

    for (const [stage, ingest] of ingests) {
      const own = sources.filter(({ task }) => task.stage === stage);
      this.begin('process', stage);
      const chunks = own.map(({ chunk }) => chunk);
      const fed = own.filter(({ chunk }) => chunk.values.count > 0).map(({ task }) => task);
      await locatingKernelLoss(fed, ingest.process(chunks, this.nowMs));
      const idle = own.map(({ task }) => task).filter((task) => task.isIdle);
      if (idle.length > 0) tasks.peersOf(stage).advanceIdle(idle, sentAtMs);
    }
    for (const { task, records, count } of shuffled.filter((it) => it.count > 0)) {
      this.begin('merge', task.stage);
      await task.process(records, count);
    }
  }

  private async solveParts(): Promise<void> {
    for (const task of this.parts.tasks.keyed.filter(({ operator }) => operator.solver)) {
      this.begin('fire', task.stage);
      await locatingKernelLoss([task], task.solve());
    }
  }

  /** Reads the file sources while the next fetch is on its way. */
  private async readFiles(): Promise<void> {
    const { ingests, budget } = this.parts;
    for (let tasks = this.readableFiles; tasks.length > 0; tasks = this.readableFiles) {
      this.begin('fetch');
      await Promise.race([this.fetcher.whenArrived(), ...tasks.map((task) => task.whenReady())]);
      for (const task of tasks.filter(({ isReady }) => isReady)) {
        this.begin('process', task.stage);
        await locatingKernelLoss([task], task.process(ingests.get(task.stage) as Ingest, this.nowMs));
        this.hasSpentBudget ||= budget.fetchBytes < Infinity;
      }
      if (this.fetcher.hasArrived || this.isCommitDue) return;
    }
  }

  private async readJobTopic(fetched: FetchedPartition): Promise<void> {
    const { jobTopic, incarnation } = this.context;
    jobTopic.apply(fetched);
    if (jobTopic.incarnation?.record.nonce !== incarnation.record.nonce) {
      throw new GStreamError(
        'INCOMPATIBLE_JOB',
        `The job ${incarnation.job} was reset, or restored from a savepoint, while this process ran. Start it again.`,
      );
    }
    await this.parts.tasks.startWaiting();
  }

  private async fireAndCommit(): Promise<void> {
    await this.fire();
    if (this.isCommitDue) await this.beginCommit();
  }

  private async fire(): Promise<void> {
    const { dataflow } = this.parts;
    const untilMs = this.nowMs + Math.min(FIRING_SLICE_MS, this.context.settings.commitIntervalMs);
    const lastTurnOf = (task: KeyedTask): number => this.lastTurns.get(task) ?? 0;
    for (let due = this.firable; due.length > 0; due = this.firable) {
      // The longest waiting first, or tasks that are due again in every round would starve the rest.
      for (const [at, task] of due.sort((a, b) => lastTurnOf(a) - lastTurnOf(b)).entries()) {
        if (this.isOutboxFull || this.nowMs > untilMs) return;
        this.lastTurns.set(task, ++this.turns);
        this.begin('fire', task.stage);
        await KeyedTask.prepareFirings(due.slice(at));
        const bytesBefore = dataflow.outbox.bytes;
        await locatingKernelLoss([task], task.fire(dataflow));
        // A later stage waits for the watermark even if no row came of it.
        if (dataflow.outbox.bytes > bytesBefore || stagesFedBy(task.stage).length > 0) this.schedule.hurry();
      }
    }
  }

  private async beginCommit(): Promise<void> {
    const { tasks, dataflow, committer, generation, partitionCounts, hasOldPeer } = this.parts;
    this.begin('commit');
    await committer.settle();
    this.hasSpentBudget = false;
    this.begin('shuffle');
    await dataflow.flush();
    this.schedule.restart(this.isCaughtUp);
    // A task that has emitted has moved its offset or its cursor, so no output goes without an offset.
    const sealed = tasks.all.flatMap((task) => task.seal() ?? []);
    if (sealed.length === 0) return;
    const [outputBytes, outputs] = [dataflow.outbox.bytes, dataflow.outbox.take()];
    committer.begin({ sealed, outputs, outputBytes, generation, partitionCounts, hasOldPeer });
  }
}
