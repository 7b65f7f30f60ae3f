import { describe, expect, it } from 'vitest';
import { flockOnHost, signaturesOnHost } from '../../../bench/kernels/text/host-flock.js';
import { tfIdfOnHost } from '../../../bench/kernels/text/host-terms.js';
import { clusterDocuments, file, json, kafka, t, tfIdf, tumble } from '../../../src/index.js';
import { DEFAULT_FLIGHT } from '../../../src/operators/text/flock.js';
import { unicodeTable } from '../../../src/operators/text/unicode.js';
import { useBackends } from '../../support/backends.js';
import { planOf, runJob } from '../../support/run-job.js';
import { mapValues, through } from '../kernel/support.js';
import { purityOf, tfIdfOf } from './references.js';
import {
  byWindow,
  Document,
  numbered,
  onFile,
  onTopics,
  Post,
  postsOf,
  randomText,
  seeded,
} from './support.js';

const backends = useBackends();
const inWindows = async (posts, work, options) =>
  (
    await through(
      backends.gpu,
      Post,
      posts,
      (all) => all.keyBy('site').window(tumble('10ms')).apply(work),
      options,
    )
  ).rows;

describe('tfIdf', () => {
  function expectWeights(found, documents) {
    const expected = tfIdfOf(documents);
    const exact = ({ id, term, count, documents }) => `${id} ${term} ${count} ${documents}`;
    expect(found.map(exact)).toEqual(expected.map(exact));
    expect(found.filter(({ tfidf }, at) => !(Math.abs(tfidf / expected[at].tfidf - 1) < 1e-5))).toEqual([]);
  }

  it('weighs the terms of a whole file', async () => {
    const random = seeded(2);
    const long = 'x'.repeat(500);
    const documents = numbered([
      null,
      'The cat, the CAT',
      '',
      `${long}a ${long}b ${long}A`,
      '...',
      ...Array.from({ length: 60 }, () => randomText(random, random(200))),
      randomText(random, 4000),
      '',
    ]);
    const found = await onFile(backends.gpu, documents, tfIdf(), { chunkRecords: 25 });
    expect(Object.keys(found[0])).toEqual(['id', 'term', 'count', 'documents', 'tfidf']);
    expectWeights(found, documents);
  });

  it.each([[[null, '']], [['?!']]])('gives nothing for %j', async (texts) => {
    expect(await onFile(backends.gpu, numbered(texts), tfIdf())).toEqual([]);
  });

  it.each([
    [t.row({ text: t.string }), {}],
    [t.row({ by: t.row({ tags: t.array(t.string) }), text: t.string }), { by: { tags: ['a', 'b'] } }],
  ])('carries whatever other columns there are: %#', async (type, others) => {
    const build = (env) =>
      env
        .from(file('/documents', json(type)))
        .apply(tfIdf())
        .to(kafka('out', json()));
    const { rows } = await runJob(backends.gpu, build, [[JSON.stringify({ ...others, text: 'Go go' })]]);
    expect(rows('topic out')).toEqual([{ ...others, term: 'go', count: 2, documents: 1, tfidf: 2 }]);
  });

  it("counts within each key's window, across restores and in pieces", async () => {
    const random = seeded(3);
    const posts = postsOf(
      Array.from({ length: 60 }, () => `a ${randomText(random, 50)}`),
      10,
    );
    const options = { chunkRecords: 25, restoreEvery: 3, sizes: { rowsPerFiring: 64 } };
    const found = byWindow(await inWindows(posts, tfIdf({ of: 'body' }), options));
    expect(Object.keys(found)).toHaveLength(6);
    for (const [name, window] of Object.entries(byWindow(posts)))
      expectWeights(
        found[name],
        window.map(({ id, body }) => ({ id, text: body })),
      );
  });
});

describe('clusterDocuments', () => {
  it('finds the topics of a file, and lands where a plain loop does', async () => {
    const { labels, texts } = onTopics(200, 5);
    const all = [...texts, 'unlike anything', ''];
    const found = await onFile(backends.gpu, numbered(all), clusterDocuments());
    expect(found.map(({ id, text }) => ({ id, text }))).toEqual(numbered(all));
    const clusters = found.map(({ cluster }) => cluster);
    expect(clusters.splice(-2)).toEqual([null, null]);
    expect(purityOf(clusters, labels)).toBe(1);
    const sizes = [0, 1, 2, 3, 4].map((number) => clusters.filter((cluster) => cluster === number).length);
    expect(sizes).toEqual(
      [0, 1, 2, 3, 4].map((topic) => labels.filter((label) => label === topic).length).sort((a, b) => b - a),
    );

    const starts = Uint32Array.from(
      { length: all.length + 1 },
      (_, end) => all.slice(0, end).join('').length,
    );
    const corpus = { bytes: Buffer.from(all.join('')), starts, words: [] };
    const postings = tfIdfOnHost(corpus, new Int32Array(unicodeTable().buffer), 20_000);
    const { places } = flockOnHost(signaturesOnHost(postings, all.length), all.length, DEFAULT_FLIGHT);
    expect(found.map(({ x, y }) => Math.round(x * 2 ** 16) + Math.round(y * 2 ** 16) * 2 ** 16)).toEqual([
      ...places,
    ]);
  });

  it("gives each key's window the same rows, however it is batched and restored", async () => {
    const { labels, texts } = onTopics(120, 3);
    const posts = postsOf(texts, 30);
    const work = clusterDocuments({ of: 'body', steps: 41 });
    const once = byWindow(await inWindows(posts, work, {}));
    expect(byWindow(await inWindows(posts, work, { chunkRecords: 50, restoreEvery: 3 }))).toEqual(once);
    expect(mapValues(once, (rows) => rows.length)).toEqual({ 'a 0': 30, 'b 0': 30, 'a 1': 30, 'b 1': 30 });
    for (const rows of Object.values(once)) {
      const clusters = rows.map(({ cluster }) => cluster);
      const topics = rows.map(({ id }) => labels[Number(id.slice(5))]);
      expect(new Set(clusters).size).toBeLessThanOrEqual(5);
      expect(purityOf(clusters, topics)).toBeGreaterThan(0.9);
    }
  });

  it('leaves a lone document with no text in no cluster', async () => {
    const found = await onFile(backends.gpu, numbered([null]), clusterDocuments({ steps: 1 }));
    expect(found).toMatchObject([{ id: 0, text: null, cluster: null }]);
  });
});

it.each([
  [() => tfIdf({ of: 'id' }), 'tfIdf() needs a string, but "id" is int32'],
  [() => tfIdf({ of: 'body' }), '"body"'],
  [() => tfIdf({ column: 'text' }), '"column"'],
  [() => clusterDocuments({ similarity: 0 }), 'a similarity above 0 and below 1, not 0'],
  [() => clusterDocuments({ parts: 33 }), 'parts to be a whole number from 1 to 32, not 33'],
  [() => clusterDocuments({ steps: 0.5 }), 'a whole number from 1 to 10000'],
])('a mistake is named: %#', (work, message) => {
  const build = (env) =>
    env
      .from(file('/documents', json(Document)))
      .apply(work())
      .to(kafka('out', json()));
  expect(() => planOf(build)).toThrow(message);
});
