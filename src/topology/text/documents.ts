import { checkOptionNames } from '../../data/option-names.js';
import type { RowShape } from '../../data/schema.js';
import { describeType, type RowType } from '../../data/types.js';
import { clusterLogic } from '../../operators/text/clusters.js';
import { DEFAULT_FLIGHT } from '../../operators/text/flock.js';
import { MOST_STRIPS } from '../../operators/text/strip.js';
import { tfIdfLogic } from '../../operators/text/tf-idf.js';
import { invalidJob } from '../invalid-job.js';
import { RowReference } from '../row-reference.js';
import type { With } from '../steps/types.js';
import { WindowFunction } from '../steps/whole-window.js';

const MOST_STEPS = 10_000;

type Documents<Text extends string> = Record<Text, 'string' | null>;

export interface DocumentOptions<Text extends string> {
  /** The column that holds a document. Default: `'text'`. */
  readonly of?: Text;
}

export interface ClusterOptions<Text extends string> extends DocumentOptions<Text> {
  /** The least cosine at which two documents attract each other: above 0 and below 1. Default: 0.03. */
  readonly similarity?: number;
  /** How many steps the boids fly. Default: 100. */
  readonly steps?: number;
  /** Among how many tasks each window is divided, up to 32. The clusters are the same. Default: 1. */
  readonly parts?: number;
}

function checkText(input: RowType, name: string, where: string): string {
  const { type } = new RowReference(input).leaf(name, where);
  if (type.kind === 'string') return name;
  throw invalidJob(
    `${where} needs a string, but "${name}" is ${describeType(type)}. Name the text with { of }.`,
  );
}

function checkCount(count: number, name: string, most: number, where: string): void {
  if (!Number.isInteger(count) || count < 1 || count > most)
    throw invalidJob(`${where} needs ${name} to be a whole number from 1 to ${most}, not ${String(count)}.`);
}

/** For `apply`: a row for each document and term in a window, with the document's other columns. */
export function tfIdf<S extends RowShape & Documents<Text>, const Text extends string = 'text'>(
  options: DocumentOptions<Text> = {},
): WindowFunction<
  S,
  With<Omit<S, NoInfer<Text>>, { term: 'string'; count: 'int32'; documents: 'int32'; tfidf: 'float32' }>
> {
  checkOptionNames(options, ['of'], 'tfIdf()');
  const { of = 'text' } = options;
  return new WindowFunction((input, keys) => tfIdfLogic(input, keys, checkText(input, of, 'tfIdf()')));
}

/** For `apply`: each document of a window, with its `cluster` and where its boid came to rest. */
export function clusterDocuments<S extends RowShape & Documents<Text>, const Text extends string = 'text'>(
  options: ClusterOptions<Text> = {},
): WindowFunction<S, With<S, { cluster: 'int32' | null; x: 'float32'; y: 'float32' }>> {
  const where = 'clusterDocuments()';
  checkOptionNames(options, ['of', 'similarity', 'steps', 'parts'], where);
  const {
    of = 'text',
    similarity = DEFAULT_FLIGHT.similarity,
    steps = DEFAULT_FLIGHT.steps,
    parts = 1,
  } = options;
  if (typeof similarity !== 'number' || !(similarity > 0 && similarity < 1))
    throw invalidJob(`${where} needs a similarity above 0 and below 1, not ${String(similarity)}.`);
  checkCount(steps, 'steps', MOST_STEPS, where);
  checkCount(parts, 'parts', MOST_STRIPS, where);
  return new WindowFunction((input, keys) =>
    clusterLogic(input, keys, checkText(input, of, where), { similarity, steps }, parts),
  );
}
