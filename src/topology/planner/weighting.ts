import { flatten } from '../../data/flatten.js';
import { LatestRows } from '../../operators/changes/latest-rows.js';
import { SinkRows, type SinkRowsSpec } from '../../operators/changes/sink-rows.js';
import type { LogicalNode, LogicalPlan, SinkNode, StreamNode } from '../logical-plan.js';
import { can } from '../locations.js';
import type { JobGraph } from './job-graph.js';
import { identityOf, selectIdentity, type Identity } from './row.js';
import { sinkFactsOf } from './sink-facts.js';
import { columnsOfFields } from './source-row.js';

/** The operator that an updating stream comes from through filters and selects, and where its key has gone. */
interface Descent {
  readonly keyWidth: number;
  readonly identity: Identity;
  /** Whether each key's changes come from one task, in order. */
  readonly isOwned: boolean;
}

/**
 * Decides how each updating stream is carried. A running aggregate or a keep-last yields upserts, which cost least,
 * unless a reader must take back the rows that they replace: then it yields weighted rows. A sink whose key's changes
 * could come from several tasks gets a stage that puts them in order.
 */
export function withWeights(plan: LogicalPlan): LogicalPlan {
  if (plan.nodes.every((node) => node.kind === 'sink' || node.changes !== 'updating')) return plan;
  const needsWeights = new Set<LogicalNode>();
  for (const node of plan.nodes.toReversed()) {
    const isPassing = node.kind === 'filter' || node.kind === 'select';
    const needs = node.kind === 'sink' ? !takesUpserts(node) : !isPassing || needsWeights.has(node);
    if (needs) for (const input of node.inputs) needsWeights.add(input);
  }
  const keyedSinks = plan.nodes.filter((node) => node.kind === 'sink').filter(keyColumnsOf);
  const copies = new Map<LogicalNode, LogicalNode>();
  const nodes: LogicalNode[] = [];
  for (const node of plan.nodes) {
    let copy = { ...node, inputs: node.inputs.map((input) => copies.get(input)) } as LogicalNode;
    if (copy.kind === 'operator' && copy.definition.updateKeys) {
      const { definition } = copy;
      const sinks = sinkFactsOf(node as typeof copy, keyedSinks);
      const variant = needsWeights.has(node)
        ? definition.withWeights?.()
        : sinks && definition.forSinks?.(sinks);
      copy = { ...copy, definition: variant ?? definition };
    }
    const stage = copy.kind === 'sink' ? orderingStage(copy, nodes) : undefined;
    if (stage) nodes.push(stage, { ...(copy as SinkNode), inputs: [stage] });
    else nodes.push(copy);
    copies.set(node, copy);
  }
  return { ...plan, nodes };
}

/** Whether a stream is a table that no temporal join reads. */
export function isOnlyViewed(node: StreamNode, graph: JobGraph): boolean {
  const isView = (reader: LogicalNode): boolean =>
    reader.kind === 'operator'
      ? reader.definition instanceof LatestRows
      : reader.kind !== 'sink' && isOnlyViewed(reader, graph);
  return node.changes === 'table' && graph.readersOf(node).every((reader) => isView(reader.node));
}

function isWeighted(node: StreamNode): boolean {
  if (node.changes !== 'updating') return false;
  if (node.kind === 'filter' || node.kind === 'select') return isWeighted(node.inputs[0]);
  return node.kind !== 'operator' || !node.definition.updateKeys;
}

function descentOf(node: StreamNode): Descent | undefined {
  if (node.kind === 'filter') return descentOf(node.inputs[0]);
  if (node.kind === 'select') {
    const descent = descentOf(node.inputs[0]);
    return descent && { ...descent, identity: selectIdentity(descent.identity, node.columns) };
  }
  if (node.kind !== 'operator' || !node.uniqueKey) return undefined;
  const { updateKeys, ownsKey = updateKeys !== undefined } = node.definition;
  return { keyWidth: node.uniqueKey.length, identity: identityOf(node.uniqueKey), isOwned: ownsKey };
}

/** The columns by which a sink's rows replace each other, if they do. */
export function keyColumnsOf({
  spec: { location, codec, key, primaryKey },
  inputs: [input],
}: SinkNode): number[] | undefined {
  const fields = codec.changes ? primaryKey : can(location, 'upsert') ? key?.fields : undefined;
  return fields && columnsOfFields(input.rowType, fields);
}

function isCovered({ keyWidth, identity }: Descent, columns: readonly number[]): boolean {
  return new Set(columns.flatMap((index) => identity.copies.get(index) ?? [])).size === keyWidth;
}

/** An upsert's key must be the sink's, since it cannot say under which other key its row was before. */
function takesUpserts(sink: SinkNode): boolean {
  const [descent, key] = [descentOf(sink.inputs[0]), keyColumnsOf(sink)];
  if (sink.spec.codec.changes) return false;
  if (!descent || !key) return true;
  return isCovered(descent, key) && key.every((index) => descent.identity.stable.has(index));
}

/** What the stage before a sink does, if it needs one. */
function orderingOf(sink: SinkNode): Omit<SinkRowsSpec, 'input'> | undefined {
  const [input] = sink.inputs;
  const [descent, keys] = [descentOf(input), keyColumnsOf(sink)];
  if (!isWeighted(input)) return undefined;
  const all = [...flatten(input.rowType).keys()];
  // In a changelog, a row's delete must follow its insert.
  if (!keys)
    return sink.spec.codec.changes && !descent?.isOwned
      ? { keys: input.uniqueKey ?? all, keeps: 'all' }
      : undefined;
  const isUnique = descent !== undefined && isCovered(descent, keys);
  if (isUnique && descent.isOwned) return undefined;
  return { keys, keeps: isUnique || keys.length === all.length ? 'any' : 'latest' };
}

function orderingStage(sink: SinkNode, earlier: readonly LogicalNode[]): StreamNode | undefined {
  const ordering = orderingOf(sink);
  if (!ordering) return undefined;
  const [input] = sink.inputs;
  const { rowType } = input;
  const definition = new SinkRows({ input: rowType, ...ordering });
  const kin = earlier.filter(
    (node) => node.kind === 'operator' && node.definition.family === definition.family,
  );
  const id = `${definition.family}-${kin.length + 1}`;
  return { kind: 'operator', inputs: [input], id, definition, rowType, hasTime: false, changes: 'updating' };
}
