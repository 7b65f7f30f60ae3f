import { createHash } from 'node:crypto';
import { KEY_HASH_VERSION } from '../../expressions/call.js';
import { isInternalTopic, listedTopics, patternOf } from '../../topology/locations.js';
import {
  consumersOf,
  nameOfStage,
  sendersOf,
  sourceTopicsOf,
  type KeyedStage,
  type Plan,
  type SourceStage,
} from '../../topology/plan.js';

export interface OperatorShape {
  readonly id: string;
  /** For each input, the sources and operators that feed it. */
  readonly inputs: readonly (readonly string[])[];
  readonly signature: string;
  /** The operators before it that can retract rows which it has stored. */
  readonly retractors?: readonly string[];
}

/** A source, which names topics or has a pattern. */
export interface ReaderShape {
  readonly name: string;
  readonly topics: readonly string[];
  readonly pattern?: { readonly source: string; readonly flags: string };
}

/** All of a job that its stored state depends on. Filters, projections and sinks are part of it only on updating streams. */
export interface JobShape {
  /** The topics that the readers name. */
  readonly sources: readonly string[];
  readonly readers: readonly ReaderShape[];
  readonly operators: readonly OperatorShape[];
  readonly blockVersion: number;
  readonly hashVersion: number;
}

/** Of how rows lie in planes. Wide and narrow blocks hold the same planes, so a job may have both. */
const PLANES_VERSION = 1;

export function shapeOf(plan: Plan): JobShape {
  const operators = plan.keyed.map((stage) => ({
    id: stage.id,
    inputs: sendersOf(plan, stage).map((senders) => senders.map(nameOfStage).sort()),
    signature:
      stage.operator.signature + (stage.changesDigest ? `, with expressions ${stage.changesDigest}` : ''),
    ...retractorsOf(plan, stage),
  }));
  return {
    sources: sourceTopicsOf(plan).sort(),
    readers: plan.sources.map(readerOf).sort((a, b) => (a.name < b.name ? -1 : 1)),
    operators: operators.sort((a, b) => (a.id < b.id ? -1 : 1)),
    blockVersion: PLANES_VERSION,
    hashVersion: KEY_HASH_VERSION,
  };
}

function retractorsOf(plan: Plan, stage: KeyedStage): Pick<OperatorShape, 'retractors'> {
  const retractors = plan.keyed.filter((sender) =>
    consumersOf([sender], 'shuffle').some(
      ({ to, isWeighted }) => to === stage && isWeighted && sender.yields === 'weights',
    ),
  );
  return retractors.length > 0 ? { retractors: retractors.map(({ id }) => id).sort() } : {};
}

function readerOf(stage: SourceStage): ReaderShape {
  const { location } = stage.spec;
  const pattern = patternOf(location);
  return {
    name: nameOfStage(stage),
    topics: listedTopics(location),
    ...(pattern && { pattern: { source: pattern.source, flags: pattern.flags } }),
  };
}

/** The name of the one source that carries on from a stored one: the same, or one that shares a topic with it. */
export function successorOf(stored: ReaderShape, wanted: JobShape): string | undefined {
  const reads = ({ topics, pattern }: ReaderShape, topic: string): boolean =>
    pattern
      ? !isInternalTopic(topic) && new RegExp(pattern.source, pattern.flags).test(topic)
      : topics.includes(topic);
  const heirs = wanted.readers.filter(
    (reader) =>
      reader.name === stored.name ||
      stored.topics.some((topic) => reads(reader, topic)) ||
      reader.topics.some((topic) => reads(stored, topic)),
  );
  return heirs.length === 1 ? heirs[0].name : undefined;
}

export function describeInputs(inputs: OperatorShape['inputs']): string {
  return inputs.map((senders) => senders.toSorted().join(' and ')).join(' with ');
}

export function fingerprintOf(shape: JobShape, shufflePartitions: number): string {
  return createHash('sha256')
    .update(JSON.stringify([shape, shufflePartitions]))
    .digest('hex')
    .slice(0, 16);
}

export function isOfOtherFormat(stored: JobShape, wanted: JobShape): boolean {
  return stored.blockVersion !== wanted.blockVersion || stored.hashVersion !== wanted.hashVersion;
}

/** Why state stored under one shape does not open as it is under another. */
export function lostByChange(stored: JobShape, wanted: JobShape): string[] {
  if (isOfOtherFormat(stored, wanted)) return ['its state is in the format of another release'];
  const successors = new Map(stored.readers.map((reader) => [reader.name, successorOf(reader, wanted)]));
  return stored.operators.flatMap(({ id, inputs, signature }) => {
    const now = wanted.operators.find((operator) => operator.id === id);
    if (!now) return [`the operator ${id} is gone`];
    const carriedOn = inputs.map((senders) => senders.map((name) => successors.get(name) ?? name));
    if (describeInputs(carriedOn) !== describeInputs(now.inputs))
      return [
        `the operator ${id} read ${describeInputs(inputs)} and now reads ${describeInputs(now.inputs)}`,
      ];
    return now.signature === signature
      ? []
      : [`the operator ${id} was ${signature} and is now ${now.signature}`];
  });
}

/** Changes that keep all state, but need tasks that the running job does not have. */
export function gainedByChange(stored: JobShape, wanted: JobShape): string[] {
  const added = wanted.operators.filter(({ id }) => !stored.operators.some((operator) => operator.id === id));
  const [before, after] = [stored, wanted].map(({ readers }) =>
    readers.map(({ name }) => name).join(' and '),
  );
  return [
    ...added.map(({ id }) => `the operator ${id} is new`),
    ...(before === after ? [] : [`it read ${before} and now reads ${after}`]),
  ];
}
