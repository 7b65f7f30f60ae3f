import { stat } from 'node:fs/promises';
import { resolve } from 'node:path';
import { messageOf } from '../../data/errors.js';
import { recordSavepoint } from '../../monitoring/collecting/archive-store.js';
import { describeFailure } from '../../monitoring/collecting/failure.js';
import { takeSavepoint } from '../../runtime/operations/take-savepoint.js';
import { jobCommand, requireKafka } from '../job-command.js';
import { clusterOptions, type ClusterOptions } from '../cluster-options.js';
import { memoryOptions, type JobOptions, type MemoryOptions } from '../options.js';

export const savepointCommand = jobCommand<JobOptions & ClusterOptions & MemoryOptions>(
  'savepoint',
  [...clusterOptions(), ...memoryOptions()],
  async ({ plan, options, rest: [path], resources, stop }) => {
    requireKafka(plan, 'a savepoint');
    const services = await resources.services(options, plan.keyed.length > 0);
    // On the CPU backend, the device's budget is host memory too.
    const engine = await resources.engine(plan, 'cpu', { ...options, gpuMemory: options.hostMemory });
    const startedAtMs = Date.now();
    const record = (bytes: number | null, failure: string | null): Promise<void> => {
      const atMs = Date.now();
      const savepoint = { atMs, path: resolve(path), durationMs: atMs - startedAtMs, bytes, failure };
      return recordSavepoint(services, plan.name, savepoint).catch((error: unknown) =>
        resources.logger.warn({}, `The dashboard will not list this attempt. ${messageOf(error)}`),
      );
    };
    await takeSavepoint(engine, services, path, stop).catch(async (error: unknown) => {
      await record(null, describeFailure(error, plan).message);
      throw error;
    });
    await record((await stat(path)).size, null);
    process.stdout.write(`Saved the job ${plan.name} to ${path}.\n`);
  },
)
  .argument('<file>', 'where to write the savepoint')
  .description('write a consistent copy of a job, running or stopped, to a file');
