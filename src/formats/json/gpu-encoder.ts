import { valueWords } from '../../data/layout.js';
import {
  MAX_TIMESTAMP_MS,
  MIN_TIMESTAMP_MS,
  type DataType,
  type RowType,
  type ScalarType,
} from '../../data/types.js';
import type { GpuBatch } from '../../gpu/batch.js';
import type { DeviceBuffer } from '../../gpu/buffer-pool.js';
import type { GpuContext } from '../../gpu/context.js';
import { loadWgsl, type Kernel } from '../../gpu/kernel.js';
import { ByteWriter } from '../../scalars/text/byte-writer.js';
import type { TimeForm } from '../../scalars/text/print-time.js';
import { declarationsIn, declarationsUsedBy, SCALAR_LIBRARY } from '../../scalars/wgsl-library.js';
import { wordOfExact } from '../../scalars/words.js';
import { FOR_HOST, type GpuEncoder } from '../format.js';
import { timeFormOf, type Timestamps } from './timestamps.js';

const Kind = { NOTHING: 0, BOOLEAN: 1, INT32: 2, INT64: 3, INT128: 4, STRING: 5, TIME: 6 } as const;
const TimeFlag = { HAS_CLOCK: 1, HAS_T: 2, KEEPS_ZEROS: 4, HAS_ZONE: 8 } as const;
const NEVER_NULL = 2 ** 32 - 1;
/** A row has one thread, so the host is quicker at a longer one. */
const MAX_ROW_BYTES = 256 << 10;

const KINDS: Partial<Record<DataType['kind'], number>> = {
  boolean: Kind.BOOLEAN,
  int32: Kind.INT32,
  int64: Kind.INT64,
  timestamp: Kind.INT64,
  decimal: Kind.INT128,
  string: Kind.STRING,
};

let kernel: Kernel | undefined;

function buildKernel(): Kernel {
  const numbers = { ...Kind, ...TimeFlag, NEVER_NULL, MAX_ROW_BYTES, FOR_HOST: FOR_HOST >>> 0 };
  const times = { MIN_TIME: MIN_TIMESTAMP_MS, MAX_TIME: MAX_TIMESTAMP_MS };
  const own = [
    loadWgsl(import.meta.url, 'encode.wgsl'),
    ...Object.entries(numbers).map(([name, value]) => `const ${name} = ${value}u;`),
    ...Object.entries(times).map(
      ([name, ms]) => `const ${name} = I64(${wordOfExact(ms, 0) >>> 0}u, ${wordOfExact(ms, 1) >>> 0}u);`,
    ),
  ].join('\n');
  // The library's printers put their bytes through this kernel's functions, not those that build strings.
  const declared = declarationsIn(own);
  const library = new Map([...SCALAR_LIBRARY].filter(([name]) => !declared.has(name)));
  return { label: 'JSON encoder', source: `${own}\n${declarationsUsedBy(own, library)}` };
}

function isPrintable(type: DataType): boolean {
  return type.kind === 'row' ? type.fields.every((field) => isPrintable(field.type)) : type.kind in KINDS;
}

/** Undefined for a row with floats, bytes, arrays or maps. */
export function jsonGpuEncoder(
  rowType: RowType,
  timestamps: Timestamps,
  header?: Uint8Array,
): GpuEncoder | undefined {
  if (!isPrintable(rowType)) return undefined;
  let program: Program | undefined;

  function run(context: GpuContext, batch: GpuBatch, output: DeviceBuffer, starts?: DeviceBuffer): void {
    const { steps, texts, stepCount } = (program ??= programOf(batch, rowType, timestamps, header));
    const tables = [context.constant(steps), context.constant(texts)];
    context.dispatch(
      (kernel ??= buildKernel()),
      [batch.words, batch.heap, ...tables, starts ?? context.emptyBuffer, output],
      [batch.rows, batch.stride, batch.firstRow, stepCount, Number(starts !== undefined)],
      batch.rows,
    );
  }

  return { measure: run, write: run };
}

/** As in encode.wgsl. */
interface Step {
  readonly textStart: number;
  readonly textEnd: number;
  readonly kind: number;
  readonly plane: number;
  readonly detail: number;
  readonly presencePlane: number;
  stepAfter: number;
}

interface Program {
  readonly steps: Uint32Array;
  readonly stepCount: number;
  readonly texts: Uint8Array;
}

function programOf(
  { types, layout }: GpuBatch,
  rowType: RowType,
  timestamps: Timestamps,
  header: Uint8Array | undefined,
): Program {
  const steps: Step[] = [];
  const texts = new ByteWriter();
  let columns = 0;

  /** It takes the text that no step has taken yet. */
  function addStep(value: Partial<Step> = {}): Step {
    const text = { textStart: steps.at(-1)?.textEnd ?? 0, textEnd: texts.length };
    const nothing = { kind: Kind.NOTHING, plane: 0, detail: 0, presencePlane: NEVER_NULL };
    const step = { ...text, ...nothing, stepAfter: steps.length + 1, ...value };
    steps.push(step);
    return step;
  }

  function addScalar(type: ScalarType): void {
    const stored = types[columns];
    const plane = layout.firstPlanes[columns++];
    const form = type.kind === 'timestamp' ? timeFormOf(timestamps, type) : undefined;
    addStep({
      kind: form ? Kind.TIME : KINDS[stored.kind as ScalarType['kind']],
      plane,
      detail: form ? flagsOf(form) : type.kind === 'decimal' ? type.scale : 0,
      presencePlane: type.nullable && stored.nullable ? plane + valueWords(stored) : NEVER_NULL,
    });
  }

  function addObject({ fields, nullable }: RowType): void {
    const opening = nullable ? addStep({ presencePlane: layout.firstPlanes[columns++] }) : undefined;
    fields.forEach(({ name, type }, index) => {
      texts.append(Buffer.from(`${index === 0 ? '{' : ','}${JSON.stringify(name)}:`));
      if (type.kind === 'row') addObject(type);
      else addScalar(type as ScalarType);
    });
    texts.ascii('}');
    if (opening) opening.stepAfter = addStep().stepAfter;
  }

  if (header) texts.append(header);
  addObject(rowType);
  addStep();
  const words = steps.flatMap(({ textStart, textEnd, kind, plane, detail, presencePlane, stepAfter }) => [
    textStart,
    textEnd,
    kind,
    plane,
    detail,
    presencePlane,
    stepAfter,
  ]);
  return { steps: Uint32Array.from(words), stepCount: steps.length, texts: texts.view() };
}

function flagsOf({ clock, hasZone }: TimeForm): number {
  return (
    (clock ? TimeFlag.HAS_CLOCK : 0) |
    (clock?.separator === 'T' ? TimeFlag.HAS_T : 0) |
    (clock?.keepsZeros ? TimeFlag.KEEPS_ZEROS : 0) |
    (hasZone ? TimeFlag.HAS_ZONE : 0)
  );
}
