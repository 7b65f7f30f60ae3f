import type { Writable } from 'node:stream';
import { Command } from 'ioredis';

/** An HSET whose value goes to the socket from where it lies. ioredis would copy it into fresh memory first. */
export class SetField extends Command {
  private readonly head: string;

  constructor(
    key: string,
    field: string,
    private readonly value: Uint8Array,
  ) {
    super('hset', [key, field]);
    const words = ['hset', key, field].map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`);
    this.head = `*4\r\n${words.join('')}$${value.length}\r\n`;
  }

  /** ioredis writes the result at once, so nothing comes between the parts. Not for pipelines. */
  override toWritable(socket: Writable): string {
    socket.cork();
    socket.write(this.head);
    socket.write(this.value);
    process.nextTick(() => socket.uncork());
    return '\r\n';
  }
}
