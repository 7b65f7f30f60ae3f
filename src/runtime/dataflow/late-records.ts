import type { Backend } from '../../compute/backend.js';
import { columnWords } from '../../compute/cpu/rows.js';
import { scoped } from '../../compute/scope.js';
import { joinWords } from '../../compute/words.js';
import { flatten } from '../../data/flatten.js';
import { call } from '../../expressions/call.js';
import type { Program } from '../../expressions/program.js';
import { column, columnsOf, type Expr } from '../../expressions/tree.js';
import { int64 } from '../../operators/core/input-row.js';
import type { Clock } from '../../ports/clock.js';
import type { LaneWatch } from '../../ports/metrics.js';
import { sourceRowType, type SourceSpec } from '../../topology/endpoint-specs.js';
import { isDeclaredSensitive } from '../../topology/lineage/declared.js';
import { consumersOf, walk, type Pipe, type SourceStage } from '../../topology/plan.js';
import type { PipeRun } from './idle-late.js';
import type { RecordOrigins } from './origins.js';

/** Where counting does not need it, late rows are read back for at most this many batches in each interval. */
const SAMPLES_PER_INTERVAL = 5;
const SAMPLING_INTERVAL_MS = 5000;

export interface LateCounts {
  readonly late: number;
  /** How many of the late records were late only because of idleness. */
  readonly idleLate: number;
}

/**
 * Tells a lane's dashboard which of one source's records were late, and by how much. A record that several steps
 * drop counts once. A batch without late rows never comes here.
 */
export class LateRecords {
  private readonly probes: ReadonlyMap<Pipe, readonly Program[]>;
  private readonly mayRepeat: boolean;
  /** Undefined if the event time is sensitive, as it could be worked out from a record's lateness. */
  private readonly outOfOrderMs: number | undefined;
  /** For each batch, a flag for each record that has been counted. */
  private readonly counted = new WeakMap<RecordOrigins, Uint8Array>();
  private sampling = { untilMs: -Infinity, left: 0 };

  constructor(
    private readonly backend: Backend,
    private readonly watch: LaneWatch,
    private readonly clock: Pick<Clock, 'nowMs'>,
    stage: SourceStage,
  ) {
    const pipes = consumersOf([stage], 'pipe');
    this.probes = new Map(pipes.map((pipe) => [pipe, probesOf(pipe)]));
    const testing = pipes.filter((pipe) => this.probes.get(pipe)?.length);
    const copying = [...consumersOf([stage], 'expand'), ...consumersOf([stage], 'host')];
    this.mayRepeat = testing.length > 1 || copying.some((step) => walk(step).includes(testing[0]));
    this.outOfOrderMs = shownOutOfOrderMs(stage.spec);
  }

  /** For a run that dropped `rows`. `idle` has the record of each of them that only idleness made late. */
  async count(
    run: PipeRun,
    rows: number,
    origins: RecordOrigins,
    idle: readonly number[],
  ): Promise<LateCounts> {
    const asRows = { late: rows, idleLate: idle.length };
    if (idle.length > 0) this.watch.noteLate({ isIdle: true, origin: originOf(origins, idle[0]) });
    if (!this.mayRepeat && (rows === idle.length || !this.takeSample())) return asRows;

    const counted = this.counted.get(origins) ?? new Uint8Array(origins.ends.at(-1) ?? 0);
    this.counted.set(origins, counted);
    const idleRecords = new Set(idle);
    let [late, idleLate, latest, greatestMs] = [0, 0, -1, 0];
    await this.forEachLateRow(run, (record, lateByMs) => {
      const isIdle = idleRecords.has(record);
      if (!isIdle) [latest, greatestMs] = [record, Math.max(greatestMs, lateByMs)];
      if (counted[record]) return;
      counted[record] = 1;
      late++;
      if (isIdle) idleLate++;
    });
    if (latest >= 0) {
      const { outOfOrderMs } = this;
      const lateness =
        outOfOrderMs === undefined || greatestMs === 0
          ? undefined
          : { byMs: greatestMs, boundMs: outOfOrderMs + greatestMs };
      this.watch.noteLate({ isIdle: false, origin: originOf(origins, latest), lateness });
    }
    return this.mayRepeat ? { late, idleLate } : asRows;
  }

  private takeSample(): boolean {
    const nowMs = this.clock.nowMs();
    if (nowMs >= this.sampling.untilMs)
      this.sampling = { untilMs: nowMs + SAMPLING_INTERVAL_MS, left: SAMPLES_PER_INTERVAL };
    return this.sampling.left-- > 0;
  }

  private async forEachLateRow(
    { pipe, input, parameters }: PipeRun,
    visit: (record: number, lateByMs: number) => void,
  ): Promise<void> {
    const { backend } = this;
    for (const probe of this.probes.get(pipe) ?? []) {
      await scoped(async (own) => {
        const { batch } = await backend.evaluate(input, probe, parameters);
        await backend.lend(own(batch), (table) => {
          const [records, lateness] = [columnWords(table, 0), columnWords(table, 1)];
          for (let row = 0; row < table.rows; row++)
            visit(records[row], joinWords(lateness[row], lateness[table.rows + row]));
        });
      });
    }
  }
}

/** For each of the pipe's tests of lateness, a program that gives the record and the lateness of the rows that fail it. */
function probesOf({ program: { inputs, steps }, originColumns: [record] }: Pipe): Program[] {
  return steps.flatMap((step, index): Program[] => {
    if (step.kind !== 'filter' || !step.counted) return [];
    return [
      {
        inputs,
        steps: [...steps.slice(0, index), { kind: 'filter', keep: call('not', step.keep) }],
        outputs: [column(record, 'record', inputs[record]), shortfallOf(step.keep)],
      },
    ];
  });
}

/** How much lower the watermark would have had to be; 0 unless the test compares a time, or a window's end, with it. */
function shortfallOf(test: Expr): Expr {
  if (test.op !== 'call' || !['greater', 'greaterOrEqual'].includes(test.name)) return int64(0);
  const [deadlineMs, watermarkMs] = test.args;
  return call('add', call('subtract', watermarkMs, deadlineMs), int64(test.name === 'greater' ? 1 : 0));
}

function originOf(origins: RecordOrigins, record: number): Readonly<Record<string, string | number>> {
  const { chunk, index } = origins.locate(record);
  return chunk.originAt(index);
}

function shownOutOfOrderMs(spec: SourceSpec): number | undefined {
  if (spec.time?.kind !== 'event') return undefined;
  const rowType = sourceRowType(spec);
  const leaves = flatten(rowType);
  const isSensitive = columnsOf(spec.time.value).some(({ index }) =>
    isDeclaredSensitive(spec, rowType, leaves[index].path),
  );
  return isSensitive ? undefined : spec.time.outOfOrderMs;
}
