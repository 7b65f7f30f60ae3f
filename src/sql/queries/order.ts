import type { SortField } from '../../connectors/file/connector.js';
import { isCollection, plain } from '../../data/types.js';
import { literal } from '../../expressions/tree.js';
import { Limit } from '../../operators/order/limit.js';
import { Sort, type SortSpec } from '../../operators/order/sort.js';
import { RunningTopN } from '../../operators/rank/running/running-top-n.js';
import { can } from '../../topology/locations.js';
import type { StreamNode } from '../../topology/logical-plan.js';
import type { Planning } from '../planning.js';
import { fail, located, refuse, type Located } from '../sql-error.js';
import type { Expression, Ordered, Query, Select } from '../syntax/ast.js';
import { isAggregate } from '../values/aggregates.js';
import { Binder } from '../values/binder.js';
import { describeSqlType } from '../values/types.js';
import { fingerprint, type NamedValue, type Value } from '../values/value.js';
import { keepRoles, settle, withTime, type Relation } from './relation.js';

/** The query of an INSERT, or a closing SELECT. */
export interface Result {
  readonly relation: Relation;
  /** It never has more rows than this. */
  readonly rowLimit?: number;
  /** Rows that update cannot come in order. Whatever shows their table sorts it. */
  readonly tableOrder?: Located & { readonly fields: readonly SortField[] };
  /** The same, for an ORDER BY that only chose the rows of a LIMIT. That is no mistake even where no table is shown. */
  readonly limitOrder?: readonly SortField[];
}

interface Criterion extends Located {
  readonly value: Value;
  readonly descending: boolean;
  readonly nullsGreatest: boolean;
}

type PlanQuery = (query: Query) => Relation;

export function hasEnd(node: StreamNode): boolean {
  return node.kind === 'source' ? can(node.spec.location, 'end') : node.inputs.every(hasEnd);
}

/** ORDER BY, LIMIT and OFFSET. Within another query, an order matters only for choosing the rows of a LIMIT. */
export function ordered(
  planning: Planning,
  written: Ordered,
  planQuery: PlanQuery,
  { isResult }: { readonly isResult: boolean },
): Result {
  const { plan } = planning;
  const { offset, limit } = written;
  const { relation, criteria } = withCriteria(planning, written, planQuery);
  const isCut = offset > 0 || limit < Infinity;
  if (!isCut && !(isResult && criteria.length > 0)) return { relation };
  const input: Relation = { ...settle(plan, relation), versions: undefined };
  const { node } = input;
  const isRunning = node.changes !== 'append' || (criteria.length > 0 && !hasEnd(node));
  if (isRunning && isCut) return runningTop(planning, input, criteria, written);
  if (node.changes !== 'append')
    return { relation: input, tableOrder: { at: written.at, fields: sortFieldsOf(input, criteria) } };
  if (isRunning) return { relation: sortByTime(planning, input, criteria) };
  const definition = located(written, () =>
    criteria.length > 0 || (limit === Infinity && hasEnd(node))
      ? new Sort({ input: node.rowType, orderBy: orderOf(criteria), by: 'end of input', offset, limit })
      : new Limit(node.rowType, { offset, limit: limit < Infinity ? limit : needsLimit(written) }),
  );
  const columns = keepRoles(input.columns, () => false);
  return { relation: { ...input, node: plan.operator([node], definition), columns }, rowLimit: limit };
}

/** The first rows so far. Their table is shown in order, as far as the result has the columns for that. */
function runningTop(
  { plan, settings }: Planning,
  input: Relation,
  criteria: readonly Criterion[],
  written: Ordered,
): Result {
  const { offset, limit } = written;
  if (limit === Infinity) needsLimit(written);
  const spec = { input: input.node, keys: [], orderBy: orderOf(criteria), rankName: undefined };
  const node = located(written, () =>
    limit === 0
      ? plan.filter(input.node, literal(false, plain('boolean')))
      : plan.operator([input.node], new RunningTopN({ ...spec, offset, limit, ttlMs: settings.ttlMs })),
  );
  const unshown = criteria.findIndex(({ value }) => value.type.kind === 'row' || !columnWith(input, value));
  const fields = sortFieldsOf(input, unshown < 0 ? criteria : criteria.slice(0, unshown));
  const relation = { ...input, node, columns: keepRoles(input.columns, () => false) };
  return { relation, limitOrder: limit > 0 && fields.length > 0 ? fields : undefined };
}

const BOUND_IT = "To read a topic up to its present end, add 'scan.bounded.mode' = 'latest-offset'.";

function needsLimit(where: Located): never {
  return refuse(where, 'OFFSET without LIMIT over input that updates or has no end');
}

