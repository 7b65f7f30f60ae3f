import { GStreamError, hasCode } from '../../data/errors.js';
import type {
  AdminLog,
  CommittedOffset,
  OffsetRange,
  Operation,
  Position,
  TopicPartition,
  TopicSpec,
} from '../../ports/log.js';
import { accept, type Cluster } from './cluster.js';
import { brokerError, checkCode, Denied, TransientFault } from './faults.js';
import type { Leaders } from './leaders.js';
import {
  createTopicRequest,
  deleteGroupRequest,
  deleteRecordsRequest,
  deleteTopicRequest,
  describeGroupRequest,
  listOffsetsRequest,
  topicConfigsRequest,
  type Outcome,
} from './protocol/admin.js';
import { Code } from './protocol/common.js';
import { committedOffsetsRequest } from './protocol/groups.js';
import { partitionName } from './protocol/partitions.js';
import { groupOperationsRequest, topicOperationsRequest } from './protocol/security.js';
import { topicIdsRequest } from './protocol/topic-ids.js';
import type { Request } from './protocol/request.js';
import { allowedSettings, PolicyRefusal } from './topic-policy.js';
import { createArguments, reviewSettings, TOPIC_SETTINGS, type Settings } from './topic-settings.js';

const EARLIEST = -2;
const LATEST = -1;
const DEFAULT_MAX_MESSAGE_BYTES = 1_048_588;
const REFUSED_SETTINGS: readonly number[] = [Code.POLICY_VIOLATION, Code.INVALID_CONFIG];

/** Topics, offsets and groups, as the `Log` port describes them. */
export class Admin {
  constructor(
    protected readonly cluster: Cluster,
    protected readonly leaders: Leaders,
  ) {}

  async partitionCount(topic: string): Promise<number | undefined> {
    return (await this.cluster.retry(() => this.leaders.lookUp(topic)))?.length;
  }

  async topicNames(): Promise<string[]> {
    const { topicMetadata } = await this.cluster.retry(() => this.leaders.metadata());
    return topicMetadata.flatMap(({ topic, isInternal }) => (isInternal ? [] : [topic])).sort();
  }

  topicIds(topics: readonly string[]): Promise<Map<string, string>> {
    const { cluster } = this;
    const request = topicIdsRequest(topics);
    return cluster.retry(() =>
      cluster.withAnyBroker(async (address) => {
        const ids = new Map<string, string>();
        if (!(await cluster.connections.supports(address, request))) return ids;
        for (const { errorCode, topic, id } of await cluster.connections.send(address, request)) {
          if (errorCode === Code.UNKNOWN_TOPIC_OR_PARTITION) {
            // This broker may be behind the others, and a missing id would be taken for an unchanged one.
            if (await this.leaders.lookUp(topic))
              throw new TransientFault(`a broker does not know topic "${topic}" yet`);
            continue;
          }
          cluster.checkTopicCode(request.apiName, topic, errorCode);
          if (id !== undefined) ids.set(topic, id);
        }
        return ids;
      }),
    );
  }

  async createTopic(spec: TopicSpec): Promise<void> {
    const { name } = spec;
    try {
      await this.createWithinPolicy(spec);
    } catch (error) {
      if (!hasCode(error, 'LOG_REFUSED')) throw error;
      // Where clients may not create topics, an operator has perhaps done it for us.
      if ((await this.partitionCount(name)) === undefined) {
        if (error instanceof PolicyRefusal) throw error;
        const command = `kafka-topics.sh --bootstrap-server BROKER ${createArguments(spec)}`;
        throw new GStreamError(
          'LOG_REFUSED',
          `${error.message}\nOr have the topic created beforehand: ${command}`,
        );
      }
    }
    const leaders = await this.cluster.retry(async () => {
      const found = await this.leaders.lookUp(name);
      if (!found) throw new TransientFault(`the new topic "${name}" has not appeared`);
      return found;
    });
    // A leader answers only once it has opened its partition.
    const all = leaders.map((_, partition) => ({ topic: name, partition }));
    await this.listOffsets(all, LATEST, 'uncommitted');
  }

