/**
 * The test driver, `gstream-gpu/testing`. It runs a job's real plan in the test's process. The test sends rows to an
 * *input* for each source, moves the watermark and the clock itself, and reads an *output* for each sink.
 */
import { tmpdir } from 'node:os';
import type { Backend } from '../compute/backend.js';
import { parseDuration, type Duration } from '../data/duration.js';
import { checkOptionNames } from '../data/option-names.js';
import type { RowShape, Type } from '../data/schema.js';
import { openBackend, type BackendChoice } from '../gpu/open-backend.js';
import { isTimestamp } from '../operators/host/from-plain.js';
import type { Plain, PlainInput } from '../operators/host/plain-types.js';
import type { Message } from '../ports/log.js';
import type { Counter } from '../ports/metrics.js';
import { BoundedRun } from '../runtime/bounded-run.js';
import type { Engine } from '../runtime/dataflow/engine.js';
import type { SourceChunk } from '../runtime/dataflow/origins.js';
import type { Output } from '../runtime/dataflow/outbox.js';
import { sizesFor } from '../runtime/dataflow/sizes.js';
import { IdleFeeds } from '../runtime/scratch/idle-feeds.js';
import { StateMemory } from '../state/state-memory.js';
import { compileKernels } from '../topology/compile-kernels.js';
import { describeLocation, type Location } from '../topology/locations.js';
import type { Job } from '../topology/job.js';
import { consumersOf, needsAdapter, stagesOf } from '../topology/plan.js';
import { checkCount } from '../topology/steps/aggregation.js';
import { rowTypeOf } from '../topology/steps/host.js';
import { BatchingCheck } from './batching-check.js';
import { lookupsIn } from './lookup-rows.js';
import { invalidCall } from './row-coding.js';
import { Feed, type Envelope, type SendOptions, type TestInput } from './test-input.js';
import { deadLetterOf, messagesOf, outputOf, type DeadLetter, type TestOutput } from './test-output.js';
import { TestPlan } from './test-plan.js';
import { rowTypeOfSink } from './written-changes.js';

const STATE_BYTES = 2 ** 30;

export interface TestDriverOptions {
  /** What `--param` would give. */
  readonly params?: Readonly<Record<string, string>>;
  /** By topic. Default: 1. */
  readonly partitions?: Readonly<Record<string, number>>;
  /** The rows that lookups find: by PostgreSQL table, or by Redis prefix. */
  readonly tables?: Readonly<Record<string, readonly object[]>>;
  /** Where the wall clock starts. It moves only with `advanceClock`. Default: the present. */
  readonly now?: Date;
  /** Whether Kafka partitions go idle as that clock moves, as they do in a real run. Default: false. */
  readonly idleness?: boolean;
  /** Default: `'cpu'`; for a job with kernels, any WebGPU adapter. */
  readonly backend?: BackendChoice;
  /** Whether `end`, or else `close`, checks that kernels' results do not depend on batching. Default: true. */
  readonly checkBatching?: boolean;
}

class ManualClock {
  constructor(public timeMs: number) {}

  nowMs(): number {
    return this.timeMs;
  }
}

/** Runs a job in this process, with no broker, no store and no files. */
export class TestDriver {
  private readonly run: BoundedRun;
  private readonly written = new Map<string, Message[]>();
  private readonly letters: DeadLetter[] = [];
  private readonly counts: Partial<Record<Counter, number>> = {};
  /** Calls take turns, and a job that has failed stays failed. */
  private work = Promise.resolve();
  private hasEnded = false;
  private closing: Promise<void> | undefined;

  /** @internal */
  private constructor(
    private readonly job: TestPlan,
    private readonly feeds: readonly Feed[],
    private readonly backend: Backend,
    private readonly clock: ManualClock,
    private readonly idleness: IdleFeeds | undefined,
    private readonly batching: BatchingCheck | undefined,
    lookups: Engine['lookups'],
  ) {
    const { plan } = job;
    const budget = { deviceBytes: STATE_BYTES, hostBytes: STATE_BYTES, spillDirectory: tmpdir() };
    const memory = new StateMemory(backend, budget);
    const add = (counter: Counter, amount: number): void => {
      this.counts[counter] = (this.counts[counter] ?? 0) + amount;
    };
    this.run = new BoundedRun(
      { plan, memory, lookups, keepsAllRows: true, metrics: { add }, sizes: sizesFor(plan, memory) },
      {
        clock,
        deliver: (outputs) => Promise.resolve(this.collect(outputs)),
        createOperator: batching?.createOperator,
      },
    );
  }

