import type { Quota, Throttle } from '../../../ports/job-log.js';
import { addressName, type Address } from '../../address.js';
import { pause } from '../faults.js';
import { Reader } from '../protocol/reader.js';
import type { Request } from '../protocol/request.js';

const QUOTA_OF_API: Partial<Record<string, Quota>> = { Produce: 'produce', Fetch: 'fetch' };

/** Produce states it last, and the other versions that we use state it first. */
export function throttleMsIn(response: Buffer, { apiName, flexible = false }: Request<unknown>): number {
  if (apiName === 'Produce') return response.readInt32BE(response.length - 4);
  return new Reader(response, flexible).skipTags().int32();
}

function quotaOf({ apiName }: Request<unknown>): Quota {
  return QUOTA_OF_API[apiName] ?? 'request';
}

/**
 * The pauses that brokers have asked for. A broker answers a client that is over its quota at once, with a
 * throttle time, and ignores that socket for so long. The quota covers all the client's sockets, so they all wait.
 */
export class Throttles {
  /** By broker, when the last pause ends. */
  private readonly endsMs: Record<Quota, Map<string, number>> = {
    produce: new Map(),
    fetch: new Map(),
    request: new Map(),
  };
  private readonly listeners: ((throttle: Throttle) => void)[] = [];

  constructor(
    readonly clientId: string,
    private readonly closed: AbortSignal,
  ) {}

  listen(listener: (throttle: Throttle) => void): void {
    this.listeners.push(listener);
  }

  note(address: Address, request: Request<unknown>, durationMs: number): void {
    const quota = quotaOf(request);
    const [endsMs, broker] = [this.endsMs[quota], addressName(address)];
    endsMs.set(broker, Math.max(endsMs.get(broker) ?? 0, performance.now() + durationMs));
    for (const listener of this.listeners) listener({ quota, clientId: this.clientId, durationMs });
  }

  /** Until the last pause of any broker ends. Negative once it has, and -Infinity if there was none. */
  remainingMs(quota: Quota): number {
    return Math.max(...this.endsMs[quota].values()) - performance.now();
  }

  holds(address: Address, request: Request<unknown>): boolean {
    return this.waitMs(address, request) > 0;
  }

  /** Resolves when the broker will take this request. */
  waitFor(address: Address, request: Request<unknown>): Promise<void> {
    return pause(this.waitMs(address, request), this.closed);
  }

  private waitMs(address: Address, request: Request<unknown>): number {
    return (this.endsMs[quotaOf(request)].get(addressName(address)) ?? 0) - performance.now();
  }
}
