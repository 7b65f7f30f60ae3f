import { withTopic } from '../topics.js';
import type { Contest } from './dataset.js';
import { Digest } from './digest.js';
import type { Setting } from './setting.js';

/** A contest's topics, by table. */
export type Inputs = Readonly<Record<string, string>>;

/** Filled topics, and what must come of them. */
export interface Course {
  readonly contest: Contest;
  readonly inputs: Inputs;
  readonly records: number;
  readonly expected: Digest;
}

/** Runs `use` on empty topics, and deletes them afterwards. A topic's name starts with its compression. */
export function withInputs<T>(
  setting: Setting,
  contest: Contest,
  use: (inputs: Inputs) => Promise<T>,
  inputs: Inputs = {},
): Promise<T> {
  const table = contest.tables.find((name) => !(name in inputs));
  if (!table) return use(inputs);
  return withTopic(setting.log, `${contest.compression}-${table}`, (topic) =>
    withInputs(setting, contest, use, { ...inputs, [table]: topic }),
  );
}

export async function fill(
  { crew }: Setting,
  contest: Contest,
  inputs: Inputs,
  size: number,
): Promise<Course> {
  const written = await crew.askAll('fill', contest.name, size, inputs);
  const expected = Digest.of(await crew.askAll('expected', contest.name, size));
  return { contest, inputs, records: written.reduce((sum, count) => sum + count), expected };
}

/** Call it once the engine has stopped, so that extra rows show. */
export async function checkOutput(
  { crew }: Setting,
  engine: string,
  output: string,
  expected: Digest,
): Promise<void> {
  const found = Digest.of(await crew.askAll('digest', output));
  if (String(found) !== String(expected))
    throw new Error(`${engine} gave ${String(found)}, where ${String(expected)} are right.`);
}
