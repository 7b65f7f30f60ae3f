import { inspect } from 'node:util';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { GpuBackend } from '../../../src/gpu/backend.js';
import { BufferUsage, MapMode } from '../../../src/gpu/flags.js';
import { json, kafka, kernel, sum, t, tumble } from '../../../src/index.js';
import { Counters } from '../../../src/monitoring/counters.js';
import { useBackends } from '../../support/backends.js';
import { runJob } from '../../support/run-job.js';

const backends = useBackends();
const SECRET = '4111111111111111';
const Payment = t.row({
  card: t.string.sensitive(),
  pin: t.int32.sensitive(),
  amount: t.int64,
  ts: t.timestamp,
});
const Amount = t.row({ amount: t.int64 });

const payment = (changes = {}) => JSON.stringify({ card: SECRET, pin: 1, amount: 5, ts: 0, ...changes });
const payments = (env) => env.from(kafka('in', json(Payment)), { eventTime: 'ts' });
const amounts = (env) => payments(env).select(({ amount }) => ({ amount }));
const totals = (env) =>
  payments(env)
    .keyBy('card')
    .window(tumble('1s'))
    .aggregate(({ amount }) => ({ total: sum(amount) }))
    .select(({ total }) => ({ share: total.div(total.sub(5)) }));
const throwCard = ({ card }) => {
  throw new Error(`no such card: ${card}`);
};

const shown = (value) =>
  inspect(value, { depth: null }) +
  JSON.stringify(value, (_, part) => (part?.type === 'Buffer' ? Buffer.from(part.data).toString() : part));

describe.each([
  [
    'a field that cannot be decoded',
    amounts,
    payment({ amount: SECRET + 'x' }),
    'field "amount" cannot be used',
  ],
  ['a record that is cut short', amounts, payment().slice(0, -3), 'the record cannot be used'],
  [
    'an expression that fails',
    (env) => payments(env).select((p) => ({ x: p.amount.div(0) })),
    payment(),
    'division by zero in amount / 0',
  ],
  ['a failure after a shuffle', totals, payment(), 'division by zero'],
  [
    'a function that throws',
    (env) =>
      payments(env)
        .map(Amount, throwCard)
        .select(({ amount }) => ({ x: amount.mask() })),
    payment(),
    'details are withheld',
  ],
])('%s', (_, stream, record, reason) => {
  const run = (policy) =>
    runJob(backends.cpu, (env) => (policy(env), stream(env).to(kafka('out'))), [[record]]);

  it('stops the job without its values', async () => {
    const error = await run(() => {}).catch((thrown) => thrown);
    expect(error.message).toContain(reason);
    expect(shown(error)).not.toContain(SECRET);
  });

  it('is a dead letter, and a recent reason, without them', async () => {
    const notes = [];
    Counters.prototype.noteBadRecord = (text, origin) => notes.push([text, origin()]);
    onTestFinished(() => void delete Counters.prototype.noteBadRecord);
    const letters = (await run((env) => env.deadLetters(kafka('dead')))).messages('topic dead');
    expect([letters.length, notes.length]).toEqual([1, 1]);
    expect(notes[0][0]).toContain(reason);
    expect(shown([letters, notes])).not.toContain(SECRET);
  });

  it('is whole in a cleared dead letter', async () => {
    const cleared = await run((env) => env.deadLetters(kafka('dead').clearedForSensitive()));
    expect(shown(cleared.messages('topic dead'))).toContain(SECRET);
  });
});

it("a failed lookup's error is not passed on", async () => {
  const job = (env) =>
    payments(env)
      .lookup(Amount, async (row) => throwCard(row), { retries: 0 })
      .to(kafka('out').clearedForSensitive());
  const error = await runJob(backends.cpu, job, [[payment()]]).catch((thrown) => thrown);
  expect(error.code).toBe('LOOKUP_FAILED');
  expect(shown(error)).not.toContain(SECRET);
});

it("a kernel's own reason is given, as it quotes nothing", async () => {
  const refusing = kernel({
    name: 'refusing',
    input: t.row({ pin: t.int32 }),
    output: t.row({ checked: t.int32 }),
    rejects: { weak: 'the PIN is weak' },
    wgsl: 'fn process(row: u32) { set_checked(row, in_pin(row)); reject_weak(row); }',
  });
  const job = (env) => payments(env).apply(refusing).to(kafka('out').clearedForSensitive());
  await expect(runJob(backends.gpu, job, [[payment()]])).rejects.toThrow('the PIN is weak');
});

describe("the GPU's buffers", () => {
  async function contentsOf(device, buffer) {
    let readable = buffer;
    if (buffer.usage & BufferUsage.STORAGE) {
      readable = device.createBuffer({
        size: buffer.size,
        usage: BufferUsage.MAP_READ | BufferUsage.COPY_DST,
      });
      const commands = device.createCommandEncoder();
      commands.copyBufferToBuffer(buffer, 0, readable, 0, buffer.size);
      device.queue.submit([commands.finish()]);
    }
    if (readable.usage & BufferUsage.MAP_READ) await readable.mapAsync(MapMode.READ);
    else await vi.waitUntil(() => readable.mapState === 'mapped', { timeout: 60_000 });
    return Buffer.from(readable.getMappedRange().slice(0));
  }

  /** The usages of the buffers that still hold the card's number after a job. */
  async function holdersAfter(card) {
    const backend = await GpuBackend.open();
    onTestFinished(() => backend.close());
    const { device } = backend.context;
    const created = vi.spyOn(device, 'createBuffer');
    const job = (env) =>
      env
        .from(kafka('in', json(t.row({ card }))))
        .select((row) => ({ card: row.card.upper() }))
        .to(kafka('out').clearedForSensitive());
    const records = Array(500).fill(JSON.stringify({ card: SECRET }));
    expect((await runJob(backend, job, [records])).rows('topic out')).toHaveLength(500);
    await backend.verify();
    const usages = new Set();
    for (const { value: buffer } of [...created.mock.results]) {
      if ((await contentsOf(device, buffer)).includes(SECRET)) usages.add(buffer.usage);
    }
    return usages;
  }

  it('are cleared on release, just if a field is sensitive', async () => {
    expect((await holdersAfter(t.string)).size).toBeGreaterThanOrEqual(2);
    expect(await holdersAfter(t.string.sensitive())).toEqual(new Set());
  });
});
