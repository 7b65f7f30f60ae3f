import { allOrFirstFault } from '../../../data/attempts.js';
import { decodeBlock, encodeBlock } from '../../../state/block.js';
import type { Frame } from '../../core/frame.js';
import type { Part } from '../../parts/part.js';

/** A copy, as a message may start at any byte. */
export function wordsOf(bytes: Uint8Array): Uint32Array {
  return new Uint32Array(new Uint8Array(bytes).buffer);
}

/** Sends a frame to each part, or one to all, and gives those that were sent here, in the same scope. */
export async function exchangeRows(part: Part, outgoing: Frame | readonly Frame[]): Promise<Frame[]> {
  const frames = 'batch' in outgoing ? [outgoing] : outgoing;
  const blocks = await allOrFirstFault(frames.map(async (frame) => encodeBlock(await frame.read())));
  const incoming = await part.exchange(
    'batch' in outgoing ? Array<Uint8Array>(part.count).fill(blocks[0]) : blocks,
  );
  const [like] = frames;
  return incoming.map((block, from) =>
    like.upload(decodeBlock(block, like.batch.types, `A message of part ${from}`), like.names),
  );
}
