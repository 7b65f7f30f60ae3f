/**
 * Turns a sink's rows into bytes. To *encode* is to write a row's key or value in a format. To *frame* is to lay
 * encoded records out as Kafka's record batches. The GPU does both for large batches, and the host for the rest.
 */
import type { Backend, Batch } from '../../../compute/backend.js';
import type { Table } from '../../../data/table.js';
import { GpuBackend } from '../../../gpu/backend.js';
import { asGpuBatch } from '../../../gpu/batch.js';
import type { Framer } from '../../../ports/framing.js';
import type { Registries } from '../../../ports/schema-registry.js';
import { writtenTopicOf } from '../../../topology/database-sinks.js';
import { isTopic } from '../../../topology/locations.js';
import { writesValuesAlone, type Sink } from '../../../topology/plan.js';
import type { BadRecords } from '../bad-records.js';
import type { Origins } from '../origins.js';
import type { Output } from '../outbox.js';
import { MIN_GPU_ROWS } from '../sizes.js';
import { sinkColumnsOf } from './columns.js';
import { GpuSinkEncoder, type HostPath, type Topic } from './encode-on-gpu.js';
import { encodeOnHost, type Failure, type SinkEncoders } from './encode-on-host.js';

/** A sink's kernels are compiled once its large batches add up to this many times `minGpuSinkRows`. */
export const BATCHES_BEFORE_GPU = 32;

/** What it takes to frame records for topics on the GPU. */
export interface Topics {
  readonly framer: Framer | undefined;
  /** Has each topic that the job writes to. */
  readonly partitionCounts: ReadonlyMap<string, number>;
  /** The job's name, if rows for databases go through its staging topics. */
  readonly stagingJob?: string;
}

/** Encodes a sink's rows. Building one checks that its formats can hold them. */
export class SinkWriter {
  private encoders: SinkEncoders;
  private onGpu: GpuSinkEncoder | undefined;
  private rowsFitForGpu = 0;

  constructor(private readonly sink: Sink) {
    const { value, key } = sink;
    this.encoders = { value: value.codec.encoder(value.rowType), key: key?.codec.encoder(key.rowType) };
    this.useTopics(undefined);
  }

  async register(registries: Registries): Promise<void> {
    const { location, value, key } = this.sink;
    if (!isTopic(location)) return;
    this.encoders = {
      value:
        (await value.codec.register?.(value.rowType, `${location.topic}-value`, registries)) ??
        this.encoders.value,
      key:
        (await key?.codec.register?.(key.rowType, `${location.topic}-key`, registries)) ?? this.encoders.key,
    };
  }

  /** Call it after `register`, and whenever the counts may have changed. */
  useTopics(topics: Topics | undefined): void {
    const { sink } = this;
    const [value, key] = [this.encoders.value.onGpu, this.encoders.key?.onGpu];
    const topic = topics && topicOf(sink, topics);
    const canEncode = value && (key || !sink.key) && (topic || writesValuesAlone(sink));
    this.onGpu = canEncode ? new GpuSinkEncoder(sink, { value, key }, topic) : undefined;
  }

  async encode(
    backend: Backend,
    batch: Batch,
    origins: Origins,
    badRecords: BadRecords,
    minGpuRows = MIN_GPU_ROWS,
  ): Promise<Output[]> {
    const host = this.hostPath(backend, origins, badRecords);
    if (!this.onGpu || !(backend instanceof GpuBackend) || batch.rows < minGpuRows) return host.encode(batch);
    this.rowsFitForGpu += batch.rows;
    if (this.rowsFitForGpu <= BATCHES_BEFORE_GPU * minGpuRows) return host.encode(batch);
    return this.onGpu.encode(backend.context, asGpuBatch(batch), origins, host);
  }

  /** Compiles the kernels by encoding a batch of the sink's types, and discards the result. */
  async warmUp(backend: GpuBackend, batch: Batch): Promise<void> {
    const origins = { areRecords: false, tasks: [{ partition: 0, endRecord: 0 }], spans: (): [] => [] };
    const host = { encode: () => Promise.resolve([]), reportIfAllBad: () => Promise.resolve(false) };
    await this.onGpu?.encode(backend.context, asGpuBatch(batch), origins, host);
  }

  private hostPath(backend: Backend, origins: Origins, badRecords: BadRecords): HostPath {
    const { sink, encoders } = this;
    const report = (table: Table, failures: readonly Failure[]): void => {
      const originColumns = [...table.types.keys()].slice(sinkColumnsOf(sink).origin);
      for (const { row, reason, isValueFree } of failures)
        badRecords.report(reason, () => origins.culprit(table, originColumns, row), { isValueFree });
    };
    return {
      async encode(batch) {
        const table = await backend.read(batch);
        const { outputs, failures } = encodeOnHost(sink, encoders, table, origins);
        report(table, failures);
        return outputs;
      },
      async reportIfAllBad(batch) {
        const table = await backend.read(batch);
        const { failures } = encodeOnHost(sink, encoders, table, origins);
        if (failures.length < table.rows) return false;
        report(table, failures);
        return true;
      },
    };
  }
}

function topicOf({ location }: Sink, { framer, partitionCounts, stagingJob }: Topics): Topic | undefined {
  const name = writtenTopicOf(location, stagingJob);
  if (!framer || name === undefined) return undefined;
  return { framer, name, partitions: partitionCounts.get(name) as number };
}
