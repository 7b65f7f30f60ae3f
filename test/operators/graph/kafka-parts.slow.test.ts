import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import type { JobStatus } from '../../../src/monitoring/status.js';
import { difference } from '../../e2e/support/model.js';
import type { Pod } from '../../e2e/support/pod.js';
import { ownRedis } from '../../e2e/support/redis.js';
import { jobFile } from '../../e2e/support/rig.js';
import { scenario } from '../../e2e/support/scenario.js';
import { produceLines } from '../../support/services.js';
import { distances, skewedGraph } from './references.js';

const PAUSE_MS = 300;
const PATIENCE_MS = 300_000;

/** The first has a tail of 60 rounds. */
const graphOf = (window: number) => skewedGraph(window + 1, 300, window === 0 ? 60 : 5);

async function statusOf(pod: Pod): Promise<JobStatus | undefined> {
  const url = pod.said(/the dashboard is at/).at(0)?.url;
  return url ? ((await (await fetch(`${url}/api/status`)).json()) as JobStatus) : undefined;
}

scenario(
  'a graph in four lanes is exact through a kill in mid-iteration, lost Redis writes, and pods that come and go',
  async (rig) => {
    const redis = await ownRedis(rig);
    rig.servers = { ...rig.servers, redis: redis.url };
    rig.job = jobFile('graph-in-parts');
    await rig.createTopics(
      ['edges', 'distances'].map((name) => ({ topic: rig.topic(name), numPartitions: 1 })),
    );
    const start = (name: string, lanes: number, env = {}) =>
      rig.start(
        [
          ...['--backend', 'gpu', '--lanes', String(lanes), '--max-parallelism', '8', '--pod-name', name],
          ...[
            '--session-timeout',
            '8s',
            '--transaction-timeout',
            '10s',
            '--settle-time',
            '1h',
            '--http-port',
            '0',
          ],
        ],
        env,
      );
    const until = (what: string, isMet: () => unknown) =>
      rig.until(what, async () => (await isMet()) || sleep(PAUSE_MS), PATIENCE_MS);
    let open = -1;
    /** A window's edges close the one before. */
    const advance = () => {
      const ts = 1000 * ++open;
      return produceLines(
        rig.topic('edges'),
        0,
        graphOf(open).map((edge) => JSON.stringify({ ...edge, ts })),
      );
    };
    const owed = () =>
      Array.from({ length: open }, (_, window) =>
        distances(graphOf(window), 1).map(({ vertex, value }) => `${1000 * window} ${vertex} ${value}`),
      ).flat();
    const caughtUp = () => {
      const { length } = owed();
      return until('the closed windows are out', async () => (await rig.read('distances')).length >= length);
    };

    const [steady, slow] = [start('steady', 2), start('slow', 2, { IS_SLOW: '1' })];
    await until('each of four lanes has a part', async () => {
      const holders = (await statusOf(steady))?.partitions.filter(({ parts }) => parts?.length) ?? [];
      return new Set(holders.map(({ pod, lane }) => `${pod} ${lane}`)).size === 4;
    });
    await advance();
    await advance();
    await until('the dashboard shows that the slow pod is waited for, some rounds in', async () =>
      /operator paths are at step [1-9]\d+, and wait for part \d \(lane \d of slow\)/.test(
        (await statusOf(steady))!.verdict.detail,
      ),
    );
    expect(await rig.read('distances')).toEqual([]);
    await rig.provoke(steady, /Redis has lost messages/, async () => {
      const [ending] = await Promise.all([slow.kill(), redis.server.kill()]);
      expect(ending).toBe('SIGKILL');
      await redis.server.restart();
    });
    await caughtUp();

    const added = start('added', 1);
    await until('the new pod has tasks', () => added.assignments.length > 0);
    await advance();
    await caughtUp();
    await advance();
    expect(await steady.stop()).toBe(0);
    await caughtUp();
    await until(
      'the messages are deleted',
      async () => ((await redis.call('keys', '*:messages')) as string[]).length === 0,
    );
    expect(await added.stop()).toBe(0);

    const found = (await rig.read('distances')).map((line) => {
      const { window_start, vertex, value } = JSON.parse(line);
      return `${Date.parse(window_start)} ${vertex} ${value}`;
    });
    expect(difference(owed(), found)).toEqual({ missing: [], extra: [] });
  },
);
