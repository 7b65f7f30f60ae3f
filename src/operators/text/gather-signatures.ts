/*
 * Each part reads only its own share of a window's text. In three supersteps, the parts then arrive at the very
 * signatures that one part would have made, in the same order: they number the documents, add up their terms'
 * frequencies, and send each other the signatures.
 *
 * Every part gets them all, once. Any two boids can meet in a flight's first steps, so a strip would have asked
 * for nearly all by the fourth.
 */
import type { Batch } from '../../compute/backend.js';
import { scoped } from '../../compute/scope.js';
import { call, cast } from '../../expressions/call.js';
import type { GpuBackend } from '../../gpu/backend.js';
import { asGpuBatch } from '../../gpu/batch.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import type { GpuContext } from '../../gpu/context.js';
import { decodeBlock, encodeBlock } from '../../state/block.js';
import { Frame } from '../core/frame.js';
import { INT32, INT64 } from '../core/input-row.js';
import type { Failure, Part } from '../parts/part.js';
import { tooManyDocuments } from './flock.js';
import { textKernels } from './kernels.js';
import { findPostings, POSTING_NAMES } from './postings.js';
import { MOST_POSTINGS, signaturesOf, SLOTS } from './signatures.js';

const { renumber_terms: RENUMBER_TERMS } = textKernels(
  ['renumber-terms.wgsl', '../../gpu/primitives/search.wgsl'],
  ['renumber_terms'],
);
const { order_signatures: ORDER_SIGNATURES } = textKernels(
  ['order-signatures.wgsl', 'signature-layout.wgsl'],
  ['order_signatures'],
);

export interface Gathered {
  /** Of the whole window, in its order. The caller releases them. */
  readonly signatures: DeviceBuffer;
  readonly inWindow: number;
  /** For each of this part's documents, its number in the window. */
  readonly numbers: Uint32Array;
}

interface Numbering {
  /** For each document of the window, part by part, its number. */
  readonly numbers: Uint32Array;
  /** Where each part's begin in `numbers`, and then how many there are. */
  readonly starts: readonly number[];
  /** For each of this part's documents, how many postings of other parts come before it. */
  readonly skipped: Uint32Array;
  /** How many the window has. */
  readonly postings: number;
}

/** `documents` has the text as its first column, and `positions` the columns that order the window. */
export function gatherSignatures(
  backend: GpuBackend,
  part: Part,
  documents: Batch,
  positions: Batch,
): Promise<Gathered | Failure> {
  return scoped(async (own) => {
    const { context } = backend;
    const batch = own(await findPostings(context, asGpuBatch(documents)));
    const postings = new Frame(backend, own, batch, POSTING_NAMES);
    const names = positions.types.map((_, column) => `position_${column}`);
    const numbering = await numberDocuments(part, new Frame(backend, own, positions, names), postings);
    const { numbers, starts } = numbering;
    const failure = tooManyDocuments(numbers.length) ?? tooManyPostings(numbering.postings);
    if (failure) return failure;
    await scoped((ownStep) => sumFrequencies(context, part, postings.within(ownStep), numbering.skipped));
    const share = own(signaturesOf(context, batch, documents.rows, numbers.length));
    return {
      signatures: await shareSignatures(context, part, share, numbering),
      inWindow: numbers.length,
      numbers: numbers.subarray(starts[part.index], starts[part.index + 1]),
    };
  });
}

function tooManyPostings(postings: number): Failure | undefined {
  if (postings <= MOST_POSTINGS) return undefined;
  return {
    failure: `clusterDocuments() takes ${MOST_POSTINGS} pairs of a document and a term at once, not ${postings}. Use a shorter window, or keyBy()`,
  };
}

/** One superstep. Gives each part's rows. */
async function allGather(part: Part, rows: Frame): Promise<Frame[]> {
  const blocks = await part.exchange(Array<Uint8Array>(part.count).fill(encodeBlock(await rows.read())));
  return blocks.map((block, from) =>
    from === part.index
      ? rows
      : rows.upload(decodeBlock(block, rows.batch.types, `A message of part ${from}`), rows.names),
  );
}

async function numberDocuments(part: Part, positions: Frame, postings: Frame): Promise<Numbering> {
  const bounded = positions
    .number('document')
    .search(postings, ['document'], 'left', 'first')
    .search(postings, ['document'], 'right', 'end');
  const shares = await allGather(part, bounded.pick([...positions.names, 'first', 'end']));
  const starts = [0];
  for (const { rows } of shares) starts.push(starts[starts.length - 1] + rows);

  const all = (await shares[0].concat(...shares.slice(1))).number('gathered');
  const { rows, words } = await all
    .sort(...positions.names)
    .pick(['first', 'end', 'gathered'])
    .read();
  const [numbers, skipped] = [new Uint32Array(rows), new Uint32Array(rows)];
  let before = 0;
  for (let number = 0; number < rows; number++) {
    const gathered = words[2 * rows + number];
    numbers[gathered] = number;
    skipped[gathered] = before - words[number];
    before += words[rows + number] - words[number];
  }
  return {
    numbers,
    starts,
    skipped: skipped.subarray(starts[part.index], starts[part.index + 1]),
    postings: before,
  };
}

/** Rewrites the columns `termNumber` and `documents` in place, as they are in the whole window. */
async function sumFrequencies(
  context: GpuContext,
  part: Part,
  postings: Frame,
  skipped: Uint32Array,
): Promise<void> {
  const distinct = await postings.aggregate(['termNumber'], {});
  const firsts = await distinct.lookup('termNumber', postings.pick(['document', 'term', 'documents']));
  const table = { types: [INT32], rows: skipped.length, words: skipped, heap: new Uint8Array() };
  const terms = await (
    await firsts.lookup('document', postings.upload(table, ['skipped']))
  ).compute((cells) => ({
    set: { number: call('add', cells.termNumber, cells.skipped), documents: cast(cells.documents, INT64) },
    keep: ['term', 'number', 'documents'],
  }));
  const others = (await allGather(part, terms)).toSpliced(part.index, 1);
  // Groups are in order of first appearance, so this part's terms come first.
  const totals = await (
    await terms.concat(...others)
  ).aggregate(['term'], { number: 'min', documents: 'sum' });

  const [from, to, target] = [distinct, totals, postings].map(({ batch }) => asGpuBatch(batch));
  const params = [postings.rows, distinct.rows, to.columnStart(1), to.columnStart(2)];
  context.dispatch(RENUMBER_TERMS, [from.words, to.words, target.words], params, postings.rows);
}

function shareSignatures(
  context: GpuContext,
  part: Part,
  share: DeviceBuffer,
  { numbers, starts }: Numbering,
): Promise<DeviceBuffer> {
  return scoped(async (own) => {
    const words = await context.read([{ buffer: share, firstWord: 0, words: share.bytes / 4 }]);
    const bytes = new Uint8Array(words.buffer, words.byteOffset, words.byteLength);
    const shares = await part.exchange(Array<Uint8Array>(part.count).fill(bytes));
    const order = own(context.upload(numbers));
    const signatures = own(context.allocate(4 * SLOTS * numbers.length));
    shares.forEach((incoming, from) => {
      const slots = incoming.length / 4;
      context.dispatch(
        ORDER_SIGNATURES,
        [order, own(context.upload(incoming)), signatures],
        [starts[from], slots],
        slots,
      );
    });
    return signatures.retain();
  });
}
