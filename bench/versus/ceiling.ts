import { join } from 'node:path';
import { ROOT } from '../../scripts/paths.js';
import { laneEnvironment } from '../../src/runtime/supervisor.js';
import { treeCpuSeconds, treePeakMiB } from '../process-usage.js';
import { monotonicMs } from './clock.js';
import { Pinned } from './cores.js';
import type { Course } from './course.js';
import type { Lap } from './race.js';
import type { Setting } from './setting.js';

const SCRIPT = join(ROOT, 'bench/versus/discard.mjs');

/** The same fetches, dropped: as they come, or once the host has checked CRCs and found the records. */
export async function ceiling(
  { cores, brokers }: Setting,
  { inputs, records }: Course,
  mode: 'raw' | 'checked',
): Promise<Lap> {
  const readers = cores.map((_, share) => {
    const args = [mode, brokers, share, cores.length, ...Object.values(inputs)].map(String);
    return new Pinned(cores, [process.execPath, SCRIPT, ...args], laneEnvironment(process.env));
  });
  const sumOf = (measure: (pid: number) => number): number =>
    readers.reduce((sum, { pid }) => sum + measure(pid), 0);
  try {
    await Promise.all(readers.map((reader) => reader.hear('ready')));
    const [cpuBefore, startMs] = [sumOf(treeCpuSeconds), monotonicMs()];
    for (const reader of readers) reader.tell('go');
    const lines = await Promise.all(readers.map((reader) => reader.hear('records ')));
    const seconds = (monotonicMs() - startMs) / 1000;
    const fetched = lines.reduce((sum, line) => sum + Number(line.split(' ')[1]), 0);
    if (fetched !== records) throw new Error(`Fetching alone gave ${fetched} of ${records} records.`);
    const peakMiB = Math.max(...readers.map(({ pid }) => treePeakMiB(pid)));
    return {
      startMs,
      seconds,
      cpuSeconds: sumOf(treeCpuSeconds) - cpuBefore,
      peakMiB,
      totalMiB: sumOf(treePeakMiB),
    };
  } finally {
    await Promise.all(readers.map((reader) => reader.stop()));
  }
}
