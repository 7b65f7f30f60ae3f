import { unreadable } from '../../connectors/file/file-error.js';
import { stampOf, type HashedFiles } from '../../connectors/file/file-identity.js';
import { END_OF_TIME } from '../../data/time.js';
import type { SourceChunk } from '../dataflow/origins.js';
import type { Ingest } from '../dataflow/source/ingest.js';
import { listAgain, requireUnchanged, type FileProgress } from '../files/file-progress.js';
import { FileSequence } from '../files/file-sequence.js';
import { SourceTask } from './source-task.js';

/**
 * Reads a source's files, where another task would fetch its partition. It reads in the background, since checking the
 * files and finding its place in them may take long. It is never idle, and once it has ended it holds nothing back.
 */
export class FileTask extends SourceTask {
  /** Whether `process` would not have to wait. */
  isReady = false;
  private readonly stop = new AbortController();
  private readonly sequence: FileSequence;
  private readonly chunks: AsyncGenerator<SourceChunk>;
  private next: Promise<IteratorResult<SourceChunk>> | undefined;
  private readiness: Promise<void> = Promise.resolve();

  constructor(...parts: ConstructorParameters<typeof SourceTask>) {
    super(...parts);
    const [{ engine, services }] = parts;
    const { stage, progress, offset, watermarkMs } = this;
    const start = { position: progress.position, offset, watermarkMs };
    this.sequence = new FileSequence(stage, engine, services.logger, start);
    this.chunks = this.read(services.hashedFiles);
    if (progress.isRead) this.hasBacklog = this.isLoading = false;
    else this.readAhead();
  }

  private get progress(): FileProgress {
    return this.files as FileProgress;
  }

  /** Never rejects. */
  whenReady(): Promise<void> {
    return this.readiness;
  }

  /** Takes its next records through the stage, or ends. */
  async process(ingest: Ingest, nowMs: number): Promise<void> {
    const { sequence } = this;
    const { identity } = this.progress;
    const result = await (this.next as Promise<IteratorResult<SourceChunk>>);
    this.isReady = false;
    if (result.done) {
      this.files = { identity, isRead: true };
      this.watermarkMs = END_OF_TIME;
      this.hasBacklog = this.isLoading = false;
      return;
    }
    this.recentFetches.push(this.watermarkMs);
    await ingest.process([result.value], nowMs);
    this.records += result.value.values.count;
    [this.offset, this.watermarkMs] = [sequence.offset, sequence.watermarkMs];
    this.files = { identity, position: sequence.position, isRead: false };
    this.readAhead();
  }

  async release(): Promise<void> {
    this.stop.abort();
    await this.chunks.return(undefined);
  }

  private readAhead(): void {
    this.next = this.chunks.next();
    // A failure is reported by `process`.
    const setReady = (): void => void (this.isReady = true);
    this.readiness = this.next.then(setReady, setReady);
  }

  private async *read(hashed: HashedFiles | undefined): AsyncGenerator<SourceChunk> {
    const { stage, progress } = this;
    const { signal } = this.stop;
    const files = await listAgain(stage, progress);
    // Taken before the contents are checked, so that no change can fall between the two.
    const stamps = new Map<string, string>();
    for (const { path = '' } of files) stamps.set(path, await stampOf(path));
    await requireUnchanged(stage, files, progress, hashed, signal);
    const onRead = async (_: number, path = ''): Promise<void> => {
      if ((await stampOf(path)) !== stamps.get(path))
        throw unreadable(path, 'it has changed since the job began to read it. Put it back as it was.');
    };
    yield* this.sequence.read(files, { signal, onRead });
  }
}
