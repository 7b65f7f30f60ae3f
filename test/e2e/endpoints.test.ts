import { execFile } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import avsc from 'avsc';
import { expect } from 'vitest';
import { freePort, LOOPBACK } from '../../scripts/services/ports.js';
import { bidsFrom, linesOf } from './support/bids.js';
import { DAY_MS, model } from './support/model.js';
import { jobFile, type Rig } from './support/rig.js';
import { scenario } from './support/scenario.js';

async function kcat(rig: Rig, ...args: string[]): Promise<Buffer> {
  const all = ['-b', rig.servers.brokers, '-q', ...args];
  return (await promisify(execFile)('kcat', all, { encoding: 'buffer' })).stdout;
}

scenario('Avro goes in and out on the GPU, and a bad record becomes a dead letter', async (rig) => {
  const long = (name: string) => ({ name, type: 'long' });
  const ts = { name: 'ts', type: { type: 'long', logicalType: 'timestamp-millis' } };
  const writer = {
    type: 'record',
    name: 'Bid',
    fields: [{ name: 'note', type: 'string' }, ts, long('price'), long('auction')],
  };
  const results = ['auction', 'start', 'end', 'bids', 'top'].map(long);
  const [Written, Result] = [writer, { type: 'record', name: 'Result', fields: results }].map((schema) =>
    avsc.Type.forSchema(schema as avsc.Schema),
  );
  [rig.job, rig.partitions] = [jobFile('avro'), [0]];
  await rig.setUp();
  const bids = bidsFrom(0, 100);
  const values = [...bids, { auction: 0, price: 0, ts: 2 * DAY_MS }].map((bid) =>
    Written.toBuffer({ ...bid, note: 'é' }),
  );
  values.splice(5, 0, Buffer.from('~cut short'));
  const folder = rig.folder();
  const files = values.map((_, index) => join(folder, String(index)));
  files.forEach((path, index) => writeFileSync(path, values[index]));
  await kcat(rig, '-P', '-t', rig.topic('bids'), '-k', 'bidder', '-X', 'max.in.flight=1', ...files);

  const pod = rig.start(['--backend', 'gpu', '--param', `writer=${JSON.stringify(writer)}`]);
  const owed = model(linesOf(bids).map((value) => ({ partition: 0, value }))).windows;
  await rig.until('the windows are out', async () => (await rig.read('totals', '%o')).length >= owed.length);
  expect(await pod.stop()).toBe(0);

  const bytes = await kcat(rig, '-C', '-e', '-t', rig.topic('totals'), '-f', '%s');
  const found: string[] = [];
  for (let at = 0; at < bytes.length;) {
    const { value, offset } = Result.decode(bytes, at);
    found.push(Object.values(value).join());
    at = offset < 0 ? Infinity : offset;
  }
  expect(found.sort()).toEqual(owed.sort());
  const origin = `gstream.topic=${rig.topic('bids')},gstream.partition=0,gstream.offset=5`;
  expect(await rig.read('dead', '%k|%s|%h')).toEqual([
    expect.stringMatching(`^bidder\\|~cut short\\|gstream.reason=.+,${origin}$`),
  ]);
});

scenario('a broker, Redis, topic or adapter that is not there is named, with the remedy', async (rig) => {
  const closed = `${LOOPBACK}:${await freePort()}`;
  const noDrivers = join(rig.folder(), 'none.json');
  const pods = [
    rig.start(['--brokers', closed]),
    rig.start(['--redis', closed]),
    rig.start(),
    rig.start(['--backend', 'gpu'], { VK_DRIVER_FILES: noDrivers, VK_ICD_FILENAMES: noDrivers }),
  ];
  expect(await Promise.all(pods.map((pod) => rig.failureOf(pod)))).toEqual([
    expect.stringMatching(`^LOG_UNAVAILABLE .*${closed}.*--brokers`),
    expect.stringMatching(`^STORE_UNAVAILABLE .*${closed}.*--redis`),
    expect.stringMatching(`^TOPIC_MISSING The topic ${rig.topic('bids')} does not exist.*Create it`),
    expect.stringMatching('^NO_ADAPTER .*--backend cpu'),
  ]);
});
