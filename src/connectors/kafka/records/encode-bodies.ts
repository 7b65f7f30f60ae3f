import { TOMBSTONE } from '../../../data/records.js';
import type { Header, Message } from '../../../ports/log.js';
import { varintBytes, writeVarint } from './write-varint.js';

type Bytes = Uint8Array | null | undefined;

const NO_FIELDS: readonly Bytes[] = [];

/** Everything of each record from its key length on (see layout.ts). */
export class Bodies {
  readonly lengths: Int32Array;
  private readonly headerFields: (readonly Bytes[])[];

  constructor(private readonly messages: readonly Message[]) {
    this.headerFields = messages.map(({ headers }) => (headers ? fieldsOf(headers) : NO_FIELDS));
    this.lengths = new Int32Array(messages.length);
    messages.forEach(({ key, value }, index) => {
      const fields = this.headerFields[index];
      let length = fieldBytes(key) + fieldBytes(value) + varintBytes(fields.length / 2);
      for (const field of fields) length += fieldBytes(field);
      this.lengths[index] = length;
    });
  }

  /** Returns the position after it. */
  write(buffer: Buffer, start: number, index: number): number {
    const { key, value } = this.messages[index];
    const fields = this.headerFields[index];
    let position = writeField(buffer, writeField(buffer, start, key), value);
    position = writeVarint(buffer, position, fields.length / 2);
    for (const field of fields) position = writeField(buffer, position, field);
    return position;
  }
}

/** Names and values by turns. */
function fieldsOf(headers: NonNullable<Message['headers']>): Bytes[] {
  return Array.isArray(headers)
    ? headers.flatMap(({ name, value }: Header) => [Buffer.from(name), value])
    : Object.entries(headers as Record<string, string>).flatMap((pair) =>
        pair.map((text) => Buffer.from(text)),
      );
}

function fieldBytes(field: Bytes): number {
  return field ? varintBytes(field.length) + field.length : 1;
}

function writeField(buffer: Buffer, position: number, field: Bytes): number {
  if (!field) return writeVarint(buffer, position, TOMBSTONE);
  const start = writeVarint(buffer, position, field.length);
  buffer.set(field, start);
  return start + field.length;
}
