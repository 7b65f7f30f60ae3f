/**
 * The GPU backend. The *device* is the GPU, and the *host* is the CPU. A *kernel* is a compute shader, and a *dispatch*
 * is one run of it. Work is *recorded* first, and *submitted* to the device only when a result is needed. Waiting for
 * that result is a *round trip*, which costs far more than a dispatch, so functions say how many they take.
 */
import { checkBufferBytes, MAX_BUFFER_BYTES } from '../compute/limits.js';
import { paddedToWords } from '../compute/words.js';
import { describeAdapter } from './adapter.js';
import { BufferPool, type DeviceBuffer } from './buffer-pool.js';
import { DeviceWatch } from './device-watch.js';
import { BufferUsage } from './flags.js';
import { compileErrorsOf, type CompileError, type Kernel } from './kernel.js';
import { MappedLoans } from './mapped-loans.js';
import { Readback, type WordRange } from './readback.js';
import { Recorder } from './recorder.js';
import { Scrubber } from './scrubber.js';
import { MAX_SLOT_BYTES, UploadRing } from './upload-ring.js';

/** A batch of the largest size, inflated and then encoded, goes through about this much. */
const MAX_IDLE_BYTES = 2 ** 30;
/** Larger writes go through the ring: the queue would make and drop host-visible memory for them. */
const MIN_STAGED_BYTES = 64 * 2 ** 10;

/**
 * One device. Work takes effect in the order of the calls, but is only recorded until something is read.
 * Invalid work fails every read from then on. Whoever receives a buffer must release it.
 */
export class GpuContext {
  readonly maxBufferBytes: number;
  readonly isHardware: boolean;
  /** Stands in for a `read` binding with no contents. Borrowed: retain it to own it. */
  readonly emptyBuffer: DeviceBuffer;
  /**
   * For serial work, such as parsing a block, only one thread in this many works. A GPU runs that many in lockstep, so
   * they would wait for each other's branches, and it has threads to spare. A software adapter has none to spare.
   */
  readonly threadsPerWorker: number;
  readonly loans: MappedLoans;
  /** Kept by `GpuBatch`. */
  liveBatches = 0;
  /** How much has come to the host. */
  bytesRead = 0;
  private readonly constants = new WeakMap<ArrayBufferView, DeviceBuffer>();
  private constantBytes = 0;
  private readonly watch: DeviceWatch;
  private readonly pool: BufferPool;
  private readonly recorder: Recorder;
  private readonly readback: Readback;
  private readonly ring: UploadRing;
  private scrubber: Scrubber | undefined;

  constructor(readonly device: GPUDevice) {
    const { maxBufferSize, maxStorageBufferBindingSize } = device.limits;
    const largest = Math.min(maxBufferSize, maxStorageBufferBindingSize, MAX_BUFFER_BYTES);
    this.maxBufferBytes = 2 ** (31 - Math.clz32(largest));
    this.isHardware = describeAdapter(device.adapterInfo).isHardware;
    this.threadsPerWorker = this.isHardware ? 32 : 1;
    this.watch = new DeviceWatch(device);
    this.recorder = new Recorder(device, {
      before: () => this.ring.beforeSubmit(),
      after: () => this.ring.afterSubmit(),
    });
    const usage = BufferUsage.STORAGE | BufferUsage.COPY_SRC | BufferUsage.COPY_DST;
    this.pool = new BufferPool(device, usage, MAX_IDLE_BYTES, this.recorder.destroy);
    this.readback = new Readback(device, this.recorder, this.watch);
    this.ring = new UploadRing(this.recorder, this.watch);
    this.loans = new MappedLoans(this, this.recorder, this.watch);
    this.emptyBuffer = this.pool.take(0);
  }

  /** The capacity of the buffers that have not been released. */
  get bytesInUse(): number {
    return this.pool.bytesInUse - this.emptyBuffer.allocation.capacityBytes - this.constantBytes;
  }

  /** With the idle buffers that the pool keeps. */
  get bytesHeld(): number {
    return this.pool.bytesInUse + this.pool.idleBytes;
  }

  /** How often the host has waited for the device. */
  get roundTrips(): number {
    return this.readback.roundTrips;
  }

  /** From now on, memory is zeroed as it is released. */
  clearOnRelease(): void {
    this.scrubber ??= new Scrubber(this.recorder);
    this.pool.scrub = this.scrubber.soon;
    this.readback.staging.scrub = this.scrubber.now;
    this.ring.scrubs = true;
    this.loans.isLending = false;
  }

  /** Why a kernel that a user wrote cannot run here, if so. The device stays usable. */
  async compile(kernel: Kernel): Promise<CompileError[]> {
    const errors = await compileErrorsOf(this.device, kernel);
    this.watch.throwIfFailed();
    return errors;
  }

