import type { TopicPartition } from '../../../ports/log.js';
import { groupByTopic } from './partitions.js';

/** A copy of fewer bytes costs less than a write of their own. */
const MIN_SHARED_BYTES = 16 << 10;

/** Bytes that go to the socket end to end. Large parts are borrowed until the request is answered. */
export type Body = readonly Uint8Array[];

/** Writes the types of Kafka's protocol into a request. */
export class Writer {
  private readonly parts: Uint8Array[] = [];

  constructor(private readonly flexible = false) {}

  int8(value: number): this {
    return this.integer(value, 1);
  }

  int16(value: number): this {
    return this.integer(value, 2);
  }

  int32(value: number): this {
    return this.integer(value, 4);
  }

  int64(value: number | bigint): this {
    const bytes = Buffer.allocUnsafe(8);
    bytes.writeBigInt64BE(BigInt(value));
    return this.raw(bytes);
  }

  string(value: string | null): this {
    if (value === null) return this.length(-1, 2);
    const bytes = Buffer.from(value);
    return this.length(bytes.length, 2).raw(bytes);
  }

  bytes(value: Uint8Array): this {
    return this.length(value.length, 4).raw(value);
  }

  /** An array of plain values. */
  array<T>(items: readonly T[], write: (item: T) => void): this {
    this.length(items.length, 4);
    for (const item of items) write(item);
    return this;
  }

  structs<T>(items: readonly T[], write: (item: T) => void): this {
    return this.array(items, (item) => {
      write(item);
      this.tags();
    });
  }

  /** `[topic:string [partition:int32 ...]]` */
  topics<P extends TopicPartition>(
    items: readonly P[],
    write: (item: P) => void,
    group = groupByTopic,
  ): this {
    return this.structs(group(items), ({ topic, partitions }) =>
      this.string(topic).structs(partitions, (item) => {
        this.int32(item.partition);
        write(item);
      }),
    );
  }

  /** `[topic:string [partition:int32]]` */
  partitionList(items: readonly TopicPartition[]): this {
    return this.structs(groupByTopic(items), ({ topic, partitions }) =>
      this.string(topic).array(partitions, ({ partition }) => this.int32(partition)),
    );
  }

  tags(): this {
    return this.flexible ? this.int8(0) : this;
  }

  finish(): Buffer {
    return Buffer.concat(this.parts);
  }

  /** Like `finish`, but copies only the small parts. */
  body(): Body {
    const body: Uint8Array[] = [];
    let small: Uint8Array[] = [];
    for (const part of this.parts) {
      if (part.length < MIN_SHARED_BYTES) {
        small.push(part);
      } else {
        body.push(Buffer.concat(small), part);
        small = [];
      }
    }
    return small.length > 0 ? [...body, Buffer.concat(small)] : body;
  }

  private length(value: number, fixedBytes: number): this {
    if (!this.flexible) return this.integer(value, fixedBytes);
    let rest = value + 1;
    for (; rest > 0x7f; rest >>>= 7) this.raw(Uint8Array.of(rest | 0x80));
    return this.raw(Uint8Array.of(rest));
  }

  private integer(value: number, size: number): this {
    const bytes = Buffer.allocUnsafe(size);
    bytes.writeIntBE(value, 0, size);
    return this.raw(bytes);
  }

  private raw(bytes: Uint8Array): this {
    this.parts.push(bytes);
    return this;
  }
}
