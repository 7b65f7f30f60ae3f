import { count, job, json, kafka, t, tumble } from 'gstream-gpu';
import { EMPTY_ARCHIVE, withPods } from '../../../src/monitoring/collecting/archive.js';
import { assembleStatus } from '../../../src/monitoring/judging/assemble-status.js';
import { mapOf } from '../../../src/monitoring/collecting/job-map.js';
import type { PartitionLag } from '../../../src/monitoring/collecting/partition-lags.js';
import { LaneRecorder } from '../../../src/monitoring/collecting/lane-recorder.js';
import { PodLedger } from '../../../src/monitoring/collecting/pod-ledger.js';
import type { KnownPod } from '../../../src/monitoring/collecting/pod-directory.js';
import type { Observations } from '../../../src/monitoring/judging/observations.js';
import type { Activity } from '../../../src/ports/metrics.js';
import type { SourceMetadata } from '../../../src/runtime/cluster/task-metadata.js';
import type { StateMemory } from '../../../src/state/state-memory.js';
import { describeJob } from '../../../src/topology/job.js';
import { planJob } from '../../../src/topology/planner/planner.js';

export const NOW_MS = 1_000_000;
export const STUCK_AFTER_MS = 10_000;
export const [SOURCE, OPERATOR, SHUFFLE] = ['topic bids', 'operator windows', 'gstream.j.0.windows'];

export const plan = planJob(
  describeJob(
    job('j', (env) => {
      env
        .from(kafka('bids', json(t.row({ auction: t.int64, ts: t.timestamp }))), { eventTime: 'ts' })
        .keyBy('auction')
        .window(tumble('1s'))
        .aggregate(() => ({ bids: count() }), { id: 'windows' })
        .to(kafka('out'));
    }),
    new Map(),
  ),
);

/** A pod with one lane, on a clock of its own. */
export class FakePod {
  nowMs = 0;
  readonly lane = new LaneRecorder(() => this.nowMs);
  readonly ledger: PodLedger;

  /** `tasks` are such as `bids/0`. */
  constructor(name: string, tasks: readonly string[] = [], generation = 1) {
    const identity = { id: name, name, backend: 'cpu', adapter: 'CPU', startedAtMs: 0 } as const;
    this.ledger = new PodLedger(
      { ...identity, gpuBudgetBytes: 0, commitIntervalMs: 1000 },
      { lanes: 1, stuckAfterMs: STUCK_AFTER_MS },
      () => this.nowMs,
    );
    this.ledger.started(0);
    this.lane.memory = { bytesIn: () => 0, spilledBytes: { host: 0, disk: 0 } } as unknown as StateMemory;
    const facts = tasks.map((task) => ({ topic: task.split('/')[0], partition: Number(task.split('/')[1]) }));
    this.lane.assigned(generation, 0, () => facts);
  }

  /** Begins an activity, and reports when it has lasted this long. */
  spend(activity: Activity, durationMs: number, stage?: string): this {
    this.lane.begin(activity, stage);
    return this.pass(durationMs);
  }

  pass(durationMs: number): this {
    this.nowMs += durationMs;
    this.ledger.reported(0, this.lane.takeReport());
    return this;
  }

  get state(): string {
    return this.ledger.report().lanes[0].state;
  }

  known(presence: KnownPod['presence'] = 'live'): KnownPod {
    return {
      report: this.ledger.report(),
      presence,
      heardAtMs: NOW_MS,
      reportedAtMs: NOW_MS,
      isAsked: false,
      waitedMs: {},
    };
  }
}

export function sourceLag(
  partition: number,
  offsets = 0,
  waitedMs = 0,
  source: Partial<SourceMetadata> = {},
): PartitionLag {
  const metadata = { watermarkMs: NOW_MS, isIdle: false, hasBacklog: false, isLoading: false, ...source };
  const place = { topic: 'bids', partition, stage: plan.sources[0], seenAtMs: NOW_MS };
  return { ...place, offsets, waitedMs, source: metadata as SourceMetadata };
}

export function shuffleLag(partition: number, offsets: number, waitedMs = 0): PartitionLag {
  return {
    ...sourceLag(partition, offsets, waitedMs),
    topic: SHUFFLE,
    stage: plan.keyed[0],
    source: undefined,
  };
}

export function statusOf(
  pods: readonly KnownPod[],
  lags: readonly PartitionLag[] | undefined,
  rest: Partial<Observations> = {},
) {
  const usual = { job: 'j', nowMs: NOW_MS, map: mapOf(plan), lagFailure: null, history: [], warning: null };
  return assembleStatus({
    ...usual,
    pods,
    lags,
    ...rest,
    archive: withPods(rest.archive ?? EMPTY_ARCHIVE, pods),
  });
}
