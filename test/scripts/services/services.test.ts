import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { createInterface } from 'node:readline';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT } from '../../../scripts/paths.js';
import { consumeLines, createTopic, produceLines, startRedis } from '../../support/services.js';

test('the shared broker returns what kcat wrote, and creates no topic by itself', async () => {
  const topic = await createTopic('lines', 2);
  await produceLines(topic, 1, ['a', 'b']);
  expect(await consumeLines(topic, { args: ['-f', '%p %s\n'] })).toEqual(['1 a', '1 b']);
  await expect(consumeLines(`${topic}-missing`)).rejects.toThrow(/Unknown topic/);
});

test('a server that cannot start says why', async () => {
  await expect(startRedis(['--no-such-setting', '1'])).rejects.toThrow(
    /Redis did not start.*no-such-setting/s,
  );
});

test('a server and its data go when the process that started them is killed', async () => {
  const script = `
    const { createJiti } = await import('jiti');
    const { startRedis } = await createJiti(import.meta.url).import('./scripts/services/local-redis.ts');
    console.log((await startRedis()).url);`;
  const parent = spawn(process.execPath, ['--input-type=module', '--eval', script], { cwd: ROOT });
  onTestFinished(() => void parent.kill('SIGKILL'));
  const [url] = (await once(createInterface(parent.stdout), 'line')) as [string];
  const client = new Redis(url, { retryStrategy: () => null });
  const [, folder] = (await client.config('GET', 'dir')) as string[];
  expect(existsSync(folder)).toBe(true);

  parent.kill('SIGKILL');
  await expect.poll(() => client.status, { timeout: 30_000 }).toBe('end');
  await expect.poll(() => existsSync(folder), { timeout: 30_000 }).toBe(false);
});
