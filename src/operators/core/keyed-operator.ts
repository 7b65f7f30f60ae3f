import type { Backend, Batch } from '../../compute/backend.js';
import { narrowTable } from '../../compute/cpu/narrow.js';
import { scoped, scopedEach } from '../../compute/scope.js';
import { allOrFirstFault } from '../../data/attempts.js';
import { splitTable } from '../../data/table.js';
import { END_OF_INPUT, NO_WATERMARK } from '../../data/time.js';
import type { Span } from '../../state/due-bounds.js';
import type { HashRange } from '../../state/hash-range.js';
import type { Shard } from '../../state/keyed-state.js';
import type { StateMemory } from '../../state/state-memory.js';
import type { SharedMailbox } from '../parts/mailbox.js';
import { partsIn, Solver, type LoadDue } from '../parts/solver.js';
import { stamped, type Arrival } from './arrivals.js';
import type { CacheTable, OperatorPlan, TableRows } from './definition.js';
import { Emission, type ResumePoint } from './emission.js';
import { beginRetention, firedAhead, type FiredRange, type Retention } from './fired-ranges.js';
import { Frame } from './frame.js';
import { Stride, type Step } from './stride.js';
import { StoredRows, type Reading } from './stored-rows.js';

/** What a task has read so far. */
export interface Progress {
  /** For each input, the least of its senders' watermarks. Undefined until every sender has been heard. */
  readonly watermarksMs: readonly number[] | undefined;
  /** No later block will have this position or an earlier one, or an earlier clock. */
  readonly position: number;
  readonly clockMs: number;
}

/** A point on the operator's clock, with the output watermark and the wall time that go with it. */
interface Mark {
  readonly at: number;
  readonly watermarkMs: number;
  readonly clockMs: number;
}

/**
 * How far an operator has emitted; committed with the offset. Firing goes in rounds, each through the keys
 * in order of hash: all are done through `done`, and those before the round's resume point through its target.
 */
export interface Cursor {
  readonly done: Mark;
  readonly round?: ResumePoint & { readonly target: Mark };
  /** Only a plan with that retention commits it again. */
  readonly retention?: Retention;
}

/**
 * Whether it stands halfway through one key's results. That means nothing at another parallelism, so a savepoint waits.
 */
export function isWithinKey({ round }: Cursor): boolean {
  return round !== undefined && round.skip > 0;
}

export interface OperatorStart {
  readonly memory: StateMemory;
  readonly range: HashRange;
  /** For each table; none at a first start. The operator takes ownership of their runs. */
  readonly shards: readonly (readonly Shard[])[] | undefined;
  readonly cursor: Cursor | undefined;
  readonly firedRanges: readonly FiredRange[];
  /** About how many rows one `fire` emits, and how many a step of it works on. */
  readonly rowsPerFiring: number;
  readonly batchRows: number;
  /** For an operator in parts, unless this task has them all. */
  readonly mailbox?: SharedMailbox;
}

/**
 * Runs any stateful operator for one range of keys. Its stored rows follow from its input alone, so a task
 * can rebuild it from an older checkpoint and the committed cursor, by processing the input again.
 */
export class KeyedOperator {
  /** If the operator has parts, and some are here. */
  readonly solver: Solver | undefined;
  private readonly backend: Backend;
  private readonly tables: readonly StoredRows[];
  private readonly caches: readonly StoredRows[];
  private readonly stride: Stride;
  private current: Cursor;
  private readonly origin: number;
  private readonly retention: Retention | undefined;
  private hasAllDoneRows = false;
  private begun: { readonly emission: Emission; readonly target: Mark } | undefined;
  /** Since the start, all keys below this hash have been fired in one round, and have their memos again. */
  private rememberedBelow: number;

