import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'vitest';
import { CpuBackend } from '../../src/compute/cpu/backend.js';
import { KEYWORDS } from '../../src/sql/syntax/tokens.js';
import { AGGREGATE_NAMES } from '../../src/sql/values/aggregates.js';
import { FUNCTIONS } from '../../src/sql/values/functions.js';
import type { Random } from '../support/random.js';
import { casesIn } from './flink-rows.js';
import { planSql, runOnFiles } from './support.js';
import { useBackends } from '../support/backends.js';
import { fuzz, pick, several, unlessRefused, type Tally } from '../support/fuzz.js';

const backends = useBackends();
const FOLDER = fileURLToPath(new URL('compared', import.meta.url));
const read = (file: string) => readFileSync(join(FOLDER, file), 'utf8').replaceAll(/--.*/g, '');
const tokensOf = (text: string) => text.match(/'[^']*'|`[^`]*`|[\w.]+|<>|[<>=]=|=>|\|\||\S/g)!;

const TABLES = read('tables.ddl');
const TRIPS = `SET 'gstream.skip-bad-records' = 'true'; ${TABLES.slice(TABLES.indexOf('CREATE TABLE trips'))}`;
const QUERIES = casesIn(FOLDER).map((name) => tokensOf(read(`${name}.sql`)));
const NAMES = [...Object.keys(FUNCTIONS), 'CAST', '.'].map((name) =>
  /^\w+$/.test(name) && !KEYWORDS.includes(name) ? name : `\`${name}\``,
);
// prettier-ignore
const COLUMNS = [
  'id', 'rider', 'n', 'big', 'small', 'tiny', 'fare', 'rate', 'km', 'ratio', 'paid', 'note', 'num', 'tags', 'legs', 'stops', 'extras', 'doc', 'born', 'ts',
];
// prettier-ignore
const LITERALS = [
  'NULL', 'TRUE', '0', '1', '2', '-1', '0.5', '39', '1e308', '2147483647', '-2147483648', '9223372036854775807', '9'.repeat(38), "''", "'a'", "'('", "'%'",
  "'\\'", "'😀'", "'$.a'", "'yyyy'", "'UTC'", "'constructor'", "x'ff'", "DATE '0001-01-01'", "TIMESTAMP '9999-12-31 23:59:59'",
  "INTERVAL '0' SECOND", "INTERVAL '1' DAY", "INTERVAL '-99' YEAR", 'DAY', 'MONTH', 'ROW(1, NULL)', 'ARRAY[1]',
];
// prettier-ignore
const TYPES = [
  'INT', 'TINYINT', 'BIGINT', 'FLOAT', 'DOUBLE', 'DECIMAL(38, 38)', 'DECIMAL(5, 2)', 'DECIMAL(0)', 'STRING', 'CHAR(3)', 'VARCHAR(0)', 'BYTES', 'BOOLEAN',
  'DATE', 'TIMESTAMP(0)', 'TIMESTAMP_LTZ(3)', 'ARRAY<INT>', 'MAP<STRING, INT>', 'ROW<a INT, b STRING>', 'ROW<a INT, a INT>',
];
const OPERATORS = [
  '+',
  '-',
  '*',
  '/',
  '%',
  '||',
  '=',
  '<>',
  '<',
  'AND',
  'OR',
  'LIKE',
  'SIMILAR TO',
  'IS DISTINCT FROM',
];
const CLOCKS = /NOW|CURRENT|LOCALTIME|PROCTIME|UNIX_TIMESTAMP\(\)/;
const ODDITIES = [
  '(',
  ')',
  ',',
  ';',
  '.',
  '*',
  '[',
  '`',
  "'",
  '"',
  '/*',
  '--',
  '${',
  '\0',
  '\ud800',
  '__proto__',
  'toString',
];
const WORDS = [KEYWORDS, NAMES, AGGREGATE_NAMES, COLUMNS, LITERALS, TYPES, OPERATORS, ODDITIES];

