/**
 * A source's files are read one after another, as if they were its only partition. A record's *offset* is its line
 * number, counted on through all the files, and raised where two records share a line. A *position* holds all that is
 * needed to resume after a record.
 */
import { scoped } from '../../compute/scope.js';
import type { ListedFile } from '../../connectors/file/list-files.js';
import { readFile, type FileRecords, type Reading } from '../../connectors/file/read-file.js';
import { MAX_RECORD_BYTES } from '../../data/limits.js';
import { packValues, sliceValues } from '../../data/records.js';
import { END_OF_TIME, NO_WATERMARK } from '../../data/time.js';
import { isCsv } from '../../formats/csv/csv.js';
import type { Logger } from '../../ports/logger.js';
import type { SourceStage } from '../../topology/plan.js';
import type { Engine } from '../dataflow/engine.js';
import { warnerOf } from '../dataflow/input-warnings.js';
import type { SourceChunk } from '../dataflow/origins.js';
import { readContextsOf } from '../dataflow/source/read-context.js';
import { keysOfFile } from './file-keys.js';
import { watermarkCeilings } from './file-times.js';

export interface FilePosition {
  /** The number of the current file, and how many of its records have been read. */
  readonly file: number;
  readonly records: number;
  /** The last offset before that file. */
  readonly firstOffset: number;
  /** The watermark of that file alone. */
  readonly watermarkMs: number;
}

export interface ReadHooks {
  readonly signal: AbortSignal;
  readonly onBytes?: (count: number) => void;
  /** Called before records are given out, and with none at a file's end. */
  onRead(count: number, path: string | undefined): Promise<void> | void;
}

interface Start {
  readonly position?: FilePosition;
  readonly offset: number;
  readonly watermarkMs: number;
}

const FIRST: FilePosition = { file: 0, records: 0, firstOffset: 0, watermarkMs: NO_WATERMARK };

/** Process each chunk before asking for the next. The position and the watermark are right in between. */
export class FileSequence {
  /** Of the last record that it gave. */
  offset: number;
  private readonly reading: Reading;
  private readonly task: { readonly partition: number; watermarkMs: number };
  private place: Omit<FilePosition, 'watermarkMs'>;
  private ceilingMs = END_OF_TIME;
  private floorMs: number;

  constructor(
    private readonly source: SourceStage,
    { plan, memory, sizes }: Engine,
    logger: Logger | undefined,
    { position = FIRST, offset, watermarkMs }: Start = { offset: 0, watermarkMs: NO_WATERMARK },
  ) {
    const { spec, wanted } = source;
    this.reading = {
      backend: memory.backend,
      codec: spec.codec,
      rowType: spec.valueType,
      wanted,
      context: readContextsOf(spec, warnerOf(plan, source, logger)).value,
      maxRecords: sizes.batchRows,
      isSensitive: plan.audit.isSensitive,
    };
    this.task = { partition: 0, watermarkMs: position.watermarkMs };
    [this.place, this.offset, this.floorMs] = [position, offset, watermarkMs];
  }

  get position(): FilePosition {
    return { ...this.place, watermarkMs: this.task.watermarkMs };
  }

  /** The source's watermark. It stays behind the first records of the files that are still to come. */
  get watermarkMs(): number {
    return Math.max(this.floorMs, Math.min(this.task.watermarkMs, this.ceilingMs));
  }

  /** A chunk with no records, which only moves processing time on. */
  emptyChunk(): SourceChunk {
    return this.chunkOf({ values: packValues([]) }, undefined);
  }

  async *read(files: readonly ListedFile[], hooks: ReadHooks): AsyncGenerator<SourceChunk> {
    const { source, reading } = this;
    const unread = files.slice(this.place.file);
    const ceilingsMs = await watermarkCeilings(source, reading, unread, hooks.signal);
    for (const [index, { path }] of unread.entries()) {
      if (hooks.signal.aborted) return;
      if (index > 0) {
        this.floorMs = this.watermarkMs;
        this.place = { file: this.place.file + 1, records: 0, firstOffset: this.offset };
        if (source.spec.time?.kind === 'event') this.task.watermarkMs = NO_WATERMARK;
      }
      this.ceilingMs = ceilingsMs[index];
      for await (const records of this.restOfFile(path, hooks)) {
        await hooks.onRead(records.values.count, path);
        yield this.chunkOf(records, path);
      }
      await hooks.onRead(0, path);
    }
  }

  private async *restOfFile(
    path: string | undefined,
    { signal, onBytes }: ReadHooks,
  ): AsyncGenerator<FileRecords> {
    let toSkip = this.place.records;
    for await (const records of readFile(
      { path, groupBytes: MAX_RECORD_BYTES, signal, onBytes },
      this.reading,
    )) {
      const { values, lines, decoder } = records;
      const skipped = Math.min(toSkip, values.count);
      toSkip -= skipped;
      // From earlier rows, CSV's decoder learns how the file writes numbers and dates.
      if (skipped > 0 && decoder && isCsv(this.reading.codec))
        await scoped(
          async (own) => void own((await decoder.decode([sliceValues(values, 0, skipped)])).batch),
        );
      if (skipped === 0) yield records;
      else if (skipped < values.count)
        yield { values: sliceValues(values, skipped, values.count), lines: lines?.slice(skipped), decoder };
    }
  }

  private chunkOf({ values, lines, decoder }: FileRecords, path: string | undefined): SourceChunk {
    const { firstOffset, records: recordsBefore } = this.place;
    const offsets = new Float64Array(values.count);
    for (let index = 0; index < values.count; index++)
      offsets[index] = this.offset = Math.max(this.offset + 1, firstOffset + (lines?.[index] ?? 0));
    this.place = { ...this.place, records: recordsBefore + values.count };
    return {
      values,
      decoder,
      task: this.task,
      originAt(index) {
        const line = lines?.[index];
        const isAlone = line === offsets[index] - firstOffset && line !== lines?.[index + 1];
        return {
          file: path ?? 'stdin',
          ...(line !== undefined && { line }),
          ...(!isAlone && { record: recordsBefore + index + 1 }),
        };
      },
      offsetAt: (index) => offsets[index],
      timestampAt: () => -1,
      ...keysOfFile(this.source, path, values.count),
    };
  }
}
