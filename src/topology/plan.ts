/**
 * A job is described twice. The *logical plan* (`logical-plan.ts`) is a graph of *nodes* that says what the job asks
 * for. The planner turns that into the *plan* here, which says how it runs.
 * - A *stage* begins at a source, or at an operator after a shuffle. It runs as one task for each partition.
 * - Within a stage, rows flow through a tree of *consumers*: pipes, host steps, shuffles and sinks.
 * - A *pipe* is a run of filters and selects, fused into one program.
 * - A *location* is a topic, a file or a table that the job reads or writes.
 */
import type { Reducer } from '../compute/backend.js';
import type { ColumnType, RowType } from '../data/types.js';
import type { Program } from '../expressions/program.js';
import type { ChangeFact, ChangeMetadata } from '../formats/changes.js';
import type { Codec } from '../formats/format.js';
import type { OperatorPlan } from '../operators/core/definition.js';
import type { OpaqueStep } from '../operators/core/steps.js';
import { readTwice } from './check-topics.js';
import { fileTopicOf } from './file-topics.js';
import type { Audit } from './lineage/audit.js';
import {
  can,
  describeLocation,
  includesTopic,
  isTopic,
  listedTopics,
  patternOf,
  type Location,
} from './locations.js';
import type { Metadata, SourceSpec } from './endpoint-specs.js';
import type { BadRecordPolicy, ScratchTraits } from './logical-plan.js';

/**
 * One fused kernel, and what takes its output. A row's origin (its record's number, or its key and window)
 * travels with it, so that a failure anywhere can be traced.
 */
export interface Pipe {
  readonly kind: 'pipe';
  /** An input that, where it is not null, says better than the program why a row failed. */
  readonly reasonColumn?: number;
  /** In a source's stage, the `int64` input that a row's watermark is reckoned from. */
  readonly watermarkColumn?: number;
  /** Where upserts come with their old rows, the input that tells them apart. An old row fails without a report. */
  readonly roleColumn?: number;
  readonly program: Program;
  readonly originColumns: readonly number[];
  readonly consumers: readonly Consumer[];
}

/** Repeats rows by their first column. `next` takes them with the copy's number appended. */
export interface Expand {
  readonly kind: 'expand';
  readonly name: string;
  readonly next: Pipe;
}

/** Its first columns are `ORDER_COLUMNS`. `next` takes each row with what `CopyCounter` appends. */
export interface Renumber {
  readonly kind: 'renumber';
  readonly next: Pipe;
}

/** Merges the rows of a batch that agree in all but their last columns, as `Backend.aggregate` does. */
export interface Reduce {
  readonly kind: 'reduce';
  /** For `explain`. */
  readonly name: string;
  readonly reducers: readonly Reducer[];
  readonly next: Pipe;
}

/**
 * Gives its first `width` columns to a host step, and carries the others. `next` takes the step's columns,
 * the input row's number, the result's number within that row, then the carried columns.
 */
export interface Host {
  readonly kind: 'host';
  readonly step: OpaqueStep;
  readonly width: number;
  readonly originColumns: readonly number[];
  readonly next: Pipe;
}

export interface Encoding {
  readonly codec: Codec;
  readonly rowType: RowType;
}

/**
 * Takes the value's columns; with a key, the key's and whether the row is live; the headers and the timestamp,
 * if it has them; then the origin's.
 */
export interface Sink {
  readonly kind: 'sink';
  readonly location: Location;
  readonly value: Encoding;
  readonly key: Encoding | undefined;
  /** Its rows replace each other by their key. */
  readonly isUpdating?: boolean;
  /** Its lines have no key to update by. The key's column holds each row's weight, and equal rows add up. */
  readonly isCounted?: boolean;
  readonly hasHeaders?: boolean;
  readonly hasTimestamp?: boolean;
}

/** Whether its records have nothing but a value, as those that the GPU encodes must. */
export function writesValuesAlone({ key, hasHeaders, hasTimestamp }: Sink): boolean {
  return !key && !hasHeaders && !hasTimestamp;
}

