import { createHash } from 'node:crypto';
import { expect, it, onTestFinished, vi } from 'vitest';
import { clusterDocuments, file, json, kafka, t, tumble } from '../../../src/index.js';
import { LocalMailbox, nameOfAddress } from '../../../src/operators/parts/mailbox.js';
import { useBackends } from '../../support/backends.js';
import { runJob } from '../../support/run-job.js';
import { through } from '../kernel/support.js';
import { byId, numbered, onFile, onTopics, Post, postsOf, randomText, seeded } from './support.js';

const backends = useBackends();
const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

async function expectSameInParts(texts: (string | null)[], options) {
  const [whole, divided] = [{ ...options, parts: 1 }, options].map((each) => clusterDocuments(each));
  const expected = await onFile(backends.gpu, numbered(texts), whole);
  expect(expected).toHaveLength(texts.length);
  expect(byId(await onFile(backends.gpu, numbered(texts), divided))).toEqual(expected);
}

/** The messages between the parts while `work` runs. */
async function messagesOf(work: () => Promise<unknown>) {
  const send = vi.spyOn(LocalMailbox.prototype, 'send');
  onTestFinished(() => send.mockRestore());
  await work();
  return send.mock.calls.splice(0).map(([address, { bytes }]) => ({ address, bytes }));
}

it.each([
  { parts: 2, steps: 100 },
  { parts: 3, steps: 7, similarity: 0.2 },
  { parts: 8, steps: 30 },
  { parts: 32, steps: 4 },
])('lands where one part does, with %j', (options) => expectSameInParts(onTopics(400, 6).texts, options));

it.each([
  ['one document', ['all alone']],
  ['no terms', [null, '', '?!']],
  ['copies of one text', [...Array(40).fill('the same words'), 'other words', 'and others']],
  ['terms in any script and case', Array.from({ length: 60 }, (_, seed) => randomText(seeded(seed), 90))],
])('takes a window of %s', (_, texts) => expectSameInParts(texts, { parts: 5, steps: 8 }));

it("orders each key's window by time, across partitions and restores", async () => {
  const posts = postsOf(onTopics(120, 3).texts, 30);
  const partitions = [0, 1, 2].map((partition) => posts.filter((_, at) => at % 3 === partition));
  const run = async (parts, options) => {
    const work = clusterDocuments({ of: 'body', steps: 9, parts });
    const steps = (all) => all.keyBy('site').window(tumble('10ms')).apply(work);
    return sorted((await through(backends.gpu, Post, partitions, steps, options)).rows);
  };
  const expected = await run(1, {});
  expect(expected).toHaveLength(120);
  expect(await run(3, { chunkRecords: 15, restoreEvery: 3, sizes: { rowsPerFiring: 17 } })).toEqual(expected);
});

it('carries whatever other columns there are', async () => {
  const type = t.row({ by: t.row({ tags: t.array(t.string), score: t.float64 }), text: t.string });
  const lines = onTopics(20, 2).texts.map((text, at) =>
    JSON.stringify({ by: { tags: [`${at}`], score: at / 3 }, text }),
  );
  const run = async (parts) => {
    const work = clusterDocuments({ steps: 2, parts });
    const build = (env) =>
      env
        .from(file('/documents', json(type)))
        .apply(work)
        .to(kafka('out', json()));
    return sorted((await runJob(backends.gpu, build, [lines])).rows('topic out'));
  };
  const expected = await run(1);
  expect(expected).toHaveLength(20);
  expect(await run(2)).toEqual(expected);
});

it("sends the same bytes on every run, and in the end less than every boid's place", async () => {
  const documents = numbered(onTopics(1000, 12).texts);
  const run = (chunkRecords) =>
    messagesOf(() => onFile(backends.gpu, documents, clusterDocuments({ parts: 4 }), { chunkRecords }));
  const digests = (messages) =>
    messages
      .map(
        ({ address, bytes }) => `${nameOfAddress(address)} ${createHash('sha1').update(bytes).digest('hex')}`,
      )
      .sort();
  const messages = await run(1000);
  expect(digests(await run(70))).toEqual(digests(messages));

  // Of the last supersteps, one has all the places, and the next only says that the parts are done.
  const last = Math.max(...messages.map(({ address }) => address.step)) - 1;
  const bytesIn = (first, end) =>
    messages
      .filter(({ address: { step } }) => first <= step && step < end)
      .reduce((sum, { bytes }) => sum + bytes.length, 0);
  // Nine supersteps are four steps of the flight.
  const perStep = bytesIn(last - 10, last - 1) / 4;
  expect(perStep).toBeGreaterThan(0);
  expect(perStep).toBeLessThan(0.75 * bytesIn(last, last + 1));
});
