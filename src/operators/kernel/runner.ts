import { checkBufferBytes } from '../../compute/limits.js';
import { scoped, type Own } from '../../compute/scope.js';
import { GStreamError, hasCode } from '../../data/errors.js';
import { layoutOf, valueWords } from '../../data/layout.js';
import type { ColumnType } from '../../data/types.js';
import { GpuBatch } from '../../gpu/batch.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import type { GpuContext } from '../../gpu/context.js';
import { KernelLostError } from '../../gpu/device-watch.js';
import { WORKGROUP_SIZE, type Kernel } from '../../gpu/kernel.js';
import { INT32 } from '../core/input-row.js';
import type { DeviceResult } from '../core/steps.js';
import { compile } from './compile.js';
import { inOrder } from './results.js';
import { entryPointOf, LONE_THREADS, memoriesOf, outputTypesOf, shaderOf, STRING_CHECK } from './shader.js';
import { Spans, type Span } from './spans.js';
import { isSequence, reasonsOf, type KernelSpec } from './spec.js';

/** The words of the tally before the rows' verdicts, and the column that is absent, as in harness.wgsl. */
const TALLY_HEAD = 4;
const NONE = 0xffffffff;
const SPARE_ROOM = 1.125;
const MAX_WORKGROUPS = 2 ** 30;

export interface KernelInput {
  readonly batch: GpuBatch;
  /** The column of `batch` for each of the kernel's inputs. */
  readonly columns: readonly number[];
  readonly spans: readonly Span[];
  /** Whether LIMIT_EXCEEDED makes the caller try fewer rows. */
  readonly isDivisible: boolean;
  /** How many consecutive rows of a span are ranked together. Default: `atLeast`. */
  readonly groupRows?: number;
  /** The state of every key before the run. It is not changed. */
  readonly state?: DeviceBuffer;
}

export interface KernelOutput extends DeviceResult {
  readonly batch: GpuBatch;
  /** The state of every key after the run. */
  readonly state: DeviceBuffer | undefined;
}

interface Room {
  readonly slots: number;
  readonly heapWords: number;
}

const runners = new WeakMap<KernelSpec, KernelRunner>();

/** Runs one kernel over the spans of a batch: a dispatch for each pass, and one round trip. */
export class KernelRunner {
  readonly wgsl: string;
  private readonly entries: ReadonlyMap<string, Kernel>;
  private readonly slotTypes: readonly ColumnType[];
  private readonly compilations = new WeakMap<GpuContext, Promise<void>>();
  /** The room that each consumed row is expected to need, going by earlier runs. */
  private expected: Room = { slots: 1, heapWords: 0 };

  private constructor(readonly spec: KernelSpec) {
    this.wgsl = shaderOf(spec);
    const hasStrings = spec.outputs.some(({ type }) => type.kind === 'string');
    const names = [...new Set(spec.passes)].map(entryPointOf).concat(hasStrings ? [STRING_CHECK] : []);
    this.entries = new Map(
      names.map((entryPoint) => [
        entryPoint,
        { label: `kernel ${spec.name}`, source: this.wgsl, entryPoint },
      ]),
    );
    const isRanked = spec.usesRanks && spec.emits === 'any';
    this.slotTypes = [...outputTypesOf(spec), ...Array<ColumnType>(isRanked ? 4 : 2).fill(INT32)];
  }

  static of(spec: KernelSpec): KernelRunner {
    if (!runners.has(spec)) runners.set(spec, new KernelRunner(spec));
    return runners.get(spec) as KernelRunner;
  }

  compile(context: GpuContext): Promise<void> {
    const compiled =
      this.compilations.get(context) ?? compile(context, this.spec, [...this.entries.values()]);
    this.compilations.set(context, compiled);
    return compiled;
  }

  /** The scope owns the output. LIMIT_EXCEEDED leaves everything as it was, so fewer rows can be tried. */
  async run(context: GpuContext, own: Own, input: KernelInput): Promise<KernelOutput> {
    const { name, state, consumes, emits, outputs } = this.spec;
    await this.compile(context);
    // With state, a key's batches take turns within its one span.
    const spans = new Spans(input.spans, state.words > 0 ? Infinity : consumes.atMost);
    if (spans.count === 0)
      return {
        batch: own(GpuBatch.allocate(context, this.slotTypes.slice(0, outputs.length + 2), 0)),
        failures: [],
        state: input.state,
      };
    // Later steps need room to join the results with other columns.
    const maxBytes = input.isDivisible ? context.maxBufferBytes / 8 : context.maxBufferBytes;
    const { planes } = layoutOf(this.slotTypes);
    const bounded = (count: number, words: number): number =>
      Math.min(Math.ceil(count * spans.rows * SPARE_ROOM), Math.floor(maxBytes / 4 / words));
    let room: Room = {
      slots: emits === 'one' ? input.batch.rows : bounded(this.expected.slots, planes),
      heapWords: bounded(this.expected.heapWords, 1),
    };
    try {
      for (;;) {
        const given = room;
        checkBufferBytes(4 * Math.max(room.heapWords, emits === 'one' ? 0 : planes * room.slots), maxBytes);
        const outcome = await scoped((ownAttempt) => this.attempt(context, ownAttempt, input, spans, given));
        if ('heapWords' in outcome) room = outcome;
        else return { ...outcome, batch: own(outcome.batch), state: outcome.state && own(outcome.state) };
      }
    } catch (error) {
      throw hasCode(error, 'DEVICE_LOST') ? new KernelLostError(name, error) : error;
    }
  }

