import type { RowType } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import {
  ARRIVAL,
  ARRIVED_AT,
  dueAt,
  type Compaction,
  type Firing,
  type OperatorDefinition,
  type OperatorPlan,
} from '../core/definition.js';
import { passedOn, type Derivation } from '../core/derivation.js';
import type { Frame } from '../core/frame.js';
import { INT64, int64 } from '../core/input-row.js';
import {
  beforeAndAfter,
  DUE_AT,
  netChanges,
  NO_STAMPS,
  STAMP_COLUMNS,
  WEIGHT,
  WEIGHT_COLUMN,
  withDueAt,
} from '../core/weights.js';
import { KeyedRows, leavesOf, namesOf } from '../ordered/keyed-rows.js';
import { wholeRow } from '../ordered/timeline.js';

const COUNT = 'count';

export interface SinkRowsSpec {
  readonly input: RowType;
  /** Columns of `flatten(input)`. */
  readonly keys: readonly number[];
  /**
   * What to emit while several rows have one key. `latest`: the one that changed last. `any`: one of them, where
   * they overlap only until a retraction arrives. `all`: every copy of each.
   */
  readonly keeps: 'latest' | 'any' | 'all';
}

/**
 * Puts the changes for each key of a sink in order. Without it, a retraction from one task could overtake an
 * insertion from another, and delete a row that should stay.
 */
export class SinkRows implements OperatorDefinition {
  readonly family = 'sink';
  readonly resultTime = 'never';
  readonly accepts = [{ needsTime: false }];
  readonly takesWeights = true;
  readonly yieldsWeights = true;
  readonly rowType: RowType;
  readonly derivations: readonly Derivation[];

  constructor(private readonly spec: SinkRowsSpec) {
    this.rowType = spec.input;
    this.derivations = passedOn(spec.input);
  }

  plan(): OperatorPlan {
    const { input, keys, keeps } = this.spec;
    const leaves = leavesOf(input);
    const named = keys.map((index) => ({ name: leaves[index].name, expr: leaves[index] }));
    // A whole row may be longer than a key is allowed to be.
    const byHash = [{ name: 'row', expr: call('keyHash', ...named.map(({ expr }) => expr)) }];
    const rows = new KeyedRows(keeps === 'all' ? byHash : named, leaves);
    const { headNames } = rows;
    const payload = namesOf(rows.payload);
    const whole = [...headNames, ...payload];
    const merging = { [ARRIVAL]: 'max', [ARRIVED_AT]: 'max', [COUNT]: 'sum' } as const;
    const firedColumns = [...rows.head, ...rows.payload, WEIGHT_COLUMN];

    async function compact(stored: Frame, compaction: Compaction): Promise<Frame> {
      const merged = await (await withDueAt(stored, compaction)).aggregate([...whole, DUE_AT], merging);
      // Changes that cancel are kept: they say when their row last changed, and another run may hold a copy of that
      // row.
      const droppableThrough = compaction.isWhole ? compaction.doneThrough : -Number.MAX_SAFE_INTEGER;
      return merged.compute((cells, bind) => {
        const counts = call('notEqual', cells[COUNT], int64(0));
        const isKept = call('greater', cells[ARRIVAL], bind(droppableThrough));
        return { where: [keeps === 'latest' ? call('or', counts, isKept) : counts] };
      });
    }

    async function* fire(firing: Firing): AsyncIterable<Frame> {
      const [table] = firing.tables;
      const versions = await beforeAndAfter(await table.history(table.due), firing);
      const counted = await versions.aggregate([...whole, WEIGHT], merging);
      const live = await counted.compute((cells) => ({
        where: [call('greater', cells[COUNT], int64(0))],
        set: {
          rank: keeps === 'latest' ? cells[ARRIVAL] : int64(0),
          [WEIGHT]: keeps === 'all' ? call('multiply', cells[WEIGHT], cells[COUNT]) : cells[WEIGHT],
        },
      }));
      const shown =
        keeps === 'all'
          ? live
          : await live.aggregate([...headNames, WEIGHT], wholeRow('max', ['rank', ...payload]));
      yield (await netChanges(shown, whole)).sort(...headNames, WEIGHT, ...(keeps === 'all' ? payload : []));
    }

    return {
      signature: `sink's rows (${keeps}) ${rows.signature}`,
      clock: 'arrival',
      tables: [
        {
          columns: [...rows.head, ...rows.payload, ...STAMP_COLUMNS, { name: COUNT, type: INT64 }],
          reducers: ['sum'],
          reads: rows.reads,
          toShuffle: (row) => [[...rows.sendHead(row), ...rows.sendPayload(row), ...NO_STAMPS, row.weight]],
          ...dueAt(ARRIVAL, 0),
          sortedBy: [],
          retainMs: Infinity,
          compact,
        },
      ],
      firedColumns,
      fire,
      results: () => rows.results(firedColumns, () => ({ columns: [] })),
    };
  }
}
