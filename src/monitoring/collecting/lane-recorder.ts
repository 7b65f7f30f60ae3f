import { messageOf, type GStreamError } from '../../data/errors.js';
import { GpuBackend } from '../../gpu/backend.js';
import type { Quota, Throttle } from '../../ports/job-log.js';
import type {
  Activity,
  Counter,
  LaneWatch,
  LateNote,
  Metrics,
  Origin,
  TaskFacts,
} from '../../ports/metrics.js';
import type { StateMemory } from '../../state/state-memory.js';
import { Counters } from '../counters.js';
import { sinkIdOf } from './job-map.js';
import { Outages } from './outages.js';
import { RejectionRecorder } from './rejection-recorder.js';
import type { LaneCommit, LaneReport } from './reports.js';
import type { JobEvent } from '../status.js';
import { addAmount, NO_STAGE, sumOf, type Amounts, type Tally } from './tally.js';
import { formatBytes, formatDuration, plural, shorten } from '../wording.js';

/** How long after a throttle the status still names its quota. */
const THROTTLE_SHOWN_MS = 30_000;
const QUOTA_SETTINGS: Readonly<Record<Quota, string>> = {
  produce: 'producer_byte_rate',
  fetch: 'consumer_byte_rate',
  request: 'request_percentage',
};

/** Gathers what one lane does between two reports. It costs a clock reading for each step of a batch. */
export class LaneRecorder extends Counters implements LaneWatch {
  readonly watch: LaneWatch = this;
  /** Set once the device is open. */
  memory: StateMemory | undefined;
  private activity: Activity = 'start';
  private stage = NO_STAGE;
  private amounts: Amounts = {};
  private tally: Tally = { [NO_STAGE]: this.amounts };
  private commits: LaneCommit[] = [];
  private commitInFlight = { beganAtMs: 0, outputBytes: 0, checkpointBytes: 0 };
  private events: Omit<JobEvent, 'pod'>[] = [];
  private readonly rejections = new RejectionRecorder();
  private readonly outages = new Outages(
    () => this.nowMs(),
    (kind, text) => this.note(kind, text),
  );
  private readonly throttles = new Map<Quota, { readonly text: string; readonly untilMs: number }>();
  private generation = -1;
  private tasks: () => readonly TaskFacts[] = () => [];
  private restores = 0;
  private readonly spilledBytes = { host: 0, disk: 0 };
  private begunAtMs: number;
  private advancedAtMs: number;
  private commitAdvancedAtMs: number | undefined;
  private chargedToMs: number;
  private reportedAtMs: number;

  /** `nowMs` must never go back. */
  constructor(private readonly nowMs: () => number = () => performance.now()) {
    super();
    this.begunAtMs = this.advancedAtMs = this.chargedToMs = this.reportedAtMs = nowMs();
  }

  override add(counter: Counter, amount: number): void {
    if (amount === 0) return;
    super.add(counter, amount);
    addAmount(this.amounts, counter, amount);
    if (counter === 'restores') this.restores += amount;
    if (counter !== 'checkpointBytes') return;
    this.commitInFlight.checkpointBytes += amount;
    this.advance('commit');
  }

  noteBadRecord(reason: string, origin: () => Origin, isValueFree = false): void {
    this.rejections.noteBad(this.stage, reason, origin, isValueFree);
  }

  noteLate(note: LateNote): void {
    this.rejections.noteLate(this.stage, note);
  }

  metricsFor(stage: string): Metrics {
    return {
      add: (counter, amount) => {
        super.add(counter, amount);
        addAmount((this.tally[stage] ??= {}), counter, amount);
      },
      noteBadRecord: (reason, origin, isValueFree = false) =>
        this.rejections.noteBad(stage, reason, origin, isValueFree),
    };
  }

  begin(activity: Activity, stage = NO_STAGE): void {
    this.begunAtMs = this.advancedAtMs = this.charge();
    [this.activity, this.stage] = [activity, stage];
    this.amounts = this.tally[stage] ??= {};
    // Processing shows that Kafka and the registry are back. Only a commit or a restore shows that Redis is.
    if (activity === 'process') this.outages.answered('kafka', 'registry');
  }

  interrupt(activity: Activity): () => void {
    const { activity: interrupted, stage } = this;
    this.begin(activity, stage);
    return () => this.begin(interrupted, stage);
  }

  advance(activity: Activity): void {
    if (activity === this.activity) this.advancedAtMs = this.nowMs();
    if (activity === 'commit' && this.commitAdvancedAtMs !== undefined)
      this.commitAdvancedAtMs = this.nowMs();
  }

  flow(kind: 'shuffle' | 'sink', to: string, rows: number): void {
    addAmount(this.amounts, `to ${kind === 'sink' ? sinkIdOf(to) : to}`, rows);
  }

  shuffled(to: string, rows: number, offsets: number): void {
    const amounts = (this.tally[to] ??= {});
    addAmount(amounts, 'shuffledRows', rows);
    addAmount(amounts, 'shuffledOffsets', offsets);
  }

  committing(outputBytes = 0): void {
    this.commitAdvancedAtMs = this.nowMs();
    this.commitInFlight = { beganAtMs: this.nowMs(), outputBytes, checkpointBytes: 0 };
  }

