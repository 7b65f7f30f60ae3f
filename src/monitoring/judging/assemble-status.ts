import { withAdvice } from './advice.js';
import { countsOf } from '../collecting/archive.js';
import { measureNode, placePartitions } from './assemble-nodes.js';
import { findBottleneck } from './bottleneck.js';
import { describeMixedPlans } from './mixed-plans.js';
import { isError, recentCommits, spilledIn, sumStateBytes, type LaneSummary } from '../collecting/reports.js';
import type { KnownPod } from '../collecting/pod-directory.js';
import type { Failure, Flows, JobEvent, JobStatus, Lag, LaneStatus, PodStatus } from '../status.js';
import { amountOf, sumOf, sumTallies, timesOf, totalOf, type Tally } from '../collecting/tally.js';
import type { Observations } from './observations.js';
import { fatalFailureOf, verdictOf } from './verdict.js';
import { findWatermarkHolder } from './watermark-holder.js';

export const RECENT_FAILURE_MS = 15 * 60_000;
const MAX_COMMITS = 20;
const MAX_ERRORS = 30;
const MAX_EVENTS = 50;
/** A pod that has left stays in the list this long. Its events stay longer. */
const LISTED_FOR_MS = { live: Infinity, unknown: Infinity, gone: 300_000, stopped: 60_000 };

export function assembleStatus(seen: Observations): JobStatus {
  const { job, nowMs, map, archive } = seen;
  const warning = [describeMixedPlans(seen.pods), seen.warning].filter(Boolean).join(' ') || null;
  const live = seen.pods.filter(({ presence }) => presence === 'live');
  const lanes = live.flatMap(({ report }) => report.lanes);
  const rates = ratesOf(lanes);
  const counts = countsOf(archive);
  const totals = counts?.totals ?? {};
  const partitions = placePartitions(seen.lags ?? [], live, nowMs);
  const nodes = map.nodes.map((node) => measureNode(node, seen, { rates, totals }, partitions));
  const pods = listPods(seen);
  const commits = totalOf(rates, 'commits');
  const commit =
    commits > 0
      ? {
          meanMs: totalOf(rates, 'commitMs') / commits,
          checkpointMs: totalOf(rates, 'checkpointMs') / commits,
        }
      : null;
  const lag = seen.lags ? sumLags(nodes.flatMap((node) => node.lag ?? [])) : null;
  const verdict = verdictOf(seen, lag, partitions, flowsOf(rates));
  const failed = archive.failures.map(eventOfFailure);
  const recent = archive.failures.find(({ atMs }) => nowMs - atMs < RECENT_FAILURE_MS);
  return {
    ...{ job, atMs: nowMs, verdict, warning },
    failure: fatalFailureOf(seen) ?? recent ?? null,
    bottleneck: findBottleneck(pods, commit, verdict.state, map.language),
    watermark: findWatermarkHolder(seen.lags ?? [], partitions, map.language),
    rates: flowsOf(rates),
    totals: {
      ...flowsOf(totals),
      rebalances: totalOf(totals, 'rebalances'),
      restores: totalOf(totals, 'restores'),
    },
    totalsSinceMs: counts?.fromMs ?? null,
    lag,
    commit,
    stateBytes: sumStateBytes(lanes),
    spilledBytes: spilledIn(sumTallies(live.map(({ report }) => report.totals))),
    gpuBytes: sumOf(lanes, ({ gpuBytes }) => gpuBytes),
    gpuBudgetBytes: sumOf(live, ({ report }) => report.gpuBudgetBytes),
    nodes,
    edges: map.edges.map(({ from, to }) => ({ from, to, rate: amountOf(rates, from, `to ${to}`) })),
    pods,
    partitions,
    rejections: (counts?.rejections ?? []).map((rejection) => withAdvice(rejection, map.language)),
    events: newest([...seen.pods.flatMap((pod) => eventsOf(pod, pod.report.events)), ...failed], MAX_EVENTS),
    errors: newest([...seen.pods.flatMap(errorsOf), ...failed], MAX_ERRORS),
    commits: recentCommits(
      seen.pods.flatMap(({ report }) => report.commits ?? []),
      MAX_COMMITS,
    ),
    savepoints: archive.savepoints,
  };
}

