import type { Expression } from '../syntax/ast.js';
import type { NamedValue, Value } from './value.js';

export interface Column extends NamedValue {
  /** The name or alias of its table. */
  readonly table?: string;
  /** Whether it is found only with its table's name: USING has put another in its place. */
  readonly isShadowed?: boolean;
}

/** What the names in an expression can mean. */
export interface Scope {
  readonly columns: readonly Column[];
  /** When the row was read. Undefined once rows have been aggregated or joined. */
  readonly now?: Value;
  /** The values of the subqueries that have been joined to these rows. */
  readonly subqueries?: ReadonlyMap<Expression, Value>;
}
