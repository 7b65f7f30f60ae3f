import { BufferPool } from '../transport/buffer-pool.js';

/**
 * Memory for outgoing batches. A batch's buffer is returned once the broker has it. The others are garbage collected.
 */
export const batchMemory = new BufferPool();
