import { count, hop, job, json, kafka, max, sum, t, type Job, type Stream } from '../../../src/index.js';
import type { SourceOptions } from '../../../src/topology/steps/sources.js';
import type { Topics } from '../../../src/topology/kafka-endpoint.js';
import { openEnds, totals, type Timed, type Windows } from './model.js';
import { INPUT } from './world/world.js';

export const OUT_OF_ORDER_MS = 500;
export const TUMBLING: Windows = { sizeMs: 2000, slideMs: 2000 };
const HOPPING: Windows = { sizeMs: 5000, slideMs: 2000 };

const Event = t.row({ id: t.int64, key: t.string, value: t.int64, ts: t.timestamp });
type Events = Stream<(typeof Event)['shape']>;
export type TimeOptions = Omit<SourceOptions<(typeof Event)['shape']>, 'eventTime'>;

/** A job, and what it must emit. To simulate another operator, add a pair to `JOBS`. */
export interface JobPair {
  /** Whether a record counts everywhere or nowhere, so that the late output tells all about its lateness. */
  readonly showsAllLateness: boolean;
  build(events: Events): void;
  /** Rows by topic. */
  model(rows: readonly Timed[], closedMs: number): Record<string, object[]>;
}

const sink = (topic: string) => kafka(topic, json({ timestamps: 'epoch' }));
const spec = ({ sizeMs, slideMs }: Windows) => hop({ size: `${sizeMs}ms`, slide: `${slideMs}ms` });
const ids = (rows: readonly Timed[]) => rows.map(({ id }) => ({ id }));

function totalsOf(events: Events, windows: Windows) {
  const windowed = events.keyBy('key').window(spec(windows));
  windowed
    .late()
    .select(({ id }) => ({ id }))
    .to(sink('late'));
  const results = windowed.aggregate(({ value }) => ({ rows: count(), total: sum(value), top: max(value) }));
  results.to(sink('totals'));
  return results;
}

export function windowPair(windows: Windows): JobPair {
  return {
    showsAllLateness: windows.sizeMs === windows.slideMs,
    build: (events) => void totalsOf(events, windows),
    model: (rows, closedMs) => ({
      totals: totals(rows, windows, closedMs),
      late: ids(rows.filter((row) => openEnds(row, windows).length === 0)),
    }),
  };
}

const stateless: JobPair = {
  showsAllLateness: true,
  build: (events) =>
    events
      .filter(({ value }) => value.gt(30))
      .select(({ id }) => ({ id }))
      .to(sink('large')),
  model: (rows) => ({ large: ids(rows.filter(({ value }) => value > 30)) }),
};

const twoWindows: JobPair = {
  showsAllLateness: true,
  build(events) {
    stateless.build(events);
    totalsOf(events, TUMBLING)
      .keyBy('key')
      .window(spec(HOPPING))
      .aggregate(({ total }) => ({ rows: count(), total: sum(total), top: max(total) }))
      .to(sink('rollups'));
  },
  model(rows, closedMs) {
    const firsts = totals(rows, TUMBLING, closedMs).map(({ key, total, window_end }) => ({
      id: 0,
      key,
      value: total,
      ts: window_end - 1,
      watermarkMs: -Infinity,
    }));
    return {
      ...stateless.model(rows, closedMs),
      ...windowPair(TUMBLING).model(rows, closedMs),
      rollups: totals(firsts, HOPPING, closedMs),
    };
  },
};

export const JOBS = { tumbling: windowPair(TUMBLING), hopping: windowPair(HOPPING), twoWindows, stateless };

export function jobOf(pair: JobPair, options: TimeOptions = {}, topics: Topics = INPUT): Job {
  return job('simulated', (env) => {
    env.deadLetters(kafka('dead'));
    pair.build(
      env.from(kafka(topics, json(Event)), {
        eventTime: 'ts',
        outOfOrder: `${OUT_OF_ORDER_MS}ms`,
        idleAfter: 'never',
        ...options,
      }),
    );
  });
}
