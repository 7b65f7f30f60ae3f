import type { Batch } from '../compute/backend.js';
import { scoped, type Own } from '../compute/scope.js';
import { isInHeap } from '../data/layout.js';
import type { PackedValues } from '../data/records.js';
import type { GpuBackend } from '../gpu/backend.js';
import { GpuBatch } from '../gpu/batch.js';
import type { DeviceBuffer } from '../gpu/buffer-pool.js';
import type { Kernel } from '../gpu/kernel.js';
import { compact } from '../gpu/primitives/move-rows.js';
import { loadInput } from './decoder-input.js';
import type { Decoded, Decoder } from './decoder.js';
import type { GpuProgram } from './gpu-program.js';
import { countRecords, decodeOnHost, type RecordReader } from './host-decoder.js';
import type { Projection } from './projection.js';

type Run = (kernel: Kernel, heap: DeviceBuffer, ...more: DeviceBuffer[]) => void;

/** Runs decode.wgsl, and has the host decode the records that it leaves. */
export class GpuDecoder implements Decoder {
  constructor(
    private readonly backend: GpuBackend,
    private readonly projection: Projection,
    private readonly reader: RecordReader,
    private readonly program: GpuProgram,
  ) {}

  decode(chunks: readonly PackedValues[]): Promise<Decoded> {
    const { context } = this.backend;
    const { program } = this;
    const { types, planes } = this.projection;
    const records = countRecords(chunks);
    return scoped(async (own) => {
      const { input, params } = loadInput(context, program.tables(), program.scratchWords, chunks);
      own(input);
      const words = own(context.allocate(4 * planes * records));
      const isDecoded = own(context.allocate(4 * records));
      const leftRecords = own(context.allocate(4 * records));
      const leftCount = own(context.allocateZeroed(4));
      const run: Run = (kernel, heap, ...more) => {
        const buffers = [heap, words, isDecoded, leftCount, leftRecords, ...more];
        context.dispatch(kernel, buffers, [records, planes, ...params, program.formatTablesAt], records);
      };
      run(program.kernel, input);
      const heap = types.some(isInHeap) ? await this.addCollections(input, run, own) : context.emptyBuffer;
      const all = own(new GpuBatch(context, types, records, { words, stride: records, firstRow: 0, heap }));
      const [count] = await context.read([{ buffer: leftCount, firstWord: 0, words: 1 }]);
      if (count === 0) return { batch: all.slice(0, records), rejections: [], hostDecoded: 0 };

      const left = await context.read([{ buffer: leftRecords, firstWord: 0, words: count }]);
      return this.addLeft(own(compact(context, all, isDecoded, records - count)), chunks, left.sort(), own);
    });
  }

  /** Returns the heap. Arrays and maps cost a round trip, to learn how much room their blobs need. */
  private async addCollections(input: DeviceBuffer, run: Run, own: Own): Promise<DeviceBuffer> {
    const kernels = this.program.collectionKernels;
    if (!kernels) return input;
    const { context } = this.backend;
    const inputWords = Math.ceil(input.bytes / 4);
    const newCounter = (): DeviceBuffer => own(context.upload(Uint32Array.of(inputWords)));
    const measured = newCounter();
    run(kernels.measure, input, measured);
    const [heapWords] = await context.read([{ buffer: measured, firstWord: 0, words: 1 }]);
    const heap = own(context.allocate(4 * heapWords));
    context.copy({ buffer: input, firstWord: 0, words: inputWords }, heap, 0);
    run(kernels.fill, heap, newCounter());
    return heap;
  }

  private async addLeft(
    decoded: Batch,
    chunks: readonly PackedValues[],
    left: Uint32Array,
    own: Own,
  ): Promise<Decoded> {
    const { backend, projection } = this;
    const { table, rejections } = decodeOnHost(this.reader, projection, chunks, left);
    const hostDecoded = table.rows + rejections.filter(({ reason }) => reason !== undefined).length;
    if (table.rows === 0) return { batch: backend.slice(decoded, 0, decoded.rows), rejections, hostDecoded };
    const both = own(await backend.concat([decoded, own(backend.upload(table))]));
    return { batch: backend.sort(both, [{ column: projection.types.length - 1 }]), rejections, hostDecoded };
  }
}
