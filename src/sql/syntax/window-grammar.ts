import type { Expression, FrameBound, Ordering, Over } from './ast.js';
import { JsonGrammar } from './json-grammar.js';

/** What follows OVER, and the items of an ORDER BY. */
export abstract class WindowGrammar extends JsonGrammar {
  protected abstract readonly expression: () => Expression;

  protected readonly window = this.define('Window', (): Over => {
    const at = this.here();
    return this.between('(', ')', () => ({
      at,
      base: this.option(0, () => this.identifier()),
      partitionBy: this.after(1, ['PARTITION', 'BY'], () => this.list(0, this.expression)),
      orderBy: this.after(2, ['ORDER', 'BY'], () => this.list(1, this.ordering)),
      frame: this.option(3, () => {
        const unit = this.oneOf(0, 'ROWS', 'RANGE') === 'ROWS' ? 'rows' : 'range';
        this.has(4, 'BETWEEN');
        return { unit, from: this.frameBound(), to: this.after(5, ['AND'], this.frameBound) } as const;
      }),
    }));
  });

  protected readonly ordering = this.define('Ordering', (): Ordering => ({
    value: this.expression(),
    descending: this.option(0, () => this.oneOf(0, 'ASC', 'DESC')) === 'DESC',
    nulls: this.after(1, ['NULLS'], () => this.oneOf(1, 'FIRST', 'LAST')),
  }));

  private readonly frameBound = this.define('FrameBound', () =>
    this.choice<FrameBound>(
      0,
      'a bound such as UNBOUNDED PRECEDING or CURRENT ROW',
      () => ({ at: this.words('CURRENT', 'ROW'), side: 'CURRENT', distance: undefined }),
      () => ({
        at: this.words('UNBOUNDED'),
        distance: undefined,
        side: this.oneOf(1, 'PRECEDING', 'FOLLOWING'),
      }),
      () => ({
        at: this.here(),
        distance: this.nested(this.sum),
        side: this.oneOf(2, 'PRECEDING', 'FOLLOWING'),
      }),
    ),
  );
}
