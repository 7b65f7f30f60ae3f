/** All parts solve problems in one order: by the instant at which they are due, then by `problem`. */
export interface Address {
  readonly instant: number;
  /** Its number among those of that instant. */
  readonly problem: number;
  readonly step: number;
  readonly from: number;
  readonly to: number;
}

/** A part's last message says that it is `done`, or that it has `failed` and why. */
export const MESSAGE_KINDS = ['data', 'done', 'failed'] as const;

export interface Message {
  readonly kind: (typeof MESSAGE_KINDS)[number];
  readonly bytes: Uint8Array;
}

/** Carries one task's messages. Its calls outlast an outage, and reject once `stop` has aborted. */
export interface Mailbox {
  send(address: Address, message: Message, stop: AbortSignal): Promise<void>;
  receive(address: Address, stop: AbortSignal): Promise<Message>;
}

/** For parts in different tasks. It keeps each message until every part has committed its problem's results. */
export interface SharedMailbox extends Mailbox {
  /** Every part has committed the results that are due up to this instant. */
  readonly doneThrough: number;
  /** Whether a message that was sent, and may still be needed, has gone missing since the last call. */
  takeLoss(): boolean;
}

export function nameOfAddress({ instant, problem, step, from, to }: Address): string {
  return [instant, problem, step, from, to].join('/');
}

/** For parts that are all in one task. */
export class LocalMailbox implements Mailbox {
  private readonly sent = new Map<string, Message>();
  private readonly awaited = new Map<string, (message: Message) => void>();

  send(address: Address, message: Message): Promise<void> {
    const name = nameOfAddress(address);
    const deliver = this.awaited.get(name);
    if (deliver) deliver(message);
    else this.sent.set(name, message);
    return Promise.resolve();
  }

  async receive(address: Address, stop: AbortSignal): Promise<Message> {
    const name = nameOfAddress(address);
    const listening = new AbortController();
    stop.throwIfAborted();
    try {
      return await (this.sent.get(name) ??
        new Promise<Message>((resolve, reject) => {
          this.awaited.set(name, resolve);
          stop.addEventListener('abort', () => reject(stop.reason as Error), { signal: listening.signal });
        }));
    } finally {
      listening.abort();
      this.sent.delete(name);
      this.awaited.delete(name);
    }
  }
}
