import type { FetchLimits, OffsetRange, Position } from '../../../ports/log.js';
import { runsByTopic } from './partitions.js';
import { defineRequest, type PartitionAnswer, type Request } from './request.js';

const CONSUMER_REPLICA_ID = -1;
const READ_COMMITTED = 1;
const MAX_RESPONSE_BYTES = 64 << 20;

export interface AbortedTransaction {
  readonly producerId: number;
  readonly firstOffset: number;
}

export interface FetchAnswer extends PartitionAnswer, OffsetRange {
  readonly aborted: readonly AbortedTransaction[];
  /** A view of the response. */
  readonly batches: Buffer;
}

/**
 * Fetch v11, without a fetch session. The broker fills its response in the order of `positions`.
 *
 *     request:  replica:int32 maxWaitMs:int32 minBytes:int32 maxBytes:int32 isolation:int8
 *               sessionId:int32 sessionEpoch:int32
 *               [topic:string [partition:int32 leaderEpoch:int32 offset:int64 logStart:int64 maxBytes:int32]]
 *               [forgottenTopic] rack:string
 *     response: throttleMs:int32 error:int16 sessionId:int32
 *               [topic:string [partition:int32 error:int16 highWatermark:int64 stable:int64 logStart:int64
 *                              [producerId:int64 firstOffset:int64] preferredReplica:int32 batches:bytes]]
 */
export function fetchRequest(
  positions: readonly Position[],
  limits: FetchLimits,
  maxBytesOf: (position: Position) => number = () => limits.maxBytesPerPartition,
): Request<FetchAnswer[]> {
  return defineRequest(
    { apiName: 'Fetch', apiKey: 1, apiVersion: 11, holdMs: limits.maxWaitMs },
    (writer) =>
      writer
        .int32(CONSUMER_REPLICA_ID)
        .int32(Math.ceil(limits.maxWaitMs))
        .int32(limits.minBytes)
        .int32(MAX_RESPONSE_BYTES)
        .int8(READ_COMMITTED)
        .int32(0)
        .int32(-1)
        .topics(
          positions,
          (position) => writer.int32(-1).int64(position.offset).int64(-1).int32(maxBytesOf(position)),
          runsByTopic,
        )
        .int32(0)
        .string(''),
    // The outer error concerns fetch sessions only.
    (reader) =>
      reader.skip(10).topics(() => ({
        errorCode: reader.int16(),
        highWatermark: reader.int64(),
        stable: reader.int64(),
        start: reader.int64(),
        aborted: reader.structs(() => ({ producerId: reader.int64(), firstOffset: reader.int64() })),
        batches: reader.skip(4).bytes(),
      })),
  );
}