  constructor(
    readonly plan: OperatorPlan,
    readonly start: OperatorStart,
  ) {
    const { memory, range, shards, cursor } = start;
    this.backend = memory.backend;
    const firstPosition = start.firedRanges.reduce((least, fired) => Math.min(least, fired.doneThrough), -1);
    this.origin = plan.clock === 'event' ? NO_WATERMARK : firstPosition;
    this.current = cursor ?? { done: { at: this.origin, watermarkMs: NO_WATERMARK, clockMs: 0 } };
    this.retention = this.retentionOf(this.current);
    const empty = [{ range, runs: [] }];
    const open = (table: CacheTable, stored: readonly Shard[], isCache: boolean): StoredRows => {
      const compact = (batch: Batch, isWhole: boolean): Promise<Batch> =>
        scoped((own) => this.compact(table, rows.frameOf(own, batch), isWhole && this.hasAllDoneRows));
      const rows: StoredRows = new StoredRows(memory, table, stored, { compact, isCache });
      return rows;
    };
    this.tables = plan.tables.map((table, input) => open(table, shards?.[input] ?? empty, false));
    this.caches = (plan.caches ?? []).map((cache) => open(cache, empty, true));
    this.stride = new Stride(memory.chunkBytes);
    this.rememberedBelow = range.from;
    const parts = plan.parts ? partsIn(range, plan.parts.count) : [];
    const load: LoadDue = (keys, span, own) => {
      const due = { ...span, doneThrough: this.neededAfter };
      return this.tables[0].due({ ...due, own, range: keys, clock: due, charge: () => undefined }, false);
    };
    if (plan.parts && parts.length > 0) this.solver = new Solver(plan.parts, parts, load, start.mailbox);
  }

  get shards(): (readonly Shard[])[] {
    return this.tables.map(({ state }) => state.shards);
  }

  get cursor(): Cursor {
    const { done, round } = this.current;
    return { done, ...(round && { round }), ...(this.retention && { retention: this.retention }) };
  }

  /** No row still to be emitted has an earlier time. */
  get outputWatermarkMs(): number {
    return this.current.done.watermarkMs;
  }

  /** Rows that are due after this must be kept: for this task's results, or for other parts' messages. */
  get neededAfter(): number {
    return Math.min(this.current.done.at, this.start.mailbox?.doneThrough ?? Infinity);
  }

  /** Borrows the arrivals. `isReplay` while the input is read again, when the cursor is ahead of the rows. */
  async process(arrivals: readonly Arrival[], { isReplay = false } = {}): Promise<void> {
    const { clock, tables } = this.plan;
    // Before the first round, a savepoint's rows may still be on their way.
    this.hasAllDoneRows = !isReplay && this.current.done.at !== this.origin;
    for (const [input, { state }] of this.tables.entries()) {
      const blocks = arrivals.filter((arrival) => arrival.input === input);
      await state.insert(
        blocks.map((it) => (clock === 'arrival' ? stamped(it, tables[input].columns) : it.table)),
      );
    }
    // Rows can have expired already only if they are being read again after a lost checkpoint.
    await this.expire();
  }

  /** Whether `fire` has anything left to do. */
  isBehind(progress: Progress): boolean {
    return this.current.round !== undefined || this.targetOf(progress).at > this.current.done.at;
  }

  /** Whether `fire` would have to wait for the operator's other parts. */
  get isSolving(): boolean {
    const { done, round } = this.current;
    if (!this.solver) return false;
    return round ? this.solver.solvedThrough < round.target.at : this.solver.solvedThrough <= done.at;
  }

  /** Keeps its parts' supersteps going in the background. Call it often. */
  async solve(progress: Progress): Promise<void> {
    await this.solver?.advance(this.spanToSolve(progress));
  }

  /** Whether `prepare` would do anything. */
  get canPrepare(): boolean {
    return !this.begun && !this.plan.firesAlone;
  }

  /** Does the next `fire`'s work ahead, and moves no cursor. It only reads state, so operators may do it at once. */
  async prepare(progress: Progress): Promise<void> {
    await this.filled(progress);
  }

