import { allOrFirstFault } from '../data/attempts.js';
import type { CheckpointStore } from '../ports/checkpoint-store.js';
import type { Clock } from '../ports/clock.js';
import type { Metrics } from '../ports/metrics.js';
import { groupsWithin } from './groups-within.js';
import type { Shard } from './keyed-state.js';
import { encodeManifest, runsOf, sequenceOf, type Manifest, type StoredShard } from './manifest.js';
import { releaseRuns, type Run } from './run.js';

export interface Checkpoint {
  readonly id: string;
  readonly manifest: Manifest;
}

/** A checkpoint on its way to the store. It keeps its runs alive while the task moves on. */
export interface Snapshot extends Checkpoint {
  readonly runs: readonly Run[];
  release(): Promise<void>;
}

export interface CheckpointServices {
  readonly store: CheckpointStore;
  readonly clock: Clock;
  readonly metrics: Metrics;
  readonly newNonce: () => string;
  /** How long the store must have kept a checkpoint before we trust it to survive a failover. */
  readonly settleMs: number;
}

/** Runs are written several at a time, as each answer waits for the busy lane's next turn. */
const MAX_BYTES_UNDER_WAY = 4 * 2 ** 20;

/**
 * Writes one task's checkpoints and deletes those that no recovery can need. Three are kept: the
 * committed one, the anchor (found whole `settleMs` after its commit; what recovery falls back to), and
 * the candidate to be the next anchor.
 */
export class CheckpointWriter {
  private candidate: (Checkpoint & { readonly committedAtMs: number }) | undefined;
  /** What the store held when it was last listed, and what has been written since. */
  private held = new Set<string>();
  private lastWritten: string | undefined;

  constructor(
    private readonly services: CheckpointServices,
    private readonly scope: string,
    private sequence: number,
    private currentAnchor: Checkpoint | undefined,
  ) {}

  get anchor(): Checkpoint | undefined {
    return this.currentAnchor;
  }

  snapshot(heard: Omit<Manifest, 'tables'>, tables: readonly (readonly Shard[])[]): Snapshot {
    const id = `${++this.sequence}-${this.services.newNonce()}`;
    const runs = tables
      .flat()
      .flatMap((shard) => shard.runs)
      .map((run) => run.retain());
    let added = 0;
    const store = ({ range, runs }: Shard): StoredShard => ({
      range,
      runs: runs.flatMap((run) => {
        run.storedAs ??= Array.from({ length: run.pieces }, () => `${id}-${added++}`);
        return run.storedAs.map((name) => ({ name, ...run.due }));
      }),
    });
    return {
      id,
      manifest: { ...heard, tables: tables.map((shards) => shards.map(store)) },
      runs,
      release: () => releaseRuns(runs),
    };
  }

  /** Writes whatever of the snapshot the store lacks, new or lost. May be tried again. */
  async write({ id, manifest, runs }: Snapshot, { hasOldPeer = false } = {}): Promise<void> {
    if (await this.needsAudit()) {
      this.held = new Set(await this.services.store.list(this.scope));
      // Before writing: a lost object that is written again has not settled.
      this.reviewCandidate();
    }
    const lacking = runs
      .flatMap((run) => (run.storedAs ?? []).map((name, piece) => ({ name, run, piece })))
      .filter(({ name }) => !this.held.has(name));
    for (const group of groupsWithin(lacking, MAX_BYTES_UNDER_WAY, ({ run }) => run.bytes / run.pieces)) {
      await allOrFirstFault(
        group.map(async ({ name, run, piece }) =>
          this.put(name, await run.encode(piece, { isWide: hasOldPeer })),
        ),
      );
    }
    for (const run of runs) run.dropOriginal();
    await this.put(id, encodeManifest(manifest));
    this.lastWritten = id;
  }

  /** Call once the transaction that names `checkpoint` and the anchor has committed. */
  async sweep({ id, manifest }: Checkpoint): Promise<void> {
    // A checkpoint from before any input would only delay the first anchor.
    if (manifest.position >= 0)
      this.candidate ??= { id, manifest, committedAtMs: this.services.clock.nowMs() };
    const kept = new Set([{ id, manifest }, this.candidate, this.anchor].flatMap(objectsOf));
    // Anything later may be the work of a lane that has replaced us.
    const garbage = [...this.held].filter((name) => !kept.has(name) && sequenceOf(name) <= sequenceOf(id));
    // Should the removal fail, the next audit finds them again.
    for (const name of garbage) this.held.delete(name);
    if (garbage.length > 0) await this.services.store.remove(this.scope, garbage);
  }

  private get hasCandidateSettled(): boolean {
    const { candidate, services } = this;
    return candidate !== undefined && services.clock.nowMs() - candidate.committedAtMs >= services.settleMs;
  }

  /**
   * A failover loses the latest writes, so it shows in the last manifest. Any other loss is found before a
   * checkpoint becomes the anchor.
   */
  private async needsAudit(): Promise<boolean> {
    const { lastWritten, services } = this;
    if (lastWritten === undefined || this.hasCandidateSettled) return true;
    return !(await services.store.has(this.scope, lastWritten));
  }

  private reviewCandidate(): void {
    const { candidate, hasCandidateSettled } = this;
    if (!candidate) return;
    const isWhole = objectsOf(candidate).every((name) => this.held.has(name));
    if (isWhole && hasCandidateSettled) this.currentAnchor = candidate;
    if (!isWhole || hasCandidateSettled) this.candidate = undefined;
  }

  private async put(name: string, bytes: Uint8Array): Promise<void> {
    await this.services.store.write(this.scope, name, bytes);
    this.held.add(name);
    this.services.metrics.add('checkpointBytes', bytes.length);
  }
}

function objectsOf(checkpoint: Checkpoint | undefined): string[] {
  return checkpoint ? [checkpoint.id, ...runsOf(checkpoint.manifest).map((run) => run.name)] : [];
}
