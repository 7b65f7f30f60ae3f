import type { Random } from '../../support/random.js';
import { TABLES, TEXTS, type Kind } from './random-tables.js';

export interface Column {
  /** No two of a query have one name, so none needs its table's. */
  readonly name: string;
  readonly kind: Kind;
}

export interface Relation {
  readonly sql: string;
  readonly columns: readonly Column[];
  /** Columns that tell its rows apart, if any do. */
  readonly key?: readonly Column[];
}

type Scope = readonly Column[];
type Item = readonly [sql: string, kind: Kind];

const COMPARISONS = ['=', '<>', '<', '<=', '>', '>='];
const namesOf = (columns: Scope) => columns.map(({ name }) => name).join(', ');
const itemOf = ({ name, kind }: Column): Item => [name, kind];

/**
 * Queries that mean the same to PostgreSQL and to GStream. `depth` is how many more operators may be stacked, and
 * `outer` has the columns of enclosing queries that may be read.
 */
export class RandomQueries {
  private names = 0;

  constructor(private readonly random: Random) {}

  relation(depth: number, outer: Scope = []): Relation {
    if (depth <= 0) return this.table();
    const input = this.relation(depth - 1, this.oneIn(2) ? outer : []);
    const other = () => this.relation(this.random(depth));
    const steps = [
      () => this.filter(input, this.condition(input.columns, outer)),
      () => this.filter(input, this.test(input.columns, depth)),
      () => this.filter(input, `${this.test(input.columns, depth)} OR ${this.condition(input.columns)}`),
      () => this.project(input, depth),
      () => this.distinct(input),
      () => this.unnest(input),
      () => this.aggregate(input),
      () => this.aggregate(input),
      () => this.groupingSets(input),
      () => this.join(input, other(), outer.length > 0),
      () => this.join(input, other(), outer.length > 0),
      () => this.lateral(input, depth),
      () => this.setOperation(input, other()),
      () => this.topOfEach(input),
      () => this.limit(input),
    ];
    return this.pick(steps)();
  }

  private table(): Relation {
    const { name, changes } = this.pick(TABLES);
    const items: Item[] = [['id', 'integer'], ['k', 'integer'], ['v', 'integer'], ['x', 'fraction'], ['s', 'text']]; // prettier-ignore
    const { sql, columns } = this.select(items, `FROM ${name}`);
    return { sql, columns, key: changes === 'appends' ? undefined : [columns[0]] };
  }

  private filter(input: Relation, condition: string): Relation {
    return { ...input, sql: `SELECT * FROM ${this.from(input)} WHERE ${condition}` };
  }

  private project(input: Relation, depth: number): Relation {
    const { columns } = input;
    const computed = this.pick<() => Item>([
      () => this.value(columns),
      () => this.scalar(columns, depth),
      () => {
        const test = this.test(columns, depth);
        return [`CASE ${test} WHEN TRUE THEN 1 WHEN FALSE THEN 0 END`, 'integer'];
      },
    ])();
    return this.select([...this.some(columns, 3).map(itemOf), computed], `FROM ${this.from(input)}`);
  }

  private distinct(input: Relation): Relation {
    const columns = this.some(input.columns, 3);
    return { sql: `SELECT DISTINCT ${namesOf(columns)} FROM ${this.from(input)}`, columns, key: columns };
  }

  private unnest(input: Relation): Relation {
    const [first, kind] = this.value(input.columns);
    const element: Column = { name: this.name('c'), kind };
    const elements = `UNNEST(ARRAY[${first}, ${this.ofKind(input.columns, kind)}]) AS ${this.name('t')} (${element.name})`;
    const columns = [...this.some(input.columns, 2), element];
    return { sql: `SELECT ${namesOf(columns)} FROM ${this.from(input)} CROSS JOIN ${elements}`, columns };
  }