  /** Does a bounded piece of what is due, and moves the cursor past it. */
  async fire(progress: Progress): Promise<Batch | undefined> {
    const { range, rowsPerFiring } = this.start;
    const { done } = this.current;
    const { emission, target } = await this.filled(progress);
    const { batch, resumeAt } = await emission.next(rowsPerFiring);
    this.current = resumeAt.hash === range.to ? { done: target } : { done, round: { target, ...resumeAt } };
    if (resumeAt.hash === range.to) this.stride.lengthen();
    return scoped(async (own) => {
      if (batch) own(batch);
      if (resumeAt.hash === emission.endHash) await this.endEmission();
      return batch && this.unfolded(own(this.inOrderOfTime(batch)));
    });
  }

  async release(): Promise<void> {
    await this.solver?.stop();
    await this.closeEmission();
    for (const { state } of [...this.tables, ...this.caches]) await state.release();
  }

  private retentionOf({ done, round, retention }: Cursor): Retention | undefined {
    const name = this.plan.retention;
    if (name === undefined) return undefined;
    if (retention?.name === name) return retention;
    return beginRetention(name, (round?.target ?? done).at, this.start.firedRanges);
  }

  private targetOf({ watermarksMs, position, clockMs }: Progress): Mark {
    const { done } = this.current;
    if (!watermarksMs) return done;
    const { clock, holdBackMs = 0 } = this.plan;
    const reached = clock === 'event' ? Math.min(...watermarksMs) : position;
    // What the parts have solved need not wait for the rest.
    const at = this.solver && !this.isSolving ? Math.min(reached, this.solver.solvedThrough) : reached;
    // A join's watermark may follow its first input alone, but its results end only with the other's too.
    const ceilingMs = Math.min(...watermarksMs) >= END_OF_INPUT ? Infinity : END_OF_INPUT - 1;
    const watermarkMs = clock === 'event' ? at - holdBackMs : Math.min(watermarksMs[0], ceilingMs);
    // What had expired when a savepoint was taken stays expired, whatever the clocks say now.
    const savedMs = this.start.firedRanges.reduce((most, fired) => Math.max(most, fired.clockMs ?? 0), 0);
    return { at, watermarkMs: Math.max(watermarkMs, done.watermarkMs), clockMs: Math.max(clockMs, savedMs) };
  }

  private spanToSolve({ watermarksMs = [NO_WATERMARK] }: Progress): Span {
    const { done, round } = this.current;
    const to = Math.max((round?.target ?? done).at, Math.min(...watermarksMs));
    return { from: this.start.mailbox?.doneThrough ?? done.at, to };
  }

  /** The current emission, with its next piece computed. */
  private async filled(progress: Progress): Promise<NonNullable<KeyedOperator['begun']>> {
    if (this.isSolving) await this.solver?.finish(this.spanToSolve(progress));
    const { round = { target: this.targetOf(progress), hash: this.start.range.from, skip: 0 } } =
      this.current;
    for (;;) {
      this.begun ??= { emission: this.beginEmission(round, round.target), target: round.target };
      if (await this.stride.fits(this.begun.emission.fill())) return this.begun;
      await this.closeEmission();
    }
  }

  /** Takes the keys from the resume point up to where some shard or fired range ends, or those that have their memos do. */
  private beginEmission(resumeAt: ResumePoint, target: Mark): Emission {
    const { hash } = resumeAt;
    const firedRanges = firedAhead(this.start.firedRanges, this.start.range, this.current.done.at);
    const edges = [this.rememberedBelow, ...firedRanges.flatMap((fired) => [fired.from, fired.to])];
    const step = this.stride.next(
      { from: hash, to: Math.min(this.start.range.to, ...edges.filter((edge) => edge > hash)) },
      this.tables.flatMap(({ state }) => state.settled.map(({ range }) => range.to)),
    );
    const covering = firedRanges.filter((fired) => fired.from <= hash && hash < fired.to);
    const { done } = this.current;
    const from = Math.max(done.at, ...covering.map((fired) => fired.doneThrough));
    const fromMs = Math.max(done.clockMs, ...covering.map((fired) => fired.clockMs ?? 0));
    const clock = {
      from: Math.floor(fromMs),
      to: Math.floor(target.clockMs),
      doneThrough: Math.floor(done.clockMs),
    };
    const { range, charge } = step;
    const frames = scopedEach((own) =>
      this.results(step, { own, range, charge, from, to: target.at, doneThrough: done.at, clock }),
    );
    return new Emission(this.backend, frames, resumeAt, step.range.to);
  }

