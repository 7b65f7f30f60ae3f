import { say } from '../../scripts/setup/commands.js';
import { ensureFlink } from '../../scripts/setup/flink.js';
import { ceiling } from './ceiling.js';
import { fill, withInputs, type Course } from './course.js';
import type { Contest } from './dataset.js';
import { flink, gstream, type Engine } from './engines.js';
import { profile } from './profile.js';
import { race, warmUp, type Lap } from './race.js';
import type { ContestResult, Run, Runner } from './results.js';
import type { Setting } from './setting.js';

export interface Programme {
  /** How many runs each has. */
  readonly repeats: ReadonlyMap<Runner, number>;
  readonly records: Contest['records'];
  readonly warmUpMs: number;
  readonly hasProfile: boolean;
}

interface Courses {
  readonly long: Course;
  readonly short: Course;
}

/** Fills a contest's topics, and times the engines on them. */
export async function compare(
  setting: Setting,
  contest: Contest,
  programme: Programme,
): Promise<ContestResult> {
  const { records, repeats, warmUpMs } = programme;
  const peer = repeats.has('flink') ? flink(setting, await ensureFlink()) : undefined;
  const isShortUsed = records.short !== records.long && (repeats.has('flink') || repeats.has('cpu'));
  return withInputs(setting, contest, (first) =>
    withInputs(setting, contest, async (second) => {
      const short = await fill(setting, contest, first, isShortUsed ? records.short : records.long);
      const [long] = await Promise.all([
        isShortUsed ? fill(setting, contest, second, records.long) : short,
        peer && warmUp(setting, peer, short, warmUpMs),
      ]);
      return takeTurns(setting, peer, { long, short }, programme);
    }),
  ).finally(() => peer?.close());
}

/** In turns, so that a change in the machine's speed touches them all. */
async function takeTurns(
  setting: Setting,
  peer: Engine | undefined,
  { long, short }: Courses,
  { repeats, hasProfile }: Programme,
): Promise<ContestResult> {
  const lanes = setting.cores.length;
  const racing = (engine: Engine) => (course: Course) => race(setting, engine, course);
  const runners: Record<Runner, [Course, (course: Course) => Promise<Lap>]> = {
    flink: [short, racing(peer as Engine)],
    gpu: [long, racing(gstream(setting, { backend: 'gpu', lanes }))],
    'gpu-one-lane': [long, racing(gstream(setting, { backend: 'gpu', lanes: 1 }))],
    cpu: [short, racing(gstream(setting, { backend: 'cpu', lanes }))],
    ceiling: [long, (course) => ceiling(setting, course, 'raw')],
    'checked-fetch': [long, (course) => ceiling(setting, course, 'checked')],
  };
  const runs: Partial<Record<Runner, Run[]>> = {};
  for (let turn = 0; turn < Math.max(...repeats.values()); turn++) {
    for (const [runner] of [...repeats].filter(([, count]) => turn < count)) {
      const [course, run] = runners[runner];
      const { records } = course;
      const { seconds, cpuSeconds, peakMiB = NaN, totalMiB } = await run(course);
      const rounded = (value: number): number => Number(value.toFixed(3));
      (runs[runner] ??= []).push({
        records,
        seconds: rounded(seconds),
        cpuSeconds: rounded(cpuSeconds),
        peakMiB,
        totalMiB,
      });
      say(
        `${course.contest.name}, ${runner}: ${records} records in ${seconds.toFixed(2)} s, ${cpuSeconds.toFixed(1)} CPU s, ${peakMiB} MiB`,
      );
    }
  }
  return { runs, ...(hasProfile && { profile: await profile(setting, { backend: 'gpu', lanes }, long) }) };
}
