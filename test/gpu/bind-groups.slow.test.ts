import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';
import { run } from '../../scripts/setup/commands.js';

const pathOf = (relative: string) => fileURLToPath(new URL(relative, import.meta.url));

it('makes more bind groups than a process may have mappings, with a heap that needs no collection', async () => {
  const { stdout } = await run(process.execPath, [
    '--initial-old-space-size=1024',
    pathOf('../../node_modules/.bin/jiti'),
    pathOf('many-bind-groups-script.ts'),
    '340',
  ]);
  expect(stdout).toBe('339\n');
});
