import { END_OF_TIME } from '../../data/time.js';
import { nameOf } from '../../runtime/cluster/topics.js';
import { isFileTopic } from '../../topology/file-topics.js';
import { nameOfStage } from '../../topology/plan.js';
import type { MapNode } from '../collecting/job-map.js';
import type { PartitionLag } from '../collecting/partition-lags.js';
import type { TaskSummary } from '../collecting/reports.js';
import type { KnownPod } from '../collecting/pod-directory.js';
import type { JobNode, Lag, NodeTotals, PartitionStatus } from '../status.js';
import { amountOf, sumOf, sumTallies, timesOf, totalOf, type Tally } from '../collecting/tally.js';
import type { Observations } from './observations.js';

/** Clocks differ a little. A watermark that is further ahead than this makes records of the present late. */
const CLOCK_SKEW_MS = 10_000;

/** In the order of `lags`. */
export function placePartitions(
  lags: readonly PartitionLag[],
  live: readonly KnownPod[],
  nowMs: number,
): PartitionStatus[] {
  const claims = live.flatMap(({ report }) =>
    report.lanes.flatMap(({ tasks, generation }, lane) =>
      tasks.map((task) => ({ task, generation, lane, pod: report.name })),
    ),
  );
  // A lane that has just died, or has stalled, still claims what a later generation has given away.
  claims.sort((a, b) => a.generation - b.generation);
  const owners = new Map(claims.map((claim) => [nameOf(claim.task), claim]));
  return lags.map((lag) => {
    const { topic, partition, source } = lag;
    const owner = owners.get(nameOf(lag));
    const watermarkMs = source?.watermarkMs ?? owner?.task.watermarkMs ?? END_OF_TIME;
    const hasWatermark = isTime(watermarkMs);
    return {
      ...{
        stage: nameOfStage(lag.stage),
        topic: isFileTopic(topic) ? nameOfStage(lag.stage) : topic,
        partition,
      },
      pod: owner?.pod ?? null,
      lane: owner?.lane ?? null,
      lagOffsets: lag.offsets,
      watermarkMs: hasWatermark ? watermarkMs : null,
      watermarkDelayMs: hasWatermark ? (source ? lag.seenAtMs : nowMs) - watermarkMs : null,
      aheadMs: aheadMsOf(lag),
      stateBytes: owner?.task.stateBytes ?? null,
      rate: owner?.task.rate ?? null,
      backpressure: owner?.task.backpressure ?? null,
      note: noteOn(lag, owner?.task),
      parts: owner?.task.parts ?? undefined,
    };
  });
}

function isTime(watermarkMs: number): boolean {
  return Math.abs(watermarkMs) < END_OF_TIME / 4;
}

/** Goes by the partition's own records. An idle partition only follows one that is ahead, and is not to blame. */
function aheadMsOf({ source, stage, seenAtMs }: PartitionLag): number | null {
  if (!source || source.files || stage.kind !== 'source' || stage.spec.time?.kind !== 'event') return null;
  const ownMs = source.ownWatermarkMs ?? source.watermarkMs;
  return isTime(ownMs) && ownMs - seenAtMs > CLOCK_SKEW_MS ? ownMs - seenAtMs : null;
}

function noteOn({ topic, source }: PartitionLag, task: TaskSummary | undefined): PartitionStatus['note'] {
  if (task?.isRebuilding) return 'rebuilding';
  if (isFileTopic(topic)) return source?.files?.isRead ? 'ended' : 'reading';
  if (source?.isLoading) return 'loading';
  return source?.isIdle ? 'idle' : null;
}

export function measureNode(
  node: MapNode,
  seen: Observations,
  { rates, totals }: { readonly rates: Tally; readonly totals: Tally },
  partitions: readonly PartitionStatus[],
): JobNode {
  const own = partitions.filter(({ stage }) => stage === node.id);
  const delaysMs = own.flatMap(({ watermarkDelayMs }) => watermarkDelayMs ?? []);
  const hasWatermark = own.length > 0 && delaysMs.length === own.length;
  const times = timesOf(rates);
  const ownMs = sumOf(times, ({ stage, ms }) => (stage === node.id ? ms : 0));
  const pressures = own.flatMap(({ backpressure }) => backpressure ?? []);
  return {
    ...node,
    rate:
      node.kind === 'sink'
        ? totalOf(rates, `to ${node.id}`)
        : amountOf(rates, node.id, node.kind === 'source' ? 'recordsIn' : 'shuffledRows'),
    busy: ownMs && ownMs / sumOf(times, ({ ms }) => ms),
    backpressure: pressures.length > 0 ? Math.max(...pressures) : null,
    lag: node.kind === 'sink' ? null : lagOf(node, seen),
    watermarkMs: hasWatermark ? Math.min(...own.flatMap(({ watermarkMs }) => watermarkMs ?? [])) : null,
    watermarkDelayMs: hasWatermark ? Math.max(...delaysMs) : null,
    stateBytes: sumOf(own, ({ stateBytes }) => stateBytes ?? 0),
    totals: totalsOf(node, seen, totals),
  };
}

function totalsOf({ id, kind }: MapNode, { map }: Observations, totals: Tally): NodeTotals {
  return {
    recordsIn: kind === 'source' ? amountOf(totals, id, 'recordsIn') : totalOf(totals, `to ${id}`),
    recordsOut: sumOf(map.edges, ({ from, to }) => (from === id ? amountOf(totals, id, `to ${to}`) : 0)),
    lateRecords: amountOf(totals, id, 'lateRecords'),
    badRecords: amountOf(totals, id, 'badRecords'),
  };
}

function lagOf({ id, kind }: MapNode, { lags, pods }: Observations): Lag | null {
  if (!lags) return null;
  const own = lags.filter(({ stage }) => nameOfStage(stage) === id);
  const offsets = sumOf(own, (lag) => lag.offsets);
  // An older pod has seen it wait for longer.
  const othersMs = pods.map(({ presence, waitedMs }) => (presence === 'live' ? (waitedMs[id] ?? 0) : 0));
  const seconds = offsets && Math.max(...own.map(({ waitedMs }) => waitedMs), ...othersMs) / 1000;
  if (kind === 'source')
    return { records: offsets, sourceRecords: offsets, shuffleRecords: 0, shuffleOffsets: 0, seconds };
  const mix = sumTallies(pods.map(({ report }) => report.shuffleMix));
  const rowsPerOffset = amountOf(mix, id, 'shuffledRows') / Math.max(1, amountOf(mix, id, 'shuffledOffsets'));
  // Each offset counts as at least one row, so that a shuffle that nobody reads shows even if no live pod has written
  // to it.
  const records = Math.round(offsets * Math.max(1, rowsPerOffset));
  return { records, sourceRecords: 0, shuffleRecords: records, shuffleOffsets: offsets, seconds };
}
