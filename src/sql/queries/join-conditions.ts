import { call } from '../../expressions/call.js';
import { describeExpr } from '../../expressions/describe.js';
import { columnsOf, mapColumns, splitAnd, type Expr } from '../../expressions/tree.js';
import { haveSameValues } from '../../expressions/type-rules.js';
import type { AnyJoinSpec, JoinSpec, JoinTiming } from '../../operators/specs.js';
import { splitShift } from '../values/literals.js';
import {
  exprOf,
  fingerprint,
  instantOf,
  isLocalBound,
  withUniqueNames,
  type TimeRole,
  type Value,
} from '../values/value.js';
import { readingsOf } from './relation.js';

interface Comparison {
  readonly condition: Expr;
  readonly name: string;
  /** Reads only the left side. */
  readonly left: Expr;
  /** Reads only the right side. */
  readonly right: Expr;
}

/** Takes a join's timing and keys out of its conditions, which number the left side's columns, then the right's. */
export class JoinConditions {
  private remaining: Expr[];
  private readonly withRoles: ReadonlyMap<string, Value>;

  constructor(
    conditions: readonly Expr[],
    values: readonly Value[],
    private readonly leftWidth: number,
  ) {
    this.remaining = conditions.flatMap(splitAnd);
    this.withRoles = new Map(
      values.filter(({ role }) => role).map((value) => [fingerprint(exprOf(value)), value]),
    );
  }

  /** What has not been taken. */
  get rest(): readonly Expr[] {
    return this.remaining;
  }

  /** An expression over the right side, as that side numbers its columns. */
  onRight(expr: Expr): Expr {
    return mapColumns(expr, (column) => ({ ...column, index: column.index - this.leftWidth }));
  }

  /** Equal starts and equal ends of the same windows. */
  takeWindows(): JoinTiming | undefined {
    const [start, end] = ['start', 'end'].map((kind) =>
      this.comparisons().find(({ name, left, right }) => {
        const [a, b] = [left, right].map((expr) => this.valueOf(expr)?.role);
        return name === 'equal' && a?.kind === kind && b?.kind === kind && a.window === b.window;
      }),
    );
    if (!start || !end) return undefined;
    if (!isLocalBound(this.valueOf(start.left) as Value)) this.take([start, end]);
    const instant = (expr: Expr): Expr => instantOf(this.valueOf(expr) as Value);
    return {
      kind: 'window',
      left: { start: instant(start.left), end: instant(end.left) },
      right: { start: this.onRight(instant(start.right)), end: this.onRight(instant(end.right)) },
    };
  }

  /** Both bounds on the difference between a time attribute of each side. */
  takeInterval(): { timing: JoinTiming; left: Value; right: Value } | undefined {
    const bounds = this.comparisons().flatMap((comparison) => {
      const [a, b] = [comparison.left, comparison.right].map(splitShift);
      const [left, right] = [a, b].map(({ base }) => this.valueOf(base));
      if (left?.role?.kind !== 'time' || (right?.role as TimeRole | undefined)?.clock !== left.role.clock)
        return [];
      const { name } = comparison;
      const differenceMs = a.shiftMs - b.shiftMs;
      const lowerMs = name.startsWith('greater') ? -Infinity : differenceMs + (name === 'less' ? 1 : 0);
      const upperMs = name.startsWith('less') ? Infinity : differenceMs - (name === 'greater' ? 1 : 0);
      return [{ ...comparison, times: { left, right: right as Value }, lowerMs, upperMs }];
    });
    for (const { times } of bounds) {
      const own = bounds.filter(
        (other) => other.times.left === times.left && other.times.right === times.right,
      );
      const lowerMs = Math.max(...own.map((bound) => bound.lowerMs));
      const upperMs = Math.min(...own.map((bound) => bound.upperMs));
      if (!Number.isFinite(lowerMs) || !Number.isFinite(upperMs)) continue;
      this.take(own);
      const right = { ...times.right, columns: [this.onRight(exprOf(times.right))] };
      return { timing: { kind: 'interval', lowerMs, upperMs }, left: times.left, right };
    }
    return undefined;
  }

  /** The equalities whose right side `accepts` picks. */
  takeKeys(accepts: (right: Expr) => boolean = () => true): JoinSpec['keys'] {
    const equalities = this.comparisons().filter(
      ({ name, right }) => name === 'equal' && accepts(this.onRight(right)),
    );
    this.take(equalities);
    return withUniqueNames(
      equalities.map(({ left, right }) => ({ name: describeExpr(left), left, right: this.onRight(right) })),
    );
  }

  /** Each IS NOT DISTINCT FROM between values of one type. */
  takeKeysMatchingNull(): AnyJoinSpec['keys'] {
    const sameness = this.comparisons((condition) => {
      const test = condition.op === 'call' && condition.name === 'not' ? condition.args[0] : undefined;
      return test?.op === 'call' && test.name === 'isDistinctFrom'
        ? readingsOf(call('equal', ...test.args))
        : [];
    }).filter(({ left, right }) => haveSameValues(left.type, right.type));
    this.take(sameness);
    return sameness.map(({ left, right }) => ({
      name: `${describeExpr(left)} or null`,
      left,
      right: this.onRight(right),
      matchesNull: true,
    }));
  }

  takeIf(picks: (condition: Expr) => boolean): Expr[] {
    const taken = this.remaining.filter(picks);
    this.remaining = this.remaining.filter((condition) => !taken.includes(condition));
    return taken;
  }

  private comparisons(read = readingsOf): Comparison[] {
    const isOn = (expr: Expr, isLeft: boolean): boolean => {
      const columns = columnsOf(expr);
      return columns.length > 0 && columns.every(({ index }) => index < this.leftWidth === isLeft);
    };
    return this.remaining.flatMap((condition) =>
      read(condition)
        .filter(({ left, right }) => isOn(left, true) && isOn(right, false))
        .map((reading) => ({ ...reading, condition })),
    );
  }

  private valueOf(expr: Expr): Value | undefined {
    return this.withRoles.get(fingerprint(expr));
  }

  private take(taken: readonly Comparison[]): void {
    this.remaining = this.remaining.filter((condition) => !taken.some((one) => one.condition === condition));
  }
}
