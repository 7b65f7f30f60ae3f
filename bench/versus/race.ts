import type { Timing } from '../engines.js';
import { treeCpuSeconds, treePeakMiB, treeTotalPeakMiB } from '../process-usage.js';
import { withTopic } from '../topics.js';
import { monotonicMs } from './clock.js';
import { checkOutput, type Course } from './course.js';
import type { Engine, Job } from './engines.js';
import type { Setting } from './setting.js';

const RUN_TIMEOUT_MS = 600_000;

export interface Lap extends Timing {
  /** By `monotonicMs`. */
  readonly startMs: number;
  /** The sum of each process's peak; `peakMiB` is the largest. */
  readonly totalMiB: number;
}

/** Gives when a read-committed consumer had `rows` rows, or nothing if that is not within `limitMs`. */
export async function awaitRows(
  { crew }: Setting,
  job: Job,
  output: string,
  rows: number,
  limitMs: number,
): Promise<number | undefined> {
  const untilMs = monotonicMs() + limitMs;
  const counts = crew.hands.map(() => 0);
  let endMs: number | undefined;
  await Promise.all(
    crew.hands.map(async (hand, partition) => {
      while (endMs === undefined && monotonicMs() < untilMs && !job.process.hasEnded) {
        counts[partition] = await hand.ask('follow', output);
        if (counts.reduce((sum, count) => sum + count) >= rows) endMs ??= monotonicMs();
      }
    }),
  );
  return endMs;
}

/** One checked run: from when the engine is ready until its last row is committed. */
export function race(setting: Setting, engine: Engine, course: Course): Promise<Lap> {
  return withTopic(setting.log, 'results', async (output) => {
    const job = await engine.start({ ...course, output });
    const lap = await time(setting, job, output, course.expected.rows).finally(() => job.stop());
    await checkOutput(setting, engine.name, output, course.expected);
    return lap;
  });
}

async function time(setting: Setting, job: Job, output: string, rows: number): Promise<Lap> {
  const { pid } = job.process;
  const [startMs, cpuBefore] = [monotonicMs(), treeCpuSeconds(pid)];
  const endMs = await awaitRows(setting, job, output, rows, RUN_TIMEOUT_MS);
  if (endMs === undefined) throw job.process.failure(`The engine did not give all ${rows} rows`);
  return {
    startMs,
    seconds: (endMs - startMs) / 1000,
    cpuSeconds: treeCpuSeconds(pid) - cpuBefore,
    peakMiB: treePeakMiB(pid),
    totalMiB: treeTotalPeakMiB(pid),
  };
}

/** Runs that count for nothing, until they have taken `durationMs` together. */
export async function warmUp(
  setting: Setting,
  engine: Engine,
  course: Course,
  durationMs: number,
): Promise<void> {
  for (let leftMs = durationMs; leftMs > 0;) {
    await withTopic(setting.log, 'warm-up', async (output) => {
      const job = await engine.start({ ...course, output });
      const startMs = monotonicMs();
      await awaitRows(setting, job, output, course.expected.rows, leftMs);
      leftMs -= monotonicMs() - startMs;
      await job.stop();
    });
  }
}
