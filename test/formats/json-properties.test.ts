import fc from 'fast-check';
import { expect, it } from 'vitest';
import { json } from '../../src/formats/json/json.js';
import { seededRandom } from '../support/random.js';
import { anyLeafType, anyRowType, anyString, plainName } from '../support/arbitraries.js';
import { useBackends } from '../support/backends.js';
import { JsonStylist } from './json-text.js';
import {
  anyCase,
  countRare,
  damaged,
  decode,
  decodeAmongNeighbours,
  decodeOnBoth,
  encode,
  expectedRows,
} from './support.js';

const backends = useBackends();
const { codec } = json();
const names = fc.oneof(plainName, anyString);
const rowTypes = anyRowType(names, 2, anyLeafType(names));
const TELLING_BYTES = Buffer.from('"\\{}[],:-+.eE0159 tnuZ=\0\xff\xc3', 'latin1');

function isJsonObject(record: Buffer) {
  try {
    return Object.getPrototypeOf(JSON.parse(record.toString('latin1'))) === Object.prototype;
  } catch {
    return false;
  }
}

it('reads ordinary JSON of any schema and style, without leaving the GPU', async () => {
  const property = fc.asyncProperty(anyCase(rowTypes, 30), async (testCase) => {
    const { rowType, rows, wanted, seed } = testCase;
    const stylist = new JsonStylist(seededRandom(seed));
    const records = rows.map((row) => stylist.record(rowType, row));
    const outcome = await decodeOnBoth(backends, codec, rowType, records, wanted);
    expect(outcome.rejections).toEqual([]);
    expect(outcome.rows).toEqual(expectedRows(testCase));
    const isRare = (value: unknown) => typeof value === 'number' && !Number.isFinite(value);
    expect(outcome.hostDecoded).toBe(countRare(testCase, outcome.rows, isRare));
  });
  await fc.assert(property, { seed: 1, numRuns: 120, endOnFailure: true });
});

it('judges damaged records as JSON.parse does, alike on both backends, and spares their neighbours', async () => {
  const seen = { accepted: 0, badSyntax: 0, badValue: 0 };
  const property = fc.asyncProperty(anyCase(rowTypes, 1), async (testCase) => {
    const random = seededRandom(testCase.seed);
    const whole = Buffer.from(new JsonStylist(random).record(testCase.rowType, testCase.rows[0]));
    const broken = damaged(whole, TELLING_BYTES, random);
    const { rejections } = await decodeAmongNeighbours(backends, codec, testCase, whole, broken);
    const reasons = new Map(rejections.map(({ record, reason }) => [record, reason]));
    const verdicts = broken.map((_, index) => {
      const reason = reasons.get(2 * index + 1);
      return reason === undefined ? 'accepted' : reason.startsWith('field') ? 'badValue' : 'badSyntax';
    });
    for (const verdict of verdicts) seen[verdict]++;
    expect(verdicts.map((verdict) => verdict !== 'badSyntax')).toEqual(broken.map(isJsonObject));
  });
  await fc.assert(property, { seed: 2, numRuns: 70, endOnFailure: true });
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(200);
});

it.each(['iso', 'sql', 'epoch'] as const)(
  'writes lines of JSON that read back, with %s times',
  async (timestamps) => {
    const property = fc.asyncProperty(anyCase(rowTypes, 20), async (testCase) => {
      const { rowType, rows, wanted } = testCase;
      const { records } = encode(json({ timestamps }).codec, rowType, rows);
      expect(records.every((record) => isJsonObject(record) && !record.includes('\n'))).toBe(true);
      expect((await decode(backends.cpu, codec, rowType, records, wanted)).rows).toEqual(
        expectedRows(testCase),
      );
    });
    await fc.assert(property, { seed: 3, numRuns: 60, endOnFailure: true });
  },
);
