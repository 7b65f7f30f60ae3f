import { readFileSync } from 'node:fs';
import { constants, PerformanceObserver, type NodeGCPerformanceDetail } from 'node:perf_hooks';
import { getHeapStatistics } from 'node:v8';
import { GStreamError } from '../data/errors.js';
import type { Logger } from '../ports/logger.js';

const HEAP_REMEDY =
  "Raise the heap's limit with NODE_OPTIONS=--max-old-space-size=MIB, or keep less in the job's own variables. Stored state is not in the heap, so --host-memory and --gpu-memory will not help.";
const HOST_REMEDY =
  'Give the process more memory, or lower --host-memory, --lanes and --gpu-memory, which is host memory too unless a hardware GPU is used. State beyond those goes to --spill-dir, which must not be in memory.';

const outOfMemory = (message: string, cause?: unknown): GStreamError =>
  new GStreamError('OUT_OF_MEMORY', message, { cause });

/** A failed allocation of a buffer becomes OUT_OF_MEMORY. Any other error stays as it is. */
export function explainFailedAllocation(error: unknown): unknown {
  const hasFailed =
    error instanceof Error &&
    (error.message === 'Array buffer allocation failed' ||
      (error as NodeJS.ErrnoException).code === 'ERR_MEMORY_ALLOCATION_FAILED');
  return hasFailed ? outOfMemory(`There was no memory for a buffer. ${HOST_REMEDY}`, error) : error;
}

/** If this line of stderr is one that V8 or the C++ runtime prints as it aborts for want of memory. */
export function explainAbort(line: string): GStreamError | undefined {
  if (/^FATAL ERROR: .*JavaScript heap out of memory/.test(line))
    return outOfMemory(`The JavaScript heap is full. ${HEAP_REMEDY}`);
  if (
    /^FATAL ERROR: .*process out of memory|^# Fatal process (OOM|out of memory)|^terminat.*bad_alloc/.test(
      line,
    )
  )
    return outOfMemory(`The system gave it no more memory. ${HOST_REMEDY}`);
  return undefined;
}

/** How many processes Linux has killed for want of memory, in any cgroup. Other systems do not say. */
function countKernelKills(): number {
  try {
    return Number(/^oom_kill (\d+)$/m.exec(readFileSync('/proc/vmstat', 'utf8'))?.[1] ?? 0);
  } catch {
    return 0;
  }
}

const KILL_SAMPLE_MS = 5000;

/** A SIGKILL does not name its sender, but the kernel's count shows whether it has just killed anything. */
export class KernelKillWatch {
  /** The last two counts. The newer may have been taken while the victim was still dying. */
  private samples: [number, number];
  private readonly timer: NodeJS.Timeout;

  constructor(private readonly count = countKernelKills) {
    this.samples = [count(), count()];
    this.timer = setInterval(() => (this.samples = [this.samples[1], count()]), KILL_SAMPLE_MS).unref();
  }

  /** Call once the process has ended. */
  end(signal: NodeJS.Signals | null): GStreamError | undefined {
    clearInterval(this.timer);
    if (signal !== 'SIGKILL' || this.count() <= this.samples[0]) return undefined;
    return outOfMemory(`It was killed, most likely by the kernel for want of memory. ${HOST_REMEDY}`);
  }
}

/** V8 may give up from four fifths of its limit on. */
const HEAP_WARNING_SHARE = 0.6;
const HOST_WARNING_SHARE = 0.85;

/** For work that no other process watches: nothing can be said once it is aborted or killed. Warns once of each limit. */
export async function warningOfLowMemory<T>(logger: Logger, work: () => Promise<T>): Promise<T> {
  const warned = new Set<string>();
  const warn = (what: string, usedBytes: number, limitBytes: number, remedy: string): void => {
    if (warned.has(what)) return;
    warned.add(what);
    const [used, limit] = [usedBytes, limitBytes].map((bytes) => Math.round(bytes / 2 ** 20));
    logger.warn(
      { code: 'OUT_OF_MEMORY' },
      `${what} takes ${used} MiB of its ${limit}. If it reaches that, the job ends at once. ${remedy}`,
    );
  };
  const observer = new PerformanceObserver((list) => {
    const collections = list.getEntries() as unknown as { detail: NodeGCPerformanceDetail }[];
    // Only after a full collection is what remains in use.
    if (!collections.some(({ detail }) => detail.kind === constants.NODE_PERFORMANCE_GC_MAJOR)) return;
    const { used_heap_size: heapBytes, heap_size_limit: heapLimit } = getHeapStatistics();
    if (heapBytes > HEAP_WARNING_SHARE * heapLimit)
      warn('The JavaScript heap', heapBytes, heapLimit, HEAP_REMEDY);
    const [hostBytes, hostLimit] = [process.memoryUsage.rss(), process.constrainedMemory()];
    if (hostLimit && hostBytes > HOST_WARNING_SHARE * hostLimit)
      warn('The process', hostBytes, hostLimit, HOST_REMEDY);
  });
  observer.observe({ type: 'gc' });
  return work().finally(() => observer.disconnect());
}
