import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { freePort, LOOPBACK } from '../../scripts/services/ports.js';
import { produceLines } from '../support/services.js';
import { bidsFrom, linesOf } from './support/bids.js';
import { canonical, type Bid } from './support/model.js';
import { jobFile } from './support/rig.js';
import { scenario } from './support/scenario.js';

scenario('a file goes to a topic, and the topic to stdout from its end and across a gap', async (rig) => {
  [rig.job, rig.partitions] = [jobFile('copy'), [0]];
  await rig.setUp();
  const { brokers } = rig.servers;
  const send = (bids: readonly Bid[]) => produceLines(rig.topic('bids'), 0, linesOf(bids), { brokers });
  const rowsOf = (bids: readonly Bid[]) => linesOf(bids).map(canonical);
  const path = join(rig.folder(), 'bids.jsonl');
  writeFileSync(path, linesOf(bidsFrom(0, 50)).join('\n'));
  expect((await rig.command('run', ['--backend', 'cpu', '--param', `file=${path}`])).status).toBe(0);
  expect((await rig.read('bids')).map(canonical)).toEqual(rowsOf(bidsFrom(0, 50)));

  // A job with no state needs no Redis.
  rig.flags = [...rig.flags, '--start-from', 'latest', '--redis', `${LOOPBACK}:${await freePort()}`];
  const first = rig.start();
  await rig.until('the pod has its task', () => first.assignments.length > 0);
  await send(bidsFrom(50, 10));
  await rig.until('it has printed', () => first.stdout.length >= 10);
  expect(await first.stop()).toBe(0);
  expect(first.stdout.map(canonical)).toEqual(rowsOf(bidsFrom(50, 10)));

  await send(bidsFrom(60, 10));
  const [{ high }] = await rig.admin.fetchTopicOffsets(rig.topic('bids'));
  const [end, kept] = [Number(high), 4];
  const partitions = [{ partition: 0, offset: String(end - kept) }];
  await rig.admin.deleteTopicRecords({ topic: rig.topic('bids'), partitions });
  expect(await rig.failureOf(rig.start())).toMatch(
    new RegExp(
      `^OFFSET_OUT_OF_RANGE Offsets ${end - 10} to ${end - kept - 1} .*retention.*--skip-lost-records`,
    ),
  );
  const skipping = rig.start(['--skip-lost-records']);
  await rig.until('it has printed', () => skipping.stdout.length >= kept);
  expect(skipping.stdout.map(canonical)).toEqual(rowsOf(bidsFrom(70 - kept, kept)));

  skipping.closeStdout();
  await send(bidsFrom(70, 1));
  await rig.until('it ends for want of a reader', () => skipping.ending !== undefined);
  expect(skipping.ending).toBe(0);
});
