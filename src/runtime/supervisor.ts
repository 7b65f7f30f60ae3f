import { fork } from 'node:child_process';
import { Console } from 'node:console';
import { availableParallelism } from 'node:os';
import { createInterface } from 'node:readline';
import type { Readable } from 'node:stream';
import { GStreamError, messageOf, type ErrorCode } from '../data/errors.js';
import type { Logger } from '../ports/logger.js';
import type { KernelSite } from './lane/kernel-loss.js';
import { explainAbort, KernelKillWatch } from './out-of-memory.js';
import { StartBarrier } from './start-barrier.js';
import { systemClock } from './system-clock.js';

/** What a lane's process sends before it exits for a reason that it can explain. */
export interface LaneFailure {
  readonly code: ErrorCode;
  readonly message: string;
  /** The reader of the job's output has had enough, which ends the pod but is no error. */
  readonly isOutputClosed?: boolean;
  /** Where a user's kernel was running when the device was lost. */
  readonly site?: KernelSite;
}

export interface LaneMessage {
  readonly laneFailure?: LaneFailure;
  readonly laneReport?: unknown;
  /** The lane is ready, and waits to be told to start. */
  readonly laneReady?: boolean;
}

/** What a lane's process is told after its request. */
export interface PodMessage {
  readonly start?: boolean;
  readonly stop?: boolean;
}

/** Hears what becomes of each lane's process. */
export interface LaneListener {
  started(lane: number): void;
  reported(lane: number, report: unknown): void;
  crashed(lane: number, cause: string): void;
}

export interface Supervision {
  /** The module that each lane's process runs. Its first message is its request; the rest are `PodMessage`s. */
  readonly entry: URL;
  readonly requests: readonly object[];
  readonly logger: Logger;
  readonly stop: AbortSignal;
  readonly listener: LaneListener;
}

/** A lane's stderr passes through the pod, which looks there for why it aborted. Its log goes straight to the pod's stderr. */
export const LANE_LOG_FD = 4;

/** Within Kubernetes' default grace period. */
const STOP_GRACE_MS = 25_000;
const RESTART_PAUSE_MS = 1000;
const HEALTHY_AFTER_MS = 60_000;
const MAX_QUICK_CRASHES = 5;
const MAX_LOSSES_AT_ONE_SITE = 3;
const LAST_WORDS_MS = 1000;
const MENDED_BY_RESTART: readonly ErrorCode[] = ['DEVICE_LOST', 'OUT_OF_MEMORY'];

/** Keeps a process running for each lane until `stop`. A failure that a restart cannot mend stops them all. */
export async function superviseLanes(supervision: Supervision): Promise<void> {
  const failed = new AbortController();
  const stopAll = (): void => failed.abort();
  supervision.stop.addEventListener('abort', stopAll);
  if (supervision.stop.aborted) stopAll();
  const losses = new Map<string, number>();
  const startBarrier = new StartBarrier(supervision.requests.length, systemClock);
  const lanes = supervision.requests.map((_, lane) =>
    keepAlive({ ...supervision, stop: failed.signal }, lane, losses, startBarrier).finally(stopAll),
  );
  const first = Promise.all(lanes);
  await Promise.allSettled([first, ...lanes]);
  await first;
}

async function keepAlive(
  supervision: Supervision,
  lane: number,
  losses: Map<string, number>,
  startBarrier: StartBarrier,
): Promise<void> {
  const { logger, stop } = supervision;
  for (let quickCrashes = 0; !stop.aborted;) {
    const startedAtMs = systemClock.nowMs();
    const { failure, ending } = await runProcess(supervision, lane, startBarrier);
    startBarrier.reach(lane);
    if (failure?.isOutputClosed) return;
    if (failure && !MENDED_BY_RESTART.includes(failure.code))
      throw new GStreamError(failure.code, failure.message);
    const cause = failure?.message ?? `Its process ended with ${ending}.`;
    if (stop.aborted) {
      if (ending !== 'status 0')
        logger.warn(
          { lane },
          `A lane stopped without a last commit, so its last work will be done again. ${cause}`,
        );
      return;
    }
    if (failure?.site) countLoss(losses, failure.site);
    quickCrashes = systemClock.nowMs() - startedAtMs < HEALTHY_AFTER_MS ? quickCrashes + 1 : 1;
    if (quickCrashes >= MAX_QUICK_CRASHES) {
      throw new GStreamError(
        failure?.code ?? 'LANE_CRASHED',
        `Lane ${lane} has failed ${quickCrashes} times in a row. ${cause}`,
      );
    }
    supervision.listener.crashed(lane, cause);
    logger.warn({ lane, code: failure?.code }, `Restarting a lane. ${cause}`);
    await systemClock.sleep(RESTART_PAUSE_MS, stop);
  }
}

