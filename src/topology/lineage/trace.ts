/**
 * A column's *lineage* is the source fields and steps that it is computed from. A value is *tainted* if a sensitive
 * field reaches it unmasked, and may then go only to a sink that is *cleared* for that.
 */
import { flatten } from '../../data/flatten.js';
import { isSensitiveAt } from '../../data/sensitive.js';
import { describeExpr } from '../../expressions/describe.js';
import { isMasking } from '../../expressions/functions/masking.js';
import type { Expr } from '../../expressions/tree.js';
import type { Derivation } from '../../operators/core/derivation.js';
import { isDeclaredSensitive } from './declared.js';
import { describeLocation } from '../locations.js';
import type { NodeOf, StreamNode } from '../logical-plan.js';

/** Where a value comes from. */
export interface Lineage {
  /** A source's field, or a computation. Values that are only passed on or merged have none. */
  readonly step: string | undefined;
  readonly inputs: readonly Lineage[];
  /** The steps from a sensitive field to here, if it gets here unmasked. */
  readonly taint: readonly string[] | undefined;
}

/** A stream's lineage. */
export interface Traced {
  /** By column of `flatten(rowType)`. */
  readonly columns: readonly Lineage[];
  readonly time: Lineage;
}

function derived(step: string | undefined, inputs: readonly Lineage[], isSensitive = false): Lineage {
  const before = inputs.find(({ taint }) => taint)?.taint ?? (isSensitive ? [] : undefined);
  return { step, inputs, taint: before && (step === undefined ? before : [...before, step]) };
}

/** Of an expression over columns with these lineages. */
export function traceExpr(expr: Expr, columns: readonly Lineage[]): Lineage {
  if (expr.op === 'column') return columns[expr.index];
  if (expr.op !== 'call') return derived(undefined, []);
  const merged = derived(
    undefined,
    expr.args.map((arg) => traceExpr(arg, columns)),
  );
  return isMasking(expr) ? { ...merged, taint: undefined } : merged;
}

/** Follows each column from its sources. A step whose insides we cannot see depends on all of its input. */
export class Tracer {
  private readonly known = new Map<StreamNode, Traced>();

  of(node: StreamNode): Traced {
    const traced =
      this.known.get(node) ??
      this.trace(
        node,
        [...node.inputs].map((input) => this.of(input)),
      );
    this.known.set(node, traced);
    return traced;
  }

  private trace(node: StreamNode, inputs: readonly Traced[]): Traced {
    const [input] = inputs;
    switch (node.kind) {
      case 'source':
        return traceSource(node);
      case 'filter':
      case 'late':
        return input;
      case 'select':
        return traceSelect(node, input);
      case 'union':
        return {
          columns: input.columns.map((_, index) =>
            derived(
              undefined,
              inputs.map(({ columns }) => columns[index]),
            ),
          ),
          time: timeOfAll(inputs),
        };
      case 'expand': {
        const { name, reads, needsTime } = node.expansion;
        const read = reads.map((expr) => traceExpr(expr, input.columns));
        const added = derived(name, needsTime ? [...read, input.time] : read);
        return { ...input, columns: flatten(node.rowType).map((_, index) => input.columns[index] ?? added) };
      }
      case 'host': {
        const { step } = node;
        return traceStep(node, step.name, 'derivations' in step ? step.derivations : undefined, inputs);
      }
      case 'operator':
        return traceStep(node, `operator ${node.id}`, node.definition.derivations, inputs);
    }
  }
}

function timeOfAll(inputs: readonly Traced[]): Lineage {
  return derived(
    undefined,
    inputs.map(({ time }) => time),
  );
}

function traceSource({ spec, rowType }: NodeOf<'source'>): Traced {
  const where = describeLocation(spec.location);
  const columns = flatten(rowType).map(({ path }) =>
    derived(`${path.join('.')} of ${where}`, [], isDeclaredSensitive(spec, rowType, path)),
  );
  const time = spec.time?.kind === 'event' ? traceExpr(spec.time.value, columns) : derived('the clock', []);
  return { columns, time };
}

function traceSelect(node: NodeOf<'select'>, input: Traced): Traced {
  const leaves = flatten(node.rowType);
  const columns = node.columns.map((expr, index) => {
    const [name, text] = [leaves[index].path.join('.'), describeExpr(expr)];
    const isCopy = expr.op === 'column' || text === name;
    return derived(isCopy ? undefined : text, [traceExpr(expr, input.columns)]);
  });
  return { columns, time: node.time ? traceExpr(node.time, input.columns) : input.time };
}

function traceStep(
  { rowType }: StreamNode,
  name: string,
  derivations: readonly Derivation[] | undefined,
  inputs: readonly Traced[],
): Traced {
  const time = timeOfAll(inputs);
  const all = [...inputs.flatMap(({ columns }) => columns), time];
  const columns = flatten(rowType).map(({ path }, index) => {
    const isMarked = isSensitiveAt(rowType, path);
    if (!derivations) return derived(`${path.join('.')} of ${name}`, all, isMarked);
    const { description, reads, readsTime } = derivations[index];
    const read = reads.map(({ expr, input = 0 }) => traceExpr(expr, inputs[input].columns));
    // A column that is only passed on has inherited its mark. One that a function makes may declare its own.
    return derived(description, readsTime ? [...read, time] : read, isMarked && description !== undefined);
  });
  return { columns, time };
}
