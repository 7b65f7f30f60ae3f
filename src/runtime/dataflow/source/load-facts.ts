import type { Backend, Batch } from '../../../compute/backend.js';
import { scoped, type Own } from '../../../compute/scope.js';
import { highWord } from '../../../compute/words.js';
import { headerMapsOnGpu } from '../../../connectors/kafka/records/gpu-headers.js';
import { allOrFirstFault } from '../../../data/attempts.js';
import { isInHeap } from '../../../data/layout.js';
import { MAX_TIMESTAMP_MS } from '../../../data/types.js';
import { GpuBackend } from '../../../gpu/backend.js';
import { asGpuBatch, GpuBatch } from '../../../gpu/batch.js';
import type { GpuContext } from '../../../gpu/context.js';
import { loadWgsl, type Kernel } from '../../../gpu/kernel.js';
import { zip } from '../../../gpu/primitives/copy-columns.js';
import { GpuValues, INDEX_WGSL } from '../../../gpu/values.js';
import type { RecordFact } from '../../../topology/plan.js';
import { FACT_TYPES } from '../../../topology/planner/source-inputs.js';
import type { SourceChunk } from '../origins.js';
import { constantFact, recordFacts, type WantedFacts } from './record-facts.js';

const KERNEL_FACTS = ['constant', 'offset', 'timestamp', 'isLive', 'isKeyText', 'key', 'keyBytes'];
const KERNEL: Kernel = {
  label: 'record facts',
  source: [
    loadWgsl(import.meta.url, 'record-facts.wgsl', '../../../scalars/text/utf8.wgsl'),
    INDEX_WGSL,
    ...KERNEL_FACTS.map((fact, number) => `const FACT_${fact.toUpperCase()} = ${number}u;`),
  ].join('\n'),
};

/** A row for each record of the chunks, with the facts that a stage wants. They are read where the records are. */
export function loadFacts(
  backend: Backend,
  stage: WantedFacts,
  chunks: readonly SourceChunk[],
  nowMs: number,
): Promise<Batch> {
  return scoped(async (own) => {
    if (!(backend instanceof GpuBackend) || !chunks.some(({ values }) => values instanceof GpuValues))
      return backend.upload(recordFacts(stage, chunks, nowMs));
    const { context } = backend;
    const columnOf = async (fact: RecordFact): Promise<GpuBatch> => {
      const pieces = chunks.map(
        async (chunk) =>
          (await factOnGpu(context, own, chunk, fact, constantFact(fact, chunk, stage.index, nowMs))) ??
          own(backend.upload(recordFacts({ ...stage, facts: [fact] }, [chunk], nowMs))),
      );
      return own(await backend.concat(await allOrFirstFault(pieces)));
    };
    const [first, ...rest] = await allOrFirstFault(stage.facts.map(columnOf));
    let all = first;
    for (const column of rest) all = own(await zip(context, all, asGpuBatch(column)));
    return all.slice(0, all.rows);
  });
}

/** Undefined if only the host can compute this fact. */
async function factOnGpu(
  context: GpuContext,
  own: Own,
  { values, task }: SourceChunk,
  fact: RecordFact,
  constant: number | undefined,
): Promise<GpuBatch | undefined> {
  if (!(values instanceof GpuValues)) return undefined;
  const type = FACT_TYPES[fact];
  if (fact === 'headers' || fact === 'headerBytes') return headerMapsOnGpu(context, own, values, type);
  const { bytes, index, stride } = values.records;
  const topic = fact === 'topic' ? Buffer.from(task.topic ?? '') : undefined;
  const heap = topic ? own(context.upload(topic)) : isInHeap(type) ? bytes : undefined;
  const column = own(GpuBatch.allocate(context, [type], values.count, heap));
  const number = constant ?? MAX_TIMESTAMP_MS;
  const params = [
    KERNEL_FACTS.indexOf(topic || constant !== undefined ? 'constant' : fact),
    values.count,
    column.layout.planes,
    stride,
    values.firstRow,
    ...(topic ? [0, topic.length] : [number, highWord(number)]),
  ];
  context.dispatch(KERNEL, [bytes, index, column.words], params, values.count);
  return column;
}
