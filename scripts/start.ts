import { program } from 'commander';
import { messageOf } from '../src/data/errors.js';
import { runOnFile, runOnKafka, type DemoOptions } from './demo/demo.js';
import { stopKafkajsIdleTimer } from './kafkajs-timer.js';
import { positiveInteger } from './options.js';
import { startServices } from './services/index.js';
import { describeAdapter, ensureAdapter } from './setup/adapter.js';
import { build } from './setup/build.js';
import { runScript, say } from './setup/commands.js';

const options = program
  .name('npm start --')
  .description(
    'Starts Kafka and Redis, feeds generated bids to the example job, prints its windows and opens its dashboard.',
  )
  .option('--seconds <count>', 'stop after the job has run this long', positiveInteger)
  .option('--no-open', "print the dashboard's address, but do not open it")
  .parse()
  .opts<DemoOptions>();

async function chooseBackend(): Promise<'gpu' | 'cpu'> {
  try {
    const adapter = await ensureAdapter();
    say(`${adapter.isSoftware ? 'Found no GPU. ' : ''}Using ${describeAdapter(adapter)}.`);
    return 'gpu';
  } catch (error) {
    say(`${messageOf(error)}\nUsing the CPU backend instead.`);
    return 'cpu';
  }
}

stopKafkajsIdleTimer();
await runScript(async () => {
  await build();
  const backend = await chooseBackend();
  say('Starting Kafka and Redis…');
  const services = await startServices().catch((error: unknown) => {
    say(`${messageOf(error)}\nWithout Kafka and Redis, running the same job on a file instead.`);
  });
  if (services) await runOnKafka(services, backend, options).finally(() => services.close());
  else await runOnFile(backend);
});
