import { GStreamError } from '../data/errors.js';
import { BindGroupCache } from './bind-groups.js';
import type { Allocation, DeviceBuffer } from './buffer-pool.js';
import { BufferUsage, COMPUTE_STAGE } from './flags.js';
import { PipelineCache, WORKGROUP_SIZE, WORKGROUPS_PER_ROW, type Kernel } from './kernel.js';

/** The most that one dispatch can pass. */
const MAX_PARAM_WORDS = 4096;
const PARAM_WORDS_PER_SUBMISSION = 65_536;
/** 256 bytes, the alignment of a dynamic offset. */
const PARAM_ALIGNMENT_WORDS = 64;

export interface SubmitHooks {
  before(): void;
  after(): void;
}

/** Gathers work in one command encoder until `submit`. The parameters of all its dispatches travel in one write. */
export class Recorder {
  /** How many submissions there have been, which is also the number of the one being recorded. */
  submissions = 0;
  private encoder: GPUCommandEncoder | undefined;
  private pass: GPUComputePassEncoder | undefined;
  private readonly pipelines: PipelineCache;
  private readonly bindGroups: BindGroupCache;
  /** To be destroyed once the work being recorded has been submitted. */
  private readonly discarded: GPUBuffer[] = [];
  private readonly params = new Uint32Array(PARAM_WORDS_PER_SUBMISSION);
  private paramWordsUsed = 0;
  private readonly paramsBuffer: GPUBuffer;
  private readonly paramsGroup: GPUBindGroup;

  constructor(
    private readonly device: GPUDevice,
    private readonly hooks: SubmitHooks,
  ) {
    const layout = device.createBindGroupLayout({
      entries: [{ binding: 0, visibility: COMPUTE_STAGE, buffer: { hasDynamicOffset: true } }],
    });
    this.paramsBuffer = device.createBuffer({
      size: 4 * (PARAM_WORDS_PER_SUBMISSION + MAX_PARAM_WORDS),
      usage: BufferUsage.UNIFORM | BufferUsage.COPY_DST,
    });
    this.paramsGroup = device.createBindGroup({
      layout,
      entries: [{ binding: 0, resource: { buffer: this.paramsBuffer, size: 4 * MAX_PARAM_WORDS } }],
    });
    this.pipelines = new PipelineCache(device, layout);
    this.bindGroups = new BindGroupCache(device);
  }

  dispatch(
    kernel: Kernel,
    buffers: readonly DeviceBuffer[],
    params: ArrayLike<number>,
    threads: number,
  ): void {
    if (threads === 0) return;
    if (params.length > MAX_PARAM_WORDS) {
      throw new GStreamError(
        'LIMIT_EXCEEDED',
        `The kernel "${kernel.label}" needs ${params.length} words of parameters, and ${MAX_PARAM_WORDS} fit. Use fewer columns.`,
      );
    }
    const paramWords = Math.ceil(Math.max(params.length, 1) / PARAM_ALIGNMENT_WORDS) * PARAM_ALIGNMENT_WORDS;
    if (this.paramWordsUsed + paramWords > PARAM_WORDS_PER_SUBMISSION) this.submit();
    const pipeline = this.pipelines.get(kernel);
    for (const buffer of buffers) this.use(buffer);
    const bindGroup = this.bindGroups.get(pipeline.bindings, buffers);
    const pass = (this.pass ??= this.commands().beginComputePass());
    pass.setPipeline(pipeline.handle);
    pass.setBindGroup(0, bindGroup);
    pass.setBindGroup(1, this.paramsGroup, [4 * this.paramWordsUsed]);
    this.params.set(params, this.paramWordsUsed);
    this.paramWordsUsed += paramWords;
    const workgroups = Math.ceil(threads / WORKGROUP_SIZE);
    pass.dispatchWorkgroups(
      Math.min(workgroups, WORKGROUPS_PER_ROW),
      Math.ceil(workgroups / WORKGROUPS_PER_ROW),
    );
  }

  /** The encoder, outside any pass, for copies and clears. Name their buffers through `use`. */
  commands(): GPUCommandEncoder {
    this.pass?.end();
    this.pass = undefined;
    return (this.encoder ??= this.device.createCommandEncoder());
  }

  use({ allocation }: DeviceBuffer): GPUBuffer {
    allocation.lastSubmission = this.submissions;
    return allocation.handle;
  }

  /** Whether work that has not been submitted uses it. */
  isPending({ lastSubmission }: Allocation): boolean {
    return lastSubmission === this.submissions;
  }

  readonly destroy = (allocation: Allocation): void => {
    if (this.isPending(allocation)) this.discarded.push(allocation.handle);
    else allocation.handle.destroy();
  };

  /** Whole words only. It would overtake unsubmitted work, so the buffer must not be pending. */
  write({ allocation }: DeviceBuffer, byteOffset: number, data: ArrayBufferView): void {
    this.device.queue.writeBuffer(
      allocation.handle,
      byteOffset,
      data.buffer,
      data.byteOffset,
      data.byteLength,
    );
  }

  submit(): void {
    const { queue } = this.device;
    if (this.paramWordsUsed > 0) queue.writeBuffer(this.paramsBuffer, 0, this.params, 0, this.paramWordsUsed);
    this.hooks.before();
    queue.submit([this.commands().finish()]);
    this.encoder = undefined;
    this.paramWordsUsed = 0;
    this.submissions++;
    for (const buffer of this.discarded.splice(0)) buffer.destroy();
    this.hooks.after();
  }
}
