// Records as Debezium writes them, by its documentation.
import { decimalBytes } from '../support/values.js';
import { recordOf } from './avro-schemas.js';

export const base64 = (value: bigint) => decimalBytes(value).toString('base64');

export function envelope(op: string, before: object | null, after: object | null, timeMs = 1000) {
  const source = { version: '3.0.0.Final', ts_ms: timeMs, db: 'bank', schema: 'public', table: 'cards' };
  return { before, after, source, transaction: null, op, ts_ms: timeMs + 7 };
}

export const change = (...args: Parameters<typeof envelope>) => JSON.stringify(envelope(...args));

export function struct(fields: Record<string, object>) {
  return { type: 'struct', fields: Object.entries(fields).map(([field, type]) => ({ ...type, field })) };
}

export function decimalSchema(scale: number) {
  return { type: 'bytes', name: 'org.apache.kafka.connect.data.Decimal', parameters: { scale: `${scale}` } };
}

export const timeSchema = (name: string, type = 'int64') => ({ type, name: `io.debezium.time.${name}` });

/** With `schemas.enable=true`. */
export function wrapped(columns: Record<string, object>, payload: object | null) {
  const schema = struct({ before: struct(columns), after: struct(columns), op: { type: 'string' } });
  return JSON.stringify({ schema, payload });
}

export function avroRecord(name: string, fields: Record<string, unknown>) {
  return recordOf(fields, name);
}

export function avroEnvelope(columns: Record<string, unknown>) {
  return {
    namespace: 'bank.public.cards',
    ...avroRecord('Envelope', {
      before: ['null', avroRecord('Value', columns)],
      after: ['null', 'Value'],
      source: avroRecord('Source', { ts_ms: 'long', db: 'string', schema: 'string', table: 'string' }),
      op: 'string',
      ts_ms: ['null', 'long'],
    }),
  };
}
