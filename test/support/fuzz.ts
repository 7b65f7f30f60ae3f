import { expect, test } from 'vitest';
import { GStreamError } from '../../src/data/errors.js';
import { seededRandom, type Random } from './random.js';

const RUNS = Number(process.env.FUZZ_RUNS ?? 1);
const FIRST_SEED = Number(process.env.FUZZ_SEED ?? 1);
/** Of processor time, which other work does not stretch. A round takes well under a second. */
const MAX_ROUND_SECONDS = 30;

/** One is kept for each place in the code. */
const MAX_FAILURES = 10;

/** Counts inputs by how they fared. */
export type Tally = (outcome: 'accepted' | 'refused', inputs?: number) => void;

/** Plays `rounds` seeded rounds, FUZZ_RUNS times over. Each run has its own seed, from FUZZ_SEED on. */
export function fuzz(name: string, rounds: number, play: (random: Random, tally: Tally) => unknown): void {
  test(name, { timeout: 120_000 * RUNS }, async () => {
    const counts = { accepted: 0, refused: 0 };
    const failures = new Map<string, Error>();
    for (let seed = FIRST_SEED; seed < FIRST_SEED + RUNS && failures.size < MAX_FAILURES; seed++) {
      for (let round = 0; round < rounds; round++) {
        const before = process.cpuUsage();
        try {
          const random = seededRandom(seededRandom(seed * 100_003 + round)(2 ** 31));
          await play(random, (outcome, inputs = 1) => void (counts[outcome] += inputs));
          expect(process.cpuUsage(before).user / 1e6).toBeLessThan(MAX_ROUND_SECONDS);
        } catch (error) {
          const [place] = /^ +at .*/m.exec((error.cause ?? error).stack) ?? [error.message];
          error.message = `With FUZZ_SEED=${seed}, in round ${round}: ${error.message}`;
          if (!failures.has(place)) failures.set(place, error);
        }
      }
      // Lets the test runner's own messages through.
      await new Promise(setImmediate);
    }
    // The runner shows each of them.
    if (failures.size > 0) throw [...failures.values()];
    if (RUNS > 1) console.log(`${name}: ${counts.accepted} accepted, ${counts.refused} refused`);
    const least = Math.min(counts.accepted, counts.refused);
    expect(least, 'inputs of the rarer outcome').toBeGreaterThan((counts.accepted + counts.refused) / 100);
  });
}

export function pick<T>(random: Random, choices: readonly T[]): T {
  return choices[random(choices.length)];
}

export function several<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

/** Undefined for a refusal that a user can read. Any other error is a crash. */
export async function unlessRefused<T>(work: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof GStreamError) return undefined;
    throw error;
  }
}

/** Varints and lengths at their edges, and broken UTF-8. */
// prettier-ignore
export const BINARY_PIECES = [
  '00', '01', '02', '03', '7f', '80', 'ff', '8000', 'feffffff07', 'feffffff0f', 'ffffffff0f', '8080808010', '7fffffff',
  '80000000', 'ffffffff', 'feffffffffffffffff01', 'ffffffffffffffffff01', 'ffffffffffffffffffff', '808080808080808080808000',
  'c080', 'eda080', 'f4908080', 'e282', 'efbbbf', '0000c07f', '000000000000f0ff',
].map((hex) => Buffer.from(hex, 'hex'));

// prettier-ignore
export const TEXT_PIECES = [
  '"', '""', '\\', '\\u', '\\ud800', '\\u0000', '{', '}', '[', ']', ',', ':', ';', '\t', '\n', '\r', '\r\n', ' ', '\0', '-', '.', 'e', '0',
  '9', 'null', 'true', '1e999', '-0', 'é', '😀', '=', "'", '9223372036854775808', '0'.repeat(400), '['.repeat(40), '{"a":'.repeat(600),
].map((text) => Buffer.from(text)).concat(BINARY_PIECES.slice(-7));

/** A few edits to the bytes or, now and then, nothing but `pieces`. */
export function mutated(random: Random, bytes: Buffer, pieces: readonly Buffer[]): Buffer {
  if (random(20) === 0) return Buffer.concat(several(random(12), () => pick(random, pieces)));
  let result = bytes;
  for (let edits = 1 + random(2) * random(4); edits > 0; edits--) {
    const [at, from, piece] = [random(result.length + 1), random(bytes.length + 1), pick(random, pieces)];
    const [inserted, removed] = pick<[Uint8Array, number]>(random, [
      [Uint8Array.of(result[at] ^ (1 << random(8))), 1],
      [Uint8Array.of(random(256)), 1],
      [piece, 0],
      [piece, 1],
      [piece, piece.length],
      [bytes.subarray(from, from + random(24)), random(24)],
      [Uint8Array.of(), 1 + random(8)],
      [Uint8Array.of(), result.length],
    ]);
    result = Buffer.concat([result.subarray(0, at), inserted, result.subarray(at + removed)]);
  }
  return result;
}

// prettier-ignore
const JSON_VALUES = [
  'null', 'true', '0', '-0.0', '-1', '1.5', '1e-400', '1e400', '2147483648', '-9223372036854775808', '9223372036854775808',
  '253402300800000', '1'.repeat(80), '""', '" 1"', '"1e3"', '"NaN"', '"AA=="', '"/w"', `"${'gA'.repeat(40)}"`, '"\\ud800"', '"\\u0064"',
  '"c"', '"d"', '"u"', '"t"', '"int32"', '"bytes"', '"struct"', '"__proto__"', '"constructor"', '"__debezium_unavailable_value"',
  '"io.debezium.time.Date"', '"io.debezium.data.VariableScaleDecimal"', '"2024-02-30 00:00"', '"0001-01-01T00:00+18:00"',
  '[]', '[null]', '[[]]', '{}', '{"":null}', '{"a":1,"a":"b"}', '{"scale":2147483647,"value":"AQ=="}', '{"scale":"-9"}',
];

/** Still JSON, but with a value, or a key, that a reader may not expect. */
export function reshaped(random: Random, json: string, values: readonly string[] = JSON_VALUES): string {
  const holders: [holder: object, key: string][] = [];
  const root = JSON.parse(json, function (this: object, key, value) {
    if (key !== '') holders.push([this, key]);
    return value;
  });
  if (holders.length === 0) return pick(random, values);
  const [holder, key] = pick(random, holders);
  const [other, otherKey] = pick(random, holders);
  const copied = JSON.stringify(other[otherKey]);
  holder[key] = random(6) === 0 ? undefined : '<changed>';
  return JSON.stringify(root).replace('"<changed>"', () => (random(4) === 0 ? copied : pick(random, values)));
}

export function brokenJson(random: Random, json: Buffer): Buffer {
  return random(2) === 0 ? mutated(random, json, TEXT_PIECES) : Buffer.from(reshaped(random, String(json)));
}
