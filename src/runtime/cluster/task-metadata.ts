import { GStreamError } from '../../data/errors.js';
import type { Cursor } from '../../operators/core/keyed-operator.js';
import type { CommittedOffset } from '../../ports/log.js';
import { parseVersioned } from '../../state/envelope.js';
import type { FileProgress } from '../files/file-progress.js';
import { nameOf } from './topics.js';

// What a task commits beside its offset: JSON of a bounded size, with a version.
const VERSION = 1;

export interface SourceMetadata {
  readonly watermarkMs: number;
  /** The watermark that its records alone would give. Set only while idleness has moved `watermarkMs` beyond that. */
  readonly ownWatermarkMs?: number;
  readonly isIdle: boolean;
  /** Its last fetch left records unread. */
  readonly hasBacklog: boolean;
  /** The partition belongs to a table, and has not yet been read to its end. */
  readonly isLoading: boolean;
  /** Its source has at least this many partitions. The source's first partition has the exact number. */
  readonly senders: number;
  /** A digest of its last record's key, if that was a change that deleted a row. */
  readonly lastDeleted?: string;
  /** Of the topic that the offset was read from, if that is known. */
  readonly topicId?: string;
  /** Only a source of files has it. */
  readonly files?: FileProgress;
}

export interface KeyedMetadata {
  readonly checkpoint: string;
  /** The checkpoint to rebuild from if Redis has lost this one. */
  readonly anchor: string | null;
  readonly cursor: Cursor;
}

export function encodeMetadata(metadata: SourceMetadata | KeyedMetadata): string {
  return JSON.stringify({ version: VERSION, ...metadata });
}

export function decodeMetadata<T extends SourceMetadata | KeyedMetadata>(committed: CommittedOffset): T {
  const what = `The committed offset of ${nameOf(committed)}`;
  if (!committed.metadata.startsWith('{"version":')) {
    throw new GStreamError(
      'CORRUPT_DATA',
      `${what} was set by another program, so it does not match the job's state. Delete the group's offsets to carry on from the job's own last commit; to start elsewhere, use "gstream reset" and --start-from.`,
    );
  }
  return parseVersioned(committed.metadata, VERSION, what) as unknown as T;
}
