import { fail } from '../sql-error.js';
import {
  LIKE_PARTS,
  LIKE_STRATEGIES,
  type Creation,
  type Insert,
  type Like,
  type Name,
  type Statement,
  type TableElement,
} from './ast.js';
import { QueryGrammar } from './query-grammar.js';

export class StatementGrammar extends QueryGrammar {
  constructor() {
    super();
    this.performSelfAnalysis();
  }

  readonly script = this.RULE('script', () => {
    const statements: (Statement | undefined)[] = [this.option(0, this.statement)];
    this.many(0, () => {
      this.words(';');
      statements.push(this.option(1, this.statement));
    });
    return statements.filter((statement) => statement !== undefined);
  });

  private readonly statement = this.define('Statement', () =>
    this.choice<Statement>(
      0,
      'a statement',
      this.create,
      this.drop,
      this.insert,
      this.query,
      this.statementSet,
      () => {
        this.words('SET');
        return { kind: 'set', option: this.keyValue() };
      },
    ),
  );

  private readonly create = this.define('Create', () => {
    this.words('CREATE');
    this.has(0, 'TEMPORARY');
    const creation = (site: number): Creation => {
      const ifNotExists = this.has(site, 'IF', 'NOT', 'EXISTS');
      return { ifNotExists, name: this.tableName() };
    };
    return this.choice<Statement>(
      0,
      'TABLE, VIEW or FUNCTION',
      () => {
        this.words('TABLE');
        const head = creation(1);
        const elements = this.option(4, () => this.bracketedList(0, this.tableElement).flat()) ?? [];
        this.comment();
        const partitionedBy = this.after(8, ['PARTITIONED', 'BY'], this.nameList);
        const options = this.after(5, ['WITH'], () => this.bracketedList(1, this.keyValue)) ?? [];
        const like = this.option(6, this.like);
        const query = this.option(7, {
          GATE: () => !like,
          DEF: () => {
            this.words('AS');
            return this.query();
          },
        });
        return { kind: 'createTable', ...head, elements, partitionedBy, options, like, query };
      },
      () => {
        this.words('VIEW');
        const head = { ...creation(2), columns: this.option(3, this.nameList) };
        this.comment();
        this.words('AS');
        return { kind: 'createView', ...head, query: this.query() };
      },
      this.createFunction,
    );
  });

  private readonly createFunction = this.define('CreateFunction', (): Statement => {
    this.has(0, 'SYSTEM');
    this.words('FUNCTION');
    const head = { ifNotExists: this.has(1, 'IF', 'NOT', 'EXISTS'), name: this.tableName() };
    this.words('AS');
    const source = this.string();
    const language = this.after(2, ['LANGUAGE'], () => this.identifier());
    // Read so that what is refused is the Java function, and not its syntax.
    const jars = this.after(3, ['USING'], () =>
      this.list(0, () => {
        this.words('JAR');
        return this.string();
      }),
    );
    return this.ACTION(() => ({
      kind: 'createFunction',
      ...head,
      source,
      language: language ?? jars?.at(0),
    }));
  });

  private readonly like = this.define('Like', (): Like => {
    this.words('LIKE');
    const base = this.tableName();
    const rules: Like['rules'][number][] = [];
    this.option(0, () =>
      this.between('(', ')', () =>
        this.atLeastOne(0, () => {
          const strategy = this.among(this.identifier(), LIKE_STRATEGIES);
          const word = this.choice<Name>(
            0,
            LIKE_PARTS.join(' or '),
            () => ({ at: this.words('ALL'), text: 'ALL' }),
            () => this.identifier(),
          );
          const part = this.among(word, LIKE_PARTS);
          this.ACTION(() => {
            if (rules.some((rule) => rule.part === part)) fail(word, `${part} is named twice.`);
          });
          rules.push({ strategy, part });
          this.has(1, ',');
        }),
      ),
    );
    return { base, rules };
  });

  private readonly drop = this.define('Drop', (): Statement => {
    this.words('DROP');
    this.has(0, 'TEMPORARY');
    this.has(2, 'SYSTEM');
    const kind = this.oneOf(0, 'TABLE', 'VIEW', 'FUNCTION') === 'FUNCTION' ? 'dropFunction' : 'drop';
    return { kind, ifExists: this.has(1, 'IF', 'EXISTS'), name: this.tableName() };
  });

  private readonly comment = this.define('CommentClause', () =>
    this.after(0, ['COMMENT'], () => this.string()),
  );

  private readonly tableElement = this.define('TableElement', () =>
    this.choice<TableElement[]>(
      0,
      'a column, WATERMARK or PRIMARY KEY',
      () => {
        const at = this.words('WATERMARK', 'FOR');
        const column = this.identifier();
        this.words('AS');
        return [{ kind: 'watermark', at, column, value: this.expression() }];
      },
      () => [this.primaryKey(0, this.nameList)],
      () => {
        const name = this.identifier();
        const column = this.column(name);
        const key = this.option(2, () => this.primaryKey(3, () => [name]));
        this.comment();
        return key ? [column, key] : [column];
      },
    ),
  );

  private column(name: Name): TableElement {
    return this.choice<TableElement>(
      1,
      'a type, or AS and an expression',
      () => {
        this.words('AS');
        return { kind: 'computed', name, value: this.expression() };
      },
      () => {
        const type = this.typeName();
        const metadata = this.after(5, ['METADATA'], () => ({
          key: this.after(6, ['FROM'], () => this.string()) ?? name,
          isVirtual: this.has(7, 'VIRTUAL'),
        }));
        return metadata ? { kind: 'metadata', name, type, ...metadata } : { kind: 'physical', name, type };
      },
    );
  }

  /** Uses the sites `site` and `site + 1`. */
  private primaryKey(site: number, columnsOf: () => Name[]): TableElement {
    this.after(site, ['CONSTRAINT'], () => this.identifier());
    const at = this.words('PRIMARY', 'KEY');
    const columns = columnsOf();
    // No key is enforced, whether or not it says so.
    this.has(site + 1, 'NOT', 'ENFORCED');
    return { kind: 'primaryKey', at, columns };
  }

  private readonly insert = this.define('Insert', (): Insert => {
    this.has(0, 'EXECUTE');
    return {
      kind: 'insert',
      at: this.words('INSERT', 'INTO'),
      table: this.tableReference(),
      columns: this.option(1, { GATE: () => !this.isQueryAhead(), DEF: this.nameList }),
      query: this.query(),
    };
  });

  private readonly statementSet = this.define('StatementSet', (): Statement => {
    this.choice(
      0,
      'STATEMENT SET',
      () => this.words('EXECUTE', 'STATEMENT', 'SET', 'BEGIN'),
      () => this.words('BEGIN', 'STATEMENT', 'SET', ';'),
    );
    const inserts: Insert[] = [];
    this.atLeastOne(0, () => {
      inserts.push(this.insert());
      this.words(';');
    });
    this.words('END');
    return { kind: 'statementSet', inserts };
  });
}
