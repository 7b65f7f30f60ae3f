/**
 * Turns a logical plan into stages. While it builds a stage's program, a *row* holds the expressions that stand for a
 * stream's columns at the current step. An updating stream is carried either as *upserts*, each of which replaces its
 * key's last row, or as *weighted* rows, where a negative weight is a retraction.
 */
import { flatten } from '../../data/flatten.js';
import { NO_WATERMARK } from '../../data/time.js';
import { plain } from '../../data/types.js';
import { call, cast } from '../../expressions/call.js';
import { literal, type Expr } from '../../expressions/tree.js';
import { PAIR, ROLE } from '../../operators/changes/old-rows.js';
import { INT32, int32, INT64, int64, ORDER_COLUMNS, type RowTime } from '../../operators/core/input-row.js';
import { passedBy, type StepColumns } from '../../operators/core/steps.js';
import { WEIGHT } from '../../operators/core/weights.js';
import { auditJob } from '../lineage/audit.js';
import type { LogicalNode, LogicalPlan, NodeOf, StreamNode } from '../logical-plan.js';
import type { KeyedStage, Pipe, Plan, Shuffle, SourceStage } from '../plan.js';
import { CopyNumbering } from './copy-numbering.js';
import { fuseKernels } from './fuse-kernels.js';
import { JobGraph, type Reader } from './job-graph.js';
import { requireShortKeys } from './key-limit.js';
import {
  RowCarrier,
  identityOf,
  inputRowOf,
  namedTypes,
  pipe,
  resolve,
  selectIdentity,
  TRUE,
  type Row,
} from './row.js';
import { sinkPipe } from './sink-pipe.js';
import { planSource } from './source-row.js';
import { changeTraitsOf } from './updating-edges.js';
import { isOnlyViewed, withWeights } from './weighting.js';

const COPY = { name: 'copy', type: INT32 };
const COUNTS = [
  { name: 'row', type: INT32 },
  { name: 'copies_before', type: INT64 },
];
const FALSE = literal(false, plain('boolean'));

/** Cuts a job into stages at its shuffles, and fuses each straight run of steps into one program. */
export function planJob(given: LogicalPlan): Plan {
  const logical = withWeights(given);
  const graph = new JobGraph(logical);
  const fused = fuseKernels(logical);
  const { name, nodes, badRecords, isScratch, rowLimit } = fused;
  const planner = new Planner(fused === logical ? graph : new JobGraph(fused), nodes);
  const sources = nodes
    .filter((node) => node.kind === 'source')
    .map((node, index) => planner.sourceStage(node, index));
  const keyed = nodes.filter((node) => node.kind === 'operator').map((node) => planner.keyedStage(node));
  const audit = auditJob(logical, (node) => graph.planOf(node));
  return { name, sources, keyed, badRecords, audit, isScratch, rowLimit };
}

class Planner {
  private readonly stages = new Map<StreamNode, KeyedStage>();
  private readonly numbering: CopyNumbering;

  constructor(
    private readonly graph: JobGraph,
    nodes: readonly LogicalNode[],
  ) {
    this.numbering = new CopyNumbering(nodes, graph);
  }

  sourceStage(node: NodeOf<'source'>, index: number): SourceStage {
    const { row, ...reading } = planSource(node.spec, this.graph.usedColumns(node), {
      needsOrder: this.graph.needsOrder(node),
      isOnlyViewed: isOnlyViewed(node, this.graph),
    });
    return { kind: 'source', spec: node.spec, index, ...reading, root: this.continueAfter(node, row) };
  }

