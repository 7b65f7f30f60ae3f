import type { PartitionStatus } from '../status.js';

/** For each operator whose parts are at work: their step, and which of them hold up the rest. */
export function describePartWaits(partitions: readonly PartitionStatus[]): string[] {
  const all = partitions.flatMap(({ stage, pod, lane, parts = [] }) =>
    parts.map((part) => ({ ...part, stage, place: `lane ${lane} of ${pod}` })),
  );
  return [...new Set(all.map(({ stage }) => stage))].flatMap((stage) => {
    const parts = all.filter((part) => part.stage === stage);
    const steps = parts.flatMap(({ step }) => step ?? []);
    if (steps.length === 0) return [];
    const partAt = (index: number): (typeof parts)[number] | undefined =>
      parts.find((part) => part.index === index);
    const awaited = [...new Set(parts.flatMap(({ waitsFor }) => waitsFor))].sort((a, b) => a - b);
    // One that waits itself is not the cause.
    const causes = awaited
      .filter((index) => !partAt(index)?.waitsFor.length)
      .map((index) => `part ${index} (${partAt(index)?.place ?? 'which no lane has'})`);
    const wait = causes.length > 0 ? `, and wait for ${causes.join(', ')}` : '';
    return [`The parts of ${stage} are at step ${Math.max(...steps)}${wait}.`];
  });
}
