import type { Own } from '../../compute/scope.js';
import { packValues, valueAt, type PackedValues } from '../../data/records.js';
import type { GpuContext } from '../../gpu/context.js';
import { loadWgsl, type Kernel } from '../../gpu/kernel.js';
import { GpuValues, type IndexedRecords } from '../../gpu/values.js';

const FORMS = ['BARE', 'WRAPPED', 'OTHER'];
const KERNEL: Kernel = {
  label: 'unwrap payloads',
  source: [
    loadWgsl(import.meta.url, 'unwrap.wgsl'),
    ...FORMS.map((form, number) => `const FORM_${form} = ${number}u;`),
  ].join('\n'),
};

export interface Unwrapping {
  /** All of a wrapped record up to its payload, or nothing if none has been seen. */
  readonly head: Uint8Array;
  /** The host's way to the same payloads, for the records that a decoder hands back. */
  onHost(values: PackedValues): PackedValues;
}

export interface Unwrapped {
  readonly payloads: GpuValues;
  /** `none` if all are tombstones. */
  readonly form: 'bare' | 'wrapped' | 'none';
}

/**
 * The payloads of records that are all bare, or all begin with the head. Undefined for any others, which the host must
 * look at. One round trip.
 */
export async function unwrapOnGpu(
  context: GpuContext,
  own: Own,
  values: GpuValues,
  unwrapping: Unwrapping,
): Promise<Unwrapped | undefined> {
  const { records, count, startWords, lengthWords } = values;
  const index = own(context.allocate(8 * count));
  const forms = own(context.allocateZeroed(4 * FORMS.length));
  context.dispatch(
    KERNEL,
    [records.bytes, records.index, own(context.upload(unwrapping.head)), index, forms],
    [count, startWords.firstWord, lengthWords.firstWord, unwrapping.head.length],
    count,
  );
  const [hasBare, hasWrapped, hasOther] = await context.read([
    { buffer: forms, firstWord: 0, words: FORMS.length },
  ]);
  if (hasOther || (hasBare && hasWrapped)) return undefined;
  if (!hasWrapped) return { payloads: values, form: hasBare ? 'bare' : 'none' };

  let all: PackedValues | undefined;
  const inside: IndexedRecords = {
    bytes: records.bytes,
    index,
    stride: count,
    firstRow: 0,
    byteRange(start, end) {
      const { firstWord, words } = values.slice(start, end).span;
      return [4 * firstWord, 4 * (firstWord + words)];
    },
    onHost: () => (all ??= unwrapping.onHost(values)),
    partAt: (_, record) => valueAt(unwrapping.onHost(packValues([values.valueAt(record)])), 0),
  };
  return { payloads: new GpuValues(inside, 'VALUE', 0, count), form: 'wrapped' };
}