  async deleteTopic(topic: string): Promise<void> {
    await this.askController(topic, deleteTopicRequest(topic), Code.UNKNOWN_TOPIC_OR_PARTITION);
    await this.cluster.retry(async () => {
      this.leaders.forget(topic);
      if (await this.leaders.lookUp(topic))
        throw new TransientFault(`the deleted topic "${topic}" has not gone`);
    });
  }

  async mayCreateTopic(name: string): Promise<boolean> {
    try {
      // A topic policy may insist on settings that this request lacks.
      await this.askController(
        name,
        createTopicRequest(name, 1, {}, true),
        Code.TOPIC_ALREADY_EXISTS,
        ...REFUSED_SETTINGS,
      );
      return true;
    } catch (error) {
      if (hasCode(error, 'LOG_REFUSED')) return false;
      throw error;
    }
  }

  async checkTopic(spec: TopicSpec): Promise<void> {
    if ((await this.partitionCount(spec.name)) === undefined) return;
    const names = Object.keys(TOPIC_SETTINGS[spec.kind]);
    const settings = await this.settingsOf(spec.name, names, "Cannot check the topic's settings");
    const review = reviewSettings(spec, settings);
    if (review?.losesRecords) throw new GStreamError('INVALID_OPTION', review.message);
    if (review) this.cluster.logger.warn({}, review.message);
  }

  async allowedOperations({
    kind,
    name,
  }: Parameters<AdminLog['allowedOperations']>[0]): Promise<ReadonlySet<Operation> | undefined> {
    const { cluster } = this;
    try {
      if (kind === 'group')
        return (await this.askGroup(name, groupOperationsRequest(name), accept())).operations;
      if ((await this.partitionCount(name)) === undefined) return undefined;
      return await cluster.retry(() =>
        cluster.withAnyBroker(async (address) => {
          const [{ errorCode, operations }] = await cluster.connections.send(
            address,
            topicOperationsRequest([name]),
          );
          cluster.checkTopicCode('Metadata', name, errorCode);
          return operations;
        }),
      );
    } catch (error) {
      if (error instanceof Denied) return new Set();
      throw error;
    }
  }

  /** The size of the largest record batch that a topic takes. */
  async maxBatchBytes(topic: string): Promise<number> {
    const names = ['max.message.bytes', 'segment.bytes'];
    const settings = await this.settingsOf(topic, names, "Assuming Kafka's default max.message.bytes");
    const limits = [...settings.values()].map(Number).filter((limit) => limit > 0);
    return limits.length > 0 ? Math.min(...limits) : DEFAULT_MAX_MESSAGE_BYTES;
  }

  async offsetRanges(partitions: readonly TopicPartition[]): Promise<OffsetRange[]> {
    // Each of these offsets only grows, so asking for the lowest first keeps them in order.
    const starts = await this.listOffsets(partitions, EARLIEST, 'uncommitted');
    const stables = await this.listOffsets(partitions, LATEST, 'committed');
    const ends = await this.listOffsets(partitions, LATEST, 'uncommitted');
    return starts.map((start, index) => ({ start, stable: stables[index], highWatermark: ends[index] }));
  }

  async offsetsAtTime(partitions: readonly TopicPartition[], timeMs: number): Promise<number[]> {
    // The ends come first, or a record that arrives between the two questions would be passed over.
    const stables = await this.listOffsets(partitions, LATEST, 'committed');
    const found = await this.listOffsets(partitions, Math.max(Math.ceil(timeMs), 0), 'committed');
    return found.map((offset, index) => (offset < 0 ? stables[index] : offset));
  }

  async purge(before: readonly Position[]): Promise<void> {
    // To Kafka, offset -1 means everything.
    await this.leaders.ask(
      before.filter(({ offset }) => offset > 0),
      { request: deleteRecordsRequest },
    );
  }

  async committedOffsets(
    group: string,
    partitions: readonly TopicPartition[],
    { stable }: { readonly stable: boolean },
  ): Promise<(CommittedOffset | undefined)[]> {
    const request = committedOffsetsRequest(group, partitions, stable);
    const { offsets } = await this.askGroup(group, request, (response, resource) => {
      checkCode(response.errorCode, resource);
      for (const answer of response.offsets.filter(({ errorCode }) => errorCode !== Code.NONE)) {
        const error = brokerError(answer.errorCode, `${partitionName(answer)} in ${resource}`);
        throw this.cluster.explain(error, request.apiName, answer);
      }
    });
    const byPartition = new Map(offsets.map((answer) => [partitionName(answer), answer]));
    return partitions.map(({ topic, partition }) => {
      const found = byPartition.get(partitionName({ topic, partition }));
      return found && found.offset >= 0
        ? { topic, partition, offset: found.offset, metadata: found.metadata }
        : undefined;
    });
  }

