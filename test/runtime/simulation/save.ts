import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { takeSavepoint } from '../../../src/runtime/operations/take-savepoint.js';
import type { World } from './world/world.js';

/** Saves a running job, and leaves its sinks as they were at that moment, with its lanes dead and Redis empty. */
export async function saveAndKill(world: World): Promise<string> {
  const directory = await mkdtemp(join(tmpdir(), 'gstream-simulation-'));
  onTestFinished(() => rm(directory, { recursive: true }));
  const savepointPath = join(directory, 'job.savepoint');
  world.time.awaitsFiles = true;
  const lanes = world.running;
  const saver = world.spawn(({ engine, services, stop }) =>
    takeSavepoint(engine, services, savepointPath, stop.signal),
  );
  // The saver's second producer lifts the hold.
  world.trap('producer', () => undefined, saver);
  world.trap('producer', () => lanes.forEach(({ host }) => (host.isDead = true)), saver);
  await world.until('the savepoint is written', () => saver.hasEnded);
  world.redis.scopes.clear();
  return savepointPath;
}
