import { setMaxListeners } from 'node:events';
import { scoped, Scope, type Own } from '../../compute/scope.js';
import type { Table } from '../../data/table.js';
import type { PartProgress } from '../../ports/measurements.js';
import type { Span } from '../../state/due-bounds.js';
import type { HashRange } from '../../state/hash-range.js';
import type { Frame } from '../core/frame.js';
import { LocalMailbox, type Mailbox, type SharedMailbox } from './mailbox.js';
import { HASHES_OF_A_PART, hashesPerPart, type Failure, type Part } from './part.js';
import { Supersteps } from './supersteps.js';

/** One part's share of a problem. Its frames have the operator's `firedColumns`. */
export interface Problem {
  readonly instant: number;
  solve(part: Part, own: Own): Promise<Frame | Failure>;
  /** The row that reports a failure. */
  report(failure: Failure, own: Own): Promise<Frame>;
}

/** Of an operator whose problems are divided into parts. */
export interface PartsPlan {
  readonly count: number;
  /** Parts hear each other only if they agree in this, so that an upgrade never mixes two functions' messages. */
  readonly version: string;
  /** Those due in the span, in an order that is the same in every part. What they hold goes to `keep`. */
  problems(due: Frame, span: Span, keep: Own): Promise<Problem[]>;
}

/** Gives at least a range's stored rows that are due in a span. */
export type LoadDue = (range: HashRange, span: Span, own: Own) => Promise<Frame>;

interface Result {
  readonly instant: number;
  readonly hash: number;
  readonly table: Table;
}

/** The indexes of the parts whose rows have hashes in a range. */
export function partsIn({ from, to }: HashRange, count: number): number[] {
  const hashOf = (part: number): number => part * hashesPerPart(count);
  return [...Array(count).keys()].filter((part) => from <= hashOf(part) && hashOf(part) < to);
}

/**
 * Takes one task's parts through their supersteps, in the background, and holds the results until they are fired.
 * It starts after what *every* part has committed, as the others may still need this one's messages.
 */
export class Solver {
  /** It has had the results that are due up to this instant. */
  solvedThrough = -Infinity;
  /** The parts of the problem in hand. */
  private parts: readonly Supersteps[] = [];
  private readonly mailbox: Mailbox;
  /** The messages up to this instant have been sent, and none is known to be lost. */
  private sentThrough = -Infinity;
  private results: readonly Result[] = [];
  private running: { readonly ended: Promise<void>; readonly stop: AbortController } | undefined;
  private fault: { readonly error: unknown } | undefined;

  constructor(
    private readonly plan: PartsPlan,
    private readonly indexes: readonly number[],
    private readonly load: LoadDue,
    private readonly shared: SharedMailbox | undefined,
  ) {
    this.mailbox = shared ?? new LocalMailbox();
  }

  get progress(): PartProgress[] {
    return this.indexes.map((index, local) => {
      const part = this.parts.at(local);
      return { index, step: part?.step ?? null, waitsFor: [...(part?.awaited ?? [])] };
    });
  }

  /**
   * Starts on what is due in the span, unless it is busy, and throws if it has met a fault. It loads the rows before
   * it returns, so the state may change afterwards.
   */
  async advance({ from: doneThrough, to }: Span): Promise<void> {
    const isLost = this.shared?.takeLoss() ?? false;
    // Once all parts have committed a problem, its messages go.
    if (isLost || this.parts.some(({ problem }) => problem.instant <= doneThrough)) await this.stop();
    if (this.fault) throw this.fault.error;
    this.sentThrough = isLost ? doneThrough : Math.max(this.sentThrough, doneThrough);
    this.solvedThrough = Math.max(this.solvedThrough, doneThrough);
    if (!this.running && this.sentThrough < to) await this.start({ from: this.sentThrough, to });
  }

  /** Until it has no work in hand. Never rejects. */
  async whenIdle(): Promise<void> {
    await this.running?.ended;
  }

  /** Solves all that is due in the span. */
  async finish(span: Span): Promise<void> {
    while (this.solvedThrough < span.to) {
      await this.whenIdle();
      await this.advance(span);
    }
  }

  async stop(): Promise<void> {
    this.running?.stop.abort();
    await this.whenIdle();
  }

  /** In order of hash, then of their problems. */
  resultsIn(range: HashRange, { from, to }: Span): Table[] {
    return this.results
      .filter(({ instant, hash }) => from < instant && instant <= to && range.from <= hash && hash < range.to)
      .sort((a, b) => a.hash - b.hash)
      .map(({ table }) => table);
  }

  forgetResults(through: number): void {
    this.results = this.results.filter(({ instant }) => instant > through);
  }

  private async start(span: Span): Promise<void> {
    const scope = new Scope();
    const shares: Problem[][] = [];
    try {
      for (const index of this.indexes) {
        const from = index * hashesPerPart(this.plan.count);
        const range = { from, to: from + HASHES_OF_A_PART };
        shares.push(
          await scoped(async (own) => this.plan.problems(await this.load(range, span, own), span, scope.own)),
        );
      }
    } catch (error) {
      scope.release();
      throw error;
    }
    const stop = new AbortController();
    setMaxListeners(0, stop.signal);
    const ended = this.solveAll(shares, span, stop).finally(() => {
      scope.release();
      [this.running, this.parts] = [undefined, []];
    });
    this.running = { ended, stop };
  }

  /** `shares` has each part's problems. */
  private async solveAll(shares: readonly Problem[][], span: Span, stop: AbortController): Promise<void> {
    let results: Result[] = [];
    let problem = 0;
    for (const [at, { instant }] of shares[0].entries()) {
      const address = { instant, problem: problem++ };
      this.parts = this.indexes.map(
        (index) => new Supersteps(index, this.plan.count, address, this.mailbox, stop.signal),
      );
      const solving = this.parts.map((part, local) => this.solve(shares[local][at], part, stop));
      results.push(...(await Promise.all(solving)).flat());
      if (stop.signal.aborted) return;
      if (shares[0].at(at + 1)?.instant === instant) continue;
      this.reach(instant, results);
      [results, problem] = [[], 0];
    }
    this.reach(span.to, []);
  }

  /** A fault stops the task's other parts too, which would wait for this one. */
  private async solve(problem: Problem, part: Supersteps, stop: AbortController): Promise<Result[]> {
    try {
      return await scoped(async (own) => {
        const outcome = await part.run(() => problem.solve(part, own));
        if ('failure' in outcome && part.index > 0) return [];
        const rows = 'failure' in outcome ? await problem.report(outcome, own) : outcome;
        const hash = part.index * hashesPerPart(part.count);
        return rows.rows === 0 ? [] : [{ instant: problem.instant, hash, table: await rows.read() }];
      });
    } catch (error) {
      if (!stop.signal.aborted) this.fault = { error };
      stop.abort();
      return [];
    }
  }

  private reach(instant: number, results: readonly Result[]): void {
    if (instant > this.solvedThrough) this.results = [...this.results, ...results];
    this.sentThrough = instant;
    this.solvedThrough = Math.max(this.solvedThrough, instant);
  }
}
