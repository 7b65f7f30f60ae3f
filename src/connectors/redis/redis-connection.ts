import { GStreamError } from '../../data/errors.js';
import { COMMAND_TIMEOUT_MS, createClient, type RedisClient } from './redis-client.js';
import { CONNECTION_LOST, storeError } from './redis-errors.js';
import type { RedisTarget } from './redis-url.js';

const CONNECT_PATIENCE_MS = 3000;

/** A client whose every call ends within seconds. `explain` turns the cause of a failure into its error. */
export class RedisConnection {
  readonly client: RedisClient;
  /** Rejects each call under way. */
  private readonly pending = new Set<(error: unknown) => void>();
  /** Why the client is not connected. */
  private connectionError?: unknown;
  private closedError: GStreamError | undefined;

  constructor(
    private readonly target: RedisTarget,
    private readonly explain: (cause: unknown) => GStreamError,
  ) {
    this.client = createClient(target);
    this.client.on('error', (error: unknown) => (this.connectionError = error));
    this.client.on('ready', () => (this.connectionError = undefined));
  }

  /** A connection that is open is not yet one that is logged in: only a command shows that. */
  connect(): Promise<void> {
    const ready = new Promise<void>((resolve, reject) => {
      this.client.once('ready', resolve);
      this.client.on('error', (error: Error) => {
        if (storeError(this.target, error).code === 'STORE_REFUSED') reject(error);
      });
    });
    return this.within(CONNECT_PATIENCE_MS, ready);
  }

  async run<T>(command: (client: RedisClient) => Promise<T>): Promise<T> {
    if (this.closedError) throw this.closedError;
    if (this.client.status !== 'ready') throw this.explain(this.connectionError ?? CONNECTION_LOST);
    return this.within(COMMAND_TIMEOUT_MS, command(this.client));
  }

  /** Calls under way, and later ones, fail with `error`. */
  close(error = this.explain(CONNECTION_LOST)): Promise<void> {
    this.closedError = error;
    for (const reject of this.pending) reject(error);
    this.client.disconnect();
    return Promise.resolve();
  }

  /** ioredis's own timeout does not cover a cluster's redirections, nor does `disconnect` reject everything. */
  private within<T>(timeoutMs: number, work: Promise<T>): Promise<T> {
    return new Promise<T>((resolve, reject) => {
      const fail = (error: unknown): void => {
        settle();
        reject(error instanceof GStreamError ? error : this.explain(error));
      };
      const timer = setTimeout(
        () => fail(this.connectionError ?? `no answer in ${timeoutMs / 1000} s`),
        timeoutMs,
      );
      const settle = (): void => {
        clearTimeout(timer);
        this.pending.delete(fail);
      };
      this.pending.add(fail);
      work.finally(settle).then(resolve, fail);
    });
  }
}