  /** Gives the room that is needed, if that was too little. */
  private async attempt(
    context: GpuContext,
    own: Own,
    input: KernelInput,
    spans: Spans,
    room: Room,
  ): Promise<KernelOutput | Room> {
    const { spec, slotTypes } = this;
    const { batch } = input;
    const zeros = (words: number): DeviceBuffer => own(context.allocateZeroed(4 * words));
    const spanBuffer = own(context.upload(spans.words));
    const params = spec.params.words > 0 ? context.constant(spec.params.values) : undefined;
    const words = zeros(layoutOf(slotTypes).planes * room.slots);
    const heap = zeros(room.heapWords);
    const tally = zeros(TALLY_HEAD + batch.rows * (spec.emits === 'one' ? 1 : 2));
    const state = input.state && own(context.allocate(input.state.bytes));
    if (input.state && state)
      context.copy({ buffer: input.state, firstWord: 0, words: state.bytes / 4 }, state, 0);
    const memories = memoriesOf(spec).map((memory) => {
      if (memory === 'scratch') return zeros(spans.count * spec.scratch.words);
      if (memory === 'rowScratch') return zeros(batch.rows * spec.rowScratch.words);
      return (memory === 'state' ? state : params) as DeviceBuffer;
    });
    this.dispatch(
      context,
      [batch.words, batch.heap, spanBuffer, words, heap, tally, ...memories],
      input,
      spans,
      room,
    );

    const [emitted, heapWords, hasRejects, isTooLarge] = await context.read([
      { buffer: tally, firstWord: 0, words: TALLY_HEAD },
    ]);
    if (isTooLarge) checkBufferBytes(context.maxBufferBytes + 1, context.maxBufferBytes);
    this.expect({ slots: emitted / spans.rows, heapWords: heapWords / spans.rows });
    if (emitted > room.slots || heapWords > room.heapWords)
      return { slots: Math.max(emitted, room.slots), heapWords: Math.max(heapWords, room.heapWords) };

    const { failures, lost } = hasRejects ? await this.rejections(context, tally, batch.rows) : NO_REJECTIONS;
    const usedHeap = spec.outputs.some(({ type }) => isSequence(type)) ? heap : context.emptyBuffer;
    const storage = { words, stride: room.slots, firstRow: 0, heap: usedHeap };
    const results = inOrder(context, own, spec, {
      batch: own(new GpuBatch(context, slotTypes, room.slots, storage)),
      used: emitted,
      kept: (spec.emits === 'one' ? spans.rows : emitted) - lost,
      inputRows: batch.rows,
      tally,
      spans: { buffer: spanBuffer, count: spans.count },
    });
    return { batch: results.slice(0, results.rows), failures, state: state?.retain() };
  }

  private dispatch(
    context: GpuContext,
    buffers: readonly DeviceBuffer[],
    { batch, columns, groupRows = this.spec.consumes.atLeast }: KernelInput,
    spans: Spans,
    room: Room,
  ): void {
    const starts = columns.flatMap((column) => {
      const [type, start] = [batch.types[column], batch.columnStart(column)];
      return [start, type.nullable ? start + valueWords(type) * batch.stride : NONE, 0, 0];
    });
    const run = (entry: string, units: number, workgroups: number): void => {
      if (workgroups > MAX_WORKGROUPS)
        throw new GStreamError('LIMIT_EXCEEDED', `A dispatch would have ${workgroups} workgroups.`);
      const frame = [spans.count, units, batch.rows, batch.stride, room.slots, room.heapWords, groupRows, 0];
      context.dispatch(
        this.entries.get(entry) as Kernel,
        buffers,
        [...frame, ...starts],
        workgroups * WORKGROUP_SIZE,
      );
    };
    for (const pass of this.spec.passes) {
      const units = pass.each === 'row' ? spans.rows : spans.count;
      run(
        entryPointOf(pass),
        units,
        pass.threads ? units * (pass.workgroups ?? 1) : Math.ceil(units / LONE_THREADS),
      );
    }
    if (this.entries.has(STRING_CHECK)) run(STRING_CHECK, room.slots, Math.ceil(room.slots / LONE_THREADS));
  }

  /** The estimate falls slowly, since too little room costs a second run. */
  private expect(seen: Room): void {
    this.expected = {
      slots: Math.max(seen.slots, this.expected.slots / SPARE_ROOM),
      heapWords: Math.max(seen.heapWords, this.expected.heapWords / SPARE_ROOM),
    };
  }

  /** `lost` is how many results the rejected rows had. */
  private async rejections(context: GpuContext, tally: DeviceBuffer, rows: number): Promise<Rejections> {
    const reasons = reasonsOf(this.spec);
    const words = await context.read([
      { buffer: tally, firstWord: TALLY_HEAD, words: tally.bytes / 4 - TALLY_HEAD },
    ]);
    const failures = [];
    let lost = 0;
    for (let row = 0; row < rows; row++) {
      if (words[row] === 0) continue;
      failures.push({ row, reason: reasons[words[row] - 1] });
      lost += this.spec.emits === 'one' ? 1 : words[rows + row];
    }
    return { failures, lost };
  }
}

interface Rejections {
  readonly failures: DeviceResult['failures'];
  readonly lost: number;
}

const NO_REJECTIONS: Rejections = { failures: [], lost: 0 };
