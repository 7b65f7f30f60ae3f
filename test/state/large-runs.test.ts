import { tmpdir } from 'node:os';
import { expect, test } from 'vitest';
import { narrowTable } from '../../src/compute/cpu/narrow.js';
import { tableFromRows } from '../../src/data/table-builder.js';
import { tableToRows } from '../../src/data/table.js';
import { plain } from '../../src/data/types.js';
import { CheckpointWriter, type CheckpointServices } from '../../src/state/checkpoint-writer.js';
import { ALL_HASHES } from '../../src/state/hash-range.js';
import { KeyedState } from '../../src/state/keyed-state.js';
import { CheckpointReader, runsOf } from '../../src/state/manifest.js';
import { StateMemory } from '../../src/state/state-memory.js';
import { useBackends } from '../support/backends.js';

const backends = useBackends();
const TYPES = [plain('int32'), plain('string')];
const ALWAYS = { first: { plusMs: 0 }, last: { plusMs: 0 } };
const HEARD = { offset: 0, position: 0, clockMs: 0, senderWatermarksMs: {} };

function storeIn(objects: Map<string, Uint8Array>) {
  return {
    write: async (_: string, name: string, bytes: Uint8Array) => void objects.set(name, Buffer.from(bytes)),
    read: async (_: string, name: string) => objects.get(name),
    has: async (_: string, name: string) => objects.has(name),
    list: async () => [...objects.keys()],
  } as CheckpointServices['store'];
}

test.each([
  ['cpu', 'device'],
  ['gpu', 'device'],
  ['cpu', 'host'],
  ['cpu', 'disk'],
] as const)(
  "on the %s, one key's rows are stored in pieces, and a lost one is redone from the %s",
  async (kind, tier) => {
    const backend = backends[kind];
    const memory = new StateMemory(backend, {
      deviceBytes: 2 ** 20,
      hostBytes: Infinity,
      spillDirectory: tmpdir(),
    });
    const compact = (batch) => backend.concat([batch]);
    const state = new KeyedState(memory, { bounds: ALWAYS, order: [0, 1], compact }, [
      { range: ALL_HASHES, runs: [] },
    ]);
    // They arrive out of order, so a later sort would move rows between pieces.
    const texts = Array.from({ length: 4000 }, (_, row) => `${(row * 7919) % 4000}`.padEnd(100));
    for (let start = 0; start < texts.length; start += 200)
      await state.insert([
        narrowTable(
          tableFromRows(
            TYPES,
            texts.slice(start, start + 200).map((text) => [7, text]),
          ),
        ),
      ]);
    expect(Math.max(...state.runs.map(({ bytes }) => bytes))).toBeGreaterThan(4 * memory.chunkBytes);

    const objects = new Map<string, Uint8Array>();
    const store = storeIn(objects);
    const services = { store, metrics: { add() {} }, newNonce: () => 'a' } as unknown as CheckpointServices;
    const writer = new CheckpointWriter(services, 'task', 0, undefined);
    const snapshot = writer.snapshot(HEARD, [state.shards]);
    await writer.write(snapshot);
    for (const run of state.runs) {
      await run.sort();
      if (tier !== 'device') await run.moveToHost();
      if (tier === 'disk') await run.moveToDisk(tmpdir(), memory.pageBytes);
    }
    objects.delete(snapshot.id);
    objects.delete(state.runs.find(({ pieces }) => pieces > 1)!.storedAs![1]);
    await writer.write(snapshot);
    await Promise.all([snapshot.release(), state.release()]);

    expect(Math.max(...[...objects.values()].map(({ length }) => length))).toBeLessThan(
      2.1 * memory.chunkBytes,
    );
    const reader = new CheckpointReader(store, 'task');
    const stored = runsOf(await reader.manifest(snapshot.id));
    const tables = await Promise.all(stored.map((run) => reader.run(run, TYPES)));
    expect(tables.flatMap((table) => tableToRows(table).map(([, text]) => text)).sort()).toEqual(
      texts.toSorted(),
    );
  },
);
