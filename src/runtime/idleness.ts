import { NO_WATERMARK } from '../data/time.js';
import type { EventTime } from '../topology/endpoint-specs.js';
import { isTopic } from '../topology/locations.js';
import type { SourceStage } from '../topology/plan.js';
import type { ChunkTask } from './dataflow/origins.js';

// A partition's peers are all the partitions whose rows meet its own in some operator.

/** A gap shorter than this share of `idleAfter` is no pause. */
const SHORTEST_PAUSE = 0.1;

/**
 * Files never move an idle partition's watermark. Their times, or their end, would make a quiet topic's first rows
 * late.
 */
export function leadsIdlePeers({ spec }: SourceStage): boolean {
  return spec.time !== undefined && isTopic(spec.location);
}

/**
 * Decides when a partition is idle: once its peers have had records for `idleAfter` and it has had none, or
 * once none of them has had any for that long. After a pause of the whole source, it starts to count afresh.
 */
export class IdleTimer {
  isIdle = false;
  private quietSinceMs: number;
  private peerRecordAtMs: number;
  private sourceRecordAtMs: number;
  /** The pause that last restarted the count. */
  private lastPauseMs = 0;

  constructor(
    private readonly idleAfterMs: number,
    nowMs: number,
  ) {
    this.quietSinceMs = this.peerRecordAtMs = this.sourceRecordAtMs = nowMs;
  }

  noteOwnRecords(nowMs: number): void {
    this.quietSinceMs = this.peerRecordAtMs = this.sourceRecordAtMs = nowMs;
    [this.isIdle, this.lastPauseMs] = [false, 0];
  }

  /** `askedAtMs` is when the lane asked for these records. The time that it spent on other work is no pause. */
  notePeerRecords(isSameSource: boolean, askedAtMs: number, nowMs: number): void {
    const pauseMs = askedAtMs - (isSameSource ? this.sourceRecordAtMs : this.peerRecordAtMs);
    const shortestMs = this.idleAfterMs * (this.isIdle ? 1 : SHORTEST_PAUSE);
    // A sparse source pauses after every record. If each pause restarted the count, no window would close.
    if (pauseMs >= shortestMs && pauseMs > 2 * this.lastPauseMs)
      [this.isIdle, this.quietSinceMs, this.lastPauseMs] = [false, nowMs, pauseMs];
    this.peerRecordAtMs = nowMs;
    if (isSameSource) this.sourceRecordAtMs = nowMs;
  }

  /** The partition had no record at `askedAtMs`. It is not fully read if some wait behind an open transaction. */
  noteNoRecords(isFullyRead: boolean, askedAtMs: number): void {
    const behindPeersMs = Math.min(askedAtMs, this.peerRecordAtMs) - this.quietSinceMs;
    const allQuietMs = askedAtMs - this.peerRecordAtMs;
    this.isIdle = isFullyRead && (this.isIdle || Math.max(behindPeersMs, allQuietMs) >= this.idleAfterMs);
    if (this.isIdle) this.lastPauseMs = 0;
  }
}

/** Moves idle partitions' watermarks up to the least of their busy peers', or to the greatest if none is busy. */
export function advanceIdle(
  idle: readonly ChunkTask[],
  peers: readonly { readonly isIdle: boolean; readonly watermarkMs: number }[],
  { followClock, outOfOrderMs }: EventTime,
  nowMs: number,
): void {
  const busy = peers.filter((peer) => !peer.isIdle);
  const clockMs = followClock ? Math.floor(nowMs) - outOfOrderMs : NO_WATERMARK;
  const targetMs =
    busy.length > 0
      ? Math.min(...busy.map((peer) => peer.watermarkMs))
      : Math.max(clockMs, ...peers.map((peer) => peer.watermarkMs));
  for (const task of idle.filter(({ watermarkMs }) => watermarkMs < targetMs)) {
    task.ownWatermarkMs ??= task.watermarkMs;
    task.watermarkMs = targetMs;
  }
}
