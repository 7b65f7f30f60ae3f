/**
 * Turns a source's records into rows. A record's *facts* are what Kafka says about it beside its value, such as its
 * offset, timestamp and headers. A partition's *own watermark* is the one that its records alone would give, without
 * the advances that it got while it was idle.
 */
import type { Backend } from '../../../compute/backend.js';
import { scoped, type Own } from '../../../compute/scope.js';
import { columnReader } from '../../../data/table.js';
import { END_OF_TIME } from '../../../data/time.js';
import type { FetchedRecords } from '../../../ports/log.js';
import type { Logger } from '../../../ports/logger.js';
import { can } from '../../../topology/locations.js';
import type { SourceStage } from '../../../topology/plan.js';
import type { Engine } from '../engine.js';
import { intoBatches } from './batching.js';
import type { Culprit } from '../culprit.js';
import type { Dataflow } from '../dataflow.js';
import { warnerOf } from '../input-warnings.js';
import { RecordOrigins, type SourceChunk } from '../origins.js';
import { loadFacts } from './load-facts.js';
import { followOwnWatermarks } from './own-watermarks.js';
import type { WantedFacts } from './record-facts.js';
import { SourceDecoder, type SourceRows } from './source-decoder.js';

/** Decodes a source's records, gives each its partition's watermark, and runs them through the stage. */
export class Ingest {
  private readonly backend: Backend;
  private readonly decoder: SourceDecoder;
  private readonly wantedFacts: WantedFacts;

  constructor(
    private readonly engine: Engine,
    private readonly stage: SourceStage,
    private readonly dataflow: Dataflow,
    logger?: Logger,
  ) {
    this.backend = engine.memory.backend;
    const warn = warnerOf(engine.plan, stage, logger);
    this.decoder = new SourceDecoder(this.backend, stage, engine.registries, warn);
    this.wantedFacts = { facts: stage.facts, index: stage.index, warn };
  }

  /** Fetches the schemas of these records. Unlike `process`, it leaves everything as it was if it fails. */
  async prepare(records: FetchedRecords): Promise<void> {
    await this.decoder.prepare(records);
  }

  /** At most one chunk for each task. On processing time, an empty chunk still moves its task's watermark. */
  async process(chunks: readonly SourceChunk[], clockMs: number): Promise<void> {
    let nowMs = Math.floor(clockMs);
    if (this.stage.spec.time?.kind === 'processing') {
      // Another pod's clock may have been ahead of ours.
      nowMs = Math.max(nowMs, ...chunks.map(({ task }) => task.watermarkMs));
      for (const { task } of chunks) task.watermarkMs = nowMs;
    }
    for (const batch of intoBatches(chunks, this.engine.sizes))
      await scoped((own) => this.processBatch(own, batch, nowMs));
  }

  private async processBatch(own: Own, chunks: readonly SourceChunk[], nowMs: number): Promise<void> {
    const { backend, dataflow, stage } = this;
    const { spec, wanted, facts, timeProgram, timeColumn, root } = stage;
    const origins = new RecordOrigins(chunks);
    const rowCounts = chunks.map(({ values }) => values.count);
    const onDropped = (record: number): void => void rowCounts[origins.chunkOf(record)]--;
    const { batch: decoded, rejections, moves } = await this.decode(own, origins);
    for (const { record } of rejections) onDropped(record);
    for (const record of moves) rowCounts[origins.chunkOf(record)]++;
    let batch = decoded;
    if (facts.length > 0) {
      batch = own(
        await backend.lookup(
          batch,
          wanted.length,
          own(await loadFacts(backend, this.wantedFacts, chunks, nowMs)),
        ),
      );
    }
    if (timeProgram) {
      const { batch: timed, failures } = await backend.evaluate(batch, timeProgram);
      batch = own(timed);
      dataflow.reportFailures(failures, origins, [wanted.length]);
      failures?.reasons.forEach((_, row) =>
        onDropped(columnReader(failures.rows, wanted.length)(row) as number),
      );
    }
    if (timeColumn === undefined) return dataflow.run(root, batch, origins);

    const { outOfOrderMs, maxAheadMs } =
      spec.time?.kind === 'event' ? spec.time : { outOfOrderMs: 0, maxAheadMs: 0 };
    // A file's event times are not capped by the clock.
    const ceilingMs = can(spec.location, 'end') ? END_OF_TIME : nowMs + maxAheadMs;
    const segments = chunks.map(({ task }, at) => ({
      rows: rowCounts[at],
      seedMs: task.watermarkMs + outOfOrderMs,
    }));
    const scan = { column: timeColumn, ceilingMs, segments };
    const scanned = backend.runningMax(batch, scan);
    const timed = { batch: own(scanned.batch), scan, recordColumn: wanted.length, outOfOrderMs };
    const [maximaMs] = await Promise.all([
      scanned.maximaMs,
      followOwnWatermarks(backend, own, origins, timed),
      dataflow.run(root, timed.batch, origins, [ceilingMs]),
    ]);
    chunks.forEach(({ task }, at) => (task.watermarkMs = maximaMs[at] - outOfOrderMs));
  }

  private async decode(own: Own, origins: RecordOrigins): Promise<SourceRows> {
    const { metrics } = this.engine;
    const { badRecords } = this.dataflow;
    const rows = await this.decoder.decode(own, origins);
    metrics.add('recordsIn', origins.ends.at(-1) ?? 0);
    metrics.add('hostDecodedRecords', rows.hostDecoded);
    for (const { record, reason, isSkipped } of rows.rejections) {
      const culprit = (): Culprit => origins.ofRecord(record);
      if (reason === undefined) metrics.add('tombstones', 1);
      else if (isSkipped || this.stage.spec.skipsUndecodable) badRecords.skip(reason, culprit);
      else badRecords.report(reason, culprit);
    }
    return rows;
  }
}
