import { deepStrictEqual } from 'node:assert';
import { pino } from 'pino';
import { startRedis } from '../../../scripts/services/index.js';
import type { Batch } from '../../../src/compute/backend.js';
import { scoped, type Own } from '../../../src/compute/scope.js';
import { connectRedis } from '../../../src/connectors/redis/redis-store.js';
import { sliceTable, tableToRows, type Table } from '../../../src/data/table.js';
import { GpuBackend } from '../../../src/gpu/backend.js';
import type { Part } from '../../../src/operators/parts/part.js';
import { clusterLogic } from '../../../src/operators/text/clusters.js';
import { DEFAULT_FLIGHT } from '../../../src/operators/text/flock.js';
import type { CheckpointStore } from '../../../src/ports/checkpoint-store.js';
import { Turns, type Usage } from '../../parts/turns.js';
import { markdownTable } from '../../report.js';
import { asOneWindow } from './one-window.js';
import { DOCUMENT, makeCorpus, tableOf, TOPICS } from './corpus.js';

const MIB = 2 ** 20;
/** Of a result: the document's number, its cluster and its place. */
const COLUMNS = [1, 2, 3, 4];

export interface ClusteringOptions {
  readonly documents: number;
  readonly parts: number;
}

async function cluster(backend: GpuBackend, rows: Batch, part: Part, own: Own): Promise<Batch> {
  const logic = clusterLogic(DOCUMENT, [], 'text', DEFAULT_FLIGHT, part.count);
  if (!logic.division) return asOneWindow(backend, logic, COLUMNS)(rows, own);
  const result = await logic.division.apply(rows, part, backend, own, own(backend.project(rows, [1])));
  if ('failure' in result) throw new Error(result.failure);
  return own(backend.project(own(result), COLUMNS));
}

/** The second of two runs, as the first compiles the kernels. */
async function measure(
  backend: GpuBackend,
  store: CheckpointStore,
  table: Table,
  count: number,
): Promise<{ usages: Usage[]; rows: unknown[] }> {
  const startOf = (part: number): number => Math.floor((part * table.rows) / count);
  const shares = Array.from({ length: count }, (_, part) =>
    sliceTable(table, startOf(part), startOf(part + 1)),
  );
  const run = async (): Promise<[Turns, Table[]]> => {
    const turns = new Turns(backend.context, store, count);
    const tables = await turns.run((part) =>
      scoped(async (own) =>
        backend.read(await cluster(backend, own(backend.upload(shares[part.index])), part, own)),
      ),
    );
    return [turns, tables];
  };
  await run();
  const [{ usages }, tables] = await run();
  return { usages, rows: tables.flatMap((result) => tableToRows(result)) };
}

function report(whole: Usage, parts: readonly Usage[]): string {
  const row = (name: string, { build, redis, peakBytes, sentBytes, supersteps }: Usage): string[] => [
    name,
    ...[build, redis].map((ms) => ms.toFixed(1)),
    `${Math.round((100 * redis) / (build + redis))}%`,
    ...[peakBytes, sentBytes].map((bytes) => (bytes / MIB).toFixed(1)),
    String(supersteps),
  ];
  const fall = (of: 'build' | 'peakBytes'): string =>
    (whole[of] / Math.max(...parts.map((part) => part[of]))).toFixed(2);
  const header = ['Clustering', 'Compute ms', 'Redis ms', 'Exchanging', 'Peak MiB', 'Sent MiB', 'Supersteps'];
  const body = [
    row('one part', whole),
    ...parts.map((usage, part) => row(`${part + 1} of ${parts.length}`, usage)),
  ];
  return `${markdownTable(header, body)}
Against the busiest part, compute falls ${fall('build')} times, and memory ${fall('peakBytes')} times. Compute includes packing the messages.
`;
}

/** Prints a table for one window's clustering: whole, then each of its parts. Their rows must be the same. */
export async function measureClustering({ documents, parts }: ClusteringOptions): Promise<object> {
  const table = tableOf(makeCorpus(documents, TOPICS));
  const redis = await startRedis();
  const store = await connectRedis({ url: redis.url, logger: pino({ level: 'warn' }, process.stderr) });
  const backend = await GpuBackend.open();
  try {
    const whole = await measure(backend, store, table, 1);
    const divided = await measure(backend, store, table, parts);
    deepStrictEqual(divided.rows, whole.rows);
    console.log(
      `${documents.toLocaleString('en')} documents, ${(table.heap.length / MIB).toFixed(1)} MiB of text.`,
    );
    console.log(report(whole.usages[0], divided.usages));
    return { documents, whole: whole.usages[0], parts: divided.usages };
  } finally {
    await Promise.all([backend.close(), store.close()]);
    await redis.close();
  }
}
