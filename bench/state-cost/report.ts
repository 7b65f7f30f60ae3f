import { startKafka, startRedis } from '../../scripts/services/index.js';
import { messageOf } from '../../src/data/errors.js';
import { connect, withTopic } from '../topics.js';
import { HOPPING, type CaseName } from './cases.js';
import { EventFeed } from './feed.js';
import { Trickle, type Cost, type Services } from './trickle.js';

const FEW_ROWS = 10_000;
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
  for (let first = 0; first < cases.length; first += parallel)
    await reportTogether(cases.slice(first, first + parallel), options);
}

/** These jobs share a broker, and one topic with the large backlog. */
async function reportTogether(names: readonly CaseName[], options: CostOptions): Promise<void> {
  const kafka = await startKafka({ tuning: 'throughput' });
  try {
    const log = await connect(kafka.brokers);
    const report = async (name: CaseName, feed: EventFeed): Promise<void> => {
      const costs: Costs = {};
      try {
        await withOwnRedis(kafka.brokers, (services) => measure(services, feed, name, options, costs));
      } catch (error) {
        costs.failure = messageOf(error);
        process.exitCode = 1;
      }
      printRow([name, ...cellsOf(costs)]);
    };
    await EventFeed.with(log, options.rows, (feed) =>
      Promise.all(names.map((name) => report(name, feed))),
    ).finally(() => log.close());
  } finally {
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
  name: CaseName,
  { rounds, backend, maxParallelism, timeLimitSeconds }: CostOptions,
  costs: Costs,
): Promise<void> {
  const flags = ['--backend', backend, '--max-parallelism', `${maxParallelism}`];
  const deadlineMs = performance.now() + 1000 * timeLimitSeconds;
  const run = <T>(feed: EventFeed, use: (trickle: Trickle) => Promise<T>): Promise<T> =>
    withTopic(services.log, 'bench-results', (output) =>
      use(new Trickle(services, feed, { name, output, deadlineMs })),
    );
  const hops = HOPPING.some((it) => it === name);
  if (!hops)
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

function percent(share: number): string {
  return `${(100 * share).toFixed(0)}%`;
}

function printRow(cells: readonly (string | undefined)[]): void {
  console.log(`| ${cells.join(' | ')} |`);
}
