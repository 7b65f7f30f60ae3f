import { plain } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import type { OperatorPlan } from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import { INT32, int32, INT64, int64 } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import { namesOf } from '../ordered/keyed-rows.js';

/*
 * An upsert may be followed by its *old row*: the one that it replaces. Both go through the filters and projections
 * before a sink, which skips the upsert if the two come out the same. An old row is no retraction. It is never
 * written, and where it is unknown or fails, the upsert is written as it would be without it.
 */

/** An upsert and its old row have the same number here. */
export const PAIR = 'pair';
export const ROLE = 'role';
/** A key's `first` upsert has nothing to replace or delete. An upsert and its old row add up to 0. */
export const ROLES = { old: -1, replacing: 1, first: 2 } as const;
export const PAIRING_COLUMNS: readonly NamedType[] = [
  { name: PAIR, type: INT32 },
  { name: ROLE, type: INT64 },
];
/** A boolean that is false in a row which may differ from what was emitted for it. Without it, none does. */
export const IS_AS_EMITTED = 'is_as_emitted';

const HAS_OLD = 'has_old';

/** Gives an operator's upserts their old rows. */
export class OldRows {
  private readonly oldNames: readonly string[];

  /** `values` are the fired columns in which an old row can differ. */
  constructor(private readonly values: readonly NamedType[]) {
    this.oldNames = values.map(({ name }) => `old_${name}`);
  }

  /** What `beside` appends. An upsert stays one row until it is emitted, as a firing resumes by counting rows. */
  get columns(): NamedType[] {
    return [
      { name: ROLE, type: INT64 },
      { name: HAS_OLD, type: plain('boolean') },
      ...this.values.map(({ type }, at) => ({ name: this.oldNames[at], type })),
    ];
  }

  /**
   * Sets each row beside the one before it that agrees in `by`. With `isComplete`, a row that has none is its
   * key's first.
   */
  async beside(sorted: Frame, by: readonly string[], isComplete: boolean): Promise<Frame> {
    const placed = await sorted
      .number('row')
      .search(sorted, by, 'left', 'key_start')
      .compute(({ row, key_start }, bind) => {
        const follows = call('greater', row, key_start);
        return {
          set: {
            before: call('if', follows, call('subtract', row, int32(1)), row),
            [HAS_OLD]: follows,
            [ROLE]: call(
              'if',
              follows,
              int64(ROLES.replacing),
              bind(ROLES[isComplete ? 'first' : 'replacing']),
            ),
          },
        };
      });
    const both = await placed.lookup('before', sorted.pick(namesOf(this.values), this.oldNames));
    if (!sorted.names.includes(IS_AS_EMITTED)) return both;
    return (await both.lookup('before', sorted.pick([IS_AS_EMITTED], ['is_old_exact']))).compute((cells) => ({
      set: { [HAS_OLD]: call('and', cells[HAS_OLD], cells.is_old_exact) },
    }));
  }

  /** `inputs` are those of the results' program, which include `PAIRING_COLUMNS`. */
  unfolding(inputs: readonly NamedType[]): OperatorPlan['unfold'] {
    const keep = namesOf(inputs);
    return async (piece) => {
      const upserts = piece.number(PAIR);
      const olds = await upserts.compute((cells) => ({
        where: [cells[HAS_OLD]],
        set: {
          ...Object.fromEntries(this.values.map(({ name }, at) => [name, cells[this.oldNames[at]]])),
          [ROLE]: int64(ROLES.old),
        },
        keep,
      }));
      return olds.rows === 0 ? upserts.pick(keep) : upserts.pick(keep).concat(olds);
    };
  }
}
