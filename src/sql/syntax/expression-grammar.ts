import { EOF } from 'chevrotain';
import { callOf, type Call, type Expression, type Name, type Query } from './ast.js';
import { CallGrammar } from './call-grammar.js';
import { joinBalanced, MAX_NESTING } from './limits.js';
import { BYTES, NUMBER, type Word } from './tokens.js';

/** Each comparison, with the one that holds where it is false. */
const NEGATIONS = { '=': '<>', '<>': '=', '!=': '=', '<': '>=', '<=': '>', '>': '<=', '>=': '<' } as const;

function stringOf({ at, text }: Name): Expression {
  return { kind: 'string', at, text };
}

/** Operators, from the loosest binding to the tightest, then literals, names and subqueries. */
export abstract class ExpressionGrammar extends CallGrammar {
  protected abstract readonly query: () => Query;

  protected readonly expression: () => Expression = this.define('Expression', () =>
    this.nested(() => this.connect(this.conjunction, 'OR')),
  );
  private readonly conjunction = this.define('Conjunction', () => this.connect(this.negation, 'AND'));

  /** Generated scripts have thousands of these in a row, and how they are grouped changes nothing. */
  private connect(operand: () => Expression, word: 'AND' | 'OR'): Expression {
    const terms = [{ at: this.here(), value: operand() }];
    this.many(0, () => terms.push({ at: this.words(word), value: operand() }));
    return joinBalanced(terms, (left, right) => ({
      at: left.at,
      value: callOf(right.at, word, left.value, right.value),
    })).value;
  }

  private readonly negation: () => Expression = this.define('Negation', () =>
    this.choice(
      0,
      'an expression',
      () => callOf(this.words('NOT'), 'NOT', this.nested(this.negation)),
      this.predicate,
    ),
  );

  private readonly predicate = this.define('Predicate', () => {
    let value = this.sum();
    this.many(0, () => {
      const at = this.here();
      const negated = (isNegated: boolean, test: Call): Call => (isNegated ? callOf(at, 'NOT', test) : test);
      value = this.choice(
        0,
        'a comparison',
        () => this.comparison(at, value),
        () => {
          this.words('IS');
          return negated(this.has(0, 'NOT'), this.isTest(at, value));
        },
        () => negated(this.has(1, 'NOT'), this.rangeTest(at, value)),
      );
    });
    return value;
  });

  private comparison(at: number, value: Expression): Call {
    const operator = this.oneOf(1, '=', '<>', '!=', '<', '<=', '>', '>=');
    return this.choiceIf(
      7,
      () => this.isQuantifierAhead(),
      'an expression',
      () => {
        const isAll = this.oneOf(8, 'ALL', 'ANY', 'SOME') === 'ALL';
        // A comparison holds for all rows if its negation holds for none.
        const any = this.withQuery(callOf(at, `${isAll ? NEGATIONS[operator] : operator} ANY`, value));
        return isAll ? callOf(at, 'NOT', any) : any;
      },
      () => callOf(at, operator, value, this.sum()),
    );
  }

  private isQuantifierAhead(): boolean {
    return this.isAhead(1, 'ALL') || (this.isAhead(1, 'ANY', 'SOME') && this.isSubqueryAhead(2));
  }

  /** Whether a bracket comes next that holds a query, and not an expression that starts with one. */
  private isSubqueryAhead(distance = 1): boolean {
    let [next, depth] = [distance, 0];
    for (; depth <= MAX_NESTING && this.isAhead(next, '('); next++) depth++;
    if (depth === 0 || !this.isAhead(next, 'SELECT', 'WITH', 'VALUES')) return false;
    // Each further opening bracket must be followed, once it closes, by the rest of a query.
    for (let open = depth; depth > 1 && this.LA(next).tokenType !== EOF; next++) {
      open += Number(this.isAhead(next, '(')) - Number(this.isAhead(next, ')'));
      if (open >= depth) continue;
      depth = open;
      if (!this.isAhead(next + 1, ')', 'UNION', 'INTERSECT', 'EXCEPT', 'ORDER', 'LIMIT', 'FETCH'))
        return false;
    }
    return true;
  }

  private withQuery(start: Call): Call {
    return { ...start, query: this.between('(', ')', this.query) };
  }

  private isTest(at: number, value: Expression): Call {
    return this.choice(
      2,
      'NULL, TRUE, FALSE, UNKNOWN, JSON or DISTINCT FROM',
      () => callOf(at, 'IS JSON', value, this.jsonKind()),
      () => callOf(at, `IS ${this.oneOf(3, 'NULL', 'TRUE', 'FALSE', 'UNKNOWN')}`, value),
      () => callOf(this.words('DISTINCT', 'FROM'), 'IS DISTINCT FROM', value, this.sum()),
    );
  }

