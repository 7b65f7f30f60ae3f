import { Option, program } from 'commander';
import { positiveInteger } from '../scripts/options.js';
import { describeAdapter, ensureAdapter } from '../scripts/setup/adapter.js';
import { build } from '../scripts/setup/build.js';
import { runScript } from '../scripts/setup/commands.js';
import { runGStream } from './engines.js';
import { reportShuffle } from './shuffle.js';
import { HOPPING, STORING, type CaseName } from './state-cost/cases.js';
import { reportStateCost } from './state-cost/report.js';
import { fillTopic, withServices, withTopic } from './topics.js';
import { Workload } from './workload.js';

const COST_CASES = [...STORING, ...HOPPING];

const { keys, backend, shuffle, cost, rounds, parallel, timeLimit, maxParallelism, profile } = program
  .name('npm run bench:state --')
  .description('Times one lane on a hot key, on growing state, and on state ten times its memory budget.')
  .option('--keys <count>', 'in the large case; a tenth of it in the small one', positiveInteger, 10_000_000)
  .addOption(new Option('--backend <name>', "gstream's backend").choices(['gpu', 'cpu']).default('gpu'))
  .option('--shuffle', "instead, count the shuffle's bytes at two values of --max-parallelism")
  .addOption(
    new Option(
      '--cost [jobs...]',
      'instead, time 1,000 new records beside 10,000 stored rows and beside --keys',
    ).choices(COST_CASES),
  )
  .option('--rounds <count>', 'of 1,000 records, that --cost times', positiveInteger, 20)
  .option('--parallel <count>', 'how many jobs --cost runs side by side', positiveInteger, 1)
  .option('--time-limit <seconds>', 'after which --cost gives a job up', positiveInteger, 3600)
  .option('--max-parallelism <count>', "the tasks of each of --cost's operators", positiveInteger, 16)
  .option('--profile', "runs --cost's jobs under V8's profiler, and prints their busiest functions", false)
  .parse()
  .opts<{
    keys: number;
    backend: string;
    shuffle?: true;
    cost?: true | CaseName[];
    rounds: number;
    parallel: number;
    timeLimit: number;
    maxParallelism: number;
    profile: boolean;
  }>();

/** A hash, the key, the window's end, a count and a maximum. */
const STATE_BYTES_PER_KEY = 36;

/** Two records for each possible key, all in one window, so that all state is held at once. */
const manyKeys = (count: number): Workload => new Workload(2 * count, { keys: count, windows: 1 });

function tightBudget({ rowCount }: Workload): string[] {
  const budget = `${Math.max(1, Math.floor((rowCount * STATE_BYTES_PER_KEY) / 10 / 2 ** 20))}Mi`;
  return ['--gpu-memory', budget, '--host-memory', budget];
}

const noFlags = (): string[] => [];

// The first run also fills the driver's shader cache, so it is not reported.
const CASES = [
  { name: 'uniform keys', workload: () => new Workload(keys), runs: [noFlags, noFlags], warmUps: 1 },
  {
    name: 'one key with half the records',
    workload: () => new Workload(keys, { hasHotKey: true }),
    runs: [noFlags],
  },
  { name: 'small state', workload: () => manyKeys(Math.ceil(keys / 10)), runs: [noFlags] },
  { name: 'large state', workload: () => manyKeys(keys), runs: [noFlags, tightBudget] },
];

await runScript(async () => {
  if (shuffle) return reportShuffle();
  await build();
  if (backend === 'gpu') console.log(describeAdapter(await ensureAdapter()));
  if (cost)
    return reportStateCost({
      cases: cost === true ? COST_CASES : cost,
      rows: keys,
      rounds,
      backend,
      parallel,
      timeLimitSeconds: timeLimit,
      maxParallelism,
      hasProfile: profile,
    });
  console.log(
    '| Case | Records | Rows | Seconds | CPU seconds | Peak MiB |\n| --- | --- | --- | --- | --- | --- |',
  );
  await withServices(async (services) => {
    for (const { name, runs, warmUps = 0, ...rest } of CASES) {
      const workload = rest.workload();
      await withTopic(services.log, 'bench-bids', async (topic) => {
        await fillTopic(services.log, topic, workload);
        const { records, rowCount } = workload;
        for (const [index, flagsFor] of runs.entries()) {
          const flags = flagsFor(workload);
          const run = await runGStream(
            { ...services, topic, rowCount },
            ['--backend', backend, ...flags],
            [],
          );
          workload.check(name, run.rows);
          const cells = [
            [name, ...flags].join(' '),
            records,
            rowCount,
            run.seconds.toFixed(1),
            run.cpuSeconds.toFixed(1),
            run.peakMiB,
          ];
          if (index >= warmUps) console.log(`| ${cells.join(' | ')} |`);
        }
      });
    }
  });
});
