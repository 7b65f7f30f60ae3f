import { messageOf } from '../data/errors.js';
import type { Clock } from '../ports/clock.js';
import type { AdminLog } from '../ports/log.js';
import type { Registries } from '../ports/schema-registry.js';
import { isTransient } from '../runtime/cluster/services.js';
import { nameOfStage } from '../topology/plan.js';
import { ArchiveStore } from './collecting/archive-store.js';
import { compacted, EMPTY_ARCHIVE, mergeArchives, withPods } from './collecting/archive.js';
import { assembleStatus } from './judging/assemble-status.js';
import { parseArchive, parseBulletin, printBulletin } from './collecting/bulletin-format.js';
import { mapOf, type JobMap, type MonitoredPlan } from './collecting/job-map.js';
import { PartitionLags, type PartitionLag } from './collecting/partition-lags.js';
import type { Bulletin, PodReport } from './collecting/reports.js';
import { MEMORY_MS, PodDirectory, type KnownPod } from './collecting/pod-directory.js';
import { sampleOf } from './sample.js';
import { SinkRowReader } from './collecting/sink-rows.js';
import { StatusTopic } from './collecting/status-topic.js';
import type { JobStatus, Sample } from './status.js';

/** Between two bulletins of a pod, two surveys of the lag, and two samples. */
const ROUND_MS = 2000;
/** A pod also stores the archive as it stops, and when it sees that another has gone. */
const SAVE_INTERVAL_MS = 5 * 60_000;

interface Connections {
  readonly topic: StatusTopic;
  readonly partitionLags: PartitionLags;
  readonly store: ArchiveStore;
}

/** Puts together the whole job from Kafka. A failure to do so shows in the status. */
export class JobObserver {
  readonly map: JobMap;
  history: Sample[] = [];
  sinkRows: SinkRowReader | undefined;
  private archive = EMPTY_ARCHIVE;
  private saved = { atMs: 0, gone: '' };
  private readonly directory = new PodDirectory();
  private kafka: Connections | undefined;
  private lags: readonly PartitionLag[] | undefined;
  private lagFailure: unknown;
  private topicFailure: unknown;
  private hasLeft = false;

  /** `own` reports on the pod that this runs in, if any. */
  constructor(
    private readonly plan: MonitoredPlan,
    private readonly clock: Clock,
    private readonly own?: () => PodReport,
  ) {
    this.map = mapOf(plan);
    this.saved.atMs = clock.nowMs();
  }

  /** Whether Kafka failed to answer the last request for lags. */
  get isCutOff(): boolean {
    return isTransient(this.lagFailure);
  }

  /** Why the status topic cannot be used, unless that is an outage. */
  get warning(): string | null {
    if (this.topicFailure === undefined || isTransient(this.topicFailure)) return null;
    return `Pods cannot share their status, so others may be missing here. ${messageOf(this.topicFailure)}`;
  }

  get pods(): KnownPod[] {
    const heardAtMs = this.clock.nowMs();
    const presence = this.hasLeft ? 'stopped' : 'live';
    const own: KnownPod[] = this.own
      ? [{ report: this.own(), waitedMs: {}, presence, heardAtMs, reportedAtMs: heardAtMs, isAsked: true }]
      : [];
    return [...own, ...this.directory.pods];
  }

  connect(log: AdminLog, registries?: Registries): void {
    const { plan, clock } = this;
    const store = new ArchiveStore({ log, clock }, plan.name);
    const partitionLags = new PartitionLags({ log, clock }, plan, store.jobTopic);
    this.kafka = { topic: new StatusTopic(log, plan.name), partitionLags, store };
    this.sinkRows = new SinkRowReader(plan, log, registries);
  }

  /** Follows the job until `stop`. Each loop goes at its own pace, whatever another waits for. */
  async follow(
    stop: AbortSignal,
    warn: (message: string) => void,
    afterExchange?: () => void,
  ): Promise<void> {
    const rounds = [
      () => this.surveyLag(),
      () => this.exchange().then(afterExchange),
      async () => this.takeSample(),
      // The lanes report an outage.
      () => this.saveIfDue().catch((error: unknown) => isTransient(error) || Promise.reject(error as Error)),
    ];
    const repeat = async (round: () => Promise<unknown>): Promise<void> => {
      while (!stop.aborted) {
        await round().catch((error: unknown) => warn(`Monitoring failed. ${messageOf(error)}`));
        await this.clock.sleep(ROUND_MS, stop);
      }
    };
    await Promise.all(rounds.map(repeat));
  }

