import { describeDuration } from '../data/duration.js';
import { flatten } from '../data/flatten.js';
import { describeType } from '../data/types.js';
import { describeExpr } from '../expressions/describe.js';
import { isOnHost } from '../expressions/program-facts.js';
import type { Step } from '../expressions/program.js';
import { programWgsl } from '../gpu/evaluate.js';
import { describeExposure, describeLineage } from './lineage/describe.js';
import { describeLocation, holds, isTopic } from './locations.js';
import { isPartitioned } from './partitioned-files.js';
import {
  consumersOf,
  isBounded,
  isDurable,
  kernelsOf,
  stagesOf,
  writesValuesAlone,
  type Consumer,
  type KeyedStage,
  type Plan,
  type Sink,
  type SourceStage,
  type Stage,
} from './plan.js';

/** The job's stages, and where each step runs. */
export function explainPlan(plan: Plan): string {
  const stages = stagesOf(plan);
  const sections = stages.map((stage, index) => {
    const [tasks] = stage.kind === 'source' ? sourceLines(stage) : keyedLines(stage);
    return [`Stage ${index + 1}: ${tasks}`, ...indent(explainStage(stage, stages))].join('\n');
  });
  return [
    `Job ${plan.name}`,
    ...sections,
    ...growthWarnings(plan),
    ...describeLineage(plan.audit),
    `Bad records: ${badRecordFate(plan)}`,
    ...describeExposure(plan.audit, isDurable(plan)),
  ].join('\n\n');
}

/** One stage's steps, and where each runs. */
export function explainStage(stage: Stage, stages: readonly Stage[]): string[] {
  const [, steps] = stage.kind === 'source' ? sourceLines(stage) : keyedLines(stage);
  return [...steps, ...consumerLines(stage.root, stages)];
}

/** The WGSL that is generated for this job's decoders and expressions. */
export function explainWgsl(plan: Plan): string {
  const kernels = stagesOf(plan).flatMap((stage, index) => {
    const title = (name: string): string => `// ======== Stage ${index + 1}: ${name} ========\n`;
    const programs = consumersOf([stage], 'pipe').map(({ program }) => program);
    return [
      ...(stage.kind === 'source'
        ? [title('decode') + stage.spec.codec.decoderWgsl(stage.spec.valueType, stage.wanted)]
        : []),
      ...programs
        .filter((program) => !isOnHost(program))
        .map((program) => title('evaluate') + programWgsl(program)),
      ...kernelsOf(stage).map((wgsl) => title('kernel') + wgsl),
    ];
  });
  return kernels.join('\n\n');
}

const onGpu = (text: string): string => `GPU   ${text}`;
const onHost = (text: string): string => `host  ${text}`;
const indent = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

function sourceLines({ spec, wanted, wantedOfKey }: SourceStage): [string, string[]] {
  const { location, codec, valueType, time, key, keyRow } = spec;
  const names = flatten(valueType).map(({ path }) => path.join('.'));
  const skipped = names.filter((_, index) => !wanted.includes(index));
  const decoded = wanted.map((index) => names[index]).join(', ');
  const role = key ? ` as a table by ${key.fields.join(', ')}` : spec.isSideInput ? ' as a side input' : '';
  const lines = [
    onHost(`read ${describeLocation(location)}${role}`),
    onGpu(`decode ${codec.name}: ${decoded}${skipped.length > 0 ? ` (skipping ${skipped.join(', ')})` : ''}`),
  ];
  if (keyRow && wantedOfKey.length > 0) {
    const leaves = flatten(keyRow.rowType);
    const keyNames = wantedOfKey.map((index) => leaves[index].path.join('.'));
    lines.push(
      isPartitioned(location)
        ? onHost(`take from the folders' names: ${keyNames.join(', ')}`)
        : onGpu(`decode the key as ${keyRow.codec.name}: ${keyNames.join(', ')}`),
    );
  }
  if (time?.kind === 'processing') lines.push(onHost('watermark: the clock'));
  if (time?.kind === 'event') {
    lines.push(
      onGpu(`watermark: greatest ${describeExpr(time.value)} less ${describeDuration(time.outOfOrderMs)}`),
    );
  }
  return [isTopic(location) ? 'a task for each input partition' : 'one task', lines];
}

