import { randomUUID } from 'node:crypto';
import { readSync } from 'node:fs';
import { mkdir, open, unlink, type FileHandle } from 'node:fs/promises';
import { join } from 'node:path';
import { paddedToWords } from '../compute/words.js';
import { allOrFirstFault } from '../data/attempts.js';
import { GStreamError, messageOf } from '../data/errors.js';

/** A read that takes longer has probably waited for the disk. */
const CACHED_READ_MS = 0.05;
/** After such a read, threads take over for this many times as long. So a slow disk seldom holds up the lane. */
const THREADED_PER_SLOW_MS = 100;
const MAX_BLOCKING_BYTES = 64 * 2 ** 10;

/** Bytes on disk. The file has no name once it is open, so even a killed process leaves nothing behind. */
export class SpillFile {
  /** All of a lane's files are on one disk. */
  private static threadedUntilMs = -Infinity;

  private constructor(private readonly handle: FileHandle) {}

  static async create(directory: string, bytes: Uint8Array): Promise<SpillFile> {
    const path = join(directory, `gstream-spill-${randomUUID()}`);
    let handle: FileHandle | undefined;
    try {
      await mkdir(directory, { recursive: true });
      handle = await open(path, 'wx+', 0o600);
      await unlink(path);
      await handle.writeFile(bytes);
      return new SpillFile(handle);
    } catch (cause) {
      await handle?.close();
      throw new GStreamError(
        'FILE_FAILED',
        `Cannot spill state to ${directory}: ${messageOf(cause)}. Give --spill-dir a writable folder with room, or raise --host-memory.`,
        { cause },
      );
    }
  }

  /** The bytes of each range, beginning on a word. */
  read(ranges: readonly { readonly start: number; readonly end: number }[]): Promise<Uint8Array[]> {
    const sizes = ranges.map(({ start, end }) => paddedToWords(end - start));
    const all = Buffer.allocUnsafeSlow(sizes.reduce((sum, size) => sum + size, 0));
    let used = 0;
    return allOrFirstFault(
      ranges.map(async ({ start, end }, at) => {
        const bytes = all.subarray(used, used + end - start);
        used += sizes[at];
        return bytes.subarray(0, await this.readInto(bytes, start));
      }),
    );
  }

  close(): Promise<void> {
    return this.handle.close();
  }

  /**
   * Handing a read to a thread costs several times as much as reading a page that the system has cached. So small reads
   * block until one turns out slow, and threads then overlap the waits.
   */
  private async readInto(bytes: Uint8Array, position: number): Promise<number> {
    const startMs = performance.now();
    if (startMs < SpillFile.threadedUntilMs || bytes.length > MAX_BLOCKING_BYTES)
      return (await this.handle.read(bytes, 0, bytes.length, position)).bytesRead;
    const bytesRead = readSync(this.handle.fd, bytes, 0, bytes.length, position);
    const tookMs = performance.now() - startMs;
    if (tookMs > CACHED_READ_MS) SpillFile.threadedUntilMs = startMs + THREADED_PER_SLOW_MS * tookMs;
    return bytesRead;
  }
}
