import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../../scripts/paths.js';
import type { JobStatus } from '../../src/monitoring/status.js';
import { consumeLines } from '../support/services.js';
import { Desk, PATIENTLY } from './desk.js';
import { CodeBlocks } from './pages.js';

const WINDOW_MS = 10_000;
const DASHBOARD = /http:\/\/127\.0\.0\.1:\d+/;

const sortedLines = (text: string) => text.trimEnd().split('\n').sort();

/** What the job should have written for the windows that end by `untilMs`. */
function model(bids: readonly { auction: number; price: number; ts: string }[], untilMs: number): string[] {
  const results = new Map<string, { bids: number; top: number }>();
  for (const { auction, price, ts } of bids) {
    const startMs = Math.floor(Date.parse(`${ts}Z`) / WINDOW_MS) * WINDOW_MS;
    if (price <= 100 || startMs + WINDOW_MS > untilMs) continue;
    const [window_start, window_end] = [startMs, startMs + WINDOW_MS].map((timeMs) => new Date(timeMs));
    const key = JSON.stringify({ auction, window_start, window_end });
    const { bids = 0, top = 0 } = results.get(key) ?? {};
    results.set(key, { bids: bids + 1, top: Math.max(top, price) });
  }
  return [...results].map(([key, result]) => JSON.stringify({ ...JSON.parse(key), ...result })).sort();
}

test("the tutorial's commands do what it says", { timeout: 600_000 }, async () => {
  const page = new CodeBlocks('docs/guides/tutorial.md');
  const desk = new Desk({
    npm_config_offline: 'true',
    npm_config_audit: 'false',
    npm_config_update_notifier: 'false',
  });
  symlinkSync(ROOT, join(desk.cwd, 'gstream'));
  await desk.run(page.next('sh'));
  desk.cwd = join(desk.cwd, 'tutorial');

  desk.save('bids.jsonl', page.next('jsonl'));
  desk.save('job.ts', page.next('ts'));
  const onFile = await desk.run(page.next('sh'));
  expect(sortedLines(onFile.stdout)).toEqual(sortedLines(page.next('jsonl')));
  expect(onFile.stderr).toMatch(/"warn".*late/);
  expect((await desk.run(page.next('sh'))).stdout).toContain('GPU');

  await desk.start(page.next('sh')).says(/Ready/);
  desk.profile = page.next('sh');
  const [, brokers] = readFileSync(join(desk.cwd, 'services.env'), 'utf8').match(/BROKERS=(.+)/)!;
  const read = (topic: string) => consumeLines(topic, { brokers });
  desk.save('feed.sql', page.next('sql'));
  desk.start(page.next('sh'));
  await expect.poll(() => read('bids'), PATIENTLY).not.toEqual([]);
  expect((await desk.run(page.next('sh'))).stdout).toContain('auction: t.int64');

  desk.save('job.ts', page.next('ts'));
  const first = desk.start(page.next('sh'));
  expect(await (await fetch((await first.says(DASHBOARD))[0])).text()).toContain('<title>');
  await expect.poll(() => read('hot-auctions'), PATIENTLY).not.toEqual([]);
  const looked = await desk.run(page.next('sh'));
  expect(looked.stdout).toContain('hot-auctions');
  expect(looked.stdout.match(/^\{"auction":/gm)).toHaveLength(5);

  await first.interrupt();
  const again = page.next('sh');
  const resumed = desk.start(again);
  await resumed.says(/resum/i);
  const [address] = await desk.start(again).says(DASHBOARD);
  const status = async () => (await (await fetch(`${address}/api/status`)).json()) as JobStatus;
  const workingPods = async () => [...new Set((await status()).partitions.flatMap(({ pod }) => pod ?? []))];
  await expect.poll(workingPods, PATIENTLY).toHaveLength(2);
  expect(page.left).toEqual([]);

  // Every window up to now, across the stop and the second pod, has each of its bids once.
  const untilMs = Math.floor(Date.now() / WINDOW_MS) * WINDOW_MS;
  const endOf = (line: string) => Date.parse(JSON.parse(line).window_end);
  const results = async () => (await read('hot-auctions')).filter((line) => endOf(line) <= untilMs).sort();
  await expect.poll(async () => (await results()).map(endOf), PATIENTLY).toContain(untilMs);
  const bids = (await read('bids')).map((line) => JSON.parse(line));
  await expect.poll(results, PATIENTLY).toEqual(model(bids, untilMs));
});
