import { randomBytes } from 'node:crypto';
import type { Backend } from '../compute/backend.js';
import type { Compression } from '../connectors/kafka/compression/names.js';
import { connectKafka } from '../connectors/kafka/kafka-log.js';
import { mergeAccess, securityOf, type KafkaAccess } from '../connectors/kafka/security/access.js';
import { connectRedis } from '../connectors/redis/redis-store.js';
import { openBackend, type BackendChoice } from '../gpu/open-backend.js';
import { Counters } from '../monitoring/counters.js';
import type { CheckpointStore } from '../ports/checkpoint-store.js';
import type { AdminLog } from '../ports/log.js';
import type { Logger } from '../ports/logger.js';
import type { Services } from '../runtime/cluster/services.js';
import type { Engine } from '../runtime/dataflow/engine.js';
import { sizesFor } from '../runtime/dataflow/sizes.js';
import { systemClock } from '../runtime/system-clock.js';
import { StateMemory } from '../state/state-memory.js';
import { compileKernels } from '../topology/compile-kernels.js';
import { isInternalTopic } from '../topology/locations.js';
import type { Plan } from '../topology/plan.js';
import { given, kafkaAccessOf, redisAccessOf, type ClusterOptions } from './cluster-options.js';
import { databaseAccessOf } from './database-options.js';
import { loadPlan, type LoadedPlan } from './load-job.js';
import type { MemoryOptions } from './options.js';
import { registriesOf, type RegistryOptions } from './registry-options.js';

export function newNonce(): string {
  return randomBytes(8).toString('hex');
}

/** Opens connections and devices for a command, and closes them all when it ends. */
export class Resources {
  private readonly opened: { close(): Promise<void> }[] = [];
  private plan?: LoadedPlan;

  constructor(readonly logger: Logger) {}

  /** Plans a job, and remembers what it says about its cluster. */
  async loadPlan(path: string, params: ReadonlyMap<string, string>, isScratch = false): Promise<LoadedPlan> {
    return this.usePlan(await loadPlan(path, params, isScratch));
  }

  usePlan(plan: LoadedPlan): LoadedPlan {
    return (this.plan = plan);
  }

  kafkaAccess(options: ClusterOptions): KafkaAccess {
    return mergeAccess(this.plan?.kafkaAccess ?? {}, kafkaAccessOf(options));
  }

  /** Redis is connected only if `needsStore`. */
  async services(options: ClusterOptions, needsStore: boolean): Promise<Services & { log: AdminLog }> {
    const { logger } = this;
    const access = this.kafkaAccess(options);
    const log = await connectKafka({
      brokers: options.brokers.split(',').map((broker) => broker.trim()),
      clientId: access.kafkaClientId ?? 'gstream',
      logger,
      security: securityOf(access),
      compressionOf: (topic) => this.compressionOf(topic, options),
    });
    return {
      log: this.keep(log),
      store: needsStore ? await this.store(options) : undefined,
      clock: systemClock,
      logger,
      newNonce,
    };
  }

  async store(options: ClusterOptions): Promise<CheckpointStore> {
    return this.keep(
      await connectRedis({ url: options.redis, access: redisAccessOf(options), logger: this.logger }),
    );
  }

  async backend(choice: BackendChoice): Promise<Backend> {
    return this.keep(await openBackend(choice));
  }

  /** With an equal share of the memory for each of `lanes`. */
  async engine(
    plan: Plan,
    choice: BackendChoice,
    options: MemoryOptions & RegistryOptions,
    lanes = 1,
  ): Promise<Engine & { metrics: Counters }> {
    const backend = await this.backend(choice);
    await compileKernels(plan, backend);
    const memory = new StateMemory(backend, {
      deviceBytes: options.gpuMemory / lanes,
      hostBytes: options.hostMemory / lanes,
      spillDirectory: options.spillDir,
    });
    return {
      plan,
      memory,
      sizes: sizesFor(plan, memory),
      metrics: new Counters(),
      registries: registriesOf(options),
      databaseAccessOf: databaseAccessOf(options),
    };
  }

  /** Closes one before the rest. */
  async release(resource: { close(): Promise<void> } | undefined): Promise<void> {
    const index = resource ? this.opened.indexOf(resource) : -1;
    if (index >= 0) await this.opened.splice(index, 1)[0].close();
  }

  async close(): Promise<void> {
    for (const resource of this.opened.splice(0).reverse()) await resource.close();
  }

  private compressionOf(topic: string, { compression, shuffleCompression }: ClusterOptions): Compression {
    if (isInternalTopic(topic)) return given(shuffleCompression) ?? 'none';
    return given(compression) ?? this.plan?.compressions?.get(topic) ?? 'none';
  }

  private keep<T extends { close(): Promise<void> }>(resource: T): T {
    this.opened.push(resource);
    return resource;
  }
}
