import { flatten } from '../../data/flatten.js';
import type { OperatorPlan } from '../../operators/core/definition.js';
import { leavesOf } from '../../operators/ordered/keyed-rows.js';
import { digestOfChanges } from '../lineage/origins.js';
import type { NodeOf, SinkNode, StreamNode } from '../logical-plan.js';
import type { KeyedStage } from '../plan.js';
import type { JobGraph } from './job-graph.js';
import { keyColumnsOf } from './weighting.js';

/** These keep something of each key or row for good, unless they say otherwise. The others' state is their user's. */
const KEEPING_FAMILIES = ['aggregate', 'deduplicate', 'join', 'over', 'table', 'top'];

/** What a stage must say of the updating streams around it. */
export function changeTraitsOf(
  node: NodeOf<'operator'>,
  graph: JobGraph,
): Pick<KeyedStage, 'changesDigest' | 'yields' | 'growsWithoutBound'> {
  const plan = graph.planOf(node);
  const { updateKeys, yieldsWeights } = node.definition;
  return {
    changesDigest: changesDigestOf(node, plan, graph),
    yields: yieldsWeights ? 'weights' : updateKeys ? 'upserts' : 'appends',
    growsWithoutBound: growsWithoutBound(node, plan),
  };
}

/**
 * A retraction finds its row only if both went through the same expressions. So those before an operator's state
 * are part of what that state depends on, and those before a keyed sink are part of their sender's.
 */
function changesDigestOf(node: NodeOf<'operator'>, plan: OperatorPlan, graph: JobGraph): string | undefined {
  const incoming = node.inputs.flatMap((input, at) =>
    input.changes === 'updating' ? [{ stream: input, reads: plan.tables[at].reads }] : [],
  );
  const outgoing = (node.definition.yieldsWeights ? sinksAfter(node, graph) : []).flatMap((sink) => {
    const [stream] = sink.inputs;
    const columns = sink.spec.codec.changes ? [...flatten(stream.rowType).keys()] : keyColumnsOf(sink);
    return columns ? [{ stream, reads: columns.map((index) => leavesOf(stream.rowType)[index]) }] : [];
  });
  const edges = [...incoming, ...outgoing];
  return edges.length > 0 ? digestOfChanges(edges) : undefined;
}

function sinksAfter(node: StreamNode, graph: JobGraph): SinkNode[] {
  return graph.readersOf(node).flatMap(({ node: reader }) => {
    if (reader.kind === 'operator') return [];
    return reader.kind === 'sink' ? [reader] : sinksAfter(reader, graph);
  });
}

/** The state for an input that updates is only as large as that input's result. */
function growsWithoutBound({ definition, inputs }: NodeOf<'operator'>, { tables }: OperatorPlan): boolean {
  if (definition.isStateBounded || !KEEPING_FAMILIES.includes(definition.family)) return false;
  return tables.some(
    ({ retainMs, expiresAfterMs }, at) =>
      inputs[at].changes === 'append' && retainMs === Infinity && expiresAfterMs === undefined,
  );
}