  private aggregate(input: Relation): Relation {
    const keys = this.oneIn(6) ? [] : this.some(input.columns, 2);
    const calls = Array.from({ length: 1 + this.random(3) }, () => this.call(input.columns));
    // Over no rows, PostgreSQL has a row for the empty key. A stream has none, as in Flink.
    const grouping = keys.length > 0 ? `GROUP BY ${namesOf(keys)}` : '';
    const having = [
      ...(keys.length === 0 ? ['COUNT(*) > 0'] : []),
      ...(this.oneIn(3) ? [this.againstLiteral(this.call(input.columns))] : []),
    ];
    const rest = `FROM ${this.from(input)} ${grouping} ${having.length > 0 ? `HAVING ${having.join(' AND ')}` : ''}`;
    const { sql, columns } = this.select([...keys.map(itemOf), ...calls], rest);
    return { sql, columns, key: keys.length > 0 ? columns.slice(0, keys.length) : undefined };
  }

  private groupingSets(input: Relation): Relation {
    const keys = this.some(input.columns, 2);
    const { sql, columns } = this.select(
      [...keys.map(itemOf), [`GROUPING(${namesOf(keys)})`, 'integer'], this.call(input.columns)],
      `FROM ${this.from(input)} GROUP BY ${this.pick(['ROLLUP', 'CUBE'])} (${namesOf(keys)}) HAVING COUNT(*) > 0`,
    );
    return { sql, columns, key: columns.slice(0, -1) };
  }

  /** A right or a full join may not read outer columns. */
  private join(left: Relation, right: Relation, readsOuter: boolean): Relation {
    const type = this.pick(readsOuter ? ['INNER', 'LEFT'] : ['INNER', 'LEFT', 'RIGHT', 'FULL']);
    const both = [...left.columns, ...right.columns];
    // PostgreSQL's full join needs an equality.
    const operator = type === 'FULL' ? '=' : this.pick(['=', '=', '=', 'IS NOT DISTINCT FROM', '<']);
    const on = [
      this.across(left.columns, right.columns, operator),
      ...(this.oneIn(4) ? [this.across(left.columns, right.columns, this.pick(COMPARISONS))] : []),
      ...(this.oneIn(3) ? [this.condition(both)] : []),
    ];
    const key = left.key && right.key && type !== 'FULL' ? [...left.key, ...right.key] : undefined;
    const columns = [
      ...new Set([...(key ?? []), ...this.some(left.columns, 2), ...this.some(right.columns, 2)]),
    ];
    const from = `${this.from(left)} ${type} JOIN ${this.from(right)} ON ${on.join(' AND ')}`;
    return { sql: `SELECT ${namesOf(columns)} FROM ${from}`, columns, key };
  }

  private lateral(input: Relation, depth: number): Relation {
    const rows = this.correlated(input.columns, depth);
    const inner = this.pick([() => rows, () => this.aggregate(rows), () => this.limit(rows)])();
    const columns = [...this.some(input.columns, 2), ...this.some(inner.columns, 2)];
    const on = this.oneIn(3) ? this.condition(columns) : 'TRUE';
    const from = `${this.from(input)} ${this.pick(['INNER', 'LEFT'])} JOIN LATERAL ${this.from(inner)} ON ${on}`;
    return { sql: `SELECT ${namesOf(columns)} FROM ${from}`, columns };
  }

  private setOperation(first: Relation, second: Relation): Relation {
    const [operator, isAll] = [this.pick(['UNION', 'INTERSECT', 'EXCEPT']), this.oneIn(2)];
    const { sql, columns } = this.select(this.some(first.columns, 2).map(itemOf), `FROM ${this.from(first)}`);
    const others = columns.map(({ kind }) => this.ofKind(second.columns, kind)).join(', ');
    return {
      sql: `${sql} ${operator}${isAll ? ' ALL' : ''} SELECT ${others} FROM ${this.from(second)}`,
      columns,
      key: isAll ? undefined : columns,
    };
  }

