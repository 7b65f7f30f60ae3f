import { describeType, withFields, type RowType } from '../data/types.js';
import { describeExpr } from '../expressions/describe.js';
import type { Expr } from '../expressions/tree.js';
import type { OperatorDefinition } from '../operators/core/definition.js';
import type { InputRow } from '../operators/core/input-row.js';
import type { Expansion, OpaqueStep } from '../operators/core/steps.js';
import { sourceRowType, type SinkSpec, type SourceSpec } from './endpoint-specs.js';
import { checkName, invalidJob } from './invalid-job.js';
import type { LogicalNode, StreamNode, Traits } from './logical-plan.js';

function traitsOf({ rowType, hasTime, changes }: StreamNode): Traits {
  return { rowType, hasTime, changes };
}

/** Adds nodes to a logical plan, and refuses those that would give wrong answers. The API and SQL share it. */
export class PlanBuilder {
  readonly nodes: LogicalNode[] = [];

  source(spec: SourceSpec): StreamNode {
    const changes = spec.key ? 'table' : 'append';
    return this.add({
      kind: 'source',
      inputs: [],
      spec,
      rowType: sourceRowType(spec),
      hasTime: spec.time !== undefined,
      changes,
    });
  }

  filter(input: StreamNode, keep: Expr): StreamNode {
    if (keep.type.kind !== 'boolean') {
      throw invalidJob(`filter needs a boolean, but ${describeExpr(keep)} is ${describeType(keep.type)}.`);
    }
    return this.add({ ...traitsOf(input), kind: 'filter', inputs: [input], keep });
  }

  /**
   * `columns` are those of `flatten(rowType)`. `time`, a `timestamp`, becomes the rows' time: it must be one
   * that the watermark does not pass, such as either side's after an interval join.
   */
  select(input: StreamNode, rowType: RowType, columns: readonly Expr[], time?: Expr): StreamNode {
    return this.add({ ...traitsOf(input), kind: 'select', inputs: [input], rowType, columns, time });
  }

  /** The rows that an operator over `input` drops as late. */
  late(input: StreamNode, keepLate: (row: InputRow) => void): StreamNode {
    requireInput(input, 'A late output', { needsTime: true });
    return this.add({ ...traitsOf(input), kind: 'late', inputs: [input], keepLate });
  }

  /** The inputs have the very same row type. */
  union(inputs: readonly StreamNode[]): StreamNode {
    const types = [...new Set(inputs.map(({ rowType }) => describeType(rowType)))];
    if (types.length > 1) throw invalidJob(`A union needs rows of one type, but has ${types.join(' and ')}.`);
    for (const input of inputs) requireInput(input, 'A union', { needsTime: false });
    return this.add({
      ...traitsOf(inputs[0]),
      kind: 'union',
      inputs,
      hasTime: inputs.every(({ hasTime }) => hasTime),
    });
  }

  expand(input: StreamNode, expansion: Expansion): StreamNode {
    requireInput(input, expansion.name, expansion);
    const rowType = withFields(input.rowType, expansion.added);
    return this.add({ ...traitsOf(input), kind: 'expand', inputs: [input], rowType, expansion });
  }

  host(input: StreamNode, step: OpaqueStep): StreamNode {
    requireInput(input, step.name, { needsTime: false });
    return this.add({ ...traitsOf(input), kind: 'host', inputs: [input], rowType: step.rowType, step });
  }

  operator(inputs: readonly StreamNode[], definition: OperatorDefinition, id?: string): StreamNode {
    const { family, rowType, resultTime, accepts, updateKeys } = definition;
    inputs.forEach((input, index) => requireInput(input, `The ${family} operator`, accepts[index]));
    const kin = this.nodes.filter((node) => node.kind === 'operator' && node.definition.family === family);
    return this.add({
      kind: 'operator',
      inputs,
      id: checkName(id ?? `${family}-${kin.length + 1}`, "An operator's id"),
      definition,
      rowType,
      hasTime: resultTime === 'input' ? inputs[0].hasTime : resultTime === 'always',
      changes: updateKeys ? 'updating' : 'append',
    });
  }

  sink(input: StreamNode, spec: SinkSpec): void {
    if (input.changes === 'table') requireInput(input, 'A sink', { needsTime: false });
    this.nodes.push({ kind: 'sink', inputs: [input], spec });
  }

  private add(node: StreamNode): StreamNode {
    this.nodes.push(node);
    return node;
  }
}

function requireInput(
  input: StreamNode,
  what: string,
  { needsTime, isTable }: OperatorDefinition['accepts'][number],
): void {
  if (input.changes === 'updating') {
    throw invalidJob(
      `${what} over an updating result is not supported. Only filters, projections and a sink may follow a running aggregate or a keep-last deduplication.`,
    );
  }
  if (input.changes === 'table' && !isTable) {
    throw invalidJob(
      `${what} over a table of upserts is not supported. Such a table can only enrich a stream.`,
    );
  }
  if (needsTime && !input.hasTime) {
    throw invalidJob(
      `${what} needs event time, which its input lacks. Give the source one: { eventTime: 'ts' }, or WATERMARK in SQL.`,
    );
  }
}
