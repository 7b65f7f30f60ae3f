/**
 * Parses a script into the tree of `ast.ts`. The grammar is one Chevrotain parser, built as a chain of classes from
 * `Grammar` up to `StatementGrammar`, each adding the rules of one part of the language. Every node has `at`, its
 * offset in the script, so that errors can point at it.
 */
import { EOF, type IToken } from 'chevrotain';
import { fail, nearestName, refuse } from '../sql-error.js';
import type { Statement } from './ast.js';
import { checkSize } from './check-size.js';
import { StatementGrammar } from './statement-grammar.js';
import { isReserved, KEYWORDS, tokenize } from './tokens.js';

/** Flink syntax that the grammar lacks, by the tokens around the place where parsing stops, which "^" marks. */
const UNSUPPORTED: readonly (readonly [pattern: RegExp, what: string, remedy?: string])[] = [
  [/\^ (TABLESAMPLE) /, '$1'],
  // The parser takes these words for an alias, and so stops after them.
  [/ (TABLESAMPLE|OVERLAPS) \^ (?:\(|BERNOULLI|SYSTEM) /, '$1'],
  [/\^ ENFORCED /, 'A key that is ENFORCED', 'Write NOT ENFORCED.'],
  [/\^ NATURAL /, 'NATURAL JOIN', 'Write ON or USING.'],
  [/\^ \/\*\+\s*STATE_TTL /, 'The STATE_TTL hint here', 'Put it just after SELECT.'],
  [/\^ (DISTRIBUTED|WITHIN GROUP|IGNORE NULLS|RESPECT NULLS|OVERLAPS) /, '$1'],
  [/\^ PARTITION \( /, 'INSERT with PARTITION', "Select the partition's values as columns."],
  [/INSERT \^ OVERWRITE|\^ INSERT OVERWRITE/, 'INSERT OVERWRITE'],
  [/WITH \^ TIME ZONE/, 'TIMESTAMP WITH TIME ZONE', 'Use TIMESTAMP_LTZ.'],
  [/CREATE (?:TEMPORARY )?\^ (CATALOG|DATABASE|MODEL|MATERIALIZED TABLE|OR \w+) /, 'CREATE $1'],
  [/; \^ (SHOW|DESCRIBE|EXPLAIN|RESET) /, 'The $1 statement', 'It works at the prompt, "gstream sql".'],
  [
    /; \^ ADD JAR /,
    'ADD JAR',
    "Write the function in TypeScript, and name its file: CREATE FUNCTION name AS './name.ts'.",
  ],
  [/; \^ (ALTER|USE|UPDATE|DELETE|TRUNCATE|ADD|LOAD|UNLOAD|CALL|ANALYZE) /, 'The $1 statement'],
];

const CONTEXT_TOKENS = 3;
const STATEMENT_STARTS = ['CREATE', 'DROP', 'INSERT', 'SELECT', 'WITH', 'SET', 'EXECUTE', 'BEGIN'];

/** Of keywords that are equally near a misspelling, these are the likelier. */
const CLAUSE_STARTS = ['FROM', 'WHERE', 'GROUP', 'HAVING', 'JOIN'];

const grammar = new StatementGrammar();

export function parseScript(text: string): Statement[] {
  const tokens = tokenize(text);
  grammar.input = tokens;
  const statements = grammar.script();
  for (const { token, message } of grammar.errors) {
    if (token.tokenType === EOF)
      fail({ at: text.trimEnd().length }, `Expected ${message}, but the script ends here.`);
    explain(tokens, tokens.indexOf(token), message);
  }
  checkSize(statements);
  return statements;
}

function explain(tokens: readonly IToken[], index: number, expected: string): never {
  const token = tokens[index];
  const where = { at: token.startOffset };
  const wordsOf = (some: readonly IToken[]): string[] => some.map(({ image }) => image.toUpperCase());
  const before = [';', ...wordsOf(tokens.slice(0, index))].slice(-CONTEXT_TOKENS);
  const context = [...before, '^', ...wordsOf(tokens.slice(index, index + CONTEXT_TOKENS)), ''].join(' ');
  for (const [pattern, what, remedy] of UNSUPPORTED) {
    const match = pattern.exec(context);
    if (match) refuse(where, what.replace('$1', match[1]), remedy);
  }
  const isStart = before.at(-1) === ';' && expected === '";"';
  const problem = `Expected ${isStart ? 'a statement' : expected}, but found "${token.image}".`;
  if (isReserved(token) && /^a (name|column)/.test(expected)) {
    fail(where, `${problem} To use a reserved word as a name, write \`${token.image}\`.`);
  }
  // A misspelt keyword often passes for an alias, so that parsing stops at the token after it.
  for (const { image, startOffset } of tokens.slice(Math.max(0, index - 1), index + 1).reverse()) {
    const isKeyword = KEYWORDS.includes(image.toUpperCase());
    const meant = isKeyword
      ? undefined
      : nearestName(image, isStart ? STATEMENT_STARTS : [...CLAUSE_STARTS, ...KEYWORDS]);
    if (meant && /^\w+$/.test(image) && image === image.toUpperCase()) {
      fail({ at: startOffset }, `Did not expect "${image}" here. Did you mean "${meant}"?`);
    }
  }
  return fail(where, problem);
}
