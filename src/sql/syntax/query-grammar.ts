import { fail } from '../sql-error.js';
import {
  callOf,
  type Expression,
  type Option,
  type Ordered,
  type Query,
  type Select,
  type SelectItem,
  type Values,
  type View,
} from './ast.js';
import { FromGrammar } from './from-grammar.js';
import { NUMBER, STATE_TTL_HINT } from './tokens.js';

/** SELECT, VALUES and WITH, the set operations, and ORDER BY with its limits. */
export class QueryGrammar extends FromGrammar {
  protected readonly query: () => Query = this.define('Query', () => this.nested(this.queryBody));

  private readonly queryBody = this.define('QueryBody', (): Query => {
    const at = this.here();
    const views = this.after(0, ['WITH'], () => this.list(0, this.commonTable));
    let body = this.intersection();
    this.many(1, () => {
      const operatorAt = this.here();
      const kind = this.oneOf(1, 'UNION', 'EXCEPT') === 'UNION' ? 'union' : 'except';
      body = { kind, at: operatorAt, isAll: this.keepsDuplicates(), left: body, right: this.intersection() };
    });
    const clauses = this.orderAndLimit();
    body = this.ACTION(() => (clauses ? { ...clauses, body } : body));
    return views ? { kind: 'with', at, views, body } : body;
  });

  private readonly orderAndLimit = this.define('OrderAndLimit', (): Omit<Ordered, 'body'> | undefined => {
    const at = this.here();
    const orderBy = this.after(0, ['ORDER', 'BY'], () => this.list(0, this.ordering));
    const limit = this.after(1, ['LIMIT'], () =>
      this.choice(0, 'a number of rows', this.rowCount, () => {
        this.words('ALL');
        return Infinity;
      }),
    );
    const offset = this.option(2, { GATE: () => this.isNameAhead('OFFSET'), DEF: this.offset });
    const fetched = this.option(3, { GATE: () => limit === undefined, DEF: this.fetch });
    if ([orderBy, limit, offset, fetched].every((clause) => clause === undefined)) return undefined;
    return {
      kind: 'ordered',
      at,
      orderBy: orderBy ?? [],
      limit: limit ?? fetched ?? Infinity,
      offset: offset ?? 0,
    };
  });

  private readonly offset = this.define('Offset', () => {
    this.identifier();
    const count = this.rowCount();
    this.option(0, () => this.oneOf(0, 'ROW', 'ROWS'));
    return count;
  });

  private readonly fetch = this.define('Fetch', () => {
    this.words('FETCH');
    this.among(this.identifier(), ['FIRST', 'NEXT']);
    const count = this.option(0, this.rowCount) ?? 1;
    this.oneOf(0, 'ROW', 'ROWS');
    this.among(this.identifier(), ['ONLY']);
    return count;
  });

  private readonly rowCount = this.define('RowCount', () => {
    const { image, startOffset } = this.CONSUME(NUMBER);
    return this.ACTION(() =>
      /^\d{1,15}$/.test(image)
        ? Number(image)
        : fail({ at: startOffset }, 'This must be a whole number of rows.'),
    );
  });

  /** INTERSECT binds more tightly than UNION and EXCEPT. */
  private readonly intersection = this.define('Intersection', (): Query => {
    let left = this.queryTerm();
    this.many(0, () => {
      const at = this.words('INTERSECT');
      left = { kind: 'intersect', at, isAll: this.keepsDuplicates(), left, right: this.queryTerm() };
    });
    return left;
  });

  private keepsDuplicates(): boolean {
    return this.option(1, () => this.oneOf(0, 'ALL', 'DISTINCT')) === 'ALL';
  }

  private readonly commonTable = this.define('CommonTable', (): View => {
    const alias = { name: this.identifier(), columns: this.option(0, this.nameList) };
    this.words('AS');
    return { ...alias, query: this.between('(', ')', this.query) };
  });

  private readonly queryTerm = this.define('QueryTerm', () =>
    this.choice<Query>(0, 'SELECT', this.select, this.values, () => this.between('(', ')', this.query)),
  );

  private readonly values = this.define('Values', (): Values => {
    const at = this.words('VALUES');
    const rows = this.list(0, this.expression);
    const valuesOf = (row: Expression): readonly Expression[] =>
      row.kind === 'call' && row.name === 'ROW' && row.args.length > 0 ? row.args : [row];
    return { kind: 'values', at, rows: this.ACTION(() => rows.map(valuesOf)) };
  });

  private readonly select = this.define('Select', (): Select => ({
    kind: 'select',
    at: this.words('SELECT'),
    stateTtls: this.option(7, this.stateTtlHint),
    isDistinct: this.option(0, () => this.oneOf(0, 'DISTINCT', 'ALL')) === 'DISTINCT',
    items: this.list(0, this.selectItem),
    from: this.after(1, ['FROM'], this.from),
    where: this.after(2, ['WHERE'], this.expression),
    groupBy: this.after(3, ['GROUP', 'BY'], () => this.list(1, this.groupingElement)),
    having: this.after(4, ['HAVING'], this.expression),
    windows: this.after(5, ['WINDOW'], () => this.list(2, this.namedWindow)) ?? [],
    qualify: this.after(6, ['QUALIFY'], this.expression),
  }));

  private readonly stateTtlHint = this.define('StateTtlHint', (): Option[] => {
    this.CONSUME(STATE_TTL_HINT);
    const ttls = this.bracketedList(0, () => {
      const key = this.choice(
        0,
        'the name of a table',
        () => this.string(),
        () => this.identifier(),
      );
      this.words('=');
      return { key, value: this.string() };
    });
    this.words('*/');
    return ttls;
  });

  /** ROLLUP and CUBE are read as calls, and keys in brackets as a ROW. */
  private readonly groupingElement: () => Expression = this.define('GroupingElement', () =>
    this.choice<Expression>(
      0,
      'an expression',
      () => callOf(this.words('(', ')'), 'ROW'),
      () => {
        const start = callOf(this.words('GROUPING', 'SETS'), 'GROUPING SETS');
        return { ...start, args: this.bracketedList(0, () => this.nested(this.groupingElement)) };
      },
      this.expression,
    ),
  );

  private readonly namedWindow = this.define('NamedWindow', () => {
    const name = this.identifier();
    this.words('AS');
    return { name, over: this.window() };
  });

  private readonly selectItem = this.define('SelectItem', () =>
    this.choice<SelectItem>(
      0,
      'an expression',
      () => ({ kind: 'star', at: this.words('*'), path: [] }),
      () => {
        const value = this.expression();
        const isStar = this.has(0, '.', '*');
        const alias = this.option(1, () => this.aliasName(2));
        return this.ACTION(() => {
          if (!isStar) return { kind: 'value', value, alias };
          if (value.kind !== 'reference' || alias)
            fail(value, 'Write ".*" after the name of a table or a row, with no alias.');
          return { kind: 'star', at: value.at, path: value.path };
        });
      },
    ),
  );
}
