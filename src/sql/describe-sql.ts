/**
 * Turns a script in Flink's SQL into the logical plan that the TypeScript API also builds.
 * - `syntax/` parses the text into a tree.
 * - `tables/` turns CREATE TABLE into sources and sinks. The *catalog* is the tables and views that a statement can
 *   see.
 * - `values/` *binds* expressions: it resolves their names, and works out their types.
 * - `queries/` plans each query as a *relation*: a node of the plan, and expressions for its columns.
 */
import type { Compression } from '../connectors/kafka/compression/names.js';
import type { KafkaAccess } from '../connectors/kafka/security/access.js';
import type { Location } from '../topology/locations.js';
import type { LogicalNode, LogicalPlan } from '../topology/logical-plan.js';
import { planJob } from '../topology/planner/planner.js';
import { Planning } from './planning.js';
import { hasEnd } from './queries/order.js';
import { QueryPlanner } from './queries/query.js';
import { nodesToRun } from './run-mode.js';
import { tableNamed, withScript, type Output, type Script, type ScriptOptions } from './script.js';
import { fail, located, refuse } from './sql-error.js';
import { StatementTexts } from './statement-text.js';
import { insert, print } from './tables/sink.js';

export interface SqlPlan extends LogicalPlan {
  readonly mayShareName: boolean;
  readonly statements: StatementTexts;
  /** As in `Planning`. */
  readonly tables: ReadonlyMap<string, Location>;
  /** As in `Script`. */
  readonly code: string | undefined;
  /** The tables' `properties.bootstrap.servers`, if they give any. */
  readonly brokers: string | undefined;
  readonly kafkaAccess: KafkaAccess;
  /** By topic. */
  readonly compressions: ReadonlyMap<string, Compression>;
}

export interface SqlOptions extends ScriptOptions {
  /** The job is to store nothing, even if it reads topics without an end. */
  readonly isScratch?: boolean;
  /** A closing SELECT's table is drawn again as it changes, and so can be kept sorted. */
  readonly showsLiveTable?: boolean;
}

/** The job that a script in Flink's SQL describes. A mistake in it is INVALID_JOB, with its line shown. */
export function describeSql(text: string, options: SqlOptions): SqlPlan {
  return withScript(text, options, (script) => planOf(script, options));
}

function planOf({ settings, outputs, end, code, textOf }: Script, options: SqlOptions): SqlPlan {
  const { isScratch = false } = options;
  if (outputs.length === 0)
    fail(end, 'This script gives no results. End it with a SELECT or an INSERT INTO.');
  const survey = new Planning(settings);
  for (const output of outputs) planOutput(survey, output, options);
  const planning = new Planning(settings, survey.clocks);
  const { name, mayShareName, badRecords } = settings;
  const statements = new StatementTexts();
  const soFar = (): SqlPlan => ({
    name,
    mayShareName,
    statements,
    code,
    tables: planning.tables,
    ...nodesToRun(withoutUnread(planning.plan.nodes), planning, isScratch),
    badRecords,
    brokers: planning.cluster.brokers,
    kafkaAccess: planning.cluster.access,
    compressions: planning.cluster.compressions,
  });
  let rowLimit = 0;
  for (const output of outputs) {
    const known = planning.plan.nodes.length;
    rowLimit += planOutput(planning, output, options);
    statements.add(planning.plan.nodes.slice(known), textOf(output.statement));
    // An error of the planner is blamed on the first statement that brings it about.
    located(output.statement, () => planJob(soFar()));
  }
  return rowLimit < Infinity ? { ...soFar(), rowLimit } : soFar();
}

/** Returns the greatest number of rows that the statement can write. */
function planOutput(
  planning: Planning,
  { statement, catalog }: Output,
  { showsLiveTable }: SqlOptions,
): number {
  const planner = new QueryPlanner(planning, catalog);
  if (statement.kind === 'insert') {
    const table = tableNamed(catalog, statement.table.name, 'be written to');
    const { relation, tableOrder, rowLimit } = planner.result(statement.query);
    if (tableOrder) refuse(tableOrder, 'Inserting a result that updates in an order', 'Remove the ORDER BY.');
    insert(planning, table, relation, statement);
    return rowLimit ?? Infinity;
  }
  const result = planner.result(statement);
  if (result.tableOrder && !showsLiveTable && !hasEnd(result.relation.node)) {
    fail(
      result.tableOrder,
      'This result updates for ever, so it has no final table to sort. Bound the input, or watch it at the prompt, "gstream sql".',
    );
  }
  print(planning, result, statement);
  return result.rowLimit ?? Infinity;
}

/** A temporal join, for one, reads a view's versions and never its result. */
function withoutUnread(nodes: readonly LogicalNode[]): LogicalNode[] {
  const read = new Set<LogicalNode>(nodes.filter(({ kind }) => kind === 'sink'));
  for (const node of nodes.toReversed()) if (read.has(node)) for (const input of node.inputs) read.add(input);
  return nodes.filter((node) => read.has(node));
}