  async groupSize(group: string): Promise<number> {
    return (await this.askGroup(group, describeGroupRequest(group), accept(Code.GROUP_ID_NOT_FOUND))).members
      .length;
  }

  async deleteGroup(group: string): Promise<void> {
    await this.askGroup(group, deleteGroupRequest(group), accept(Code.GROUP_ID_NOT_FOUND));
  }

  private async createWithinPolicy(spec: TopicSpec): Promise<void> {
    const { name, partitions, kind } = spec;
    const ask = async (settings: Settings, validateOnly: boolean): Promise<Outcome | undefined> => {
      const request = createTopicRequest(name, partitions, settings, validateOnly);
      const outcome = await this.askController(name, request, Code.TOPIC_ALREADY_EXISTS, ...REFUSED_SETTINGS);
      return REFUSED_SETTINGS.includes(outcome.errorCode) ? outcome : undefined;
    };
    if (!(await ask(TOPIC_SETTINGS[kind], false))) return;
    const allowed = await allowedSettings(kind, async (settings) => !(await ask(settings, true)));
    // If nothing is allowed, the refusal of the fewest settings gives the true reason.
    const settings = allowed ?? { 'cleanup.policy': TOPIC_SETTINGS[kind]['cleanup.policy'] };
    const refusal = await ask(settings, false);
    if (refusal) {
      throw new PolicyRefusal(spec, settings, refusal.errorMessage);
    }
    const { logger } = this.cluster;
    logger.info(
      { topic: name, ...settings },
      "Created a topic with the settings that the cluster's policy allows",
    );
    if (
      kind === 'retained' &&
      [settings['retention.ms'], settings['retention.bytes']].some((limit) => limit !== -1)
    )
      logger.warn(
        { topic: name },
        'The cluster limits retention, so Kafka may delete shuffle records that a restart needs',
      );
  }

  /** Empty if we may not see them. The warning then begins with `consequence`. */
  private settingsOf(
    topic: string,
    names: readonly string[],
    consequence: string,
  ): Promise<Map<string, string>> {
    const { cluster } = this;
    const request = topicConfigsRequest(topic, names);
    return cluster.retry(async () => {
      await this.leaders.require(topic);
      return cluster.withAnyBroker(async (address) => {
        const { errorCode, configEntries } = await cluster.connections.send(address, request);
        if (errorCode === Code.TOPIC_AUTHORIZATION_FAILED)
          cluster.logger.warn({ topic }, `${consequence}: this client lacks the ACL DescribeConfigs on it`);
        else cluster.checkTopicCode(request.apiName, topic, errorCode);
        return new Map(configEntries.map(({ configName, configValue }) => [configName, configValue]));
      });
    });
  }

  private async listOffsets(
    partitions: readonly TopicPartition[],
    timestamp: number,
    isolation: 'committed' | 'uncommitted',
  ): Promise<number[]> {
    const answers = await this.leaders.ask(partitions, {
      request: (led) => listOffsetsRequest(led, timestamp, isolation),
    });
    return answers.map(({ offset }) => offset);
  }

  private askGroup<Response>(
    group: string,
    request: Request<Response>,
    check: (response: Response, resource: string) => void,
  ): Promise<Response> {
    return this.cluster.retry(() =>
      this.cluster.askCoordinator({ kind: 'group', id: group }, request, check),
    );
  }

  private askController(topic: string, request: Request<Outcome>, ...expected: number[]): Promise<Outcome> {
    return this.cluster.retry(async () => {
      const { brokers, controllerId } = await this.leaders.metadata(topic);
      const controller = brokers.find(({ nodeId }) => nodeId === controllerId) ?? brokers[0];
      const outcome = await this.cluster.connections.send(controller, request);
      if (!expected.includes(outcome.errorCode))
        this.cluster.checkTopicCode(request.apiName, topic, outcome.errorCode, outcome.errorMessage);
      return outcome;
    });
  }
}