  private async *results(step: Step, reading: Reading): AsyncIterable<Frame> {
    const { plan } = this;
    const { range, from, to } = reading;
    if (from >= to || (plan.nextInstantAfter && plan.nextInstantAfter(from) > to)) return;
    if (this.solver) {
      yield* this.solved(this.solver, reading);
      return;
    }
    const lacksMemos = this.rememberedBelow < range.to;
    const tables: TableRows[] = await allOrFirstFault(
      this.tables.map(async (rows, input) => {
        const due = await rows.due(reading, lacksMemos && plan.tables[input].isDueAfterRestore === true);
        return { due, expiring: await rows.expiring(reading), ...rows.history(reading) };
      }),
    );
    const caches: TableRows[] = [];
    for (const rows of this.caches) {
      const cache = { due: await rows.due(reading, false), ...rows.history(reading) };
      // Keys that will lack their memos in the next round too must then find their caches empty.
      caches.push(this.rememberedBelow >= range.from ? cache : { ...cache, remember: () => undefined });
    }
    if ([...tables, ...caches].some(({ due, expiring }) => due.rows + (expiring?.rows.rows ?? 0) > 0)) {
      for await (const frame of plan.fire({
        tables,
        caches,
        lacksMemos,
        retainedSince: this.retention?.since ?? this.origin,
        from,
        to,
        maxRows: this.start.batchRows,
      })) {
        step.settle();
        yield frame;
      }
    }
    if (lacksMemos && this.rememberedBelow >= range.from) this.rememberedBelow = range.to;
  }

  private async *solved(solver: Solver, reading: Reading): AsyncIterable<Frame> {
    const { backend } = this;
    const names = this.plan.firedColumns.map(({ name }) => name);
    for (const table of solver.resultsIn(reading.range, reading)) {
      yield* scopedEach(async function* (own) {
        yield new Frame(backend, own, own(backend.upload(table)), names);
      });
    }
  }

  private async endEmission(): Promise<void> {
    const all = [...this.tables, ...this.caches];
    const memos = all.map((rows) => rows.takeMemos());
    await this.closeEmission();
    const { memory } = this.start;
    for (const [index, { state }] of all.entries()) {
      // A shard can split only while its runs fit one buffer together.
      const pieces = memos[index].flatMap((table) => splitTable(table, memory.chunkBytes));
      await state.insert(pieces.map(narrowTable));
    }
    await this.expire();
    // The firing may have built indexes.
    await memory.spill();
  }

  private async closeEmission(): Promise<void> {
    await this.begun?.emission.close();
    this.begun = undefined;
    for (const rows of [...this.tables, ...this.caches]) rows.takeMemos();
  }

  private inOrderOfTime(batch: Batch): Batch {
    const column = this.plan.firedColumns.findIndex(({ name }) => name === this.plan.emitBy);
    return column < 0 ? this.backend.slice(batch, 0, batch.rows) : this.backend.sort(batch, [{ column }]);
  }

  private unfolded(batch: Batch): Promise<Batch> {
    const { backend, plan } = this;
    return scoped(async (own) => {
      const names = plan.firedColumns.map(({ name }) => name);
      const unfolded = (await plan.unfold?.(new Frame(backend, own, batch, names)))?.batch ?? batch;
      return backend.slice(unfolded, 0, unfolded.rows);
    });
  }

  private async expire(): Promise<void> {
    for (const rows of [...this.tables, ...this.caches]) await rows.expire(this.neededAfter);
    this.solver?.forgetResults(this.current.done.at);
  }

  private async compact(table: CacheTable, rows: Frame, isWhole: boolean): Promise<Batch> {
    const [doneThrough, { clockMs }] = [this.neededAfter, this.current.done];
    const kept = (await table.compact(rows, { doneThrough, isWhole, clockMs })).pick(rows.names);
    return this.backend.slice(kept.batch, 0, kept.rows);
  }
}