  /** A storage buffer with undefined contents. More than `maxBufferBytes` is LIMIT_EXCEEDED. */
  allocate(bytes: number): DeviceBuffer {
    checkBufferBytes(bytes, this.maxBufferBytes);
    return this.pool.take(bytes);
  }

  /** Interrupts the compute pass, so it is cheapest before a run of dispatches. */
  allocateZeroed(bytes: number): DeviceBuffer {
    const buffer = this.allocate(bytes);
    this.recorder.commands().clearBuffer(this.recorder.use(buffer), 0, paddedToWords(bytes));
    return buffer;
  }

  /** A copy of `data`. */
  upload(data: ArrayBufferView): DeviceBuffer {
    checkBufferBytes(data.byteLength, this.maxBufferBytes);
    // A small write to a buffer that unsubmitted work uses would go through the ring.
    const unusedSince = data.byteLength < MIN_STAGED_BYTES ? this.recorder.submissions : Infinity;
    const buffer = this.pool.take(data.byteLength, unusedSince);
    this.write(buffer, 0, data);
    return buffer;
  }

  /** A copy of the pieces, end to end. */
  uploadAll(pieces: readonly Uint8Array[]): DeviceBuffer {
    const bytes = pieces.reduce((sum, { length }) => sum + length, 0);
    if (bytes < MIN_STAGED_BYTES || bytes > MAX_SLOT_BYTES) return this.upload(Buffer.concat(pieces));
    const buffer = this.allocate(bytes);
    this.ring.stage(buffer, 0, pieces);
    return buffer;
  }

  /** A copy of `data`, made once and kept for as long as the device. Borrowed. */
  constant(data: ArrayBufferView): DeviceBuffer {
    const known = this.constants.get(data);
    if (known) return known;
    const buffer = this.upload(data);
    this.constants.set(data, buffer);
    this.constantBytes += buffer.allocation.capacityBytes;
    return buffer;
  }

  /** `byteOffset` is a multiple of 4. Zeros fill the last word. */
  write(buffer: DeviceBuffer, byteOffset: number, data: ArrayBufferView): void {
    const bytes = new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
    if (bytes.length === 0) return;
    if (bytes.length >= MIN_STAGED_BYTES || this.recorder.isPending(buffer.allocation))
      return this.ring.write(buffer, byteOffset, bytes);
    const whole = bytes.length - (bytes.length % 4);
    if (whole > 0) this.recorder.write(buffer, byteOffset, bytes.subarray(0, whole));
    if (whole === bytes.length) return;
    const lastWord = new Uint8Array(4);
    lastWord.set(bytes.subarray(whole));
    this.recorder.write(buffer, byteOffset + whole, lastWord);
  }

  /** Copies words between two different buffers. */
  copy({ buffer, firstWord, words }: WordRange, target: DeviceBuffer, targetWord: number): void {
    const { recorder } = this;
    recorder
      .commands()
      .copyBufferToBuffer(
        recorder.use(buffer),
        4 * firstWord,
        recorder.use(target),
        4 * targetWord,
        4 * words,
      );
  }

  /** Runs at least `threads` threads, if any. `params` are the 32-bit words of the kernel's uniform. */
  dispatch(
    kernel: Kernel,
    buffers: readonly DeviceBuffer[],
    params: ArrayLike<number>,
    threads: number,
  ): void {
    this.recorder.dispatch(kernel, buffers, params, threads);
  }

  /**
   * The words of all the ranges, end to end. Reads that are asked for together share a round trip. The buffers may be
   * released at once, but not written to.
   */
  read(ranges: readonly WordRange[]): Promise<Uint32Array> {
    const words = this.readLater(ranges);
    this.readback.flushSoon();
    return words;
  }

  /** Like `read`, but shares the next one's round trip if that comes on this turn of the event loop. */
  readLater(ranges: readonly WordRange[]): Promise<Uint32Array> {
    for (const { words } of ranges) this.bytesRead += 4 * words;
    return this.readback.request(ranges);
  }

  /** Like `read`, but with no copy: the bytes are valid only during the call. */
  readMapped<T>(ranges: readonly WordRange[], use: (mapped: Uint8Array) => T): Promise<T> {
    for (const { words } of ranges) this.bytesRead += 4 * words;
    return this.readback.lend(ranges, use);
  }

  async verify(): Promise<void> {
    await this.read([]);
  }

  async close(): Promise<void> {
    this.readback.flush();
    this.scrubber?.flush();
    await this.ring.settle();
    await this.watch.settle();
    this.watch.lose('the backend was closed');
    this.loans.revoke();
    for (const pool of [this.pool, this.readback.staging, this.ring]) pool.clear();
    this.device.destroy();
    await this.device.lost;
  }
}
