import { markSensitive } from '../../data/sensitive.js';
import type { RowType } from '../../data/types.js';
import { columnsOf, splitAnd, type Expr } from '../../expressions/tree.js';
import { joinedType, lookupJoin, type Equality, type LookupTable } from '../../topology/lookup-join.js';
import type { Planning } from '../planning.js';
import { fail, located, refuse } from '../sql-error.js';
import type { Expression, Join, Option } from '../syntax/ast.js';
import type { ConnectorSpec } from '../tables/connector-spec.js';
import { withFineTimesRead } from '../tables/fine-columns.js';
import { checkReadable, hasDate, storedType } from '../tables/source.js';
import type { SqlTable } from '../tables/table.js';
import { Binder } from '../values/binder.js';
import { convert } from '../values/conversions.js';
import type { Column } from '../values/scope.js';
import { fieldsAt, fieldsOf, fingerprint } from '../values/value.js';
import { usingCondition, withUsing, type ConditionsOf } from './join.js';
import { readingsOf, settle, timeRoleOf, widthOf, type Relation } from './relation.js';

/** The right side of a join, where that is a table in a database or a side input. */
export interface LookedUp {
  readonly table: SqlTable;
  readonly hints: readonly Option[] | undefined;
  readonly connector: ConnectorSpec;
  readonly asOf: Expression;
  /** Gives the table's columns the names that the query knows them by. */
  readonly aliased: (columns: readonly Column[]) => Column[];
}

/** The left side keeps its columns' numbers, and so its time attributes. */
export function joinByLookup(
  planning: Planning,
  written: Join,
  input: Relation,
  right: LookedUp,
  conditionsOf: ConditionsOf,
): Relation {
  const { plan, settings } = planning;
  const left = settle(plan, input);
  checkJoin(written, new Binder(left, settings.zone), right.asOf);
  const isOuter = written.type === 'left';
  const table = lookupTableOf(right);
  const [, found] = fieldsAt(joinedType(left.node.rowType, table, isOuter));
  const fields = fieldsOf(found.value).map(({ name, value }, at) => {
    const { type } = table.rowType.fields[at];
    const read = withFineTimesRead(value, type, false);
    return { name, value: hasDate(type) ? convert(read, type, settings.zone) : read };
  });
  const own = right.aliased(fields);
  const columns = withUsing(left.columns, own, written, planning);
  const conditions = [
    ...conditionsOf(new Binder({ columns, now: left.now }, settings.zone)),
    ...(written.using ?? []).map((name) => usingCondition(name, left.columns, own, planning)),
  ].flatMap(splitAnd);
  const equalities = conditions.map((condition) => equalityIn(condition, fields, widthOf(left.node)));
  const node = located(written, () =>
    lookupJoin(plan, left.node, table, {
      isOuter,
      equalities: equalities.filter((equality) => equality !== undefined),
      conditions: conditions.filter((_, at) => !equalities[at]),
    }),
  );
  return { node, columns, now: left.now };
}

function checkJoin(written: Join, binder: Binder, asOf: Expression): void {
  if (written.type !== 'inner' && written.type !== 'left')
    refuse(written, `A ${written.type.toUpperCase()} JOIN with a lookup`, 'Use JOIN or LEFT JOIN.');
  if (asOf.kind === 'call' && asOf.name === 'PROCTIME') return;
  if (timeRoleOf(binder.value(asOf), asOf, 'The time after AS OF').clock !== 'processing')
    fail(
      asOf,
      'A database has only its present rows. Join as of processing time: FOR SYSTEM_TIME AS OF PROCTIME().',
    );
}

function lookupTableOf({ table, connector }: LookedUp): LookupTable {
  for (const column of table.columns) {
    if (column.kind !== 'physical')
      refuse(column.name, 'A computed or metadata column in a table to look up', 'Compute it in the query.');
    checkReadable(column, connector);
  }
  const { location, codec, cache, sensitive = [] } = connector;
  const stored = withMarks(storedType(table.valueType) as RowType, sensitive, '');
  return {
    location,
    codec,
    rowType: table.valueType,
    storedType: stored,
    primaryKey: table.primaryKey,
    cache,
  };
}

function withMarks(row: RowType, sensitive: readonly string[], prefix: string): RowType {
  const fields = row.fields.map(({ name, type }) => {
    if (sensitive.includes(prefix + name)) return { name, type: markSensitive(type) };
    return { name, type: type.kind === 'row' ? withMarks(type, sensitive, `${prefix}${name}.`) : type };
  });
  return { ...row, fields };
}

/** Of one of the table's columns, with a constant or a value from the left row. */
function equalityIn(condition: Expr, fields: readonly Column[], leftWidth: number): Equality | undefined {
  for (const { name, left, right } of readingsOf(condition)) {
    if (name !== 'equal' || columnsOf(left).some(({ index }) => index >= leftWidth)) continue;
    const bare = right.op === 'call' && right.name === 'promote' ? right.args[0] : right;
    const field = fields.find(
      ({ value: { type, columns } }) =>
        !['row', 'array', 'map'].includes(type.kind) && fingerprint(columns[0]) === fingerprint(bare),
    );
    if (field) return { field: field.name, left, right };
  }
  return undefined;
}
