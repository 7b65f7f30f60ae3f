import type { Activity, Counter } from '../../ports/metrics.js';

export type Measure =
  | Counter
  | `ms ${Activity}`
  /** Rows given to the node with this id. */
  | `to ${string}`
  | `spilled ${'host' | 'disk'}`
  | 'shuffledRows'
  | 'shuffledOffsets'
  | 'commitMs'
  | 'checkpointMs'
  | 'commitFailures'
  | 'laneRestarts';

export type Amounts = Partial<Record<Measure, number>>;

/** Amounts by stage. */
export type Tally = Record<string, Amounts>;

export const NO_STAGE = '';

export function addAmount(amounts: Amounts, measure: Measure, amount: number): void {
  amounts[measure] = (amounts[measure] ?? 0) + amount;
}

function entriesOf(tally: Tally): { stage: string; measure: Measure; amount: number }[] {
  return Object.entries(tally).flatMap(([stage, amounts]) =>
    Object.entries(amounts).map(([measure, amount = 0]) => ({ stage, measure: measure as Measure, amount })),
  );
}

export function sumTallies(tallies: readonly Tally[], factor = 1): Tally {
  const sums = new Map<string, Amounts>();
  for (const { stage, measure, amount } of tallies.flatMap(entriesOf)) {
    const amounts = sums.get(stage) ?? {};
    sums.set(stage, amounts);
    addAmount(amounts, measure, amount * factor);
  }
  return Object.fromEntries(sums);
}

export function amountOf(tally: Tally, stage: string, measure: Measure): number {
  return tally[stage]?.[measure] ?? 0;
}

export function totalOf(tally: Tally, measure: Measure): number {
  return sumOf(Object.values(tally), (amounts) => amounts[measure] ?? 0);
}

export function timesOf(tally: Tally): { stage: string; activity: Activity; ms: number }[] {
  return entriesOf(tally)
    .filter(({ measure }) => measure.startsWith('ms '))
    .map(({ stage, measure, amount }) => ({ stage, activity: measure.slice(3) as Activity, ms: amount }));
}

export function sumOf<T>(items: readonly T[], amount: (item: T) => number): number {
  return items.reduce((sum, item) => sum + amount(item), 0);
}
