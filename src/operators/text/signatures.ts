import type { GpuBatch } from '../../gpu/batch.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import type { GpuContext } from '../../gpu/context.js';
import { textKernels } from './kernels.js';

const SIGN = textKernels(['signatures.wgsl', 'signature-layout.wgsl'], ['choose_terms', 'scale_weights']);

/** As in signature-layout.wgsl. */
export const SLOTS = 64;
export const MOST_POSTINGS = SLOTS * 2 ** 22;

/**
 * The signatures of the documents that `findPostings` was given, which the caller releases. In a part, those are fewer
 * than the documents `inWindow`.
 */
export function signaturesOf(
  context: GpuContext,
  postings: GpuBatch,
  documents: number,
  inWindow = documents,
): DeviceBuffer {
  const signatures = context.allocateZeroed(4 * SLOTS * documents);
  const buffers = [postings.words, signatures];
  context.dispatch(SIGN.choose_terms, buffers, [inWindow, postings.rows], postings.rows);
  context.dispatch(SIGN.scale_weights, buffers, [documents, postings.rows], documents);
  return signatures;
}
