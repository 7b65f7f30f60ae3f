import { MAX_TIMESTAMP_MS } from '../../data/types.js';
import { grouped, type Findings, type SeenRecord } from './findings.js';
import { sqlOf, typeScriptOf } from './job-text.js';
import { recognizeOther, type Encoding, type Recognized } from './recognize.js';
import type { Sample } from './sample.js';

const NAMES: Record<Encoding, string> = {
  json: 'JSON',
  'json-confluent': "JSON in a Schema Registry's framing",
  'avro-confluent': "Avro in a Schema Registry's framing",
  'debezium-json': "Debezium's changes in JSON",
  'debezium-avro-confluent': "Debezium's changes in Avro",
  text: 'text',
  binary: 'binary',
  protobuf: 'Protobuf',
  'protobuf-confluent': "Protobuf in a Schema Registry's framing",
  'protobuf-like': 'binary that looks like Protobuf',
  framed: "in a Schema Registry's framing",
  'unknown-id': 'framed, with a schema that the registry lacks',
};
const SHOWN_CHARACTERS = 1000;
const SHOWN_IDS = 10;

/** What the topic holds, its last `count` records, and a job that reads it. */
export function reportOf(
  { topic, partitions }: Sample,
  { records, proposal }: Findings,
  count: number,
): string {
  const summary = [
    `Topic ${topic}: ${partitions} partition${partitions === 1 ? '' : 's'}, ${records.length} of the last records sampled`,
    `Keys:   ${describeAll(
      records.map(({ seenKey }) => seenKey),
      'none',
    )}`,
    `Values: ${describeAll(
      records.map(({ seenValue }) => seenValue),
      'tombstones',
    )}`,
  ];
  const jobs =
    typeof proposal === 'string'
      ? [proposal]
      : [`// In TypeScript\n${typeScriptOf(proposal)}`, `-- In SQL\n${sqlOf(proposal)}`];
  const shown = records.length > 0 ? [summary.join('\n'), ...records.slice(-count).map(describeRecord)] : [];
  return printable([...shown, ...jobs].join('\n\n'), /[^\P{C}\n]/gu);
}

function describeAll(all: readonly (Recognized | undefined)[], nameOfNull: string): string {
  const parts = grouped(all).map(([encoding, group]) => {
    const ids = [...new Set(group.flatMap(({ schemaId }) => schemaId ?? []))].sort((a, b) =>
      String(a).localeCompare(String(b), 'en', { numeric: true }),
    );
    const listed = ids.slice(0, SHOWN_IDS).join(', ') + (ids.length > SHOWN_IDS ? ', …' : '');
    const envelope = group.some(({ hasEnvelope }) => hasEnvelope) ? ", in Kafka Connect's envelope" : '';
    const schemas = ids.length === 0 ? '' : `, schema id${ids.length > 1 ? 's' : ''} ${listed}`;
    return `${NAMES[encoding]}${envelope}${schemas} (${group.length})`;
  });
  const nulls = all.filter((one) => one === undefined).length;
  return [...parts, ...(nulls > 0 ? [`${nameOfNull} (${nulls})`] : [])].join('; ');
}

function describeRecord({ partition, offset, timestampMs, seenKey, seenValue, headers }: SeenRecord): string {
  const time =
    timestampMs >= 0 && timestampMs <= MAX_TIMESTAMP_MS ? `, ${new Date(timestampMs).toISOString()}` : '';
  const line = (label: string, text: string): string => {
    const cut = text.length > SHOWN_CHARACTERS ? `${text.slice(0, SHOWN_CHARACTERS)}…` : text;
    return `  ${label.padEnd(7)}${printable(cut, /\p{C}/gu)}`;
  };
  return [
    `Partition ${partition}, offset ${offset}${time}`,
    ...(seenKey ? [line('key', seenKey.text)] : []),
    ...headers.map(({ name, value }) =>
      line('header', `${name}: ${value ? recognizeOther(Buffer.from(value)).text : '(null)'}`),
    ),
    line('value', seenValue?.text ?? '(tombstone)'),
  ].join('\n');
}

/** Escapes control characters, so that a record cannot send commands to the terminal. */
function printable(text: string, hidden: RegExp): string {
  return text.replace(hidden, (found) =>
    found === '\n' ? '\\n' : `\\u{${found.codePointAt(0)?.toString(16)}}`,
  );
}
