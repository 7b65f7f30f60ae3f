/**
 * Plans queries. Each part of a query becomes a *relation*, whose columns are expressions over a node of the logical
 * plan. A *time attribute* is a column that the watermark applies to. A step is *pending* while its form depends on
 * what will read it, as with a window function before its GROUP BY.
 */
import type { Expr } from '../../expressions/tree.js';
import { can, isTopic } from '../../topology/locations.js';
import type { Catalog, Planning, StoredView } from '../planning.js';
import { fail, failUnknown, SqlError } from '../sql-error.js';
import {
  conjunctsOf,
  type Alias,
  type Expression,
  type From,
  type Join,
  type Query,
  type Select,
  type TableFunction,
  type TableReference,
  type With,
} from '../syntax/ast.js';
import { connectorOf } from '../tables/connector.js';
import { hasSubquery } from '../syntax/walk.js';
import { readSideInput, readTable } from '../tables/source.js';
import { Binder, UnknownColumn } from '../values/binder.js';
import type { Column } from '../values/scope.js';
import { RelationGuard } from './check-size.js';
import { stageOf } from './grouping.js';
import { join, type AsOf } from './join.js';
import { joinByLookup, type LookedUp } from './lookup-join.js';
import { matchRecognize } from './match-recognize.js';
import { ordered, type Result } from './order.js';
import { isLateral, joinLateral } from './lateral.js';
import { filter, type Relation } from './relation.js';
import { distinct, select } from './select.js';
import { setOperation } from './set-operations.js';
import { stateTtlsOf } from './state-ttl.js';
import { staysInPlace } from './steps.js';
import { joinLateralQuery } from './subqueries/lateral.js';
import { computeBeforeJoin } from './subqueries/outer-join.js';
import { referencesIn } from './subqueries/rewrite.js';
import { Subqueries } from './subqueries/subqueries.js';
import { union } from './union.js';
import { joinConstants } from './values-join.js';
import { oneRow, values } from './values.js';
import { windowCallOf, withWindows } from './windows.js';

/** Conditions that are still to be applied. Each goes to the first table or inner join that has all its columns. */
type Pool = Set<Expression>;

/** Plans the queries that see one set of tables and views. */
export class QueryPlanner {
  private readonly subqueries: Subqueries;

  constructor(
    private readonly planning: Planning,
    private readonly catalog: Catalog,
    private readonly guard = new RelationGuard(),
    /** For the tables of the select that is being planned. */
    private readonly ttlOf: (table: From) => number | undefined = () => undefined,
  ) {
    this.subqueries = new Subqueries(planning, (query) => this.query(query));
  }

  query(written: Query): Relation {
    return this.guard.build(written, () => this.relationOf(written));
  }

  /** An outermost query, which alone keeps the order of its rows. */
  result(written: Query): Result {
    if (written.kind === 'with') return this.within(written).result(written.body);
    if (written.kind !== 'ordered') return { relation: this.query(written) };
    return ordered(this.planning, written, (body) => this.query(body), { isResult: true });
  }

  private within({ views }: With): QueryPlanner {
    const catalog = views.reduce<Catalog>(
      (earlier, view) => new Map(earlier).set(view.name.text, { kind: 'view', view, catalog: earlier }),
      this.catalog,
    );
    return new QueryPlanner(this.planning, catalog, this.guard);
  }

  private relationOf(written: Query): Relation {
    const { planning } = this;
    switch (written.kind) {
      case 'with':
        return this.within(written).query(written.body);
      case 'union': {
        const branchesOf = (query: Query): Query[] =>
          query.kind === 'union' && (query.isAll || !written.isAll)
            ? [query.left, query.right].flatMap(branchesOf)
            : [query];
        const all = union(
          planning,
          branchesOf(written).map((branch) => this.query(branch)),
          written,
        );
        return written.isAll ? all : distinct(planning, all, written);
      }
      case 'intersect':
      case 'except':
        return setOperation(planning, [this.query(written.left), this.query(written.right)], written);
      case 'values':
        return values(planning, written);
      case 'ordered':
        return ordered(planning, written, (body) => this.query(body), { isResult: false }).relation;
      case 'select':
        return new QueryPlanner(planning, this.catalog, this.guard, stateTtlsOf(written)).select(written);
    }
  }

