import { InvalidArgumentError, program } from 'commander';
import { interruption, pause } from '../interruption.js';
import { stopKafkajsIdleTimer } from '../kafkajs-timer.js';
import { runScript, say } from '../setup/commands.js';
import { startServices } from './index.js';
import { createTopics } from './topics.js';

const PARTITIONS = 2;

function addTopic(name: string, earlier: readonly string[] = []): string[] {
  if (!/^[\w.-]{1,249}$/.test(name))
    throw new InvalidArgumentError('A name has letters, digits, ".", "_" and "-". Put spaces between names.');
  return [...new Set([...earlier, name])];
}

const { topics } = program
  .name('npm run services --')
  .description('Starts Kafka and Redis on loopback, prints their addresses, and runs until it is stopped.')
  .option('--topics <names...>', `create these topics, with ${PARTITIONS} partitions each`, addTopic)
  .parse()
  .opts<{ topics?: string[] }>();

stopKafkajsIdleTimer();
await runScript(async () => {
  say('Starting Kafka and Redis…');
  const services = await startServices();
  const interrupted = interruption().signal;
  if (topics) await createTopics(services.brokers, topics, PARTITIONS);
  console.log(`GSTREAM_BROKERS=${services.brokers}\nGSTREAM_REDIS=${services.redis}`);
  say(`Ready (${services.origin}). Ctrl-C stops them and removes their data.`);
  while (!interrupted.aborted) await pause(60_000, interrupted);
  await services.close();
});
