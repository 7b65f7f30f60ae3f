import { NO_WATERMARK } from '../../data/time.js';
import type { TopicPartition } from '../../ports/log.js';
import { peerSourcesOf, type SourceStage } from '../../topology/plan.js';
import { decodeMetadata, type SourceMetadata } from '../cluster/task-metadata.js';
import { nameOf } from '../cluster/topics.js';
import { isReadFirst, sourcesBefore } from '../files/reading-order.js';
import { advanceIdle, leadsIdlePeers } from '../idleness.js';
import type { SourceTask } from './source-task.js';
import type { LaneContext } from './task.js';

type PeerState = Pick<SourceMetadata, 'watermarkMs' | 'isIdle' | 'hasBacklog' | 'isLoading'>;

interface Peer extends PeerState {
  readonly isLocal: boolean;
  readonly hasTime: boolean;
  readonly leadsIdle: boolean;
}

const UNHEARD: PeerState = { watermarkMs: NO_WATERMARK, isIdle: false, hasBacklog: true, isLoading: false };

/** A table's watermark means nothing until all of it has been read. */
function watermarkOf({ isLoading, watermarkMs }: PeerState): number {
  return isLoading ? NO_WATERMARK : watermarkMs;
}

/**
 * The partitions of all sources that feed the same operators as one, at one moment: this lane's as they
 * are, the others by their last commit.
 */
export class SourcePeers {
  private readonly peers: readonly Peer[];
  private readonly waitsForFiles: boolean;

  constructor(
    { engine, jobTopic }: LaneContext,
    private readonly stage: SourceStage,
    private readonly local: readonly SourceTask[],
    partitionsOf: (source: SourceStage) => readonly TopicPartition[],
  ) {
    // Goes by the files' commits, even in this lane, so that their rows are ahead of ours in every topic.
    this.waitsForFiles = sourcesBefore(engine.plan, stage)
      .flatMap(partitionsOf)
      .some((files) => {
        const committed = jobTopic.commitOf(files);
        return !committed || decodeMetadata<SourceMetadata>(committed).hasBacklog;
      });
    const localByName = new Map(local.map((task) => [nameOf(task), task]));
    this.peers = peerSourcesOf(engine.plan, stage).flatMap((source) => {
      const { spec } = source;
      return partitionsOf(source).map((peer) => {
        const task = localByName.get(nameOf(peer));
        const committed = task ? undefined : jobTopic.commitOf(peer);
        const { watermarkMs, isIdle, hasBacklog, isLoading } =
          task ?? (committed ? decodeMetadata<SourceMetadata>(committed) : UNHEARD);
        return {
          watermarkMs,
          isIdle,
          hasBacklog,
          isLoading,
          isLocal: task !== undefined,
          hasTime: spec.time !== undefined,
          leadsIdle: leadsIdlePeers(source),
        };
      });
    });
  }

  /** The tasks to read. One that has run ahead of a backlog waits, as it would only add to state. */
  inStep(): readonly SourceTask[] {
    if (this.waitsForFiles) return [];
    const own = this.local.filter((task) => task.stage === this.stage);
    if (isReadFirst(this.stage)) return own;
    const backlogged = this.peers.filter((peer) => peer.hasBacklog && (peer.hasTime || peer.isLoading));
    const [localMs, remoteMs] = [true, false].map((isLocal) =>
      Math.min(...backlogged.filter((peer) => peer.isLocal === isLocal).map(watermarkOf)),
    );
    const isInStep = (task: SourceTask): boolean =>
      task.recentFetches.oldestMs <= localMs && task.recentCommits.oldestMs <= remoteMs;
    return own.filter((task) => task.isLoading || isInStep(task));
  }

  /** Advances tasks that a fetch sent at `sentAtMs` has just found idle. */
  advanceIdle(idle: readonly SourceTask[], sentAtMs: number): void {
    const { time } = this.stage.spec;
    if (time?.kind !== 'event') return;
    const peers = this.peers
      .filter((peer) => peer.leadsIdle)
      .map((peer) => ({ isIdle: peer.isIdle, watermarkMs: watermarkOf(peer) }));
    advanceIdle(idle, peers, time, sentAtMs);
  }
}
