import { WEIGHT } from '../../../operators/core/weights.js';
import type { Message } from '../../../ports/log.js';
import type { Sink } from '../../../topology/plan.js';

type Counting = Pick<Sink, 'isCounted'>;

/** The table that results from all of an updating sink's records. Rows are in the order in which they first came. */
export class FinalTable {
  /** The rows by key or, for a sink that counts copies of rows, by value. */
  private readonly rows = new Map<string, { readonly value: Uint8Array; readonly count: number }>();

  constructor(private readonly sink: Counting = {}) {}

  /** Values are copied, since each would keep its whole batch alive. */
  update(messages: readonly Message[]): void {
    const { isCounted } = this.sink;
    for (const message of messages) {
      const value = Buffer.from(message.value ?? []);
      const id = (isCounted ? value : Buffer.from(message.key ?? [])).toString('latin1');
      const count = copiesIn(message, this.sink) + (isCounted ? (this.rows.get(id)?.count ?? 0) : 0);
      if (isCounted && count === 0) this.rows.delete(id);
      else this.rows.set(id, { value, count });
    }
  }

  get values(): Uint8Array[] {
    return [...this.rows.values()].flatMap(({ value, count }) => repeated(value, count));
  }
}

/** The rows that some records add, without their deletes and retractions. */
export function addedValues(messages: readonly Message[], sink: Counting): Uint8Array[] {
  return messages.flatMap((message) => repeated(message.value as Uint8Array, copiesIn(message, sink)));
}

/** Negative for a retraction. */
export function copiesIn({ key, value }: Message, { isCounted }: Counting): number {
  if (!isCounted) return value ? 1 : 0;
  return (JSON.parse(Buffer.from(key as Uint8Array).toString()) as Record<string, number>)[WEIGHT];
}

function repeated(value: Uint8Array, count: number): Uint8Array[] {
  return Array<Uint8Array>(Math.max(count, 0)).fill(value);
}
