import type { Program } from '../../expressions/program.js';
import type { Clock } from '../../ports/clock.js';
import type { Logger } from '../../ports/logger.js';
import { consumersOf, nameOfStage, stagesOf, type Pipe, type Stage } from '../../topology/plan.js';
import type { BadRecords } from './bad-records.js';
import type { Engine } from './engine.js';
import { findIdleLate, probeOf, type PipeRun } from './idle-late.js';
import { LateRecords, type LateCounts } from './late-records.js';
import { RecordOrigins, type Origins } from './origins.js';

const WARNING_INTERVAL_MS = 60_000;
const IDLE_LATE_REASON = 'it is late only because its partition was idle, and so its watermark was moved on';
const IDLE_REMEDY =
  "To keep such rows, raise the source's idleAfter above the longest that a partition may be quiet, or set it to 'never' (in SQL, 'table.exec.source.idle-timeout', where '0' is never).";

export interface LateServices {
  readonly clock: Pick<Clock, 'nowMs'>;
  /** Without one, late rows are only counted. */
  readonly logger?: Logger;
}

/** Adds up rows, and warns of them at once and then no more than once an interval. */
class Warning {
  private rows = 0;
  private nextAtMs = -Infinity;
  private fields: Record<string, unknown> = {};

  constructor(
    private readonly services: LateServices,
    private readonly text: (rows: string) => string,
  ) {}

  add(rows: number, fields: Record<string, unknown>): void {
    this.rows += rows;
    this.fields = fields;
    this.logIfDue();
  }

  logIfDue(): void {
    if (this.services.clock.nowMs() >= this.nextAtMs) this.log();
  }

  log(): void {
    const { rows, services } = this;
    if (rows === 0) return;
    const text = this.text(`${rows.toLocaleString('en')} ${rows === 1 ? 'row' : 'rows'}`);
    services.logger?.warn({ rows, ...this.fields }, text);
    [this.rows, this.nextAtMs] = [0, services.clock.nowMs() + WARNING_INTERVAL_MS];
  }
}

/** One way in which idleness can make a pipe's rows late: how to find them, and what to say. */
interface IdleCheck {
  readonly probe: Program | undefined;
  readonly warning: Warning;
}

interface PipeChecks {
  readonly late: Warning;
  readonly dropped: IdleCheck;
  readonly partly: IdleCheck;
  /** Only a lane has it, and only for a source's stage. */
  readonly records: LateRecords | undefined;
}

/** Accounts for the rows that steps drop as late: counts them, warns, and saves those that idleness made late. */
export class LateRows {
  private readonly warnings: Warning[] = [];
  private readonly checks = new Map<Pipe, PipeChecks>();
  /** A record that several steps drop becomes one dead letter. */
  private readonly diverted = new WeakMap<Origins, Set<number>>();

  constructor(
    private readonly engine: Engine,
    private readonly badRecords: BadRecords,
    services: LateServices,
  ) {
    const hasDeadLetters = engine.plan.badRecords.kind === 'deadLetter';
    for (const stage of stagesOf(engine.plan)) {
      const late = new Warning(services, (rows) => lateText(rows, stage));
      const dropped = new Warning(services, (rows) => idleText(rows, stage, hasDeadLetters));
      const partly = new Warning(services, (rows) => partlyText(rows, stage));
      this.warnings.push(late, dropped, partly);
      const { watch } = engine.metrics;
      const records =
        watch && stage.kind === 'source'
          ? new LateRecords(engine.memory.backend, watch, services.clock, stage)
          : undefined;
      for (const pipe of consumersOf([stage], 'pipe')) {
        this.checks.set(pipe, {
          late,
          records,
          dropped: { probe: probeOf(pipe, 'dropped'), warning: dropped },
          partly: { probe: probeOf(pipe, 'partly'), warning: partly },
        });
      }
    }
  }

  /** For a run of a pipe that dropped `rows` as late. If there are none, it reads nothing back unless idleness has moved a watermark. */
  async report(run: PipeRun, rows: number, origins: Origins): Promise<void> {
    const { metrics } = this.engine;
    const checks = this.checks.get(run.pipe);
    let idleRows = 0;
    let counts: LateCounts | undefined;
    if (checks && origins instanceof RecordOrigins) {
      const records = rows > 0 ? await this.findIdle(run, origins, checks.dropped) : [];
      this.divert(records, origins);
      idleRows = records.length;
      if (rows > 0) counts = await checks.records?.count(run, rows, origins, records);
      // These do not become dead letters, since a replay would count them twice in the windows that have them.
      await this.findIdle(run, origins, checks.partly);
    }
    metrics.add('lateRecords', counts?.late ?? rows);
    metrics.add('idleLateRecords', counts?.idleLate ?? idleRows);
    if (rows > idleRows) checks?.late.add(rows - idleRows, {});
  }

  /** Logs the warnings that have been held back, once they are due or, with `isLast`, now. */
  warn({ isLast = false } = {}): void {
    for (const warning of this.warnings) {
      if (isLast) warning.log();
      else warning.logIfDue();
    }
  }

  private async findIdle(
    run: PipeRun,
    origins: RecordOrigins,
    { probe, warning }: IdleCheck,
  ): Promise<number[]> {
    if (!probe || !origins.idleLeads) return [];
    const records = await findIdleLate(this.engine.memory.backend, run, probe, origins.idleLeads);
    if (records.length > 0) {
      const { chunk, index } = origins.locate(records[0]);
      warning.add(records.length, chunk.originAt(index));
    }
    return records;
  }

  private divert(records: readonly number[], origins: RecordOrigins): void {
    for (const record of records) {
      const diverted = this.diverted.get(origins) ?? new Set();
      if (!diverted.has(record)) this.badRecords.divert(IDLE_LATE_REASON, () => origins.ofRecord(record));
      this.diverted.set(origins, diverted.add(record));
    }
  }
}

function lateText(rows: string, stage: Stage): string {
  // The rows of a stage after a shuffle no longer tell what set their watermark.
  const idleness = stage.kind === 'keyed' ? ', or idleAfter if a partition had gone idle' : '';
  return `Dropped ${rows} of ${nameOfStage(stage)} as late. To keep such rows, raise the source's outOfOrder (in SQL, the interval of its WATERMARK)${idleness}.`;
}

function idleText(rows: string, stage: Stage, hasDeadLetters: boolean): string {
  const fate = hasDeadLetters
    ? 'Their records are in the dead letters.'
    : 'Dead letters would save their records.';
  return `Dropped ${rows} of ${nameOfStage(stage)} as late, only because an idle partition's watermark had been moved on. ${fate} ${IDLE_REMEDY}`;
}

function partlyText(rows: string, stage: Stage): string {
  return `Left ${rows} of ${nameOfStage(stage)} out of some overlapping windows, which had closed only because an idle partition's watermark had been moved on. ${IDLE_REMEDY}`;
}