function ratesOf(lanes: readonly LaneSummary[]): Tally {
  return sumTallies(lanes.map(({ rates }) => rates));
}

function flowsOf(tally: Tally): Flows {
  return {
    recordsIn: totalOf(tally, 'recordsIn'),
    recordsOut: totalOf(tally, 'recordsOut'),
    lateRecords: totalOf(tally, 'lateRecords'),
    idleLateRecords: totalOf(tally, 'idleLateRecords'),
    badRecords: totalOf(tally, 'badRecords'),
  };
}

function sumLags(lags: readonly Lag[]): Lag {
  const sum = (part: keyof Lag): number => sumOf(lags, (lag) => lag[part]);
  return {
    records: sum('records'),
    sourceRecords: sum('sourceRecords'),
    shuffleRecords: sum('shuffleRecords'),
    shuffleOffsets: sum('shuffleOffsets'),
    seconds: Math.max(0, ...lags.map(({ seconds }) => seconds)),
  };
}

function listPods({ pods, nowMs }: Observations): PodStatus[] {
  const isReplaced = ({ report, presence }: KnownPod): boolean =>
    presence !== 'live' &&
    pods.some((other) => other.report.name === report.name && other.report.startedAtMs > report.startedAtMs);
  const hasLeft = ({ presence }: KnownPod): number => Number(LISTED_FOR_MS[presence] < Infinity);
  return pods
    .filter((pod) => nowMs - pod.heardAtMs < LISTED_FOR_MS[pod.presence] && !isReplaced(pod))
    .sort(
      (a, b) =>
        hasLeft(a) - hasLeft(b) || a.report.name.localeCompare(b.report.name, 'en', { numeric: true }),
    )
    .map(({ report, presence, heardAtMs, isAsked }) => {
      const { name, backend, adapter, startedAtMs, gpuBudgetBytes } = report;
      const lanes = presence === 'live' ? report.lanes : [];
      return {
        ...{ name, presence, isAsked, backend, adapter, startedAtMs, heardAtMs, gpuBudgetBytes },
        hasFailed: report.failure !== undefined,
        rates: flowsOf(ratesOf(lanes)),
        stateBytes: sumStateBytes(lanes),
        gpuBytes: sumOf(lanes, ({ gpuBytes }) => gpuBytes),
        lanes: lanes.map(describeLane),
      };
    });
}

function describeLane({ state, trouble, rates }: LaneSummary, lane: number): LaneStatus {
  const shares = timesOf(rates)
    .filter(({ ms }) => ms > 0)
    .map(({ activity, stage, ms }) => ({ activity, stage: stage || null, share: ms / 1000 }))
    .sort((a, b) => b.share - a.share);
  const busy = sumOf(shares, ({ activity, share }) => (activity === 'idle' ? 0 : share));
  return { lane, state, trouble, busy: Math.min(1, busy), shares };
}

function eventsOf({ report, presence, heardAtMs }: KnownPod, own: readonly JobEvent[]): readonly JobEvent[] {
  if (presence !== 'gone') return own;
  const text = 'Stopped reporting without a goodbye: it was killed, or cut off from Kafka.';
  return [{ atMs: heardAtMs, kind: 'gone', pod: report.name, text }, ...own];
}

function errorsOf(pod: KnownPod): readonly JobEvent[] {
  return eventsOf(pod, pod.report.errors ?? pod.report.events.filter(isError));
}

function eventOfFailure({ atMs, pod, code, message }: Failure): JobEvent {
  return { atMs, kind: 'failed', pod, text: `${code}: ${message}` };
}

function newest(events: readonly JobEvent[], limit: number): JobEvent[] {
  return events.toSorted((a, b) => b.atMs - a.atMs).slice(0, limit);
}
