import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { TopicPartition } from '../../../src/ports/log.js';
import { assignPartitions, partitionsOfParts } from '../../../src/runtime/cluster/assignor.js';
import { allPartitions, nameOf } from '../../../src/runtime/cluster/topics.js';

type Shares = Map<string, TopicPartition[]>;

function assign(ids: readonly string[], counts: Map<string, number>, before: Shares = new Map()): Shares {
  return assignPartitions(
    ids.map((memberId) => ({ memberId, owned: before.get(memberId) ?? [] })),
    counts,
  );
}

const membersOf = (count: number) => Array.from({ length: count }, (_, index) => `member-${index}`);
const spreadOf = (sizes: number[]) => Math.max(...sizes) - Math.min(...sizes);

function moved(before: Shares, after: Shares): number {
  const gained = [...after].flatMap(([id, tasks]) =>
    tasks.filter((task) => !before.get(id)?.map(nameOf).includes(nameOf(task))),
  );
  return gained.length;
}

/** Checks a rebalance from any number of members to any other. */
function forAnyRebalance(check: (counts: Map<string, number>, after: Shares) => void): void {
  const size = fc.integer({ min: 1, max: 9 });
  const topics = fc.array(fc.integer({ min: 1, max: 20 }), { minLength: 1, maxLength: 4 });
  const property = fc.property(topics, size, size, (partitions, from, to) => {
    const counts = new Map(partitions.map((count, index) => [`topic-${index}`, count]));
    check(counts, assign(membersOf(to), counts, assign(membersOf(from), counts)));
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
}

test('each partition has one owner', () => {
  forAnyRebalance((counts, after) => {
    expect([...after.values()].flat().map(nameOf).sort()).toEqual(allPartitions(counts).map(nameOf).sort());
  });
});

test('shares differ by one at most, in all and in each topic', () => {
  forAnyRebalance((counts, after) => {
    const shares = [...after.values()];
    expect(spreadOf(shares.map(({ length }) => length))).toBeLessThanOrEqual(1);
    for (const topic of counts.keys()) {
      const sizes = shares.map((tasks) => tasks.filter((task) => task.topic === topic).length);
      expect(spreadOf(sizes)).toBeLessThanOrEqual(1);
    }
  });
});

test('a rebalance among the same members moves nothing, in whatever order they joined', () => {
  forAnyRebalance((counts, after) => {
    expect(moved(after, assign([...after.keys()].reverse(), counts, after))).toBe(0);
  });
});

test("a new member takes only its share, and only a leaver's tasks move", () => {
  const counts = new Map([['shuffle', 16]]);
  const three = assign(membersOf(3), counts);
  const four = assign(membersOf(4), counts, three);
  expect(moved(three, four)).toBe(4);
  expect(moved(four, assign(membersOf(4).slice(1), counts, four))).toBe(4);
});

test('a partition that two members claim goes to one, and claims on none are ignored', () => {
  const claims = [0, 7].map((partition) => ({ topic: 'shuffle', partition }));
  const after = assign(
    ['a', 'b'],
    new Map([['shuffle', 2]]),
    new Map([
      ['a', claims],
      ['b', claims],
    ]),
  );
  expect([...after.values()].map((tasks) => tasks.map(nameOf))).toEqual([['shuffle/0'], ['shuffle/1']]);
});

test("an operator's parts are spread evenly as members come and go, and then stay", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1, maxLength: 4 });
  const property = fc.property(fc.integer({ min: 2, max: 16 }), sizes, (parts, groupSizes) => {
    const counts = new Map([
      ['input', 3],
      ['shuffle', 16],
    ]);
    const withParts = partitionsOfParts(parts, 16).map((partition) => `shuffle/${partition}`);
    const assignAfter = (size: number, before: Shares) =>
      assignPartitions(
        membersOf(size).map((memberId) => ({ memberId, owned: before.get(memberId) ?? [] })),
        counts,
        new Map([['shuffle', parts]]),
      );
    let shares: Shares = new Map();
    for (const size of groupSizes) {
      shares = assignAfter(size, shares);
      const held = [...shares.values()].map(
        (tasks) => tasks.filter((task) => withParts.includes(nameOf(task))).length,
      );
      expect([spreadOf(held) <= 1, held.reduce((sum, count) => sum + count)]).toEqual([true, parts]);
      expect([...shares.values()].flat()).toHaveLength(19);
      expect(moved(shares, assignAfter(size, shares))).toBe(0);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
