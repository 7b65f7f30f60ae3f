import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { reflect } from '@bufbuild/protobuf/reflect';
import { expect, it } from 'vitest';
import { flatten } from '../../src/data/flatten.js';
import { valueAt } from '../../src/data/records.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import type { RowType } from '../../src/data/types.js';
import { protobuf } from '../../src/formats/protobuf/protobuf.js';
import { seededRandom } from '../support/random.js';
import { useBackends } from '../support/backends.js';
import { expectAsOnHost } from './gpu-encoding.js';
import { columnsIn, generateMessage, generateSchema, keepOnly } from './protobuf-schemas.js';
import { allColumns, damaged, decodeOnBoth } from './support.js';

const backends = useBackends();
const SEEDS = Array.from({ length: Number(process.env.FUZZ_RUNS ?? 30) }, (_, seed) => seed);

function caseOf(seed: number) {
  const random = seededRandom(seed);
  const isPlain = seed % 2 === 0;
  const { text, desc, rowType } = generateSchema(random, isPlain);
  const bytesOf = (message) => Buffer.from(toBinary(desc, message.message));
  const parse = (bytes: Uint8Array) => reflect(desc, fromBinary(desc, bytes));
  return {
    ...{ random, isPlain, text, rowType, bytesOf, parse },
    codec: protobuf({ schema: text, message: 'M0' }).codec,
    records: Array.from({ length: 20 }, () => bytesOf(generateMessage(desc, random))),
    columnsOf: (bytes: Uint8Array) => columnsIn(parse(bytes), rowType),
  };
}

/** A nullable column can stand for the field's absence, so writing it back gives the same message. */
function allNullable(type): RowType {
  if (type.element)
    return { ...type, nullable: true, element: { ...allNullable(type.element), nullable: false } };
  const fields = type.fields?.map((field) => ({ ...field, type: allNullable(field.type) }));
  return { ...type, nullable: true, ...(fields && { fields }) };
}

it('messages are read as another library reads them, and the ordinary ones on the GPU', async () => {
  for (const seed of SEEDS) {
    const { random, isPlain, text, rowType, codec, records, columnsOf } = caseOf(seed);
    const wanted = allColumns(rowType).filter(() => seed % 3 > 0 || random(2));
    const expected = (all: Buffer[]) =>
      all.map((bytes, record) => [...columnsOf(bytes).filter((_, at) => wanted.includes(at)), record]);
    const whole = await decodeOnBoth(backends, codec, rowType, records, wanted);
    expect(whole.rows, text).toEqual(expected(records));
    if (isPlain) expect(whole.hostDecoded, text).toBe(0);

    // Two messages in a row are one, merged. Repeated fields may be packed or not, whatever the schema says.
    const merged = records.map((bytes) => Buffer.concat([bytes, records[random(records.length)]]));
    const schema = text.replaceAll(/ \[packed = \w+\]/g, '');
    const other = protobuf({ schema, message: 'M0' }).codec;
    expect((await decodeOnBoth(backends, other, rowType, merged, wanted)).rows, text).toEqual(
      expected(merged),
    );
  }
});

it('rows are written as another library writes them, on both backends', async () => {
  for (const seed of SEEDS) {
    const { text, codec, records, parse, bytesOf, isPlain, ...generated } = caseOf(seed);
    const rowType = { ...allNullable(generated.rowType), nullable: false };
    // A double column is not written to a float.
    narrowFloats(rowType, parse(records[0]).desc);
    const rows = records.map((bytes) => columnsIn(parse(bytes), rowType));
    const encoder = codec.encoder(rowType);
    const { values, failures } = encoder(
      tableFromRows(
        flatten(rowType).map(({ type }) => type),
        rows,
      ),
    );
    expect(failures, text).toEqual([]);
    records.forEach((bytes, row) => {
      const [found, expected] = [Buffer.from(valueAt(values, row)!), keepOnly(parse(bytes), rowType)];
      expect(parse(found).message, text).toEqual(expected.message);
      // Only a map's entries may come in another order.
      if (!text.includes('map<')) expect(found, text).toEqual(bytesOf(expected));
    });
    if (isPlain || encoder.onGpu) await expectAsOnHost(backends, encoder, rowType, rows);
  }
});

function narrowFloats(row, desc) {
  for (const field of row.fields) {
    const { scalar, message } = desc.fields.find(({ name }) => name === field.name);
    const type = field.type.element ?? field.type;
    if (message) narrowFloats(type, message);
    else if (scalar === 2) type.kind = 'float32';
  }
}

it('damaged messages give the same rows and reasons on both backends, and harm no neighbour', async () => {
  let refused = 0;
  for (const seed of SEEDS.filter((one) => one % 3 === 0)) {
    const { random, text, rowType, codec, records, columnsOf } = caseOf(seed);
    const whole = records.filter(({ length }) => length < 200).sort((a, b) => b.length - a.length)[0];
    const broken = damaged(whole, Uint8Array.of(0, 0x0a, 0x0b, 0x0c, 0x7f, 0x80, 0xff), random);
    const outcome = await decodeOnBoth(
      backends,
      codec,
      rowType,
      broken.flatMap((one) => [whole, one]),
    );
    const neighbours = outcome.rows.filter((row) => (row.at(-1) as number) % 2 === 0);
    expect(
      neighbours.map((row) => row.slice(0, -1)),
      text,
    ).toEqual(broken.map(() => columnsOf(whole)));
    refused += outcome.rejections.length;
  }
  expect(refused).toBeGreaterThan(SEEDS.length);
});
