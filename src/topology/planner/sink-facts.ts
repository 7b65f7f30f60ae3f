import { isDeepStrictEqual } from 'node:util';
import { flatten } from '../../data/flatten.js';
import { columnsOf } from '../../expressions/tree.js';
import type { SinkFacts } from '../../operators/core/weights.js';
import type { LogicalNode, NodeOf, SinkNode, StreamNode } from '../logical-plan.js';
import { copiedColumn, identityOf, isStable, selectIdentity, type Identity } from './row.js';

/** The filters and selects from an operator's results to a sink, in order. */
type Path = readonly NodeOf<'filter' | 'select'>[];

/** What an operator's upserts meet on their way to these sinks. Undefined if they reach none of them. */
export function sinkFactsOf(node: NodeOf<'operator'>, sinks: readonly SinkNode[]): SinkFacts | undefined {
  const paths = sinks.map(({ inputs }) => pathTo(inputs[0], node)).filter((path) => path !== undefined);
  if (paths.length === 0) return undefined;
  const all = [...flatten(node.rowType).keys()];
  return {
    timeColumns: timeColumnsOf(node.inputs[0]),
    alwaysGet: (columns) =>
      paths.every(
        (path) => path.every(({ kind }) => kind === 'select') && follow(columns, path).copies.size > 0,
      ),
    filtersRead: (columns) => {
      const others = all.filter((index) => !columns.includes(index));
      return paths.some((path) =>
        path.some(
          (step, at) =>
            step.kind === 'filter' && !isStable(follow(others, path.slice(0, at)).stable, step.keep),
        ),
      );
    },
  };
}

function pathTo(end: StreamNode, start: LogicalNode): Path | undefined {
  if (end === start) return [];
  if (end.kind !== 'filter' && end.kind !== 'select') return undefined;
  const before = pathTo(end.inputs[0], start);
  return before && [...before, end];
}

function follow(columns: readonly number[], path: Path): Identity {
  return path.reduce(
    (known, step) => (step.kind === 'select' ? selectIdentity(known, step.columns) : known),
    identityOf(columns),
  );
}

/** Columns that are known to differ between any two rows whose times differ. */
function timeColumnsOf(node: StreamNode): number[] {
  if (node.kind === 'filter') return timeColumnsOf(node.inputs[0]);
  if (node.kind === 'source' && node.spec.time?.kind === 'event') {
    const read = new Set(columnsOf(node.spec.time.value).map(({ index }) => index));
    return read.size === 1 ? [...read] : [];
  }
  if (node.kind !== 'select' || node.time) return [];
  const [input] = node.inputs;
  const known = timeColumnsOf(input);
  const time = input.kind === 'source' && input.spec.time?.kind === 'event' && input.spec.time.value;
  return node.columns.flatMap((value, index) =>
    known.includes(copiedColumn(value) ?? -1) || isDeepStrictEqual(value, time) ? [index] : [],
  );
}
