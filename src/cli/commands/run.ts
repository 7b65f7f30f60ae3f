import { createRequire } from 'node:module';
import { hostname } from 'node:os';
import type { HashedFiles } from '../../connectors/file/file-identity.js';
import type { ChosenBackend } from '../../gpu/open-backend.js';
import { PodMonitor } from '../../monitoring/pod-monitor.js';
import { withProgress } from '../../monitoring/progress.js';
import { isTransient, persist } from '../../runtime/cluster/services.js';
import { checkTablesThatAnswer } from '../../runtime/databases/check-tables.js';
import { prepareStagingTopics } from '../../runtime/databases/staging-topics.js';
import { prepareJob } from '../../runtime/operations/prepare-job.js';
import { checkInternalTopics } from '../../runtime/operations/requirements.js';
import { warningOfLowMemory } from '../../runtime/out-of-memory.js';
import { runScratch } from '../../runtime/scratch/run-scratch.js';
import { superviseLanes } from '../../runtime/supervisor.js';
import { digestOf } from '../../topology/plan-digest.js';
import { isBounded, isDurable, needsAdapter, readsKafka } from '../../topology/plan.js';
import { databaseAccessOf } from '../database-options.js';
import { switchFlag } from '../flags.js';
import { jobCommand, requireKafka, type Invocation } from '../job-command.js';
import type { LaneRequest } from '../lane-process.js';
import { clusterOptions } from '../cluster-options.js';
import { httpSettingsOf, monitorOptions, type MonitorOptions } from '../monitor-options.js';
import { laneOptions, memoryOptions, startOptions, startOptionsOf, type RunOptions } from '../options.js';
import { registriesOf } from '../registry-options.js';
import { chooseRequiredBackend } from '../require-gpu.js';
import { newNonce } from '../resources.js';
import { scratchKafkaOf } from '../scratch-kafka.js';

type Run = Invocation<RunOptions & MonitorOptions>;

export const runCommand = jobCommand<RunOptions & MonitorOptions>(
  'run',
  [
    switchFlag('scratch', 'run in one process and store nothing: no Redis, no internal topics, no group'),
    ...clusterOptions(),
    ...laneOptions(),
    ...startOptions(),
    ...memoryOptions(),
    ...monitorOptions(),
  ],
  async (invocation) => {
    const { plan, options, resources } = invocation;
    const chosen = await chooseRequiredBackend(options, needsAdapter(plan));
    resources.logger.info({ backend: chosen.kind }, `running ${plan.name} on ${chosen.description}`);
    const run = { ...invocation, options: { ...options, backend: chosen.kind } };
    await (isDurable(plan)
      ? runMonitored(run, chosen)
      : warningOfLowMemory(resources.logger, () => runInProcess(run)));
  },
).description('run a job; start more processes of a Kafka job to add capacity');

async function runMonitored(run: Run, { kind, description, isHardware }: ChosenBackend): Promise<void> {
  const { plan, options, resources, stop } = run;
  const { version } = createRequire(import.meta.url)('../../../package.json') as { version: string };
  const podId = newNonce();
  const monitor = new PodMonitor(plan, {
    identity: {
      id: podId,
      name: options.podName || `${hostname()}-${process.pid}`,
      plan: digestOf(plan),
      backend: kind,
      adapter: description,
      startedAtMs: Date.now(),
      gpuBudgetBytes: kind === 'gpu' ? options.gpuMemory : 0,
      commitIntervalMs: options.commitInterval,
    },
    lanes: options.lanes,
    stuckAfterMs: options.stuckAfter,
    version,
    isHardware: isHardware ?? false,
    logger: resources.logger,
    stop,
  });
  const http = httpSettingsOf(options);
  // Before Kafka is asked, so that the probes answer however long that takes.
  if (http) await monitor.listen(http);
  try {
    await runOnKafka(run, podId, monitor);
  } catch (error) {
    monitor.failed(error);
    throw error;
  } finally {
    await monitor.close();
  }
}

async function runOnKafka(
  { jobPath, plan, options, resources, stop }: Run,
  podId: string,
  monitor: PodMonitor,
): Promise<void> {
  const hashedFiles: HashedFiles = new Map();
  const services = { ...(await resources.services(options, plan.keyed.length > 0)), hashedFiles };
  try {
    await checkInternalTopics(services, plan, stop);
    await checkTablesThatAnswer(plan, databaseAccessOf(options));
    await prepareJob(services, plan, startOptionsOf(options), stop);
    await persist(services, stop, () => prepareStagingTopics(services, plan));
  } catch (error) {
    if (!stop.aborted || !isTransient(error)) throw error;
  }
  if (services.store) await resources.release(services.store);
  monitor.observe(services.log, registriesOf(options));
  const requests = Array.from({ length: options.lanes }, (_, lane): LaneRequest => ({
    jobPath,
    options,
    podId,
    lane,
    hashedFiles: [...hashedFiles],
  }));
  await superviseLanes({
    entry: new URL('../lane-process.js', import.meta.url),
    requests,
    logger: resources.logger,
    stop,
    listener: monitor.ledger,
  });
}

async function runInProcess({ plan, options, resources, stop }: Run): Promise<void> {
  if (options.fromSavepoint !== undefined) requireKafka(plan, '--from-savepoint');
  const { logger } = resources;
  if (readsKafka(plan))
    logger.info({}, 'This run stores nothing, so the next one will read the same records again.');
  const kafka = await scratchKafkaOf(plan, resources, options);
  const engine = await resources.engine(plan, options.backend, options);
  await withProgress(engine.metrics, logger, () => runScratch(engine, { kafka, logger }, stop));
  if (!stop.aborted || !isBounded(plan)) return;
  logger.warn({}, 'Interrupted before the end of the input: the windows still open were not written.');
  process.exitCode = 130;
}
