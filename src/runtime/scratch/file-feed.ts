import type { ListedFile } from '../../connectors/file/list-files.js';
import type { ProgressLine } from '../../connectors/file/progress-line.js';
import type { Logger } from '../../ports/logger.js';
import { loadsFirst } from '../../topology/endpoint-specs.js';
import type { SourceStage } from '../../topology/plan.js';
import type { BoundedRun } from '../bounded-run.js';
import type { Engine } from '../dataflow/engine.js';
import type { SourceChunk } from '../dataflow/origins.js';
import { FileSequence } from '../files/file-sequence.js';
import { systemClock } from '../system-clock.js';
import type { Feed, FeedState } from './feed.js';

/** How often processing time moves while a pipe is quiet. */
const TICK_MS = 100;

export interface FileServices {
  readonly engine: Engine;
  readonly progress: ProgressLine;
  readonly logger: Logger | undefined;
}

/** A source's files, or stdin. */
export class FileFeed implements Feed {
  private readonly sequence: FileSequence;
  private readonly chunks: AsyncGenerator<SourceChunk>;
  private pending: Promise<IteratorResult<SourceChunk>> | undefined;

  constructor(
    readonly source: SourceStage,
    files: readonly ListedFile[],
    { engine, progress, logger }: FileServices,
    stop: AbortSignal,
  ) {
    this.sequence = new FileSequence(source, engine, logger);
    this.chunks = this.sequence.read(files, {
      signal: stop,
      onBytes: (count) => progress.addBytes(count),
      onRead: (count, path) => progress.addRecords(count, path),
    });
  }

  get isLoading(): boolean {
    return loadsFirst(this.source.spec);
  }

  get watermarkMs(): number {
    return this.sequence.watermarkMs;
  }

  async step(run: BoundedRun): Promise<FeedState> {
    const chunk = await this.next();
    if (!chunk) return 'ended';
    await run.process(this.source, [chunk]);
    return 'busy';
  }

  /** Undefined at the end. */
  private async next(): Promise<SourceChunk | undefined> {
    this.pending ??= this.chunks.next();
    const ticks = this.source.spec.time?.kind === 'processing' ? [systemClock.sleep(TICK_MS)] : [];
    const result = await Promise.race([this.pending, ...ticks]);
    if (!result) return this.sequence.emptyChunk();
    this.pending = undefined;
    return result.done ? undefined : result.value;
  }

  async close(): Promise<void> {
    await this.chunks.return(undefined);
  }
}
