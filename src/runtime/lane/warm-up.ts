import { GStreamError, type ErrorCode } from '../../data/errors.js';
import { sliceValues } from '../../data/records.js';
import { GpuBackend } from '../../gpu/backend.js';
import { KeyedOperator, type Progress } from '../../operators/core/keyed-operator.js';
import type { Fetch, FetchedPartition } from '../../ports/log.js';
import { isTopic } from '../../topology/locations.js';
import { consumersOf, needsAdapter, stagesOf, type Plan, type SourceStage } from '../../topology/plan.js';
import { BoundedRun } from '../bounded-run.js';
import { Roster, type Member } from '../cluster/roster.js';
import type { SourceChunk } from '../dataflow/origins.js';
import { fetchDeviceOf } from './fetcher.js';
import { compileSinks } from '../dataflow/sink/compile-sinks.js';
import { SourceTask } from './source-task.js';
import type { LaneContext } from './task.js';

const PARTITIONS_PER_SOURCE = 8;
/** Enough rows that a scan needs several workgroups, and so compiles the kernel for that too. */
const RECORDS_PER_SOURCE = 4096;
const SAMPLE_FETCH = { maxWaitMs: 0, minBytes: 1, maxBytesPerPartition: 2 ** 20 };
const MAX_FIRINGS = 2;
const DEVICE_FAULTS: readonly ErrorCode[] = ['DEVICE_LOST', 'GPU_FAILED'];

/** Cuts a firing short, as even a few rows can have very many results. */
class BriefOperator extends KeyedOperator {
  private firings = 0;

  override isBehind(progress: Progress): boolean {
    return super.isBehind(progress) && this.firings++ < MAX_FIRINGS;
  }
}

/**
 * Takes a few of the latest records through the whole job and throws the results away, so that its kernels are
 * compiled before the lane has tasks to keep waiting. It stores, sends and counts nothing, but registers the sinks'
 * schemas, as the lane would next.
 */
export async function warmUp(context: LaneContext, stop: AbortSignal): Promise<void> {
  const { engine, services, incarnation } = context;
  const { backend } = engine.memory;
  if (!(backend instanceof GpuBackend) || runsUsersCode(engine.plan)) return;
  const run = new BoundedRun(
    { ...engine, plan: { ...engine.plan, badRecords: { kind: 'skip' } }, metrics: { add: () => undefined } },
    {
      clock: services.clock,
      blocksPerShuffle: incarnation.record.shufflePartitions,
      deliver: () => Promise.resolve(),
      createOperator: (plan, start) => new BriefOperator(plan, start),
    },
  );
  const { sources } = engine.plan;
  // Each may wait for a slow server, or compile for seconds.
  const steps = [
    () => run.open(),
    ...sources
      .filter(({ spec }) => isTopic(spec.location))
      .map((source) => () => feed(context, run, source, stop)),
    ...sources.map((source) => () => run.end(source)),
    () => compileSinks(backend, engine.plan, services.log.framer),
  ];
  try {
    for (const step of steps) if (!stop.aborted) await step();
  } catch (error) {
    if (!(error instanceof GStreamError) || DEVICE_FAULTS.includes(error.code)) throw error;
    // If it concerns the job, the work itself will meet it and report it.
    services.logger.debug({ code: error.code }, 'The rest of the kernels will be compiled when first used.');
  } finally {
    await run.release();
  }
}

/** A user's code may have side effects, or hang the device at a time when no record could be blamed. */
function runsUsersCode(plan: Plan): boolean {
  const hasHostStep = consumersOf(stagesOf(plan), 'host').length > 0 || plan.code !== undefined;
  return hasHostStep || needsAdapter(plan) || plan.keyed.some(({ operator }) => operator.isOnHost);
}

async function feed(
  context: LaneContext,
  run: BoundedRun,
  source: SourceStage,
  stop: AbortSignal,
): Promise<void> {
  const roster = Roster.of(context, source);
  const members = roster.members.slice(0, PARTITIONS_PER_SOURCE);
  const share = Math.ceil(RECORDS_PER_SOURCE / members.length);
  const chunkOf = (fetched: FetchedPartition): SourceChunk => {
    const task = new SourceTask(context, source, roster, roster.find(fetched) as Member, undefined);
    const count = Math.min(fetched.records.count, share);
    return { ...task.accept(fetched, 0), values: sliceValues(fetched.records, 0, count), keys: undefined };
  };
  const fetch = await fetchLatest(context, members, share);
  try {
    if (stop.aborted) return;
    for (const { records } of fetch.partitions) await run.prepare(source, records);
    await run.process(source, fetch.partitions.map(chunkOf));
    // A second batch, to be folded with the first.
    await run.process(source, fetch.partitions.slice(0, 1).map(chunkOf));
  } finally {
    fetch.release();
  }
}

async function fetchLatest(
  { engine, services: { log } }: LaneContext,
  members: readonly Member[],
  count: number,
): Promise<Fetch> {
  const ranges = await log.offsetRanges(members);
  const positions = members.map(({ topic, partition }, index) => {
    const { start, stable } = ranges[index];
    return { topic, partition, offset: Math.max(start, stable - count) };
  });
  const device = fetchDeviceOf(engine, members);
  // However few the records are, so that the kernels that read them are compiled too.
  return log.fetch(positions, { ...SAMPLE_FETCH, device: { ...device, minBytes: 0 } });
}
