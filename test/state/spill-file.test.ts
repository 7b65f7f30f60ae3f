import { tmpdir } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { SpillFile } from '../../src/state/spill-file.js';

test('after one slow read, the reads of every file go to threads for a while', async () => {
  const bytes = Uint8Array.from({ length: 100 }, (_, at) => at);
  const files = await Promise.all([0, 1, 2].map(() => SpillFile.create(tmpdir(), bytes)));
  onTestFinished(async () => void (await Promise.all(files.map((file) => file.close()))));
  const threaded = files.map((file) => vi.spyOn(file['handle'], 'read'));
  const ranges = [
    { start: 1, end: 4 },
    { start: 90, end: 100 },
  ];
  async function threadedReads(stepMs: number) {
    vi.spyOn(performance, 'now').mockImplementation(() => (nowMs += stepMs));
    for (const spy of threaded) spy.mockClear();
    for (const pieces of await Promise.all(files.map((file) => file.read(ranges)))) {
      expect(pieces.map((piece) => [...piece])).toEqual(
        ranges.map(({ start, end }) => [...bytes.slice(start, end)]),
      );
      expect(pieces.map(({ byteOffset }) => byteOffset % 4)).toEqual([0, 0]);
    }
    return threaded.flatMap((spy) => spy.mock.calls).length;
  }
  let nowMs = performance.now() + 1e6;
  onTestFinished(() => void (SpillFile['threadedUntilMs'] = -Infinity));

  expect(await threadedReads(0.001)).toBe(0);
  expect(await threadedReads(2)).toBe(5);
  expect(await threadedReads(0.001)).toBe(6);
  nowMs += 200;
  expect(await threadedReads(0.001)).toBe(0);
});
