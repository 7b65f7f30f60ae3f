import { countsOf } from '../collecting/archive.js';
import type { Failure, Flows, JobState, Lag, PartitionStatus, Sample, Verdict } from '../status.js';
import type { Observations } from './observations.js';
import { describePartWaits } from './part-waits.js';
import { describeAhead, furthestAhead } from './watermark-holder.js';
import { DEPENDENCY_NAMES, formatDuration, formatRate, formatShare, plural } from '../wording.js';

/**
 * Beyond a few commit intervals, records may wait this long in a job that keeps up. It is two measurements of the lag.
 */
const SLACK_MS = 4000;
const TREND_SPAN_MS = 20_000;
/** Shares of the input. The chart's alerts have the same by default. */
const DROPPED_TO_WARN = 0.01;
const DROPPED_TO_ALARM = 0.25;
/** Pods that a failure takes with it, as they meet the same record in turn, may still report for this long. */
const AFTERMATH_MS = 15_000;
const TONES: Readonly<Record<JobState, Verdict['tone']>> = {
  'keeping-up': 'good',
  'catching-up': 'warn',
  rebalancing: 'warn',
  behind: 'bad',
  waiting: 'bad',
  stuck: 'bad',
  stopped: 'bad',
  starting: 'calm',
  unknown: 'warn',
};

type Seen = Pick<Observations, 'pods' | 'archive' | 'lagFailure' | 'history' | 'nowMs' | 'warning'>;
type Pace = Omit<Verdict, 'tone'>;

/** Whether the job keeps up, and whether it drops records as it does so. */
export function verdictOf(
  seen: Seen,
  lag: Lag | null,
  partitions: readonly PartitionStatus[],
  { recordsIn, lateRecords, badRecords }: Flows,
): Verdict {
  const found = paceOf(seen, lag, partitions);
  const pace = { ...found, detail: sentences([found.detail, ...describePartWaits(partitions)]) };
  const usual = { ...pace, tone: TONES[pace.state] };
  if (!['keeping-up', 'catching-up', 'behind'].includes(pace.state)) return usual;
  const kinds = Object.entries({ late: lateRecords, bad: badRecords }).filter(([, rate]) => rate > 0);
  const rates = kinds.map(([kind, rate]) => `${formatRate(rate)} are ${kind}`).join(' and ');
  const ahead = furthestAhead(partitions);
  const losses = [rates && `Of ${formatRate(recordsIn)} read, ${rates}.`, ahead && describeAhead(ahead)];
  // An operator can find rows bad when nothing is read.
  const share = rates ? Math.min(1, (lateRecords + badRecords) / recordsIn) : 0;
  if (share < DROPPED_TO_WARN && !ahead) return { ...usual, detail: sentences([pace.detail, ...losses]) };
  const dropping = `Dropping ${formatShare(share)} of records as ${kinds.map(([kind]) => kind).join(' or ')}`;
  return {
    state: pace.state,
    tone: share >= DROPPED_TO_ALARM || usual.tone === 'bad' ? 'bad' : 'warn',
    headline: share < DROPPED_TO_WARN ? 'A partition is ahead of the clock' : dropping,
    detail: sentences([...losses, pace.state !== 'keeping-up' && `${pace.headline}: ${pace.detail}`]),
  };
}

/** The failure that ended the job, unless a pod has run since. */
export function fatalFailureOf({ pods, archive }: Pick<Seen, 'pods' | 'archive'>): Failure | undefined {
  const failure = archive.failures.at(0);
  if (!failure || pods.some(({ presence }) => presence === 'live')) return undefined;
  const hasRestarted = Object.values(archive.pods).some(({ fromMs }) => fromMs > failure.atMs);
  const hasOutlived = (countsOf(archive)?.toMs ?? -Infinity) > failure.atMs + AFTERMATH_MS;
  return hasRestarted || hasOutlived ? undefined : failure;
}

function sentences(parts: readonly (string | false | undefined)[]): string {
  return parts.filter(Boolean).join(' ');
}