  async surveyLag(): Promise<void> {
    if (!this.kafka) return;
    try {
      const stored = await this.kafka.store.load();
      this.archive = mergeArchives(this.archive, stored);
      [this.lags, this.lagFailure] = [await this.kafka.partitionLags.look(), undefined];
    } catch (error) {
      [this.lags, this.lagFailure] = [undefined, error];
    }
  }

  /** Publishes this pod's bulletin, and reads the others'. */
  async exchange(): Promise<void> {
    const { kafka, directory, clock } = this;
    if (!kafka) return;
    const [ownId, past] = [this.own?.().id, [] as Sample[]];
    try {
      await this.publish(false);
      await kafka.topic.read((value, isOld) => {
        const bulletin = parseBulletin(value);
        if (!bulletin) this.archive = mergeArchives(this.archive, parseArchive(value) ?? EMPTY_ARCHIVE);
        if (!bulletin || bulletin.pod.id === ownId) return;
        directory.hear(bulletin, isOld, clock.nowMs());
        // A sample without a lag is from a pod that had only just started, or could not reach Kafka.
        if (isOld && bulletin.sample.sourceLag !== null) past.push(bulletin.sample);
      });
      // This must come before the directory forgets the pods that have long been silent.
      this.archive = withPods(this.archive, this.pods);
      directory.caughtUp(clock.nowMs());
      this.topicFailure = undefined;
      if (past.length > 0) this.remember(past);
    } catch (error) {
      directory.failed();
      this.topicFailure = error;
    }
  }

  /** Never rejects. If Kafka does not take it, the others see this pod as gone instead. */
  async sayGoodbye(): Promise<void> {
    // The pod's last sample is of the job as it ran.
    const published = this.publish(true);
    this.hasLeft = true;
    await Promise.allSettled([published, this.kafka?.store.save(withPods(this.archive, this.pods))]);
  }

  private takeSample(): void {
    const sample = sampleOf(this.status());
    this.history = [
      ...this.history.filter(({ atMs }) => atMs > sample.atMs - MEMORY_MS && atMs < sample.atMs),
      sample,
    ];
  }

  status(): JobStatus {
    const { plan, map, pods, lags, history, warning } = this;
    const nowMs = this.clock.nowMs();
    const lagFailure = this.lagFailure === undefined ? null : messageOf(this.lagFailure);
    const archive = withPods(this.archive, pods);
    return assembleStatus({ job: plan.name, nowMs, map, pods, archive, lags, lagFailure, history, warning });
  }

  private async publish(isLast: boolean): Promise<void> {
    if (!this.own) return;
    const waitedMs: Record<string, number> = {};
    for (const lag of this.lags ?? []) {
      const stage = nameOfStage(lag.stage);
      waitedMs[stage] = Math.max(waitedMs[stage] ?? 0, lag.waitedMs);
    }
    const bulletin: Bulletin = { pod: this.own(), isLast, sample: sampleOf(this.status()), waitedMs };
    await this.kafka?.topic.publish(printBulletin(bulletin));
  }

  private async saveIfDue(): Promise<void> {
    const [nowMs, { pods }] = [this.clock.nowMs(), this];
    const gone = String(pods.filter(({ presence }) => presence === 'gone').map(({ report }) => report.id));
    const isDue = nowMs - this.saved.atMs >= SAVE_INTERVAL_MS || (gone !== '' && gone !== this.saved.gone);
    if (!this.own || !isDue) return;
    // A pod that the directory still has may only be cut off, and come back.
    const beforeMs = Math.min(nowMs - MEMORY_MS, ...pods.map(({ reportedAtMs }) => reportedAtMs));
    this.archive = compacted(withPods(this.archive, pods), beforeMs);
    if (await this.kafka?.store.save(this.archive)) this.saved = { atMs: nowMs, gone };
  }

  /** Replaces this pod's early samples, which covered only itself, with other pods' samples, one for each round. */
  private remember(past: readonly Sample[]): void {
    const nowMs = this.clock.nowMs();
    const recent = past.filter(({ atMs }) => atMs > nowMs - MEMORY_MS && atMs < nowMs);
    const byRound = new Map(recent.map((sample) => [Math.floor(sample.atMs / ROUND_MS), sample]));
    this.history = [...byRound.values()].sort((a, b) => a.atMs - b.atMs);
  }
}
