import type { LaneListener } from '../../runtime/supervisor.js';
import { nameOf } from '../../runtime/cluster/topics.js';
import { healthOf } from './lane-health.js';
import { mergeRejections } from './rejections.js';
import {
  isError,
  recentCommits,
  type LaneReport,
  type LaneSummary,
  type PodIdentity,
  type PodReport,
  type TaskSummary,
} from './reports.js';
import type { CommitRecord, Failure, JobEvent, Rejection } from '../status.js';
import { amountOf, NO_STAGE, sumOf, sumTallies, totalOf, type Tally } from './tally.js';
import { shorten } from '../wording.js';

const RATE_WINDOW_MS = 10_000;
const MAX_EVENTS = 20;
const MAX_ERRORS = 10;
const MAX_COMMITS = 8;
const MAX_REJECTIONS = 10;
/**
 * The mix of rows to offsets describes about this many of a shuffle's latest offsets: a few times what may wait in it.
 */
const MIX_OFFSETS = 16_384;

interface LaneRecord {
  /** Of the process that runs now; oldest first. */
  recent: LaneReport[];
  heardAtMs: number | undefined;
}

export interface LedgerSettings {
  readonly lanes: number;
  readonly stuckAfterMs: number;
}

/** Adds up what a pod's lanes report. Its totals outlive their processes. */
export class PodLedger implements LaneListener {
  onCommit: (durationMs: number) => void = () => undefined;
  private readonly lanes: LaneRecord[];
  private readonly lanesWithDevice = new Set<number>();
  private totals: Tally = {};
  private readonly shuffleMix: Tally = {};
  private rejections: Rejection[] = [];
  private events: JobEvent[] = [];
  private errors: JobEvent[] = [];
  private commits: CommitRecord[] = [];
  private failure: Failure | undefined;

  /** `nowMs` must never go back. */
  constructor(
    private readonly identity: PodIdentity,
    private readonly settings: LedgerSettings,
    private readonly nowMs: () => number = () => performance.now(),
  ) {
    this.lanes = Array.from({ length: settings.lanes }, () => ({ recent: [], heardAtMs: undefined }));
    this.note('started', `Started on ${identity.adapter}.`);
  }

  /** Whether every lane has loaded the job and opened its device, now or before a restart. */
  get hasStarted(): boolean {
    return this.lanesWithDevice.size === this.lanes.length;
  }

  started(lane: number): void {
    this.lanes[lane] = { recent: [], heardAtMs: this.nowMs() };
  }

  crashed(lane: number, cause: string): void {
    this.started(lane);
    this.totals = sumTallies([this.totals, { [NO_STAGE]: { laneRestarts: 1 } }]);
    this.note('crash', `Restarting lane ${lane}. ${cause}`);
  }

  reported(lane: number, report: LaneReport): void {
    const record = this.lanes[lane];
    record.heardAtMs = this.nowMs();
    record.recent.push(report);
    while (spanOf(record.recent.slice(1)) >= RATE_WINDOW_MS) record.recent.shift();
    if (report.hasDevice) this.lanesWithDevice.add(lane);
    this.totals = sumTallies([this.totals, report.tally]);
    this.rejections = mergeRejections([...report.rejections, ...this.rejections], MAX_REJECTIONS);
    this.mixIn(report.tally);
    for (const { durationMs, failure } of report.commits) if (failure === null) this.onCommit(durationMs);
    const commits = report.commits.map((commit) => ({ ...commit, pod: this.identity.name, lane }));
    this.commits = recentCommits([...commits, ...this.commits], MAX_COMMITS);
    for (const { kind, text, atMs } of report.events)
      this.note(kind, this.lanes.length > 1 ? `Lane ${lane}: ${text}` : text, atMs);
  }

  note(kind: JobEvent['kind'], text: string, atMs = Date.now()): void {
    const event = { atMs, kind, pod: this.identity.name, text: shorten(text) };
    this.events = [event, ...this.events].slice(0, MAX_EVENTS);
    if (isError(event)) this.errors = [event, ...this.errors].slice(0, MAX_ERRORS);
  }

  /** The pod is about to end because of this. */
  failed(cause: Pick<Failure, 'code' | 'message'>): void {
    this.failure = { ...cause, atMs: Date.now(), pod: this.identity.name };
  }

  report(): PodReport {
    const { identity, totals, shuffleMix, rejections, events, errors, commits, failure } = this;
    const lanes = this.lanes.map((lane) => this.summaryOf(lane));
    return {
      ...identity,
      lanes,
      totals,
      shuffleMix,
      rejections,
      events,
      errors,
      commits,
      ...(failure && { failure }),
    };
  }

  private summaryOf({ recent, heardAtMs }: LaneRecord): LaneSummary {
    const last = recent.at(-1);
    const silentMs = heardAtMs === undefined ? 0 : this.nowMs() - heardAtMs;
    // What a lane did before it fell silent is not what it does now.
    const current = silentMs > RATE_WINDOW_MS ? [] : recent;
    return {
      ...healthOf(last, silentMs, this.settings.stuckAfterMs),
      rates: sumTallies(
        current.map(({ tally }) => tally),
        1000 / Math.max(spanOf(current), 1),
      ),
      generation: last?.generation ?? -1,
      tasks: measureTasks(last, current),
      stateBytes: last?.stateBytes ?? { device: 0, host: 0, disk: 0 },
      gpuBytes: last?.gpuBytes ?? 0,
    };
  }

  private mixIn(tally: Tally): void {
    for (const [stage, { shuffledRows = 0, shuffledOffsets = 0 }] of Object.entries(tally)) {
      if (shuffledOffsets === 0) continue;
      const kept = Math.exp(-shuffledOffsets / MIX_OFFSETS);
      this.shuffleMix[stage] = {
        shuffledRows: kept * amountOf(this.shuffleMix, stage, 'shuffledRows') + shuffledRows,
        shuffledOffsets: kept * amountOf(this.shuffleMix, stage, 'shuffledOffsets') + shuffledOffsets,
      };
    }
  }
}

/** `reports` are consecutive, and end with `last` unless there are none. */
function measureTasks(last: LaneReport | undefined, reports: readonly LaneReport[]): TaskSummary[] {
  const byName = reports.map(({ tasks }) => new Map(tasks.map((task) => [nameOf(task), task])));
  return (last?.tasks ?? []).map(({ records: _records, isPaused: _isPaused, ...task }) => {
    let [records, heldMs, spanMs] = [0, 0, 0];
    for (let at = 1; at < reports.length; at++) {
      const [before, after] = [byName[at - 1].get(nameOf(task)), byName[at].get(nameOf(task))];
      if (!after) continue;
      const added = (after.records ?? 0) - (before?.records ?? 0);
      // A task that was loaded again counts from 0.
      records += added < 0 ? (after.records ?? 0) : added;
      heldMs += after.isPaused ? reports[at].spanMs : totalOf(reports[at].tally, 'ms commit');
      spanMs += reports[at].spanMs;
    }
    return { ...task, rate: spanMs && (1000 * records) / spanMs, backpressure: spanMs && heldMs / spanMs };
  });
}

function spanOf(reports: readonly LaneReport[]): number {
  return sumOf(reports, ({ spanMs }) => spanMs);
}
