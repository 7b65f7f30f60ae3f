import { types } from 'node:util';
import { parseDuration, type Duration } from '../../data/duration.js';
import { checkOptionNames } from '../../data/option-names.js';
import { Type, type RowShape } from '../../data/schema.js';
import type { RowType } from '../../data/types.js';
import { Lookup } from '../../operators/host/lookup.js';
import { flatMapStep, mapStep } from '../../operators/host/mapping.js';
import type {
  Plain,
  PlainInput,
  ProcessCallbacks,
  ProcessContext,
} from '../../operators/host/plain-types.js';
import { KeyedProcess } from '../../operators/host/process.js';
import { invalidJob } from '../invalid-job.js';
import { RowReference } from '../row-reference.js';
import { checkCount, type Keyed } from './aggregation.js';
import { checkCallback, type Place } from './place.js';
import type { IdOptions } from './types.js';

const MAX_WAIT_MS = 86_400_000;

export interface MapOptions {
  /** Promises the same result whenever the row is the same, which a step over an updating stream must. */
  readonly deterministic?: boolean;
}

export interface LookupOptions {
  /** How many calls a lane has under way at once. Default: 32. */
  readonly concurrency?: number;
  /** For each attempt. Default: `'5s'`. */
  readonly timeout?: Duration;
  /** How often a call that throws or times out is tried again. Default: 5. */
  readonly retries?: number;
  /** The pause before the first retry. It doubles each time, up to 10 s. Default: `'200ms'`. */
  readonly backoff?: Duration;
  /** After the last attempt. Default: `'stop'`, so that an outage loses nothing. */
  readonly onFailure?: 'stop' | 'badRecord';
}

export interface ProcessOptions<S, Key, State extends RowShape, Output extends RowShape>
  extends
    IdOptions,
    ProcessCallbacks<Plain<S>, ProcessContext<Plain<Key>, Plain<State>, PlainInput<Output>>> {
  readonly state: Type<State>;
  readonly output: Type<Output>;
}

export function mapRows(
  { plan, node }: Place,
  method: 'map' | 'flatMap',
  output: unknown,
  callback: unknown,
  options: MapOptions = {},
): Place {
  checkOptionNames(options, ['deterministic'], `${method}()`);
  const mapping = { input: node.rowType, output: rowTypeOf(output, `${method}()'s first argument`) };
  checkCallback(callback, method);
  refuseAsync(callback, `${method}'s function`);
  const step = (method === 'map' ? mapStep : flatMapStep)(mapping, callback);
  return { plan, node: plan.host(node, step, options.deterministic === true) };
}

export function lookUpRows(
  { plan, node }: Place,
  type: unknown,
  fetch: unknown,
  options: LookupOptions,
): Place {
  const output = rowTypeOf(type, "lookup()'s first argument");
  checkCallback(fetch, 'lookup');
  checkOptionNames(options, ['concurrency', 'timeout', 'retries', 'backoff', 'onFailure'], 'lookup()');
  const { concurrency = 32, timeout = '5s', retries = 5, backoff = '200ms', onFailure = 'stop' } = options;
  if (!['stop', 'badRecord'].includes(onFailure))
    throw invalidJob(`lookup's onFailure is 'stop' or 'badRecord', not ${JSON.stringify(onFailure)}.`);
  const step = new Lookup({
    input: node.rowType,
    output,
    fetch,
    concurrency: checkCount(concurrency, 1, "lookup's concurrency"),
    timeoutMs: parseWait(timeout, "lookup's timeout"),
    retries: checkCount(retries, 0, "lookup's retries"),
    backoffMs: parseWait(backoff, "lookup's backoff"),
    onFailure,
  });
  return { plan, node: plan.host(node, step) };
}

export function processRows(
  { place: { plan, node }, keys }: Keyed,
  options: IdOptions & { state: unknown; output: unknown; onRow: unknown; onTimer?: unknown },
): Place {
  checkOptionNames(options, ['state', 'output', 'onRow', 'onTimer', 'id'], 'process()');
  const { state, output, onRow, onTimer, id } = options;
  if (!isFunction(onRow) || !(onTimer === undefined || isFunction(onTimer)))
    throw invalidJob(
      'process() takes the functions onRow(row, context) and, for timers, onTimer(time, context).',
    );
  refuseAsync(onRow, 'onRow');
  refuseAsync(onTimer, 'onTimer');
  const row = new RowReference(node.rowType);
  const definition = new KeyedProcess({
    input: node.rowType,
    keys: keys.map((name) => row.scalar(name, 'keyBy()')),
    state: rowTypeOf(state, "process()'s state"),
    output: rowTypeOf(output, "process()'s output"),
    onRow,
    onTimer,
  });
  return { plan, node: plan.operator([node], definition, id) };
}

export function rowTypeOf(type: unknown, what: string): RowType {
  if (type instanceof Type && type.definition.kind === 'row' && !type.definition.nullable)
    return type.definition;
  throw invalidJob(`${what} must be a row type, such as t.row({ id: t.int64 }).`);
}

/** Refuses an async callback. Every row would fail, and dead letters or skipping would hide that. */
function refuseAsync(callback: unknown, what: string): void {
  if (types.isAsyncFunction(callback)) throw invalidJob(`${what} must not be async. Use lookup() for that.`);
}

function isFunction(value: unknown): value is (...args: unknown[]) => unknown {
  return typeof value === 'function';
}

function parseWait(duration: Duration, what: string): number {
  const waitMs = parseDuration(duration, what);
  if (waitMs < 1 || waitMs > MAX_WAIT_MS)
    throw invalidJob(`${what} must be from 1ms to 1d, not ${duration}.`);
  return waitMs;
}
