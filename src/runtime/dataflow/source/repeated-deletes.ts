import { createHash } from 'node:crypto';
import type { RecordOrigins } from '../origins.js';

const DIGEST_CHARACTERS = 22;

/**
 * Finds the tombstones that directly follow a delete of their key, as Debezium's do. They must be skipped: they carry
 * no database time, and with any other time they could hide the row's next insert. Each task remembers whether it ended
 * on a delete, so it makes no difference where a batch or a transaction ends.
 */
export function repeatedDeletes(
  origins: RecordOrigins,
  deletes: readonly number[],
  tombstones: readonly number[],
): Set<number> {
  const deleting = new Set(deletes);
  const digestOf = (record: number): string => {
    const { chunk, index } = origins.locate(record);
    return createHash('sha256')
      .update(chunk.keyAt(index) ?? '')
      .digest('base64url')
      .slice(0, DIGEST_CHARACTERS);
  };
  const deletedBy = (record: number): string | undefined =>
    deleting.has(record) ? digestOf(record) : undefined;
  const repeats = tombstones.filter((record) => {
    const { chunk, index } = origins.locate(record);
    const deleted = index === 0 ? chunk.task.lastDeleted : deletedBy(record - 1);
    return deleted !== undefined && deleted === digestOf(record);
  });
  origins.chunks.forEach(({ task }, at) => (task.lastDeleted = deletedBy(origins.ends[at] - 1)));
  return new Set(repeats);
}
