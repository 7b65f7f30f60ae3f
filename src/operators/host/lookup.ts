import { setTimeout as sleep } from 'node:timers/promises';
import { describeDuration } from '../../data/duration.js';
import { GStreamError } from '../../data/errors.js';
import type { Table } from '../../data/table.js';
import type { RowType } from '../../data/types.js';
import type { HostResult, HostStep } from '../core/steps.js';
import { fromPlain, Misuse, reasonOf } from './from-plain.js';
import { hostResultOf, outcomeOf, type Mapping, type Outcome } from './mapping.js';
import { plainReader } from './to-plain.js';

const MAX_BACKOFF_MS = 10_000;

export interface LookupSpec extends Mapping {
  readonly fetch: (row: unknown, signal: AbortSignal) => unknown;
  readonly concurrency: number;
  readonly timeoutMs: number;
  readonly retries: number;
  readonly backoffMs: number;
  readonly onFailure: 'stop' | 'badRecord';
}

/** Calls an async function for each row, several at a time, and keeps the rows' order. */
export class Lookup implements HostStep {
  readonly name = 'lookup';
  readonly multiplies = false;
  readonly rowType: RowType;

  constructor(private readonly spec: LookupSpec) {
    this.rowType = spec.output;
  }

  async run(table: Table): Promise<HostResult> {
    const read = plainReader(table, this.spec.input);
    const outcomes = Array<Outcome>(table.rows);
    const batch = { next: 0, hasFailed: false };
    const work = async (): Promise<void> => {
      while (batch.next < table.rows && !batch.hasFailed) {
        const row = batch.next++;
        outcomes[row] = await this.resolve(() => read(row), batch);
      }
    };
    await Promise.all(Array.from({ length: Math.min(this.spec.concurrency, table.rows) }, work));
    return hostResultOf(this.rowType, outcomes);
  }

  /** Each attempt gets a fresh row, as the last may have changed its own. */
  private async resolve(readRow: () => unknown, batch: { hasFailed: boolean }): Promise<Outcome> {
    const { retries, backoffMs, onFailure } = this.spec;
    let cause: unknown;
    for (let attempt = 0; attempt <= retries; attempt++) {
      if (attempt > 0)
        await sleep(Math.min(backoffMs * 2 ** (attempt - 1), Math.max(backoffMs, MAX_BACKOFF_MS)));
      if (batch.hasFailed) break;
      try {
        const result = await this.attempt(readRow());
        return outcomeOf(this.name, () =>
          result === null ? [] : [fromPlain(this.rowType, result, 'result')],
        );
      } catch (error) {
        cause = error;
      }
    }
    const reason = `${reasonOf(this.name, cause)} (attempt ${retries + 1} of ${retries + 1})`;
    if (onFailure === 'badRecord') return reason;
    // An outage fails every row alike. If those became bad records, the whole stream would be skipped or sent to the
    // dead letters.
    batch.hasFailed = true;
    throw new GStreamError(
      'LOOKUP_FAILED',
      `${reason}. Start the job again once the service answers, or give lookup() more retries, or onFailure: 'badRecord'.`,
      { cause },
    );
  }

  private async attempt(row: unknown): Promise<unknown> {
    const { fetch, timeoutMs } = this.spec;
    const controller = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const timeout = new Promise<never>((_, reject) => {
      timer = setTimeout(() => {
        const error = new Misuse(`no answer within ${describeDuration(timeoutMs)}`);
        reject(error);
        controller.abort(error);
      }, timeoutMs);
    });
    try {
      return await Promise.race([timeout, fetch(row, controller.signal)]);
    } finally {
      clearTimeout(timer);
    }
  }
}