/** Counts losses of the device by kernel and input position, however far apart in time and in whichever lane. */
function countLoss(losses: Map<string, number>, { kernel, at }: KernelSite): void {
  const key = JSON.stringify([kernel, at]);
  const count = (losses.get(key) ?? 0) + 1;
  losses.set(key, count);
  if (count < MAX_LOSSES_AT_ONE_SITE) return;
  throw new GStreamError(
    'DEVICE_LOST',
    `The kernel "${kernel}" has lost the GPU ${count} times at ${at}. Look in it for a loop that does not end, or that takes seconds.`,
  );
}

/** V8 counts buffers against a limit that follows the small heap, so each mapping would set off a full collection. */
const HEAP_HEADROOM = ['--initial-old-space-size=128', '--heap-growing-percent=400'];
/** For lanes that fill the cores, where the collector's helper threads would only take turns with them. */
const NO_GC_THREADS = '--single-threaded-gc';

/** With huge pages, a lane's large buffers cost a quarter as much to touch first. The user's own tunables win. */
export function laneEnvironment(own: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const tunables = ['glibc.malloc.hugetlb=1', own.GLIBC_TUNABLES].filter(Boolean);
  return { ...own, GLIBC_TUNABLES: tunables.join(':') };
}

function runProcess(
  { entry, requests, stop, listener, logger }: Supervision,
  lane: number,
  startBarrier: StartBarrier,
): Promise<{ failure?: LaneFailure; ending: string }> {
  // The request goes over the channel, not the command line, since it may hold passwords.
  const child = fork(entry, {
    stdio: ['ignore', 'inherit', 'pipe', 'ipc', 2],
    serialization: 'advanced',
    env: laneEnvironment(process.env),
    execArgv: [
      ...HEAP_HEADROOM,
      ...(requests.length >= availableParallelism() ? [NO_GC_THREADS] : []),
      ...process.execArgv,
    ],
  });
  // A process that is gone before a message arrives is reported by its exit.
  const send = (message: object): void => void child.send(message, () => undefined);
  let failure: LaneFailure | undefined;
  let aborted: LaneFailure | undefined;
  const kernelKills = new KernelKillWatch();
  const stderr = child.stderr as Readable;
  // Unlike a plain write, a console does not throw if the reader has gone.
  const relay = new Console(process.stderr);
  createInterface(stderr).on('line', (line) => {
    relay.log('%s', line);
    aborted ??= explainAbort(line);
  });
  // A process that the job has started may hold the pipe open.
  child.on('exit', () => setTimeout(() => stderr.destroy(), LAST_WORDS_MS).unref());
  let killTimer: NodeJS.Timeout | undefined;
  const askToStop = (): void => {
    send({ stop: true } satisfies PodMessage);
    killTimer = setTimeout(() => child.kill('SIGKILL'), STOP_GRACE_MS);
  };
  send(requests[lane]);
  stop.addEventListener('abort', askToStop);
  listener.started(lane);
  child.on('message', (message: LaneMessage | null) => {
    // A job's own code may send other messages, as some libraries do to say that they are ready.
    failure = message?.laneFailure ?? failure;
    if (message?.laneReady) {
      startBarrier.reach(lane);
      void startBarrier.opened.then(() => send({ start: true } satisfies PodMessage));
    }
    try {
      if (message?.laneReport) listener.reported(lane, message.laneReport);
    } catch (error) {
      logger.warn({ lane }, `A lane's report was lost. ${messageOf(error)} The job itself is not affected.`);
    }
  });
  return new Promise((resolve, reject) => {
    child.on('error', reject);
    child.on('close', (status, signal) => {
      stop.removeEventListener('abort', askToStop);
      clearTimeout(killTimer);
      const killed = kernelKills.end(signal);
      if (status !== 0) failure ??= aborted ?? killed;
      resolve({ failure, ending: signal ? `signal ${signal}` : `status ${status}` });
    });
  });
}