  /** A string is a SQL script, or its path if it is one line that ends in `.sql`. */
  static async start(job: Job | string | URL, options: TestDriverOptions = {}): Promise<TestDriver> {
    checkOptionNames(
      options,
      ['params', 'partitions', 'tables', 'now', 'idleness', 'backend', 'checkBatching'],
      'TestDriver.start()',
    );
    const { params = {}, partitions = {}, now = new Date(), backend: choice, checkBatching = true } = options;
    if (![undefined, 'auto', 'gpu', 'cpu'].includes(choice))
      throw invalidCall("backend is 'cpu', 'gpu' or 'auto'.");
    const tested = await TestPlan.of(job, new Map(Object.entries(params)));
    const { plan } = tested;
    const counts = Object.entries(partitions).map(([name, count]) => {
      const { source, topic } = tested.source(name);
      return { source, entry: [topic, checkCount(count, 1, 'A number of partitions')] as const };
    });
    const lookups = lookupsIn(plan, options.tables ?? {});
    const clock = new ManualClock(timeOf(now, 'now'));
    const feeds = plan.sources.map(
      (source) =>
        new Feed(
          source,
          new Map(counts.filter((it) => it.source === source).map(({ entry }) => entry)),
          clock,
        ),
    );
    if (needsAdapter(plan) && choice === 'cpu')
      throw invalidCall("This job has kernels, which need a WebGPU adapter. Leave out backend: 'cpu'.");
    const backend = await openBackend(needsAdapter(plan) ? 'gpu' : (choice ?? 'cpu'));
    try {
      await compileKernels(plan, backend);
      const driver = new TestDriver(
        tested,
        feeds,
        backend,
        clock,
        options.idleness ? new IdleFeeds(plan, feeds) : undefined,
        checkBatching ? new BatchingCheck(plan, backend) : undefined,
        lookups,
      );
      await driver.giveOneRow();
      return driver;
    } catch (error) {
      await backend.close();
      throw error;
    }
  }

  /** How many rows the job's steps have dropped as late. */
  get lateRecords(): number {
    return this.counts.lateRecords ?? 0;
  }

  /** How many of those were late only because their partition had gone idle. */
  get idleLateRecords(): number {
    return this.counts.idleLateRecords ?? 0;
  }

  /** How many bad records were skipped or became dead letters. */
  get badRecords(): number {
    return this.counts.badRecords ?? 0;
  }

  get deadLetters(): DeadLetter[] {
    return [...this.letters];
  }

  /** `name` is a SQL table, a topic, a file's path or `'stdin'`. Rows are checked and encoded as `row`, else as the source's. */
  input<S extends RowShape>(name: string, row: Type<S>): TestInput<PlainInput<S>>;
  input(name: string): TestInput<object>;
  input(name: string, row?: Type<RowShape>): TestInput<unknown> {
    const { source, topic } = this.job.source(name);
    const feed = this.feeds[source.index];
    const rowType = row ? rowTypeOf(row, "input()'s second argument") : feed.source.spec.valueType;
    const sending =
      (encode: (items: readonly unknown[], envelope: Envelope) => SourceChunk) =>
      async (items: readonly unknown[], options: SendOptions = {}): Promise<void> => {
        if (!Array.isArray(items)) throw invalidCall('send() and delete() take an array.');
        checkOptionNames(options, ['partition', 'timestamp', 'key', 'headers'], 'send() or delete()');
        const { partition = 0, timestamp = new Date(this.clock.timeMs), key, headers } = options;
        const timestampMs = timestamp === null ? -1 : timeOf(timestamp, 'timestamp');
        const chunk = encode(items, { topic, partition, timestampMs, key, headers });
        await this.step(() => {
          this.idleness?.noteRecords(feed, chunk, this.clock.timeMs);
          return this.run.process(feed.source, [chunk]);
        });
      };
    return {
      send: sending((...batch) => feed.rows(rowType, ...batch)),
      delete: sending((...batch) => feed.tombstones(...batch)),
      truncate: (options) => sending((_, envelope) => feed.truncate(envelope))([], options),
    };
  }

