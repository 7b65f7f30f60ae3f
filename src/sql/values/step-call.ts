import { customCall } from '../../expressions/call.js';
import type { Signature } from '../../expressions/definition.js';
import type { Implementation } from '../../expressions/implementation.js';
import type { CallExpr, Expr } from '../../expressions/tree.js';
import { invalidJob } from '../../topology/invalid-job.js';
import type { StreamNode } from '../../topology/logical-plan.js';
import type { PlanBuilder } from '../../topology/plan-builder.js';

/*
 * Some functions need more than their arguments: RAND needs to know which row it is for, and a kernel needs a dispatch.
 * In an expression, a *step call* stands for such a function's result. `queries/steps.ts` adds the step to the plan,
 * and puts the step's column in the call's place.
 */

/** Gives a node that has the columns of `node`, and then the step's results. */
export type Step = (plan: PlanBuilder, node: StreamNode, args: readonly Expr[]) => StreamNode;

interface StepImplementation extends Implementation {
  readonly step: Step;
  /** Which of the step's columns the call stands for. */
  readonly output: number;
}

/** `functionName` is for messages. Calls of one step with the same arguments share it. */
export function stepCall(functionName: string, signature: Signature, step: Step, output = 0): Expr {
  const implementation: StepImplementation = {
    mayFail: false,
    step,
    output,
    js: () => {
      throw invalidJob(`${functionName} is not supported in this place. Select it in a subquery first.`);
    },
  };
  return customCall(output === 0 ? functionName : `${functionName}#${output}`, signature, implementation);
}

export function stepOf({
  implementation,
}: CallExpr): Pick<StepImplementation, 'step' | 'output'> | undefined {
  return implementation && 'step' in implementation ? (implementation as StepImplementation) : undefined;
}
