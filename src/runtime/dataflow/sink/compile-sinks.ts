import { scoped } from '../../../compute/scope.js';
import { layoutOf } from '../../../data/layout.js';
import type { GpuBackend } from '../../../gpu/backend.js';
import type { Framer } from '../../../ports/framing.js';
import { writtenTopicsOf } from '../../../topology/database-sinks.js';
import { consumersOf, stagesOf, type Plan } from '../../../topology/plan.js';
import { SinkWriter } from './sink-writer.js';

/** Compiles the sinks' kernels by encoding a blank row. A small real batch would go to the host. Nothing is written. */
export async function compileSinks(
  backend: GpuBackend,
  plan: Plan,
  framer: Framer | undefined,
): Promise<void> {
  const partitionCounts = new Map(writtenTopicsOf(plan).map((topic) => [topic, 1]));
  for (const { program, consumers } of consumersOf(stagesOf(plan), 'pipe')) {
    const types = program.outputs.map(({ type }) => type);
    const blank = { types, rows: 1, words: new Uint32Array(layoutOf(types).planes), heap: new Uint8Array() };
    for (const sink of consumers.filter((consumer) => consumer.kind === 'sink')) {
      const writer = new SinkWriter(sink);
      writer.useTopics({ framer, partitionCounts, stagingJob: plan.name });
      await scoped((own) => writer.warmUp(backend, own(backend.upload(blank))));
    }
  }
}
