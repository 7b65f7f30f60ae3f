import { expect, it } from 'vitest';
import { t, type Shape, type Type } from '../../src/data/schema.js';
import { json } from '../../src/formats/json/json.js';
import { seededRandom } from '../support/random.js';
import { useBackends } from '../support/backends.js';
import { decimalText } from './json-text.js';
import { decodeOnBoth, resultsOf, rowTypeOf } from './support.js';

const backends = useBackends();
const random = seededRandom(4);
const view = new DataView(new ArrayBuffer(8));

async function read(type: Type<Shape>, texts: readonly string[]) {
  const records = texts.map((text) => `{"v":${text}}`);
  const outcome = await decodeOnBoth(backends, json().codec, rowTypeOf(t.row({ v: type })), records);
  return { results: resultsOf(outcome), hostDecoded: outcome.hostDecoded };
}

function times<T>(count: number, make: () => T): T[] {
  return Array.from({ length: count }, make);
}

function digits(count: number) {
  return 1 + random(9) + times(count - 1, () => random(10)).join('');
}

/** The exact decimal of the midpoint above `significand * 2^exponent`, moved by `nudge` in a far digit. */
function midpoint(significand: bigint, exponent: number, nudge: bigint) {
  const odd = 2n * significand + 1n;
  const scale = Math.max(1 - exponent, 0);
  const unscaled = scale > 0 ? odd * 5n ** BigInt(scale) : odd << BigInt(exponent - 1);
  return nudge === 0n ? decimalText(unscaled, scale) : decimalText(unscaled * 10n ** 25n + nudge, scale + 25);
}

it('rounds doubles of up to 19 digits and any exponent correctly, on the GPU', async () => {
  const ofRandomBits = times(4000, () => {
    view.setUint32(0, random(8) === 0 ? random(2 ** 20) >> random(21) : random(0x7ff00000));
    view.setUint32(4, random(2 ** 31) * 2 + random(2));
    return view.getFloat64(0);
  });
  const ties = times(2000, () => midpoint(2n ** 52n + BigInt(digits(15)), random(14) - 2, 0n));
  const texts = [
    ...ofRandomBits.flatMap((value) => [String(value), (-value).toPrecision(17), value.toExponential(18)]),
    ...times(6000, () => `0.${digits(1 + random(19))}e${random(660) - 352}`),
    ...ties.filter((text) => text.replace('.', '').length <= 19),
    ...['0', '-0', '0e999999999999', '1e-999999999999', '1e23', '9007199254740993', '1.7976931348623158e308'],
    ...['5e-324', '2.4703282292062327e-324', '2.4703282292062328e-324', '2.2250738585072011e-308'],
    ...[
      '2.2250738585072012e-308',
      '2.2250738585072014e-308',
      `0.${'0'.repeat(400)}1e401`,
      `1${'0'.repeat(400)}e-400`,
    ],
  ];
  expect(await read(t.float64, texts)).toEqual({ results: texts.map(Number), hostDecoded: 0 });
});

it('leaves a double to the host when only a far digit decides it', async () => {
  const texts = times(600, () =>
    midpoint(2n ** 52n + BigInt(digits(15)), random(2000) - 1074, BigInt(random(3) - 1)),
  );
  const { results, hostDecoded } = await read(t.float64, texts);
  expect(results).toEqual(texts.map(Number));
  expect(hostDecoded).toBeGreaterThan(500);
});

it('rounds a float32 once, not by way of a double', async () => {
  const cases = times(4000, () => {
    const isSubnormal = random(10) === 0;
    const significand = isSubnormal ? random(2 ** 23) >> random(24) : 2 ** 23 + random(2 ** 23 - 1);
    const exponent = isSubnormal ? -149 : random(2) === 0 ? random(254) - 149 : random(50) - 15;
    const nudge = random(3) - 1;
    const rounded = significand + (nudge === 0 ? significand % 2 : Number(nudge > 0));
    return { text: midpoint(BigInt(significand), exponent, BigInt(nudge)), value: rounded * 2 ** exponent };
  });
  const { results, hostDecoded } = await read(
    t.float32,
    cases.map(({ text }) => text),
  );
  expect(results).toEqual(cases.map(({ value }) => value));
  expect(cases.length - hostDecoded).toBeGreaterThan(500);
});

it('finds where floats overflow', async () => {
  const float32 = await read(t.float32, [
    `${2n ** 128n - 2n ** 103n - 1n}`,
    `${2n ** 128n - 2n ** 103n}`,
    '1e308',
  ]);
  const tooLarge = 'refused: field "v" is out of range for float32';
  expect(float32.results).toEqual([2 ** 128 - 2 ** 104, tooLarge, tooLarge]);
  const float64 = await read(t.float64, ['1.7976931348623159e308', '-9e326', '1e999999999999']);
  expect(float64.results).toEqual(Array(3).fill('refused: field "v" is out of range for float64'));
});

it.each([
  [38, 0],
  [38, 38],
  [20, 6],
  [3, 2],
])(
  'rounds halves away from zero for decimal(%i, %i), and refuses what does not fit',
  async (precision, scale) => {
    const cases = times(1500, () => {
      const length = 1 + random(precision + 6);
      const magnitude = BigInt(random(4) === 0 ? `${'9'.repeat(length)}${random(10)}` : digits(length));
      const dropped = random(8);
      const rounded = (2n * magnitude + 10n ** BigInt(dropped)) / (2n * 10n ** BigInt(dropped));
      const sign = random(2) === 0 ? 1n : -1n;
      const shift = random(2) * random(50);
      const text = `${decimalText(sign * magnitude, scale + dropped + shift)}e${shift}`;
      const refusal = `refused: field "v" is out of range for decimal(${precision}, ${scale})`;
      return { text, result: rounded < 10n ** BigInt(precision) ? sign * rounded : refusal };
    });
    expect(
      await read(
        t.decimal(precision, scale),
        cases.map(({ text }) => text),
      ),
    ).toEqual({
      results: cases.map(({ result }) => result),
      hostDecoded: cases.filter(({ result }) => typeof result === 'string').length,
    });
  },
);
