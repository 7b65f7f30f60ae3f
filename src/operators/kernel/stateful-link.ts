import { checkBufferBytes } from '../../compute/limits.js';
import type { Own } from '../../compute/scope.js';
import { flatten } from '../../data/flatten.js';
import { describeType, plain } from '../../data/types.js';
import { asGpuBatch, GpuBatch } from '../../gpu/batch.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import { zip } from '../../gpu/primitives/copy-columns.js';
import type { Frame } from '../core/frame.js';
import { INT32, INT64 } from '../core/input-row.js';
import type { NamedType } from '../core/program-builder.js';
import { namesOf } from '../ordered/keyed-rows.js';
import { contextOf, type Application } from './application.js';
import { flowNames, ORIGIN, runKernel, type Flow, type PlannedLink } from './links.js';
import { arranged, countBelow, Ranges, spreadLast, unpackBytes } from './rows.js';
import type { Span } from './spans.js';

const WORD = 2 ** 32;
/** A key's state is stored in rows of this size, since a restore sends each row in a Kafka message. */
const PART_WORDS = 2 ** 14;

/** Numbers the keys of a firing, in their order. */
export const KEY: NamedType = { name: 'key', type: INT32 };
/** Of a state row, how many rows the kernel has consumed; of a held row, its place among its key's. */
const POSITION: NamedType = { name: 'order_offset', type: INT64 };
const PART: NamedType = { name: 'order_copy', type: INT64 };
export const STATE: NamedType = { name: 'state', type: plain('bytes') };

/** What a stateful kernel keeps, in order of `KEY`. */
export interface Memory {
  /** The parts, in order, of each key that it has met. */
  readonly states: Frame;
  /** Each key's history, then the rows that wait for a batch to fill. */
  readonly held: Frame;
}

/** The keys from `firstKey` on, of which the `k`th has the input rows from `origins[k]` up to the next. */
export interface Keys {
  readonly firstKey: number;
  readonly origins: Uint32Array;
  readonly isDivisible: boolean;
}

/** Where each key's rows go. */
interface Layout {
  /** For each key with a batch: its history, padded with zeros, then what it consumes. */
  readonly consumed: Ranges;
  readonly spans: Span[];
  readonly kept: Ranges;
  readonly keptCounts: Uint32Array;
  readonly positions: Float64Array;
}

/**
 * Runs a kernel over all keys' new rows at once. A key consumes the greatest multiple of `atLeast` that it has,
 * so what has been consumed by any time does not depend on when the kernel ran.
 */
export class StatefulLink {
  /** The columns that it takes, by the names under which it stores them. */
  readonly stored: readonly NamedType[];

  constructor(
    private readonly application: Application,
    private readonly planned: PlannedLink,
    storedName: (column: number) => string,
  ) {
    const leaves = flatten(planned.input);
    this.stored = planned.takes.map((index) => ({ name: storedName(index), type: leaves[index].type }));
  }

  get hasState(): boolean {
    return this.application.spec.state.words > 0;
  }

  get holdsRows(): boolean {
    const { atLeast, history } = this.application.spec.consumes;
    return atLeast > 1 || history > 0;
  }

  get signature(): string {
    const { name, state, consumes } = this.application.spec;
    const leaves = flatten(this.planned.input);
    const held = this.planned.takes.map(
      (index) => `${leaves[index].path.join('.')}: ${describeType(leaves[index].type)}`,
    );
    return [
      name,
      ...(this.hasState
        ? [`with state {${state.members.map((it) => `${it.name}: ${it.type}`).join(', ')}}`]
        : []),
      ...(this.holdsRows
        ? [`in multiples of ${consumes.atLeast} after ${consumes.history} rows of [${held.join(', ')}]`]
        : []),
    ].join(' ');
  }

  async run(
    own: Own,
    fresh: Frame,
    keys: Keys,
    memory: Memory,
  ): Promise<Flow & { readonly remember: () => Promise<Memory> }> {
    const { application, planned } = this;
    const { atLeast } = application.spec.consumes;
    const numbers = keys.origins.map((_, key) => keys.firstKey + key);
    const [freshStarts, heldStarts, before] = await Promise.all([
      countBelow(fresh, ORIGIN.name, keys.origins),
      countBelow(memory.held, KEY.name, numbers),
      memory.states.pick([KEY.name, POSITION.name]).read(),
    ]);
    const positions = new Float64Array(numbers.length - 1);
    const { parts } = this;
    const states = new Ranges();
    for (let row = 0; row < before.rows; row += parts) {
      const key = before.words[row] - keys.firstKey;
      positions[key] = before.words[before.rows + row] + WORD * before.words[2 * before.rows + row];
      states.addZeros(key * parts - states.rows);
      states.add(row, parts);
    }
    states.addZeros(positions.length * parts - states.rows);
    const { words } = application.spec.state;
    // A snapshot copies the state several times.
    if (positions.length > 1)
      checkBufferBytes(4 * words * positions.length, fresh.backend.maxBufferBytes / 8);
    const state = this.hasState
      ? own(unpackBytes(states.of(memory.states.pick([STATE.name])), words, PART_WORDS))
      : undefined;

    const all = memory.held.rows === 0 ? fresh : await this.asFlow(memory.held).concat(fresh);
    const layout = this.layOut(heldStarts, freshStarts, positions);
    const { spans } = layout;
    const rows = layout.consumed.of(all);
    // A batch's results are due when its last row comes.
    if (atLeast > 1) spreadLast(rows, ORIGIN.name, spans, atLeast);
    const { isDivisible } = keys;
    const flow = await runKernel(own, application, planned.gives, rows, { spans, state, isDivisible });
    return { ...flow, remember: () => this.memoryOf(all, layout, keys.firstKey, flow.state) };
  }

