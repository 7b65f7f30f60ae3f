import { describeDuration } from '../../../data/duration.js';
import { call, canFail } from '../../../expressions/call.js';
import { describeExpr } from '../../../expressions/describe.js';
import type { Expr } from '../../../expressions/tree.js';
import { HASH } from '../../core/definition.js';
import type { Cells } from '../../core/frame.js';
import { INT32 } from '../../core/input-row.js';
import type { NamedType } from '../../core/program-builder.js';
import { WEIGHT_COLUMN } from '../../core/weights.js';
import type { RegularJoinSpec } from '../../specs.js';
import { JoinColumns } from '../columns.js';
import { isPresent, TRUE } from '../keys.js';
import { isPreserved, resultSides, SIDES, type SideName } from '../timing.js';

/** A hash of all the input's columns, where a retraction must find the very row that it is for. */
export const ROW_HASH = 'row_hash';
/** An `int32` that says whether a preserved row has a match, as one of `Outcome`. */
export const OUTCOME = 'outcome';
/** A row has `failed` if it has no match, and the condition could not be computed for some pair of it. */
export const Outcome = { unmatched: 0, matched: 1, failed: 2 } as const;

/** Whether the join only ever adds rows. */
export function onlyAppends({ type, updates, ttlMs }: RegularJoinSpec): boolean {
  return type === 'semi' && SIDES.every((side) => !updates[side] && ttlMs[side] === Infinity);
}

/** The columns that a join of updating rows stores and fires. */
export class UpdatingLayout extends JoinColumns<RegularJoinSpec> {
  get signature(): string {
    const { type, ttlMs, condition } = this.spec;
    const kept = SIDES.map((side) => {
      const how = this.ordersChanges(side) ? ' after its last change' : '';
      return ttlMs[side] === Infinity ? '' : `, ${side} row kept for ${describeDuration(ttlMs[side])}${how}`;
    });
    // A result is retracted by computing it again, so the condition is part of the signature.
    const where = condition ? ` where ${describeExpr(condition)}` : '';
    return `updating ${type} join${kept.join('')} ${this.description}${where}`;
  }

  get makesPairs(): boolean {
    return resultSides(this.spec.type).length === 2;
  }

  get preservedSides(): SideName[] {
    return SIDES.filter((side) => isPreserved(this.spec.type, side));
  }

  /** With pairs, the results' program tests such a condition, so that a pair that fails becomes a bad record. */
  get conditionCanFail(): boolean {
    return this.spec.condition !== undefined && canFail(this.spec.condition);
  }

  /** `HASH` and the keys. */
  get keyColumns(): NamedType[] {
    return [{ name: HASH, type: INT32 }, ...this.keys.map(({ name, type }) => ({ name, type }))];
  }

  get fired(): NamedType[] {
    const own = this.makesPairs ? [] : [{ name: OUTCOME, type: INT32 }];
    const sides = resultSides(this.spec.type).flatMap((side) => this.firedOf(side));
    return [...this.keyColumns, ...(onlyAppends(this.spec) ? [] : [WEIGHT_COLUMN]), ...own, ...sides];
  }

  /** Where rows both expire and are retracted, a retraction may come for a row that is gone, and must be ignored. */
  ordersChanges(side: SideName): boolean {
    return this.spec.updates[side] && this.spec.ttlMs[side] !== Infinity;
  }

  /** The columns that tell one of a side's rows from another. */
  rowColumns(side: SideName): NamedType[] {
    const rowHash = this.ordersChanges(side) ? [{ name: ROW_HASH, type: INT32 }] : [];
    return [...this.keyColumns, ...rowHash, ...this.payloads[side].map(({ name, type }) => ({ name, type }))];
  }

  /** The side's columns that the condition reads. */
  conditionColumns(side: SideName): NamedType[] {
    const read = this.conditionReads;
    return this.payloads[side]
      .filter((payload) => read.includes(payload))
      .map(({ name, type }) => ({ name, type }));
  }

  /** False for a row with a null key, which a search would find equal to another null. */
  canMatch(cells: Cells): Expr {
    const required = this.keys.filter(({ type, matchesNull }) => type.nullable && !matchesNull);
    return required.length === 0 ? TRUE : call('and', ...required.map(({ name }) => isPresent(cells[name])));
  }
}
