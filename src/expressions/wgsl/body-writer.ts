import { layoutOf, valueWords } from '../../data/layout.js';
import type { ColumnType } from '../../data/types.js';
import { FAULTS } from '../../scalars/faults.js';
import { describeExpr, describeFault } from '../describe.js';
import { implementationOf } from '../functions/index.js';
import { is } from '../functions/logic.js';
import type { Implementation, Operand, WgslResult } from '../implementation.js';
import { exprOfStep, factsOf } from '../program-facts.js';
import type { Program, Step } from '../program.js';
import type { CallExpr, ColumnExpr, Expr, LiteralExpr } from '../tree.js';
import { isFloat } from '../type-rules.js';
import { allOf, float64, integer, not, u32, wgslType } from './syntax.js';

const MAX_NAME_LENGTH = 24;
const MAX_COMMENT_LENGTH = 200;

/** Which `load_` and `store_` functions of row-access.wgsl suit a type. */
function accessOf(type: ColumnType): string {
  return valueWords(type) === 1 ? type.kind : `${valueWords(type)}_words`;
}

/** Whether it matters which rows reach the expression. */
function hasEffects(expr: Expr): boolean {
  if (expr.op !== 'call') return false;
  const { mayFail, builds } = implementationOf(expr);
  return mayFail || builds === true || expr.args.some(hasEffects);
}

/**
 * Writes the statements of a program's `evaluate` function. They form a straight line: untaken branches are
 * computed too, as a GPU would anyway, and only their faults are ignored. So no depth of nesting is too
 * much for WGSL, and repeated work is easy to share.
 */
export class BodyWriter {
  readonly lines: string[] = [];
  /** The reasons for failing, indexed by a row's outcome less `FAILED`. */
  readonly reasons: string[] = [];
  private readonly names = new Map<string, string>();
  private readonly lets: Operand[] = [];

  constructor(private readonly program: Program) {
    for (const step of program.steps) this.writeStep(step);
    const { firstPlanes } = layoutOf(factsOf(program).outputTypes);
    program.outputs.forEach((output, index) => this.writeOutput(output, index, firstPlanes[index]));
    this.lines.push('return KEPT;');
  }

  private writeStep(step: Step): void {
    const expr = exprOfStep(step);
    this.writeComment(step.kind, expr);
    const result = this.operand(expr, 'true');
    if (step.kind === 'let') {
      this.lets.push(result);
      return;
    }
    const filtered = step.kind === 'filter' && step.counted ? 'COUNTED' : 'DROPPED';
    const outcome = step.kind === 'filter' ? filtered : `FAILED + ${this.reasons.push(step.reason) - 1}u`;
    this.lines.push(`if (${not(is(true, result))}) {`, `  return ${outcome};`, '}');
  }

  private writeOutput(output: Expr, index: number, plane: number): void {
    const { type } = output;
    this.writeComment(`output ${index}`, output);
    const { value, present } = this.operand(output, 'true');
    this.lines.push(`store_${accessOf(type)}(${plane}u, ${value}, ${present});`);
    if (type.nullable) this.lines.push(`store_word(${plane + valueWords(type)}u, 1u, ${present});`);
  }

  /** The user's names and strings must neither end the comment nor look like a binding. */
  private writeComment(label: string, expr: Expr): void {
    const text = describeExpr(expr).replace(/[^ -~]|@/g, '?');
    this.lines.push(
      `// ${label}: ${text.length > MAX_COMMENT_LENGTH ? `${text.slice(0, MAX_COMMENT_LENGTH)}...` : text}`,
    );
  }

  /** `reached` is true for the rows that JS would evaluate the expression for. */
  private operand(expr: Expr, reached: string): Operand {
    switch (expr.op) {
      case 'column':
        return this.column(expr);
      case 'literal':
        return { value: this.literal(expr), present: String(expr.value !== null) };
      case 'parameter':
        return { value: this.bind(expr.name, `params.parameter${expr.index}`), present: 'true' };
      case 'call':
        return this.call(expr, reached);
    }
  }

  private column({ index, name }: ColumnExpr): Operand {
    const { inputs } = this.program;
    if (index >= inputs.length) return this.lets[index - inputs.length];
    const type = inputs[index];
    const plane = layoutOf(inputs).firstPlanes[index];
    return {
      value: this.bind(name, `load_${accessOf(type)}(${plane}u)`),
      present: type.nullable
        ? this.bind(`has_${name}`, `load_boolean(${plane + valueWords(type)}u)`)
        : 'true',
    };
  }

  private literal(expr: LiteralExpr): string {
    const { value, type } = expr;
    const place = factsOf(this.program).literals.places.get(expr);
    if (place?.length) return `View(params.literals_address + ${place.start}u, ${place.length}u)`;
    if (typeof value === 'boolean') return String(value);
    if (typeof value !== 'number' && typeof value !== 'bigint') return `${wgslType(type)}()`;
    if (!isFloat(type)) return integer(BigInt(value), 32 * Math.max(valueWords(type), 2));
    return float64(type.kind === 'float32' ? Math.fround(Number(value)) : Number(value));
  }

  private call(expr: CallExpr, reached: string): Operand {
    const implementation = implementationOf(expr);
    const args: Operand[] = [];
    for (const arg of expr.args) {
      const guard = args.length > 0 && hasEffects(arg) ? implementation.reaches?.(args) : undefined;
      args.push(
        this.operand(arg, guard === undefined ? reached : this.bind('reached', allOf(reached, guard))),
      );
    }
    if (!implementation.wgsl) throw new Error(`"${expr.name}" runs only on the host.`);
    const table = implementation.table && factsOf(this.program).tables.firstWords.get(implementation.table);
    const result = implementation.wgsl(args, (hint, code) => this.bind(hint, code), u32(table ?? 0));
    return this.writeResult(expr, implementation, result, reached);
  }

  private writeResult(
    expr: CallExpr,
    { mayFail, builds, catchesFaults }: Implementation,
    result: WgslResult,
    reached: string,
  ): Operand {
    const present = this.bind(`has_${expr.name}`, result.present);
    if (!mayFail && !catchesFaults && !builds) return { value: this.bind(expr.name, result.value), present };
    if (mayFail || catchesFaults) this.lines.push('fault = 0u;');
    if (builds) this.lines.push(`build_start(${allOf(reached, present)});`);
    if (result.writes) {
      this.lines.push(`while (build_pass(${mayFail})) {`, ...result.writes.map((line) => `  ${line}`), '}');
    }
    const value = this.declare(expr.name, result.value);
    if (result.faultCheck) this.lines.push(result.faultCheck);
    if (catchesFaults)
      return { value, present: this.declare(`has_${expr.name}`, allOf(present, 'fault == 0u')) };
    if (!mayFail) return { value, present };
    this.lines.push(`check_fault(${this.reasons.length}u, ${allOf(reached, present)});`);
    this.reasons.push(...FAULTS.map((fault) => describeFault(fault, expr)));
    return { value, present };
  }

  /** See `Share`. */
  private bind(hint: string, code: string): string {
    if (/^\w+$/.test(code)) return code;
    const name = this.names.get(code) ?? this.declare(hint, code);
    this.names.set(code, name);
    return name;
  }

  private declare(hint: string, code: string): string {
    const words = hint.slice(0, MAX_NAME_LENGTH).match(/[A-Za-z][A-Za-z0-9]*/g) ?? ['value'];
    const name = `${words.join('_')}_${this.lines.length}`;
    this.lines.push(`let ${name} = ${code};`);
    return name;
  }
}
