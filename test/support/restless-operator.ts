import type { Arrival } from '../../src/operators/core/arrivals.js';
import type { OperatorPlan } from '../../src/operators/core/definition.js';
import { KeyedOperator, type OperatorStart, type Progress } from '../../src/operators/core/keyed-operator.js';
import { sortOrderOf } from '../../src/operators/core/stored-rows.js';
import { decodeBlock } from '../../src/state/block.js';

/**
 * An operator that is torn down and restored again and again, as a task is after a crash: from its last
 * checkpoint, which may be old, with the input since then read again, and from the cursor that it had reached.
 */
export class RestlessOperator {
  restores = 0;
  private inner: KeyedOperator;
  private checkpoint;
  private since: Arrival[] = [];
  private calls = 0;

  constructor(
    private readonly plan: OperatorPlan,
    private readonly start: OperatorStart,
    private readonly restoreEvery: number,
  ) {
    this.inner = new KeyedOperator(plan, start);
  }

  get outputWatermarkMs() {
    return this.inner.outputWatermarkMs;
  }

  isBehind(progress: Progress) {
    return this.inner.isBehind(progress);
  }

  async process(arrivals: readonly Arrival[]) {
    await this.disturb();
    this.since.push(...arrivals);
    await this.inner.process(arrivals);
  }

  async fire(progress: Progress) {
    // A firing that is prepared and then lost must leave nothing behind. That is work done twice, so only at first.
    if (this.restores < 2 && this.inner.canPrepare) await this.inner.prepare(progress);
    await this.disturb();
    return this.inner.fire(progress);
  }

  release() {
    return this.inner.release();
  }

  private async disturb() {
    if (++this.calls % this.restoreEvery !== 0) return;
    // Two restores in three find the newest checkpoint lost.
    if (++this.restores % 3 === 0) await this.save();
    const cursor = JSON.parse(JSON.stringify(this.inner.cursor));
    await this.inner.release();
    const shards = this.checkpoint?.map((table, input) => {
      const types = this.plan.tables[input].columns.map(({ type }) => type);
      const order = sortOrderOf(this.plan.tables[input]);
      const load = ({ bytes, due }) =>
        this.start.memory.adopt(decodeBlock(bytes, types, 'A checkpoint'), { due, order });
      return table.map(({ range, runs }) => ({ range, runs: runs.map(load) }));
    });
    this.inner = new KeyedOperator(this.plan, { ...this.start, shards, cursor });
    await this.inner.process(this.since, { isReplay: true });
  }

  private async save() {
    const saveRun = (run) =>
      Array.from({ length: run.pieces }, async (_, piece) => ({
        bytes: await run.encode(piece),
        due: run.due,
      }));
    const saveShard = async ({ range, runs }) => ({ range, runs: await Promise.all(runs.flatMap(saveRun)) });
    this.checkpoint = await Promise.all(this.inner.shards.map((table) => Promise.all(table.map(saveShard))));
    this.since = [];
  }
}
