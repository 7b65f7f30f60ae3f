import { setTimeout as sleep } from 'node:timers/promises';
import { treeCpuTime, treePeakMiB, treeTotalPeakMiB, type CpuTime } from '../process-usage.js';
import { withTopic } from '../topics.js';
import { monotonicMs } from './clock.js';
import { partitionsOf, type Course, type Expected } from './course.js';
import { Digest } from './digest.js';
import type { Engine, Job } from './engines.js';
import type { Run } from './results.js';
import type { Task } from './script.js';
import type { Setting } from './setting.js';

const POLL_MS = 5;
const WARM_UP_POLL_MS = 100;
/** A job has failed if it commits nothing for this share of the timeout. */
const STALL_SHARE = 1 / 4;
/** Lets the broker answer the requests in flight. */
const SETTLING_MS = 200;

export interface Lap extends Run {
  /** By `monotonicMs`. */
  readonly startMs: number;
}

interface Commit extends CpuTime {
  readonly atMs: number;
  /** The stable offset of each partition of the output. */
  readonly ends: readonly number[];
}

/** Notes each change of the output's stable offsets, until `isOver`. */
async function watchCommits(
  { log, timeoutMs }: Setting,
  job: Job,
  output: string,
  commits: Commit[],
  isOver: () => boolean,
): Promise<void> {
  const startMs = monotonicMs();
  for (let isLast = false; !isLast; await sleep(POLL_MS)) {
    isLast = isOver();
    const ends = (await log.offsetRanges(partitionsOf(output))).map(({ stable }) => stable);
    const atMs = monotonicMs();
    if (job.process.hasEnded) throw job.process.failure('The engine ended');
    if (String(ends) !== String(commits.at(-1)?.ends))
      commits.push({ atMs, ends, ...treeCpuTime(job.process.pid) });
    if (atMs - startMs > timeoutMs || atMs - commits[commits.length - 1].atMs > STALL_SHARE * timeoutMs)
      throw job.process.failure(`The engine timed out with its output at offsets ${String(ends)}`);
  }
}

function offsetCount(commits: readonly Commit[]): number {
  return commits.at(-1)?.ends.reduce((sum, end) => sum + end) ?? 0;
}

/**
 * Gives the commit that completed the output. Rows are read only once there may be enough of them, and the time
 * comes from their offsets, so a slow reader changes nothing.
 */
async function lastCommit(
  setting: Setting,
  job: Job,
  { contest, output }: Task,
  expected: Digest,
): Promise<Commit> {
  const commits: Commit[] = [];
  let isOver = false;
  const watching = watchCommits(setting, job, output, commits, () => isOver).finally(() => (isOver = true));
  const readAll = async (): Promise<number[]> => {
    for (; !isOver; await sleep(POLL_MS)) {
      if (offsetCount(commits) < expected.rows) continue;
      const parts = await setting.crew.askAll('read', contest.name, output);
      const { rows, sum } = Digest.of(parts);
      if (rows >= expected.rows && (contest.output !== 'upserts' || sum === expected.sum))
        return parts.map(({ lastOffset }) => lastOffset);
    }
    return [];
  };
  const [lastOffsets] = await Promise.all([readAll().finally(() => (isOver = true)), watching]);
  return commits.find(({ ends }) => ends.every((end, partition) => end > lastOffsets[partition])) as Commit;
}

/** Call it once the engine has stopped, so that extra rows show. */
export async function checkOutput(
  { crew }: Setting,
  { contest, output }: Task,
  expected: Digest,
): Promise<void> {
  const found = Digest.of(await crew.askAll('read', contest.name, output));
  await crew.askAll('forget', output);
  if (String(found) !== String(expected))
    throw new Error(`The engine gave ${String(found)}, where ${String(expected)} are right.`);
}

/** From when `start` says, until the last row is committed. */
async function time(
  setting: Setting,
  job: Job,
  task: Task & Pick<Course, 'records'>,
  expected: Digest,
  start: () => Promise<number>,
): Promise<Lap> {
  const { pid } = job.process;
  const before = treeCpuTime(pid);
  const [startMs, end] = await Promise.all([start(), lastCommit(setting, job, task, expected)]);
  return {
    startMs,
    records: task.records,
    seconds: (end.atMs - startMs) / 1000,
    cpuSeconds: end.cpuSeconds - before.cpuSeconds,
    systemSeconds: end.systemSeconds - before.systemSeconds,
    mainThreadSeconds: end.mainThreadSeconds - before.mainThreadSeconds,
    peakMiB: treePeakMiB(pid),
    totalMiB: treeTotalPeakMiB(pid),
  };
}

/** Runs `use` while the machine neither fills topics nor works out their results. */
export async function quietly<T>({ crew, producer }: Setting, use: () => Promise<T>): Promise<T> {
  const pause = (isPaused: boolean): Promise<unknown> => {
    producer.pause(isPaused);
    return crew.askAll('pauseModels', isPaused);
  };
  await pause(true);
  await sleep(SETTLING_MS);
  return use().finally(() => pause(false));
}

/** One job runs the warm-up, and goes on to the timed records when the gate opens. */
export function raceFromGate(
  setting: Setting,
  engine: Engine,
  course: Course,
  expected: Expected,
): Promise<Lap> {
  const all = Digest.of([expected.warmUp, expected.timed]);
  return withTopic(setting.log, 'results', async (output) => {
    const task = { ...course, output };
    const job = await engine.start(task);
    const lap = await lastCommit(setting, job, task, expected.warmUp)
      .then(() => quietly(setting, () => time(setting, job, task, all, () => course.gate.open())))
      .finally(() => job.stop());
    await checkOutput(setting, task, all);
    return lap;
  });
}

/** A job that counts for nothing, and ends once its group has committed as many records as the warm-up has. */
export function warmUp(setting: Setting, engine: Engine, course: Course): Promise<void> {
  const { log, timeoutMs } = setting;
  return withTopic(log, 'warm-up', async (output) => {
    const job = await engine.start({ ...course, output, group: output });
    const deadlineMs = monotonicMs() + timeoutMs;
    const isOver = async (): Promise<boolean> => {
      const committed = await log.committedOffsets(output, course.starts, { stable: false });
      return (
        course.starts.reduce((left, start, at) => left + start.offset - (committed[at]?.offset ?? 0), 0) <= 0
      );
    };
    try {
      while (!(await isOver())) {
        if (job.process.hasEnded || monotonicMs() > deadlineMs)
          throw job.process.failure('The engine ended or timed out in its warm-up');
        await sleep(WARM_UP_POLL_MS);
      }
    } finally {
      await job.stop();
    }
  });
}

/** A new job starts at the timed records, of a course whose gate is open. */
export function raceFromStart(
  setting: Setting,
  engine: Engine,
  course: Course,
  { timed }: Expected,
): Promise<Lap> {
  return withTopic(setting.log, 'results', async (output) => {
    const task = { ...course, output, fromMs: course.startMs };
    const job = await engine.start(task);
    const startMs = monotonicMs();
    const lap = await time(setting, job, task, timed, () => Promise.resolve(startMs)).finally(() =>
      job.stop(),
    );
    await checkOutput(setting, task, timed);
    return lap;
  });
}
