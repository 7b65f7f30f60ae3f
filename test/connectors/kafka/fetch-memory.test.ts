// Responses that land in the device's memory, and are checked and decoded from there.
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { sliceValues } from '../../../src/data/records.js';
import { GpuBackend } from '../../../src/gpu/backend.js';
import { GpuValues } from '../../../src/gpu/values.js';
import { json, t } from '../../../src/index.js';
import type { Log, Position } from '../../../src/ports/log.js';
import { takeRows } from '../../compute/random-rows.js';
import { rowTypeOf } from '../../formats/support.js';
import { useBackends, openGpu } from '../../support/backends.js';
import { expectFailure } from '../connector-support.js';
import { deviceOf } from './records/support.js';
import { Api, connectThroughProxy, CUT_HALF_WAY, STALL_HALF_WAY } from './proxy.js';
import { commitValues, connect, LIMITS, newTopic, packed, texts, writerTo } from './support.js';

const backends = useBackends();
const Line = t.row({ id: t.int32, name: t.string });
const lineOf = (id: number) => JSON.stringify({ id, name: `"${id}"`, unused: 'x'.repeat(5001 + id) });
/** Together above the least that is lent. */
const LINES = [0, 450].map((first) => Array.from({ length: 450 }, (_, index) => lineOf(first + index)));

let log: Log;
let positions: Position[];
beforeAll(async () => {
  log = await connect();
  const { topic } = await newTopic(log, 3);
  positions = [0, 1, 2].map((partition) => ({ topic, partition, offset: 0 }));
  const aborted = await writerTo(log, positions[0]);
  await aborted.send('aborted');
  await aborted.abort();
  await commitValues(log, positions[0], ...LINES[0]);
  await commitValues(log, positions[2], ...LINES[1]);
});
afterAll(() => log.close());

const fetchInto = (backend: GpuBackend, from = log) =>
  from.fetch(positions, { ...LIMITS, device: deviceOf(backend, positions[0].topic) });

test('records are on both sides, and decode along with those that only the host has', async () => {
  const { gpu } = backends;
  const decoder = json(Line).codec.decoder(gpu, rowTypeOf(Line), [0, 1]);
  for (let turn = 0; turn < 2; turn++) {
    const fetch = await fetchInto(gpu);
    const [first, none, last] = fetch.partitions.map(({ records }) => records);
    expect(first).toBeInstanceOf(GpuValues);
    const slices = [0, 1, 2, 3, 4, 449].map((index) => sliceValues(last, index, index + 1));
    const { batch, hostDecoded } = await decoder.decode([first, packed(lineOf(7)), none, ...slices]);
    const ids = [...LINES[0].keys(), 7, 450, 451, 452, 453, 454, 899];
    expect([await takeRows(gpu, batch), hostDecoded]).toEqual([ids.map((id, at) => [id, `"${id}"`, at]), 0]);
    expect([first, none, last].map(texts)).toEqual([LINES[0], [], LINES[1]]);
    fetch.release();
    fetch.release();
  }
});

test('a flipped bit is found, and the memory comes back', async () => {
  const proxy = await connectThroughProxy();
  proxy.tamper(Api.fetch, (response) => (response[response.indexOf('{"id":450,') + 99] ^= 1));
  const fetching = fetchInto(backends.gpu, proxy.log);
  await expectFailure(fetching, 'CORRUPT_DATA', 'offset 0 in partition 2', 'checksum');
});

test('a response that is cut half way gives its memory to the next', async () => {
  const [proxy, backend] = [await connectThroughProxy(), await openGpu()];
  const made = vi.spyOn(backend.context.device, 'createBuffer');
  proxy.tamper(Api.fetch, () => CUT_HALF_WAY);
  const fetch = await fetchInto(backend, proxy.log);
  expect(fetch.partitions.map(({ records }) => records.count)).toEqual([450, 0, 450]);
  expect([
    proxy.countOf(Api.fetch),
    made.mock.calls.filter(([made]) => made.mappedAtCreation && made.size > 4 << 20).length,
  ]).toEqual([2, 1]);
  fetch.release();
});

test('closing the device detaches what is lent, and stops the socket that reads into it', async () => {
  const [proxy, backend] = [await connectThroughProxy(), await GpuBackend.open()];
  const held = await fetchInto(backend);
  const lend = vi.spyOn(backend.context.loans, 'lend');
  proxy.tamper(Api.fetch, () => STALL_HALF_WAY);
  const fetching = fetchInto(backend, proxy.log);
  await vi.waitUntil(() => lend.mock.results.some(({ value }) => value), 10_000);
  const memory = lend.mock.results.find(({ value }) => value)!.value.memory();
  await backend.close();
  expect(memory.byteLength).toBe(0);
  await expectFailure(fetching, 'DEVICE_LOST');
  held.release();
});

/** Calls `act` just before each loan goes to the device. */
function beforeSending({ context: { loans } }: GpuBackend, act: () => void) {
  const lend = loans.lend.bind(loans);
  vi.spyOn(loans, 'lend').mockImplementation((...request) => {
    const loan = lend(...request);
    const send = loan?.send.bind(loan);
    return loan && Object.assign(loan, { send: (use: never) => (act(), send!(use)) });
  });
}

test('a lost device fails the fetch', async () => {
  const backend = await openGpu();
  beforeSending(backend, () => backend.context.device.destroy());
  await expectFailure(fetchInto(backend), 'DEVICE_LOST');
});

test('a device that closes as a loan is sent waits for its mapping, and fails the fetch', async () => {
  const backend = await GpuBackend.open();
  const { device, loans } = backend.context;
  const made = vi.spyOn(device, 'createBuffer');
  const revoke = loans.revoke.bind(loans);
  vi.spyOn(loans, 'revoke').mockImplementation(() => {
    expect(made.mock.results.map(({ value }) => value.mapState)).not.toContain('pending');
    revoke();
  });
  const closing = new Promise((resolve) => beforeSending(backend, () => resolve(backend.close())));
  await expectFailure(fetchInto(backend), 'DEVICE_LOST');
  await closing;
});

test('a device that clears its memory lends none, and still finds the records', async () => {
  const backend = await openGpu();
  backend.clearOnRelease();
  const lend = vi.spyOn(backend.context.loans, 'lend');
  const [{ records }] = (await fetchInto(backend)).partitions;
  expect(lend.mock.results.filter(({ value }) => value)).toEqual([]);
  expect([records.count, records instanceof GpuValues]).toEqual([450, true]);
});
