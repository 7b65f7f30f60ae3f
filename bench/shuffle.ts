import { count, job, json, kafka, sum, t, tumble } from '../src/index.js';
import { isKind } from '../src/state/envelope.js';
import { DEFAULT_LANE_SETTINGS } from '../src/runtime/lane/settings.js';
import { INPUT, World } from '../test/runtime/simulation/world/world.js';

const INPUT_PARTITIONS = 4;
const KEYS = 1000;
const RECORD_GAP_MS = 10;
const WARM_UP_SECONDS = 10;
/** So large that they never cut a block or a transaction short, like the real ones at this rate. */
const SIZES = {
  batchBytes: 2 ** 20,
  batchRows: 2 ** 14,
  rowsPerFiring: 2 ** 14,
  blockBytes: 2 ** 20,
  transactionBytes: 2 ** 24,
};

const chainedWindows = job('chained', (env) => {
  const Event = t.row({ key: t.int32, ts: t.timestamp });
  env
    .from(kafka(INPUT, json(Event)), { eventTime: 'ts' })
    .keyBy('key')
    .window(tumble('1s'))
    .aggregate(() => ({ rows: count() }))
    .keyBy('key')
    .window(tumble('5s'))
    .aggregate(({ rows }) => ({ rows: sum(rows) }))
    .keyBy('key')
    .window(tumble('10s'))
    .aggregate(({ rows }) => ({ rows: sum(rows) }))
    .to(kafka('counts', json()));
});

export interface ShuffleCase {
  readonly maxParallelism: number;
  readonly lanes: number;
  readonly seconds: number;
}

/** Of the values that the broker is sent, a second. */
export interface ShuffleTraffic {
  readonly blockBytes: number;
  readonly watermarkBytes: number;
}

/** Runs the real lanes in the simulation's virtual time, so the result is the same on every machine. */
async function measureShuffle({ maxParallelism, lanes, seconds }: ShuffleCase): Promise<ShuffleTraffic> {
  const world = new World({
    job: chainedWindows,
    partitions: INPUT_PARTITIONS,
    start: { maxParallelism },
    settings: DEFAULT_LANE_SETTINGS,
    sizes: SIZES,
    deviceBytes: 2 ** 28,
  });
  const { broker, random, time } = world;
  broker.fetchOffsets = 10_000;
  const flow = async (durationSeconds: number): Promise<void> => {
    for (let made = 0; made < (1000 * durationSeconds) / RECORD_GAP_MS; made++) {
      const value = Buffer.from(JSON.stringify({ key: random.int(1, KEYS), ts: time.nowMs }));
      broker.partition({ topic: INPUT, partition: made % INPUT_PARTITIONS }).append({ value }, time.nowMs);
      await world.pass(RECORD_GAP_MS);
    }
  };
  for (let lane = 0; lane < lanes; lane++) world.startLane();
  await flow(WARM_UP_SECONDS);

  const sent = { blocks: 0, watermarks: 0 };
  const produce = broker.produce.bind(broker);
  broker.produce = (producer, to, messages) => {
    for (const { value } of messages) {
      if (value && isKind('block', value)) sent.blocks += value.length;
      if (value && isKind('watermarks', value)) sent.watermarks += value.length;
    }
    produce(producer, to, messages);
  };
  await flow(seconds);
  const traffic = { blockBytes: sent.blocks / seconds, watermarkBytes: sent.watermarks / seconds };
  await world.stopAll();
  if (broker.topics.get('counts')?.every(({ highWatermark }) => highWatermark === 0))
    throw new Error('No result crossed the three windows.');
  return traffic;
}

export async function reportShuffle(): Promise<void> {
  console.log('| Lanes | Parallelism | Blocks, kB/s | Watermarks, kB/s | Both, against 16 |');
  console.log('| --- | --- | --- | --- | --- |');
  for (const lanes of [1, 4]) {
    let baseBytes: number | undefined;
    for (const maxParallelism of [16, 128]) {
      const { blockBytes, watermarkBytes } = await measureShuffle({ maxParallelism, lanes, seconds: 20 });
      const bytes = blockBytes + watermarkBytes;
      baseBytes ??= bytes;
      const figures = [blockBytes / 1000, watermarkBytes / 1000, bytes / baseBytes];
      console.log(`| ${[lanes, maxParallelism, ...figures.map((it) => it.toFixed(1))].join(' | ')} |`);
    }
  }
}
