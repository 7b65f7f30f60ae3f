import { statSync, utimesSync, writeFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { identify } from '../../../src/connectors/file/file-identity.js';
import { listFiles } from '../../../src/connectors/file/list-files.js';
import { scratchPath } from './scratch.js';

test('files are hashed again only after a change, even one that keeps their size and time', async () => {
  const path = scratchPath('rows.jsonl');
  const write = (text: string) => {
    writeFileSync(path, text);
    utimesSync(path, 1000, 1000);
    return statSync(path, { bigint: true }).ctimeNs;
  };
  const writtenAt = write('a');
  const files = await listFiles(path);
  const hashed = new Map();
  const first = await identify(files, hashed);
  expect(await identify(files, hashed)).toBe(first);

  // The file system's clock moves in steps.
  await vi.waitUntil(() => write('b') !== writtenAt, { timeout: 10_000 });
  const second = await identify(files, hashed);
  expect(second.digest).not.toBe(first.digest);
  expect(second).toEqual(await identify(files, undefined));
});
