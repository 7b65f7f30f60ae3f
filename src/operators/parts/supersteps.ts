import { allOrFirstFault } from '../../data/attempts.js';
import type { Address, Mailbox, Message } from './mailbox.js';
import type { Failure, Part } from './part.js';

const OUT_OF_STEP =
  "the window's parts took different numbers of steps, so its function depends on more than its rows";

/** One part's run of one problem. All parts end it in the same step, and agree on whether it has failed. */
export class Supersteps implements Part {
  /** The number of the step in hand, from 0. */
  step = 0;
  /** The parts whose messages it is waiting for. */
  readonly awaited = new Set<number>();
  private failure: Failure | undefined;
  /** Of the mailbox. It is kept here, as the function may catch it. */
  private fault: { readonly error: unknown } | undefined;

  constructor(
    readonly index: number,
    readonly count: number,
    readonly problem: Pick<Address, 'instant' | 'problem'>,
    private readonly mailbox: Mailbox,
    private readonly stop: AbortSignal,
  ) {}

  /** Gives the result of `work`; or, if it has failed in any part, the failure of the first. */
  async run<T extends object>(work: (part: Part) => Promise<T | Failure>): Promise<T | Failure> {
    const result = await work(this).catch((error: unknown) => {
      if (!this.failure && !this.fault) throw error;
      return undefined;
    });
    if (this.fault) throw this.fault.error;
    if (this.failure || !result) return this.failure as Failure;
    const last: Message =
      'failure' in result
        ? { kind: 'failed', bytes: Buffer.from(result.failure) }
        : { kind: 'done', bytes: new Uint8Array() };
    return failureIn(await this.trade(Array<Message>(this.count).fill(last))) ?? result;
  }

  async exchange(outgoing: readonly Uint8Array[]): Promise<Uint8Array[]> {
    if (outgoing.length !== this.count) throw new Error('A superstep takes a message for each part.');
    if (this.fault) throw this.fault.error;
    const incoming = this.failure ? [] : await this.trade(outgoing.map((bytes) => ({ kind: 'data', bytes })));
    this.failure ??= failureIn(incoming);
    if (this.failure) throw new Error(this.failure.failure);
    return incoming.map(({ bytes }) => bytes);
  }

  private async trade(outgoing: readonly Message[]): Promise<Message[]> {
    const { index, problem, step, mailbox, stop, awaited } = this;
    try {
      stop.throwIfAborted();
      await allOrFirstFault(
        outgoing.map(async (message, to) => {
          if (to !== index) await mailbox.send({ ...problem, step, from: index, to }, message, stop);
        }),
      );
      const incoming = await allOrFirstFault(
        outgoing.map(async (own, from) => {
          if (from === index) return own;
          awaited.add(from);
          return mailbox
            .receive({ ...problem, step, from, to: index }, stop)
            .finally(() => awaited.delete(from));
        }),
      );
      this.step++;
      return incoming;
    } catch (error) {
      this.fault = { error };
      throw error;
    }
  }
}

function failureIn(messages: readonly Message[]): Failure | undefined {
  const failed = messages.find(({ kind }) => kind === 'failed');
  if (failed) return { failure: Buffer.from(failed.bytes).toString() };
  return messages.some(({ kind }) => kind !== messages[0].kind) ? { failure: OUT_OF_STEP } : undefined;
}
