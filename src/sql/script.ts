import { hideSecrets, beginsSecret } from './hide-secrets.js';
import { substituteParameters, type Script as ScriptText } from './parameters.js';
import { Planning, type Catalog } from './planning.js';
import { QueryPlanner } from './queries/query.js';
import { checkStepPlaces } from './queries/step-places.js';
import { settingsOf, type Settings } from './settings.js';
import { fail, failUnknown, showError, SqlError, type Located } from './sql-error.js';
import { statementTextAt } from './statement-text.js';
import type { CreateTable, Insert, Query, Statement } from './syntax/ast.js';
import { checkLength } from './syntax/limits.js';
import { parseScript } from './syntax/parse.js';
import { connectorOf } from './tables/connector.js';
import { likeTable, tableForQuery } from './tables/derived-tables.js';
import { tableOf, type SqlTable } from './tables/table.js';
import { resolveFunctions } from './user-functions/resolve.js';

export interface ScriptOptions {
  /** The script's file: the default name of the job, and what its paths are relative to. */
  readonly path: string;
  readonly params: ReadonlyMap<string, string>;
  /** What a prompt has run before. Its definitions and settings hold, but it gives no results again. */
  readonly earlier?: string;
}

/** A statement that gives results, with the tables and views that it sees. */
export interface Output {
  readonly statement: Insert | Query;
  readonly catalog: Catalog;
}

export interface Script {
  readonly settings: Settings;
  readonly outputs: readonly Output[];
  /** As it is at the end. */
  readonly catalog: Catalog;
  readonly end: Located;
  /** The new statement at this place, as `statementTextAt` gives it. */
  readonly textOf: (where: Located) => string;
  /** The text of the files of its functions, if it creates any. */
  readonly code: string | undefined;
}

/** Gives a script's statements to `use`. A mistake, also one that `use` finds, is INVALID_JOB with its line shown. */
export function withStatements<T>(
  text: string,
  { path, params, earlier }: ScriptOptions,
  use: (
    statements: readonly Statement[],
    isNew: (where: Located) => boolean,
    end: Located,
    textOf: Script['textOf'],
  ) => T,
): T {
  const before = earlier ?? '';
  let script: ScriptText | undefined;
  const offsetOf = ({ at }: Located): number => (script?.originalOffset(at) ?? at) - before.length;
  try {
    checkLength(before + text);
    script = substituteParameters(before + text, params, { allowsUnused: earlier !== undefined });
    const end = { at: script.text.trimEnd().length };
    const textOf = (where: Located): string => statementTextAt(text, Math.max(0, offsetOf(where)));
    return use(parseDiscreetly(script.text), (where) => offsetOf(where) >= 0, end, textOf);
  } catch (error) {
    if (!(error instanceof SqlError)) throw error;
    const offset = offsetOf(error);
    if (offset >= 0) throw showError(error, path, hideSecrets(text), offset);
    throw showError(error, 'the earlier statements', hideSecrets(before), offset + before.length);
  }
}

/** Likewise, once its settings and definitions have been checked. */
export function withScript<T>(text: string, options: ScriptOptions, use: (script: Script) => T): T {
  return withStatements(text, options, (statements, isNew, end, textOf) => {
    const settings = settingsOf(
      statements.flatMap((statement) => (statement.kind === 'set' ? [statement.option] : [])),
      options.path,
    );
    const { statements: resolved, code } = resolveFunctions(statements, settings.folder);
    checkStepPlaces(resolved);
    return use({ ...follow(resolved, settings, isNew), settings, end, code, textOf });
  });
}

/** The parser's errors quote the token that it stops at, which may be a secret. */
function parseDiscreetly(text: string): Statement[] {
  try {
    return parseScript(text);
  } catch (error) {
    if (!(error instanceof SqlError) || !beginsSecret(text, error.at)) throw error;
    return fail(
      error,
      "Expected 'key' = 'value'. Check the quotes here; within a value, write '' for a quote.",
    );
  }
}

