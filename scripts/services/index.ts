import { succeeds } from '../setup/commands.js';
import { type KafkaOptions, startKafka } from './local-kafka.js';
import { startRedis } from './local-redis.js';

export { type LocalKafka, startKafka } from './local-kafka.js';
export { type LocalRedis, startRedis } from './local-redis.js';

export interface Addresses {
  /** The value of `GSTREAM_BROKERS`. */
  readonly brokers: string;
  /** The value of `GSTREAM_REDIS`. */
  readonly redis: string;
}

export interface Services extends Addresses {
  /** Where they run, in words. */
  readonly origin: string;
  close(): Promise<void>;
}

/**
 * Starts one Kafka broker and one Redis on loopback: in containers if a Docker engine runs, but not for
 * throughput, as a container would take neither our settings nor our cores.
 */
export async function startServices(tuning?: KafkaOptions['tuning']): Promise<Services> {
  const usesDocker =
    tuning !== 'throughput' && (await succeeds('docker', ['version'], { timeoutMs: 10_000 }));
  const containers = usesDocker ? await import('./containers.js') : undefined;
  const redis = await (containers ? containers.startRedisContainer() : startRedis());
  try {
    const kafka = await (containers ? containers.startKafkaContainer() : startKafka({ tuning }));
    return {
      brokers: kafka.brokers,
      redis: redis.url,
      origin: containers ? 'containers' : 'local processes',
      async close(): Promise<void> {
        await Promise.all([kafka.close(), redis.close()]);
      },
    };
  } catch (error) {
    await redis.close();
    throw error;
  }
}

/** The services that `GSTREAM_BROKERS` and `GSTREAM_REDIS` name if both are set, else new ones. */
export async function findOrStartServices(tuning?: KafkaOptions['tuning']): Promise<Services> {
  const { GSTREAM_BROKERS: brokers, GSTREAM_REDIS: redis } = process.env;
  if (!brokers || !redis) return startServices(tuning);
  return { brokers, redis, origin: 'from the environment', close: () => Promise.resolve() };
}
