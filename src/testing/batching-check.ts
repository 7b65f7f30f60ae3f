import { isDeepStrictEqual } from 'node:util';
import type { Backend, Batch } from '../compute/backend.js';
import { widenTables } from '../compute/cpu/narrow.js';
import { scoped, type Own } from '../compute/scope.js';
import { GStreamError } from '../data/errors.js';
import { sliceTable, tableToRows, type Table } from '../data/table.js';
import { END_OF_TIME, NO_WATERMARK } from '../data/time.js';
import type { Arrival } from '../operators/core/arrivals.js';
import type { OperatorPlan } from '../operators/core/definition.js';
import { Frame } from '../operators/core/frame.js';
import { KeyedOperator, type OperatorStart } from '../operators/core/keyed-operator.js';
import type { DeviceResult, DeviceStep } from '../operators/core/steps.js';
import { namesOf } from '../operators/ordered/keyed-rows.js';
import { consumersOf, stagesOf, type Plan } from '../topology/plan.js';

const PIECES = 8;

/** Some kernels, all that they were given, and how to run them on it `size` rows at a time. */
interface Subject {
  readonly name: string;
  readonly input: Table[];
  run(rows: Batch, size: number, own: Own): Promise<unknown[]>;
}

/** @internal Records what a job's kernels are given, to run them on it again in other batches. */
export class BatchingCheck {
  private readonly subjects: Subject[] = [];

  /** Changes the plan's steps for ones that record. */
  constructor(
    plan: Plan,
    private readonly backend: Backend,
  ) {
    for (const host of consumersOf(stagesOf(plan), 'host'))
      if ('dispatch' in host.step) Object.assign(host, { step: this.recording(host.step) });
  }

  readonly createOperator = (plan: OperatorPlan, start: OperatorStart): KeyedOperator => {
    if (!plan.batchedKernels) return new KeyedOperator(plan, start);
    const input: Table[] = [];
    const name = `kernel ${plan.batchedKernels.map((kernel) => `"${kernel}"`).join(' or ')}`;
    this.subjects.push({ name, input, run: (...args) => this.fire(plan, ...args) });
    return new (class extends KeyedOperator {
      override process(arrivals: readonly Arrival[]): Promise<void> {
        input.push(...arrivals.map(({ table }) => widenTables([table])));
        return super.process(arrivals);
      }
    })(plan, start);
  };

  /** Checks what has been recorded, once. */
  async verify(): Promise<void> {
    const { backend } = this;
    for (const subject of this.subjects.splice(0).filter(({ input }) => input.length > 0)) {
      await scoped(async (own) => {
        const all = own(await backend.concat(subject.input.map((table) => own(backend.upload(table)))));
        // An odd size, so that the cuts miss the edges of a kernel's own blocks.
        const size = Math.floor(all.rows / PIECES) | 1;
        const whole = await subject.run(all, all.rows, own);
        if (isDeepStrictEqual(whole, await subject.run(all, size, own))) return;
        throw new GStreamError(
          'INVALID_JOB',
          `The results of the ${subject.name} depend on batching: they differ between ${all.rows} rows at once and ${size} at a time. ` +
            'Keep what carries over in state, read no further back than consumes.history, and use row numbers only as indexes.',
        );
      });
    }
  }

  private recording(step: DeviceStep): DeviceStep {
    const input: Table[] = [];
    const name = step.name.replace(/ (.*)/s, ' "$1"');
    this.subjects.push({ name, input, run: (...args) => this.dispatch(step, ...args) });
    async function* dispatch(backend: Backend, batch: Batch): AsyncIterable<DeviceResult> {
      input.push(await backend.read(batch));
      yield* step.dispatch(backend, batch);
    }
    return Object.assign(Object.create(step) as DeviceStep, { dispatch });
  }

  private async dispatch(step: DeviceStep, rows: Batch, size: number, own: Own): Promise<unknown[]> {
    const { backend } = this;
    const table = await backend.read(rows);
    const [results, failed]: unknown[][] = [[], []];
    for (let start = 0; start < rows.rows; start += size) {
      // A copy, since a slice would leave its neighbouring rows within a kernel's reach.
      const piece = own(backend.upload(sliceTable(table, start, Math.min(start + size, rows.rows))));
      for await (const { batch, failures } of step.dispatch(backend, piece)) {
        for (const values of tableToRows(await backend.read(own(batch))))
          results.push(values.with(-2, start + (values.at(-2) as number)));
        for (const { row, reason } of failures) failed.push([start + row, reason]);
      }
    }
    return [results, failed];
  }

  private async fire(plan: OperatorPlan, rows: Batch, maxRows: number, own: Own): Promise<unknown[]> {
    const due = new Frame(this.backend, own, rows, namesOf(plan.tables[0].columns));
    // One span fires all the rows, so the due rows are all the history.
    const tables = [{ due, history: () => Promise.resolve(due), remember: (): void => undefined }];
    const firing = {
      tables,
      caches: [],
      lacksMemos: true,
      retainedSince: NO_WATERMARK,
      from: NO_WATERMARK,
      to: END_OF_TIME,
      maxRows,
    };
    const pieces = [];
    for await (const frame of plan.fire(firing)) pieces.push(tableToRows(await frame.read()));
    return pieces.flat();
  }
}
