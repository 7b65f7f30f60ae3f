import { basename, dirname, extname, resolve } from 'node:path';
import { DEFAULT_MAX_PARTIAL_MATCHES } from '../operators/pattern/spec.js';
import { timeZone } from '../scalars/time-zone.js';
import { kafka } from '../topology/kafka-endpoint.js';
import type { EventTime } from '../topology/endpoint-specs.js';
import type { BadRecordPolicy } from '../topology/logical-plan.js';
import { Options } from './options.js';
import { fail, located } from './sql-error.js';
import type { Name, Option } from './syntax/ast.js';
import type { Zone } from './values/conversions.js';

/** What a script's place and its SET statements decide. */
export interface Settings {
  readonly name: string;
  readonly mayShareName: boolean;
  /** What relative paths are relative to. */
  readonly folder: string;
  readonly ttlMs: number;
  readonly maxPartialMatches: number;
  readonly zone: Zone;
  readonly eventTime: Pick<EventTime, 'idleAfterMs' | 'maxAheadMs' | 'followClock'>;
  readonly badRecords: BadRecordPolicy;
}

/** Settings of Flink's cluster, checkpoints, optimizer and client. */
const HARMLESS = [
  /^(parallelism|taskmanager|jobmanager|restart-strategy|state|sql-client|rest|metrics|table\.optimizer)\b/,
  /^execution\.(checkpointing\.|buffer-timeout)/,
  /^pipeline\.(max-parallelism|object-reuse|operator-chaining|auto-watermark-interval)/,
  /^table\.(dml-sync|dynamic-table-options\.|exec\.(mini-batch\.|resource\.|sink\.upsert-materialize))/,
];

const DEFAULT_IDLE_AFTER_MS = 10_000;
const DEFAULT_MAX_AHEAD_MS = 3_600_000;
const MAX_NAME_LENGTH = 100;

export function settingsOf(given: readonly Option[], scriptPath: string): Settings {
  const options = new Options(given);
  const folder = dirname(resolve(scriptPath));
  options.choice('execution.runtime-mode', ['streaming']);
  const chosenName = options.get('pipeline.name')?.text;
  const settings = {
    name: jobName(chosenName ?? basename(scriptPath, extname(scriptPath))),
    // Set if another job could get the same name: `jobName` drops letters that are not ASCII, and cuts long names.
    mayShareName:
      chosenName === undefined || /[^ -~]/.test(chosenName) || chosenName.length > MAX_NAME_LENGTH,
    folder,
    ttlMs: options.timeoutMs('table.exec.state.ttl') ?? Infinity,
    maxPartialMatches: limitOf(options.get('gstream.max-partial-matches')) ?? DEFAULT_MAX_PARTIAL_MATCHES,
    zone: zoneOf(options.get('table.local-time-zone')),
    eventTime: {
      idleAfterMs: options.timeoutMs('table.exec.source.idle-timeout') ?? DEFAULT_IDLE_AFTER_MS,
      maxAheadMs: options.durationMs('gstream.max-ahead') ?? DEFAULT_MAX_AHEAD_MS,
      followClock: options.isOn('gstream.follow-clock'),
    },
    badRecords: badRecordsOf(options, folder),
  };
  options.refuseOthers(HARMLESS, 'The setting');
  return settings;
}

/** Flink allows any text, and ours becomes part of topic names. */
function jobName(text: string): string {
  return (
    text
      .replaceAll(/[^\w-]+/g, '-')
      .replace(/^[_-]+/, '')
      .slice(0, MAX_NAME_LENGTH) || 'job'
  );
}

function limitOf(value: Name | undefined): number | undefined {
  if (!value) return undefined;
  return /^\s*[1-9]\d{0,8}\s*$/.test(value.text)
    ? Number(value.text)
    : fail(value, "This limit must be a whole number, 1 or more, such as '50000'.");
}

function zoneOf(name: Name | undefined): Zone {
  if (!name || /^(UTC|GMT|Etc\/UTC|default)$/.test(name.text)) return undefined;
  located(name, () => timeZone(name.text));
  return name.text;
}

function badRecordsOf(options: Options, folder: string): BadRecordPolicy {
  const [topic, path] = ['topic', 'path'].map((key) => options.get(`gstream.dead-letters.${key}`));
  const skips = options.isOn('gstream.skip-bad-records');
  const destination = path ?? topic;
  if (destination && (skips || (topic && path))) {
    fail(
      destination,
      'Choose one way to treat bad records: a dead-letter topic, a dead-letter path, or skipping.',
    );
  }
  if (!destination) return { kind: skips ? 'skip' : 'stop' };
  const location = topic
    ? located(topic, () => kafka(topic.text).location)
    : ({ kind: 'file', path: resolve(folder, destination.text) } as const);
  const isCleared = options.isOn('gstream.dead-letters.cleared-for-sensitive');
  return { kind: 'deadLetter', location: isCleared ? { ...location, isCleared } : location };
}