export interface Shuffle {
  readonly kind: 'shuffle';
  readonly to: KeyedStage;
  readonly input: number;
  /** Its rows may be retractions. */
  readonly isWeighted: boolean;
}

export type Consumer = Pipe | Expand | Renumber | Reduce | Host | Sink | Shuffle;

/** Columns that the host supplies for each record. `orderSource` is the source and partition in one `int32`. */
export type RecordFact = Exclude<Metadata, ChangeMetadata> | 'orderSource' | 'isLive' | 'isKeyText';

/** Runs as a task for each input partition. */
export interface SourceStage {
  readonly kind: 'source';
  readonly spec: SourceSpec;
  /** Its place among the job's sources. */
  readonly index: number;
  /** The columns of the value to decode. The record's number follows them, then the next three. */
  readonly wanted: readonly number[];
  /** Of a format of changes, which gives whether the row is live, then these. */
  readonly changeMetadata: readonly ChangeFact[] | undefined;
  /** Whether only operators that fill the gaps in a change read it. */
  readonly keepsPlaceholders: boolean;
  /** The columns of the spec's `keyRow` to decode. */
  readonly wantedOfKey: readonly number[];
  readonly facts: readonly RecordFact[];
  /** Appends the time, where that is no column yet. */
  readonly timeProgram: Program | undefined;
  /** With a time, the partition's greatest so far is appended last. */
  readonly timeColumn: number | undefined;
  /** Its parameter is the latest time that a record may have. */
  readonly root: Pipe;
}

/** Runs as a task for each shuffle partition. */
export interface KeyedStage {
  readonly kind: 'keyed';
  readonly id: string;
  readonly operator: OperatorPlan;
  /** A row's origin is these keys, then the instant if it has a name. */
  readonly keyNames: readonly string[];
  readonly instantName: string | undefined;
  readonly yields: 'appends' | 'upserts' | 'weights';
  /** Of the expressions on the updating streams that it reads or writes, if any. Its state depends on them. */
  readonly changesDigest: string | undefined;
  readonly growsWithoutBound: boolean;
  readonly root: Pipe;
}

export type Stage = SourceStage | KeyedStage;

export interface Plan extends ScratchTraits {
  readonly name: string;
  /**
   * Set if the name comes from the job's file, or was shortened from the chosen one, so that another job may have it
   * too.
   */
  readonly mayShareName?: boolean;
  /** The text of the job's file, where the plan runs functions from it that it cannot describe. */
  readonly code?: string;
  readonly sources: readonly SourceStage[];
  /** Each after the stages that feed it. */
  readonly keyed: readonly KeyedStage[];
  readonly badRecords: BadRecordPolicy;
  readonly audit: Audit;
}

/** Unique in a job, and the same in each version of it. */
export function nameOfStage(stage: Stage): string {
  return stage.kind === 'source' ? describeLocation(stage.spec.location) : `operator ${stage.id}`;
}

/** The consumer and everything after it in its stage. */
export function walk(consumer: Consumer): Consumer[] {
  if (consumer.kind === 'pipe') return [consumer, ...consumer.consumers.flatMap(walk)];
  return 'next' in consumer ? [consumer, ...walk(consumer.next)] : [consumer];
}

export function stagesOf(plan: Plan): Stage[] {
  return [...plan.sources, ...plan.keyed];
}

export function consumersOf<K extends Consumer['kind']>(
  stages: readonly Stage[],
  kind: K,
): Extract<Consumer, { kind: K }>[] {
  return stages
    .flatMap(({ root }) => walk(root))
    .filter((consumer): consumer is Extract<Consumer, { kind: K }> => consumer.kind === kind);
}

