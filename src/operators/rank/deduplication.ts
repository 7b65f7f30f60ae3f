import { GStreamError } from '../../data/errors.js';
import type { RowType } from '../../data/types.js';
import { LatestRows } from '../changes/latest-rows.js';
import { OldRows, PAIRING_COLUMNS } from '../changes/old-rows.js';
import type { OperatorDefinition, OperatorPlan } from '../core/definition.js';
import { passedOn, type Derivation } from '../core/derivation.js';
import type { Frame } from '../core/frame.js';
import { asKey } from '../core/input-row.js';
import type { SinkFacts } from '../core/weights.js';
import { KeyedRows, leavesOf, namesOf } from '../ordered/keyed-rows.js';
import {
  atRowTime,
  dueRows,
  historyOfDueKeys,
  inSequence,
  rowsSince,
  splitByDone,
  SEQUENCE,
  TIME,
  TIME_COLUMN,
  timelineTable,
  wholeRow,
} from '../ordered/timeline.js';
import type { DeduplicationSpec } from '../specs.js';
import { chainedRows } from './chain.js';
import type { Rule } from './deduplication-rule.js';
import { keepLast, keepLastComparingAll, keepLastComparingTies } from './keep-last.js';

/** Each key's first row, or its last so far. */
export class Deduplication implements OperatorDefinition {
  readonly family = 'deduplicate';
  readonly resultTime = 'always';
  readonly accepts = [{ needsTime: true }];
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[];
  readonly updateKeys: readonly number[] | undefined;
  readonly isStateBounded: boolean;
  readonly yieldsOldRows: boolean;

  constructor(
    private readonly spec: DeduplicationSpec,
    /** Which of a keep-last's rows come with their old rows. */
    private readonly compared?: 'ties' | 'all',
  ) {
    const { input, keys, keep, ttlMs } = spec;
    if (!(ttlMs === Infinity || (Number.isSafeInteger(ttlMs) && ttlMs > 0))) {
      throw new GStreamError(
        'INVALID_JOB',
        `A deduplication's TTL must be a positive number of milliseconds, not ${ttlMs}.`,
      );
    }
    this.rowType = input;
    this.isStateBounded = ttlMs !== Infinity || keys.length === 0;
    this.derivations = passedOn(input);
    this.updateKeys = keep === 'last' ? keys : undefined;
    this.yieldsOldRows = compared !== undefined;
  }

  withWeights(): OperatorDefinition {
    return new LatestRows({ ...this.spec, latestBy: 'time' });
  }

  forSinks(sinks: SinkFacts): OperatorDefinition {
    return new Deduplication(this.spec, sinks.alwaysGet(sinks.timeColumns) ? 'ties' : 'all');
  }

  plan(used: readonly number[]): OperatorPlan {
    const { input, keys } = this.spec;
    const leaves = leavesOf(input);
    const rows = new KeyedRows(
      keys.map((index) => ({ name: leaves[index].name, expr: leaves[index] })),
      // An update must have the very key of the row that it replaces.
      leaves.map((leaf, index) =>
        this.updateKeys?.includes(index) ? asKey(leaf) : used.includes(index) ? leaf : undefined,
      ),
    );
    const oldRows = new OldRows(rows.payload);
    const { description, keptRows, retention, ...storage } = this.ruleOf(rows, oldRows);
    const columns = [...rows.head, TIME_COLUMN, ...rows.payload];
    const [firedColumns, inputs] = [oldRows.columns, PAIRING_COLUMNS].map((added) =>
      this.yieldsOldRows ? [...columns, ...added] : columns,
    );
    return {
      signature: `${description} ${rows.signature}`,
      clock: 'event',
      tables: [{ ...timelineTable(rows), ...storage }],
      retention,
      firedColumns,
      emitBy: TIME,
      async *fire(firing) {
        const kept = await keptRows(firing);
        if (kept) yield await dueRows(kept, firing, namesOf(firedColumns));
      },
      unfold: this.yieldsOldRows ? oldRows.unfolding(inputs) : undefined,
      results: () => rows.results(inputs, (cells) => ({ columns: [], ...atRowTime(cells) })),
    };
  }

  private ruleOf(rows: KeyedRows, oldRows: OldRows): Rule {
    const { keep, ttlMs } = this.spec;
    if (keep === 'first') return ttlMs === Infinity ? keepFirst(rows) : keepFirstFor(rows, ttlMs);
    if (this.compared === 'all') return keepLastComparingAll(rows, oldRows, ttlMs);
    return this.compared === 'ties' ? keepLastComparingTies(rows, oldRows) : keepLast(rows);
  }
}

function keepFirst(rows: KeyedRows): Rule {
  const earliest = wholeRow('min', [...SEQUENCE, ...namesOf(rows.payload)]);
  const fold = (stored: Frame): Promise<Frame> => stored.aggregate(rows.headNames, earliest);
  return {
    description: 'keep first',
    reducers: Object.values(earliest),
    retainMs: Infinity,
    async keptRows(firing) {
      const history = await historyOfDueKeys(firing);
      return history && (await fold(history)).sort(...rows.headNames);
    },
    compact: fold,
  };
}

/**
 * Whether a row is kept depends on all those before it, back to the earliest stored, which must be a kept one.
 * So senders fold nothing, and rows go only when all of a key's are at hand.
 */
function keepFirstFor(rows: KeyedRows, ttlMs: number): Rule {
  const chain = (stored: Frame): Promise<Frame> =>
    chainedRows(inSequence(rows.headNames, stored), rows.headNames, ttlMs);
  return {
    description: `keep first for ${ttlMs} ms`,
    retainMs: Infinity,
    async keptRows(firing) {
      const history = await historyOfDueKeys(firing);
      return history && chain(history);
    },
    async compact(stored, { doneThrough, isWhole }) {
      if (!isWhole) return stored;
      const { done, waiting } = await splitByDone(stored, doneThrough);
      const remembered = await rowsSince(await chain(done), doneThrough - ttlMs + 1);
      return remembered.concat(waiting);
    },
  };
}
