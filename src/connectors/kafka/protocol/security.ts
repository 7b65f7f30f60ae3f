import type { Operation } from '../../../ports/log.js';
import { defineRequest, type Request } from './request.js';

/** By their bits in an answer. */
const OPERATIONS: Readonly<Record<Operation, number>> = {
  read: 3,
  write: 4,
  create: 5,
  delete: 6,
  describe: 8,
  describeConfigs: 10,
};

export interface Allowance {
  readonly errorCode: number;
  readonly operations: ReadonlySet<Operation>;
}

function operationsIn(bits: number): Set<Operation> {
  return new Set((Object.keys(OPERATIONS) as Operation[]).filter((name) => bits & (1 << OPERATIONS[name])));
}

/**
 * SaslHandshake v1.
 *
 *     request:  mechanism:string
 *     response: error:int16 [mechanism:string]
 */
export function saslHandshakeRequest(mechanism: string): Request<{ errorCode: number; offered: string[] }> {
  return defineRequest(
    { apiName: 'SaslHandshake', apiKey: 17, apiVersion: 1 },
    (writer) => writer.string(mechanism),
    (reader) => ({ errorCode: reader.int16(), offered: reader.array(() => reader.string()) }),
  );
}

/**
 * SaslAuthenticate v1. A session that never ends has the lifetime 0.
 *
 *     request:  message:bytes
 *     response: error:int16 errorMessage:string reply:bytes lifetimeMs:int64
 */
export function saslAuthenticateRequest(
  message: string,
): Request<{ errorCode: number; errorMessage: string; reply: string; lifetimeMs: number }> {
  return defineRequest(
    { apiName: 'SaslAuthenticate', apiKey: 36, apiVersion: 1 },
    (writer) => writer.bytes(Buffer.from(message)),
    (reader) => ({
      errorCode: reader.int16(),
      errorMessage: reader.string(),
      reply: reader.bytes().toString(),
      lifetimeMs: reader.int64(),
    }),
  );
}

/**
 * Metadata v8, the first version that says what the client may do with a topic.
 *
 *     request:  [topic:string] autoCreate:int8 clusterOperations:int8 topicOperations:int8
 *     response: throttleMs:int32 [id:int32 host:string port:int32 rack:string] cluster:string controller:int32
 *               [error:int16 topic:string isInternal:int8
 *                [error:int16 partition:int32 leader:int32 epoch:int32 [int32] [int32] [int32]] operations:int32]
 */
export function topicOperationsRequest(topics: readonly string[]): Request<Allowance[]> {
  return defineRequest(
    { apiName: 'Metadata', apiKey: 3, apiVersion: 8 },
    (writer) =>
      writer
        .array(topics, (topic) => writer.string(topic))
        .int8(0)
        .int8(0)
        .int8(1),
    (reader) => {
      const nodes = (): number[] => reader.array(() => reader.int32());
      reader.skip(4).array(() => [reader.skip(4).string(), reader.skip(4).string()]);
      reader.string();
      return reader.skip(4).array(() => {
        const errorCode = reader.int16();
        reader.string();
        reader.skip(1).array(() => [reader.skip(14), nodes(), nodes(), nodes()]);
        return { errorCode, operations: operationsIn(reader.int32()) };
      });
    },
  );
}

/**
 * DescribeGroups v3, likewise for a group.
 *
 *     request:  [group:string] operations:int8
 *     response: throttleMs:int32 [error:int16 group:string state:string protocolType:string protocol:string
 *               [member:string client:string host:string subscription:bytes assignment:bytes] operations:int32]
 */
export function groupOperationsRequest(group: string): Request<Allowance> {
  return defineRequest(
    { apiName: 'DescribeGroups', apiKey: 15, apiVersion: 3 },
    (writer) => writer.int32(1).string(group).int8(1),
    (reader) => {
      const strings = (length: number): string[] => Array.from({ length }, () => reader.string());
      const errorCode = reader.skip(8).int16();
      strings(4);
      reader.array(() => [strings(3), reader.bytes(), reader.bytes()]);
      return { errorCode, operations: operationsIn(reader.int32()) };
    },
  );
}