/** The WGSL of the kernels that a stage runs. A job with any needs an adapter. */
export function kernelsOf(stage: Stage): string[] {
  const steps = consumersOf([stage], 'host').flatMap(({ step }) => ('wgsl' in step ? [step.wgsl] : []));
  return stage.kind === 'keyed' && stage.operator.wgsl !== undefined
    ? [stage.operator.wgsl, ...steps]
    : steps;
}

export function needsAdapter(plan: Plan): boolean {
  return stagesOf(plan).flatMap(kernelsOf).length > 0;
}

export function runsTypeScript(plan: Plan): boolean {
  const hasHostStep = consumersOf(stagesOf(plan), 'host').some(
    ({ step }) => 'run' in step && !('reads' in step),
  );
  return hasHostStep || plan.keyed.some(({ operator }) => operator.isOnHost);
}

export function stagesFedBy(stage: Stage): KeyedStage[] {
  return [...new Set(consumersOf([stage], 'shuffle').map(({ to }) => to))];
}

/** For each input of a stage, the stages that send to it. */
export function sendersOf(plan: Plan, stage: KeyedStage): Stage[][] {
  return stage.operator.tables.map((_, input) =>
    stagesOf(plan).filter((sender) =>
      consumersOf([sender], 'shuffle').some((to) => to.to === stage && to.input === input),
    ),
  );
}

/** The columns of the blocks for one input of a stage, and of the rows that it stores. */
export function typesSentTo({ operator }: KeyedStage, input: number): ColumnType[] {
  return operator.tables[input].columns.map(({ type }) => type);
}

/** The sources whose rows meet this one's in some operator; itself too, if it feeds any. */
export function peerSourcesOf(plan: Plan, source: SourceStage): SourceStage[] {
  const downstream = (stage: Stage): KeyedStage[] =>
    stagesFedBy(stage).flatMap((next) => [next, ...downstream(next)]);
  const fed = new Set(downstream(source));
  return plan.sources.filter((other) => downstream(other).some((stage) => fed.has(stage)));
}

/** Every location that the job writes to, including that of its dead letters. */
export function destinationsOf(plan: Plan): Location[] {
  const deadLetters = plan.badRecords.kind === 'deadLetter' ? [plan.badRecords] : [];
  return [...consumersOf(stagesOf(plan), 'sink'), ...deadLetters].map((to) => to.location);
}

/** The topics that the locations name. Topics that only a pattern matches are left out. */
export function topicsOf(locations: readonly Location[]): string[] {
  return [...new Set(locations.flatMap(listedTopics))];
}

export function sourceTopicsOf(plan: Plan): string[] {
  return topicsOf(plan.sources.map(({ spec }) => spec.location));
}

/** The topics that stand for the job's sources of files, if it is durable. */
export function fileTopicsOf({ name, sources }: Plan): string[] {
  return sources.flatMap(({ spec }) => fileTopicOf(name, spec.location) ?? []);
}

export function readsKafka(plan: Plan): boolean {
  return plan.sources.some(({ spec }) => isTopic(spec.location));
}

/** Whether it runs in lanes, and stores its offsets and state. Any other job is a scratch run. */
export function isDurable(plan: Plan): boolean {
  return readsKafka(plan) && !plan.isScratch;
}

export function usesKafka(plan: Plan): boolean {
  return readsKafka(plan) || topicsOf(destinationsOf(plan)).length > 0;
}

export function isBounded(plan: Plan): boolean {
  return plan.sources.every(({ spec }) => can(spec.location, 'end'));
}

/** A pattern passes over the topics that the job writes. */
export function sourceOfTopic(plan: Plan, topic: string): SourceStage | undefined {
  const sources = plan.sources.filter(
    ({ spec: { location } }) => includesTopic(location, topic) || fileTopicOf(plan.name, location) === topic,
  );
  const [source, other] = [sources.at(0), sources.at(1)];
  if (source && patternOf(source.spec.location) && topicsOf(destinationsOf(plan)).includes(topic))
    return undefined;
  if (source && other) throw readTwice(topic, source.spec.location, other.spec.location);
  return source;
}