function orderOf(criteria: readonly Criterion[]): SortSpec['orderBy'] {
  return criteria.flatMap(({ value, descending, nullsGreatest }) =>
    value.columns.map((expr) => ({ expr, descending, nullsGreatest })),
  );
}

function sortByTime({ plan }: Planning, input: Relation, [first, ...rest]: readonly Criterion[]): Relation {
  if (first.value.role?.kind !== 'time' || first.descending) {
    fail(
      first,
      `Input that has no end can be sorted only by a time attribute first, ascending: a column with a WATERMARK, PROCTIME(), or window_time. ${BOUND_IT}`,
    );
  }
  const timed = withTime(plan, input, first.value, first);
  const sort = located(
    first,
    () => new Sort({ input: timed.node.rowType, orderBy: orderOf(rest), by: 'time' }),
  );
  return { ...timed, node: plan.operator([timed.node], sort) };
}

function columnWith({ columns }: Relation, value: Value): NamedValue | undefined {
  const describe = (one: Value): string => one.columns.map(fingerprint).join();
  return columns.find((column) => describe(column.value) === describe(value));
}

function sortFieldsOf(relation: Relation, criteria: readonly Criterion[]): SortField[] {
  const fields = criteria.map(({ at, value, descending, nullsGreatest }): SortField => {
    const { type } = value;
    if (type.kind === 'row' || isCollection(type)) fail({ at }, `${describeSqlType(type)} has no order.`);
    const { name } =
      columnWith(relation, value) ??
      fail({ at }, 'A result that updates can be sorted only by its own columns. Select this too.');
    // Times are printed at a fixed width, so their text has their order.
    const isPrintedAsText = type.kind === 'timestamp' || type.flavor === 'NULL';
    return { name, type: isPrintedAsText ? plain('string', true) : type, descending, nullsGreatest };
  });
  return fields.filter(({ name }, at) => fields.findIndex((field) => field.name === name) === at);
}

/** The query, and what it is sorted by: a position, a column's name, or what its SELECT could also have listed. */
function withCriteria(
  { settings }: Planning,
  { body, orderBy }: Ordered,
  planQuery: PlanQuery,
): { relation: Relation; criteria: Criterion[] } {
  const items = body.kind === 'select' ? namedItems(body) : undefined;
  const isOwn = (value: Expression): boolean =>
    !items || value.kind === 'number' || (value.kind === 'reference' && items.has(nameOf(value)));
  const further = orderBy.map(({ value }) => value).filter((value) => !isOwn(value));
  const furtherItems = further.map(
    (value) => ({ kind: 'value', value: withoutAliases(value, items), alias: undefined }) as const,
  );
  const whole = planQuery(
    body.kind === 'select' ? { ...body, items: [...body.items, ...furtherItems] } : body,
  );
  const width = whole.columns.length - further.length;
  const relation = { ...whole, columns: whole.columns.slice(0, width) };
  const valueOf = (written: Expression): Value => {
    if (written.kind === 'number') {
      const position = /^\d+$/.test(written.text) ? Number(written.text) : 0;
      if (position < 1 || position > width)
        fail(written, `A position in ORDER BY is from 1 to ${width} here.`);
      return relation.columns[position - 1].value;
    }
    if (isOwn(written)) return new Binder(relation, settings.zone).value(written);
    const { value } = whole.columns[width + further.indexOf(written)];
    if (body.kind === 'select' && body.isDistinct && !columnWith(relation, value))
      fail(written, 'SELECT DISTINCT can be sorted only by its own columns.');
    return value;
  };
  // Flink takes null for the least value.
  const criteria = orderBy.map(({ value, descending, nulls }) => ({
    at: value.at,
    value: valueOf(value),
    descending,
    nullsGreatest: nulls === (descending ? 'FIRST' : 'LAST'),
  }));
  return { relation, criteria };
}

/** Empty for a name with dots, which no column of a SELECT has. */
function nameOf({ path }: Expression & { kind: 'reference' }): string {
  return path.length === 1 ? path[0].text : '';
}

function namedItems({ items }: Select): Map<string, Expression> {
  const named = items.flatMap((item) => {
    if (item.kind !== 'value') return [];
    const name = item.alias ?? (item.value.kind === 'reference' ? item.value.path.at(-1) : undefined);
    return name ? [[name.text, item.value] as const] : [];
  });
  return new Map(named.reverse());
}

/** Inside an aggregate, a name is one of the input's. */
function withoutAliases(written: Expression, items: ReadonlyMap<string, Expression> | undefined): Expression {
  if (written.kind === 'reference') return items?.get(nameOf(written)) ?? written;
  if (written.kind !== 'call' || isAggregate(written)) return written;
  return { ...written, args: written.args.map((arg) => withoutAliases(arg, items)) };
}