  /**
   * `name` is a SQL table, a topic, a file's path, `'stdout'`, a PostgreSQL table or a Redis prefix. Records are
   * decoded as `row`, else as the sink's.
   */
  output<S extends RowShape>(name: string, row: Type<S>): TestOutput<Plain<S>>;
  output(name: string): TestOutput<Record<string, unknown>>;
  output(name: string, row?: Type<RowShape>): TestOutput<unknown> {
    const sink = this.job.find(
      consumersOf(stagesOf(this.job.plan), 'sink'),
      name,
      'sink',
      (it) => it.location,
    );
    const rowType = row ? rowTypeOf(row, "output()'s second argument") : rowTypeOfSink(sink);
    return outputOf(this.writtenTo(sink.location), sink, rowType);
  }

  /** Raises the watermark of every partition of every source that has an event time. */
  async advanceWatermark(time: Date): Promise<void> {
    const timeMs = timeOf(time, 'A watermark');
    await this.step(() => this.feeds.forEach((feed) => feed.raiseWatermark(timeMs)));
  }

  /** Moves the wall clock, and so processing time. */
  async advanceClock(by: Duration): Promise<void> {
    const byMs = parseDuration(by, "advanceClock's argument");
    await this.step(() => void (this.clock.timeMs += byMs));
  }

  /** Ends every source, so that all windows close and all timers fire. */
  async end(): Promise<void> {
    const ending = this.enqueue(async () => {
      for (const { source } of this.feeds) await this.run.end(source);
      await this.batching?.verify();
    });
    this.hasEnded = true;
    await ending;
  }

  /** Frees the job's state and its device. What it has written can still be read. */
  close(): Promise<void> {
    this.hasEnded = true;
    return (this.closing ??= Promise.allSettled([this.work]).then(async ([{ status }]) => {
      try {
        if (status === 'fulfilled') await this.batching?.verify();
      } finally {
        await this.run.release();
        await this.backend.close();
      }
    }));
  }

  /** The row that VALUES is computed from is there at the start, and no other follows. */
  private async giveOneRow(): Promise<void> {
    const feed = this.feeds.find(isOneRow);
    if (!feed) return;
    const { source } = feed;
    const chunk = feed.rows(source.spec.valueType, [{}], { topic: '', partition: 0, timestampMs: -1 });
    await this.step(() => this.run.process(source, [chunk]));
  }

  private step(change: () => Promise<void> | void): Promise<void> {
    return this.enqueue(async () => {
      await change();
      this.idleness?.advance(this.clock.timeMs);
      for (const feed of this.feeds) {
        if (feed.source.spec.time?.kind === 'processing') await this.run.process(feed.source, feed.ticks());
        await (isOneRow(feed) ? this.run.end(feed.source) : this.run.advance(feed.source, feed.watermarkMs));
      }
    });
  }

  private enqueue(action: () => Promise<void>): Promise<void> {
    if (this.hasEnded) throw invalidCall('The input has ended. Start another driver.');
    return (this.work = this.work.then(action));
  }

  private collect(outputs: readonly Output[]): void {
    const { badRecords } = this.job.plan;
    for (const output of outputs) {
      const isDead = badRecords.kind === 'deadLetter' && output.to === badRecords.location;
      for (const message of messagesOf(output)) {
        if (isDead) this.letters.push(deadLetterOf(message));
        else this.writtenTo(output.to).push(message);
      }
    }
  }

  private writtenTo(location: Location): Message[] {
    const messages = this.written.get(describeLocation(location)) ?? [];
    this.written.set(describeLocation(location), messages);
    return messages;
  }
}

function isOneRow({ source }: Feed): boolean {
  return source.spec.location.kind === 'oneRow';
}

function timeOf(time: Date, what: string): number {
  if (time instanceof Date && isTimestamp(time.getTime())) return time.getTime();
  throw invalidCall(`${what} must be a Date in the years 1 to 9999.`);
}
