import { allOrFirstFault } from '../../data/attempts.js';
import type { FetchMemory, Loan } from '../../ports/fetch-memory.js';
import type { FetchAnswer } from './protocol/fetch.js';
import { checksummedBounds } from './records/select-batches.js';
import type { BufferPool } from './transport/buffer-pool.js';
import type { ResponseMemory } from './transport/frame-socket.js';

export interface SummedAnswer extends FetchAnswer {
  /** The CRC-32C of each whole batch, if a device has worked them out. */
  readonly checksums?: Uint32Array;
}

/** Where fetch responses land: in a device's memory if it lends some, else in the pool's. */
export class ResponseBuffers implements ResponseMemory {
  /** By their memory of the moment. */
  private readonly loans = new WeakMap<ArrayBufferLike, Loan>();

  constructor(
    private readonly pool: BufferPool,
    private readonly lender: FetchMemory | undefined,
  ) {}

  take(size: number, onRevoked: () => void): Buffer {
    const loan = this.lender?.lend(size, onRevoked);
    if (!loan) return this.pool.take(size);
    this.loans.set(loan.memory, loan);
    return Buffer.from(loan.memory, 0, size);
  }

  give(view: ArrayBufferView): void {
    const loan = this.loans.get(view.buffer);
    this.loans.delete(view.buffer);
    if (loan) loan.release();
    else this.pool.give(view);
  }

  /** Sends what lies in lent memory to the device, and replaces those answers. Even a failure waits for all. */
  async send(answers: Map<string, SummedAnswer>): Promise<void> {
    const memories = new Set([...answers.values()].map(({ batches }) => batches.buffer));
    const sendings = [...memories].flatMap((memory) => {
      const loan = this.loans.get(memory);
      return loan ? [this.sendLoan(loan, answers)] : [];
    });
    await allOrFirstFault(sendings);
  }

  private async sendLoan(loan: Loan, answers: Map<string, SummedAnswer>): Promise<void> {
    const { memory } = loan;
    const parts = [...answers]
      .filter(([, { batches }]) => batches.buffer === memory)
      .map(([name, answer]) => {
        const { byteOffset, length } = answer.batches;
        return { name, answer, byteOffset, length, bounds: checksummedBounds(answer.batches) };
      });
    const all = await loan.send(parts.flatMap(({ bounds }) => bounds));
    this.loans.set(loan.memory, loan);
    let first = 0;
    for (const { name, answer, byteOffset, length, bounds } of parts) {
      const checksums = all.subarray(first, (first += bounds.length / 2));
      answers.set(name, { ...answer, batches: Buffer.from(loan.memory, byteOffset, length), checksums });
    }
  }
}
