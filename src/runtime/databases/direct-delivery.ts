import { randomBytes } from 'node:crypto';
import { GStreamError } from '../../data/errors.js';
import type { Refusal, RowBatch } from '../../ports/database.js';
import type { Message } from '../../ports/log.js';
import { toMessages } from '../../ports/records.js';
import { databaseAt, describeLocation } from '../../topology/locations.js';
import { persist, type Services } from '../cluster/services.js';
import type { Engine } from '../dataflow/engine.js';
import type { Output } from '../dataflow/outbox.js';
import { DatabaseSink, databaseSinksOf, type RowOrigins } from './database-sink.js';

const ROWS_PER_BATCH = 10_000;

interface Target extends RowOrigins {
  readonly sink: DatabaseSink;
  readonly stream: string;
  /** How many rows it has been given. */
  offset: number;
  hasStoredOffset: boolean;
}

/**
 * Writes the rows of a job on files to its databases, with no topic in between. A run numbers its rows and stores
 * offsets all the same, so that it knows after an outage whether its last batch was committed.
 */
export class DirectDelivery {
  private readonly targets = new Map<string, Target>();

  constructor(
    engine: Engine,
    private readonly services: Pick<Services, 'clock' | 'logger'>,
    private readonly stop: AbortSignal,
  ) {
    for (const planned of databaseSinksOf(engine.plan)) {
      const sink = new DatabaseSink(engine, planned);
      this.targets.set(sink.name, {
        sink,
        stream: `gstream.${engine.plan.name}.run-${randomBytes(8).toString('hex')}`,
        offset: 0,
        hasStoredOffset: false,
        partition: 0,
        originAt: (offset) => ({ sink: sink.name, row: offset + 1 }),
      });
    }
  }

  /** Gives the dead letters of the rows that were refused. */
  async write(outputs: readonly Output[]): Promise<Output[]> {
    const deadLetters: Output[][] = [];
    for (const [name, target] of this.targets) {
      const messages = outputs
        .filter(({ to }) => databaseAt(to) && describeLocation(to) === name)
        .flatMap(({ records }) => toMessages(records));
      for (let start = 0; start < messages.length; start += ROWS_PER_BATCH)
        deadLetters.push(await this.writeBatch(target, messages.slice(start, start + ROWS_PER_BATCH)));
    }
    return deadLetters.flat();
  }

  async close(): Promise<void> {
    for (const { sink, stream, hasStoredOffset } of this.targets.values()) {
      try {
        if (hasStoredOffset) await sink.writer.use((writer) => writer.endStream(stream));
      } catch (error) {
        if (!(error instanceof GStreamError)) throw error;
        this.services.logger.warn(
          {},
          `${error.message} The offset of ${stream} stays there, and can be deleted.`,
        );
      } finally {
        await sink.writer.close();
      }
    }
  }

  private async writeBatch(target: Target, messages: readonly Message[]): Promise<Output[]> {
    const { sink, stream, offset: from } = target;
    const rows = messages.map(({ key = null, value }, index) => ({ offset: from + index, key, value }));
    const batch = { stream, from, to: (target.offset += rows.length), rows };
    const refusals = new Map<number, Refusal>();
    await persist(this.services, this.stop, () => this.writeRest(target, batch, refusals));
    return sink.report([...refusals.values()], rows, target);
  }

  /** An earlier attempt may have written some of the rows, or all. */
  private async writeRest(target: Target, batch: RowBatch, refusals: Map<number, Refusal>): Promise<void> {
    const { sink, stream } = target;
    const stored = await sink.writer.use(async (writer) => {
      if (!target.hasStoredOffset) await writer.beginStream(stream, 0);
      target.hasStoredOffset = true;
      return writer.storedOffset(stream);
    });
    if (!stored || stored.offset < batch.from) {
      throw new GStreamError(
        'STATE_LOST',
        `The database of ${sink.name} has lost rows that this run wrote. Remove the rest of them, and run the job again.`,
      );
    }
    for (const refusal of stored.refusals) refusals.set(refusal.offset, refusal);
    if (stored.offset === batch.to) return;
    const rest = { ...batch, from: stored.offset, rows: batch.rows.slice(stored.offset - batch.from) };
    for (const refusal of await sink.write(rest, target)) refusals.set(refusal.offset, refusal);
  }
}
