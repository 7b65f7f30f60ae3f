import { GStreamError } from '../../../../src/data/errors.js';
import type { Clock } from '../../../../src/ports/clock.js';
import type { Random } from './random.js';
import type { Timeline } from './timeline.js';

/** What becomes of a request. In each case but the last, the caller hears that it timed out. */
export type Mishap = 'request lost' | 'request delayed' | 'reply lost' | 'killed awaiting reply';

export interface Server {
  readonly downCode: 'LOG_UNAVAILABLE' | 'STORE_UNAVAILABLE';
  readonly isDown: boolean;
}

export interface Network {
  readonly time: Timeline;
  readonly random: Random;
  /** Sees every call before it is sent, and may kill or freeze the caller. */
  intercept(host: Host, call: string): Mishap | undefined;
}

const CALL_TIMEOUT_MS = 300;

/** One process: its clock, and its end of the network. Nothing reaches it while it is frozen or dead. */
export class Host implements Clock {
  isDead = false;
  private thawsAtMs = 0;

  constructor(
    readonly name: string,
    private readonly network: Network,
  ) {}

  nowMs(): number {
    return this.network.time.nowMs;
  }

  sleep(delayMs: number, signal?: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        signal?.removeEventListener('abort', wake);
        this.wake(resolve);
      };
      if (signal?.aborted) return wake();
      signal?.addEventListener('abort', wake);
      this.network.time.after(delayMs, wake);
    });
  }

  freeze(durationMs: number): void {
    this.thawsAtMs = this.nowMs() + durationMs;
  }

  wake(run: () => void): void {
    const { time } = this.network;
    if (this.isDead) return;
    if (time.nowMs < this.thawsAtMs) return time.after(this.thawsAtMs - time.nowMs, () => this.wake(run));
    time.hasWoken = true;
    run();
  }

  call<T>(server: Server, name: string, handle: () => T): Promise<T> {
    return this.request(server, name, (reply) => reply(handle()));
  }

  /** A call that the server may answer later. */
  request<T>(server: Server, name: string, handle: (reply: (value: T) => void) => void): Promise<T> {
    const { time, random } = this.network;
    const latencyMs = (): number => (random.oneIn(30) ? random.int(20, 120) : random.int(1, 8));
    const mishap = this.isDead ? undefined : this.network.intercept(this, name);
    return new Promise((resolve, reject) => {
      const timeOut = (): void => {
        const error = new GStreamError(server.downCode, `No answer to ${name}.`);
        time.after(CALL_TIMEOUT_MS, () => this.wake(() => reject(error)));
      };
      const answer = (settle: () => void): void => {
        if (!mishap) time.after(latencyMs(), () => this.wake(settle));
      };
      const arrive = (): void => {
        if (server.isDown) return timeOut();
        try {
          handle((value) => answer(() => resolve(value)));
        } catch (error) {
          if (!(error instanceof GStreamError)) throw error;
          answer(() => reject(error));
        }
      };
      this.wake(() => {
        if (mishap === 'killed awaiting reply') this.isDead = true;
        if (mishap) timeOut();
        if (mishap === 'request lost') return;
        time.after(
          mishap === 'request delayed' ? CALL_TIMEOUT_MS + random.int(0, 1500) : latencyMs(),
          arrive,
        );
      });
    });
  }
}
