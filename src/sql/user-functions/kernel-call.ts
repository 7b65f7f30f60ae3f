import type { LeafType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { blankOf } from '../../expressions/literals.js';
import type { Expr } from '../../expressions/tree.js';
import { onlyIf } from '../../operators/aggregate/folds.js';
import { Application } from '../../operators/kernel/application.js';
import type { KernelSpec, Port } from '../../operators/kernel/spec.js';
import { StatelessKernel } from '../../operators/kernel/stateless-step.js';
import { allOf, extend, nodeColumns, widthOf } from '../queries/relation.js';
import { stepCall, type Step } from '../values/step-call.js';
import { rowType } from '../values/types.js';
import { exprOf, isPresent, rowOf, scalar, withUniqueNames, type Value } from '../values/value.js';

const steps = new WeakMap<KernelSpec, Step>();

/** As everywhere in a kernel, a null reads as zero. */
function asPort(arg: Expr, { type }: Port): Value {
  const own = type as LeafType;
  const expr = arg.type.nullable && !own.nullable ? call('coalesce', arg, blankOf(own)) : arg;
  return { type: { ...own, nullable: expr.type.nullable }, columns: [expr] };
}

/** Runs the kernel over the arguments, and adds its outputs to the rows. */
export function kernelStep(kernel: KernelSpec): Step {
  const step: Step =
    steps.get(kernel) ??
    ((plan, node, args) => {
      const ports = withUniqueNames(
        [...kernel.inputs, ...kernel.outputs],
        node.rowType.fields.map(({ name }) => name),
      );
      const columnOf = (port: Port, at: number): Port => ({ ...port, column: ports[at].name });
      const inputs = kernel.inputs.map(columnOf);
      const outputs = kernel.outputs.map((port, at) => columnOf(port, inputs.length + at));
      const given = extend(
        plan,
        node,
        inputs.map((port, at) => ({ name: port.column, value: asPort(args[at], port) })),
      );
      const done = plan.host(
        given,
        new StatelessKernel(new Application({ ...kernel, inputs, outputs }, given.rowType)),
      );
      const fields = done.rowType.fields.toSpliced(node.rowType.fields.length, inputs.length);
      return plan.select(done, rowType(fields), nodeColumns(done).toSpliced(widthOf(node), inputs.length));
    });
  steps.set(kernel, step);
  return step;
}

/** Holds unless an argument is null whose type in the kernel is not nullable. Undefined if none can be. */
export function hasArguments(kernel: KernelSpec, args: readonly Value[]): Expr | undefined {
  return allOf(
    args.filter((arg, at) => arg.type.nullable && !kernel.inputs[at].type.nullable).map(isPresent),
  );
}

/** The kernel's one output, or a row of its several. */
export function kernelCall(name: string, kernel: KernelSpec, args: readonly Value[]): Value {
  const isGiven = hasArguments(kernel, args);
  const fields = kernel.outputs.map((port, at) => {
    const result = stepCall(
      name,
      { args: args.map(exprOf), type: port.type as LeafType },
      kernelStep(kernel),
      at,
    );
    return { name: port.column, value: scalar(isGiven ? onlyIf(isGiven, result) : result) };
  });
  return fields.length === 1 ? fields[0].value : rowOf(fields, isGiven);
}
