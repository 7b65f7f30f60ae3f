import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from 'vitest';
import { difference } from '../../e2e/support/model.js';
import { jobFile } from '../../e2e/support/rig.js';
import { scenario } from '../../e2e/support/scenario.js';
import { produceLines } from '../../support/services.js';
import { distances, skewedGraph } from './references.js';

const NETS = [0, 1, 2];
const PAUSE_MS = 300;

const graphOf = (window: number, net: number) => skewedGraph(NETS.length * window + net, 100);

scenario(
  'a graph job is exact from Kafka to Kafka, through two kills in the middle of windows',
  async (rig) => {
    rig.job = jobFile('graph');
    await rig.createTopics(
      ['edges', 'distances'].map((name) => ({ topic: rig.topic(name), numPartitions: 2 })),
    );
    /** Each half goes to both partitions. */
    const send = (window: number, half: number) =>
      Promise.all(
        rig.partitions.map((partition) => {
          const lines = NETS.flatMap((net) =>
            graphOf(window, net)
              .filter((_, index) => index % 4 === 2 * half + partition)
              .map((edge) => JSON.stringify({ ...edge, net, ts: 1000 * window + 500 * half })),
          );
          return produceLines(rig.topic('edges'), partition, lines);
        }),
      );
    let open = 0;
    const advance = async () => {
      await send(open++, 1);
      await send(open, 0);
    };
    const owed = () =>
      Array.from({ length: open }, (_, window) =>
        NETS.flatMap((net) =>
          distances(graphOf(window, net), 1).map(
            ({ vertex, value }) => `${net} ${1000 * window} ${vertex} ${value}`,
          ),
        ),
      ).flat();
    const caughtUp = async () => {
      const { length } = owed();
      await rig.until(
        'the closed windows are out',
        async () => (await rig.read('distances')).length >= length || sleep(PAUSE_MS),
      );
    };
    const start = () => rig.start(['--backend', 'gpu']);

    await send(0, 0);
    const first = start();
    await advance();
    await caughtUp();
    // Once the shuffle is purged, the open window's first half is in a checkpoint alone.
    await rig.until('the shuffle is purged', async () => {
      const offsets = await rig.admin.fetchTopicOffsets(`${rig.group}.paths`);
      return offsets.every(({ low }) => Number(low) > 0) || sleep(PAUSE_MS);
    });
    expect(await first.kill()).toBe('SIGKILL');

    const second = start();
    await advance();
    await caughtUp();
    for (let window = 0; window < 3; window++) await advance();
    expect(await second.kill()).toBe('SIGKILL');

    const third = start();
    await advance();
    await caughtUp();
    expect(await third.stop()).toBe(0);
    const found = (await rig.read('distances')).map((line) => {
      const { net, window_start, vertex, value } = JSON.parse(line);
      return `${net} ${Date.parse(window_start)} ${vertex} ${value}`;
    });
    expect(difference(owed(), found)).toEqual({ missing: [], extra: [] });
  },
);
