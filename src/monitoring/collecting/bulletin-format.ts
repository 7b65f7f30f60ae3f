import type { Archive } from './archive.js';
import type { Bulletin } from './reports.js';

// A value of the status topic is JSON: { version, …Bulletin } or { version, archive }. The job topic has the second too.
// Fields that release 0.1.0 lacks are optional, and it passes over those that it does not know.
const VERSION = 1;

type Check = (value: unknown) => boolean;

const isObject = (value: unknown): value is Record<string, unknown> =>
  typeof value === 'object' && value !== null;
const text: Check = (value) => typeof value === 'string';
const number: Check = (value) => typeof value === 'number';
const optional =
  (check: Check): Check =>
  (value) =>
    value === undefined || value === null || check(value);
const listOf =
  (check: Check): Check =>
  (value) =>
    Array.isArray(value) && value.every(check);
const mapOf =
  (check: Check): Check =>
  (value) =>
    isObject(value) && Object.values(value).every(check);
const fields =
  (checks: Record<string, Check>): Check =>
  (value) =>
    isObject(value) && Object.entries(checks).every(([name, check]) => check(value[name]));

const tally = mapOf(mapOf(number));
const task = fields({
  topic: text,
  partition: number,
  stateBytes: optional(number),
  watermarkMs: optional(number),
  rate: optional(number),
  backpressure: optional(number),
  parts: optional(listOf(fields({ index: number, step: optional(number), waitsFor: listOf(number) }))),
});
const lane = fields({
  state: text,
  trouble: optional(text),
  rates: tally,
  generation: number,
  tasks: listOf(task),
  stateBytes: fields({ device: number, host: number, disk: number }),
  gpuBytes: number,
});
const rejection = fields({
  ...{ kind: text, stage: text, reason: text, origin: text, count: number, atMs: number },
  cause: optional(text),
  samples: optional(listOf(fields({ reason: text, origin: text }))),
  lateness: optional(fields({ byMs: number, boundMs: number })),
});
const event = fields({ atMs: number, kind: text, pod: text, text });
const failure = fields({ atMs: number, pod: text, code: text, message: text });
const commit = fields({
  ...{ atMs: number, pod: text, lane: number, durationMs: number },
  ...{ checkpointBytes: number, outputBytes: number, failure: optional(text) },
});
const pod = fields({
  ...{ id: text, name: text, plan: optional(text), backend: text, adapter: text },
  ...{ startedAtMs: number, gpuBudgetBytes: number, commitIntervalMs: number },
  lanes: listOf(lane),
  totals: tally,
  shuffleMix: tally,
  rejections: listOf(rejection),
  events: listOf(event),
  errors: optional(listOf(event)),
  commits: optional(listOf(commit)),
  failure: optional(failure),
});
const isBulletin = fields({
  version: (value) => value === VERSION,
  pod,
  sample: (value) => fields({ atMs: number })(value) && mapOf(optional(number))(value),
  waitedMs: mapOf(number),
});

const counts = fields({ fromMs: number, toMs: number, totals: tally, rejections: listOf(rejection) });
const isArchive = fields({
  version: (value) => value === VERSION,
  archive: fields({
    earlier: optional(counts),
    pods: mapOf(counts),
    failures: listOf(failure),
    savepoints: listOf(
      fields({
        atMs: number,
        path: text,
        durationMs: number,
        bytes: optional(number),
        failure: optional(text),
      }),
    ),
  }),
});

export function printBulletin(bulletin: Bulletin): Uint8Array {
  return print(bulletin);
}

export function printArchive(archive: Archive): Uint8Array {
  return print({ archive });
}

/** Undefined for what another release, or another program, has written: its pod then goes unseen. */
export function parseBulletin(bytes: Uint8Array | null): Bulletin | undefined {
  return parse(bytes, isBulletin) as Bulletin | undefined;
}

export function parseArchive(bytes: Uint8Array | null): Archive | undefined {
  return (parse(bytes, isArchive) as { archive: Archive } | undefined)?.archive;
}

function print(content: object): Uint8Array {
  const rounded = (_: string, value: unknown): unknown =>
    typeof value === 'number' && !Number.isInteger(value) ? Number(value.toFixed(3)) : value;
  return Buffer.from(JSON.stringify({ version: VERSION, ...content }, rounded));
}

function parse(bytes: Uint8Array | null, check: Check): unknown {
  try {
    const value: unknown = JSON.parse(Buffer.from(bytes ?? []).toString());
    return check(value) ? value : undefined;
  } catch {
    return undefined;
  }
}