/** Whether the job keeps up, and if not, the first reason why. */
function paceOf(seen: Seen, lag: Lag | null, partitions: readonly PartitionStatus[]): Pace {
  const failure = fatalFailureOf(seen);
  if (failure) {
    const ago = formatDuration(Math.max(0, seen.nowMs - failure.atMs));
    const waiting = lag?.records ? ` ${plural(lag.records, 'record')} to process.` : '';
    const detail = `${failure.pod} ended with ${failure.code} ${ago} ago, and no pod is running.${waiting}`;
    return { state: 'stopped', headline: 'Failed', detail };
  }
  const live = seen.pods.filter(({ presence }) => presence === 'live').map(({ report }) => report);
  const lanes = live.flatMap(({ name, lanes }) =>
    lanes.map((lane, index) => ({ ...lane, label: `Lane ${index} of ${name}` })),
  );
  const stuck = lanes.find(({ state }) => state === 'stuck');
  if (stuck)
    return { state: 'stuck', headline: 'A lane is stuck', detail: `${stuck.label}. ${stuck.trouble}` };
  const waiting = lanes.find(({ waitsFor }) => waitsFor);
  if (waiting?.waitsFor)
    return {
      state: 'waiting',
      headline: `Waiting for ${DEPENDENCY_NAMES[waiting.waitsFor]}`,
      detail: waiting.trouble ?? '',
    };
  if (seen.lagFailure !== null)
    return { state: 'unknown', headline: 'The lag is unknown', detail: seen.lagFailure };
  const backlog = lag ? `${plural(lag.records, 'record')} to process.` : 'It has no stored state.';
  if (live.length === 0) {
    if (seen.warning !== null) return { state: 'unknown', headline: 'The pods are unknown', detail: backlog };
    return { state: 'stopped', headline: 'Not running', detail: `No pod is reporting. ${backlog}` };
  }
  if (!lag || lanes.every(({ state }) => state === 'starting'))
    return {
      state: 'starting',
      headline: 'Starting',
      detail: 'Lanes are joining the group and loading their state.',
    };
  const unowned = partitions.filter(({ pod }) => pod === null).length;
  // If pods' bulletins cannot be read, their partitions only seem to have no owner.
  if (unowned > 0 && seen.warning === null) {
    const detail = `Waiting for a lane to take ${plural(unowned, 'partition')}. ${backlog}`;
    return { state: 'rebalancing', headline: 'Rebalancing', detail };
  }
  const toleranceMs = 3 * Math.max(...live.map(({ commitIntervalMs }) => commitIntervalMs)) + SLACK_MS;
  // The only trouble that a running lane can have is a quota.
  const quota = lanes.find(({ state, trouble }) => state === 'running' && trouble)?.trouble;
  const withQuota = (verdict: Pace): Pace =>
    quota ? { ...verdict, detail: `${verdict.detail} ${quota}` } : verdict;
  const unread = partitions.find(({ note }) => note === 'reading');
  if (unread) {
    const detail = `The ${unread.stage} is not yet read to its end. In topics: ${backlog}`;
    return withQuota({ state: 'catching-up', headline: 'Reading files', detail });
  }
  if (lag.seconds * 1000 > toleranceMs)
    return withQuota(behind(lag, growthPerSecond(seen.history, lag, seen.nowMs)));
  const detail =
    lag.records === 0
      ? 'Everything in the input has been processed and committed.'
      : `${plural(lag.records, 'record')} in flight, none seen waiting over ${formatDuration(toleranceMs)}.`;
  return withQuota({ state: 'keeping-up', headline: 'Keeping up', detail });
}

function behind({ records, seconds }: Lag, growth: number): Pace {
  const backlog = `${plural(records, 'record')} waiting, the oldest for at least ${formatDuration(1000 * seconds)}.`;
  if (growth < 0) {
    const detail = `${backlog} At this pace, that clears in ${formatDuration((1000 * records) / -growth)}.`;
    return { state: 'catching-up', headline: 'Catching up', detail };
  }
  if (growth === 0)
    return { state: 'behind', headline: 'Behind', detail: `${backlog} The lag is not shrinking.` };
  return {
    state: 'behind',
    headline: 'Falling behind',
    detail: `${backlog} The lag grows by ${formatRate(growth)}.`,
  };
}

function growthPerSecond(history: readonly Sample[], { records }: Lag, nowMs: number): number {
  const earlier = history.find(({ atMs, sourceLag }) => atMs >= nowMs - TREND_SPAN_MS && sourceLag !== null);
  if (!earlier || earlier.atMs >= nowMs) return 0;
  return (1000 * (records - (earlier.sourceLag ?? 0) - (earlier.shuffleLag ?? 0))) / (nowMs - earlier.atMs);
}
