import { mkdirSync, writeFileSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { dirname } from 'node:path';
import { describeAdapter, type Adapter } from '../scripts/setup/adapter.js';
import { say } from '../scripts/setup/commands.js';

/** Prints it, too. */
export function describeHardware(adapter: Adapter | undefined): object {
  const hardware = {
    cpu: cpus()[0]?.model,
    cores: cpus().length,
    memoryGiB: Math.round(totalmem() / 2 ** 30),
    adapter: adapter ? describeAdapter(adapter) : 'no adapter',
    node: process.version,
  };
  console.log(`${hardware.cpu}, ${hardware.cores} cores, ${hardware.memoryGiB} GiB, Node ${hardware.node}`);
  console.log(hardware.adapter);
  return hardware;
}

export function saveResults(path: string, results: object): void {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `${JSON.stringify({ date: new Date().toISOString(), ...results }, null, 2)}\n`);
  say(`Wrote ${path}`);
}