function follow(
  statements: readonly Statement[],
  settings: Settings,
  isNew: (where: Located) => boolean,
): Pick<Script, 'outputs' | 'catalog'> {
  const outputs: Output[] = [];
  let catalog: Catalog = new Map();
  const add = (statement: Insert | Query): void => {
    if (isNew(statement)) outputs.push({ statement, catalog });
  };
  const bases = statements.flatMap((one) => (one.kind === 'createTable' && one.like?.base.text) || []);
  for (const statement of statements) {
    const last = outputs.at(-1)?.statement;
    if (last && last.kind !== 'insert')
      fail(
        last,
        'Only the last statement can be a bare SELECT. Make this one a view, or INSERT it. To run several in turn, pipe the script to "gstream sql".',
      );
    switch (statement.kind) {
      case 'set':
        if (last)
          fail(
            statement.option.key,
            'A script is one job with one set of settings. Move this SET before the first INSERT.',
          );
        break;
      case 'createTable':
      case 'createView':
      case 'drop': {
        const before: Catalog = catalog;
        catalog = changed(catalog, statement, settings, bases);
        if (statement.kind === 'createTable' && statement.query && catalog !== before)
          add(fillingOf(statement, statement.query, before, settings));
        break;
      }
      case 'createFunction':
      case 'dropFunction':
        break;
      case 'statementSet':
        statement.inserts.forEach(add);
        break;
      default:
        add(statement);
    }
  }
  return { outputs, catalog };
}

/** `bases` are the tables that some LIKE names. */
function changed(
  catalog: Catalog,
  statement: Statement & { kind: 'createTable' | 'createView' | 'drop' },
  settings: Settings,
  bases: readonly string[],
): Catalog {
  const { name } = statement;
  const next = new Map(catalog);
  if (statement.kind === 'drop') {
    if (next.delete(name.text) || statement.ifExists) return next;
    return failUnknown(name, `There is no table or view "${name.text}".`, name.text, [...catalog.keys()]);
  }
  if (catalog.has(name.text))
    return statement.ifNotExists ? catalog : fail(name, `"${name.text}" exists already.`);
  // Mistakes are reported even in what no query reads.
  if (statement.kind === 'createTable') {
    const table = tableOf(writtenOut(statement, catalog, settings));
    // A table that is only a pattern for others need not say where its rows are.
    if (table.options.length > 0 && !bases.includes(name.text)) connectorOf(table, settings.folder);
    return next.set(name.text, table);
  }
  const view = { kind: 'view', view: statement, catalog } as const;
  new QueryPlanner(new Planning(settings), catalog).view(view);
  return next.set(name.text, view);
}

function writtenOut(written: CreateTable, catalog: Catalog, settings: Settings): CreateTable {
  const { like, query } = written;
  if (query)
    return tableForQuery(written, new QueryPlanner(new Planning(settings), catalog).query(query).columns);
  return like ? likeTable(written, like, tableNamed(catalog, like.base, 'be the base of LIKE')) : written;
}

/** The INSERT that CREATE TABLE … AS stands for. */
function fillingOf({ name }: CreateTable, query: Query, catalog: Catalog, settings: Settings): Insert {
  const { at } = name;
  const { columns } = new QueryPlanner(new Planning(settings), catalog).query(query);
  const names = columns.map((column) => ({ at, text: column.name }));
  return { kind: 'insert', at, table: { kind: 'table', at, name }, columns: names, query };
}

/** `purpose` ends the error "… a view, which cannot …". */
export function tableNamed(catalog: Catalog, name: CreateTable['name'], purpose: string): SqlTable {
  const found =
    catalog.get(name.text) ??
    failUnknown(name, `There is no table "${name.text}".`, name.text, [...catalog.keys()]);
  return found.kind === 'view' ? fail(name, `"${name.text}" is a view, which cannot ${purpose}.`) : found;
}
