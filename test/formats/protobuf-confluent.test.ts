import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, it, onTestFinished, vi } from 'vitest';
import { confluentProtobuf, t } from '../../src/index.js';
import { seededRandom } from '../support/random.js';
import { flattenRow } from '../support/arbitraries.js';
import { useBackends } from '../support/backends.js';
import { framed, MockRegistry } from '../support/mock-registry.js';
import { withRegistries, writeRegistered } from './registry-support.js';
import { damaged, decodeOnBoth, encode, resultsOf, rowTypeOf } from './support.js';

const backends = useBackends();
let registry: MockRegistry;
beforeEach(async () => void (registry = await MockRegistry.start()));
afterEach(() => registry.close());

const add = (subject: string, body: string, references?) =>
  registry.add(subject, `syntax = "proto3"; ${body}`, { schemaType: 'PROTOBUF', references });
const record = (id: number, text: string) => framed(id, Buffer.from(text.replaceAll(' ', ''), 'hex'));
const read = (options: object, Row, records: Buffer[], warn?) =>
  decodeOnBoth(
    backends,
    withRegistries(confluentProtobuf(options).codec, registry.registries, { warn }),
    rowTypeOf(Row),
    records,
  );

it("each record is read by its writer's schema, its references and its message indexes", async () => {
  add('tags.proto', 'package t; message Tags { repeated string all = 1; }');
  const old = add('s', 'message Order { int32 id = 1; }');
  const recent = add(
    's',
    `import "tags.proto"; enum E { A = 0; } message Other { string id = 1; }
     message Outer { map<string, int32> m = 1; message First {} message Order { t.Tags tags = 1; int64 id = 2; } }`,
    [{ name: 'tags.proto', subject: 'tags.proto', version: 1 }],
  );
  const Row = t.row({ id: t.int64, tags: t.row({ all: t.array(t.string) }).nullable() });
  const good = [record(old, '00 0807'), record(old, '0200 0808'), record(recent, '040202 0a030a0161 1009')];
  const warn = vi.fn();
  const outcome = await read({}, Row, good, warn);
  expect(outcome.rows).toEqual([
    [7n, false, null, 0],
    [8n, false, null, 1],
    [9n, true, ['a'], 2],
  ]);
  expect(outcome.hostDecoded).toBe(0);
  expect(new Set(warn.mock.calls.flat())).toEqual(new Set([expect.stringContaining('"tags" is not in')]));

  const bad = ['00', '040200', '0204', '01', '060202', ''].map((indexes) => record(recent, indexes));
  expect(resultsOf(await read({}, Row, bad))).toEqual(
    [
      'field "id" is Protobuf\'s string, which cannot be read as int64 (schema id 3)',
      'field "id" is not in the message Outer.First, and is not nullable',
      'indexes that name no message',
      'indexes that name no message',
      'ends in the middle',
      'ends in the middle',
    ].map((reason) => expect.stringContaining(reason)),
  );
  const broken = damaged(good[2].subarray(5), Uint8Array.of(0, 2, 0x80, 0xff), seededRandom(1));
  const { rejections } = await read(
    {},
    Row,
    broken.map((bytes) => framed(recent, bytes)),
  );
  expect(rejections.length).toBeGreaterThan(10);
});

it("a job's own schema reads by number, and only its message", async () => {
  const id = add('s', 'message Order { int32 old_name = 1; } message Refund { int32 id = 1; }');
  const schema = 'syntax = "proto3"; message Order { int32 id = 1; }';
  const records = [record(id, '00 0807'), record(id, '0202 0807'), record(add('s', 'message {'), '00')];
  expect(resultsOf(await read({ schema }, t.row({ id: t.int32 }), records))).toEqual([
    7,
    'refused: the value is the message Refund, not Order (schema id 1)',
    expect.stringContaining('the schema id 2 cannot be used. The schema is not a valid .proto file'),
  ]);
});

it('a sink registers a schema that gives its rows back', async () => {
  const Row = t.row({
    id: t.int64,
    note: t.string.nullable(),
    at: t.timestamp,
    total: t.decimal(12, 2).nullable(),
    buyer: t.row({ Row: t.int32, tags: t.map(t.float64) }).nullable(),
    lines: t.array(t.row({ n: t.int32.nullable() })),
  });
  const rows = [
    { id: 0n, note: null, at: 0, total: null, buyer: null, lines: [] },
    {
      id: 1n,
      note: '',
      at: 5,
      total: 0n,
      buyer: { Row: 0, tags: new Map([['a', 0.5]]) },
      lines: [[null], [0]],
    },
  ];
  const records = await writeRegistered(confluentProtobuf().codec, registry.registries, rowTypeOf(Row), rows);
  expect((await read({}, Row, records)).rows).toEqual(
    rows.map((row, at) => [...flattenRow(rowTypeOf(Row), row), at]),
  );
  expect((await registry.registries({}).latestOf('out-value')).schema.text).toContain(
    'message Row {\n  int64 id = 1;\n  optional string note = 2;\n  .google.protobuf.Timestamp at = 3;',
  );
  const deep = rowTypeOf(t.row({ v: t.array(t.array(t.int32)) }));
  expect(() => confluentProtobuf().codec.encoder(deep)).toThrow('Put the inner one in a row');
});

it("a sink registers its file's imports first, or writes by the subject's latest", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'gstream-proto-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, 'order.proto');
  writeFileSync(join(folder, 'id.proto'), 'syntax = "proto3"; message Id { int32 n = 1; }');
  writeFileSync(file, 'syntax = "proto3"; import "id.proto"; message Other {} message Order { Id id = 3; }');
  const Row = t.row({ id: t.row({ n: t.int32 }) });
  for (const options of [{ file }, { file, register: false }, { register: false }]) {
    const { codec } = confluentProtobuf({ ...options, message: 'Order' });
    const records = await writeRegistered(codec, registry.registries, rowTypeOf(Row), [{ id: { n: 7 } }]);
    expect(records).toEqual([record(2, '0202 1a020807')]);
    expect(resultsOf(await read({}, Row, records))).toEqual([7]);
  }
  expect(registry.requests.filter((request) => request.endsWith('/versions'))).toEqual([
    'POST /subjects/id.proto/versions',
    'POST /subjects/out-value/versions',
  ]);
});

it('with no registry, as in the test driver, a named message is read as it was written', async () => {
  const { codec } = confluentProtobuf({ message: 'shop.Order' });
  const rowType = rowTypeOf(t.row({ id: t.int32 }));
  const { records } = encode(codec, rowType, [{ id: 7 }]);
  expect(resultsOf(await decodeOnBoth(backends, codec, rowType, records))).toEqual([7]);
});