  private select(written: Select): Relation {
    const { planning, subqueries } = this;
    const conditions = conjunctsOf(written.where);
    const plain = conditions.filter((condition) => !hasSubquery(condition));
    const pool = new Set(plain.filter((condition) => !staysInPlace(condition)));
    const from = stageOf(
      written.from ? this.from(written.from, pool) : oneRow(planning),
      planning.settings.zone,
    );
    // What was applied early is read again here, where a name may turn out to be ambiguous.
    for (const condition of plain) from.binder.condition(condition);
    const rest = [...pool, ...plain.filter(staysInPlace), ...conditions.filter(hasSubquery)];
    return select(planning, subqueries.filter(from, rest), written, subqueries);
  }

  view(stored: StoredView): Relation {
    return this.planning.once(stored, () => {
      const relation = new QueryPlanner(this.planning, stored.catalog, this.guard).query(stored.view.query);
      return { ...relation, columns: aliased(relation.columns, stored.view) };
    });
  }

  private from(written: From, pool: Pool): Relation {
    return this.guard.build(written, () => {
      if (written.kind === 'join') return this.join(written, pool);
      const table = this.table(written);
      const relation = { ...table, ttlMs: this.ttlOf(written) ?? table.ttlMs };
      return filter(this.planning.plan, relation, take(pool, this.binderOf(relation)));
    });
  }

  private table(written: Exclude<From, Join>): Relation {
    switch (written.kind) {
      case 'table':
        if (written.asOf)
          fail(written.asOf, 'FOR SYSTEM_TIME AS OF can only be on the right side of a join.');
        return this.named(written);
      case 'subquery':
        return this.query(written.query);
      case 'match':
        return matchRecognize(this.planning, this.from(written.table, new Set()), written);
      case 'aliased': {
        const relation = this.from(written.table, new Set());
        return {
          ...relation,
          columns: aliased(
            relation.columns.filter(({ isShadowed }) => !isShadowed),
            written.alias,
          ),
        };
      }
      case 'function': {
        if (isLateral(written)) throw notJoined(written);
        const call = windowCallOf(written);
        const relation = withWindows(
          this.planning.plan,
          this.table(call.data),
          call,
          this.planning.settings.zone,
        );
        return { ...relation, columns: relation.columns.map(({ name, value }) => ({ name, value })) };
      }
    }
  }

  private named({ name, options }: TableReference): Relation {
    const domain = this.planning.domains.get(name.text);
    if (domain) return domain;
    const found =
      this.catalog.get(name.text) ??
      failUnknown(name, `There is no table or view "${name.text}".`, name.text, [...this.catalog.keys()]);
    if (found.kind === 'view' && options)
      fail(name, 'An OPTIONS hint applies to a table, and this is a view.');
    const relation = found.kind === 'view' ? this.view(found) : readTable(this.planning, found, options);
    return { ...relation, columns: aliased(relation.columns, { name, columns: undefined }) };
  }

