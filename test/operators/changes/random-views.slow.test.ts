import pg from 'pg';
import { afterAll, beforeAll, expect, it } from 'vitest';
import type { Backend } from '../../../src/compute/backend.js';
import { seededRandom, type Random } from '../../support/random.js';
import { table } from '../../sql/support.js';
import { useBackends } from '../../support/backends.js';
import { clientOf } from '../../support/postgres.js';
import type { RunOptions } from '../../support/run-job.js';
import { startPostgres, type LocalPostgres } from '../../support/services.js';
import { RandomQueries, type Relation } from './random-queries.js';
import { changesTo, CREATE_IN_POSTGRES, DECLARATIONS, TABLES } from './random-tables.js';
import { changelog, debezium, folded, run } from './support.js';

const FIRST_SEED = Number(process.env.FUZZ_SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.MODEL_RUNS ?? 30) }, (_, at) => FIRST_SEED + at);
const GPU_SEEDS = SEEDS.slice(0, Math.ceil(SEEDS.length / 15));
const PARTITIONS = [0, 1];
const ROUNDS = 8;
const SINK_TYPES = { integer: 'BIGINT', fraction: 'DOUBLE', text: 'STRING' };
const VARIANTS: readonly RunOptions[] = [
  {},
  { restoreEvery: 5 },
  { sizes: { rowsPerFiring: 3, batchRows: 16 } },
];

const backends = useBackends();
let server: LocalPostgres;
let client: pg.Client;
const answers = { all: 0, withRows: 0 };

beforeAll(async () => {
  // Compiling a query would take longer than running it.
  server = await startPostgres({ jit: 'off' });
  client = await clientOf(server);
  client.setTypeParser(pg.types.builtins.INT8, Number);
  client.setTypeParser(pg.types.builtins.NUMERIC, Number);
  await client.query(CREATE_IN_POSTGRES);
});

afterAll(async () => {
  await client?.end();
  await server?.close();
});

/** The table that upserts come to. */
function upserted(messages: readonly { key?: Uint8Array; value: Uint8Array | null }[]) {
  const rows = new Map<string, string>();
  for (const message of messages) {
    const [key, value] = [message.key, message.value].map((bytes) => bytes && Buffer.from(bytes).toString());
    if (value) rows.set(key!, JSON.stringify(Object.values(JSON.parse(value))));
    else rows.delete(key!);
  }
  return [...rows.values()].sort();
}

/** Half the results with a key go to a sink of upserts, which takes no null in its key. The rest go to a changelog. */
function sinkFor({ sql, columns, key }: Relation, random: Random) {
  const declared = columns.map(({ name, kind }) => `${name} ${SINK_TYPES[kind]}`).join(', ');
  if (!key || random(2) === 0) return { sink: debezium('out', declared), query: sql, isKeyed: false };
  const names = key.map(({ name }) => name);
  const fillsNulls = random(2) === 0;
  const items = columns.map(({ name, kind }) =>
    fillsNulls && names.includes(name) ? `COALESCE(${name}, ${kind === 'text' ? "'none'" : -9999})` : name,
  );
  const where = fillsNulls ? '' : ` WHERE ${names.map((name) => `${name} IS NOT NULL`).join(' AND ')}`;
  return {
    sink: table('out', `${declared}, PRIMARY KEY (${names.join(', ')}) NOT ENFORCED`),
    query: `SELECT ${items.join(', ')} FROM (${sql}) result${where}`,
    isKeyed: true,
  };
}

/** Changes PostgreSQL's tables, and gives the changes as records, with the query's answer after each round. */
async function historyOf(query: string, perRound: number, random: Random) {
  const feeds = TABLES.map((it) => PARTITIONS.map((partition) => changesTo(it, partition, random)));
  const topics = Object.fromEntries(TABLES.map(({ name }) => [name, PARTITIONS.map((): string[] => [])]));
  const expected: string[][] = [];
  await client.query(TABLES.map(({ name }) => `DELETE FROM ${name};`).join(''));
  while (expected.length < ROUNDS) {
    let statements = '';
    for (const [at, { name }] of TABLES.entries()) {
      for (const partition of PARTITIONS) {
        for (let count = 0; count < perRound; count++) {
          const { statement, record } = feeds[at][partition].next().value;
          statements += statement;
          topics[name][partition].push(record);
        }
      }
    }
    const { rows } = [await client.query({ text: statements + query, rowMode: 'array' })].flat().at(-1)!;
    expected.push(rows.map((row) => JSON.stringify(row)).sort());
  }
  return { topics, expected };
}

async function expectPostgresAnswers(backend: Backend, seed: number) {
  const random = seededRandom(seed);
  const { sink, query, isKeyed } = sinkFor(new RandomQueries(random).relation(1 + random(3)), random);
  const chunkRecords = 1 + random(3);
  const { topics, expected } = await historyOf(query, chunkRecords, random);
  const quietPoints: number[] = [];
  const result = await run(backend, `${DECLARATIONS}${sink}INSERT INTO out ${query}`, topics, {
    ...VARIANTS[random(VARIANTS.length)],
    chunkRecords,
    inspect: (_, messages) => quietPoints.push(messages('topic out').length),
  }).catch((cause) => {
    throw new Error(`${cause.message}\n${query}`, { cause });
  });
  const tableAt = (count?: number) =>
    isKeyed
      ? upserted(result.messages('topic out').slice(0, count))
      : folded(changelog(result).slice(0, count));
  for (const [round, rows] of expected.entries())
    expect(tableAt(quietPoints[round]), `after round ${round} of ${query}`).toEqual(rows);
  expect(tableAt(), `at the end of ${query}`).toEqual(expected.at(-1));
  answers.all += expected.length;
  answers.withRows += expected.filter((rows) => rows.length > 0).length;
}

it.each(SEEDS)("the view of seed %i has PostgreSQL's answer at every quiet point", (seed) =>
  expectPostgresAnswers(backends.cpu, seed),
);

it.each(GPU_SEEDS)('so has that of seed %i on the GPU', (seed) => expectPostgresAnswers(backends.gpu, seed));

it('most of those answers had rows', () => expect(answers.withRows).toBeGreaterThan(answers.all / 2));