  keyedStage(node: NodeOf<'operator'>): KeyedStage {
    const known = this.stages.get(node);
    if (known) return known;
    const operator = this.graph.planOf(node);
    const { program, time, keys, instant, failure, order, ...results } = operator.results();
    const columns = this.compute(node, program, results.columns);
    const { updateKeys, yieldsWeights, yieldsOldRows } = node.definition;
    // A result comes from no single record, so results of equal time are ordered by their contents.
    const content = (): Expr =>
      program.let(cast(call('keyHash', ...columns.values()), INT64), 'order_offset');
    const orderOfResult = (): Expr[] =>
      order
        ? this.orderOfCopy(node, { program, order: order.ofRow }, order.copy)
        : [int32(-1), content(), int64(0)];
    const root = this.continueAfter(node, {
      program,
      columns,
      time: node.hasTime && time ? { watermarkMs: int64(NO_WATERMARK), ...time } : undefined,
      order: this.graph.needsOrder(node) ? orderOfResult() : [],
      isLive: TRUE,
      weight: yieldsWeights ? program.inputs.find(({ name }) => name === WEIGHT) : undefined,
      pairing: yieldsOldRows
        ? program.inputs.filter(({ name }) => name === PAIR || name === ROLE)
        : undefined,
      updateKeys: updateKeys?.map((index) => columns.get(index) as Expr) ?? [],
      identity: updateKeys && identityOf(updateKeys),
      origin: [...keys, ...(instant ? [instant] : [])].map(({ column }) => column),
    });
    const stage: KeyedStage = {
      kind: 'keyed',
      id: node.id,
      operator,
      keyNames: keys.map(({ name }) => name),
      instantName: instant?.name,
      ...changeTraitsOf(node, this.graph),
      root: { ...root, reasonColumn: failure?.index },
    };
    this.stages.set(node, stage);
    return stage;
  }

  private continueAfter(node: StreamNode, current: Row): Pipe {
    const row = {
      ...current,
      order: this.graph.needsOrder(node) ? current.order : [],
      time: node.hasTime ? current.time : undefined,
    };
    const readers = this.graph.readersOf(node);
    if (readers.length === 1) return this.enter(readers[0], row);
    const fork = new RowCarrier(row, this.graph.usedColumns(node));
    return pipe(
      row,
      fork.carried,
      readers.map((reader) => this.enter(reader, fork.resume().row)),
    );
  }

  private enter(reader: Reader, row: Row): Pipe {
    if (!this.numbering.renumbers(reader.node, reader.input)) return this.apply(reader, row);
    const stream = reader.node.inputs[reader.input];
    const carrier = new RowCarrier({ ...row, order: [] }, this.graph.usedColumns(stream));
    const { row: counted, before: order, after } = carrier.resume(ORDER_COLUMNS, COUNTS);
    const copy = counted.program.let(
      this.numbering.renumbered(stream, after[1], row.route ?? 0),
      'order_copy',
    );
    const next = this.apply(reader, { ...counted, order: order.with(-1, copy) });
    return pipe(row, [...row.order, ...carrier.carried], [{ kind: 'renumber', next }]);
  }

  /** The order of one of the rows that a step makes of a row. */
  private orderOfCopy(
    node: StreamNode,
    { program, order }: Pick<Row, 'program' | 'order'>,
    copy: Expr,
  ): Expr[] {
    if (!this.graph.needsOrder(node)) return [];
    const number = order[order.length - 1];
    const appended = this.numbering.appended(node, number, copy);
    return order.with(-1, appended === number ? number : program.let(appended, 'order_copy'));
  }

  private apply({ node, input }: Reader, row: Row): Pipe {
    switch (node.kind) {
      case 'filter':
        return this.continueAfter(node, filtered(row, resolve(row, node.keep)));
      case 'late':
        node.keepLate(inputRowOf(row));
        return this.continueAfter(node, row);
      case 'union':
        return this.continueAfter(node, {
          ...row,
          order: this.orderOfCopy(node, row, int64(input)),
          weight: node.changes === 'updating' ? inputRowOf(row).weight : undefined,
          route: this.numbering.firstRoute(node, input) + (row.route ?? 0),
        });
      case 'select':
        return this.continueAfter(node, {
          ...row,
          columns: this.compute(node, row.program, node.columns, (expr) => resolve(row, expr)),
          time: node.time && row.time ? retimed(row, resolve(row, node.time)) : row.time,
          identity: row.identity && selectIdentity(row.identity, node.columns),
        });
      case 'expand':
        return this.expand(node, row);
      case 'host':
        return this.host(node, row);
      case 'operator':
        return shufflePipe(row, this.graph.planOf(node).tables[input].toShuffle(inputRowOf(row)), {
          kind: 'shuffle',
          to: this.keyedStage(node),
          input,
          isWeighted: row.weight !== undefined,
        });
      case 'sink':
        return sinkPipe(node, row);
    }
  }

