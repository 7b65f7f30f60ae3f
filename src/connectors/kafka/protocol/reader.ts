import { GStreamError } from '../../../data/errors.js';
import type { TopicPartition } from '../../../ports/log.js';

export function readInt64(bytes: Buffer, position: number): number {
  return bytes.readInt32BE(position) * 2 ** 32 + bytes.readUInt32BE(position + 4);
}

/** Reads the types of Kafka's protocol from a response. */
export class Reader {
  private position = 0;

  constructor(
    private readonly buffer: Buffer,
    private readonly flexible = false,
  ) {}

  int16(): number {
    return this.buffer.readInt16BE(this.advance(2));
  }

  int32(): number {
    return this.buffer.readInt32BE(this.advance(4));
  }

  int64(): number {
    return readInt64(this.buffer, this.advance(8));
  }

  /** Null reads as empty, here and in `bytes` and `array`. */
  string(): string {
    return this.slice(this.length(2)).toString();
  }

  bytes(): Buffer {
    return this.slice(this.length(4));
  }

  array<T>(read: () => T): T[] {
    const items: T[] = [];
    for (let left = this.length(4); left > 0; left--) items.push(read());
    return items;
  }

  structs<T>(read: () => T): T[] {
    return this.array(() => {
      const item = read();
      this.skipTags();
      return item;
    });
  }

  /** `[topic:string [partition:int32 ...]]`, flattened. */
  topics<T extends object>(read: () => T): (T & TopicPartition)[] {
    return this.structs(() => {
      const topic = this.string();
      return this.structs(() => ({ topic, partition: this.int32(), ...read() }));
    }).flat();
  }

  slice(size: number): Buffer {
    return this.buffer.subarray(this.advance(size), this.position);
  }

  skip(size: number): this {
    this.advance(size);
    return this;
  }

  skipTags(): this {
    for (let left = this.flexible ? this.varint() : 0; left > 0; left--) {
      this.varint();
      this.skip(this.varint());
    }
    return this;
  }

  private length(fixedBytes: number): number {
    const length = this.flexible
      ? this.varint() - 1
      : this.buffer.readIntBE(this.advance(fixedBytes), fixedBytes);
    return Math.max(length, 0);
  }

  private varint(): number {
    let value = 0;
    for (let scale = 1; ; scale *= 0x80) {
      const byte = this.buffer[this.advance(1)];
      value += (byte & 0x7f) * scale;
      if (byte < 0x80) return value;
    }
  }

  private advance(size: number): number {
    const start = this.position;
    if (!(size <= this.buffer.length - start)) {
      throw new GStreamError(
        'CORRUPT_DATA',
        'A Kafka response ends too early. Check any proxy in front of the brokers.',
      );
    }
    this.position += size;
    return start;
  }
}
