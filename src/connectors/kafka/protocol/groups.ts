import type { ProfiledAssignment } from '../../../ports/job-log.js';
import type { CommittedOffset, Generation, GroupSpec, TopicPartition } from '../../../ports/log.js';
import { readErrorCode } from './common.js';
import { Reader } from './reader.js';
import { defineRequest, type PartitionAnswer, type Request } from './request.js';
import { Writer } from './writer.js';

/** With this type and its standard encodings, Kafka's tools show lag and a live group's offsets never expire. */
const PROTOCOL_TYPE = 'consumer';

/** What the leader sends to one member. */
export type Share = Omit<ProfiledAssignment, 'generation'>;

export interface JoinAnswer {
  readonly errorCode: number;
  readonly generationId: number;
  readonly leaderId: string;
  readonly memberId: string;
  /** Empty for all but the leader. */
  readonly members: readonly { memberId: string; subscription: Buffer }[];
}

/** `group:string generationId:int32 memberId:string` */
function writeGeneration(writer: Writer, { group, generationId, memberId }: Generation): Writer {
  return writer.string(group).int32(generationId).string(memberId);
}

function readPartitionList(reader: Reader): TopicPartition[] {
  return reader.topics(() => ({}));
}

/**
 * A consumer's subscription, version 1. The user data counts the member's joins, because a stable group
 * rebalances for a follower only if its subscription has changed. The member's profile, if any, fills the rest of it.
 *
 *     version:int16 [topic:string] userData:bytes owned:[topic:string [partition:int32]]
 */
export function encodeSubscription(
  topics: readonly string[],
  owned: readonly TopicPartition[],
  joins: number,
  profile: string,
): Buffer {
  const writer = new Writer().int16(1);
  return writer
    .array(topics, (topic) => writer.string(topic))
    .bytes(Buffer.concat([new Writer().int64(joins).finish(), Buffer.from(profile)]))
    .partitionList(owned)
    .finish();
}

export function decodeSubscription(subscription: Buffer): { owned: TopicPartition[]; profile: string } {
  const reader = new Reader(subscription).skip(2);
  reader.array(() => reader.string());
  const profile = reader.bytes().subarray(8).toString();
  return { owned: readPartitionList(reader), profile };
}

/**
 * A consumer's assignment, version 1. The user data, if any, is the members' profiles: `[profile:bytes]`.
 *
 *     version:int16 [topic:string [partition:int32]] userData:bytes
 */
function encodeAssignment({ partitions, profiles }: Share): Buffer {
  const userData = new Writer();
  userData.array(profiles, (profile) => userData.bytes(Buffer.from(profile)));
  return new Writer().int16(1).partitionList(partitions).bytes(userData.finish()).finish();
}

function decodeAssignment(assignment: Buffer): Share {
  if (assignment.length === 0) return { partitions: [], profiles: [] };
  const reader = new Reader(assignment).skip(2);
  const [partitions, bytes] = [readPartitionList(reader), reader.bytes()];
  const userData = new Reader(bytes);
  return {
    partitions,
    profiles: bytes.length === 0 ? [] : userData.array(() => userData.bytes().toString()),
  };
}

/**
 * JoinGroup v4. A new member is first told its id, so it can leave while its real join is pending.
 *
 *     request:  group:string sessionTimeoutMs:int32 rebalanceTimeoutMs:int32 memberId:string
 *               protocolType:string [protocol:string subscription:bytes]
 *     response: throttleMs:int32 error:int16 generationId:int32 protocol:string leaderId:string
 *               memberId:string [memberId:string subscription:bytes]
 */
export function joinRequest(spec: GroupSpec, memberId: string, subscription: Buffer): Request<JoinAnswer> {
  return defineRequest(
    { apiName: 'JoinGroup', apiKey: 11, apiVersion: 4, holdMs: spec.rebalanceTimeoutMs },
    (writer) =>
      writer
        .string(spec.group)
        .int32(spec.sessionTimeoutMs)
        .int32(spec.rebalanceTimeoutMs)
        .string(memberId)
        .string(PROTOCOL_TYPE)
        .structs([spec.protocol], (protocol) => writer.string(protocol).bytes(subscription)),
    (reader) => ({
      ...readErrorCode(reader),
      generationId: reader.int32(),
      protocol: reader.string(),
      leaderId: reader.string(),
      memberId: reader.string(),
      members: reader.structs(() => ({ memberId: reader.string(), subscription: reader.bytes() })),
    }),
  );
}

/**
 * SyncGroup v2.
 *
 *     request:  group:string generationId:int32 memberId:string [memberId:string assignment:bytes]
 *     response: throttleMs:int32 error:int16 assignment:bytes
 */
export function syncRequest(
  generation: Generation,
  assignments: readonly (readonly [string, Share])[],
  holdMs: number,
): Request<Share & { errorCode: number }> {
  return defineRequest(
    { apiName: 'SyncGroup', apiKey: 14, apiVersion: 2, holdMs },
    (writer) =>
      writeGeneration(writer, generation).structs(assignments, ([memberId, share]) =>
        writer.string(memberId).bytes(encodeAssignment(share)),
      ),
    (reader) => ({ ...readErrorCode(reader), ...decodeAssignment(reader.bytes()) }),
  );
}

/**
 * Heartbeat v2.
 *
 *     request:  group:string generationId:int32 memberId:string
 *     response: throttleMs:int32 error:int16
 */
export function heartbeatRequest(generation: Generation): Request<{ errorCode: number }> {
  return defineRequest(
    { apiName: 'Heartbeat', apiKey: 12, apiVersion: 2 },
    (writer) => writeGeneration(writer, generation),
    readErrorCode,
  );
}

/**
 * LeaveGroup v2.
 *
 *     request:  group:string memberId:string
 *     response: throttleMs:int32 error:int16
 */
export function leaveRequest(group: string, memberId: string): Request<{ errorCode: number }> {
  return defineRequest(
    { apiName: 'LeaveGroup', apiKey: 13, apiVersion: 2 },
    (writer) => writer.string(group).string(memberId),
    readErrorCode,
  );
}

/**
 * OffsetFetch v7 (flexible), the first version with `requireStable`. No commit reads as offset -1.
 *
 *     request:  group:string [topic:string [partition:int32]] requireStable:int8
 *     response: throttleMs:int32
 *               [topic:string [partition:int32 offset:int64 leaderEpoch:int32 metadata:string error:int16]]
 *               error:int16
 */
export function committedOffsetsRequest(
  group: string,
  partitions: readonly TopicPartition[],
  requireStable: boolean,
): Request<{ errorCode: number; offsets: (CommittedOffset & PartitionAnswer)[] }> {
  return defineRequest(
    { apiName: 'OffsetFetch', apiKey: 9, apiVersion: 7, flexible: true },
    (writer) => writer.string(group).partitionList(partitions).int8(Number(requireStable)),
    (reader) => ({
      offsets: reader.skip(4).topics(() => ({
        offset: reader.int64(),
        metadata: reader.skip(4).string(),
        errorCode: reader.int16(),
      })),
      errorCode: reader.int16(),
    }),
  );
}
