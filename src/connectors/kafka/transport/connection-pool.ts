import { addressName, type Address } from '../../address.js';
import { TransientFault } from '../faults.js';
import type { Request } from '../protocol/request.js';
import { Connection, type Client } from './connection.js';
import type { ResponseMemory } from './frame-socket.js';

const MAX_CONNECTIONS_PER_BROKER = 8;
const FRESH_MEMORY: ResponseMemory = { take: (size) => Buffer.allocUnsafe(size), give: () => undefined };

/**
 * A broker serves a socket's requests one at a time, so requests that overlap get a socket each.
 * Before a login runs out, its socket gives way to a new one, which logs in with the credentials of that time.
 */
export class ConnectionPool {
  private readonly byBroker = new Map<string, Connection[]>();

  constructor(
    private readonly client: Client,
    private readonly closed: AbortSignal,
    private readonly memory: ResponseMemory = FRESH_MEMORY,
    private readonly maxPerBroker = MAX_CONNECTIONS_PER_BROKER,
  ) {
    closed.addEventListener('abort', () => {
      for (const connection of [...this.byBroker.values()].flat()) connection.close();
    });
  }

  /** With one socket to a broker, so that requests that overlap are served in the order of the calls. */
  static inOrder(client: Client, closed: AbortSignal): ConnectionPool {
    return new ConnectionPool(client, closed, undefined, 1);
  }

  async reach(address: Address): Promise<void> {
    await this.choose(address).open();
  }

  async supports(address: Address, request: Request<unknown>): Promise<boolean> {
    return this.choose(address).supports(request);
  }

  async send<Response>(address: Address, request: Request<Response>): Promise<Response> {
    const { throttles } = this.client;
    // Before a socket is chosen, as its login may run out meanwhile.
    if (throttles?.holds(address, request)) await throttles.waitFor(address, request);
    const connection = this.choose(address);
    try {
      return await connection.send(request);
    } catch (error) {
      // If the broker has vanished, each idle socket would cost another timeout.
      for (const other of this.byBroker.get(addressName(address)) ?? []) {
        if (connection.isClosed && other.load === 0) other.close();
      }
      throw error;
    }
  }

  private choose(address: Address): Connection {
    if (this.closed.aborted) throw new TransientFault('the connection was closed');
    const name = addressName(address);
    const known = this.byBroker.get(name) ?? [];
    for (const connection of known) if (!connection.isFresh && connection.load === 0) connection.close();
    const connections = known.filter(({ isClosed }) => !isClosed);
    this.byBroker.set(name, connections);
    const fresh = connections.filter(({ isFresh }) => isFresh);
    const idle = fresh.find(({ isIdle }) => isIdle);
    if (idle) return idle;
    if (fresh.length >= this.maxPerBroker)
      return fresh.reduce((best, other) => (other.load < best.load ? other : best));
    const added = new Connection(address, this.client, this.memory);
    connections.push(added);
    return added;
  }
}
