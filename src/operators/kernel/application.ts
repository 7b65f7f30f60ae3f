import type { Backend } from '../../compute/backend.js';
import { GStreamError } from '../../data/errors.js';
import { flatten } from '../../data/flatten.js';
import { isSensitiveAt } from '../../data/sensitive.js';
import { describeType, eitherOf, haveSameShape, type RowType } from '../../data/types.js';
import { GpuBackend } from '../../gpu/backend.js';
import type { GpuContext } from '../../gpu/context.js';
import { computedFrom, type Derivation } from '../core/derivation.js';
import { passedBy, type Provenance } from '../core/steps.js';
import { leavesOf } from '../ordered/keyed-rows.js';
import { KernelRunner } from './runner.js';
import type { KernelSpec, Port } from './spec.js';

/** A kernel fitted to a stream. A result is the row that it is for, with the outputs set. */
export class Application {
  readonly runner: KernelRunner;
  readonly rowType: RowType;
  /** The column of `flatten(input)` for each of the kernel's inputs. */
  readonly reads: readonly number[];
  /** By column of `flatten(rowType)`. */
  readonly columns: readonly Provenance[];

  constructor(
    readonly spec: KernelSpec,
    readonly input: RowType,
  ) {
    this.runner = KernelRunner.of(spec);
    const leaves = flatten(input);
    const find = (path: readonly string[]): number =>
      leaves.findIndex((leaf) => JSON.stringify(leaf.path) === JSON.stringify(path));
    for (const port of spec.inputs) checkFits(spec, port, input);
    this.reads = spec.inputs.map(({ column }) => find([column]));
    const fields = new Map(input.fields.map(({ name, type }) => [name, type]));
    for (const { column, type } of spec.outputs) fields.set(column, type);
    this.rowType = { ...input, fields: [...fields].map(([name, type]) => ({ name, type })) };
    this.columns = flatten(this.rowType).map(({ path }) => {
      const output = spec.outputs.findIndex(({ column }) => column === path[0]);
      return output >= 0 ? { output } : { passed: find(path) };
    });
  }

  /** The input columns that these columns of the result are copies of. */
  passedBy(used: readonly number[]): number[] {
    return passedBy(this, used);
  }

  /** The column of the result that is a copy of this input column, or -1. */
  placeOf(column: number): number {
    return this.columns.findIndex((it) => 'passed' in it && it.passed === column);
  }

  /** Each output depends on all that the kernel reads. One that is declared sensitive needs more than these say. */
  get derivations(): Derivation[] | undefined {
    const { spec, rowType } = this;
    if (spec.outputs.some(({ column }) => isSensitiveAt(rowType, [column]))) return undefined;
    const leaves = leavesOf(this.input);
    const read = this.reads.map((index) => leaves[index]);
    return this.columns.map((it) =>
      'passed' in it
        ? computedFrom(undefined, [leaves[it.passed]])
        : computedFrom(`${spec.outputs[it.output].column} of kernel ${spec.name}`, read),
    );
  }
}

function checkFits({ name }: KernelSpec, { column, type }: Port, input: RowType): void {
  const found = input.fields.find((field) => field.name === column)?.type;
  if (found && haveSameShape(type, found) && describeType(eitherOf(type, found)) === describeType(type))
    return;
  throw new GStreamError(
    'INVALID_JOB',
    `The kernel "${name}" reads "${column}" as ${describeType(type)}, but the stream has ${found ? `${describeType(found)}. Select it with .cast() or .orElse() first.` : `no such column. Name another with .on({ ${column}: '…' }).`}`,
  );
}

export function contextOf(backend: Backend): GpuContext {
  if (backend instanceof GpuBackend) return backend.context;
  throw new GStreamError(
    'INVALID_OPTION',
    'Kernels need a WebGPU adapter, and cannot run on the CPU backend.',
  );
}
