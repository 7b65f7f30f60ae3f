import { plain } from '../../data/types.js';
import { call, canFail } from '../../expressions/call.js';
import { blankOf } from '../../expressions/literals.js';
import { columnsOf, literal, mapColumns, type ColumnExpr, type Expr } from '../../expressions/tree.js';
import { int64, type InputRow, type RowTime } from '../../operators/core/input-row.js';
import { ProgramBuilder, type NamedType } from '../../operators/core/program-builder.js';
import type { Consumer, Pipe } from '../plan.js';

export const TRUE = literal(true, plain('boolean'));

/** Of an updating stream or a table: which of its columns tell one row from another. */
export interface Identity {
  /** Logical columns that are copies of a key, with that key's number. */
  readonly copies: ReadonlyMap<number, number>;
  /** Logical columns that follow from the keys alone, and so are right in a delete too. */
  readonly stable: ReadonlySet<number>;
}

/** A program being built, and what stands for a stream's row at its current step. */
export interface Row {
  readonly program: ProgramBuilder;
  /** By logical column; only those that are used. */
  readonly columns: ReadonlyMap<number, Expr>;
  readonly time: RowTime | undefined;
  /** As in `Pipe`. */
  readonly watermarkColumn?: number;
  readonly order: readonly Expr[];
  /** Which of the ways through unions it has come by; 0 unless given. */
  readonly route?: number;
  readonly isLive: Expr;
  /** Where an updating stream is carried as weighted rows, and not as upserts. */
  readonly weight?: Expr;
  /** Where upserts come with their old rows: the inputs of the program that hold `PAIRING_COLUMNS`. */
  readonly pairing?: readonly Expr[];
  /** As in `InputRow`. */
  readonly truncation?: readonly Expr[];
  readonly updateKeys: readonly Expr[];
  readonly identity: Identity | undefined;
  /** Inputs of the program. */
  readonly origin: readonly Expr[];
}

export function identityOf(keyColumns: readonly number[]): Identity {
  return { copies: new Map(keyColumns.map((column, key) => [column, key])), stable: new Set(keyColumns) };
}

export function selectIdentity({ copies, stable }: Identity, columns: readonly Expr[]): Identity {
  const entries = [...columns.entries()];
  return {
    copies: new Map(
      entries.flatMap(([index, value]) => {
        const key = copies.get(copiedColumn(value) ?? -1);
        return key === undefined ? [] : [[index, key] as const];
      }),
    ),
    stable: new Set(entries.filter(([, value]) => isStable(stable, value)).map(([index]) => index)),
  };
}

export function isStable(stable: ReadonlySet<number>, value: Expr): boolean {
  return columnsOf(value).every(({ index }) => stable.has(index));
}

/** The column that an expression repeats, looking through what makes it nullable or a wider integer. */
export function copiedColumn(value: Expr): number | undefined {
  if (value.op !== 'call') return value.op === 'column' ? value.index : undefined;
  const [first, second] = value.args;
  if (value.name === 'if' && first.op === 'literal' && first.value === true) return copiedColumn(second);
  const isWidening = value.name === 'cast' && first.type.kind === 'int32' && value.type.kind === 'int64';
  return isWidening || value.name === 'assertNotNull' ? copiedColumn(first) : undefined;
}

export function resolve(row: Row, expr: Expr): Expr {
  const resolved = mapColumns(expr, ({ index, name }) => {
    const value = row.columns.get(index) as Expr;
    return value.op === 'column' ? { ...value, name } : value;
  });
  // A delete's other columns mean nothing, so computing with them must not fail the row.
  const isGuarded =
    row.isLive !== TRUE && canFail(resolved) && !isStable(row.identity?.stable ?? new Set(), expr);
  return isGuarded ? call('if', row.isLive, resolved, blankOf(resolved.type)) : resolved;
}

export function inputRowOf(row: Row): InputRow {
  const { program, time, order, isLive, weight = int64(1), truncation } = row;
  return { program, time, order, isLive, weight, truncation, resolve: (expr) => resolve(row, expr) };
}

export function pipe(
  { program, origin, watermarkColumn, pairing }: Row,
  outputs: readonly Expr[],
  consumers: readonly Consumer[],
): Pipe {
  return {
    kind: 'pipe',
    watermarkColumn,
    roleColumn: (pairing?.at(-1) as ColumnExpr | undefined)?.index,
    program: program.build(outputs),
    originColumns: origin.map((input) => (input as ColumnExpr).index),
    consumers,
  };
}

export function namedTypes(exprs: readonly Expr[]): NamedType[] {
  return exprs.map((expr) => ({ name: expr.op === 'column' ? expr.name : 'value', type: expr.type }));
}

/** Takes a row from the end of one program to the start of another. */
export class RowCarrier {
  /** What the first program must output, the origin last. */
  readonly carried: readonly Expr[];

  constructor(
    private readonly row: Row,
    private readonly used: readonly number[],
  ) {
    const { columns, time, order, isLive, weight, pairing = [], truncation = [], updateKeys, origin } = row;
    this.carried = [
      ...used.map((index) => columns.get(index) as Expr),
      ...(time ? [time.timeMs, time.watermarkMs] : []),
      ...order,
      ...(isLive === TRUE ? [] : [isLive]),
      ...(weight ? [weight] : []),
      ...pairing,
      ...truncation,
      ...updateKeys,
      ...origin,
    ];
  }

  /** Starts a program whose inputs are `before`, the carried columns, then `after`. */
  resume(
    before: readonly NamedType[] = [],
    after: readonly NamedType[] = [],
  ): { row: Row; before: Expr[]; after: Expr[] } {
    const { row, used } = this;
    const program = new ProgramBuilder([...before, ...namedTypes(this.carried), ...after]);
    const inputs: Expr[] = [...program.inputs];
    const take = (count: number): Expr[] => inputs.splice(0, count);
    const leading = take(before.length);
    const columns = new Map(take(used.length).map((input, at) => [used[at], input]));
    const [timeMs, watermarkMs] = take(row.time ? 2 : 0);
    const order = take(row.order.length);
    const [isLive = TRUE] = take(row.isLive === TRUE ? 0 : 1);
    const weight = take(row.weight ? 1 : 0).at(0);
    const pairing = row.pairing && take(row.pairing.length);
    const truncation = row.truncation && take(row.truncation.length);
    const updateKeys = take(row.updateKeys.length);
    const origin = take(row.origin.length);
    const time = row.time && { timeMs, watermarkMs };
    const watermarkColumn = time && (watermarkMs as ColumnExpr).index;
    return {
      row: {
        ...row,
        program,
        columns,
        time,
        watermarkColumn,
        order,
        isLive,
        weight,
        pairing,
        truncation,
        updateKeys,
        origin,
      },
      before: leading,
      after: inputs,
    };
  }
}
