import { GStreamError, hasCode } from '../../data/errors.js';
import { sortOrderOf } from '../../operators/core/stored-rows.js';
import type { CheckpointStore } from '../../ports/checkpoint-store.js';
import type { Position } from '../../ports/log.js';
import type { Checkpoint } from '../../state/checkpoint-writer.js';
import type { Shard } from '../../state/keyed-state.js';
import { CheckpointReader, type Manifest } from '../../state/manifest.js';
import { releaseRuns, type Run } from '../../state/run.js';
import { typesSentTo, type KeyedStage } from '../../topology/plan.js';
import type { KeyedMetadata } from '../cluster/task-metadata.js';
import { nameOf } from '../cluster/topics.js';
import type { LaneContext } from './task.js';

export interface Restored extends Omit<Manifest, 'tables'> {
  readonly shards: readonly (readonly Shard[])[] | undefined;
  readonly anchor: Checkpoint | undefined;
}

export const WAYS_OUT =
  'Bring Redis back with its data, start from a savepoint with --from-savepoint, or drop the state with "gstream reset".';

export function emptyState(start: Position): Restored {
  return {
    offset: start.offset,
    position: -1,
    clockMs: 0,
    senderWatermarksMs: {},
    shards: undefined,
    anchor: undefined,
  };
}

/**
 * Loads the newest complete state: the committed checkpoint, else the anchor, else an empty state. In the last two
 * cases the task replays the shuffle up to its committed offset, so the shuffle must still hold those records.
 */
export async function restoreState(
  context: LaneContext,
  stage: KeyedStage,
  start: Position,
  { checkpoint, anchor: anchorId }: KeyedMetadata,
): Promise<Restored> {
  const { services, incarnation } = context;
  const reader = new CheckpointReader(
    services.store as CheckpointStore,
    incarnation.checkpointScope(stage.id, start.partition),
  );
  const faults = new Set<string>();
  const unlessDamaged = <T>(attempt: Promise<T>): Promise<T | undefined> =>
    attempt.catch((error: unknown) => {
      if (!hasCode(error, 'CORRUPT_DATA')) throw error;
      faults.add(error.message);
      return undefined;
    });
  const load = async (manifest: Manifest | undefined): Promise<Omit<Restored, 'anchor'> | undefined> => {
    const shards = manifest && (await unlessDamaged(loadShards(context, stage, reader, manifest)));
    return manifest && shards && { ...manifest, shards };
  };

  const manifest = await unlessDamaged(reader.manifest(checkpoint));
  const anchorManifest = anchorId === null ? undefined : await unlessDamaged(reader.manifest(anchorId));
  const anchor = anchorManifest && { id: anchorId as string, manifest: anchorManifest };
  const latest = await load(manifest);
  if (latest) return { ...latest, anchor };

  const [{ start: firstHeld }] = await services.log.offsetRanges([start]);
  const older = anchorManifest && anchorManifest.offset >= firstHeld ? await load(anchorManifest) : undefined;
  const what = `The checkpoint of operator ${stage.id}, partition ${start.partition}, cannot be loaded: ${[...faults].join(' Also, ')}`;
  if (!older && firstHeld > start.offset) {
    throw new GStreamError(
      'STATE_LOST',
      `${what} It cannot be rebuilt, as ${nameOf(start)} has been purged up to offset ${firstHeld}. ${WAYS_OUT}`,
    );
  }
  const restored = older ? { ...older, anchor } : emptyState(start);
  services.logger.warn({}, `${what} Rebuilding it from offset ${restored.offset} of the shuffle.`);
  return restored;
}

async function loadShards(
  { engine: { memory, metrics } }: LaneContext,
  stage: KeyedStage,
  reader: CheckpointReader,
  manifest: Manifest,
): Promise<Shard[][]> {
  const loaded: Run[] = [];
  try {
    const tables: Shard[][] = manifest.tables.map(() => []);
    for (const [input, shards] of manifest.tables.entries()) {
      const types = typesSentTo(stage, input);
      const order = sortOrderOf(stage.operator.tables[input]);
      for (const { range, runs } of shards) {
        const first = loaded.length;
        for (const stored of runs) {
          const { name, ...due } = stored;
          const run = memory.adopt(await reader.run(stored, types), { due, order });
          run.storedAs = [name];
          loaded.push(run);
          await memory.spill();
          metrics.watch?.advance('restore');
        }
        tables[input].push({ range, runs: loaded.slice(first) });
      }
    }
    return tables;
  } catch (error) {
    await releaseRuns(loaded);
    throw error;
  }
}
