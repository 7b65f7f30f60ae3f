import { readdirSync, readFileSync } from 'node:fs';
import type { Profiler } from 'node:inspector';
import { join } from 'node:path';
import type { Lap } from './race.js';
import type { Shares } from './results.js';

const LEAST_SHARE = 0.0005;
const LANE_FOLDER = '/runtime/lane/';

/** Of ours, the file; of others' code and native code, also the nearest of our files that called it. */
function namesOf({ nodes }: Profiler.Profile): Map<number, string> {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const names = new Map<number, string>();
  const visit = (id: number, caller: string): void => {
    const { callFrame, children = [] } = byId.get(id) as Profiler.ProfileNode;
    const own = /\/dist\/(.*)\.js$/.exec(callFrame.url.includes('node_modules') ? '' : callFrame.url)?.[1];
    const name = callFrame.functionName || '(anonymous)';
    names.set(id, own ? `${own}: ${name}` : caller ? `${caller} > ${name}` : name);
    for (const child of children) visit(child, own ?? caller);
  };
  visit(nodes[0].id, '');
  return names;
}

/** How the main threads spent the span of a lap, the largest share first. */
export function sharesOf(
  profiles: readonly Profiler.Profile[],
  { startMs, seconds }: Pick<Lap, 'startMs' | 'seconds'>,
): Shares {
  const shares = new Map<string, number>();
  for (const profile of profiles) {
    const names = namesOf(profile);
    let atMs = profile.startTime / 1000;
    profile.samples?.forEach((id, index) => {
      const deltaMs = (profile.timeDeltas?.[index] ?? 0) / 1000;
      atMs += deltaMs;
      if (atMs <= startMs || atMs > startMs + 1000 * seconds) return;
      const name = names.get(id) as string;
      shares.set(name, (shares.get(name) ?? 0) + deltaMs / (1000 * seconds * profiles.length));
    });
  }
  const largest = [...shares].filter(([, share]) => share >= LEAST_SHARE).sort(([, a], [, b]) => b - a);
  return Object.fromEntries(largest.map(([name, share]) => [name, Number(share.toFixed(4))]));
}

/** Has a pod's lanes leave their profiles in `folder`. */
export function withProfiler(env: NodeJS.ProcessEnv, folder: string): NodeJS.ProcessEnv {
  const profiler = new URL('profiler.mjs', import.meta.url).href;
  return { ...env, NODE_OPTIONS: `${env.NODE_OPTIONS ?? ''} --import=${profiler}`, BENCH_PROFILES: folder };
}

/** Of the lanes that ran during the lap. */
export function readShares(folder: string, lap: Pick<Lap, 'startMs' | 'seconds'>): Shares {
  const profiles = readdirSync(folder)
    .map((file) => JSON.parse(readFileSync(join(folder, file), 'utf8')) as Profiler.Profile)
    .filter(({ nodes }) => nodes.some(({ callFrame }) => callFrame.url.includes(LANE_FOLDER)))
    .filter(({ startTime, endTime }) => startTime < 1000 * lap.startMs && 1000 * lap.startMs < endTime);
  if (profiles.length === 0) throw new Error('No lane left a profile.');
  return sharesOf(profiles, lap);
}
