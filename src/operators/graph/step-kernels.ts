import { GStreamError } from '../../data/errors.js';
import { layoutOf } from '../../data/layout.js';
import { plain, type ColumnType } from '../../data/types.js';
import { call, canFail, cast } from '../../expressions/call.js';
import { factsOf } from '../../expressions/program-facts.js';
import type { Program, Step } from '../../expressions/program.js';
import { column, columnsOf, splitAnd, type Expr } from '../../expressions/tree.js';
import { BodyWriter } from '../../expressions/wgsl/body-writer.js';
import { block, withRowLibrary } from '../../expressions/wgsl/kernel.js';
import type { Kernel } from '../../gpu/kernel.js';
import { INT64 } from '../core/input-row.js';
import { Constants } from './constants.js';
import { graphWgsl } from './kernels.js';

const MAX_CACHED_KERNELS = 512;
const SHARED = ['step.wgsl', 'marks.wgsl', 'pieces.wgsl'];
const FILES = {
  reach: ['reach.wgsl', 'walk.wgsl'],
  pull: ['pull.wgsl', 'walk.wgsl', 'folding.wgsl'],
  visit: ['visit.wgsl'],
  total: ['total.wgsl', 'folding.wgsl'],
};

/** The values of some edges or vertices, made one. Nulls are ignored. */
export interface Fold {
  readonly reducer: 'min' | 'max' | 'sum';
  /** An `int32`, `int64` or `float64`, as the result is. */
  readonly value: Expr;
  readonly filter: Expr | undefined;
}

export interface Assignment {
  readonly column: number;
  /** Of the column's kind, and not nullable unless that is. */
  readonly value: Expr;
}

/**
 * The expressions of `visit` and `total` read a vertex's columns. Those of `reach` and `pull` read the source's,
 * then the target's, then the edge's.
 */
export interface StepSpec {
  readonly kind: keyof typeof FILES;
  readonly vertexTypes: readonly ColumnType[];
  readonly edgeTypes: readonly ColumnType[];
  readonly where?: Expr;
  readonly fold?: Fold;
  readonly assignments?: readonly Assignment[];
}

export interface StepKernel extends Kernel {
  /** Why it failed, by its outcome less `FIRST_FAILED_OUTCOME`. */
  readonly reasons: readonly string[];
  readonly literals: Uint32Array;
}

const steps = new Map<string, StepKernel>();
const finishers = new Map<string, Kernel>();

/** Steps that differ only in their constants have the same kernel. */
export function stepKernel(spec: StepSpec): { kernel: StepKernel; constants: Uint32Array } {
  const { where, fold, assignments = [] } = spec;
  const constants = new Constants(inputsOf(spec).flat().length);
  const lifted: StepSpec = {
    ...spec,
    where: where && constants.lift(where),
    fold: fold && {
      ...fold,
      value: constants.lift(fold.value),
      filter: fold.filter && constants.lift(fold.filter),
    },
    assignments: assignments.map((assignment) => ({
      ...assignment,
      value: constants.lift(assignment.value),
    })),
  };
  const key = JSON.stringify(lifted, (_, value: unknown) =>
    typeof value === 'bigint' || typeof value === 'number'
      ? Object.is(value, -0)
        ? '-0'
        : `${value}`
      : value,
  );
  if (steps.size === MAX_CACHED_KERNELS) steps.clear();
  const kernel = steps.get(key) ?? generate(lifted, constants.types);
  steps.set(key, kernel);
  return { kernel, constants: constants.words };
}

/** The kernel that merges the partial results of such a fold. */
export function finishKernel(fold: Fold): Kernel {
  const { file, facts } = foldParts(fold);
  const key = file + facts;
  const kernel = finishers.get(key) ?? {
    label: 'graph finish',
    source: withRowLibrary(`${facts}\n${graphWgsl('finish.wgsl', 'folding.wgsl', file, ...SHARED)}`),
  };
  finishers.set(key, kernel);
  return kernel;
}

function inputsOf({ kind, vertexTypes, edgeTypes }: StepSpec): (readonly ColumnType[])[] {
  return kind === 'reach' || kind === 'pull' ? [vertexTypes, vertexTypes, edgeTypes] : [vertexTypes, [], []];
}

function declare(facts: Readonly<Record<string, boolean | number>>): string {
  return Object.entries(facts)
    .map(([name, value]) => `const ${name} = ${value}${typeof value === 'number' ? 'u' : ''};\n`)
    .join('');
}

