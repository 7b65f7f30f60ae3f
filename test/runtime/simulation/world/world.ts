import { tmpdir } from 'node:os';
import { hasCode } from '../../../../src/data/errors.js';
import { Counters } from '../../../../src/monitoring/counters.js';
import { isTransient, persist, type Services } from '../../../../src/runtime/cluster/services.js';
import type { Engine } from '../../../../src/runtime/dataflow/engine.js';
import type { Sizes } from '../../../../src/runtime/dataflow/sizes.js';
import { runLane } from '../../../../src/runtime/lane/run-lane.js';
import { DEFAULT_LANE_SETTINGS, type LaneSettings } from '../../../../src/runtime/lane/settings.js';
import { prepareJob, type StartOptions } from '../../../../src/runtime/operations/prepare-job.js';
import { StateMemory } from '../../../../src/state/state-memory.js';
import { describeJob, Job } from '../../../../src/topology/job.js';
import { destinationsOf, topicsOf, type Plan } from '../../../../src/topology/plan.js';
import { planJob } from '../../../../src/topology/planner/planner.js';
import { Broker } from './broker.js';
import { Device } from './device.js';
import { Host, type Mishap, type Network } from './host.js';
import { SimulatedLog } from './log.js';
import { Random } from './random.js';
import { Redis } from './redis.js';
import { Timeline } from './timeline.js';

export const INPUT = 'events';

/** The defaults, with time shrunk so that a short run sees checkpoints settle and sessions end. */
export const SETTINGS: LaneSettings = {
  ...DEFAULT_LANE_SETTINGS,
  commitIntervalMs: 400,
  sessionTimeoutMs: 2000,
  transactionTimeoutMs: 2000,
  settleMs: 2000,
};

const SIZES: Sizes = {
  batchBytes: 1024,
  batchRows: 16,
  rowsPerFiring: 16,
  blockBytes: 512,
  transactionBytes: 8192,
  minDeviceFetchBytes: 2 ** 18,
  minGpuSinkRows: 1024,
};

export interface WorldOptions {
  readonly job: Job | Plan;
  readonly seed?: number;
  readonly partitions?: number;
  readonly start?: Partial<StartOptions>;
  readonly settings?: Partial<LaneSettings>;
  readonly sizes?: Partial<Sizes>;
  readonly deviceBytes?: number;
  /** Beyond this, state goes to real files: set `time.awaitsFiles`. */
  readonly hostBytes?: number;
}

/** A process that runs GStream's code. */
export interface Pod {
  readonly host: Host;
  readonly device: Device;
  readonly engine: Engine & { readonly metrics: Counters };
  readonly services: Services & { readonly log: SimulatedLog };
  readonly stop: AbortController;
  /** The names of the calls that it has made, in order. */
  readonly calls: string[];
  hasEnded: boolean;
}

type Trap = (pod: Pod) => Mishap | void;

export function planOf(job: Job | Plan): Plan {
  return job instanceof Job ? planJob(describeJob(job, new Map())) : job;
}

/** A cluster in virtual time: Kafka, Redis, and pods that run the real runtime. */
export class World implements Network {
  readonly time = new Timeline();
  readonly random: Random;
  readonly reached = new Set<string>();
  readonly broker = new Broker(this, (branch) => this.reached.add(branch));
  readonly redis = new Redis(this.time);
  readonly pods: Pod[] = [];
  /** What stopped a pod for good. */
  readonly failures: Error[] = [];
  /** Every call and log line. */
  readonly trace: string[] = [];
  readonly plan: Plan;
  private readonly traps: { readonly call: string; readonly pod?: Pod; readonly spring: Trap }[] = [];
  private nonces = 0;

  constructor(private readonly options: WorldOptions) {
    this.random = new Random(options.seed ?? 1);
    this.plan = planOf(options.job);
    this.broker.growTopic(INPUT, options.partitions ?? 2);
    for (const topic of topicsOf(destinationsOf(this.plan))) this.broker.growTopic(topic, 2);
  }

  get running(): Pod[] {
    return this.pods.filter(({ host, hasEnded }) => !host.isDead && !hasEnded);
  }

