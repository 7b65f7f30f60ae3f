import { join } from 'node:path';
import { InvalidArgumentError, Option, program } from 'commander';
import { positiveInteger } from '../../scripts/options.js';
import { CACHE } from '../../scripts/paths.js';
import { temporaryFolder } from '../../scripts/services/cleanup.js';
import { ensureAdapter } from '../../scripts/setup/adapter.js';
import { build } from '../../scripts/setup/build.js';
import { runScript, say, SetupError } from '../../scripts/setup/commands.js';
import { describeHardware, saveResults } from '../hardware.js';
import { withServices } from '../topics.js';
import { compare, type Programme } from './compare.js';
import { CONTESTS, HEADLINE } from './contests.js';
import { reserveCores } from './cores.js';
import { Crew } from './crew.js';
import type { Contest } from './dataset.js';
import { formatReport, rateOf } from './report.js';
import { resume, RUNNERS, type Results, type Runner } from './results.js';
import type { Setting } from './setting.js';
import { runSteadily } from './steady.js';

const STEADY = 'steady';
/** Unless they are asked for. */
const ONLY_FOR_HEADLINE: readonly Runner[] = ['gpu-one-lane', 'checked-fetch'];
const WORKLOADS = [...CONTESTS.keys(), STEADY];

type Engines = readonly { readonly runner: Runner; readonly repeats?: number }[];

function parseEngine(text: string, earlier: Engines = []): Engines {
  const [name, repeats] = text.split(':') as [string, string?];
  const runner = RUNNERS.find((known) => known === name);
  if (!runner) throw new InvalidArgumentError(`Give one of ${RUNNERS.join(', ')}.`);
  return [...earlier, { runner, repeats: repeats === undefined ? undefined : positiveInteger(repeats) }];
}

const options = program
  .name('npm run bench:flink --')
  .description(
    'Times GStream and Apache Flink on the same SQL, topics and cores, exactly once, and checks both.',
  )
  .addOption(
    new Option('--workloads <names...>', '"steady" measures latency and memory')
      .choices(WORKLOADS)
      .default(WORKLOADS, 'all'),
  )
  .option('--engines <names...>', `of ${RUNNERS.join(', ')} ; "cpu:1" has one run`, parseEngine)
  .option('--repeats <count>', 'runs of each engine', positiveInteger, 3)
  .option(
    '--records <count>',
    "the same for every engine, in place of each workload's own sizes",
    positiveInteger,
  )
  .option(
    '--cores <count>',
    "for the engine; also GStream's lanes and Flink's parallelism",
    positiveInteger,
    4,
  )
  .option('--commit-interval <ms>', 'of both engines', positiveInteger, 1000)
  .option('--warm-up <ms>', 'how long Flink runs the job beforehand', positiveInteger, 15_000)
  .option('--steady-seconds <count>', 'how long "steady" runs', positiveInteger, 50)
  .option(
    '--steady-rate <count>',
    `its records a second; else half of what ${HEADLINE.name} reached`,
    positiveInteger,
  )
  .option('--profile', 'one more run on the GPU, to see where its time goes', false)
  .option(
    '--json <file>',
    'where the results go; it keeps those that are not measured again',
    join(CACHE, 'bench-flink.json'),
  )
  .parse()
  .opts<{
    workloads: string[];
    engines?: Engines;
    repeats: number;
    records?: number;
    cores: number;
    commitInterval: number;
    warmUp: number;
    steadySeconds: number;
    steadyRate?: number;
    profile: boolean;
    json: string;
  }>();

function programmeOf(contest: Contest): Programme {
  const usual: Engines = RUNNERS.filter(
    (runner) => !ONLY_FOR_HEADLINE.includes(runner) || contest === HEADLINE,
  ).map((runner) => ({ runner }));
  return {
    repeats: new Map(
      (options.engines ?? usual).map(({ runner, repeats }) => [runner, repeats ?? options.repeats]),
    ),
    records: options.records ? { long: options.records, short: options.records } : contest.records,
    warmUpMs: options.warmUp,
    hasProfile: options.profile,
  };
}

async function measure(setting: Setting, workload: string, results: Results): Promise<Results> {
  const contest = CONTESTS.get(workload);
  if (contest) {
    const earlier = results.workloads[workload] as Results['workloads'][string] | undefined;
    const found = await compare(setting, contest, programmeOf(contest));
    const merged = { ...earlier, ...found, runs: { ...earlier?.runs, ...found.runs } };
    return { ...results, workloads: { ...results.workloads, [workload]: merged } };
  }
  const recordsPerSecond = options.steadyRate ?? Math.round(rateOf(results, HEADLINE.name, 'gpu') / 2);
  if (Number.isNaN(recordsPerSecond))
    throw new SetupError(`"${STEADY}" needs --steady-rate, or the GPU's result for ${HEADLINE.name}.`);
  const load = { recordsPerSecond, seconds: options.steadySeconds };
  return { ...results, steady: await runSteadily(setting, { backend: 'gpu', lanes: options.cores }, load) };
}

await runScript(async () => {
  await build();
  const hardware = describeHardware(await ensureAdapter());
  const { commitInterval: commitIntervalMs } = options;
  let results = resume(options.json, { hardware, cores: options.cores, commitIntervalMs, workloads: {} });
  const cores = await reserveCores(options.cores);
  const folder = temporaryFolder('bench');
  await withServices((services) =>
    Crew.with(services.brokers, async (crew) => {
      const setting = { ...services, crew, cores, commitIntervalMs, folder: folder.path };
      for (const workload of options.workloads) {
        say(`Preparing ${workload}…`);
        results = await measure(setting, workload, results);
        saveResults(options.json, results);
      }
    }),
  ).finally(() => folder.remove());
  console.log(`\n${formatReport(results)}`);
});