  committed(durationMs: number, checkpointMs: number): void {
    this.endCommit(durationMs, null);
    addAmount(this.amounts, 'commitMs', durationMs);
    addAmount(this.amounts, 'checkpointMs', checkpointMs);
    this.outages.answered('redis');
  }

  commitFailed(error: unknown): void {
    // A fault while deleting old checkpoints comes after the commit has ended.
    if (this.commitAdvancedAtMs !== undefined)
      this.endCommit(this.nowMs() - this.commitInFlight.beganAtMs, shorten(messageOf(error)));
    addAmount(this.amounts, 'commitFailures', 1);
    this.note('fault', `A commit failed, so its work is done again. ${messageOf(error)}`);
  }

  fault(error: GStreamError, caller = ''): void {
    this.outages.fault(error, caller);
    if (error.code === 'DATABASE_UNAVAILABLE') return;
    this.advance('commit');
    this.advance('start');
  }

  throttled({ quota, clientId, durationMs }: Throttle): void {
    const nowMs = this.nowMs();
    const text = `Kafka's ${quota} quota (${QUOTA_SETTINGS[quota]}) for the client id "${clientId}" or its user holds the job back.`;
    if (!this.throttlingAt(nowMs)?.includes(text)) this.note('fault', text);
    this.throttles.set(quota, { text, untilMs: nowMs + durationMs });
  }

  databaseAnswers(caller: string): void {
    this.outages.databaseAnswered(caller);
  }

  assigned(generation: number, kept: number, tasks: () => readonly TaskFacts[]): void {
    [this.generation, this.tasks] = [generation, tasks];
    this.outages.answered('kafka', 'registry', 'redis');
    const held = tasks();
    this.note('rebalance', `Has ${plural(held.length, 'task')} in generation ${generation}, ${kept} kept.`);
    if (this.restores === 0) return;
    const bytes = formatBytes(sumOf(held, ({ stateBytes = 0 }) => stateBytes));
    const took = formatDuration(this.nowMs() - this.begunAtMs);
    this.note(
      'restore',
      `Restored ${plural(this.restores, 'task')} in ${took}, and holds ${bytes} of state.`,
    );
    this.restores = 0;
  }

  /** Returns the report so far, and starts the next. */
  takeReport(): LaneReport {
    const nowMs = this.charge();
    this.countSpills();
    const { tally, commits, events, activity, stage, generation, memory } = this;
    const outage = this.outages.current;
    // A lane that waits as long as a broker asked is not stuck.
    const pausesEndMs = (['produce', 'fetch'] as const).map(
      (quota) => this.throttles.get(quota)?.untilMs ?? -Infinity,
    );
    const stalledSince = (atMs: number): number => Math.max(0, nowMs - Math.max(atMs, ...pausesEndMs));
    const report: LaneReport = {
      ...{ tally, commits, events, activity, stage, outage, generation },
      spanMs: nowMs - this.reportedAtMs,
      stalledMs: stalledSince(this.advancedAtMs),
      commitStalledMs: stalledSince(this.commitAdvancedAtMs ?? nowMs),
      throttling: this.throttlingAt(nowMs),
      rejections: this.rejections.take(tally),
      tasks: this.tasks(),
      hasDevice: memory !== undefined,
      stateBytes: {
        device: memory?.bytesIn('device') ?? 0,
        host: memory?.bytesIn('host') ?? 0,
        disk: memory?.bytesIn('disk') ?? 0,
      },
      gpuBytes: memory?.backend instanceof GpuBackend ? memory.backend.context.bytesHeld : 0,
    };
    this.amounts = {};
    [this.tally, this.commits, this.events] = [{ [stage]: this.amounts }, [], []];
    this.reportedAtMs = nowMs;
    return report;
  }

  private endCommit(durationMs: number, failure: string | null): void {
    const { outputBytes, checkpointBytes } = this.commitInFlight;
    this.commitAdvancedAtMs = undefined;
    this.commits.push({ atMs: Date.now(), durationMs, outputBytes, checkpointBytes, failure });
  }

  private throttlingAt(nowMs: number): string | undefined {
    const recent = [...this.throttles.values()].filter(({ untilMs }) => nowMs < untilMs + THROTTLE_SHOWN_MS);
    return recent.length > 0 ? recent.map(({ text }) => text).join(' ') : undefined;
  }

  private charge(): number {
    const nowMs = this.nowMs();
    addAmount(this.amounts, `ms ${this.activity}`, nowMs - this.chargedToMs);
    return (this.chargedToMs = nowMs);
  }

  private countSpills(): void {
    for (const tier of ['host', 'disk'] as const) {
      const bytes = (this.memory?.spilledBytes[tier] ?? 0) - this.spilledBytes[tier];
      if (bytes > 0) addAmount(this.amounts, `spilled ${tier}`, bytes);
      this.spilledBytes[tier] += bytes;
    }
  }

  private note(kind: JobEvent['kind'], text: string): void {
    this.events.push({ atMs: Date.now(), kind, text: shorten(text) });
  }
}
