import { fork } from 'node:child_process';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { startJob } from '../../scripts/job-process.js';
import { ROOT } from '../../scripts/paths.js';
import type { Addresses } from '../../scripts/services/index.js';
import { build } from '../../scripts/setup/build.js';
import { say, SetupError } from '../../scripts/setup/commands.js';
import { MAX_BUFFER_BYTES } from '../../src/compute/limits.js';
import type { Log } from '../../src/ports/log.js';
import { CommittedReader, readRows, withServices, withTopic } from '../topics.js';
import { PARTITIONS } from '../workload.js';
import type { Order } from './worker.js';

/** A hash, the window's bounds, two `int64` ends and a weight. */
const STORED_BYTES_PER_EDGE = 44;
const PROGRESS_MS = 5000;

export interface LargeGraphOptions {
  readonly edges: number;
  readonly lanes: number;
  readonly seconds: number;
}

interface Topics extends Addresses {
  readonly log: Log;
  readonly input: string;
  readonly output: string;
}

interface Timing {
  /** From when the first lane has its tasks. */
  readonly firstRowSeconds: number;
  readonly lastRowSeconds: number;
}

function work(order: Order, stop: AbortSignal): Promise<Float64Array> {
  const args = [join(ROOT, 'bench/parts/worker.ts'), JSON.stringify(order)];
  const child = fork(join(ROOT, 'node_modules/.bin/jiti'), args, { serialization: 'advanced', signal: stop });
  return new Promise((resolve, reject) => {
    child.once('message', resolve).once('error', reject);
    child.once('close', () => reject(new SetupError('A process of the benchmark ended early.')));
  });
}

/** Runs the job until it has written a row for each vertex. */
async function timeJob(
  { brokers, redis, log, input, output }: Topics,
  { lanes, seconds }: LargeGraphOptions,
  vertexCount: Promise<number>,
): Promise<Timing> {
  const params = Object.entries({ input, output, parts: lanes }).map(
    ([name, value]) => `--param=${name}=${value}`,
  );
  const flags = [
    '--backend=gpu',
    `--lanes=${lanes}`,
    '--gpu-memory=64Gi',
    '--host-memory=16Gi',
    '--log-format=json',
  ];
  const job = startJob(
    ['bench/parts/job.ts', `--brokers=${brokers}`, `--redis=${redis}`, ...flags, ...params],
    {
      stdio: ['ignore', 'inherit', 'pipe'],
    },
  );
  const launchMs = performance.now();
  const secondsSince = (thenMs: number): number => Math.round((performance.now() - thenMs) / 100) / 10;
  let [startMs, firstMs, lastMs, vertices, hasEnded] = [Infinity, Infinity, Infinity, Infinity, false];
  void job.ended.then(() => (hasEnded = true));
  vertexCount.then(
    (count) => (vertices = count),
    () => (hasEnded = true),
  );
  createInterface(job.child.stderr!).on('line', (line) => {
    if (line.includes('"msg":"assigned"')) startMs = Math.min(startMs, performance.now());
    say(`${secondsSince(launchMs)} s: ${line.slice(0, 400)}`);
  });
  const reader = new CommittedReader(log, output);
  const progress = setInterval(
    () => say(`${secondsSince(launchMs)} s: ${reader.recordCount} rows`),
    PROGRESS_MS,
  );
  try {
    while (reader.recordCount < vertices) {
      const before = reader.recordCount;
      await reader.poll();
      if (reader.recordCount > before)
        [firstMs, lastMs] = [Math.min(firstMs, performance.now()), performance.now()];
      if (hasEnded || secondsSince(launchMs) > seconds)
        throw new SetupError(
          `The job ${hasEnded ? 'ended' : 'ran out of time'} after ${reader.recordCount} rows.`,
        );
    }
  } finally {
    clearInterval(progress);
    await job.stop();
  }
  return { firstRowSeconds: (firstMs - startMs) / 1000, lastRowSeconds: (lastMs - startMs) / 1000 };
}

/** Each vertex must come once, with the model's distance. */
async function check(log: Log, output: string, distances: Float64Array): Promise<void> {
  const owed = distances.slice();
  const rows = (await readRows(log, output)) as Iterable<unknown> as Iterable<{
    vertex: number;
    value: number | null;
  }>;
  for (const { vertex, value } of rows) {
    if (owed[vertex] !== (value ?? Infinity))
      throw new Error(
        `Vertex ${vertex} came twice or has the wrong distance: ${value} for ${distances[vertex]}.`,
      );
    owed[vertex] = NaN;
  }
  if (!owed.every(Number.isNaN)) throw new Error('A vertex is missing.');
}

async function fillAndRun(topics: Topics, options: LargeGraphOptions, stop: AbortSignal): Promise<object> {
  const { edges, lanes } = options;
  const { brokers, log, input: topic, output } = topics;
  const model = work({ edges }, stop);
  const vertexCount = model.then((distances) => distances.filter((distance) => distance >= 0).length);
  vertexCount.catch(() => undefined);
  say(`Writing ${edges.toLocaleString('en')} edges to Kafka…`);
  await Promise.all(
    Array.from({ length: PARTITIONS }, (_, partition) =>
      work({ edges, fill: { brokers, topic, partition } }, stop),
    ),
  );
  say('Starting the job…');
  const timing = await timeJob(topics, options, vertexCount);
  await check(log, output, await model);
  const [vertices, buffers] = [await vertexCount, (edges * STORED_BYTES_PER_EDGE) / MAX_BUFFER_BYTES];
  console.log(
    `Shortest paths on ${edges.toLocaleString('en')} edges, ${buffers.toFixed(2)} times what one part can hold, over ${lanes} lanes on one GPU: ` +
      `the first row after ${timing.firstRowSeconds.toFixed(1)} s, the last after ${timing.lastRowSeconds.toFixed(1)} s. ` +
      `All ${vertices.toLocaleString('en')} distances are right.`,
  );
  return { edges, vertices, buffers, lanes, ...timing };
}

/** Takes one window's graph from Kafka to Kafka, with a part in each lane, and checks it against a plain model. */
export async function runLargeGraph(options: LargeGraphOptions): Promise<object> {
  await build();
  const workers = new AbortController();
  return withServices((services) =>
    withTopic(services.log, 'bench-edges', (input) =>
      withTopic(services.log, 'bench-distances', (output) =>
        fillAndRun({ ...services, input, output }, options, workers.signal).finally(() => workers.abort()),
      ),
    ),
  );
}
