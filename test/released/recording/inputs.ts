import { Random } from '../../runtime/simulation/world/random.js';

export const PARTITIONS = {
  'released-events': 3,
  'released-others': 1,
  'released-rates': 1,
  'released-names': 1,
};

export interface InputRecord {
  readonly topic: string;
  readonly partition: number;
  readonly key?: string;
  readonly value: string | null;
  readonly timestampMs: number;
}

const KEYS = [...'abcdefgh'];
const WORDS = ['kafka', 'window', 'stream', 'kernel', 'graph', 'café'];
const START_MS = Date.UTC(2024, 0, 1);

/** Five parts, of which the last closes every window. The third partition of events is first used in the second. */
export function inputParts(): InputRecord[][] {
  const random = new Random(1);
  let [id, nowMs] = [0, START_MS];
  const record = (topic: string, partition: number, row: object | null, key?: string): InputRecord => ({
    topic,
    partition,
    key: key && JSON.stringify({ key }),
    value: row && JSON.stringify(row),
    timestampMs: nowMs,
  });
  const textOf = (timeMs: number) => new Date(timeMs).toISOString().replace('T', ' ').replace('Z', '');
  const event = (topic: string, partition: number, key = random.pick(KEYS)) => {
    // Some are out of order, and some of those late.
    const delayMs = partition < 2 && random.oneIn(6) ? random.int(0, 20) * 100 : 0;
    const words = Array.from({ length: random.int(1, 3) }, () => random.pick(WORDS));
    return record(topic, partition, {
      id: id++,
      key,
      value: random.int(0, 6),
      share: random.oneIn(5) ? null : random.int(0, 40) / 4,
      price: random.int(1, 9999) / 100,
      tags: words,
      text: words.join(' '),
      ts: textOf(nowMs - delayMs),
    });
  };
  const version = (topic: string, key = random.pick(KEYS)) =>
    record(topic, 0, key !== 'end' && random.oneIn(5) ? null : { key, id: id++, ts: textOf(nowMs) }, key);
  const part = (partitions: number) =>
    Array.from({ length: 80 }, () => {
      nowMs += random.int(0, 2) * 100;
      if (random.oneIn(7)) return version('released-rates');
      return random.oneIn(4)
        ? event('released-others', 0)
        : event('released-events', random.int(0, partitions - 1));
    });

  // Which version is the latest depends on timing, unless the table never changes.
  const names = Array.from({ length: 30 }, () => version('released-names'));
  const parts = [[...names, ...part(2)], part(3), part(3), part(3), part(3)];
  nowMs += 3_600_000;
  parts[4].push(
    ...[0, 1, 2].map((partition) => event('released-events', partition, 'end')),
    event('released-others', 0, 'end'),
    version('released-rates', 'end'),
  );
  return parts;
}
