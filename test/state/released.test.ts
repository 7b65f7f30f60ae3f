import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { CpuBackend } from '../../src/compute/cpu/backend.js';
import type { Table } from '../../src/data/table.js';
import { KeyedOperator } from '../../src/operators/core/keyed-operator.js';
import { readBlockKey } from '../../src/runtime/cluster/block-message.js';
import { shapeOf } from '../../src/runtime/cluster/job-shape.js';
import { HeardWatermarks } from '../../src/runtime/lane/watermarks.js';
import { readSavepointHeader, readSavepointSections } from '../../src/runtime/operations/savepoint-file.js';
import { decodeBlock, encodeBlock } from '../../src/state/block.js';
import { CheckpointReader, runsOf } from '../../src/state/manifest.js';
import { planJob } from '../../src/topology/planner/planner.js';
import { planSql } from '../sql/support.js';
import { runLogical } from '../support/run-job.js';

// What release 0.1.0 stored for a job that was stopped with its windows open. Never make the file anew.
const stored = JSON.parse(readFileSync(new URL('released-0.1.0.json', import.meta.url), 'utf8'));
const bytesOf = (base64: string) => Buffer.from(base64, 'base64');

const logical = planSql(stored.script.join('\n'));
const plan = planJob(logical);
const TYPES = plan.keyed[0].operator.tables[0].columns.map(({ type }) => type);

afterEach(() => void vi.restoreAllMocks());

/** Runs the job on no input, but for these rows of state. */
async function expectResultsFrom(tables: Table[]) {
  const take = KeyedOperator.prototype.process;
  const arrivals = tables.map((table) => ({ input: 0, table, position: 0, clockMs: 0 }));
  vi.spyOn(KeyedOperator.prototype, 'process').mockImplementationOnce(function (this: KeyedOperator) {
    return take.call(this, arrivals);
  });
  const { bytes } = await runLogical(new CpuBackend(), logical, [[]]);
  expect(bytes('stdout').map(String).sort()).toEqual(stored.results);
}

test('its shuffle is read', async () => {
  const { blockKey, block, watermarks } = stored.shuffle;
  expect(readBlockKey(bytesOf(blockKey), 1, 'It').input).toBe(0);
  const heard = new HeardWatermarks([], {});
  heard.hear(bytesOf(watermarks), 'It');
  expect(heard.snapshot()).toEqual({ 'topic released-bids': [4000] });
  await expectResultsFrom([decodeBlock(bytesOf(block), TYPES, 'It')]);
});

test('the same records are sent as the same block, with the same hashes', async () => {
  const taken = vi.spyOn(KeyedOperator.prototype, 'process');
  await runLogical(new CpuBackend(), logical, [stored.records]);
  const [[{ table }]] = taken.mock.calls[0];
  expect(encodeBlock(table).toString('base64')).toBe(stored.shuffle.block);
});

test('its checkpoint is read', async () => {
  const { id, objects } = stored.checkpoint;
  const reader = new CheckpointReader({ read: async (_, name) => bytesOf(objects[name]) } as never, 'scope');
  const runs = runsOf(await reader.manifest(id));
  await expectResultsFrom(await Promise.all(runs.map((run) => reader.run(run, TYPES))));
});

test('its savepoint is read', async () => {
  const path = join(tmpdir(), `gstream-released-${process.pid}`);
  writeFileSync(path, bytesOf(stored.savepoint));
  onTestFinished(() => rmSync(path));
  expect((await readSavepointHeader(path)).shape).toEqual(shapeOf(plan));
  const tables: Table[] = [];
  for await (const section of readSavepointSections(path))
    if ('block' in section) tables.push(decodeBlock(section.block, TYPES, 'It'));
  await expectResultsFrom(tables);
});
