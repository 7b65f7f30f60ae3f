import { BufferPool } from '../transport/buffer-pool.js';

/** For batches on their way out. One is given back once the broker has it; any other is left to the collector. */
export const batchMemory = new BufferPool();
