import { takeTurns } from '../../compute/cpu/take-turns.js';
import { scopedEach } from '../../compute/scope.js';
import { flatten } from '../../data/flatten.js';
import { columnValues, tableFromRows } from '../../data/table-builder.js';
import { columnReader, type Table } from '../../data/table.js';
import { describeType, MAX_TIMESTAMP_MS, plain, type RowType, type Value } from '../../data/types.js';
import { call } from '../../expressions/call.js';
import type { ColumnExpr } from '../../expressions/tree.js';
import type { Firing, OperatorDefinition, OperatorPlan, OperatorResults } from '../core/definition.js';
import type { Frame } from '../core/frame.js';
import type { NamedType } from '../core/program-builder.js';
import { KeyedRows, leavesOf, namesOf } from '../ordered/keyed-rows.js';
import { atRowTime, TIME, TIME_COLUMN } from '../ordered/timeline.js';
import { ENTRY, Journal } from './journal.js';
import { KeyMachine, type Behaviour, type Call } from './key-machine.js';
import { plainReader } from './to-plain.js';

const CALLS_PER_PAUSE = 1024;

export interface ProcessSpec extends Behaviour {
  readonly input: RowType;
  /** Top-level columns of the input. */
  readonly keys: readonly ColumnExpr[];
}

/** A user's functions over each key's rows and timers, in order of time. */
export class KeyedProcess implements OperatorDefinition {
  readonly family = 'process';
  readonly resultTime = 'always';
  readonly accepts = [{ needsTime: true }];
  readonly rowType: RowType;
  private readonly rows: KeyedRows;
  private readonly journal: Journal;
  private readonly firedColumns: readonly NamedType[];

  constructor(private readonly spec: ProcessSpec) {
    const { input, keys, state, output } = spec;
    this.rowType = output;
    this.rows = new KeyedRows(
      keys.map((expr) => ({ name: expr.name, expr })),
      leavesOf(input),
    );
    this.journal = new Journal(this.rows, state);
    this.firedColumns = [
      ...this.rows.head,
      TIME_COLUMN,
      { name: 'failure', type: plain('string', true) },
      ...flatten(output).map(({ type }, index) => ({ name: `output_${index}`, type })),
    ];
  }

  plan(): OperatorPlan {
    return {
      signature: `process ${this.rows.signature} with state ${describeType(this.spec.state)}`,
      clock: 'event',
      isOnHost: true,
      tables: [this.journal.table],
      firedColumns: this.firedColumns,
      emitBy: TIME,
      firesAlone: true,
      fire: (firing) => this.fire(firing),
      results: () => this.results(),
    };
  }

  private results(): OperatorResults {
    const keysAlone = new KeyedRows(
      this.spec.keys.map((expr) => ({ name: expr.name, expr })),
      [],
    );
    return keysAlone.results(this.firedColumns, (cells, program) => {
      program.require(call('isNull', cells.failure), 'the function failed');
      const columns = leavesOf(this.rowType).map(({ name, index }) => ({
        ...cells[`output_${index}`],
        name,
      }));
      return { columns, failure: cells.failure, ...atRowTime(cells) };
    });
  }

  private async *fire(firing: Firing): AsyncIterable<Frame> {
    // An earlier span has reached the end of the input, and fired every timer.
    if (firing.from > MAX_TIMESTAMP_MS) return;
    const pending = await this.journal.pending(firing);
    if (!pending) return;
    const { firedColumns } = this;
    const types = firedColumns.map(({ type }) => type);
    for await (const rows of this.replay(await pending.read(), pending.names, firing)) {
      yield* scopedEach(async function* (own) {
        yield pending.within(own).upload(tableFromRows(types, rows), namesOf(firedColumns));
      });
    }
  }

  /** Brings each key from its snapshot to the end of the span, and remembers it there. Gives the results in pieces. */
  private async *replay(table: Table, names: readonly string[], firing: Firing): AsyncIterable<Value[][]> {
    const { from, to } = firing;
    const { readHead, readKey, readRow } = this.readersOf(table, names);
    const [time, entry, state, timers, keyEnd] = [TIME, 'entry', 'state', 'timers', 'key_end'].map((name) =>
      columnReader(table, names.indexOf(name)),
    );

    function* callsOf(machine: KeyMachine, start: number): Generator<Call> {
      for (let row = start; row < (keyEnd(start) as number); row++) {
        if (entry(row) !== ENTRY.row) continue;
        const timeMs = Number(time(row));
        yield* machine.fireTimers(timeMs);
        yield machine.applyRow(timeMs, readRow(row));
      }
      yield* machine.fireTimers(to, to > MAX_TIMESTAMP_MS ? from : Infinity);
    }

    const snapshots: Value[][] = [];
    const results: Value[][] = [];
    const pause = takeTurns();
    let calls = 0;
    for (let start = 0; start < table.rows; start = keyEnd(start) as number) {
      const head = readHead(start);
      const machine = new KeyMachine(this.spec, () => readKey(start), {
        state: (state(start) as Value[] | null)?.[0] ?? null,
        timersMs: (timers(start) as number[] | null) ?? [],
      });
      for (const { timeMs, outcome } of callsOf(machine, start)) {
        // A backlog's calls take longer than a lane may go without a heartbeat.
        if (++calls % CALLS_PER_PAUSE === 0) await pause();
        if (timeMs < from) continue;
        if (typeof outcome === 'string') results.push([...head, BigInt(timeMs), outcome]);
        else
          for (const row of outcome)
            results.push([...head, BigInt(timeMs), null, ...columnValues(this.rowType, row)]);
        while (results.length >= firing.maxRows) yield results.splice(0, firing.maxRows);
      }
      snapshots.push(this.journal.snapshot(head, to, machine.memory));
    }
    const storedTypes = this.journal.table.columns.map(({ type }) => type);
    firing.tables[0].remember(tableFromRows(storedTypes, snapshots));
    if (results.length > 0) yield results;
  }

  private readersOf(
    table: Table,
    names: readonly string[],
  ): { readHead: (row: number) => Value[] } & Record<'readKey' | 'readRow', (row: number) => unknown> {
    const { input, keys } = this.spec;
    const head = this.rows.head.map((_, column) => columnReader(table, column));
    const keyColumns = namesOf(this.rows.keys).map((name) => names.indexOf(name));
    const inputColumns = leavesOf(input).map(({ index }) =>
      names.includes(`column_${index}`)
        ? names.indexOf(`column_${index}`)
        : keyColumns[keys.findIndex((key) => key.index === index)],
    );
    const fields = keys.map(({ name, index }) => ({ name, type: flatten(input)[index].type }));
    return {
      readHead: (row) => head.map((read) => read(row)),
      readKey: plainReader(table, { ...input, fields }, keyColumns),
      readRow: plainReader(table, input, inputColumns),
    };
  }
}
