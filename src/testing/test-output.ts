import { isDeepStrictEqual } from 'node:util';
import type { RowType } from '../data/types.js';
import type { Header, Message } from '../ports/log.js';
import { toMessages } from '../ports/records.js';
import { FinalTable } from '../runtime/dataflow/sink/final-table.js';
import type { Output } from '../runtime/dataflow/outbox.js';
import type { Sink } from '../topology/plan.js';
import { decodeRows, invalidCall } from './row-coding.js';
import { changesIn, type TestChange } from './written-changes.js';

export interface TestRecord {
  readonly key?: Uint8Array;
  /** Null for a tombstone. */
  readonly value: Uint8Array | null;
  /** These two are there if the sink sets them. */
  readonly headers?: readonly { readonly name: string; readonly value: Uint8Array | null }[];
  readonly timestamp?: Date;
}

/** All that has been written to one of a job's sinks so far. */
export interface TestOutput<Row> {
  /** In the order written, without tombstones and retractions. */
  rows(): Promise<Row[]>;
  /** In the order written. A row that replaces another comes after that one's retraction. */
  changes(): Promise<TestChange<Row>[]>;
  /** Of a sink with a key, or of an updating result: the rows that it has now. */
  table(): Promise<Row[]>;
  records(): TestRecord[];
}

export interface DeadLetter {
  readonly reason: string;
  /** A topic, partition and offset; a file and line; or an operator, key and time. */
  readonly origin: Readonly<Record<string, string>>;
  /** The record as it was read. A row that fails after a keyed step has none. */
  readonly value: Uint8Array | undefined;
}

/** @internal Copied, since an encoder may reuse its bytes. */
export function messagesOf({ records }: Output): Message[] {
  return toMessages(records).map(({ key, value, headers, timestampMs }) => ({
    ...(key && { key: Buffer.from(key) }),
    value: value && Buffer.from(value),
    ...(headers && { headers: isList(headers) ? headers.map(copyOf) : headers }),
    ...(timestampMs !== undefined && { timestampMs }),
  }));
}

function isList(headers: Message['headers']): headers is readonly Header[] {
  return Array.isArray(headers);
}

function copyOf({ name, value }: Header): Header {
  return { name, value: value && Buffer.from(value) };
}

function recordOf({ headers, timestampMs, ...record }: Message): TestRecord {
  return {
    ...record,
    ...(isList(headers) && { headers }),
    ...(timestampMs !== undefined && { timestamp: new Date(timestampMs) }),
  };
}

/** @internal `written` grows as the job runs. */
export function outputOf(written: readonly Message[], sink: Sink, rowType: RowType): TestOutput<unknown> {
  const { codec } = sink.value;
  const changes = (): Promise<TestChange<unknown>[]> => changesIn(written, sink, rowType);
  return {
    records: () => written.map(recordOf),
    changes,
    rows: async () => (await changes()).flatMap(({ op, row }) => (op === '+' ? [row] : [])),
    async table() {
      if (codec.changes) return remaining(await changes());
      if (!sink.key)
        throw invalidCall('This sink has no key, so its rows do not replace each other. Use rows().');
      const table = new FinalTable(sink);
      table.update(written);
      return decodeRows({ codec, rowType }, table.values);
    },
  };
}

function remaining(changes: readonly TestChange<unknown>[]): unknown[] {
  const rows: unknown[] = [];
  for (const { op, row } of changes) {
    if (op === '+') rows.push(row);
    else
      rows.splice(
        rows.findIndex((other) => isDeepStrictEqual(other, row)),
        1,
      );
  }
  return rows;
}

/** @internal Reads either form: a Kafka record with headers, or a line of JSON. */
export function deadLetterOf({ headers, value: bytes }: Message): DeadLetter {
  const facts = headers
    ? factsIn(headers)
    : Object.entries(JSON.parse(Buffer.from(bytes as Uint8Array).toString()) as object);
  const { reason, value, valueBase64, ...origin } = Object.fromEntries(
    facts.map(([name, fact]) => [name, String(fact)]),
  ) as Record<string, string>;
  if ('operator' in origin) return { reason, origin, value: undefined };
  if (headers) return { reason, origin, value: bytes as Uint8Array };
  return { reason, origin, value: valueBase64 ? Buffer.from(valueBase64, 'base64') : Buffer.from(value) };
}

/** The engine's headers come after the record's own, and so take precedence. */
function factsIn(headers: NonNullable<Message['headers']>): string[][] {
  const all = isList(headers)
    ? headers.map(({ name, value }) => [name, Buffer.from(value ?? []).toString()])
    : Object.entries(headers);
  return all
    .filter(([name]) => name.startsWith('gstream.'))
    .map(([name, fact]) => [name.replace('gstream.', ''), fact]);
}
