import type { RowType } from '../data/types.js';
import { keyCodecOf } from '../formats/format.js';
import { json } from '../formats/json/json.js';
import type { SourceSpec } from '../topology/endpoint-specs.js';
import type { SourceStage } from '../topology/plan.js';
import { rowTypeOfFields } from '../topology/planner/source-row.js';
import { encodeRow } from './row-coding.js';

/** A test has no registry, so a table of Debezium's takes JSON whatever its format. */
export function readChangesAsJson(stage: SourceStage): void {
  const { spec } = stage;
  const { codec, key } = spec;
  if (!codec.changes) return;
  const asJson = codec.changes.asJson();
  const ownKey = key?.codec === codec.changes.keyCodec ? { ...key, codec: keyCodecOf(asJson) } : key;
  Object.assign(stage, { spec: { ...spec, codec: asJson, key: ownKey } });
}

/** Debezium's record of a row's insert, or of the delete of its key or, with no key, of itself. Text and bytes pass as they are. */
export function encodeChange(
  { key }: SourceSpec,
  rowType: RowType,
  { op, timeMs }: { readonly op: 'c' | 'd'; readonly timeMs: number },
  row: unknown,
  name: string,
): Uint8Array {
  if (typeof row === 'string' || row instanceof Uint8Array) return Buffer.from(row);
  const sent = op === 'd' && key ? rowTypeOfFields(rowType, key.fields) : rowType;
  const text = Buffer.from(encodeRow({ codec: json().codec, rowType: sent }, row, name)).toString();
  // This schema has every value read as it is written, whatever units the job declares.
  const fields = sent.fields.map((field) => ({ field: field.name, type: 'string' }));
  const schema = JSON.stringify({ fields: [{ field: 'after', fields }] });
  const time = timeMs < 0 ? 'null' : timeMs;
  const payload = `{"op":"${op}","${op === 'd' ? 'before' : 'after'}":${text},"source":{"ts_ms":${time}},"ts_ms":${time}}`;
  return Buffer.from(`{"schema":${schema},"payload":${payload}}`);
}

export function encodeTruncate(timeMs: number): Uint8Array {
  return Buffer.from(JSON.stringify({ op: 't', source: { ts_ms: timeMs < 0 ? null : timeMs } }));
}