  private join(written: Join, outer: Pool): Relation {
    const { type } = written;
    const target = written.right.kind === 'aliased' ? written.right.table : written.right;
    const poolIf = (isKept: boolean): Pool => (isKept ? outer : new Set());
    const named = (added: readonly Column[]): Column[] =>
      written.right.kind === 'aliased' ? aliased(added, written.right.alias) : [...added];
    if (target.kind === 'function' && isLateral(target))
      return joinLateral(this.planning, this.from(written.left, outer), written, target, named);
    // An inner join's conditions with subqueries can wait until after it.
    const later = type === 'inner' ? conjunctsOf(written.on).filter(hasSubquery) : [];
    const on = conjunctsOf(written.on).filter((condition) => !later.includes(condition));
    if (type === 'inner') for (const condition of on) outer.add(condition);
    const { planning, subqueries } = this;
    const conditionsOf =
      (given: readonly Expression[]) =>
      (binder: Binder): Expr[] => {
        const own = given.map((condition) => binder.condition(condition));
        return type === 'inner' ? take(outer, binder) : own;
      };
    const finished = (joined: Relation): Relation =>
      later.length > 0 ? subqueries.filter(stageOf(joined, planning.settings.zone), later).relation : joined;
    const asOf = target.kind === 'table' ? target.asOf : undefined;
    const current = { ...target, asOf: undefined };
    const left = this.from(written.left, poolIf(type === 'inner' || type === 'left'));
    const lookedUp = target.kind === 'table' ? this.lookedUp(target, written.right, left) : undefined;
    if (lookedUp && can(lookedUp.connector.location, 'lookUp'))
      return finished(joinByLookup(planning, written, left, lookedUp, conditionsOf(on)));
    if (target.kind === 'subquery' && target.isLateral) {
      const lateral = { written, query: target.query, named, conditionsOf: conditionsOf(on) };
      const joined = planning.tryOut(() => joinLateralQuery(planning, subqueries, left, lateral));
      if (joined) return finished(joined);
    }
    const right = lookedUp
      ? this.sideInput(lookedUp)
      : this.from(
          written.right.kind === 'aliased' ? { ...written.right, table: current } : current,
          poolIf(type === 'inner' || type === 'right'),
        );
    requireOwnNames(left.columns, right.columns, written.right);
    const { sides, on: rest } = computeBeforeJoin(planning, subqueries, [left, right], on);
    const withConstants = !asOf && joinConstants(planning, written, sides, conditionsOf(rest));
    const temporal: AsOf | undefined = asOf && { time: asOf, isSideInput: lookedUp !== undefined };
    return finished(withConstants || join(planning, written, sides, conditionsOf(rest), temporal));
  }

  /** The right side of a join, if its rows are looked up: in a database, or in a side input. */
  private lookedUp(
    { name, options, asOf }: TableReference,
    written: From,
    left: Relation,
  ): LookedUp | undefined {
    const table = this.catalog.get(name.text);
    if (!asOf || table?.kind !== 'table') return undefined;
    const connector = connectorOf(table, this.planning.settings.folder, options, 'read');
    const { location, codec } = connector;
    const isSideInput = !table.primaryKey && !codec.changes && can(location, 'end') && !isTopic(location);
    if (!can(location, 'lookUp') && !isSideInput) return undefined;
    const withAlias = (columns: readonly Column[]): Column[] => {
      const named = aliased(
        columns,
        written.kind === 'aliased' ? written.alias : { name, columns: undefined },
      );
      requireOwnNames(left.columns, named, written);
      return named;
    };
    return { table, hints: options, connector, asOf, aliased: withAlias };
  }

  private sideInput(lookedUp: LookedUp): Relation {
    const relation = readSideInput(this.planning, lookedUp.table, lookedUp.hints);
    return { ...relation, columns: lookedUp.aliased(relation.columns) };
  }

  private binderOf(relation: Relation): Binder {
    return new Binder(relation, this.planning.settings.zone);
  }
}

function requireOwnNames(left: readonly Column[], right: readonly Column[], written: From): void {
  const repeated = right.find(({ table }) => table && left.some((column) => column.table === table));
  if (repeated)
    fail(written, `The name "${repeated.table}" is used twice in this FROM. Give one of them an alias.`);
}

/** In a subquery, the table that the function is joined to may be the outer query's. */
function notJoined(written: TableFunction): SqlError {
  const { name, args } = written;
  const example =
    name === 'UNNEST' ? 'FROM t CROSS JOIN UNNEST(t.items)' : `FROM t, LATERAL TABLE(${name}(…))`;
  const message = `${name} must be joined to a table: ${example}.`;
  const read = args.flatMap(({ value }) => (value.kind === 'data' ? [] : referencesIn(value))).at(0);
  return read ? new UnknownColumn(read, written, message) : new SqlError(written.at, message);
}

function aliased(columns: readonly Column[], { name: table, columns: names }: Alias): Column[] {
  if (names && names.length !== columns.length) {
    fail(table, `"${table.text}" has ${columns.length} columns, but ${names.length} names are given.`);
  }
  return columns.map(({ name, value }, at) => ({ table: table.text, name: names?.[at].text ?? name, value }));
}

/** Removes the conditions that make sense to the binder. The others' mistakes are reported where they belong. */
function take(pool: Pool, binder: Binder): Expr[] {
  return [...pool].flatMap((condition) => {
    try {
      const expr = binder.condition(condition);
      pool.delete(condition);
      return [expr];
    } catch (error) {
      if (error instanceof SqlError) return [];
      throw error;
    }
  });
}
