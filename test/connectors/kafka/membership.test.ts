import { AssignerProtocol, Kafka, logLevel } from 'kafkajs';
import { beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import type { GroupSpec, Log, TopicPartition } from '../../../src/ports/log.js';
import { sharedServices, uniqueName } from '../../support/services.js';
import { eventually, expectFailure } from '../connector-support.js';
import { Api, connectThroughProxy, CUT } from './proxy.js';
import { memberOf, newTopic, useLog } from './support.js';

let log: Log;
let both: TopicPartition[];
useLog((opened) => (log = opened));
beforeAll(async () => {
  const at = await newTopic(log, 2);
  both = [at, { ...at, partition: 1 }];
});

async function groupOfOne(more?: Partial<GroupSpec>) {
  const group = uniqueName('group');
  const first = memberOf(log, group, both, more);
  expect(first.mustRejoin).toBe(true);
  await first.join([]);
  expect(first.mustRejoin).toBe(false);
  return { group, first };
}

test('members hear of each rebalance: a newcomer, a follower that joins again, a leaver', async () => {
  const { group, first } = await groupOfOne();
  const second = memberOf(log, group, both);
  for (const generationId of [2, 3]) {
    const joining = second.join([]);
    await eventually(() => expect(first.mustRejoin).toBe(true));
    const assignments = await Promise.all([first.join(both), joining]);
    expect(assignments).toMatchObject(Array(2).fill({ generation: { generationId }, partitions: [{}] }));
    expect(assignments.flatMap(({ partitions }) => partitions)).toEqual(expect.arrayContaining(both));
  }
  expect(await log.groupSize(group)).toBe(2);
  await second.leave();
  await eventually(() => expect(first.mustRejoin).toBe(true));
  expect((await first.join([])).partitions).toEqual(both);
});

test('members that wait for each other before they join cause one rebalance, however far apart they go on', async () => {
  const { group, first } = await groupOfOne();
  const gates: (() => void)[] = [];
  const beforeFirstJoin = () => new Promise<void>((open) => gates.push(open));
  const joining = [0, 1].map(() => memberOf(log, group, both, { beforeFirstJoin }).join([]));
  await eventually(() => expect(gates).toHaveLength(2));
  gates[0]();
  await eventually(() => expect(first.mustRejoin).toBe(true));
  joining.push(first.join(both));
  setTimeout(gates[1], 100);
  expect(await Promise.all(joining)).toMatchObject(Array(3).fill({ generation: { generationId: 2 } }));
});

test('a member that is never told to start joins within its session, or leaves', async () => {
  const beforeFirstJoin = vi.fn(() => new Promise<void>(() => undefined));
  const leaver = memberOf(log, uniqueName('group'), both, { beforeFirstJoin });
  const refused = expectFailure(leaver.join([]), 'FENCED', 'has left');
  await eventually(() => expect(beforeFirstJoin).toHaveBeenCalled());
  await Promise.all([leaver.leave(), refused]);
  await groupOfOne({ beforeFirstJoin, sessionTimeoutMs: 1000 });
});

test('the leader learns what each member owns', async () => {
  const assign = vi.fn(() => Promise.resolve(new Map()));
  const { generation, partitions } = await memberOf(log, uniqueName('group'), both, { assign }).join(both);
  expect(assign.mock.calls).toEqual([[[{ memberId: generation.memberId, owned: both }]]]);
  expect(partitions).toEqual([]);
});

test("another client can decode the group's subscription and assignment", async () => {
  const { group } = await groupOfOne();
  const admin = new Kafka({ brokers: [sharedServices().brokers], logLevel: logLevel.NOTHING }).admin();
  await admin.connect();
  onTestFinished(() => admin.disconnect());
  const [{ protocolType, members }] = (await admin.describeGroups([group])).groups;
  const { topic } = both[0];
  expect(protocolType).toBe('consumer');
  expect(AssignerProtocol.MemberMetadata.decode(members[0].memberMetadata)?.topics).toEqual([topic]);
  expect(AssignerProtocol.MemberAssignment.decode(members[0].memberAssignment)?.assignment).toEqual({
    [topic]: [0, 1],
  });
});

test('another protocol is refused', async () => {
  const { group } = await groupOfOne();
  await expectFailure(memberOf(log, group, both, { protocol: 'other' }).join([]), 'INCOMPATIBLE_JOB', group);
});

test('a failure to assign is the failure of the join, and frees the group', async () => {
  const group = uniqueName('group');
  const error = new Error('cannot assign');
  await expect(memberOf(log, group, both, { assign: () => Promise.reject(error) }).join([])).rejects.toBe(
    error,
  );
  expect(await log.groupSize(group)).toBe(0);
});

test('a member can leave while its join is pending', async () => {
  const { group, first } = await groupOfOne();
  const second = memberOf(log, group, both);
  const joining = expectFailure(second.join([]), 'FENCED', 'has left');
  await eventually(() => expect(first.mustRejoin).toBe(true));
  await second.leave();
  await joining;
  expect(await log.groupSize(group)).toBe(1);
});

test('a member that was put out joins under a new id', async () => {
  const proxy = await connectThroughProxy();
  const group = uniqueName('group');
  const slow = memberOf(proxy.log, group, both, { rebalanceTimeoutMs: 500 });
  const before = await slow.join([]);
  proxy.tamper(Api.heartbeat, () => CUT);
  const other = memberOf(log, group, both, { rebalanceTimeoutMs: 500 });
  expect((await other.join([])).partitions).toEqual(both);
  await other.leave();
  await eventually(() => expect(slow.mustRejoin).toBe(true));
  expect(proxy.countOf(Api.heartbeat)).toBeGreaterThan(1);
  expect((await slow.join(both)).generation.memberId).not.toBe(before.generation.memberId);
});

test('only an empty group can be deleted', async () => {
  const { group, first } = await groupOfOne();
  await expectFailure(log.deleteGroup(group), 'LOG_REFUSED', group, 'Stop');
  await first.leave();
  await log.deleteGroup(group);
  await log.deleteGroup(group);
  expect(await log.groupSize(group)).toBe(0);
});
