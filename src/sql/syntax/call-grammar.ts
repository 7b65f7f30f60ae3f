import { fail } from '../sql-error.js';
import { callOf, type Call, type Expression, type Name, type Over } from './ast.js';
import { withJsonAggregate } from './json-grammar.js';
import { NUMBER } from './tokens.js';
import { WindowGrammar } from './window-grammar.js';

/** The words that may stand between a function's arguments. */
const SEPARATORS: Readonly<Partial<Record<string, readonly string[]>>> = {
  SUBSTRING: ['FROM', 'FOR'],
  OVERLAY: ['PLACING', 'FROM', 'FOR'],
  EXTRACT: ['FROM'],
  FLOOR: ['TO'],
  CEIL: ['TO'],
  CEILING: ['TO'],
};

/**
 * The names that operators have in the tree. Only the grammar checks an operator's arguments, so no function call may
 * use them.
 */
const OPERATOR_NAME = /[^\w$]|^(ITEM|IN|AND|OR|NOT|LIKE|EXISTS|CASE|CAST|TRY_CAST)$/;

/** Function calls, and the forms with a syntax of their own, such as CASE, CAST and INTERVAL. */
export abstract class CallGrammar extends WindowGrammar {
  protected readonly interval = this.define('Interval', (): Expression => {
    const at = this.words('INTERVAL');
    const sign = this.option(0, () => this.oneOf(0, '+', '-'));
    const unit = (site: number): Name => {
      const name = this.identifier();
      this.option(site, () => this.bracketedList(site, () => this.CONSUME(NUMBER)));
      return name;
    };
    const value: Expression = {
      kind: 'interval',
      at,
      text: this.string().text,
      from: unit(1),
      to: this.after(2, ['TO'], () => unit(3)),
    };
    return sign === '-' ? callOf(at, '-', value) : value;
  });

  /** The arguments are each condition and its result, then the result otherwise. */
  protected readonly caseExpression = this.define('Case', () => {
    const at = this.words('CASE');
    const subject = this.option(0, this.expression);
    const args: Expression[] = [];
    this.atLeastOne(0, () => {
      const whenAt = this.words('WHEN');
      const tests = this.list(1, this.expression);
      if (!subject && tests.length > 1) fail(tests[1], 'Expected THEN after one condition.');
      this.words('THEN');
      args.push(subject ? callOf(whenAt, 'IN', subject, ...tests) : tests[0], this.expression());
    });
    const otherwise = this.after(1, ['ELSE'], this.expression) ?? { kind: 'null', at, text: 'NULL' };
    this.words('END');
    return { ...callOf(at, 'CASE'), args: [...args, otherwise] };
  });

  protected readonly cast = this.define('Cast', (): Call => {
    const start = callOf(this.here(), this.oneOf(0, 'CAST', 'TRY_CAST'));
    return this.between('(', ')', () => {
      const args = [this.expression()];
      this.words('AS');
      return { ...start, args, type: this.typeName() };
    });
  });

  /** The arguments are the text, then the characters to remove. */
  protected readonly trim = this.define('Trim', () => {
    const at = this.words('TRIM', '(');
    const side = this.option(0, () => this.oneOf(0, 'BOTH', 'LEADING', 'TRAILING'));
    const first = this.option(1, this.expression);
    const text = this.after(2, ['FROM'], this.expression);
    this.words(')');
    const name = side === 'LEADING' ? 'LTRIM' : side === 'TRAILING' ? 'RTRIM' : 'BTRIM';
    return callOf(at, name, ...[text, first].filter((arg) => arg !== undefined));
  });

  protected readonly position = this.define('Position', () => {
    const at = this.words('POSITION', '(');
    const operand = (): Expression => this.nested(this.sum);
    const sought = operand();
    this.words('IN');
    const args = [sought, operand(), this.after(0, ['FROM'], operand)];
    this.words(')');
    return callOf(at, 'LOCATE', ...args.filter((arg) => arg !== undefined));
  });

  protected readonly functionCall = this.define('FunctionCall', (): Call => {
    const at = this.here();
    const name = this.choice<string>(
      0,
      'a function',
      () => this.identifier().text.toUpperCase(),
      () => this.oneOf(1, 'LEFT', 'RIGHT'),
    );
    this.ACTION(() => {
      if (OPERATOR_NAME.test(name)) fail({ at }, `There is no function ${name}.`);
    });
    this.words('(');
    const isDistinct = this.option(0, () => this.oneOf(2, 'DISTINCT', 'ALL')) === 'DISTINCT';
    const isStar = this.has(1, '*');
    const args: Expression[] = [];
    this.option(2, () => {
      this.skipJsonKey(6, name);
      args.push(this.expression());
      this.many(0, () => {
        const separator = {
          at: this.here(),
          word: this.oneOf(3, ',', 'FROM', 'FOR', 'PLACING', 'TO', 'VALUE'),
        };
        this.ACTION(() => {
          if (separator.word === 'VALUE' && name.startsWith('JSON_OBJECT') && args.length % 2 === 1) return;
          if (separator.word === ',' || SEPARATORS[name]?.[args.length - 1] === separator.word) return;
          fail(separator, `Expected "," or ")", but found "${separator.word}".`);
        });
        this.skipJsonKey(7, args.length % 2 === 0 ? name : '');
        args.push(this.expression());
      });
    });
    const type = this.after(3, ['RETURNING'], this.typeName);
    const ignoresNulls = this.option(9, {
      GATE: () => name === 'ARRAY_AGG',
      DEF: () => {
        const treatment = this.oneOf(9, 'IGNORE', 'RESPECT');
        this.words('NULLS');
        return treatment === 'IGNORE';
      },
    });
    this.many(1, () => args.push(this.jsonClause()));
    this.words(')');
    const filter = this.after(4, ['FILTER', '(', 'WHERE'], () => {
      const condition = this.expression();
      this.words(')');
      return condition;
    });
    const over = this.after(5, ['OVER'], () =>
      this.choice<Over>(4, 'a window', this.window, () => ({ at: this.here(), base: this.identifier() })),
    );
    return withJsonAggregate({
      kind: 'call',
      at,
      name,
      args,
      isDistinct,
      isStar,
      ignoresNulls,
      filter,
      over,
      type,
    });
  });
}
