import type { CommittedOffset, Generation, TopicPartition } from '../../../ports/log.js';
import { BROKER_TIMEOUT_MS, readErrorCode } from './common.js';
import type { Reader } from './reader.js';
import { defineRequest, type PartitionAnswer, type Request } from './request.js';
import type { Writer } from './writer.js';

const ACKS_ALL = -1;

export interface ProducerEpoch {
  readonly producerId: number;
  readonly epoch: number;
}

export interface Transactor extends ProducerEpoch {
  readonly transactionalId: string;
}

export interface PartitionBatch extends TopicPartition {
  readonly batch: Buffer;
}

/** `transactor` below is `transactionalId:string producerId:int64 epoch:int16`. */
function writeTransactor(writer: Writer, { transactionalId, producerId, epoch }: Transactor): Writer {
  return writer.string(transactionalId).int64(producerId).int16(epoch);
}

/** `throttleMs:int32 [topic:string [partition:int32 error:int16]]` */
function readPartitionErrors(reader: Reader): PartitionAnswer[] {
  return reader.skip(4).topics(() => ({ errorCode: reader.int16() }));
}

/**
 * InitProducerId v1.
 *
 *     request:  transactionalId:string transactionTimeoutMs:int32
 *     response: throttleMs:int32 error:int16 producerId:int64 epoch:int16
 */
export function initProducerIdRequest(
  transactionalId: string,
  transactionTimeoutMs: number,
): Request<ProducerEpoch & { errorCode: number }> {
  return defineRequest(
    { apiName: 'InitProducerId', apiKey: 22, apiVersion: 1 },
    (writer) => writer.string(transactionalId).int32(transactionTimeoutMs),
    (reader) => ({ ...readErrorCode(reader), producerId: reader.int64(), epoch: reader.int16() }),
  );
}

/**
 * AddPartitionsToTxn v1.
 *
 *     request:  transactor [topic:string [partition:int32]]
 *     response: throttleMs:int32 [topic:string [partition:int32 error:int16]]
 */
export function addPartitionsRequest(
  transactor: Transactor,
  partitions: readonly TopicPartition[],
): Request<PartitionAnswer[]> {
  return defineRequest(
    { apiName: 'AddPartitionsToTxn', apiKey: 24, apiVersion: 1 },
    (writer) => writeTransactor(writer, transactor).partitionList(partitions),
    readPartitionErrors,
  );
}

/**
 * AddOffsetsToTxn v1.
 *
 *     request:  transactor group:string
 *     response: throttleMs:int32 error:int16
 */
export function addOffsetsRequest(transactor: Transactor, group: string): Request<{ errorCode: number }> {
  return defineRequest(
    { apiName: 'AddOffsetsToTxn', apiKey: 25, apiVersion: 1 },
    (writer) => writeTransactor(writer, transactor).string(group),
    readErrorCode,
  );
}

/**
 * Produce v7, which takes one batch for each partition.
 *
 *     request:  transactionalId:string acks:int16 timeoutMs:int32 [topic:string [partition:int32 batch:bytes]]
 *     response: [topic:string [partition:int32 error:int16 baseOffset:int64 appendTime:int64 logStart:int64]]
 *               throttleMs:int32
 */
export function produceRequest(
  transactionalId: string | null,
  batches: readonly PartitionBatch[],
): Request<PartitionAnswer[]> {
  return defineRequest(
    { apiName: 'Produce', apiKey: 0, apiVersion: 7 },
    (writer) =>
      writer
        .string(transactionalId)
        .int16(ACKS_ALL)
        .int32(BROKER_TIMEOUT_MS)
        .topics(batches, ({ batch }) => writer.bytes(batch)),
    (reader) =>
      reader.topics(() => {
        const errorCode = reader.int16();
        reader.skip(24);
        return { errorCode };
      }),
  );
}

/**
 * TxnOffsetCommit v3 (flexible), the first version that carries the generation.
 *
 *     request:  transactionalId:string group:string producerId:int64 epoch:int16
 *               generationId:int32 memberId:string instanceId:string
 *               [topic:string [partition:int32 offset:int64 leaderEpoch:int32 metadata:string]]
 *     response: throttleMs:int32 [topic:string [partition:int32 error:int16]]
 */
export function commitOffsetsRequest(
  transactor: Transactor,
  generation: Generation,
  offsets: readonly CommittedOffset[],
): Request<PartitionAnswer[]> {
  return defineRequest(
    { apiName: 'TxnOffsetCommit', apiKey: 28, apiVersion: 3, flexible: true },
    (writer) =>
      writer
        .string(transactor.transactionalId)
        .string(generation.group)
        .int64(transactor.producerId)
        .int16(transactor.epoch)
        .int32(generation.generationId)
        .string(generation.memberId)
        .string(null)
        .topics(offsets, ({ offset, metadata }) => writer.int64(offset).int32(-1).string(metadata)),
    readPartitionErrors,
  );
}

/**
 * EndTxn v1, always as a commit: a new epoch is how we abort.
 *
 *     request:  transactor commit:int8
 *     response: throttleMs:int32 error:int16
 */
export function commitRequest(transactor: Transactor): Request<{ errorCode: number }> {
  return defineRequest(
    { apiName: 'EndTxn', apiKey: 26, apiVersion: 1 },
    (writer) => writeTransactor(writer, transactor).int8(1),
    readErrorCode,
  );
}
