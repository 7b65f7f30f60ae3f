import { deepStrictEqual } from 'node:assert';
import { scoped } from '../../src/compute/scope.js';
import { columnReader, type Table } from '../../src/data/table.js';
import { allMatches } from '../../src/index.js';
import { clusterLogic, clusterTable } from '../../src/operators/text/clusters.js';
import { DEFAULT_FLIGHT, flock } from '../../src/operators/text/flock.js';
import { findPostings } from '../../src/operators/text/postings.js';
import { signaturesOf } from '../../src/operators/text/signatures.js';
import { tfIdfLogic } from '../../src/operators/text/tf-idf.js';
import { buildTrie } from '../../src/operators/text/trie.js';
import { unicodeTable } from '../../src/operators/text/unicode.js';
import type { Bench, Suite } from './case.js';
import { compareOnTable, running } from './on-table.js';
import { DOCUMENT, firstOf, makeCorpus, tableOf, TOPICS, type Corpus } from './text/corpus.js';
import { flockOnHost, signaturesOnHost } from './text/host-flock.js';
import { searchOnHost, tfIdfOnHost, type Postings } from './text/host-terms.js';
import { asOneWindow } from './text/one-window.js';

const PATTERNS = 5000;

const show = (count: number): string => count.toLocaleString('en-US');
const documentsIn = ({ starts }: Corpus): number => starts.length - 1;
const describe = (corpus: Corpus): string =>
  `${show(documentsIn(corpus))} documents, ${(corpus.bytes.length / 1e6).toFixed(1)} MB`;
const unicode = (): Int32Array => new Int32Array(unicodeTable().buffer);

function benchSearch(bench: Bench, corpus: Corpus): Promise<void> {
  const patterns = corpus.words.slice(5000, 5000 + PATTERNS);
  const trie = buildTrie(patterns, true);
  const table = tableOf(corpus);
  const search = running(bench, allMatches(patterns, { ignoreCase: true }));
  return compareOnTable(bench, table, (input, own) => search(own(bench.backend.project(input, [0])), own), {
    name: 'Search',
    input: `${show(PATTERNS)} patterns in ${describe(corpus)}`,
    items: { count: corpus.bytes.length, unit: 'bytes' },
    onHost: () => searchOnHost(corpus, unicode(), trie),
    check(expected, found) {
      const [pattern, position] = [0, 1].map((column) => columnReader(found, column));
      deepStrictEqual(2 * found.rows, expected.length);
      for (let row = 0; row < found.rows; row++) {
        if (pattern(row) !== patterns[expected[2 * row]] || position(row) !== expected[2 * row + 1])
          throw new Error(`The searches differ at match ${row}.`);
      }
    },
  });
}

function checkPostings(expected: Postings, found: Table): void {
  const { rows, words, heap } = found;
  deepStrictEqual(rows, expected.rows);
  const weights = new Float32Array(words.buffer, words.byteOffset + 4 * 5 * rows, rows);
  const spelled: Buffer[] = [];
  for (let row = 0; row < rows; row++) {
    const term = expected.terms[row];
    const spelling = (spelled[term] ??= spell(expected, term));
    let isSame =
      words[row] === expected.documents[row] &&
      words[2 * rows + row] === spelling.length &&
      words[3 * rows + row] === expected.counts[row] &&
      words[4 * rows + row] === expected.spread[term] &&
      Math.abs(weights[row] / expected.weights[row] - 1) < 1e-5;
    for (let at = 0; at < spelling.length; at++) isSame &&= heap[words[rows + row] + at] === spelling[at];
    if (!isSame) throw new Error(`The TF-IDFs differ at row ${row}.`);
  }
}

function spell({ letters, spellings }: Postings, term: number): Buffer {
  const points = letters.subarray(spellings[term], spellings[term + 1]).map((point) => point & 0x7fffffff);
  return Buffer.from(String.fromCodePoint(...points));
}

function benchTfIdf(bench: Bench, corpus: Corpus): Promise<void> {
  const work = asOneWindow(bench.backend, tfIdfLogic(DOCUMENT, [], 'text'), [0, 1, 2, 3, 4]);
  return compareOnTable(bench, tableOf(corpus), work, {
    name: 'TF-IDF',
    input: describe(corpus),
    items: { count: corpus.bytes.length, unit: 'bytes' },
    target: 10,
    onHost: () => tfIdfOnHost(corpus, unicode(), corpus.words.length),
    check: checkPostings,
  });
}

function benchClustering(bench: Bench, corpus: Corpus): Promise<void> {
  const { backend } = bench;
  const [table, boids] = [tableOf(corpus), documentsIn(corpus)];
  const work = asOneWindow(bench.backend, clusterLogic(DOCUMENT, [], 'text', DEFAULT_FLIGHT), [2, 3, 4]);
  return scoped((ownInput) => {
    const resident = ownInput(backend.upload(table));
    return bench.compare({
      name: 'Clustering',
      input: `${describe(corpus)}, ${DEFAULT_FLIGHT.steps} steps`,
      items: { count: boids, unit: 'documents' },
      target: 30,
      onHost() {
        const signatures = signaturesOnHost(tfIdfOnHost(corpus, unicode(), corpus.words.length), boids);
        return clusterTable(flockOnHost(signatures, boids, DEFAULT_FLIGHT));
      },
      onDevice: () => scoped(async (own) => void (await work(resident, own))),
      withTransfers: (phase) =>
        scoped(async (own) => {
          const input = own(await phase('upload', () => backend.upload(table)));
          const postings = own(await phase('TF-IDF', () => findPostings(backend.context, input)));
          const landing = await phase('flock', () =>
            flock(
              backend.context,
              own(signaturesOf(backend.context, postings, boids)),
              boids,
              DEFAULT_FLIGHT,
            ),
          );
          return phase('label', () => clusterTable(landing));
        }),
      check(expected, found) {
        const at = expected.words.findIndex((word, index) => word !== found.words[index]);
        if (at >= 0) throw new Error(`The clusterings differ at document ${at % boids}.`);
      },
    });
  });
}

const suite: Suite = async (bench) => {
  const corpus = makeCorpus(bench.isSmall ? 300 : 32_000, TOPICS);
  await benchTfIdf(bench, corpus);
  // The host takes seconds even over half.
  await benchClustering(bench, firstOf(corpus, documentsIn(corpus) / 2));
  await benchSearch(bench, corpus);
};
export default suite;
