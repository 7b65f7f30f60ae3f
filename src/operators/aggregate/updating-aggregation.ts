import type { RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import {
  ARRIVAL,
  type Compaction,
  type Firing,
  type OperatorDefinition,
  type OperatorPlan,
  type OperatorResults,
} from '../core/definition.js';
import { Lifetimes } from '../changes/lifetimes.js';
import type { Derivation } from '../core/derivation.js';
import type { Frame } from '../core/frame.js';
import { asKey, int32, type InputRow } from '../core/input-row.js';
import { ProgramBuilder, type NamedType } from '../core/program-builder.js';
import { netChanges, WEIGHT, WEIGHT_COLUMN } from '../core/weights.js';
import type { Expr } from '../../expressions/tree.js';
import type { RunningSpec } from '../specs.js';
import { groupDerivations } from './derivations.js';
import { Groups } from './groups.js';
import { LargeGroups } from './large-groups.js';
import { isList, separatorOf } from './lists.js';
import { PART, SignedAccumulators } from './signed-accumulators.js';

/** Totals by key as weighted rows: a group that changes has its old row retracted, and one that empties is gone. */
export class UpdatingAggregation implements OperatorDefinition {
  readonly family = 'aggregate';
  readonly resultTime = 'never';
  readonly accepts = [{ needsTime: false }];
  readonly yieldsWeights = true;
  readonly ownsKey = true;
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[];
  readonly uniqueKey: readonly number[];
  readonly isStateBounded: boolean;
  private readonly groups: Groups;
  private readonly accumulators: SignedAccumulators;
  private readonly lifetimes: Lifetimes;
  /** Only a group that keeps values can be large. */
  private readonly large: LargeGroups | undefined;
  private readonly firedColumns: readonly NamedType[];

  constructor(
    private readonly spec: RunningSpec,
    readonly takesWeights: boolean,
  ) {
    this.groups = new Groups(spec);
    this.accumulators = new SignedAccumulators(spec.aggregates, takesWeights);
    this.lifetimes = new Lifetimes(spec.ttlMs, this.groups.keyNames);
    const keepsValues = this.accumulators.parts.some(({ isBucketed }) => !isBucketed);
    // A list needs all its values each time.
    this.large =
      keepsValues && !this.accumulators.hasLists
        ? new LargeGroups(this.groups.keyColumns, this.accumulators, this.lifetimes)
        : undefined;
    this.isStateBounded = this.groups.isOneRow;
    this.rowType = this.groups.rowType([]);
    this.derivations = groupDerivations(spec, []);
    this.uniqueKey = spec.keys.map((_, index) => index);
    this.firedColumns = [...this.groups.keyColumns, ...this.accumulators.foldedColumns, WEIGHT_COLUMN];
  }

  plan(): OperatorPlan {
    const { groups, accumulators, lifetimes, large, spec } = this;
    // Stored rows do not depend on a percentile's fraction or a list's form, but the rows that were emitted do.
    const fractions = accumulators.slots.flatMap(({ aggregate }) =>
      isList(aggregate.function)
        ? `${aggregate.isDistinct ? 'distinct ' : ''}${describeExpr(separatorOf(aggregate))}`
        : (aggregate.fraction ?? []),
    );
    return {
      signature: `updating totals${lifetimes.signature}${this.takesWeights ? ' of changes' : ''} ${groups.signature}${fractions.length > 0 ? ` at ${fractions.join(', ')}` : ''}`,
      clock: 'arrival',
      tables: [
        {
          columns: [
            ...groups.keyColumns,
            ...accumulators.groupedColumns,
            ...lifetimes.columns,
            ...accumulators.reducedColumns,
          ],
          reducers: Object.values(accumulators.reducers),
          reads: [...spec.keys.map(({ expr }) => expr), ...groups.accumulators.reads],
          order: groups.accumulators.order,
          toShuffle: (row) => this.toShuffle(row),
          ...lifetimes.table,
          sortedBy: large?.sortedBy ?? [],
          compact: (rows, compaction) => this.compact(rows, compaction),
        },
      ],
      caches: large ? [large.cache] : [],
      firedColumns: this.firedColumns,
      fire: (firing) => this.fire(firing),
      results: () => this.results(),
    };
  }

  private toShuffle(row: InputRow): Expr[][] {
    const keys = this.spec.keys.map(({ name, expr }) => row.program.let(asKey(row.resolve(expr)), name));
    const hash = call('keyHash', ...keys);
    return this.accumulators
      .initial(row)
      .map(({ grouped, reduced }) => [hash, ...keys, ...grouped, ...this.lifetimes.unstamped, ...reduced]);
  }

  private async *fire(firing: Firing): AsyncIterable<Frame> {
    const { accumulators, lifetimes, large } = this;
    const by = [...this.groups.keyNames, WEIGHT];
    const changes = await lifetimes.changes(firing);
    if (changes.rows === 0) return;
    const contributions = large
      ? await large.contributions(firing, changes)
      : await accumulators.contributions(
          await lifetimes.versions(await firing.tables[0].history(changes), firing),
          by,
        );
    const names = this.firedColumns.slice(0, -1).map(({ name }) => name);
    yield (await netChanges(await accumulators.fold(contributions, by), names)).sort(...by);
  }

  private async compact(rows: Frame, compaction: Compaction): Promise<Frame> {
    const { accumulators, lifetimes } = this;
    const merged = await accumulators.merge(await lifetimes.mergeable(rows, compaction), lifetimes.mergeBy, {
      [ARRIVAL]: 'max',
      ...lifetimes.reducers,
    });
    return merged.compute((cells) => {
      // A row whose totals cancel is kept, as it still prolongs the group's lifetime.
      const prolongs = lifetimes.expires ? [call('equal', cells[PART], int32(0))] : [];
      return { where: [call('or', accumulators.matters(cells), ...prolongs)] };
    });
  }

  private results(): OperatorResults {
    const program = new ProgramBuilder(this.firedColumns);
    const keys = this.spec.keys.map(({ name }, index) => ({
      name,
      column: { ...program.inputs[index + 1], name },
    }));
    const values = this.accumulators.finish(
      Object.fromEntries(program.inputs.map((input) => [input.name, input])),
    );
    return { program, keys, columns: [...keys.map(({ column }) => column), ...values] };
  }
}
