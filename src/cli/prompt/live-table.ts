import type { Counters } from '../../monitoring/counters.js';
import type { Output } from '../../runtime/dataflow/outbox.js';
import { systemClock } from '../../runtime/system-clock.js';
import { consumersOf, isBounded, stagesOf, type Plan } from '../../topology/plan.js';
import { cutTable, naturalWidths } from './layout.js';
import { MAX_SHOWN_ROWS, ResultRows } from './result-rows.js';
import { gridOf, type Screen } from './screen.js';

/** A query that ends sooner is printed only once. */
const DRAW_INTERVAL_MS = 250;
/** Sorting a large table takes a while, which must leave most of the time to the query. */
const PAUSE_PER_DRAW_TIME = 4;
/** The heading's two, the status, the statement above, and the cursor's. */
const OTHER_LINES = 5;

function counted(count: number, noun: string): string {
  return `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`;
}

/** Shows a running statement on a terminal: its result, if it prints one, and how far it is. */
export class LiveTable {
  /** Set once the engine is there. */
  counters: Counters | undefined;
  /** Undefined unless exactly one sink prints, as a query's does. */
  private readonly rows: ResultRows | undefined;
  private readonly startedAtMs = systemClock.nowMs();
  private readonly ending = new AbortController();
  private readonly drawing: Promise<void>;
  /** They only grow, so that the columns stand still. */
  private widths: number[] = [];

  constructor(
    private readonly screen: Screen,
    plan: Plan,
    private readonly stop: AbortSignal,
  ) {
    const printing = consumersOf(stagesOf(plan), 'sink').filter(({ location }) => location.kind === 'stdout');
    // A union reaches its one sink by several ways.
    const shapes = new Set(
      printing.map(({ value, isUpdating }) => JSON.stringify([value.rowType, isUpdating])),
    );
    const ends = isBounded(plan) || plan.rowLimit !== undefined;
    this.rows = shapes.size === 1 ? new ResultRows(printing[0], ends) : undefined;
    // Several results are printed as they come, which would run through a status line.
    this.drawing = screen.canRedraw && shapes.size <= 1 ? this.keepDrawing() : Promise.resolve();
    // `finish` reports a failure.
    this.drawing.catch(() => undefined);
  }

  /** What takes the rows that the job prints. */
  get show(): ((output: Output) => void) | undefined {
    const { rows } = this;
    return rows && ((output): void => rows.add(output));
  }

  /** Replaces the live area with the result for good. */
  async finish({ hasFailed }: { readonly hasFailed: boolean }): Promise<void> {
    this.ending.abort();
    await this.drawing.finally(() => this.screen.drawLive([]));
    const { rows, screen, stop } = this;
    // A user who stops a stream has already seen its rows, and wants the prompt back.
    const most = (stop.aborted || hasFailed) && rows?.showsNewest ? this.visibleRows : MAX_SHOWN_ROWS;
    const { lines, total } = (await rows?.read(most)) ?? { lines: [], total: 0 };
    if (hasFailed && total === 0) return;
    if (rows) screen.printGrid(gridOf(rows.names, lines));
    const ending = hasFailed ? ['failed'] : stop.aborted ? ['stopped'] : [];
    screen.print([...this.status(lines.length, total, 1), ...ending].join(' · '));
    if (total > lines.length && most === MAX_SHOWN_ROWS)
      screen.say('For every row, send the output of gstream sql -e to a file or a pipe.');
  }

  private get visibleRows(): number {
    return Math.max(1, this.screen.height - OTHER_LINES);
  }

  private async keepDrawing(): Promise<void> {
    const { signal } = this.ending;
    for (let pauseMs = DRAW_INTERVAL_MS; ;) {
      await systemClock.sleep(pauseMs, signal);
      if (signal.aborted) return;
      const beforeMs = systemClock.nowMs();
      this.screen.drawLive(await this.frame());
      pauseMs = Math.max(DRAW_INTERVAL_MS, PAUSE_PER_DRAW_TIME * (systemClock.nowMs() - beforeMs));
    }
  }

  private async frame(): Promise<string[]> {
    const { rows, screen } = this;
    const { lines, total } = (await rows?.read(this.visibleRows)) ?? { lines: [], total: 0 };
    const status = [
      ...this.status(lines.length, total, 0),
      this.stop.aborted ? 'stopping' : 'Ctrl-C stops',
    ].join(' · ');
    if (!rows) return [status];
    const grid = gridOf(rows.names, lines);
    this.widths = naturalWidths(grid, screen.width).map((width, at) => Math.max(width, this.widths[at] ?? 0));
    return [...cutTable(grid, this.widths, screen.width), status];
  }

  private status(shown: number, total: number, decimals: number): string[] {
    const {
      recordsIn = 0,
      recordsOut = 0,
      lateRecords = 0,
      badRecords = 0,
    } = this.counters?.snapshot() ?? {};
    const part =
      shown < total ? `${this.rows?.showsNewest ? 'last' : 'first'} ${shown.toLocaleString('en')} of ` : '';
    return [
      this.rows ? part + counted(total, 'row') : `${counted(recordsOut, 'row')} written`,
      `${counted(recordsIn, 'record')} read`,
      ...(lateRecords > 0 ? [`${lateRecords.toLocaleString('en')} late`] : []),
      ...(badRecords > 0 ? [`${badRecords.toLocaleString('en')} bad`] : []),
      `${((systemClock.nowMs() - this.startedAtMs) / 1000).toFixed(decimals)} s`,
    ];
  }
}