  private rangeTest(at: number, value: Expression): Call {
    return this.choice(
      4,
      'IN, BETWEEN or LIKE',
      () => {
        const inAt = this.words('IN');
        return this.choiceIf(
          9,
          () => this.isSubqueryAhead(),
          '"("',
          () => this.withQuery(callOf(inAt, '= ANY', value)),
          () => callOf(inAt, 'IN', value, ...this.bracketedList(1, this.expression)),
        );
      },
      () => {
        this.words('BETWEEN');
        const symmetry = this.option(2, () => this.oneOf(5, 'SYMMETRIC', 'ASYMMETRIC'));
        const low = this.sum();
        this.words('AND');
        const high = this.sum();
        const within = (from: Expression, to: Expression): Call =>
          callOf(at, 'AND', callOf(at, '>=', value, from), callOf(at, '<=', value, to));
        return symmetry === 'SYMMETRIC'
          ? callOf(at, 'OR', within(low, high), within(high, low))
          : within(low, high);
      },
      () => {
        const name = this.oneOf(6, 'LIKE', 'SIMILAR');
        this.has(3, 'TO');
        const pattern = this.sum();
        const escape = this.after(4, ['ESCAPE'], this.sum);
        return callOf(at, name === 'LIKE' ? name : 'SIMILAR TO', value, pattern, ...(escape ? [escape] : []));
      },
    );
  }

  protected readonly sum = this.define('Sum', () => this.chain(this.product, '+', '-'));
  private readonly product = this.define('Product', () => this.chain(this.signed, '*', '/', '%', '||'));

  private chain(operand: () => Expression, ...operators: Word[]): Expression {
    let value = operand();
    this.many(0, () => {
      value = callOf(this.here(), this.oneOf(0, ...operators), value, operand());
    });
    return value;
  }

  private readonly signed: () => Expression = this.define('Signed', () =>
    this.choice(
      0,
      'an expression',
      () => callOf(this.here(), this.oneOf(1, '+', '-'), this.nested(this.signed)),
      this.postfix,
    ),
  );

  private readonly postfix = this.define('Postfix', () => {
    let value = this.primary();
    this.many(0, {
      GATE: () => !(this.isAhead(1, '.') && this.isAhead(2, '*')),
      DEF: () => {
        value = this.choice<Expression>(
          0,
          'a field name',
          () => callOf(this.here(), 'ITEM', value, this.between('[', ']', this.expression)),
          () => {
            this.words('.');
            const name = this.identifier();
            if (value.kind === 'reference' && value.path.length < MAX_NESTING)
              return { ...value, path: [...value.path, name] };
            return callOf(name.at, '.', value, stringOf(name));
          },
        );
      },
    });
    return value;
  });

  private readonly primary = this.define('Primary', (): Expression => {
    const at = this.here();
    return this.choice<Expression>(
      0,
      'an expression',
      () => ({ kind: 'number', at, text: this.CONSUME(NUMBER).image }),
      () => stringOf(this.string()),
      () => ({ kind: 'bytes', at, text: this.CONSUME(BYTES).image.slice(2, -1) }),
      () => ({ kind: 'boolean', at, text: this.oneOf(1, 'TRUE', 'FALSE') }),
      () => ({ kind: 'null', at, text: this.oneOf(2, 'NULL') }),
      () => this.withQuery(callOf(this.words('EXISTS'), 'EXISTS')),
      () =>
        this.choiceIf<Expression>(
          4,
          () => this.isSubqueryAhead(),
          'an expression',
          () => this.withQuery(callOf(at, '(SELECT)')),
          () => {
            const items = this.bracketedList(0, this.expression);
            return items.length === 1 ? items[0] : callOf(at, 'ROW', ...items);
          },
        ),
      () =>
        callOf(
          at,
          this.oneOf(3, 'ARRAY', 'MAP'),
          ...this.between('[', ']', () => this.list(1, this.expression)),
        ),
      this.interval,
      this.caseExpression,
      this.cast,
      this.trim,
      this.position,
      this.functionCall,
      () => {
        const name = this.identifier();
        const text = this.option(0, () => this.string());
        if (text) return callOf(at, `${name.text.toUpperCase()} LITERAL`, stringOf(text));
        return { kind: 'reference', at, path: [name] };
      },
    );
  });
}
