import { pino } from 'pino';
import { startRedis } from '../../scripts/services/index.js';
import { say } from '../../scripts/setup/commands.js';
import type { Batch } from '../../src/compute/backend.js';
import { scoped, type Own } from '../../src/compute/scope.js';
import { connectRedis } from '../../src/connectors/redis/redis-store.js';
import type { Table } from '../../src/data/table.js';
import { call } from '../../src/expressions/call.js';
import { GpuBackend } from '../../src/gpu/backend.js';
import { asGpuBatch } from '../../src/gpu/batch.js';
import { zip } from '../../src/gpu/primitives/copy-columns.js';
import { bfs, pageRank, shortestPaths } from '../../src/index.js';
import { Frame } from '../../src/operators/core/frame.js';
import { int32 } from '../../src/operators/core/input-row.js';
import { buildGraph, type Edges, type Watch } from '../../src/operators/graph/device-graph.js';
import { buildPart } from '../../src/operators/graph/parts/graph-part.js';
import { partOf } from '../../src/operators/whole-window/in-parts.js';
import type { CheckpointStore } from '../../src/ports/checkpoint-store.js';
import { logicOf, uploadEdges, type Algorithm } from '../kernels/graph/device.js';
import { rmat } from '../kernels/graph/inputs.js';
import { markdownTable, spreadOf } from '../report.js';
import { ACTIVITIES, Turns, type Usage } from './turns.js';

const MIB = 2 ** 20;
const TARGET = 3;

export interface CostOptions {
  readonly scale: number;
  readonly parts: number;
  readonly repeats: number;
}

interface Bench extends CostOptions {
  readonly backend: GpuBackend;
  readonly store: CheckpointStore;
}

interface Cost {
  readonly name: string;
  readonly whole: Usage;
  readonly parts: readonly Usage[];
}

/** Each part's edges, as the shuffle would deal them. */
async function deal(backend: GpuBackend, edges: Edges, count: number, keep: Own): Promise<Batch[]> {
  const shares: Batch[] = [];
  await scoped(async (own) => {
    const all =
      edges.columns.types.length === 0
        ? edges.ends
        : own(await zip(backend.context, edges.ends, edges.columns));
    const rows = new Frame(backend, own, all, ['source', 'target', 'weight'].slice(0, all.types.length));
    for (let part = 0; part < count; part++) {
      const share = await rows.compute(({ target }) => ({
        where: [call('equal', partOf([target], count), int32(part))],
      }));
      shares.push(keep(await backend.concat([share.batch])));
    }
  });
  return shares;
}

/** Whatever the order of the rows, and however they are divided. */
function digestOf(tables: readonly Table[]): string {
  let [rows, sum] = [0, 0];
  for (const { rows: count, words } of tables) {
    for (let row = 0; row < count; row++) {
      let hash = 0;
      for (let at = row; at < words.length; at += count)
        hash = Math.imul(hash ^ (hash >>> 15) ^ words[at], 0x9e3779b1);
      sum += hash >>> 0;
    }
    rows += count;
  }
  return `${rows} rows, ${sum}`;
}

async function runOnce(
  { backend, store }: Bench,
  algorithm: Algorithm,
  shares: readonly Batch[],
): Promise<{ usages: Usage[]; digest: string }> {
  const logic = logicOf(algorithm);
  const held = shares.map((share) => asGpuBatch(share).words);
  await backend.verify();
  const turns = new Turns(backend.context, store, shares.length, held);
  const watch: Watch = (name, work) => (name === 'mirrors' ? turns.during(name, work) : work());
  const tables = await turns.run((part) =>
    scoped(async (own) => {
      const share = shares[part.index];
      const [ends, columns] = [[0, 1], [...share.types.keys()].slice(2)].map((some) =>
        own(backend.project(share, some)),
      );
      const edges = { ends, columns, isDirected: true };
      const built =
        part.count === 1
          ? await buildGraph(backend.context, edges, own)
          : await buildPart(backend, edges, part, own);
      return turns.during('steps', async () =>
        backend.read(
          own(await ('part' in built ? logic.runOnPart(backend, built, watch) : logic.runOn(backend, built))),
        ),
      );
    }),
  );
  return { usages: turns.usages, digest: digestOf(tables) };
}

