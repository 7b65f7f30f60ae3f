import type { Batch } from '../../../compute/backend.js';
import { allOrFirstFault } from '../../../data/attempts.js';
import { scoped, type Own } from '../../../compute/scope.js';
import { sliceValues } from '../../../data/records.js';
import type { EncodedBatch, GpuEncoder } from '../../../formats/gpu-encoder.js';
import type { GpuBatch } from '../../../gpu/batch.js';
import type { GpuContext } from '../../../gpu/context.js';
import { gather } from '../../../gpu/primitives/move-rows.js';
import { FOR_HOST, INDEX_WORDS_PER_ROW, type GpuRecords } from '../../../gpu/records.js';
import type { Framer, FramingPlan } from '../../../ports/framing.js';
import type { Sink } from '../../../topology/plan.js';
import type { Origins } from '../origins.js';
import type { Output } from '../outbox.js';
import { sinkColumnsOf, type SinkColumns } from './columns.js';

/** How much is written and read back at a time. */
const MAX_PIECE_BYTES = 256 << 20;
/** Room beyond what the last batch's rows took on average. */
const HEADROOM = 1.5;

/** Which task made each row. */
type Tasks = Pick<Origins, 'areRecords' | 'tasks' | 'spans'>;

/** The topic that a sink's records are framed for. */
export interface Topic {
  readonly framer: Framer;
  readonly name: string;
  readonly partitions: number;
}

/** The host's fallback, for a batch with rows that the GPU cannot encode. */
export interface HostPath {
  encode(batch: Batch): Promise<Output[]>;
  /** If every row is bad, it reports them. Otherwise it does nothing. */
  reportIfAllBad(batch: Batch): Promise<boolean>;
}

/** Keys or values. Their size is guessed from the last batch's, as asking for it would cost a round trip. */
class RecordPart {
  bytesPerRow = 0;

  constructor(
    private readonly encoder: GpuEncoder,
    private readonly firstColumn: number,
  ) {}

  /** `fits` comes with the next round trip. If it is false, the next guess will be right. */
  encode(context: GpuContext, batch: GpuBatch, own: Own): EncodedBatch & { fits: Promise<boolean> } {
    const capacityBytes = Math.ceil(
      Math.min(HEADROOM * this.bytesPerRow * batch.rows, maxPieceBytes(context)),
    );
    const encoded = this.encoder.encode(context, batch, this.firstColumn, capacityBytes);
    own(encoded.rows);
    const fits = encoded.neededBytes.then((bytes) => {
      this.bytesPerRow = bytes / batch.rows;
      return bytes <= capacityBytes;
    });
    return { ...encoded, fits };
  }
}

/** Encodes a sink's rows on the GPU, in two round trips for each batch: one for sizes, and one for bytes. */
export class GpuSinkEncoder {
  private readonly columns: SinkColumns;
  private readonly values: RecordPart;
  private readonly keys: RecordPart | undefined;

  constructor(
    private readonly sink: Sink,
    encoders: { readonly value: GpuEncoder; readonly key: GpuEncoder | undefined },
    /** Without one, the sink's records must be values alone. */
    private readonly topic: Topic | undefined,
  ) {
    this.columns = sinkColumnsOf(sink);
    this.values = new RecordPart(encoders.value, 0);
    this.keys = encoders.key && new RecordPart(encoders.key, this.columns.key as number);
  }

  async encode(context: GpuContext, batch: GpuBatch, origins: Tasks, host: HostPath): Promise<Output[]> {
    const { topic } = this;
    const expectedBytes = (): number =>
      batch.rows * (this.values.bytesPerRow + (this.keys?.bytesPerRow ?? 0));
    // The second attempt knows the sizes.
    for (let attempt = 0; attempt < 2 && expectedBytes() < maxPieceBytes(context); attempt++) {
      const outputs = await scoped((own) =>
        topic
          ? this.frame(context, batch, origins, host, topic, own)
          : this.readValues(context, batch, origins, host, own),
      );
      if (outputs) return outputs;
    }
    if (batch.rows === 1) return host.encode(batch);
    const middle = batch.rows >> 1;
    return scoped(async (own) => [
      ...(await this.encode(context, own(batch.slice(0, middle)), origins, host)),
      ...(await this.encode(context, own(batch.slice(middle, batch.rows)), origins, host)),
    ]);
  }

  /** Undefined if the records need more room. */
  private async frame(
    context: GpuContext,
    batch: GpuBatch,
    origins: Tasks,
    host: HostPath,
    { framer, name, partitions }: Topic,
    own: Own,
  ): Promise<Output[] | undefined> {
    const { sink, columns } = this;
    const values = this.values.encode(context, batch, own);
    const keys = this.keys?.encode(context, batch, own);
    const records: GpuRecords = {
      context,
      batch,
      count: batch.rows,
      values: values.rows,
      keys: keys?.rows,
      needsKey: sink.isUpdating ?? false,
      liveColumn: columns.isLive,
      headersColumn: columns.headers,
      timeColumn: columns.time,
      nowMs: Date.now(),
      tasks: origins.tasks,
      recordColumn: origins.areRecords ? columns.origin : undefined,
    };
    const [plan, ...fit] = (await allOrFirstFault<unknown>([
      framer.plan(records, name, partitions).then(own),
      values.fits,
      keys?.fits ?? Promise.resolve(true),
    ])) as [FramingPlan, boolean, boolean];
    if (fit.includes(false) || plan.bytes > maxPieceBytes(context)) return undefined;
    const skipped = await plan.skippedRows();
    if (skipped.length > 0) {
      const rows = own(gather(context, batch, own(context.upload(skipped)), skipped.length));
      // A good row among them must keep its place among its key's records.
      if (!(await host.reportIfAllBad(rows))) return host.encode(batch);
    }
    return (await plan.frame()).map((framed) => ({ to: sink.location, ...framed }));
  }

  /** Undefined if the values need more room. */
  private async readValues(
    context: GpuContext,
    batch: GpuBatch,
    origins: Tasks,
    host: HostPath,
    own: Own,
  ): Promise<Output[] | undefined> {
    const { rows } = batch;
    const encoded = this.values.encode(context, batch, own);
    if (!(await encoded.fits)) return undefined;
    const encodedWords = INDEX_WORDS_PER_ROW * rows + (await encoded.neededBytes) / 4;
    const ranges = [{ buffer: encoded.rows, firstWord: 0, words: encodedWords }];
    if (origins.areRecords)
      ranges.push({ buffer: batch.words, firstWord: batch.columnStart(this.columns.origin), words: rows });
    const words = await context.read(ranges);
    const values = {
      count: rows,
      bytes: new Uint8Array(words.buffer, words.byteOffset, 4 * encodedWords),
      starts: words.subarray(0, rows),
      lengths: new Int32Array(words.buffer, words.byteOffset + 4 * rows, rows),
    };
    if (values.lengths.includes(FOR_HOST)) return host.encode(batch);
    let start = 0;
    return origins.spans(rows, words.subarray(encodedWords)).flatMap(({ partition, end }) => {
      const records = sliceValues(values, start, end);
      start = end;
      return records.count > 0 ? [{ to: this.sink.location, partition, records }] : [];
    });
  }
}

function maxPieceBytes(context: GpuContext): number {
  return Math.min(MAX_PIECE_BYTES, context.maxBufferBytes / 4);
}