function foldParts({ reducer, value: { type } }: Fold): { file: string; facts: string } {
  const isFloat = type.kind === 'float64';
  if (reducer !== 'sum')
    return { file: 'fold-extreme.wgsl', facts: declare({ IS_MAX: reducer === 'max', IS_FLOAT: isFloat }) };
  if (isFloat) return { file: 'fold-floats.wgsl', facts: '' };
  return { file: 'fold-integers.wgsl', facts: declare({ IS_INT32: type.kind === 'int32' }) };
}

function generate(spec: StepSpec, constantTypes: readonly ColumnType[]): StepKernel {
  const parts = inputsOf(spec);
  const inputs = [...parts.flat(), ...constantTypes];
  const program = programOf(spec, inputs);
  const { outputTypes, tables, builds, hostFunctions } = factsOf(program);
  if (builds || hostFunctions.length > 0) {
    throw new GStreamError(
      'INVALID_JOB',
      `A graph's steps cannot ${builds ? 'build strings or collections' : `call ${hostFunctions[0]}`}. Do that in a select() before or after apply().`,
    );
  }
  const { lines, reasons } = new BodyWriter(program);
  const [fromPlanes, toPlanes, edgePlanes] = parts.map((types) => layoutOf(types).planes);
  const folding = spec.fold && foldParts(spec.fold);
  const source = [
    block('fn evaluate() -> u32', lines),
    block('fn screen_receiver() -> u32', new BodyWriter(screenOf(spec, inputs)).lines),
    block('fn write_outputs()', writesOf(spec, outputTypes)),
    declare({
      FROM_PLANES: fromPlanes,
      TO_PLANES: toPlanes,
      EDGE_PLANES: edgePlanes,
      OUTPUT_PLANES: Math.max(layoutOf(outputTypes).planes, 1),
      CAN_FAIL: reasons.length > 0,
    }),
    folding?.facts ?? '',
    graphWgsl(...FILES[spec.kind], ...(folding ? [folding.file] : []), 'expressions.wgsl', ...SHARED),
  ].join('\n');
  return { label: `graph ${spec.kind}`, source: withRowLibrary(source), reasons, literals: tables.words };
}

/** An edge that passes but has nothing to fold is `counted`: it still reaches its target. */
function programOf({ where, fold, assignments = [] }: StepSpec, inputs: readonly ColumnType[]): Program {
  const steps: Step[] = where ? [{ kind: 'filter', keep: where }] : [];
  if (!fold) return { inputs, steps, outputs: assignments.map(({ value }) => value) };
  if (fold.filter) steps.push({ kind: 'filter', keep: fold.filter, counted: true });
  const wide = cast(fold.value, fold.value.type.kind === 'float64' ? plain('float64') : INT64);
  const value = column(inputs.length, 'value', wide.type);
  steps.push(
    { kind: 'let', value: wide },
    { kind: 'filter', keep: call('not', call('isNull', value)), counted: true },
  );
  return { inputs, steps, outputs: [value] };
}

/** The parts of the condition that the target alone decides, with which a vertex can skip all its edges. */
function screenOf({ kind, where, vertexTypes, edgeTypes }: StepSpec, inputs: readonly ColumnType[]): Program {
  const width = vertexTypes.length;
  const isKnown = (index: number): boolean =>
    (index >= width && index < 2 * width) || index >= 2 * width + edgeTypes.length;
  const programFor = (conditions: readonly Expr[]): Program => ({
    inputs,
    steps: conditions.map((keep) => ({ kind: 'filter', keep })),
    outputs: [],
  });
  if (!where || kind === 'visit' || canFail(where)) return programFor([]);
  // Literals lie where the main program has them, so this one can have none.
  return programFor(
    splitAnd(where).filter(
      (part) =>
        columnsOf(part).every(({ index }) => isKnown(index)) &&
        factsOf(programFor([part])).tables.words.length === 0,
    ),
  );
}

function writesOf({ vertexTypes, assignments = [] }: StepSpec, outputTypes: readonly ColumnType[]): string[] {
  const [fields, outputs] = [vertexTypes, outputTypes].map((types) => layoutOf(types).firstPlanes);
  return assignments.flatMap(({ column: field, value }, index) => {
    const given = layoutOf([value.type]).planes;
    return Array.from({ length: layoutOf([vertexTypes[field]]).planes }, (_, plane) => {
      const word = plane < given ? `outputs[${outputs[index] + plane}]` : '1u';
      return `write_plane(${fields[field] + plane}u, ${word});`;
    });
  });
}
