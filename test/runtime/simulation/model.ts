// What a job must emit, worked out a row at a time. Nothing here comes from the engine.

export interface Event {
  readonly id: number;
  readonly key: string;
  readonly value: number;
  readonly ts: number;
}

/** A string is a record that does not decode. */
export type Input = Event | string;

export interface Windows {
  readonly sizeMs: number;
  readonly slideMs: number;
}

/** A row, and its partition's watermark when it came. */
export interface Timed extends Event {
  readonly watermarkMs: number;
}

export interface Total {
  readonly key: string;
  readonly window_start: number;
  readonly window_end: number;
  readonly rows: number;
  readonly total: number;
  readonly top: number;
}

export function withWatermarks(partition: readonly Input[], outOfOrderMs: number): Timed[] {
  let greatestMs = -Infinity;
  return partition.flatMap((event) => {
    if (typeof event === 'string') return [];
    const watermarkMs = greatestMs - outOfOrderMs;
    greatestMs = Math.max(greatestMs, event.ts);
    return [{ ...event, watermarkMs }];
  });
}

/** The ends of the row's windows that end after its watermark. */
export function openEnds({ ts, watermarkMs }: Timed, { sizeMs, slideMs }: Windows): number[] {
  const ends: number[] = [];
  for (let start = Math.floor(ts / slideMs) * slideMs; start + sizeMs > ts; start -= slideMs) {
    if (start + sizeMs > watermarkMs) ends.push(start + sizeMs);
  }
  return ends;
}

/** The totals of the windows that `closedMs` has closed. */
export function totals(rows: readonly Timed[], windows: Windows, closedMs: number): Total[] {
  const found = new Map<string, Total>();
  for (const row of rows) {
    for (const end of openEnds(row, windows).filter((endMs) => endMs <= closedMs)) {
      const before = found.get(`${row.key} ${end}`) ?? { rows: 0, total: 0, top: -Infinity };
      found.set(`${row.key} ${end}`, {
        key: row.key,
        window_start: end - windows.sizeMs,
        window_end: end,
        rows: before.rows + 1,
        total: before.total + row.value,
        top: Math.max(before.top, row.value),
      });
    }
  }
  return [...found.values()];
}
