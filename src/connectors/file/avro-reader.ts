import { promisify } from 'node:util';
import { inflateRaw } from 'node:zlib';
import { crc32 } from '@node-rs/crc32';
import { GStreamError, messageOf } from '../../data/errors.js';
import { describeBytes } from '../../data/limits.js';
import type { PackedValues } from '../../data/records.js';
import { avroSkipper } from '../../formats/avro/avro.js';
import { reasonOf } from '../../formats/refusal.js';
import { ByteWriter } from '../../scalars/text/byte-writer.js';
import { MAX_INFLATED_BATCH_BYTES as MAX_BLOCK_BYTES, TooLarge } from '../kafka/compression/codec.js';
import { snappyCodec } from '../kafka/compression/snappy.js';
import { zstdCodec } from '../kafka/compression/zstd.js';
import { ByteQueue } from './byte-queue.js';
import { systemCodeOf, unreadable } from './file-error.js';
import { nameOf, readBytes, type Input } from './input.js';
import type { RecordLimits } from './text-records.js';

/*
 * An Avro object container file. Counts and sizes are zigzag varints.
 *
 *     file:     "Obj" 1 metadata sync:16 block...
 *     metadata: (count [size, if count is negative] (key:bytes value:bytes)...)... 0
 *     block:    records size data sync:16
 */
export const AVRO_MAGIC = Buffer.from('Obj\x01', 'latin1');
export const SYNC_BYTES = 16;
const MAX_VARINT_BYTES = 10;
const MAX_METADATA_ENTRIES = 10_000;
const CRC_BYTES = 4;

const inflate = promisify(inflateRaw);

const DECOMPRESSORS = new Map<string, (data: Buffer) => Buffer | Promise<Buffer>>([
  ['null', (data) => data],
  ['deflate', (data) => inflate(data, { maxOutputLength: MAX_BLOCK_BYTES, chunkSize: 1 << 17 })],
  [
    'snappy',
    (data) => {
      const block = snappyCodec.inflation(data.subarray(0, -CRC_BYTES)).run();
      if (crc32(block) !== data.readUInt32BE(data.length - CRC_BYTES))
        throw new Error('its checksum is wrong');
      return block;
    },
  ],
  ['zstandard', (data) => zstdCodec.inflation(data).run()],
]);

export interface AvroRecords {
  /** The writer's schema, as JSON text. */
  readonly schema: string;
  /** Never empty. */
  readonly values: PackedValues;
}

interface Block {
  readonly bytes: Buffer;
  readonly count: number;
}

class ContainerReader {
  /** How many records the earlier blocks held. */
  private records = 0;
  private isInHeader = true;

  constructor(
    private readonly name: string,
    private readonly queue: ByteQueue,
    private readonly limits: RecordLimits,
  ) {}

  async *read(): AsyncGenerator<AvroRecords> {
    const { queue, name } = this;
    if (!(await queue.has(AVRO_MAGIC.length)) || !queue.take(AVRO_MAGIC.length).equals(AVRO_MAGIC)) {
      throw unreadable(name, 'it does not begin as an Avro container file does. Check its format.');
    }
    const metadata = await this.metadata();
    const sync = Buffer.from(await this.take(SYNC_BYTES));
    const schema = metadata.get('avro.schema');
    if (schema === undefined) throw this.damaged('it has no schema');
    const codec = metadata.get('avro.codec') ?? 'null';
    const decompress = DECOMPRESSORS.get(codec);
    if (!decompress) {
      const known = [...DECOMPRESSORS.keys()].join(', ');
      throw unreadable(
        name,
        `its blocks are compressed with ${JSON.stringify(codec.slice(0, 20))}. Write it with one of: ${known}.`,
      );
    }
    const skip = avroSkipper(schema);
    const batch = new RecordBatch(this.limits);
    this.isInHeader = false;
    while (await queue.has(1)) {
      const { bytes, count } = await this.block(sync, decompress);
      let at = 0;
      for (let record = 0; record < count; record++) {
        const start = at;
        at = this.endOfRecord(skip, bytes, start, record);
        if (!batch.fits(at - start)) yield { schema, values: batch.take() };
        batch.add(bytes, start, at);
      }
      if (at < bytes.length) throw this.damaged(`it holds more than its ${count} records`);
      this.records += count;
      if (queue.isEmpty && batch.count > 0) yield { schema, values: batch.take() };
    }
  }