  private expand(node: NodeOf<'expand'>, row: Row): Pipe {
    const { expansion } = node;
    const width = flatten(node.inputs[0].rowType).length;
    const { count, carried } = expansion.before(inputRowOf(row));
    const finish = (copied: Row, values: readonly Expr[], copy: Expr): Pipe => {
      const { columns, timeMs } = expansion.after(values, copy);
      const added = this.compute(node, copied.program, [...Array<undefined>(width), ...columns]);
      const time =
        timeMs && copied.time
          ? { ...copied.time, timeMs: copied.program.let(timeMs, 'event_time') }
          : copied.time;
      return this.continueAfter(node, { ...copied, columns: new Map([...copied.columns, ...added]), time });
    };
    if (!count) return finish(row, carried, int32(0));
    const carrier = new RowCarrier(
      { ...row, truncation: undefined },
      this.graph.usedColumns(node).filter((index) => index < width),
    );
    const {
      row: copied,
      before,
      after: [copy],
    } = carrier.resume(namedTypes([count, ...carried]), [COPY]);
    const next = finish({ ...copied, order: this.orderOfCopy(node, copied, copy) }, before.slice(1), copy);
    return pipe(
      row,
      [count, ...carried, ...carrier.carried],
      [{ kind: 'expand', name: expansion.name, next }],
    );
  }

  private host(node: NodeOf<'host'>, row: Row): Pipe {
    const ports = 'reads' in node.step ? node.step : wholeRows(node);
    const inputs = ports.reads.map((index) => row.columns.get(index) as Expr);
    const used = this.graph.usedColumns(node);
    const carrier = new RowCarrier(row, passedBy(ports, used));
    const { row: mapped, before } = carrier.resume([
      ...ports.outputs,
      { name: 'input_row', type: INT32 },
      COPY,
    ]);
    const order = this.orderOfCopy(node, mapped, before[before.length - 1]);
    const columns = used.map((index) => {
      const source = ports.columns[index];
      return [
        index,
        'passed' in source ? (mapped.columns.get(source.passed) as Expr) : before[source.output],
      ] as const;
    });
    const next = this.continueAfter(node, { ...mapped, order, columns: new Map(columns) });
    const outputs = [...inputs, ...carrier.carried];
    const originColumns = [...outputs.keys()].slice(outputs.length - row.origin.length);
    return pipe(row, outputs, [{ kind: 'host', step: node.step, width: inputs.length, originColumns, next }]);
  }

  private compute(
    node: StreamNode,
    program: Row['program'],
    values: readonly (Expr | undefined)[],
    rewrite = (expr: Expr): Expr => expr,
  ): Map<number, Expr> {
    const leaves = flatten(node.rowType);
    const columns = new Map<number, Expr>();
    for (const [index, value] of values.entries()) {
      if (!value || !this.graph.isComputed(node, index, value)) continue;
      columns.set(index, program.let(rewrite(value), leaves[index].path.join('.')));
    }
    return columns;
  }
}

/** A step in TypeScript takes every column, and makes every column. */
function wholeRows({
  inputs: [input],
  rowType,
}: NodeOf<'host'>): Pick<StepColumns, 'reads' | 'outputs' | 'columns'> {
  const outputs = flatten(rowType).map(({ path, type }) => ({ name: path.join('.'), type }));
  return {
    reads: [...flatten(input.rowType).keys()],
    outputs,
    columns: outputs.map((_, output) => ({ output })),
  };
}

/** If an upsert fails the filter, it must still delete the row that it replaces. */
function filtered(row: Row, keep: Expr): Row {
  if (!row.identity) {
    row.program.filter(keep);
    return row;
  }
  return {
    ...row,
    isLive: row.program.let(call('if', call('and', row.isLive, keep), TRUE, FALSE), 'is_live'),
  };
}

function retimed({ program, time }: Row, value: Expr): RowTime {
  const { timeMs, watermarkMs } = time as RowTime;
  // The missing side of an outer join has no time.
  return { timeMs: program.let(call('coalesce', cast(value, INT64), timeMs), 'event_time'), watermarkMs };
}

function shufflePipe(row: Row, variants: readonly (readonly Expr[])[], shuffle: Shuffle): Pipe {
  requireShortKeys(row.program, variants[0][0]);
  if (variants.length === 1) return pipe(row, variants[0], [shuffle]);
  // All variants are computed first, so that a row that fails in one is sent in none.
  const carrier = new RowCarrier({ ...row, time: undefined, order: [], weight: undefined }, []);
  const branches = variants.map(({ length }, variant) => {
    const { row: branch, before } = carrier.resume(namedTypes(variants.flat()));
    return pipe(branch, before.slice(variant * length, (variant + 1) * length), [shuffle]);
  });
  return pipe(row, [...variants.flat(), ...carrier.carried], branches);
}
