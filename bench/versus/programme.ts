import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { ensureFlink } from '../../scripts/setup/flink.js';
import type { Contest } from './contests.js';
import type { Cores } from './cores.js';
import { layCourse, modelOf, removeCourse, type Course, type Expected } from './course.js';
import { flink, gstream } from './engines.js';
import { fetchAlone } from './fetch-alone.js';
import { hasSmallBatches } from './producer.js';
import { readShares, withProfiler } from './profile.js';
import { quietly, raceFromGate, raceFromStart, warmUp } from './race.js';
import { PROFILED, type Run, type Runner } from './results.js';
import { progress, type Scoreboard } from './scoreboard.js';
import type { Setting } from './setting.js';

/** The more there are, the more batches share a request. */
const FILLS_AT_ONCE = 5;
const VARIABLE = /^[A-Z_][A-Z_0-9]*=/;

export interface Programme {
  readonly contests: readonly Contest[];
  runnersOf(contest: Contest): readonly Runner[];
  /** One for each of GStream's runs: variables and flags, separated by spaces. */
  readonly variants: readonly string[];
  readonly hasProfile: boolean;
}

/** A course that GStream has run, and the slower engines have yet to. */
export interface Remainder {
  readonly course: Course;
  readonly expected: Expected;
  readonly runners: readonly Runner[];
}

async function raceVariant(
  setting: Setting,
  course: Course,
  expected: Expected,
  variant: string,
  hasProfile: boolean,
): Promise<Run> {
  const words = variant.split(' ').filter((word) => word !== '');
  const flags = words.filter((word) => !VARIABLE.test(word));
  const variables = words.filter((word) => VARIABLE.test(word)).map((word) => word.split(/=(.*)/, 2));
  const own = Object.fromEntries(variables) as NodeJS.ProcessEnv;
  const folder = mkdtempSync(join(setting.folder, 'profile-'));
  const engine = gstream(setting, {
    backend: 'gpu',
    env: hasProfile ? withProfiler(own, folder) : own,
    flags,
  });
  const lap = await raceFromGate(setting, engine, course, expected);
  return { ...lap, ...(hasProfile && { profile: readShares(folder, lap) }) };
}

/**
 * Fills topics in the background, and runs GStream on each as it is ready, one at a time. A gate opens only once, so
 * each of its runs has topics of its own. The other engines get those of the first.
 */
export async function runFastEngines(
  setting: Setting,
  programme: Programme,
  board: Scoreboard,
): Promise<Remainder[]> {
  const { contests, variants, hasProfile } = programme;
  const heats = contests
    // Small batches take the longest, so they start first. Then the fewest records, for an early result.
    .toSorted((a, b) => Number(hasSmallBatches(b)) - Number(hasSmallBatches(a)) || a.records - b.records)
    .flatMap((contest) => {
      const runners = programme.runnersOf(contest);
      return (runners.includes('gstream') ? variants : ['']).map((variant, index) => ({
        contest,
        variant,
        runners: runners.filter((runner) => index === 0 || runner === 'gstream'),
      }));
    });
  const models = new Map<Contest, Promise<Expected>>();
  const remainders: Remainder[] = [];
  const runHeat = async (
    course: Course,
    expected: Expected,
    { contest, variant, runners }: (typeof heats)[number],
  ): Promise<void> => {
    if (runners.includes('gstream')) {
      const label = `${hasProfile ? PROFILED : 'gstream'} ${variant}`.trim();
      await board.record(contest.name, label, () =>
        raceVariant(setting, course, expected, variant, hasProfile),
      );
    }
    await course.gate.open();
    if (runners.includes('fetch'))
      await board.record(contest.name, 'fetch', () => quietly(setting, () => fetchAlone(setting, course)));
    const slow = runners.filter((runner) => runner === 'flink' || runner === 'cpu');
    if (slow.length > 0) remainders.push({ course, expected, runners: slow });
    else await removeCourse(setting, course);
  };

  let running: Promise<unknown> = Promise.resolve();
  const fillOn = async (): Promise<void> => {
    for (let next = heats.shift(); next; next = heats.shift()) {
      const heat = next;
      const { contest } = heat;
      const { name } = contest;
      const model = models.get(contest) ?? modelOf(setting, contest);
      models.set(contest, model);
      const prepared = await board.attempt(name, () => Promise.all([layCourse(setting, contest), model]));
      if (!prepared) continue;
      const [course, expected] = prepared;
      board.of(name).batches = course.batches;
      progress(`${name}: filled, in batches of ${course.batches.valueBytes} bytes`);
      const earlier = running;
      running = earlier.then(() => board.attempt(name, () => runHeat(course, expected, heat)));
      // Topics that wait for their turn take memory.
      await earlier;
    }
  };
  await Promise.all(Array.from({ length: FILLS_AT_ONCE }, fillOn));
  await running;
  return remainders;
}

/** Flink and the CPU backend, side by side on their tracks, with nothing else going on. */
export async function runSlowEngines(
  base: Setting,
  { tracks }: Cores,
  remainders: readonly Remainder[],
  board: Scoreboard,
): Promise<void> {
  const waiting = remainders
    .flatMap(({ runners, ...rest }) => runners.map((runner) => ({ runner, ...rest })))
    // The longest first, so that the tracks end together.
    .sort((a, b) => Number(b.runner === 'cpu') - Number(a.runner === 'cpu'));
  const jars = waiting.some(({ runner }) => runner === 'flink') ? await ensureFlink() : '';
  const runOn = async (cores: readonly number[]): Promise<void> => {
    const setting = { ...base, cores };
    const peer = flink(setting, jars);
    for (let next = waiting.shift(); next; next = waiting.shift()) {
      const { runner, course, expected } = next;
      await board.record(course.contest.name, runner, async () => {
        if (runner === 'cpu')
          return raceFromStart(setting, gstream(setting, { backend: 'cpu' }), course, expected);
        await warmUp(setting, peer, course);
        return raceFromStart(setting, peer, course, expected);
      });
    }
    await peer.close();
  };
  await Promise.all(tracks.map(runOn));
}
