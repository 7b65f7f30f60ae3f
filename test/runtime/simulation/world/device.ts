import type { Batch } from '../../../../src/compute/backend.js';
import { CpuBackend } from '../../../../src/compute/cpu/backend.js';
import { GStreamError } from '../../../../src/data/errors.js';
import type { Table } from '../../../../src/data/table.js';
import type { Host } from './host.js';
import type { Random } from './random.js';

/** The CPU backend with a GPU's habits: reads take time, so other work interleaves, and it can be lost. */
export class Device extends CpuBackend {
  isLost = false;
  /** Added to every read. */
  delayMs = 0;

  constructor(
    private readonly host: Host,
    private readonly random: Random,
  ) {
    super();
  }

  override async read(batch: Batch): Promise<Table> {
    const table = await super.read(batch);
    if (this.random.oneIn(3)) await this.host.sleep(this.random.int(1, 10));
    if (this.delayMs > 0) await this.host.sleep(this.delayMs);
    await this.verify();
    return table;
  }

  override verify(): Promise<void> {
    return this.isLost
      ? Promise.reject(new GStreamError('DEVICE_LOST', 'The device was lost.'))
      : super.verify();
  }
}