/** What a token can be swapped for without breaking the syntax. */
function kinOf(token: string): readonly string[] {
  if (/^['\d]/.test(token)) return LITERALS;
  return WORDS.findLast((words) => words.includes(token)) ?? COLUMNS;
}

function mutated(random: Random, tokens: readonly string[]): string {
  const result = [...tokens];
  for (let edits = 1 + random(2) * random(3); edits > 0; edits--) {
    const [at, other] = [random(result.length), pick(random, QUERIES)];
    const from = random(other.length);
    const swapped: [number, string[]] = [1, [pick(random, kinOf(result[at] ?? ''))]];
    const [removed, inserted] = pick<[number, string[]]>(random, [
      ...several(4, () => swapped),
      [1, [pick(random, tokens)]],
      [random(2), [pick(random, pick(random, WORDS))]],
      [1 + random(4), []],
      [random(6), other.slice(from, from + random(12))],
    ]);
    result.splice(at, removed, ...inserted);
  }
  return result.join(' ');
}

/** Good syntax around parts, with no regard for their types. Each call of the result has other parts. */
function shapeOf(random: Random, part: () => string): () => string {
  const [name, operator] = [pick(random, NAMES), pick(random, OPERATORS)];
  return pick(random, [
    ...several(8, () => () => `${name}(${several(pick(random, [0, 1, 1, 2, 2, 3, 4]), part)})`),
    ...several(2, () => () => `(${part()} ${operator} ${part()})`),
    ...several(2, () => () => `${pick(random, ['CAST', 'TRY_CAST'])}(${part()} AS ${pick(random, TYPES)})`),
    () => `CASE ${part()} WHEN ${part()} THEN ${part()} ELSE ${part()} END`,
    () =>
      `(${part()} ${pick(random, [`IN (${part()}, ${part()})`, `BETWEEN ${part()} AND ${part()}`, 'IS NULL'])})`,
    () => `(${part()})[${part()}]`,
  ]);
}

/** Tries each shape with many parts, and builds on what is accepted. */
async function expressions(random: Random, tally: Tally, count: number): Promise<string[]> {
  const found: string[] = [];
  const part = () =>
    pick(random, pick(random, [COLUMNS, COLUMNS, LITERALS, found.length ? found : LITERALS]));
  while (found.length < count) {
    const shape = shapeOf(random, part);
    for (const text of several(20, shape).filter((one) => !CLOCKS.test(one))) {
      const isAccepted = await plan(`${TRIPS}SELECT ${text} FROM trips`);
      tally(isAccepted ? 'accepted' : 'refused');
      if (isAccepted && found.push(text)) break;
    }
  }
  return found;
}

function queriesOver(random: Random, parts: readonly string[]): string[] {
  const part = () => pick(random, pick(random, [parts, parts, COLUMNS, LITERALS]));
  const aggregate = () =>
    `${pick(random, AGGREGATE_NAMES)}(${pick(random, ['', '', 'DISTINCT '])}${several(pick(random, [0, 1, 1, 1, 2]), part)})`;
  return [
    ...parts.map((one) => `SELECT ${one} FROM trips`),
    `SELECT id FROM trips WHERE ${part()}`,
    `SELECT ${aggregate()} FROM trips GROUP BY ${part()}, TUMBLE(ts, INTERVAL '1' HOUR)`,
    `SELECT ${aggregate()} OVER (PARTITION BY ${part()} ORDER BY ts) FROM trips`,
    `SELECT ${part()} FROM trips UNION ${pick(random, ['', 'ALL'])} SELECT ${part()} FROM trips`,
    `SELECT * FROM (SELECT ${part()} AS a FROM trips) JOIN (SELECT ${part()} AS b FROM trips) ON a = b`,
  ];
}

/** Names the script in whatever goes wrong. */
async function trying<T>(script: string, work: () => T | Promise<T>) {
  return unlessRefused(work).catch((cause: Error) => {
    throw new Error(`${cause.message}, from: ${script.replace(TRIPS, '').replace(TABLES, '')}`, { cause });
  });
}

const plan = (script: string) => trying(script, () => planSql(script, {}, FOLDER));

fuzz('SQL scripts with tokens changed', 300, async (random, tally) => {
  const tokens = pick(random, QUERIES);
  const script =
    random(6) === 0
      ? `${mutated(random, tokensOf(TABLES))} ${tokens.join(' ')}`
      : TABLES + mutated(random, tokens);
  tally((await plan(script)) ? 'accepted' : 'refused');
});

async function rowsOn(backend, script: string) {
  const { bytes } = await runOnFiles(backend, planSql(script, {}, FOLDER));
  return bytes('stdout').map(String).sort();
}

fuzz('generated SQL, planned and run', 15, async (random, tally) => {
  for (const query of queriesOver(random, await expressions(random, tally, 4))) {
    const script = TRIPS + query;
    tally((await trying(script, () => rowsOn(new CpuBackend(), script))) ? 'accepted' : 'refused');
  }
});

// Few, as each compiles a shader.
fuzz('generated SQL, on both backends', 2, async (random, tally) => {
  const items = (await expressions(random, tally, 3)).join(', ');
  const script = `${TRIPS}SELECT id, ${items} FROM trips`;
  const on = (backend) => trying(script, () => rowsOn(backend, script));
  expect(await on(backends.gpu), items).toEqual(await on(new CpuBackend()));
});
