import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Course } from './course.js';
import type { Setting } from './setting.js';

export interface Task extends Pick<Course, 'contest' | 'inputs'> {
  readonly output: string;
}

/** Both engines run this very text. The job is named after its output, so each run starts afresh. */
export function writeScript({ brokers, folder }: Setting, { contest, inputs, output }: Task): string {
  const optionsFor = (topic: string, own: Record<string, string>): string =>
    Object.entries({ connector: 'kafka', topic, 'properties.bootstrap.servers': brokers, ...own })
      .map(([key, value]) => `'${key}' = '${value}'`)
      .join(', ');
  const sink = optionsFor(output, {
    format: 'json',
    'json.encode.decimal-as-plain-number': 'true',
    'sink.delivery-guarantee': 'exactly-once',
    'sink.transactional-id-prefix': output,
    'properties.transaction.timeout.ms': '600000',
    'properties.batch.size': '262144',
    'properties.linger.ms': '10',
    'properties.send.buffer.bytes': '-1',
  });
  const source = (topic: string): string =>
    optionsFor(topic, {
      format: contest.format,
      'scan.startup.mode': 'earliest-offset',
      'properties.isolation.level': 'read_committed',
      'properties.max.poll.records': '10000',
      'properties.max.partition.fetch.bytes': String(4 << 20),
      'properties.receive.buffer.bytes': '-1',
    });
  const path = join(folder, `${output}.sql`);
  writeFileSync(
    path,
    contest.script.replaceAll(/\$\{(\w+)\}/g, (_, table: string) =>
      table === 'results' ? sink : source(inputs[table]),
    ),
  );
  return path;
}
