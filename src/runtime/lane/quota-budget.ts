import type { Throttle } from '../../ports/job-log.js';
import type { Clock } from '../../ports/clock.js';
import type { Sizes } from '../dataflow/sizes.js';

const MIN_BYTES = 16 * 2 ** 10;
/** A transaction is sized to take this share of its timeout, which leaves room for a wrong guess. */
const TARGET_SHARE_OF_TIMEOUT = 1 / 4;
/**
 * The cut after a first throttle. Brokers let about ten seconds of quota through at once, so the rate seen until then
 * is too high.
 */
const SHARP_CUT = 1 / 8;
const GROWTH = 1.25;
/** Below the 15 minutes that brokers allow by default. */
const LONGEST_TIMEOUT_MS = 600_000;
/** After this long without a throttle, the quota may have been raised or lifted. */
const FORGET_AFTER_MS = 300_000;

/**
 * Sizes a lane's transactions to what a produce quota lets through before they time out. Brokers do not state
 * the quota, and other lanes share it, so the sizes shrink and grow by how the last transaction went.
 */
export class QuotaBudget {
  private learnt = { transactionBytes: Infinity, fetchBytes: Infinity };
  private throttledUntilMs = -Infinity;

  constructor(
    private readonly clock: Clock,
    private readonly sizes: Pick<Sizes, 'transactionBytes' | 'batchBytes'>,
    private readonly usualTimeoutMs: number,
  ) {}

  /** Output beyond this is committed at once. */
  get transactionBytes(): number {
    return Math.min(this.limits.transactionBytes, this.sizes.transactionBytes);
  }

  /** How much input one transaction may take, or Infinity. What a fetch yields cannot be split between two. */
  get fetchBytes(): number {
    return this.limits.fetchBytes;
  }

  /** How long until the brokers take records again. */
  get waitMs(): number {
    return Math.max(0, this.throttledUntilMs - this.clock.nowMs());
  }

  private get limits(): typeof this.learnt {
    if (this.clock.nowMs() > this.throttledUntilMs + FORGET_AFTER_MS)
      this.learnt = { transactionBytes: Infinity, fetchBytes: Infinity };
    return this.learnt;
  }

  noteThrottle({ quota, durationMs }: Throttle): void {
    if (quota !== 'produce') return;
    this.throttledUntilMs = Math.max(this.throttledUntilMs, this.clock.nowMs() + durationMs);
  }

  /** One record batch, firing or shuffle flush may yield far more than the budget. Its transaction gets longer. */
  timeoutMsFor(bytes: number): number {
    const doublings = Math.max(0, Math.ceil(Math.log2(bytes / (2 * this.limits.transactionBytes))));
    return Math.max(this.usualTimeoutMs, Math.min(this.usualTimeoutMs * 2 ** doublings, LONGEST_TIMEOUT_MS));
  }

  /** Call as each transaction ends. */
  learn(bytes: number, startedAtMs: number, outcome: 'committed' | 'failed'): void {
    const wasThrottled = this.throttledUntilMs > startedAtMs;
    const before = this.limits;
    const isFirst = before.transactionBytes === Infinity;
    if (!wasThrottled && (isFirst || outcome === 'failed')) return;
    if (isFirst || outcome === 'failed') {
      const cut = Math.max(MIN_BYTES, SHARP_CUT * Math.min(bytes, before.transactionBytes));
      this.learnt = { transactionBytes: cut, fetchBytes: Math.min(cut, before.fetchBytes) };
      return;
    }
    const tookMs = Math.max(this.throttledUntilMs, this.clock.nowMs()) - startedAtMs;
    const targetMs = TARGET_SHARE_OF_TIMEOUT * this.usualTimeoutMs;
    // A small transaction says nothing about a large one.
    const grown = before.transactionBytes * (bytes >= before.transactionBytes / 4 ? GROWTH : 1);
    const fitting = wasThrottled && tookMs > targetMs ? (bytes * targetMs) / tookMs : Infinity;
    const transactionBytes = Math.max(MIN_BYTES, Math.min(grown, fitting, 4 * this.sizes.transactionBytes));
    // Sources get half, so that firings have room too.
    const change = Math.min(2, transactionBytes / 2 / bytes);
    const fetchBytes = Math.max(MIN_BYTES, Math.min(before.fetchBytes, this.sizes.batchBytes) * change);
    this.learnt = {
      transactionBytes,
      fetchBytes: fetchBytes < this.sizes.batchBytes ? fetchBytes : Infinity,
    };
  }
}
