import { collection, withNullable, plain, type LeafType, type Value } from '../../data/types.js';
import { call, cast } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import { literal, type Expr } from '../../expressions/tree.js';
import type { Cells, Frame } from '../core/frame.js';
import { INT32, int32, INT64, int64 } from '../core/input-row.js';
import type { NamedType, ProgramBuilder } from '../core/program-builder.js';
import type { StoredColumn } from '../ordered/keyed-rows.js';
import { wholeRow } from '../ordered/timeline.js';

/** The values of a type that stand for one which the database has left out of a change. */
export type Placeholders = (type: LeafType) => readonly Value[];

const BITS_PER_MASK = 31;
/** Greater than the number of any row in a frame. */
const GIVEN = 2 ** 31;

/**
 * PostgreSQL leaves a large value out of an update that does not change it, and the change has a *gap* there. The
 * value is then that of the key's last change without that gap. Rows with different gaps must not replace each other.
 */
export class Gaps {
  /** A bit for each column, set where it has a gap. */
  readonly masks: readonly NamedType[];
  private readonly columns: readonly (StoredColumn & { readonly placeholders: readonly Value[] })[];

  constructor(
    private readonly payload: readonly StoredColumn[],
    placeholdersOf: Placeholders | undefined,
  ) {
    this.columns = payload
      .map((column) => ({ ...column, placeholders: placeholdersOf?.(column.type as LeafType) ?? [] }))
      .filter(({ placeholders }) => placeholders.length > 0);
    const length = Math.ceil(this.columns.length / BITS_PER_MASK);
    this.masks = Array.from({ length }, (_, index) => ({ name: `gaps_${index}`, type: INT32 }));
  }

  /** What to send for a row's payload. A delete has no gaps, and its blank columns must not fill another row's. */
  send(program: ProgramBuilder, values: readonly Expr[], isLive: Expr): { masks: Expr[]; payload: Expr[] } {
    const given = Object.fromEntries(this.payload.map(({ name }, at) => [name, program.let(values[at])]));
    const bits = this.gapsIn(given).map((isGap, at) =>
      call('if', isGap, int32(2 ** (at % BITS_PER_MASK)), int32(0)),
    );
    const masks = this.masks.map((_, at) =>
      bits.slice(at * BITS_PER_MASK, (at + 1) * BITS_PER_MASK).reduce((sum, bit) => call('add', sum, bit)),
    );
    const payload = this.payload.map(({ name, type }) => {
      const placeholders = this.columns.find((column) => column.name === name)?.placeholders;
      return placeholders ? call('if', isLive, given[name], literal(placeholders[0], type)) : given[name];
    });
    return { masks, payload };
  }

  /** Each group's last row by `sequence`, with its gaps filled: `by`, `rest` and the payload. */
  async latest(
    rows: Frame,
    by: readonly string[],
    sequence: readonly string[],
    rest: readonly string[],
  ): Promise<Frame> {
    const payload = this.payload.map(({ name }) => name);
    const hasGaps = (cells: Cells): Expr =>
      call('or', ...this.masks.map(({ name }) => call('notEqual', cells[name], int32(0))));
    if (
      this.masks.length === 0 ||
      (await rows.compute((cells) => ({ where: [hasGaps(cells)], keep: by }))).rows === 0
    )
      return rows.aggregate(by, wholeRow('max', [...sequence, ...rest, ...payload]));
    const ranked = await rows
      .sort(...sequence)
      .number('place')
      .compute((cells) => {
        const ranks = this.columns.map(({ name }, at) => {
          const mask = cells[this.masks[Math.floor(at / BITS_PER_MASK)].name];
          const bit = call('modulo', call('divide', mask, int32(2 ** (at % BITS_PER_MASK))), int32(2));
          const bonus = call('if', call('equal', bit, int32(0)), int64(GIVEN), int64(0));
          return [`${name}_rank`, call('add', cast(cells.place, INT64), bonus)] as const;
        });
        return { set: Object.fromEntries(ranks) };
      });
    const whole = payload.filter((name) => !this.columns.some((column) => column.name === name));
    const filling = this.columns.flatMap(({ name }) =>
      Object.entries(wholeRow('max', [`${name}_rank`, name])),
    );
    return ranked.aggregate(by, {
      ...wholeRow('max', ['place', ...rest, ...whole]),
      ...Object.fromEntries(filling),
    });
  }

  /** Makes a result with a gap that nothing could fill a bad record. */
  requireFilled(program: ProgramBuilder, cells: Cells): void {
    this.gapsIn(cells).forEach((isGap, at) =>
      program.require(
        call('not', isGap),
        `field "${describeExpr(this.columns[at].value)}" was left out of the change by the database, and the job has no earlier value for this key: give the table REPLICA IDENTITY FULL`,
      ),
    );
  }

  private gapsIn(cells: Cells): Expr[] {
    return this.columns.map(({ name, type, placeholders }) => {
      const list = literal([...placeholders], collection('array', withNullable(type as LeafType, false)));
      return call('coalesce', call('arrayContains', list, cells[name]), literal(false, plain('boolean')));
    });
  }
}
