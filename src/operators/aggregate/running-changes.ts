import type { LeafType, RowType } from '../../data/types.js';
import { call, canFail } from '../../expressions/call.js';
import { blankOf } from '../../expressions/literals.js';
import { columnsOf, type Expr } from '../../expressions/tree.js';
import { isFloat } from '../../expressions/type-rules.js';
import {
  ARRIVAL,
  ARRIVED_AT,
  type Firing,
  type OperatorDefinition,
  type OperatorPlan,
  type OperatorResults,
} from '../core/definition.js';
import type { Derivation } from '../core/derivation.js';
import type { Frame } from '../core/frame.js';
import { int64 } from '../core/input-row.js';
import { arrivedIn, beforeAndAfter, netChanges, WEIGHT, WEIGHT_COLUMN } from '../core/weights.js';
import { namesOf } from '../ordered/keyed-rows.js';
import type { RunningSpec } from '../specs.js';
import { Groups } from './groups.js';
import type { LargeTotals } from './large-totals.js';

const ADDING: readonly string[] = ['sum', 'avg', 'varPop', 'varSamp', 'stddevPop', 'stddevSamp'];

/**
 * A running aggregate that retracts each group's old row, from the very state that it has when it yields upserts.
 * A sink after a filter so learns which keys it was given, and a job that gains or loses that filter keeps its state.
 */
export class RunningChanges implements OperatorDefinition {
  readonly family = 'aggregate';
  readonly resultTime = 'never';
  readonly accepts = [{ needsTime: false }];
  readonly yieldsWeights = true;
  readonly ownsKey = true;
  readonly keepsSignature = true;
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[] | undefined;
  readonly isStateBounded: boolean | undefined;
  /** That state has sums of floats as floats, so an old row may differ in their last digits from what was emitted. */
  readonly inexactColumns: readonly number[];
  private readonly groups: Groups;

  constructor(
    private readonly upserts: OperatorDefinition,
    private readonly spec: RunningSpec,
    private readonly large: LargeTotals | undefined,
  ) {
    this.groups = new Groups(spec);
    this.rowType = upserts.rowType;
    this.derivations = upserts.derivations;
    this.isStateBounded = upserts.isStateBounded;
    this.inexactColumns = spec.aggregates.flatMap(({ function: name, argument }, at) =>
      ADDING.includes(name) && argument && isFloat(argument.type) ? [spec.keys.length + at] : [],
    );
  }

  plan(used: readonly number[]): OperatorPlan {
    const { groups } = this;
    return {
      ...this.upserts.plan(used),
      firedColumns: groups.firedColumns([WEIGHT_COLUMN]),
      fire: (firing) => this.fire(firing),
      results: () => this.results(),
    };
  }

  /** An aggregate that an upgrade has added has no value in a group's old row, which must not fail for that. */
  private results(): OperatorResults {
    const { keys, aggregates } = this.spec;
    const results = this.groups.results([WEIGHT_COLUMN]);
    const columns = (results.columns as Expr[]).map((value, at) => {
      if (at < keys.length || value.type.nullable || !canFail(value)) return value;
      const isAdding = ADDING.includes(aggregates[at - keys.length].function);
      const hasValue = columnsOf(value).map((part) =>
        isAdding && part.type.kind === 'int64'
          ? call('greater', part, int64(0))
          : call('not', call('isNull', part)),
      );
      return call('if', call('and', ...hasValue), value, blankOf(value.type as LeafType));
    });
    return { ...results, columns };
  }

  private async *fire(firing: Firing): AsyncIterable<Frame> {
    const { groups } = this;
    const due = await arrivedIn(firing.tables[0].due, firing);
    if (due.rows === 0) return;
    const { old, totals, others = due } = (await this.large?.update(due, firing)) ?? {};
    const weighed = (rows: Frame, weight: number): Promise<Frame> =>
      rows.compute((_, bind) => ({ set: { [WEIGHT]: bind(weight) } }));
    const parts = [
      ...(old && totals ? [await weighed(old, -1), await weighed(totals, 1)] : []),
      ...(others.rows > 0 ? [await this.versionsOf(others, firing)] : []),
    ];
    const versions = parts.length > 1 ? await parts[0].concat(...parts.slice(1)) : parts[0];
    const changes = await netChanges(versions, namesOf(groups.firedColumns([])));
    yield changes.sort(...groups.keyNames, WEIGHT).pick(namesOf(groups.firedColumns([WEIGHT_COLUMN])));
  }

  /** From all the stored rows of the keys that are due. */
  private async versionsOf(due: Frame, firing: Firing): Promise<Frame> {
    const { large } = this;
    const { accumulators, keyNames } = this.groups;
    const history = await firing.tables[0].history(due, { by: large ? keyNames.slice(1) : [] });
    const stamps = { [ARRIVAL]: 'max', [ARRIVED_AT]: 'max' } as const;
    const versions = await accumulators.fold(
      await beforeAndAfter(history, firing),
      [...keyNames, WEIGHT],
      stamps,
    );
    if (!large) return versions;
    const totals = await versions.compute((cells) => ({ where: [call('greater', cells[WEIGHT], int64(0))] }));
    await large.cacheIfLarge(totals, history, due, firing);
    return versions;
  }
}