  private topOfEach(input: Relation): Relation {
    const keys = this.oneIn(4) ? [] : this.some(input.columns, 2);
    const place: Column = { name: this.name('c'), kind: 'integer' };
    const over = `${keys.length > 0 ? `PARTITION BY ${namesOf(keys)}` : ''} ${this.totalOrder(input)}`;
    const ranked = `SELECT *, ROW_NUMBER() OVER (${over}) AS ${place.name} FROM ${this.from(input)}`;
    const hasPlace = this.oneIn(2);
    const columns = hasPlace ? [...input.columns, place] : input.columns;
    const limit = this.pick(['= 1', '<= 2', '< 4', 'BETWEEN 2 AND 3']);
    return {
      sql: `SELECT ${namesOf(columns)} FROM (${ranked}) ${this.name('t')} WHERE ${place.name} ${limit}`,
      columns,
      key: hasPlace ? [...keys, place] : input.key,
    };
  }

  private limit(input: Relation): Relation {
    const limit = `LIMIT ${1 + this.random(5)}${this.oneIn(4) ? ' OFFSET 1' : ''}`;
    const sorted = `SELECT * FROM ${this.from(input)} ${this.totalOrder(input)} ${limit}`;
    return { ...input, sql: `SELECT * FROM (${sorted}) ${this.name('t')}` };
  }

  /** Rows that tie are equal, so it does not matter which is first. */
  private totalOrder({ columns, key = columns }: Relation): string {
    const terms = [...new Set([...this.some(columns, 2), ...key])].map(
      ({ name }) => `${name} ${this.pick(['ASC', 'DESC'])} NULLS ${this.pick(['FIRST', 'LAST'])}`,
    );
    return `ORDER BY ${terms.join(', ')}`;
  }

  private correlated(outer: Scope, depth: number): Relation {
    const input = this.relation(this.random(depth), this.oneIn(3) ? outer : []);
    const operators = this.pick([['='], ['='], ['=', '='], ['=', '<>'], ['>'], ['IS NOT DISTINCT FROM']]);
    return this.filter(input, operators.map((it) => this.across(input.columns, outer, it)).join(' AND '));
  }

  private subquery(outer: Scope, depth: number): Relation {
    return this.oneIn(3) ? this.relation(this.random(depth)) : this.correlated(outer, depth);
  }

  private scalar(outer: Scope, depth: number): Item {
    const rows = this.subquery(outer, depth);
    const [call, kind] = this.call(rows.columns);
    return [`(SELECT ${call} FROM ${this.from(rows)})`, kind];
  }

  /** A condition with a subquery. */
  private test(outer: Scope, depth: number): string {
    if (this.oneIn(5)) {
      const [value, kind] = this.scalar(outer, depth);
      return `(${this.ofKind(outer, kind)} ${this.pick(COMPARISONS)} ${value})`;
    }
    const rows = this.subquery(outer, depth);
    if (this.oneIn(3)) return `(${this.pick(['', 'NOT '])}EXISTS (${rows.sql}))`;
    const isIn = !this.oneIn(4);
    const columns = this.some(rows.columns, isIn ? 2 : 1);
    const operator = isIn
      ? this.pick(['IN', 'NOT IN'])
      : `${this.pick(COMPARISONS)} ${this.pick(['ANY', 'ALL'])}`;
    const values = columns.map(({ kind }) => this.ofKind(outer, kind)).join(', ');
    return `((${values}) ${operator} (SELECT ${namesOf(columns)} FROM ${this.from(rows)}))`;
  }

  private condition(scope: Scope, outer: Scope = []): string {
    if (outer.length > 0) return this.across(scope, outer, this.pick(COMPARISONS));
    return this.pick([
      () => this.againstLiteral(this.value(scope)),
      () => this.across(scope, scope, this.pick(['<=', '>=', '<>'])),
      () => `${this.pick(scope).name} IS ${this.pick(['', 'NOT ', 'NOT '])}NULL`,
      () => `(${this.condition(scope)} OR ${this.condition(scope)})`,
    ])();
  }

