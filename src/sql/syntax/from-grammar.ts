import { fail } from '../sql-error.js';
import type {
  Alias,
  Expression,
  From,
  Join,
  Option,
  Subquery,
  TableArgument,
  TableFunction,
  TableReference,
} from './ast.js';
import { MAX_JOINS, MAX_NESTING } from './limits.js';
import { PatternGrammar } from './pattern-grammar.js';
import { OPTIONS_HINT } from './tokens.js';

/** What follows FROM: tables, joins, subqueries and table functions. */
export abstract class FromGrammar extends PatternGrammar {
  protected aliasName(site: number): TableReference['name'] {
    this.has(site, 'AS');
    return this.identifier();
  }

  protected readonly from: () => From = this.define('From', () => {
    let left = this.aliasedTable();
    let joins = 0;
    this.many(0, () => {
      const at = this.here();
      if (++joins > MAX_JOINS)
        fail({ at }, `A FROM has at most ${MAX_JOINS} joins. Divide the work into several jobs.`);
      left = this.choice<Join>(
        0,
        'JOIN',
        () => ({ kind: 'join', at: this.words(','), type: 'inner', left, right: this.aliasedTable() }),
        () => ({
          kind: 'join',
          at: this.words('CROSS', 'JOIN'),
          type: 'inner',
          left,
          right: this.aliasedTable(),
        }),
        () => {
          const side = this.option(0, () => this.oneOf(1, 'INNER', 'LEFT', 'RIGHT', 'FULL')) ?? 'INNER';
          this.has(1, 'OUTER');
          this.words('JOIN');
          const type = this.ACTION(() => side.toLowerCase() as Join['type']);
          return { kind: 'join', at, type, left, right: this.aliasedTable(), ...this.joinCondition() };
        },
      );
    });
    return left;
  });

  private readonly joinCondition = this.define('JoinCondition', () =>
    this.choice<Pick<Join, 'on' | 'using'>>(
      0,
      'ON or USING',
      () => {
        this.words('ON');
        return { on: this.expression() };
      },
      () => {
        this.words('USING');
        return { using: this.nameList() };
      },
    ),
  );

  private readonly aliasedTable = this.define('AliasedTable', (): From => {
    const at = this.here();
    const isLateral = this.has(0, 'LATERAL');
    const table = this.or(0, {
      ERR_MSG: 'a table',
      DEF: [
        { GATE: () => this.isQueryAhead(), ALT: () => ({ ...this.subquery(), isLateral }) },
        { ALT: () => this.between('(', ')', () => this.nested(this.from)) },
        {
          ALT: () => {
            this.words('TABLE');
            return this.between('(', ')', this.tableFunction);
          },
        },
        { ALT: this.tableFunction },
        {
          ALT: () => ({
            ...this.tableReference(),
            asOf: this.after(1, ['FOR', 'SYSTEM_TIME', 'AS', 'OF'], this.sum),
          }),
        },
      ],
    }) as From;
    const named = (inner: From, alias: Alias | undefined): From =>
      alias ? { kind: 'aliased', at, table: inner, alias } : inner;
    const input = named(table, this.option(2, this.tableAlias));
    const matches = this.option(3, () =>
      named({ kind: 'match', table: input, ...this.matchClause() }, this.option(4, this.tableAlias)),
    );
    return matches ?? input;
  });

  private readonly tableAlias = this.define('TableAlias', (): Alias => ({
    name: this.aliasName(0),
    columns: this.option(1, this.nameList),
  }));

  /** Whether SELECT, WITH or VALUES comes next, after any opening brackets. */
  protected isQueryAhead(): boolean {
    let distance = 1;
    while (distance <= MAX_NESTING && this.isAhead(distance, '(')) distance++;
    return this.isAhead(distance, 'SELECT', 'WITH', 'VALUES');
  }

  private readonly subquery = this.define('Subquery', (): Subquery => ({
    kind: 'subquery',
    at: this.here(),
    query: this.between('(', ')', this.query),
  }));

  protected readonly tableReference = this.define('TableReference', (): TableReference => ({
    kind: 'table',
    at: this.here(),
    name: this.tableName(),
    options: this.option(0, () => {
      this.CONSUME(OPTIONS_HINT);
      const options = this.bracketedList(0, this.keyValue);
      this.words('*/');
      return options;
    }),
  }));

  /** There is one catalog with one database, which go by Flink's default names. */
  protected readonly tableName = this.define('TableName', () => {
    let name = this.identifier();
    this.many(0, () => {
      this.words('.');
      this.ACTION(() => {
        if (['default_catalog', 'default_database'].includes(name.text)) return;
        fail(name, 'Catalogs and databases are not supported. Name the table alone.');
      });
      name = this.identifier();
    });
    return name;
  });

  protected readonly keyValue = this.define('KeyValue', (): Option => {
    const key = this.string();
    this.words('=');
    return { key, value: this.string() };
  });

  private readonly tableFunction = this.define('TableFunction', (): TableFunction => ({
    kind: 'function',
    at: this.here(),
    name: this.identifier().text.toUpperCase(),
    args: this.bracketedList(0, () => ({
      name: this.option(0, { GATE: () => this.isAhead(2, '=>'), DEF: this.argumentName }),
      value: this.argumentValue(),
    })),
    hasOrdinality: this.has(1, 'WITH', 'ORDINALITY'),
  }));

  private readonly argumentName = this.define('ArgumentName', () => {
    const name = this.identifier();
    this.words('=>');
    return name;
  });

  private readonly argumentValue = this.define(
    'ArgumentValue',
    () =>
      this.or(0, {
        ERR_MSG: 'an argument',
        DEF: [
          { GATE: () => this.isAhead(1, 'TABLE') || this.isQueryAhead(), ALT: this.tableArgument },
          { ALT: this.expression },
        ],
      }) as TableArgument | Expression,
  );

  private readonly tableArgument = this.define('TableArgument', (): TableArgument => ({
    kind: 'data',
    at: this.here(),
    table: this.choice<TableArgument['table']>(0, 'TABLE and a name', this.subquery, () => {
      this.words('TABLE');
      return this.choice(1, 'a table', this.tableReference, () =>
        this.between('(', ')', this.tableReference),
      );
    }),
    partitionBy: this.after(0, ['PARTITION', 'BY'], () => {
      const keys = [this.expression()];
      // The keys end where the next argument starts: DESCRIPTOR(…), or a name and "=>".
      this.many(0, {
        GATE: () => !this.isAhead(3, '(', '=>'),
        DEF: () => {
          this.words(',');
          keys.push(this.expression());
        },
      });
      return keys;
    }),
  }));
}
