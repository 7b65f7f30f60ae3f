import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Course } from './course.js';
import type { Setting } from './setting.js';

export interface Task extends Pick<Course, 'contest' | 'inputs'> {
  readonly output: string;
  /** Records from before this time are passed over. */
  readonly fromMs?: number;
  /** Where Flink commits its offsets at each checkpoint. */
  readonly group?: string;
}

type Options = Record<string, string | number>;

/** A partition that waits at the gate must not count as idle. */
const SETTINGS = "SET 'table.exec.source.idle-timeout' = '0 ms';\n";

function connectionOf({ brokers, tlsBrokers, certificate }: Setting, usesTls: boolean): Options {
  if (!usesTls) return { 'properties.bootstrap.servers': brokers };
  return {
    'properties.bootstrap.servers': tlsBrokers,
    'properties.security.protocol': 'SSL',
    'properties.ssl.truststore.type': 'PEM',
    'properties.ssl.truststore.location': certificate,
  };
}

/** Both engines run this very text. The job is named after its output, so each run starts afresh. */
export function writeScript(setting: Setting, { contest, inputs, output, fromMs, group }: Task): string {
  const formatOf = (prefix: string): Options => ({
    [`${prefix}format`]: contest.format,
    ...(contest.format !== 'json' && { [`${prefix}${contest.format}.url`]: setting.registry }),
  });
  const sink: Options = {
    connector: contest.output === 'upserts' ? 'upsert-kafka' : 'kafka',
    topic: output,
    ...formatOf('value.'),
    ...(contest.output !== 'plain' && formatOf('key.')),
    'sink.delivery-guarantee': 'exactly-once',
    'sink.transactional-id-prefix': output,
    'properties.transaction.timeout.ms': 600_000,
    'properties.batch.size': 256 << 10,
    'properties.linger.ms': 10,
    'properties.send.buffer.bytes': -1,
  };
  const source = (topic: string): Options => ({
    connector: 'kafka',
    topic,
    ...(contest.inputFormat ? { format: contest.inputFormat } : formatOf('')),
    ...(fromMs === undefined
      ? { 'scan.startup.mode': 'earliest-offset' }
      : { 'scan.startup.mode': 'timestamp', 'scan.startup.timestamp-millis': fromMs }),
    ...(group !== undefined && { 'properties.group.id': group }),
    'properties.isolation.level': 'read_committed',
    'properties.max.poll.records': 10_000,
    'properties.max.partition.fetch.bytes': 4 << 20,
    'properties.receive.buffer.bytes': -1,
  });
  const optionsOf = (table: string): string =>
    Object.entries({
      ...(table === 'results' ? sink : source(inputs[table])),
      ...connectionOf(setting, contest.usesTls),
    })
      .map(([key, value]) => `'${key}' = '${value}'`)
      .join(', ');
  const query = readFileSync(new URL(`queries/${contest.query}.sql`, import.meta.url), 'utf8');
  const path = join(setting.folder, `${output}.sql`);
  writeFileSync(path, SETTINGS + query.replaceAll(/\$\{(\w+)\}/g, (_, table: string) => optionsOf(table)));
  return path;
}