  private endOfRecord(
    skip: ReturnType<typeof avroSkipper>,
    bytes: Buffer,
    start: number,
    record: number,
  ): number {
    let end: number;
    try {
      end = skip(bytes, start, bytes.length);
    } catch (error) {
      throw this.damaged(`in its record ${record + 1}, ${reasonOf(error)}`);
    }
    if (end - start <= this.limits.maxBytes) return end;
    throw new GStreamError(
      'LIMIT_EXCEEDED',
      `Record ${this.records + record + 1} of ${this.name} is longer than ${describeBytes(this.limits.maxBytes)}. Write smaller records.`,
    );
  }

  private async metadata(): Promise<Map<string, string>> {
    const entries = new Map<string, string>();
    let room = this.limits.maxBytes;
    const text = async (): Promise<string> => {
      const size = await this.long();
      if ((room -= size) < 0)
        throw this.damaged(`it claims more than ${describeBytes(this.limits.maxBytes)}`);
      return (await this.take(size)).toString();
    };
    for (let total = 0, count = await this.long(); count !== 0; count = await this.long()) {
      if ((total += Math.abs(count)) > MAX_METADATA_ENTRIES) throw this.damaged(`it claims ${total} entries`);
      if (count < 0) await this.long();
      for (let due = Math.abs(count); due > 0; due--) entries.set(await text(), await text());
    }
    return entries;
  }

  private async block(sync: Buffer, decompress: (data: Buffer) => Buffer | Promise<Buffer>): Promise<Block> {
    const count = await this.long();
    const size = await this.long();
    if (size > MAX_BLOCK_BYTES) throw this.tooLarge();
    const data = await this.take(size);
    if (!sync.equals(await this.take(SYNC_BYTES))) throw this.damaged('it does not end where its size says');
    let bytes: Buffer;
    try {
      bytes = await decompress(data);
    } catch (error) {
      const isTooLarge = error instanceof TooLarge || systemCodeOf(error) === 'ERR_BUFFER_TOO_LARGE';
      throw isTooLarge ? this.tooLarge() : this.damaged(`it cannot be decompressed (${messageOf(error)})`);
    }
    if (bytes.length > MAX_BLOCK_BYTES) throw this.tooLarge();
    if (count < 0 || count > bytes.length)
      throw this.damaged(`it claims ${count} records in ${bytes.length} bytes`);
    return { bytes, count };
  }

  private async long(): Promise<number> {
    let zigzag = 0;
    for (let index = 0; index < MAX_VARINT_BYTES; index++) {
      const [byte] = await this.take(1);
      zigzag += (byte & 0x7f) * 0x80 ** index;
      if (byte < 0x80) return zigzag % 2 === 0 ? zigzag / 2 : -(zigzag + 1) / 2;
    }
    throw this.damaged('a number in it never ends');
  }

  private async take(count: number): Promise<Buffer> {
    if (count < 0) throw this.damaged('a size in it is negative');
    if (!(await this.queue.has(count))) throw this.damaged('the file ends inside it');
    return this.queue.take(count);
  }

  private get place(): string {
    return this.isInHeader ? 'its header' : `the block that begins with record ${this.records + 1}`;
  }

  private damaged(problem: string): GStreamError {
    return unreadable(this.name, `${this.place} is damaged: ${problem}. Copy or write the file again.`);
  }

  private tooLarge(): GStreamError {
    return new GStreamError(
      'LIMIT_EXCEEDED',
      `In ${this.name}, ${this.place} claims more than ${describeBytes(MAX_BLOCK_BYTES)}. If the file is not damaged, write it with smaller blocks.`,
    );
  }
}

/** Gathers the records of many small blocks. */
class RecordBatch {
  private bytes = new ByteWriter();
  private starts: number[] = [];
  private lengths: number[] = [];

  constructor(private readonly limits: RecordLimits) {}

  get count(): number {
    return this.starts.length;
  }

  fits(length: number): boolean {
    return this.count < this.limits.maxRecords && this.bytes.length + length <= this.limits.maxBytes;
  }

  add(bytes: Buffer, start: number, end: number): void {
    this.starts.push(this.bytes.length);
    this.lengths.push(end - start);
    this.bytes.append(bytes, start, end);
  }

  take(): PackedValues {
    const { count, bytes, starts, lengths } = this;
    [this.bytes, this.starts, this.lengths] = [new ByteWriter(bytes.length), [], []];
    return { count, bytes: bytes.view(), starts: new Uint32Array(starts), lengths: new Int32Array(lengths) };
  }
}

export async function* readAvroRecords(input: Input, limits: RecordLimits): AsyncGenerator<AvroRecords> {
  const queue = new ByteQueue(readBytes(input));
  try {
    yield* new ContainerReader(nameOf(input), queue, limits).read();
  } catch (error) {
    // An abort cuts the file short.
    if (!input.signal?.aborted) throw error;
  } finally {
    await queue.close();
  }
}
