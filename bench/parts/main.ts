import { join } from 'node:path';
import { Option, program } from 'commander';
import { positiveInteger } from '../../scripts/options.js';
import { CACHE } from '../../scripts/paths.js';
import { ensureAdapter } from '../../scripts/setup/adapter.js';
import { runScript } from '../../scripts/setup/commands.js';
import { describeHardware, saveResults } from '../hardware.js';
import { measureClustering, type ClusteringOptions } from '../kernels/text/in-parts.js';
import { measureCosts, type CostOptions } from './costs.js';
import { runLargeGraph, type LargeGraphOptions } from './large-graph.js';

const CASES = ['costs', 'clustering', 'kafka'];

const options = program
  .name('npm run bench:parts --')
  .description(
    'costs: what one part of a graph computes, holds and exchanges. clustering: the same for documents. kafka: a graph too large for one part, from Kafka to Kafka.',
  )
  .addOption(new Option('--only <cases...>', 'what to run').choices(CASES).default(CASES))
  .option('--scale <bits>', 'costs: the graph has 2^bits ids, and 16 edges for each', positiveInteger, 22)
  .option('--parts <count>', 'costs, clustering: how many parts to compare with one', positiveInteger, 4)
  .option('--repeats <count>', 'costs: timed runs of each case', positiveInteger, 3)
  .option('--documents <count>', 'clustering: each has about 1 KB of text', positiveInteger, 100_000)
  .option(
    '--edges <count>',
    'kafka: each takes about 200 bytes of disk and memory',
    positiveInteger,
    100_000_000,
  )
  .option('--lanes <count>', 'kafka: each has one part', positiveInteger, 6)
  .option('--seconds <count>', 'kafka: how long the job may take', positiveInteger, 600)
  .option('--json <file>', 'where the results go', join(CACHE, 'bench-parts.json'))
  .parse()
  .opts<CostOptions & ClusteringOptions & LargeGraphOptions & { only: string[]; json: string }>();

await runScript(async () => {
  const hardware = describeHardware(await ensureAdapter());
  const costs = options.only.includes('costs') ? await measureCosts(options) : undefined;
  const clustering = options.only.includes('clustering') ? await measureClustering(options) : undefined;
  const kafka = options.only.includes('kafka') ? await runLargeGraph(options) : undefined;
  saveResults(options.json, { hardware, costs, clustering, kafka });
});
