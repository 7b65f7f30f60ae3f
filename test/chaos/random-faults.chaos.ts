import { expect } from 'vitest';
import { say } from '../../scripts/setup/commands.js';
import { seededRandom } from '../support/random.js';
import { scenario } from '../e2e/support/scenario.js';
import { Arena, FAULT_COUNT, FAULTS, SEED } from './faults.js';

scenario(`${FAULT_COUNT} random faults from seed ${SEED} lose and repeat nothing`, async (rig) => {
  const arena = await Arena.open(rig, seededRandom(SEED), () => rig.flowing());
  rig.partitions = [0, 1, 2, 3];
  await rig.setUp();
  rig.load.codecs = ['lz4', 'snappy', 'gzip', 'zstd'];
  await Promise.all([arena.add(), arena.add()]);
  rig.load.start(rig.partitions);

  const struck = await arena.strike(FAULT_COUNT);
  const output = await rig.expectExactOutput();

  for (const path of [/found by the GPU/, /GPU printed/]) {
    const times = rig.pods.flatMap((pod) => pod.said(path)).length;
    say(`${times} × ${path.source}`);
    expect(times).toBeGreaterThan(FAULT_COUNT);
  }
  for (const { name } of FAULTS) say(`${struck.filter((one) => one === name).length} × ${name}`);
  for (const pattern of [/FENCED/, /did not answer/, /STORE_UNAVAILABLE/, /Rebuilding/])
    say(`${rig.pods.flatMap((pod) => pod.said(pattern)).length} log lines match ${pattern}`);
  for (const [name, rows] of Object.entries(output)) say(`${rows.length} rows of ${name} equal the model's`);
});
