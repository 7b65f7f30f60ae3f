import { isInHeap } from '../../../data/layout.js';
import type { Table } from '../../../data/table.js';
import type { Getter } from '../../../expressions/implementation.js';
import { cellSetter } from '../../../expressions/js/cells.js';
import { getterOf, type Bindings } from '../../../expressions/js/getter.js';
import type { OutputHeap } from '../../../expressions/js/output-heap.js';
import { exprOfStep } from '../../../expressions/program-facts.js';
import type { Program, Step } from '../../../expressions/program.js';
import type { CallExpr, ColumnExpr, Expr } from '../../../expressions/tree.js';
import {
  checking,
  eachKeptRow,
  isOneInteger,
  keepIfTrue,
  load,
  numberOf,
  planesOf,
  store,
  vectorGetter,
  Verdict,
  type Block,
  type Instruction,
} from './block.js';
import { vectorFunctionOf, LAZY_FUNCTIONS, type VectorFunction, type Vector } from './functions.js';

/** Few enough that a program's vectors stay in the cache. */
const BLOCK_ROWS = 512;

/** A vector holds only numbers, so it cannot keep a string from one step to the next. */
export function fitsVectors({ steps }: Program): boolean {
  return steps.every((step) => step.kind !== 'let' || !isInHeap(step.value.type));
}

function vectorFunctionFor(call: CallExpr): VectorFunction | undefined {
  // A vector function is given all its arguments, which for a lazy function is worth it only if they are cheap.
  return LAZY_FUNCTIONS.has(call.name) && !call.args.slice(1).every(isCheap)
    ? undefined
    : vectorFunctionOf(call);
}

function isCheap(expr: Expr): boolean {
  return expr.op !== 'call' || (vectorFunctionOf(expr) !== undefined && expr.args.every(isCheap));
}

/**
 * Evaluates a program a block of rows at a time, one operation after another, in doubles. It leaves a row undecided
 * if anything fails for it, or if it has a number that a vector cannot hold: a huge integer, an infinity or a NaN.
 */
export class VectorProgram {
  private readonly block: Block = { first: 0, count: 0, verdicts: new Uint8Array(0) };
  private readonly instructions: Instruction[] = [];
  /** By column: the input's, once an expression has used them, and then those of the `let` steps. */
  private readonly vectors: (Vector | undefined)[];
  private readonly getters: Getter[];
  private readonly bindings: Bindings;

  constructor(
    private readonly input: Table,
    steps: readonly Step[],
    bindings: Bindings,
  ) {
    this.vectors = input.types.map(() => undefined);
    this.getters = bindings.columns.slice(0, input.types.length);
    this.bindings = { ...bindings, columns: this.getters };
    for (const step of steps) this.addStep(step);
  }

  /** A row's value goes to the same row of `output`. */
  addOutput(expr: Expr, output: Table, column: number, heap: OutputHeap): void {
    if (isOneInteger(expr.type)) {
      const values = this.vectorOf(expr);
      const planes = planesOf(output, column);
      this.instructions.push((block) => store(block, planes, values));
      return;
    }
    const get =
      expr.op === 'call' && vectorFunctionFor(expr)
        ? vectorGetter(this.block, expr.type, this.vectorOf(expr))
        : getterOf(expr, this.bindings);
    const set = cellSetter(output, column, heap);
    this.instructions.push((block) => eachKeptRow(block, (row) => set(row, get(row))));
  }

  /** Gives each row's `Verdict`. */
  run(): Uint8Array {
    const { block } = this;
    const verdicts = new Uint8Array(this.input.rows);
    for (block.first = 0; block.first < verdicts.length; block.first += BLOCK_ROWS) {
      block.verdicts = verdicts.subarray(block.first, block.first + BLOCK_ROWS);
      block.count = block.verdicts.length;
      for (const instruction of this.instructions) instruction(block);
    }
    return verdicts;
  }

  private addStep(step: Step): void {
    const values = this.vectorOf(exprOfStep(step));
    if (step.kind === 'let') {
      this.vectors.push(values);
      this.getters.push(vectorGetter(this.block, step.value.type, values));
      return;
    }
    const ifFiltered = step.kind === 'filter' && step.counted ? Verdict.counted : Verdict.dropped;
    const otherwise = step.kind === 'require' ? Verdict.undecided : ifFiltered;
    this.instructions.push((block) => keepIfTrue(block, values, otherwise));
  }

  private vectorOf(expr: Expr): Vector {
    if (expr.op === 'column') return (this.vectors[expr.index] ??= this.inputVector(expr));
    if (expr.op !== 'call') {
      const constant = numberOf(getterOf(expr, this.bindings)(0));
      return Math.abs(constant) === Infinity ? this.byRow(expr) : this.newVector().fill(constant);
    }
    const compute = vectorFunctionFor(expr);
    if (!compute) return this.byRow(expr);
    const args = expr.args.map((arg) => this.vectorOf(arg));
    const out = this.newVector();
    return this.add(expr, out, ({ count }) => compute(count, out, ...args));
  }

  private inputVector(expr: ColumnExpr): Vector {
    if (!isOneInteger(expr.type)) return this.byRow(expr);
    const out = this.newVector();
    const planes = planesOf(this.input, expr.index);
    return this.add(expr, out, (block) => load(block, planes, out));
  }

  private byRow(expr: Expr): Vector {
    const get = getterOf(expr, this.bindings);
    const out = this.newVector();
    return this.add(expr, out, (block) =>
      eachKeptRow(block, (row) => (out[row - block.first] = numberOf(get(row)))),
    );
  }

  private add({ type }: Expr, out: Vector, fill: Instruction): Vector {
    this.instructions.push(fill, checking(type, out));
    return out;
  }

  private newVector(): Vector {
    return new Float64Array(Math.min(BLOCK_ROWS, this.input.rows));
  }
}
