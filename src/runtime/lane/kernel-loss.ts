import { GStreamError } from '../../data/errors.js';
import { KernelLostError } from '../../gpu/device-watch.js';
import { nameOfStage } from '../../topology/plan.js';
import type { Task } from './task.js';

export interface KernelSite {
  readonly kernel: string;
  /** The tasks that the kernel ran for, with their last commits. A restarted lane will run it again from there. */
  readonly at: string;
}

/** The device was lost while a user's kernel ran. */
export class KernelLoss extends GStreamError {
  constructor(
    cause: KernelLostError,
    readonly site: KernelSite,
  ) {
    super(cause.code, cause.message, { cause });
  }
}

/** Does `work` for `tasks`, and names them if a kernel loses the device. */
export async function locatingKernelLoss(tasks: readonly Task[], work: Promise<void>): Promise<void> {
  try {
    await work;
  } catch (error) {
    if (!(error instanceof KernelLostError)) throw error;
    const positions = tasks.map(
      ({ stage, partition, committed }) =>
        `${nameOfStage(stage)}, partition ${partition}, ${committed ? `offset ${committed.offset}` : 'its start'}`,
    );
    throw new KernelLoss(error, { kernel: error.kernel, at: positions.sort().join('; ') });
  }
}
