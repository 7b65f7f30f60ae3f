/**
 * A Kafka client, as the `Log` port describes it. A partition's *leader* is the broker that serves it, and a
 * *coordinator* is the broker that manages a group or a transactional id. A *transient fault* is one that trying again
 * can cure. Requests are in `protocol/`, sockets in `transport/`, and record batches in `records/`.
 */
import { GStreamError } from '../../data/errors.js';
import type { JobLog, ProfiledMembership, Throttle } from '../../ports/job-log.js';
import type { AdminLog, Fetch, FetchLimits, GroupSpec, Position, Producer, Write } from '../../ports/log.js';
import type { Logger } from '../../ports/logger.js';
import { parseAddress, withoutCredentials, type Address } from '../address.js';
import { Admin } from './admin.js';
import { BatchSender } from './batch-sender.js';
import { Cluster } from './cluster.js';
import type { Compression } from './compression/names.js';
import { Fetcher } from './fetcher.js';
import { Leaders } from './leaders.js';
import { KafkaMembership } from './membership.js';
import { openProducer } from './producer.js';
import { produceRequest } from './protocol/transactions.js';
import { batchMemory } from './records/batch-memory.js';
import { gpuFramer } from './records/gpu-framer.js';
import { NO_PRODUCER, writeBatches } from './records/write-batches.js';
import type { KafkaSecurity } from './security/settings.js';

export interface KafkaOptions {
  /** Each is `host:port`. One that answers is enough. */
  readonly brokers: readonly string[];
  readonly clientId: string;
  readonly logger: Logger;
  readonly security?: KafkaSecurity;
  /** For what transactions write. None, unless given. */
  readonly compressionOf?: (topic: string) => Compression;
}

export async function connectKafka(options: KafkaOptions): Promise<JobLog & AdminLog> {
  const { brokers, clientId, logger, security = {}, compressionOf = (): Compression => 'none' } = options;
  const cluster = new Cluster(
    (brokers.length > 0 ? brokers : ['']).map(parseBroker),
    clientId,
    security,
    logger,
  );
  try {
    await cluster.connect();
  } catch (error) {
    cluster.close();
    throw error;
  }
  return new KafkaLog(cluster, compressionOf);
}

function parseBroker(text: string): Address {
  const address = parseAddress(text.trim());
  if (address) return address;
  throw new GStreamError(
    'INVALID_OPTION',
    `"${withoutCredentials(text)}" is not a broker's address. Set --brokers to host:port, or to several with commas between.`,
  );
}

class KafkaLog extends Admin implements JobLog, AdminLog {
  /** The size of the largest record batch that each topic takes, as last heard. */
  private readonly batchLimits = new Map<string, number>();
  readonly framer = gpuFramer((topic) => ({
    maxBatchBytes: this.batchLimits.get(topic),
    compression: this.compressionOf(topic),
  }));
  private readonly fetcher = new Fetcher(this.cluster, this.leaders);
  private readonly sender = new BatchSender(this.cluster, this.leaders);

  constructor(
    cluster: Cluster,
    private readonly compressionOf: (topic: string) => Compression,
  ) {
    super(cluster, new Leaders(cluster));
  }

  override async maxBatchBytes(topic: string): Promise<number> {
    const limit = await super.maxBatchBytes(topic);
    this.batchLimits.set(topic, limit);
    return limit;
  }

  async append({ topic, partition, records }: Write): Promise<void> {
    const maxBatchBytes = this.batchLimits.get(topic) ?? (await this.maxBatchBytes(topic));
    const { batches } = writeBatches([records], { ...NO_PRODUCER, topic, maxBatchBytes, timeMs: Date.now() });
    for (const batch of batches) {
      await this.leaders.ask([{ topic, partition, batch }], { request: (led) => produceRequest(null, led) });
      batchMemory.give(batch);
    }
  }

  fetch(positions: readonly Position[], limits: FetchLimits): Promise<Fetch> {
    return this.fetcher.fetch(positions, limits);
  }

  onThrottle(listener: (throttle: Throttle) => void): void {
    this.cluster.throttles.listen(listener);
  }

  membership(spec: GroupSpec): ProfiledMembership {
    return new KafkaMembership(this.cluster, spec);
  }

  producer(transactionalId: string, transactionTimeoutMs: number): Promise<Producer> {
    const services = {
      cluster: this.cluster,
      leaders: this.leaders,
      admin: this,
      sender: this.sender,
      compressionOf: this.compressionOf,
    };
    return openProducer(services, transactionalId, transactionTimeoutMs);
  }

  close(): Promise<void> {
    this.cluster.close();
    return this.fetcher.settle();
  }
}
