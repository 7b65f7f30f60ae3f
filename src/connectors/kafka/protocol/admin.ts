/** Metadata and admin requests, on kafkajs's codecs. Error codes are left in the answers. */
import type { Position, TopicPartition } from '../../../ports/log.js';
import type { Address } from '../../address.js';
import { libraryRequest } from '../transport/kafkajs.js';
import { BROKER_TIMEOUT_MS } from './common.js';
import { groupByTopic } from './partitions.js';
import type { PartitionAnswer, Request } from './request.js';

const TOPIC_RESOURCE = 2;
const BROKER_DEFAULT = -1;

export interface Outcome {
  readonly errorCode: number;
  readonly errorMessage?: string | null;
}

export interface Metadata {
  readonly brokers: readonly (Address & { nodeId: number })[];
  readonly controllerId: number;
  readonly topicMetadata: readonly {
    topicErrorCode: number;
    topic: string;
    isInternal: boolean;
    partitionMetadata: readonly { partitionId: number; leader: number }[];
  }[];
}

export interface Coordinated {
  readonly kind: 'group' | 'transactional id';
  readonly id: string;
}

type ByTopic<T> = { topic: string; partitions: (T & { partition: number; errorCode: number })[] }[];

function flatten<T>(topics: ByTopic<T>): (T & PartitionAnswer)[] {
  return topics.flatMap(({ topic, partitions }) => partitions.map((answer) => ({ ...answer, topic })));
}

/** Of every topic, unless one is named. */
export function metadataRequest(topic?: string): Request<Metadata> {
  return libraryRequest(
    'Metadata',
    6,
    { topics: topic === undefined ? [] : [topic], allowAutoTopicCreation: false },
    (all: Metadata) => all,
  );
}

export function findCoordinatorRequest({
  kind,
  id,
}: Coordinated): Request<Outcome & { coordinator: Address }> {
  const fields = { groupId: id, coordinatorType: kind === 'group' ? 0 : 1 };
  return libraryRequest('GroupCoordinator', 2, fields, (all: Outcome & { coordinator: Address }) => all);
}

/** The offset is -1 where no record is as late as `timestamp`. */
export function listOffsetsRequest(
  partitions: readonly TopicPartition[],
  timestamp: number,
  isolation: 'committed' | 'uncommitted',
): Request<(PartitionAnswer & Position)[]> {
  const topics = groupByTopic(partitions.map(({ topic, partition }) => ({ topic, partition, timestamp })));
  const fields = { topics, isolationLevel: Number(isolation === 'committed') };
  return libraryRequest(
    'ListOffsets',
    3,
    fields,
    ({ responses }: { responses: ByTopic<{ offset: string }> }) =>
      flatten(responses).map((answer) => ({ ...answer, offset: Number(answer.offset) })),
  );
}

export function deleteRecordsRequest(before: readonly Position[]): Request<PartitionAnswer[]> {
  const fields = { topics: groupByTopic(before), timeout: BROKER_TIMEOUT_MS };
  return libraryRequest('DeleteRecords', 1, fields, ({ topics }: { topics: ByTopic<object> }) =>
    flatten(topics),
  );
}

export function createTopicRequest(
  topic: string,
  numPartitions: number,
  configs: Readonly<Record<string, string | number>>,
  validateOnly = false,
): Request<Outcome> {
  const configEntries = Object.entries(configs).map(([name, value]) => ({ name, value: String(value) }));
  const topics = [{ topic, numPartitions, replicationFactor: BROKER_DEFAULT, configEntries }];
  return libraryRequest(
    'CreateTopics',
    3,
    { topics, validateOnly, timeout: BROKER_TIMEOUT_MS },
    firstTopicOutcome,
  );
}

export function deleteTopicRequest(topic: string): Request<Outcome> {
  return libraryRequest(
    'DeleteTopics',
    1,
    { topics: [topic], timeout: BROKER_TIMEOUT_MS },
    firstTopicOutcome,
  );
}

function firstTopicOutcome({ topicErrors }: { topicErrors: Outcome[] }): Outcome {
  return topicErrors[0];
}

type TopicConfigs = Outcome & { configEntries: { configName: string; configValue: string }[] };

export function topicConfigsRequest(topic: string, configNames: readonly string[]): Request<TopicConfigs> {
  const fields = { resources: [{ type: TOPIC_RESOURCE, name: topic, configNames }] };
  return libraryRequest(
    'DescribeConfigs',
    2,
    fields,
    ({ resources }: { resources: TopicConfigs[] }) => resources[0],
  );
}

type GroupDescription = Outcome & { members: unknown[] };

export function describeGroupRequest(group: string): Request<GroupDescription> {
  const fields = { groupIds: [group] };
  return libraryRequest(
    'DescribeGroups',
    2,
    fields,
    ({ groups }: { groups: GroupDescription[] }) => groups[0],
  );
}

export function deleteGroupRequest(group: string): Request<Outcome> {
  return libraryRequest('DeleteGroups', 1, [group], ({ results }: { results: Outcome[] }) => results[0]);
}
