import { existsSync, realpathSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { extname, relative } from 'node:path';
import { GStreamError, messageOf } from '../data/errors.js';
import { CpuBackend } from '../compute/cpu/backend.js';
import { sinkWritersOf } from '../runtime/dataflow/dataflow.js';
import { SourceDecoder } from '../runtime/dataflow/source/source-decoder.js';
import type { SqlPlan } from '../sql/describe-sql.js';
import { moduleLoader } from '../sql/user-functions/module-loader.js';
import { describeJob, Job } from '../topology/job.js';
import { runsTypeScript, type Plan } from '../topology/plan.js';
import { planJob } from '../topology/planner/planner.js';

const EXTENSIONS = ['.ts', '.mts', '.cts', '.js', '.mjs', '.cjs'];

/** What a SQL script says about Kafka is the default for the flags. */
export type LoadedPlan = Plan &
  Partial<Pick<SqlPlan, 'brokers' | 'kafkaAccess' | 'compressions' | 'statements'>>;

/** Plans the job in a file. Any mistake in it becomes one message, with its line if known. */
export async function loadPlan(
  path: string,
  params: ReadonlyMap<string, string>,
  isScratch = false,
): Promise<LoadedPlan> {
  if (!existsSync(path)) throw new GStreamError('INVALID_OPTION', `The job file ${path} does not exist.`);
  if (extname(path) === '.sql') return loadSql(path, params, isScratch);
  if (EXTENSIONS.includes(extname(path))) return { ...(await loadModule(path, params)), isScratch };
  throw new GStreamError(
    'INVALID_OPTION',
    `${path} is not a job: give a TypeScript, JavaScript or SQL file.`,
  );
}

async function loadSql(
  path: string,
  params: ReadonlyMap<string, string>,
  isScratch: boolean,
): Promise<LoadedPlan> {
  // The parser takes a while to load, which other jobs need not wait for.
  const { describeSql } = await import('../sql/describe-sql.js');
  const text = await readFile(path, 'utf8').catch((cause: unknown) => {
    throw new GStreamError('INVALID_OPTION', `Cannot read ${path}: ${messageOf(cause)}`, { cause });
  });
  return planSql(describeSql(text, { path, params, isScratch }));
}

export function planSql(logical: SqlPlan): LoadedPlan {
  const plan = planJob(logical);
  checkFormats(plan);
  const { brokers, kafkaAccess, compressions, mayShareName, code, statements } = logical;
  return { ...plan, brokers, kafkaAccess, compressions, mayShareName, code, statements };
}

async function loadModule(path: string, params: ReadonlyMap<string, string>): Promise<Plan> {
  const file = realpathSync(path);
  try {
    const definition = await moduleLoader().import(file, { default: true });
    if (!(definition instanceof Job))
      throw new Error("It exports no job. End it with: export default job('name', (env) => { … });");
    const plan = planJob(describeJob(definition, params));
    checkFormats(plan);
    return runsTypeScript(plan) ? { ...plan, code: await readFile(file, 'utf8') } : plan;
  } catch (cause) {
    const line = lineIn(file, cause);
    const where = `${relative('', file).startsWith('..') ? path : relative('', file)}${line ? `:${line}` : ''}`;
    throw new GStreamError('INVALID_JOB', `${where}: ${describeMistake(cause)}`, { cause });
  }
}

/** On one line, and in the job's own words: the loader compiles a call of an import to `(0 , _module.name)`. */
function describeMistake(cause: unknown): string {
  const message = messageOf(cause)
    .replaceAll(/\s*\n\s*/g, ' ')
    .replaceAll(/\(0 ?, _\w+\.(\w+)\)/g, '$1');
  return cause instanceof TypeError && message.endsWith(' is not a function')
    ? `${message}. Jobs run without a type check: your editor or tsc shows what can be called there.`
    : message;
}

/** Builds each decoder and encoder, which is when a format refuses a row type that it cannot hold. */
function checkFormats(plan: Plan): void {
  sinkWritersOf(plan);
  for (const source of plan.sources) new SourceDecoder(new CpuBackend(), source, undefined);
}

function lineIn(file: string, error: unknown): string | undefined {
  const stack = error instanceof Error ? (error.stack ?? '') : '';
  return /^\d+/.exec(stack.split(`${file}:`)[1] ?? '')?.[0];
}
