/**
 * What the operators that pass rows on in order share. A stored row has a *head*, its key's hash and its keys; a
 * *sequence*, which orders the rows of one key; and a *payload*, the input's other columns that later steps use. A row
 * is *done* once its results have been emitted.
 */
import { flatten } from '../../data/flatten.js';
import { describeType, type RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import { column, type ColumnExpr, type Expr } from '../../expressions/tree.js';
import { HASH, type OperatorResults } from '../core/definition.js';
import { asKey, INT32, type InputRow, type NamedExpr } from '../core/input-row.js';
import { ProgramBuilder, type NamedType } from '../core/program-builder.js';

/** A stored column, and its value in terms of the input's columns. */
export interface StoredColumn extends NamedType {
  readonly value: Expr;
}

export type Inputs = Readonly<Record<string, ColumnExpr>>;

export function namesOf(columns: readonly NamedType[]): string[] {
  return columns.map(({ name }) => name);
}

/** The columns of `flatten(input)`, as expressions. */
export function leavesOf(input: RowType): ColumnExpr[] {
  return flatten(input).map(({ path, type }, index) => column(index, path.join('.'), type));
}

/** The keys of an operator that passes rows on, and the columns of its input that it carries with them. */
export class KeyedRows {
  readonly keys: readonly StoredColumn[];
  /** The hash and the keys. */
  readonly head: readonly NamedType[];
  /** The carried columns that are not stored as keys already. */
  readonly payload: readonly StoredColumn[];

  /** `carried` is by column of the result, and undefined where nothing uses that. */
  constructor(
    private readonly namedKeys: readonly NamedExpr[],
    private readonly carried: readonly (Expr | undefined)[],
  ) {
    this.keys = namedKeys.map(({ expr }, index) => ({
      name: `key_${index}`,
      type: expr.type,
      value: asKey(expr),
    }));
    this.head = [{ name: HASH, type: INT32 }, ...this.keys];
    this.payload = carried.flatMap((value, index) =>
      value && !this.keyHolding(value) ? [{ name: `column_${index}`, type: value.type, value }] : [],
    );
  }

  /** Carries the used columns of an input that the result begins with. */
  static passing(keys: readonly NamedExpr[], input: RowType, used: readonly number[]): KeyedRows {
    return new KeyedRows(
      keys,
      leavesOf(input).map((leaf) => (used.includes(leaf.index) ? leaf : undefined)),
    );
  }

  get headNames(): string[] {
    return namesOf(this.head);
  }

  get reads(): Expr[] {
    return [...this.keys, ...this.payload].map(({ value }) => value);
  }

  get signature(): string {
    return `by [${describeColumns(this.keys)}] of [${describeColumns(this.payload)}]`;
  }

  /** The stored column that has a carried column of the input, for rows made by `passing`. */
  nameOf(leaf: ColumnExpr): string {
    return this.keyHolding(leaf)?.name ?? `column_${leaf.index}`;
  }

  sendHead(row: InputRow): Expr[] {
    const keys = this.keys.map(({ value }) => row.program.let(row.resolve(value)));
    return [call('keyHash', ...keys), ...keys];
  }

  sendPayload(row: InputRow): Expr[] {
    return this.payload.map(({ value }) => row.resolve(value));
  }

  /** The results: the carried columns, then those that `finish` adds. */
  results(
    fired: readonly NamedType[],
    finish: (cells: Inputs, program: ProgramBuilder) => Omit<OperatorResults, 'program' | 'keys'>,
  ): OperatorResults {
    const program = new ProgramBuilder(fired);
    const cells = Object.fromEntries(program.inputs.map((input) => [input.name, input]));
    const passed = this.carried.map(
      (value, index) =>
        value && { ...cells[this.keyHolding(value)?.name ?? `column_${index}`], name: describeExpr(value) },
    );
    const { columns, ...rest } = finish(cells, program);
    const keys = this.namedKeys.map(({ name }, index) => ({ name, column: cells[this.keys[index].name] }));
    return { ...rest, program, keys, columns: [...passed, ...columns] };
  }

  private keyHolding(value: Expr): StoredColumn | undefined {
    if (value.op !== 'column') return undefined;
    return this.keys.find(({ value: key }) => key.op === 'column' && key.index === value.index);
  }
}

export function describeColumns(columns: readonly StoredColumn[]): string {
  return columns.map(({ value, type }) => `${describeExpr(value)}: ${describeType(type)}`).join(', ');
}