/** The medians, after a run that compiles the kernels. */
function measure(
  bench: Bench,
  algorithm: Algorithm,
  edges: Edges,
  count: number,
): Promise<{ usages: Usage[]; digest: string }> {
  return scoped(async (own) => {
    const shares = await deal(bench.backend, edges, count, own);
    const first = await runOnce(bench, algorithm, shares);
    const runs: Usage[][] = [];
    while (runs.length < bench.repeats) runs.push((await runOnce(bench, algorithm, shares)).usages);
    for (const [part, usage] of first.usages.entries())
      for (const activity of ACTIVITIES)
        usage[activity] = spreadOf(runs.map((run) => run[part][activity])).median;
    return first;
  });
}

function report({ name, whole, parts }: Cost): string {
  const computeOf = ({ build, steps }: Usage): number => build + steps;
  const totalOf = (usage: Usage): number => computeOf(usage) + usage.mirrors + usage.redis;
  const row = (part: string, usage: Usage): string[] => [
    part,
    ...ACTIVITIES.map((activity) => usage[activity].toFixed(1)),
    `${Math.round(100 * (1 - computeOf(usage) / totalOf(usage)))}%`,
    ...[usage.peakBytes, usage.pooledBytes, usage.sentBytes].map((bytes) => (bytes / MIB).toFixed(1)),
    String(usage.supersteps),
  ];
  const fall = (of: (usage: Usage) => number): string => (of(whole) / Math.max(...parts.map(of))).toFixed(2);
  const header = [
    name,
    'Build ms',
    'Steps ms',
    'Packing ms',
    'Redis ms',
    'Exchanging',
    'Peak MiB',
    'Pooled MiB',
    'Sent MiB',
    'Supersteps',
  ];
  const body = [
    row('one part', whole),
    ...parts.map((usage, part) => row(`${part + 1} of ${parts.length}`, usage)),
  ];
  return `${markdownTable(header, body)}
Against the busiest part, with a target of ${TARGET}: compute falls ${fall(computeOf)} times (the steps alone ${fall(({ steps }) => steps)}), and memory ${fall(({ peakBytes }) => peakBytes)} times (${fall(({ pooledBytes }) => pooledBytes)} as pooled). With exchanging, time falls ${fall(totalOf)} times.
`;
}

async function measureAll(bench: Bench): Promise<Cost[]> {
  const { context } = bench.backend;
  const { weights, ...list } = await rmat(context, bench.scale);
  const [source] = list.ends;
  say(`R-MAT at scale ${bench.scale}: ${list.count.toLocaleString('en')} directed edges between int32 ids.`);
  const cases: [string, Algorithm, Float64Array?][] = [
    ['PageRank, 10 iterations', pageRank({ iterations: 10 })],
    ['BFS', bfs({ source })],
    ['Shortest paths', shortestPaths({ source }), weights],
  ];
  const costs: Cost[] = [];
  for (const [name, algorithm, edgeWeights] of cases) {
    await scoped(async (own) => {
      const edges = await uploadEdges(context, list, edgeWeights, own);
      const whole = await measure(bench, algorithm, edges, 1);
      const divided = await measure(bench, algorithm, edges, bench.parts);
      if (whole.digest !== divided.digest)
        throw new Error(
          `${name} gives ${whole.digest} in one part, but ${divided.digest} in ${bench.parts}.`,
        );
      costs.push({ name, whole: whole.usages[0], parts: divided.usages });
      console.log(report(costs[costs.length - 1]));
    });
  }
  return costs;
}

/** Prints a table for each algorithm: a whole graph, then each of its parts. */
export async function measureCosts(options: CostOptions): Promise<Cost[]> {
  const redis = await startRedis();
  const store = await connectRedis({ url: redis.url, logger: pino({ level: 'warn' }, process.stderr) });
  const backend = await GpuBackend.open();
  try {
    return await measureAll({ ...options, backend, store });
  } finally {
    await Promise.all([backend.close(), store.close()]);
    await redis.close();
  }
}
