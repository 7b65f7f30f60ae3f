import type { FileIdentity } from '../connectors/file/file-identity.js';
import { OutputClosedError } from '../connectors/file/line-writer.js';
import { GStreamError } from '../data/errors.js';
import { LaneRecorder } from '../monitoring/collecting/lane-recorder.js';
import { withProgress } from '../monitoring/progress.js';
import { isTransient, persist } from '../runtime/cluster/services.js';
import { KernelLoss } from '../runtime/lane/kernel-loss.js';
import { noticingFaults } from '../runtime/lane/noticing-faults.js';
import { runLane } from '../runtime/lane/run-lane.js';
import { DEFAULT_LANE_SETTINGS } from '../runtime/lane/settings.js';
import { explainFailedAllocation } from '../runtime/out-of-memory.js';
import { LANE_LOG_FD, type LaneFailure, type LaneMessage, type PodMessage } from '../runtime/supervisor.js';
import { systemClock } from '../runtime/system-clock.js';
import { startReporting } from './lane-reporting.js';
import { createLogger } from './logger.js';
import type { MonitorOptions } from './monitor-options.js';
import type { RunOptions } from './options.js';
import { checkHardware } from './require-gpu.js';
import { Resources } from './resources.js';

export interface LaneRequest {
  readonly jobPath: string;
  readonly options: RunOptions & MonitorOptions;
  readonly podId: string;
  readonly lane: number;
  readonly hashedFiles: readonly [string, FileIdentity][];
}

async function serve(request: LaneRequest, stop: AbortSignal): Promise<void> {
  const { jobPath, options, podId, lane } = request;
  const logger = createLogger(options, LANE_LOG_FD).child({ lane });
  const resources = new Resources(logger);
  const settings = {
    ...DEFAULT_LANE_SETTINGS,
    commitIntervalMs: options.commitInterval,
    sessionTimeoutMs: options.sessionTimeout,
    transactionTimeoutMs: options.transactionTimeout,
    settleMs: options.settleTime,
    skipLostRecords: options.skipLostRecords,
    keepOffsets: options.keepOffsets,
  };
  const metrics = new LaneRecorder();
  const stopReporting = startReporting(metrics, logger);
  // The pod has already reached Kafka and Redis. So a failure now is an outage, which the lane waits out.
  const reach = <T>(connect: () => Promise<T>): Promise<T> =>
    persist({ clock: systemClock, logger }, stop, () => noticingFaults(metrics, connect()));
  try {
    const plan = await resources.loadPlan(jobPath, options.param);
    const engine = { ...(await resources.engine(plan, options.backend, options, options.lanes)), metrics };
    if (options.requireGpu) checkHardware(engine.memory.backend);
    metrics.memory = engine.memory;
    const kafka = await reach(() => resources.services(options, false));
    const store = plan.keyed.length > 0 ? await reach(() => resources.store(options)) : undefined;
    const services = { ...kafka, store, hashedFiles: new Map(request.hashedFiles) };
    const context = { engine, services, settings, awaitStart };
    await withProgress(engine.metrics, logger, () => runLane(context, `${podId}-${lane}`, stop));
  } catch (thrown) {
    const error = explainFailedAllocation(thrown);
    // The lane was stopped while it waited for Kafka or Redis.
    if (isTransient(error) && stop.aborted) return;
    process.exitCode = 1;
    if (error instanceof GStreamError) await report(error);
    else logger.error({ err: error }, 'A lane failed unexpectedly. Please report this as a bug.');
  } finally {
    await stopReporting();
    await resources.close();
  }
}

function awaitStart(): Promise<void> {
  return new Promise((resolve) => {
    process.on('message', ({ start }: PodMessage) => start && resolve());
    process.send?.({ laneReady: true } satisfies LaneMessage, undefined, undefined, () => undefined);
  });
}

function report(error: GStreamError): Promise<unknown> {
  const { code, message } = error;
  const laneFailure: LaneFailure = {
    code,
    message,
    isOutputClosed: error instanceof OutputClosedError,
    site: error instanceof KernelLoss ? error.site : undefined,
  };
  return new Promise((resolve) =>
    process.send?.({ laneFailure } satisfies LaneMessage, undefined, undefined, resolve),
  );
}

// A lane must not outlive its pod. `process.exit` can abort inside the GPU driver.
const die = (): void => void process.kill(process.pid, 'SIGKILL');
const stop = new AbortController();
const askToStop = (): void => stop.abort();
process.on('disconnect', die).on('SIGINT', askToStop).on('SIGTERM', askToStop);
process.once('message', (request: LaneRequest) => {
  process.on('message', (message: PodMessage) => message.stop && askToStop());
  void serve(request, stop.signal).finally(() => process.off('disconnect', die).disconnect());
});
