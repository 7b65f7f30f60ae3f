import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadPlan } from '../../../src/cli/load-job.js';
import { Resources } from '../../../src/cli/resources.js';
import { runScratch } from '../../../src/runtime/scratch/run-scratch.js';
import { fakeLogger } from '../../connectors/connector-support.js';
import { scratchPath } from '../../connectors/file/scratch.js';

export const DEAD_LETTERS = "SET 'gstream.dead-letters.path' = 'dead';";

export function fileTable(name: string, columns: string) {
  return `CREATE TABLE ${name} (${columns}) WITH ('connector' = 'filesystem', 'path' = '${name}', 'format' = 'json');`;
}

/** Runs a script beside files of these rows, and gives the rows of its files `results` and `dead`. */
export async function runOnFiles(
  script: string,
  files: Record<string, readonly (object | string)[]>,
  { backend = 'cpu' as 'cpu' | 'gpu', logger = fakeLogger(), flags = {}, name = 'job.sql' } = {},
) {
  const path = scratchPath(name);
  const beside = (file: string) => join(dirname(path), file);
  writeFileSync(path, script);
  for (const [file, rows] of Object.entries(files))
    writeFileSync(
      beside(file),
      rows.map((row) => `${typeof row === 'string' ? row : JSON.stringify(row)}\n`).join(''),
    );
  const resources = new Resources(logger);
  try {
    const memory = { gpuMemory: 2 ** 30, hostMemory: 2 ** 30, spillDir: beside('spill') };
    const params = new Map(name.endsWith('.sql') ? [] : [['folder', dirname(path)]]);
    const engine = await resources.engine(await loadPlan(path, params), backend, { ...memory, ...flags });
    await runScratch(engine, { logger }, new AbortController().signal);
  } finally {
    await resources.close();
  }
  const linesOf = (file: string) =>
    existsSync(beside(file)) ? readFileSync(beside(file), 'utf8').split('\n').slice(0, -1) : [];
  const lines = linesOf('results');
  return {
    lines,
    rows: lines.map((line) => JSON.parse(line)),
    dead: linesOf('dead').map((line) => JSON.parse(line)),
  };
}
