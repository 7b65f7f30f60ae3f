import { expect, test } from 'vitest';
import { BufferPool } from '../../../src/connectors/kafka/transport/buffer-pool.js';

test('a full pool drops what has been idle the longest', () => {
  const pool = new BufferPool();
  const buffers = [128 << 20, 128 << 20, 5000].map((size) => pool.take(size));
  for (const buffer of buffers) pool.give(buffer);
  const origins = [8192, 100 << 20, 100 << 20].map((size) => {
    const memory = pool.take(size).buffer;
    return buffers.findIndex(({ buffer }) => buffer === memory);
  });
  expect(origins).toEqual([2, 1, -1]);
});
