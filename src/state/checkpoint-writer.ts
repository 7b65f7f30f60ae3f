import { allOrFirstFault } from '../data/attempts.js';
import type { CheckpointStore } from '../ports/checkpoint-store.js';
import type { Clock } from '../ports/clock.js';
import type { Metrics } from '../ports/metrics.js';
import { sealJson } from './envelope.js';
import { groupsWithin } from './groups-within.js';
import type { Shard } from './keyed-state.js';
import { runsOf, sequenceOf, type Manifest, type StoredShard } from './manifest.js';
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
  private listed: readonly string[] = [];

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
      runs: runs.map((run) => ({ name: (run.storedAs ??= `${id}-${added++}`), ...run.due })),
    });
    return {
      id,
      manifest: { ...heard, tables: tables.map((shards) => shards.map(store)) },
      runs,
      release: () => releaseRuns(runs),
    };
  }

  /** Writes whatever of the snapshot the store lacks, new or lost. May be tried again. */
  async write({ id, manifest, runs }: Snapshot): Promise<void> {
    this.listed = await this.services.store.list(this.scope);
    const held = new Set(this.listed);
    // Before writing: a lost object that is written again has not settled.
    this.reviewCandidate(held);
    const lacking = runsOf(manifest)
      .map(({ name }, index) => ({ name, run: runs[index] }))
      .filter(({ name }) => !held.has(name));
    for (const group of groupsWithin(lacking, MAX_BYTES_UNDER_WAY, ({ run }) => run.bytes)) {
      await allOrFirstFault(group.map(async ({ name, run }) => this.put(name, await run.encode())));
    }
    for (const run of runs) run.dropOriginal();
    await this.put(id, sealJson('manifest', manifest));
  }

  /** Call once the transaction that names `checkpoint` and the anchor has committed. */
  async sweep({ id, manifest }: Checkpoint): Promise<void> {
    // A checkpoint from before any input would only delay the first anchor.
    if (manifest.position >= 0)
      this.candidate ??= { id, manifest, committedAtMs: this.services.clock.nowMs() };
    const kept = new Set([{ id, manifest }, this.candidate, this.anchor].flatMap(objectsOf));
    // Anything later may be the work of a lane that has replaced us.
    const garbage = this.listed.filter((name) => !kept.has(name) && sequenceOf(name) <= sequenceOf(id));
    if (garbage.length > 0) await this.services.store.remove(this.scope, garbage);
  }

  private reviewCandidate(held: ReadonlySet<string>): void {
    const { candidate, services } = this;
    if (!candidate) return;
    const isWhole = objectsOf(candidate).every((name) => held.has(name));
    const hasSettled = services.clock.nowMs() - candidate.committedAtMs >= services.settleMs;
    if (isWhole && hasSettled) this.currentAnchor = candidate;
    if (!isWhole || hasSettled) this.candidate = undefined;
  }

  private async put(name: string, bytes: Uint8Array): Promise<void> {
    await this.services.store.write(this.scope, name, bytes);
    this.services.metrics.add('checkpointBytes', bytes.length);
  }
}

function objectsOf(checkpoint: Checkpoint | undefined): string[] {
  return checkpoint ? [checkpoint.id, ...runsOf(checkpoint.manifest).map((run) => run.name)] : [];
}
