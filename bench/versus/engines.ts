import { join } from 'node:path';
import { Redis } from 'ioredis';
import { CLI } from '../../scripts/paths.js';
import { FLINK_JVM_OPTIONS } from '../../scripts/setup/flink.js';
import { Pinned } from './cores.js';
import { writeScript, type Task } from './script.js';
import type { Setting } from './setting.js';

export interface Job {
  readonly process: Pinned;
  /** Leaves nothing but its output. */
  stop(): Promise<void>;
}

export interface Engine {
  readonly name: string;
  /** Resolves once the job is about to read. */
  start(task: Task): Promise<Job>;
}

export interface GStreamOptions {
  readonly backend: 'gpu' | 'cpu';
  readonly lanes: number;
  readonly env?: NodeJS.ProcessEnv;
}

const FLINK_HEAP = '16g';

/** Each job is a new pod, with a cold JIT. It is ready when its first lane is. */
export function gstream(setting: Setting, { backend, lanes, env }: GStreamOptions): Engine {
  const { cores, brokers, redis, commitIntervalMs } = setting;
  const flags = {
    brokers,
    redis,
    backend,
    lanes,
    'commit-interval': `${commitIntervalMs}ms`,
    'http-port': 0,
  };
  const args = Object.entries(flags).flatMap(([name, value]) => [`--${name}`, String(value)]);
  return {
    name: `GStream (${backend}, ${lanes} ${lanes === 1 ? 'lane' : 'lanes'})`,
    async start(task) {
      const pod = new Pinned(cores, [process.execPath, CLI, 'run', writeScript(setting, task), ...args], env);
      await pod.hear('"msg":"assigned"');
      return { process: pod, stop: () => pod.stop().then(() => removeState(setting, task.output)) };
    },
  };
}

async function removeState({ log, redis }: Setting, job: string): Promise<void> {
  const topics = (await log.topicNames()).filter((name) => name.startsWith(`gstream.${job}.`));
  await Promise.all(topics.map((topic) => log.deleteTopic(topic)));
  const client = new Redis(redis);
  await client.flushall().finally(() => client.disconnect());
}

/** Its jobs share one JVM, and so what the JIT has learned. */
export function flink(setting: Setting, jars: string): Engine & { close(): Promise<void> } {
  const { cores, commitIntervalMs, folder } = setting;
  const options = [
    ...FLINK_JVM_OPTIONS,
    `-Xms${FLINK_HEAP}`,
    `-Xmx${FLINK_HEAP}`,
    '-XX:+UseParallelGC',
    '-XX:+UseTransparentHugePages',
    `-Djava.io.tmpdir=${folder}`,
  ];
  const args = [cores.length, commitIntervalMs, folder].map(String);
  const jvm = new Pinned(cores, ['java', ...options, '-cp', join(jars, '*'), 'Race', ...args]);
  const ask = async (order: string, answer: string): Promise<void> => {
    jvm.tell(order);
    await jvm.hear(answer);
  };
  return {
    name: 'Flink',
    async start(task) {
      await ask(writeScript(setting, task), 'ready');
      return { process: jvm, stop: () => ask('cancel', 'cancelled') };
    },
    close: () => jvm.stop(),
  };
}
