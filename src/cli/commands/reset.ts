import { createInterface } from 'node:readline/promises';
import { Option } from 'commander';
import { withoutCredentials } from '../../connectors/address.js';
import { GStreamError } from '../../data/errors.js';
import { resetJob } from '../../runtime/operations/reset-job.js';
import { openJobTopic } from '../../runtime/operations/stored-job.js';
import { jobCommand, requireKafka } from '../job-command.js';
import { clusterOptions, type ClusterOptions } from '../cluster-options.js';
import type { JobOptions } from '../options.js';

export const resetCommand = jobCommand<JobOptions & ClusterOptions & { readonly yes?: true }>(
  'reset',
  // --yes has no variable: one that was left set would turn a slip into a loss of state.
  [...clusterOptions(), new Option('--yes', 'do not ask for confirmation')],
  async ({ plan, options, resources, stop }) => {
    requireKafka(plan, 'a reset');
    if (!options.yes && (await askForName(plan.name, options.brokers)) !== plan.name) {
      throw new GStreamError(
        'INVALID_OPTION',
        'Nothing was reset. Type the name of the job to confirm, or pass --yes.',
      );
    }
    const services = await resources.services(options, false);
    const jobTopic = await openJobTopic(services, plan.name, stop);
    const store = jobTopic.incarnation?.shuffleTopics.length ? await resources.store(options) : undefined;
    await resetJob({ ...services, store }, plan, jobTopic);
    process.stdout.write(`Reset the job ${plan.name}. Its next run is a first start.\n`);
  },
).description("delete a stopped job's offsets and state");

async function askForName(job: string, brokers: string): Promise<string | undefined> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  lines.setPrompt(
    `This deletes the offsets and state of ${job} on ${brokers.includes('@') ? withoutCredentials(brokers) : brokers}. Type the job's name to confirm: `,
  );
  lines.on('SIGINT', () => lines.close());
  lines.prompt();
  try {
    for await (const line of lines) return line.trim();
    return undefined;
  } finally {
    lines.close();
    if (!process.stdin.isTTY) process.stderr.write('\n');
  }
}
