import type { Backend } from '../../compute/backend.js';
import { flatten } from '../../data/flatten.js';
import type { RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import type { ColumnExpr } from '../../expressions/tree.js';
import type { OperatorDefinition, OperatorPlan, OperatorResults } from '../core/definition.js';
import { int32, ORDER_COLUMNS, type NamedExpr } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import { KeyedRows, leavesOf } from '../ordered/keyed-rows.js';
import { atRowTime, SEQUENCE_COLUMNS } from '../ordered/timeline.js';
import { contextOf, type Application } from './application.js';
import { ChainFiring, COPY, FAILURE, type Chain, type StatelessLink } from './chain-firing.js';
import { ChainTable } from './chain-table.js';
import {
  evaluateLink,
  nameOf,
  planLinks,
  programOf,
  runKernel,
  type Link,
  type PlannedLink,
} from './links.js';
import { isStateful } from './spec.js';
import { STATE, StatefulLink } from './stateful-link.js';

export interface ChainSpec {
  readonly input: RowType;
  /** Top-level columns of the input. */
  readonly keys: readonly ColumnExpr[] | 'partition';
  /** The first is a stateful kernel. */
  readonly links: readonly Link[];
}

/** Stateful kernels under one key, and the steps between them. Rows stay on the device from first to last. */
export class KernelChain implements OperatorDefinition {
  readonly family = 'kernel';
  readonly resultTime = 'always';
  readonly accepts = [{ needsTime: true }];
  readonly rowType: RowType;
  readonly derivations: OperatorDefinition['derivations'];
  private readonly applications: readonly Application[];

  constructor(readonly spec: ChainSpec) {
    const { links } = spec;
    this.rowType = links[links.length - 1].rowType;
    this.applications = links.flatMap((link) => (link.kind === 'kernel' ? [link.application] : []));
    this.derivations = links.length === 1 ? this.applications[0].derivations : undefined;
  }

  plan(used: readonly number[]): OperatorPlan {
    const { input, keys } = this.spec;
    const planned = planLinks(input, this.spec.links, used);
    const [{ takes }] = planned;
    const rows = KeyedRows.passing(this.namedKeys, input, takes);
    const enteringName = (column: number): string => rows.nameOf(leavesOf(input)[column]);
    const links = planned.map((it, index) =>
      it.link.kind === 'kernel' && isStateful(it.link.application.spec)
        ? new StatefulLink(
            it.link.application,
            it,
            index === 0 ? enteringName : (column) => `held_${index}_${column}`,
          )
        : statelessLink(it),
    );
    const stateful = links.filter((link) => link instanceof StatefulLink);
    const remembered = [
      ...(stateful.some((link) => link.hasState) ? [STATE] : []),
      ...stateful.slice(1).flatMap((link) => (link.holdsRows ? link.stored : [])),
    ];
    const stored = new ChainTable(rows, remembered, keys === 'partition');
    const leaves = flatten(this.rowType);
    const names = this.applications.map(({ spec }) => spec.name);
    const multiplies = this.applications.some(
      ({ spec }) => spec.emits === 'any' || spec.consumes.atLeast > 1,
    );
    const chain: Chain = {
      description: `the kernel ${names.map((name) => `"${name}"`).join(' or ')}`,
      links,
      stored: stored.table.columns,
      entering: { names: takes.map(enteringName), as: takes.map(nameOf) },
      results: used.map((index) => ({ name: nameOf(index), type: leaves[index].type })),
    };
    const firedColumns = [...rows.head, ...SEQUENCE_COLUMNS, ...chain.results, FAILURE, COPY];
    return {
      signature: `kernel ${stateful.map((link) => link.signature).join(', then ')}, ${keys === 'partition' ? 'for each partition, ' : ''}${rows.signature}`,
      clock: 'event',
      wgsl: this.applications.map(({ runner }) => runner.wgsl).join('\n\n'),
      compile: (backend) => this.compile(backend),
      batchedKernels: names,
      resultsPerRow: multiplies ? 'many' : 'one',
      tables: [stored.table],
      firedColumns,
      firesAlone: true,
      async *fire(firing) {
        const due = await stored.due(firing);
        if (due) yield* ChainFiring.fire(chain, firing, due);
      },
      results: () => this.results(firedColumns),
    };
  }

  private get namedKeys(): NamedExpr[] {
    const { keys } = this.spec;
    return keys === 'partition'
      ? [{ name: 'partition', expr: int32(0) }]
      : keys.map((expr) => ({ name: expr.name, expr }));
  }

  private async compile(backend: Backend): Promise<void> {
    for (const { runner } of this.applications) await runner.compile(contextOf(backend));
  }

  private results(firedColumns: readonly NamedType[]): OperatorResults {
    return new KeyedRows(this.namedKeys, []).results(firedColumns, (cells, program) => {
      const failure = cells[FAILURE.name];
      program.require(call('isNull', failure), 'a kernel rejected the row');
      return {
        columns: leavesOf(this.rowType).map(({ name, index }) =>
          nameOf(index) in cells ? { ...cells[nameOf(index)], name } : undefined,
        ),
        failure,
        ...atRowTime(cells),
        order: { ofRow: ORDER_COLUMNS.map(({ name }) => cells[name]), copy: cells[COPY.name] },
      };
    });
  }
}

function statelessLink(planned: PlannedLink): StatelessLink {
  const { link, gives } = planned;
  if (link.kind !== 'kernel') {
    const program = programOf(planned);
    return (_, rows) => evaluateLink(planned, program, rows);
  }
  return (own, rows, { isDivisible }) => {
    const spans = rows.rows === 0 ? [] : [{ first: 0, end: rows.rows, key: 0, position: 0 }];
    return runKernel(own, link.application, gives, rows, { spans, isDivisible });
  };
}
