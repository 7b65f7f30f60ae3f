import type { Backend } from '../../../src/compute/backend.js';
import { file, json, kafka, t } from '../../../src/index.js';
import { runJob } from '../../support/run-job.js';
import type { Edge } from './references.js';

/** Runs an algorithm on some edges as a job, which deals them to its parts. The rows come in order of vertex. */
export async function runAsJob(backend: Backend, algorithm, edges: Edge<number | string>[]) {
  const id = typeof edges[0].source === 'string' ? t.string : t.int64;
  const Row = t.row({ source: id, target: id.nullable(), weight: t.float64 });
  const { rows } = await runJob(
    backend,
    (env) =>
      env
        .from(file('/edges', json(Row)))
        .apply(algorithm)
        .to(kafka('out', json())),
    [edges.map((edge) => JSON.stringify(edge))],
  );
  return rows('topic out').sort((a, b) => (a.vertex < b.vertex ? -1 : 1));
}