  /** Springs once, at the next such call of the pod, or of any. */
  trap(call: string, spring: Trap, pod?: Pod): void {
    this.traps.push({ call, spring, pod });
  }

  clearTraps(): void {
    this.traps.length = 0;
  }

  intercept(host: Host, call: string): Mishap | undefined {
    const pod = this.pods.find((one) => one.host === host) as Pod;
    pod.calls.push(call);
    this.trace.push(`${this.time.nowMs} ${host.name} ${call}`);
    const at = this.traps.findIndex((trap) => trap.call === call && (trap.pod ?? pod) === pod);
    return at < 0 ? undefined : (this.traps.splice(at, 1)[0].spring(pod) ?? undefined);
  }

  /** As `gstream run` does with one lane. A lane that loses its device is replaced under the same id. */
  startLane(overrides: Partial<WorldOptions> = {}, laneId = `lane-${this.pods.length}`): Pod {
    const { start, settings, job } = { ...this.options, ...overrides };
    const options = { maxParallelism: 2, startFrom: 'earliest' as const, savepointPath: undefined, ...start };
    return this.spawn(async ({ engine, services, stop: { signal } }) => {
      try {
        await persist(services, signal, () => prepareJob(services, engine.plan, options, signal));
        await runLane({ engine, services, settings: { ...SETTINGS, ...settings } }, laneId, signal);
      } catch (error) {
        if (!hasCode(error, 'DEVICE_LOST') && !(signal.aborted && isTransient(error))) throw error;
        if (!signal.aborted) this.startLane(overrides, laneId);
      }
    }, job);
  }

  spawn(main: (pod: Pod) => Promise<void>, job = this.options.job): Pod {
    const host = new Host(`pod-${this.pods.length}`, this);
    const device = new Device(host, this.random);
    const note = (fields: object, message: string): void =>
      void this.trace.push(`${this.time.nowMs} ${host.name} ${message} ${JSON.stringify(fields)}`);
    const pod: Pod = {
      host,
      device,
      engine: {
        plan: job === this.options.job ? this.plan : planOf(job),
        memory: this.memoryOn(device),
        sizes: { ...SIZES, ...this.options.sizes },
        metrics: new Counters(),
      },
      services: {
        log: new SimulatedLog(this.broker, host),
        store: this.redis.client(host),
        clock: host,
        logger: { debug: note, info: note, warn: note, error: note },
        newNonce: () => `n${this.nonces++}`,
      },
      stop: new AbortController(),
      calls: [],
      hasEnded: false,
    };
    this.pods.push(pod);
    void main(pod)
      .catch((error: unknown) => this.failures.push(error as Error))
      .finally(() => (pod.hasEnded = true));
    return pod;
  }

  /** Rejects if a pod fails. */
  async pass(durationMs: number): Promise<void> {
    await this.time.pass(durationMs);
    if (this.failures.length > 0) throw this.failures[0];
  }

  async until(what: string, condition: () => boolean, limitMs = 120_000): Promise<void> {
    for (let waitedMs = 0; !condition(); waitedMs += 250) {
      if (waitedMs > limitMs) throw new Error(`Stalled while waiting until ${what}.`);
      await this.pass(250);
    }
  }

  async stopAll(): Promise<void> {
    await this.until('all pods have stopped', () => {
      for (const { host, stop } of this.running) host.wake(() => stop.abort());
      return this.running.length === 0;
    });
    // A commit is answered before its markers are written.
    await this.pass(500);
  }

  logged(pattern: RegExp): string[] {
    return this.trace.filter((line) => pattern.test(line));
  }

  private memoryOn(device: Device): StateMemory {
    const { deviceBytes = 2 ** 20, hostBytes = Infinity } = this.options;
    const memory = new StateMemory(device, { deviceBytes, hostBytes, spillDirectory: tmpdir() });
    const spill = memory.spill.bind(memory);
    memory.spill = () => {
      if (memory.bytesIn('device') > deviceBytes / 2) this.reached.add('spill to host');
      return spill();
    };
    return memory;
  }
}
