import { layoutOf } from '../../data/layout.js';
import { isCollection } from '../../data/types.js';
import type { StateMemory } from '../../state/state-memory.js';
import { consumersOf, stagesOf, type Plan } from '../../topology/plan.js';

/** How much work is done at a time. Results do not depend on these. */
export interface Sizes {
  readonly batchBytes: number;
  readonly batchRows: number;
  /** The host reads a fetch response smaller than this itself, in about the time of a round trip to the GPU. */
  readonly minDeviceFetchBytes: number;
  /** Likewise, the host encodes a sink's batch of fewer rows. */
  readonly minGpuSinkRows: number;
  readonly rowsPerFiring: number;
  /** Of a shuffle message. */
  readonly blockBytes: number;
  /** Output beyond this is committed before the interval ends, so that no transaction nears its timeout. */
  readonly transactionBytes: number;
}

const MIB = 2 ** 20;
export const MIN_GPU_ROWS = 1024;
/** Well under Kafka's default limit for a message. */
export const MAX_BLOCK_BYTES = MIB / 2;

export function sizesFor(plan: Plan, { chunkBytes, backend }: StateMemory): Sizes {
  const programs = consumersOf(stagesOf(plan), 'pipe').map(({ program }) => program);
  const layouts = programs.flatMap(({ inputs, outputs }) => [inputs, outputs.map(({ type }) => type)]);
  const widestRowBytes = 4 * Math.max(...layouts.map((types) => layoutOf(types).planes));
  // Decoded arrays and maps can take twenty times their bytes.
  const growth = layouts.flat().some(isCollection) ? 32 : 4;
  const batchBytes = Math.min(32 * MIB, 2 * chunkBytes, backend.maxBufferBytes / growth);
  const batchRows = Math.min(2 ** 20, Math.ceil(batchBytes / widestRowBytes));
  return {
    batchBytes,
    batchRows,
    minDeviceFetchBytes: MIB / 4,
    minGpuSinkRows: MIN_GPU_ROWS,
    rowsPerFiring: Math.min(batchRows, 2 ** 16),
    blockBytes: Math.min(MAX_BLOCK_BYTES, chunkBytes),
    transactionBytes: 16 * MIB,
  };
}
