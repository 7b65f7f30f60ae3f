import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { startKafka, startRedis } from '../../scripts/services/index.js';
import { messageOf } from '../../src/data/errors.js';
import { connect, withTopic } from '../topics.js';
import { readShares } from '../versus/profile.js';
import { busiestFunctions } from '../versus/profile-report.js';
import { HOPPING, type CaseName } from './cases.js';
import { EventFeed } from './feed.js';
import { Rendezvous } from './rendezvous.js';
import { Trickle, type Cost, type Services, type TrickleJob } from './trickle.js';

const FEW_ROWS = 10_000;
const PROFILED_FUNCTIONS = 16;
const MIB = 2 ** 20;

export interface CostOptions {
  readonly cases: readonly CaseName[];
  readonly rows: number;
  readonly rounds: number;
  readonly backend: string;
  readonly maxParallelism: number;
  /** How many jobs run at once. */
  readonly parallel: number;
  /** For all of one job's measurements. */
  readonly timeLimitSeconds: number;
  /** Whether to run them under V8's profiler, and print where each measurement's time went. */
  readonly hasProfile: boolean;
}

/** What has been measured of a job, and why no more was. */
interface Costs {
  few?: Cost;
  many?: Cost;
  spilled?: Cost;
  failure?: string;
}

/** Prints the CPU time that a thousand new records cost, beside few stored rows and beside many. */
export async function reportStateCost(options: CostOptions): Promise<void> {
  const { cases, rows, parallel } = options;
  const times = [`${FEW_ROWS} rows, ms`, `${rows} rows, ms`, 'Spilled, ms'];
  const head = ['Job', ...times, 'State, MiB', 'On disk', 'Busy', 'Backlog, CPU seconds', 'Failure'];
  for (const cells of [head, head.map(() => '---')]) printRow(cells);
  const profiles: string[] = [];
  for (let first = 0; first < cases.length; first += parallel)
    profiles.push(...(await reportTogether(cases.slice(first, first + parallel), options)));
  for (const profile of profiles) console.log(`\n${profile}`);
}

/** These jobs share a broker, and one topic with the large backlog. Gives their profiles. */
async function reportTogether(names: readonly CaseName[], options: CostOptions): Promise<string[]> {
  const kafka = await startKafka({ tuning: 'throughput' });
  const folder = mkdtempSync(join(tmpdir(), 'gstream-profiles-'));
  try {
    const log = await connect(kafka.brokers);
    const rendezvous = new Rendezvous(names);
    const report = async (name: CaseName, feed: EventFeed): Promise<string[]> => {
      const costs: Costs = {};
      const profileFolder = options.hasProfile ? mkdtempSync(join(folder, name)) : undefined;
      const job = { name, profileFolder, meet: () => rendezvous.meet(name) };
      try {
        await withOwnRedis(kafka.brokers, (services) => measure(services, feed, job, options, costs));
      } catch (error) {
        costs.failure = messageOf(error);
        process.exitCode = 1;
      }
      rendezvous.leave(name);
      printRow([name, ...cellsOf(costs)]);
      return profileFolder ? profilesOf(name, costs, profileFolder) : [];
    };
    const profiles = await EventFeed.with(log, options.rows, (feed) =>
      Promise.all(names.map((name) => report(name, feed))),
    ).finally(() => log.close());
    return profiles.flat();
  } finally {
    rmSync(folder, { recursive: true });
    await kafka.close();
  }
}

/** With a Redis and connections of its own, a job waits for no other's checkpoints or results. */
async function withOwnRedis(brokers: string, use: (services: Services) => Promise<void>): Promise<void> {
  const redis = await startRedis();
  try {
    const log = await connect(brokers);
    await use({ brokers, redis: redis.url, log }).finally(() => log.close());
  } finally {
    await redis.close();
  }
}

/** Fills in `costs` as it goes, so that a failure leaves what was measured before it. */
async function measure(
  services: Services,
  large: EventFeed,
  job: Omit<TrickleJob, 'output' | 'deadlineMs'>,
  { rounds, backend, maxParallelism, timeLimitSeconds }: CostOptions,
  costs: Costs,
): Promise<void> {
  const flags = ['--backend', backend, '--max-parallelism', `${maxParallelism}`];
  const deadlineMs = performance.now() + 1000 * timeLimitSeconds;
  const run = <T>(feed: EventFeed, use: (trickle: Trickle) => Promise<T>): Promise<T> =>
    withTopic(services.log, 'bench-results', (output) =>
      use(new Trickle(services, feed, { ...job, output, deadlineMs })),
    );
  const hops = HOPPING.some((it) => it === job.name);
  // It has no first measurement, but the others meet before and after theirs.
  if (hops) await job.meet().then(job.meet);
  else
    costs.few = await EventFeed.with(services.log, FEW_ROWS, (small) =>
      run(small, (trickle) => trickle.measure(rounds, flags)),
    );
  await run(large, async (trickle) => {
    costs.many = await trickle.measure(rounds, flags);
    if (!hops) costs.spilled = await trickle.measure(rounds, [...flags, ...aTenthOf(costs.many)]);
  });
}

/** State may fill half of `--gpu-memory` and all of `--host-memory`, so these hold a tenth of it together. */
function aTenthOf({ stateBytes }: Cost): string[] {
  const [gpu, host] = [10, 20].map((share) => `${Math.max(1, Math.floor(stateBytes / share / MIB))}Mi`);
  return ['--gpu-memory', gpu, '--host-memory', host];
}

function cellsOf({ few, many, spilled, failure }: Costs): (string | undefined)[] {
  const timeOf = ({ cpuMsPerRound: ms }: Cost): string =>
    few ? `${ms.toFixed(0)} (${(ms / few.cpuMsPerRound).toFixed(1)}×)` : ms.toFixed(0);
  return [
    few?.cpuMsPerRound.toFixed(0),
    many && timeOf(many),
    spilled && timeOf(spilled),
    many && (many.stateBytes / MIB).toFixed(0),
    spilled && percent(spilled.diskBytes / spilled.stateBytes),
    [few, many, spilled].flatMap((cost) => (cost ? percent(cost.busyShare) : [])).join(', '),
    many?.backlogCpuSeconds.toFixed(1),
    failure,
  ];
}

function profilesOf(name: CaseName, { few, many, spilled }: Costs, folder: string): string[] {
  return Object.entries({ 'few rows': few, 'many rows': many, spilled }).flatMap(([when, cost]) =>
    cost ? `${name}, ${when}:\n${busiestFunctions(readShares(folder, cost.span), PROFILED_FUNCTIONS)}` : [],
  );
}

function percent(share: number): string {
  return `${(100 * share).toFixed(0)}%`;
}

function printRow(cells: readonly (string | undefined)[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}
