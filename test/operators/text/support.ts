import { file, json, kafka, t } from '../../../src/index.js';
import { runJob } from '../../support/run-job.js';

export const Document = t.row({ id: t.int32, text: t.string.nullable() });
export const Post = t.row({ id: t.string, site: t.string, body: t.string, ts: t.timestamp });

export const numbered = (texts: (string | null)[]) => texts.map((text, id) => ({ id, text }));

export const byId = (rows) => rows.toSorted((a, b) => a.id - b.id);

export function seeded(seed: number) {
  let state = seed;
  return (below: number) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** Of every UTF-8 length, with cases that differ in length, a mark, and characters that are in no word. */
export const CHARACTERS = [...'aaabAB1   -éÉßΣςσİKȺ日𐐀𐐨😀—\u0301\0\n'];

export function randomText(random: (below: number) => number, length: number) {
  return Array.from({ length }, () => CHARACTERS[random(CHARACTERS.length)]).join('');
}

/** Two words in five are the topic's own. */
export function onTopics(count: number, topics: number) {
  const random = seeded(count);
  const zipf = (words: number) => Math.floor(words ** (random(1000) / 1000));
  const labels = Array.from({ length: count }, () => random(topics));
  const word = (topic: number) => (random(5) < 2 ? `t${topic}x${zipf(200)}` : `w${zipf(20_000)}`);
  return { labels, texts: labels.map((topic) => Array.from({ length: 80 }, () => word(topic)).join(' ')) };
}

/** The results of `work` over a file of documents. */
export async function onFile(backend, documents, work, options = {}) {
  const { rows } = await runJob(
    backend,
    (env) =>
      env
        .from(file('/documents', json(Document)))
        .apply(work)
        .to(kafka('out', json())),
    [documents.map((row) => JSON.stringify(row))],
    options,
  );
  return rows('topic out');
}

/** Two sites, in windows of 10 ms that each have `perWindow` posts of either. */
export function postsOf(bodies: string[], perWindow: number) {
  return bodies.map((body, at) => ({
    id: `post ${at}`,
    site: 'ab'[at % 2],
    body,
    ts: new Date(Math.floor((5 * at) / perWindow)).toISOString(),
  }));
}

export function byWindow(rows) {
  const windows = {};
  for (const row of rows) (windows[`${row.site} ${Math.floor(Date.parse(row.ts) / 10)}`] ??= []).push(row);
  return windows;
}
