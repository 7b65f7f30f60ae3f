import { defineRequest, type Request } from './request.js';

export interface TopicIdAnswer {
  readonly errorCode: number;
  readonly topic: string;
  /** As Kafka's tools print it. Undefined if the topic has none. */
  readonly id: string | undefined;
}

const UUID_BYTES = 16;

/**
 * Metadata v10, the first version with topic ids.
 *
 *     request:  [id:uuid topic:string] autoCreate:int8 clusterOperations:int8 topicOperations:int8
 *     response: throttleMs:int32 [id:int32 host:string port:int32 rack:string] cluster:string controller:int32
 *               [error:int16 topic:string id:uuid isInternal:int8
 *                [error:int16 partition:int32 leader:int32 epoch:int32 [int32] [int32] [int32]] operations:int32]
 */
export function topicIdsRequest(topics: readonly string[]): Request<TopicIdAnswer[]> {
  return defineRequest(
    { apiName: 'Metadata', apiKey: 3, apiVersion: 10, flexible: true },
    (writer) =>
      writer
        .structs(topics, (topic) => writer.int64(0).int64(0).string(topic))
        .int8(0)
        .int8(0)
        .int8(0),
    (reader) => {
      const nodes = (): number[] => reader.array(() => reader.int32());
      reader.skip(4).structs(() => [reader.skip(4).string(), reader.skip(4).string()]);
      reader.string();
      return reader.skip(4).structs(() => {
        const [errorCode, topic, uuid] = [reader.int16(), reader.string(), reader.slice(UUID_BYTES)];
        reader.skip(1).structs(() => [reader.skip(14), nodes(), nodes(), nodes()]);
        reader.skip(4);
        return { errorCode, topic, id: uuid.some(Boolean) ? uuid.toString('base64url') : undefined };
      });
    },
  );
}
