import type { Value } from '../../../src/data/types.js';
import { identify, modelAggregate, OVERFLOW, type ModelAggregate } from './aggregate-model.js';

// What a grouped job should give, worked out a row at a time. It shares no logic with the engine.

export interface ModelRecord {
  readonly timeMs: number;
  readonly arrivedMs: number;
  readonly isKept: boolean;
  readonly isMarked: boolean;
  readonly keys: readonly Value[];
  readonly values: readonly Value[];
}

export type ModelWindow =
  | {
      readonly kind: 'hop' | 'cumulate';
      readonly sizeMs: number;
      readonly slideMs: number;
      readonly offsetMs: number;
    }
  | { readonly kind: 'session'; readonly gapMs: number }
  | { readonly kind: 'running'; readonly ttlMs: number; readonly hasTime: boolean };

export interface ModelJob {
  readonly window: ModelWindow;
  readonly outOfOrderMs: number;
  /** Whether rows are first copied into their windows, as by SQL's window functions. Copies share one time. */
  readonly isExpanded: boolean;
  readonly aggregates: readonly ModelAggregate[];
}

interface Group<R> {
  readonly keys: Value[];
  readonly bounds: number[];
  readonly records: R[];
}

function windowsOf(window: Extract<ModelWindow, { sizeMs: number }>, timeMs: number): number[][] {
  const { kind, sizeMs, slideMs, offsetMs } = window;
  const periodMs = kind === 'hop' ? slideMs : sizeMs;
  const latest = Math.floor((timeMs - offsetMs) / periodMs) * periodMs + offsetMs + 0;
  const windows = [];
  if (kind === 'hop')
    for (let start = latest; start + sizeMs > timeMs; start -= slideMs) windows.push([start, start + sizeMs]);
  else for (let end = latest + sizeMs; end > timeMs; end -= slideMs) windows.push([latest, end]);
  return windows;
}

function sessionsOf<R extends ModelRecord>({ keys, records }: Group<R>, gapMs: number): Group<R>[] {
  const sessions: Group<R>[] = [];
  for (const record of records) {
    if (!(record.timeMs <= (sessions.at(-1)?.bounds[1] ?? NaN)))
      sessions.push({ keys, bounds: [record.timeMs], records: [] });
    sessions.at(-1)!.bounds[1] = record.timeMs + gapMs;
    sessions.at(-1)!.records.push(record);
  }
  return sessions;
}

function lastLifeOf<R extends ModelRecord>(group: Group<R>, ttlMs: number): Group<R> {
  const times = group.records.map(({ arrivedMs }) => arrivedMs).sort((a, b) => a - b);
  const bornMs = times.findLast((timeMs, index) => index === 0 || timeMs - times[index - 1] >= ttlMs)!;
  return { ...group, records: group.records.filter(({ arrivedMs }) => arrivedMs >= bornMs) };
}

export function modelWindows<R extends ModelRecord>(job: ModelJob, partitions: readonly (readonly R[])[]) {
  const { window } = job;
  const byName = new Map<string, Group<R>>();
  const late: R[] = [];
  let partlyLate = 0;
  for (const records of partitions) {
    let watermarkMs = -Infinity;
    for (const record of records) {
      watermarkMs = Math.max(watermarkMs, record.timeMs - job.outOfOrderMs);
      if (!record.isKept) continue;
      const all = 'sizeMs' in window ? windowsOf(window, record.timeMs) : [[]];
      const open = all.filter(([, end]) =>
        'sizeMs' in window ? end > watermarkMs : window.kind === 'running' || record.timeMs >= watermarkMs,
      );
      if (open.length < all.length) {
        if (open.length === 0) late.push(record);
        else partlyLate++;
      }
      const keys = record.keys.map((key) => (key === 0 ? 0 : key));
      for (const bounds of open) {
        const name = identify([...keys, ...bounds]);
        if (!byName.has(name)) byName.set(name, { keys, bounds, records: [] });
        byName.get(name)!.records.push(record);
      }
    }
  }
  const isByTime = window.kind === 'running' ? window.hasTime : window.kind === 'session' || !job.isExpanded;
  if (isByTime) for (const { records } of byName.values()) records.sort((a, b) => a.timeMs - b.timeMs);
  const groups = [...byName.values()].flatMap((group) => {
    if (window.kind === 'session') return sessionsOf(group, window.gapMs);
    return [window.kind === 'running' ? lastLifeOf(group, window.ttlMs) : group];
  });
  const forgotten = groups.filter(
    (group) =>
      window.kind === 'running' && group.records.length < byName.get(identify(group.keys))!.records.length,
  ).length;
  const results = groups.map(({ keys, bounds, records }) => [
    ...keys,
    ...bounds,
    BigInt(records.length),
    ...job.aggregates.map((aggregate) => modelAggregate(aggregate, records)),
  ]);
  const rows = results.filter((row): row is Value[] => !row.includes(OVERFLOW));
  return { rows, late, partlyLate, forgotten, overflows: results.length - rows.length };
}
