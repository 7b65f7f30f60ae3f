import { t } from '../../data/schema.js';
import { kernel, type Kernel } from '../kernel/kernel.js';
import type { KernelOptions } from '../kernel/options.js';
import { checkNames, refuse } from '../signal/checks.js';
import { textWgsl, THREADS } from './kernels.js';
import { buildTrie } from './trie.js';
import { unicodeTable } from './unicode.js';

/** Their table then takes 64 MiB, which every adapter can bind. */
const MOST_CHARACTERS = 2 ** 21;
const LONE_SURROGATE = /\p{Surrogate}/u;

export interface PatternOptions {
  /** Compares characters in lower case. Default: false. */
  readonly ignoreCase?: boolean;
  /** Takes a match only if no letter, mark or number is next to it. Default: false. */
  readonly wholeWords?: boolean;
}

type Text = { text: 'string' | null };

function checkPatterns(name: string, patterns: readonly string[]): void {
  if (!Array.isArray(patterns) || patterns.length === 0)
    refuse(name, 'needs an array of one or more patterns');
  const unfit = patterns.findIndex((it) => typeof it !== 'string' || it === '' || LONE_SURROGATE.test(it));
  if (unfit >= 0)
    refuse(
      name,
      `needs each pattern to be well-formed text, and not empty. The one at index ${unfit} is not`,
    );
  const characters = (patterns as readonly string[]).reduce((total, pattern) => total + pattern.length, 0);
  if (characters > MOST_CHARACTERS)
    refuse(name, `takes patterns of ${MOST_CHARACTERS} characters in all, not ${characters}. Split the list`);
}

function searching(
  name: string,
  file: string,
  patterns: readonly string[],
  options: PatternOptions,
): Omit<KernelOptions<Text, never>, 'output'> {
  checkPatterns(name, patterns);
  checkNames(name, options, ['ignoreCase', 'wholeWords']);
  const { ignoreCase = false, wholeWords = false } = options;
  if (typeof ignoreCase !== 'boolean' || typeof wholeWords !== 'boolean')
    refuse(name, 'needs ignoreCase and wholeWords to be true or false');
  return {
    name,
    input: t.row({ text: t.string.nullable() }),
    threads: THREADS,
    constants: { THREADS, IGNORES_CASE: Number(ignoreCase), WHOLE_WORDS: Number(wholeWords) },
    params: { ...buildTrie(patterns, ignoreCase), unicode: unicodeTable() },
    wgsl: textWgsl(file, 'trie.wgsl', 'shares.wgsl', 'unicode.wgsl'),
  };
}

/** A row for each place where one of the patterns is in `text`, with the `pattern` and its `position`. */
export function allMatches(
  patterns: readonly string[],
  options: PatternOptions = {},
): Kernel<Text, { pattern: 'string'; position: 'int32' }> {
  return kernel({
    ...searching('allMatches', 'all-matches.wgsl', patterns, options),
    output: t.row({ pattern: t.string, position: t.int32 }),
    emits: 'any',
  });
}

/** Adds the `pattern` that starts first in `text`, the longest if several do, and its `position`; or nulls. */
export function firstMatch(
  patterns: readonly string[],
  options: PatternOptions = {},
): Kernel<Text, { pattern: 'string' | null; position: 'int32' | null }> {
  return kernel({
    ...searching('firstMatch', 'first-match.wgsl', patterns, options),
    output: t.row({ pattern: t.string.nullable(), position: t.int32.nullable() }),
  });
}
