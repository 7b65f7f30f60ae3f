const MIN_BYTES = 4096;
const MAX_IDLE_BYTES = 256 << 20;

/** Reuses large buffers, since fresh memory costs a page fault for every 4 KiB. Sizes are powers of two. */
export class BufferPool {
  /** The longest idle first, which makes way when the sizes in demand change. */
  private readonly idle: ArrayBufferLike[] = [];
  private readonly lent = new WeakSet<ArrayBufferLike>();
  private idleBytes = 0;

  /** Uninitialised, and aligned for any typed array. */
  take(size: number): Buffer {
    const capacity = Math.max(MIN_BYTES, 2 ** Math.ceil(Math.log2(size)));
    const index = this.idle.findLastIndex(({ byteLength }) => byteLength === capacity);
    const memory = index < 0 ? Buffer.allocUnsafeSlow(capacity).buffer : this.remove(index);
    this.lent.add(memory);
    return Buffer.from(memory, 0, size);
  }

  /** Takes back the whole buffer behind any view of it. */
  give({ buffer: memory }: ArrayBufferView): void {
    if (!this.lent.delete(memory) || memory.byteLength > MAX_IDLE_BYTES) return;
    this.idle.push(memory);
    this.idleBytes += memory.byteLength;
    while (this.idleBytes > MAX_IDLE_BYTES) this.remove(0);
  }

  private remove(index: number): ArrayBufferLike {
    const [memory] = this.idle.splice(index, 1);
    this.idleBytes -= memory.byteLength;
    return memory;
  }
}