  /** Compares a column of each, of one kind if they have such. */
  private across(left: Scope, right: Scope, operator: string): string {
    const shared = left.filter(({ kind }) => right.some((other) => other.kind === kind));
    if (shared.length === 0) return `(${this.asInteger(left)} ${operator} ${this.asInteger(right)})`;
    const { name, kind } = this.pick(shared);
    return `(${name} ${operator} ${this.ofKind(right, kind)})`;
  }

  private againstLiteral([value, kind]: Item): string {
    return `${value} ${this.pick(['<>', '<=', '>', '>='])} ${this.literal(kind)}`;
  }

  private value(scope: Scope): Item {
    const { name, kind } = this.pick(scope);
    const forms = [
      name,
      `COALESCE(${name}, ${this.literal(kind)})`,
      `NULLIF(${name}, ${this.literal(kind)})`,
      `(${name} ${kind === 'text' ? '||' : this.pick(['+', '-'])} ${this.ofKind(scope, kind)})`,
    ];
    return [this.pick(forms), kind];
  }

  private call(scope: Scope): Item {
    const [value, kind] = this.oneIn(4) ? this.value(scope) : itemOf(this.pick(scope));
    const calls: Item[] = [
      ['COUNT(*)', 'integer'],
      [`COUNT(${value})`, 'integer'],
      [`COUNT(DISTINCT ${value})`, 'integer'],
      [`MIN(${value})`, kind],
      [`MAX(${value})`, kind],
    ];
    if (kind !== 'text') calls.push([`SUM(${value})`, kind], [`SUM(DISTINCT ${value})`, kind]);
    const filter = this.oneIn(6) ? ` FILTER (WHERE ${this.condition(scope)})` : '';
    if (kind !== 'text' && this.oneIn(6)) {
      // The two round differently, so the result is cut to quarters, well away from any likely value.
      const call = `${this.pick(['AVG', 'VAR_POP', 'VAR_SAMP'])}(CAST(${value} AS DOUBLE PRECISION))${filter}`;
      return [`(FLOOR(4 * ${call} + 0.0001234) / 4)`, 'fraction'];
    }
    const [call, result] = this.pick(calls);
    return [call + filter, result];
  }

  private ofKind(scope: Scope, kind: Kind): string {
    const fitting = scope.filter((column) => column.kind === kind);
    if (fitting.length > 0) return this.pick(fitting).name;
    return kind === 'text' ? `CASE WHEN ${this.asInteger(scope)} > 1 THEN 'x' END` : this.asInteger(scope);
  }

  private asInteger(scope: Scope): string {
    const { name, kind } = this.pick(scope);
    return { integer: name, fraction: `CAST(${name} * 4 AS INT)`, text: `CHAR_LENGTH(${name})` }[kind];
  }

  private literal(kind: Kind): string {
    return kind === 'text' ? `'${this.pick(TEXTS)}'` : String(this.random(3));
  }

  private select(items: readonly Item[], rest: string): Relation {
    const columns = items.map(([, kind]) => ({ name: this.name('c'), kind }));
    return {
      sql: `SELECT ${items.map(([sql], at) => `${sql} AS ${columns[at].name}`).join(', ')} ${rest}`,
      columns,
    };
  }

  private from({ sql }: Relation): string {
    return `(${sql}) ${this.name('t')}`;
  }

  private name(prefix: string): string {
    return `${prefix}${this.names++}`;
  }

  private some(columns: Scope, most: number): Column[] {
    return [...new Set(Array.from({ length: 1 + this.random(most) }, () => this.pick(columns)))];
  }

  private pick<T>(items: readonly T[]): T {
    return items[this.random(items.length)];
  }

  private oneIn(chances: number): boolean {
    return this.random(chances) === 0;
  }
}
