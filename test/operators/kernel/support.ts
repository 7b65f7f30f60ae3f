import { json, kafka, kernel, t } from '../../../src/index.js';
import { runJob } from '../../support/run-job.js';

export const Sample = t.row({ sensor: t.string, value: t.float32, ts: t.timestamp });
export const Value = t.row({ value: t.float32 });
const TAPS = [0.5, 0.25, -1, 2];

export const fir = kernel({
  name: 'fir',
  input: Value,
  output: Value,
  params: { taps: Float32Array.from(TAPS) },
  consumes: { history: TAPS.length - 1 },
  wgsl: `
    fn process(row: u32) {
      var sum = 0.0;
      for (var k = 0u; k < taps_length; k++) {
        sum += params.taps[k] * in_value(row - k);
      }
      set_value(row, sum);
    }`,
});

export const filtered = (values: number[]) =>
  values.map((_, at) => TAPS.reduce((sum, tap, k) => sum + tap * (values[at - k] ?? 0), 0) + 0);

/** Small whole values, so that float32 arithmetic is exact. Several rows share each millisecond. */
export function samples(count: number, sensors = ['a', 'a', 'bb', 'a', 'ccc', 'bb', 'a']) {
  return Array.from({ length: count }, (_, at) => ({
    sensor: sensors[at % sensors.length],
    value: ((at * 37) % 23) - 7,
    ts: new Date(Math.floor(at / 5)).toISOString(),
  }));
}

export function bySensor(rows, pick = (row) => row) {
  const groups = {};
  for (const row of rows) (groups[row.sensor] ??= []).push(pick(row));
  return groups;
}

export const mapValues = (object, map) =>
  Object.fromEntries(Object.entries(object).map(([name, value]) => [name, map(value)]));

/** Sends rows through `steps`, and gives what comes out, and the dead letters' reasons. */
export async function through(backend, type, rows, steps, options = {}) {
  const partitions = Array.isArray(rows[0]) ? rows : [rows];
  const hasTime = 'ts' in partitions[0][0];
  const result = await runJob(
    backend,
    (env) => {
      env.deadLetters(kafka('dead'));
      steps(env.from(kafka('in', json(type)), hasTime ? { eventTime: 'ts' } : {})).to(kafka('out', json()));
    },
    partitions.map((records) => records.map((row) => JSON.stringify(row))),
    options,
  );
  const dead = result.messages('topic dead').map(({ headers }) => headers);
  return { ...result, rows: result.rows('topic out'), dead, reasons: dead.map((it) => it['gstream.reason']) };
}