/** A job whose input ends gets no warning, as its state is bounded by that input. */
function growthWarnings(plan: Plan): string[] {
  if (isBounded(plan)) return [];
  return plan.keyed
    .filter(({ growsWithoutBound }) => growsWithoutBound)
    .map(
      ({ id }) =>
        `Warning: the state of the operator ${id} grows without bound, unless its input has only so many keys or rows. It forgets none. A TTL or a window would limit it.`,
    );
}

const YIELDS = {
  upserts: 'updating: a result replaces the last with its key',
  weights: 'updating: a result that changes is retracted',
};

function keyedLines({ id, operator, yields }: KeyedStage): [string, string[]] {
  const line = (operator.isOnHost ? onHost : onGpu)(`merge and fire ${operator.signature}`);
  return [
    `operator ${id}, a task for each shuffle partition`,
    yields === 'appends' ? [line] : [line, YIELDS[yields]],
  ];
}

export function explainSink(sink: Sink): string[] {
  const { location, value, key, hasHeaders, hasTimestamp } = sink;
  if (holds(location, 'nothing')) return [onHost(`count the rows for ${describeLocation(location)}`)];
  const { codec, rowType } = value;
  const extras = [
    isPartitioned(location)
      ? key && `, in folders by ${location.partitioning.columns.join(', ')}`
      : key && !sink.isCounted && ', by key',
    hasHeaders && ', with headers',
    hasTimestamp && ', with its timestamp',
  ];
  const isFramed = isTopic(location);
  const fitsGpu =
    (isFramed || writesValuesAlone(sink)) &&
    [value, key].every((part) => !part || part.codec.encoder(part.rowType).onGpu);
  return [
    fitsGpu
      ? onGpu(`encode ${codec.name} (small batches on the host): ${describeType(rowType)}`)
      : onHost(`encode ${codec.name}: ${describeType(rowType)}`),
    ...(fitsGpu && isFramed ? [onGpu('partition and frame the records')] : []),
    onHost(`write ${describeLocation(location)}${extras.filter(Boolean).join('')}`),
  ];
}

function consumerLines(consumer: Consumer, stages: readonly Stage[]): string[] {
  switch (consumer.kind) {
    case 'sink':
      return explainSink(consumer);
    case 'shuffle': {
      const { to, input } = consumer;
      const shuffle = onHost(
        `shuffle ${consumer.isWeighted ? 'changes ' : ''}by ${to.keyNames.join(', ') || 'no key'} to stage ${stages.indexOf(to) + 1}`,
      );
      const { reducers, prefilter } = to.operator.tables[input];
      if (prefilter) return [onGpu('keep only the rows that may be in a result'), shuffle];
      return reducers ? [onGpu('pre-aggregate'), shuffle] : [shuffle];
    }
    case 'expand':
      return [onGpu(`expand: ${consumer.name}`), ...consumerLines(consumer.next, stages)];
    case 'reduce':
      return [onGpu(consumer.name), ...consumerLines(consumer.next, stages)];
    case 'renumber':
      return [
        onHost('renumber the rows of each record, to keep their order'),
        ...consumerLines(consumer.next, stages),
      ];
    case 'host': {
      const { step, next } = consumer;
      const line =
        'wgsl' in step
          ? onGpu(step.name)
          : onHost('reads' in step ? step.name : `${step.name}, in TypeScript`);
      return [line, ...consumerLines(next, stages)];
    }
    case 'pipe': {
      const steps = consumer.program.steps.map(describeStep).map(isOnHost(consumer.program) ? onHost : onGpu);
      const branches = consumer.consumers.map((next) => consumerLines(next, stages));
      if (branches.length === 1) return [...steps, ...branches[0]];
      return [...steps, ...branches.flatMap((lines, index) => [`branch ${index + 1}:`, ...indent(lines)])];
    }
  }
}

function describeStep(step: Step): string {
  if (step.kind === 'let') return `compute ${step.name ? `${step.name} = ` : ''}${describeExpr(step.value)}`;
  if (step.kind === 'require') return `bad record if ${step.reason}`;
  return `${step.counted ? 'late unless' : 'filter'} ${describeExpr(step.keep)}`;
}

function badRecordFate({ badRecords, audit }: Plan): string {
  if (badRecords.kind === 'deadLetter') {
    const isWithheld = audit.isSensitive && !badRecords.location.isCleared;
    return `go to ${describeLocation(badRecords.location)}${isWithheld ? ', without their bytes or values' : ''}`;
  }
  return badRecords.kind === 'skip' ? 'are counted and skipped' : 'stop the job';
}