  private get parts(): number {
    return Math.max(Math.ceil(this.application.spec.state.words / PART_WORDS), 1);
  }

  private asFlow(held: Frame): Frame {
    const rows = arranged(held, [...this.stored, ORIGIN]);
    return rows.pick(rows.names, flowNames(this.planned.takes));
  }

  /** The rows are those held, then the fresh ones. */
  private layOut(heldStarts: Uint32Array, freshStarts: Uint32Array, positions: Float64Array): Layout {
    const { atLeast, history } = this.application.spec.consumes;
    const keys = positions.length;
    const layout: Layout = {
      consumed: new Ranges(),
      spans: [],
      kept: new Ranges(),
      keptCounts: new Uint32Array(keys),
      positions: positions.slice(),
    };
    for (let key = 0; key < keys; key++) {
      const held = heldStarts[key + 1] - heldStarts[key];
      const total = held + freshStarts[key + 1] - freshStarts[key];
      const add = (ranges: Ranges, from: number, to: number): void => {
        ranges.add(heldStarts[key] + from, Math.min(to, held) - from);
        const first = Math.max(from, held);
        ranges.add(heldStarts[keys] + freshStarts[key] + first - held, to - first);
      };
      const position = positions[key];
      const past = Math.min(position, history);
      const taken = total - past - ((total - past) % atLeast);
      if (taken > 0) {
        const first = layout.consumed.rows + history;
        layout.consumed.addZeros(history - past);
        add(layout.consumed, 0, past + taken);
        layout.spans.push({ first, end: first + taken, key, position });
      }
      const forgotten = Math.max(past + taken - history, 0);
      add(layout.kept, forgotten, total);
      layout.keptCounts[key] = total - forgotten;
      layout.positions[key] += taken;
    }
    return layout;
  }

  private async memoryOf(
    all: Frame,
    layout: Layout,
    firstKey: number,
    state: DeviceBuffer | undefined,
  ): Promise<Memory> {
    const context = contextOf(all.backend);
    const { kept, keptCounts, positions } = layout;
    const keys = positions.length;
    const heldWords = new Uint32Array(3 * kept.rows);
    for (let key = 0, row = 0; key < keys; key++) {
      for (let place = 0; place < keptCounts[key]; place++, row++) {
        heldWords[row] = firstKey + key;
        heldWords[kept.rows + row] = place;
      }
    }
    const upload = (
      columns: readonly NamedType[],
      rows: number,
      words: Uint32Array,
      heap?: DeviceBuffer,
    ): Frame => {
      const batch = GpuBatch.allocate(
        context,
        columns.map(({ type }) => type),
        rows,
        heap,
      );
      context.write(batch.words, 0, words);
      return all.derive(batch, namesOf(columns));
    };
    const places = upload([KEY, POSITION], kept.rows, heldWords);
    const held = await zip(context, asGpuBatch(kept.of(all).batch), asGpuBatch(places.batch));
    return {
      held: all.derive(held, [...namesOf(this.stored), ORIGIN.name, ...places.names]),
      states: upload(
        [KEY, POSITION, PART, STATE],
        keys * this.parts,
        this.statePlanes(firstKey, positions),
        state,
      ),
    };
  }

  /** Of `KEY`, `POSITION`, `PART` and `STATE`, whose heap is the keys' state. */
  private statePlanes(firstKey: number, positions: Float64Array): Uint32Array {
    const { parts } = this;
    const { words } = this.application.spec.state;
    const rows = positions.length * parts;
    const planes = new Uint32Array(7 * rows);
    for (let row = 0; row < rows; row++) {
      const key = Math.floor(row / parts);
      const part = row % parts;
      planes[row] = firstKey + key;
      planes[rows + row] = positions[key];
      planes[2 * rows + row] = positions[key] / WORD;
      planes[3 * rows + row] = part;
      planes[5 * rows + row] = 4 * (key * words + part * PART_WORDS);
      planes[6 * rows + row] = 4 * Math.min(words - part * PART_WORDS, PART_WORDS);
    }
    return planes;
  }
}
