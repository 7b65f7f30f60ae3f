import type { JobStatus, PartitionStatus } from '../status.js';
import { formatBytes, formatCount, formatDuration, formatRanges, formatRate } from '../wording.js';
import { byId, el, empty, show, styled, table, titled } from './dom.js';
import { colourOfPod } from './pods.js';

/** A bar is full at the topic's greatest lag, or at this many offsets if that is less: a few are nothing. */
const LEAST_FULL_LAG = 200;
/** Up to this many cells have room for their lag as a number. */
const MAX_ROOMY_CELLS = 12;
const HEADINGS = [
  'Partition',
  'Pod',
  'Lane',
  'Runs on',
  '#Rate',
  '#Lag, in offsets',
  '#Watermark delay',
  '#State size',
  'Note',
];

export function showPartitions(status: JobStatus): void {
  const { partitions } = status;
  const topics = [...new Set(partitions.map(({ topic }) => topic))];
  const rows = topics.map((topic) =>
    topicRow(
      partitions.filter((task) => task.topic === topic),
      status,
    ),
  );
  show('partitions', ...(rows.length > 0 ? rows : [empty("Kafka has not given the job's partitions yet.")]));
  const details = byId<HTMLDetailsElement>('partition-details');
  details.hidden = rows.length === 0;
  if (!details.open) return;
  const cellsOf = (task: PartitionStatus): HTMLElement[] =>
    factsOf(task, status).map((fact, column) =>
      el(HEADINGS[column].startsWith('#') ? 'td.number' : 'td', fact ?? '–'),
    );
  show(
    'partition-table',
    table(
      HEADINGS,
      partitions.map((task) => el('tr', ...cellsOf(task))),
    ),
  );
}

function labelOf({ stage, topic }: PartitionStatus, { nodes }: JobStatus): { name: string; kind: string } {
  const operator = nodes.find(({ id, kind }) => id === stage && kind === 'operator');
  return operator ? { name: operator.name, kind: 'shuffle' } : { name: topic, kind: 'input' };
}

function topicRow(tasks: readonly PartitionStatus[], status: JobStatus): HTMLElement {
  const { name, kind } = labelOf(tasks[0], status);
  const fullLag = Math.max(LEAST_FULL_LAG, ...tasks.map(({ lagOffsets }) => lagOffsets ?? 0));
  const isRoomy = tasks.length <= MAX_ROOMY_CELLS;
  const cells = tasks.map((task) => {
    const { pod, topic, partition, lagOffsets } = task;
    const mark = task.aheadMs === null ? task.note : 'ahead';
    const holds = topic === status.watermark?.topic && partition === status.watermark.partition;
    const facts = factsOf(task, status).flatMap((fact, column) =>
      fact === null ? [] : [`${HEADINGS[column].replace('#', '')}: ${fact}`],
    );
    const cell = el(
      `.cell${pod === null ? '.unowned' : ''}${holds ? '.holder' : ''}${mark ? `.${mark}` : ''}`,
      String(partition),
      isRoomy && el('small', mark ?? stepOf(task) ?? formatCount(lagOffsets ?? 0)),
    );
    return styled(titled(cell, facts.join('\n')), {
      '--pod': pod === null ? 'var(--bad)' : colourOfPod(pod),
      '--lag': `${Math.round((100 * (lagOffsets ?? 0)) / fullLag)}%`,
    });
  });
  return el(
    '.topic',
    el('.label', titled(el('b', el('bdi', name)), tasks[0].topic), el('span', kind)),
    el(isRoomy ? '.cells.roomy' : '.cells', ...cells),
  );
}

function stepOf({ parts = [] }: PartitionStatus): string | undefined {
  const steps = parts.flatMap(({ step }) => step ?? []);
  return steps.length > 0 ? `step ${Math.min(...steps)}` : undefined;
}

function describeParts({ parts }: PartitionStatus): string | null {
  const texts = parts?.map(({ index, step, waitsFor }) =>
    [
      `part ${index}`,
      step !== null && `step ${step}`,
      waitsFor.length > 0 && `waits for ${formatRanges(waitsFor)}`,
    ]
      .filter(Boolean)
      .join(', '),
  );
  return texts?.join('; ') ?? null;
}

/** One for each of the headings. */
function factsOf(task: PartitionStatus, status: JobStatus): (string | null)[] {
  const { partition, pod, lane, rate, lagOffsets, watermarkDelayMs, aheadMs, stateBytes, note } = task;
  return [
    `${labelOf(task, status).name} / ${partition}`,
    pod ?? 'none',
    lane === null ? null : String(lane),
    status.pods.find(({ name }) => name === pod)?.adapter ?? null,
    rate === null ? null : formatRate(rate),
    lagOffsets === null ? null : formatCount(lagOffsets),
    watermarkDelayMs === null ? null : formatDuration(watermarkDelayMs),
    stateBytes === null ? null : formatBytes(stateBytes),
    aheadMs === null ? (note ?? describeParts(task)) : `${formatDuration(aheadMs)} ahead of the clock`,
  ];
}
