import type { Table } from '../../../src/data/table.js';
import { plain } from '../../../src/data/types.js';
import { rowOf } from '../../../src/topology/steps/place.js';

export const TOPICS = 16;
/** The columns of `tableOf`. */
export const DOCUMENT = rowOf([
  { name: 'text', type: plain('string') },
  { name: 'id', type: plain('int32') },
]);

const COMMON_WORDS = 100_000;
const WORDS_PER_TOPIC = 500;
const TOPIC_SHARE = 0.3;
const CAPITAL_SHARE = 0.1;
const LETTERS = 'etaoinshrdlcumwfgypbvkjxqzé';

export interface Corpus {
  readonly bytes: Uint8Array;
  /** The byte at which each document starts, then the end of the last. */
  readonly starts: Uint32Array;
  /** The commonest first, then those of each topic. */
  readonly words: readonly string[];
}

function randomNumbers(): () => number {
  let state = 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

/** Documents of 16 to 240 made-up words, with frequencies after Zipf's law, each on one of some topics. */
export function makeCorpus(documents: number, topics: number): Corpus {
  const random = randomNumbers();
  const words = Array.from({ length: COMMON_WORDS + topics * WORDS_PER_TOPIC }, (_, rank) => {
    const length = 2 + Math.log10(rank + 1) + 3 * random();
    return Array.from({ length }, () => LETTERS[Math.floor(LETTERS.length * random() ** 2)]).join('');
  });
  const spellings = words.map((word) => Buffer.from(word));
  const bytes = new Uint8Array(documents * 240 * 21);
  const starts = new Uint32Array(documents + 1);
  let used = 0;
  for (let document = 0; document < documents; document++) {
    const topic = COMMON_WORDS + Math.floor(topics * random()) * WORDS_PER_TOPIC;
    for (let left = 16 + Math.floor(225 * random()); left > 0; left--) {
      const rank = random() < TOPIC_SHARE ? topic + WORDS_PER_TOPIC ** random() : COMMON_WORDS ** random();
      const spelling = spellings[Math.floor(rank) - 1];
      for (let at = 0; at < spelling.length; at++) bytes[used + at] = spelling[at];
      if (bytes[used] < 0x80 && random() < CAPITAL_SHARE) bytes[used] -= 0x20;
      used += spelling.length;
      bytes[used++] = left === 1 ? 0x2e : 0x20;
    }
    starts[document + 1] = used;
  }
  return { bytes: bytes.slice(0, used), starts, words };
}

export function firstOf({ bytes, starts, words }: Corpus, documents: number): Corpus {
  return { bytes: bytes.subarray(0, starts[documents]), starts: starts.subarray(0, documents + 1), words };
}

/** The text, then each document's number. */
export function tableOf({ bytes, starts }: Corpus): Table {
  const rows = starts.length - 1;
  const words = new Uint32Array(3 * rows);
  for (let row = 0; row < rows; row++) {
    words[row] = starts[row];
    words[rows + row] = starts[row + 1] - starts[row];
    words[2 * rows + row] = row;
  }
  return { types: [plain('string'), plain('int32')], rows, words, heap: bytes };
}
