/**
 * A *connection* is one socket to one broker, with its login. A *pool* opens more of them when requests overlap. A
 * *throttle* is a pause that a broker asks of a client that is over its quota.
 */
import type { Socket } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { GStreamError, messageOf } from '../../../data/errors.js';
import { addressName, type Address } from '../../address.js';
import { tlsOptions, tlsProblem } from '../../tls.js';
import { TransientFault, Unanswered } from '../faults.js';
import type { Request } from '../protocol/request.js';
import type { Body } from '../protocol/writer.js';
import type { Login } from '../security/login.js';
import type { KafkaTls } from '../security/settings.js';
import { HangUp, openFrameSocket, type ResponseMemory } from './frame-socket.js';
import { createChannel, type Channel } from './kafkajs.js';
import { throttleMsIn, type Throttles } from './throttles.js';

const CONNECT_TIMEOUT_MS = 3000;
const REQUEST_TIMEOUT_MS = 8000;
const USED_SHARE_OF_SESSION = 0.75;

/** How we present ourselves to every broker. */
export interface Client {
  readonly id: string;
  readonly tls?: KafkaTls;
  readonly login?: Login;
  readonly throttles?: Throttles;
}

export function socketOptionsOf(tls: KafkaTls): ConnectionOptions {
  return {
    ...tlsOptions(tls),
    ...(tls.skipsHostCheck && { checkServerIdentity: (): undefined => undefined }),
  };
}

function reasonOf(fault: NodeJS.ErrnoException): string {
  return fault.code ?? fault.message;
}

function isHangUp(fault: NodeJS.ErrnoException): boolean {
  return fault instanceof HangUp || fault.code === 'ECONNRESET' || fault.code === 'EPIPE';
}

/** One socket to one broker. Any failure closes it for good. */
export class Connection {
  /** Requests under way. */
  load = 0;
  private readonly channel: Channel;
  private handshake?: Promise<void>;
  private socket?: Socket;
  private tls?: ConnectionOptions;
  private closedBy?: Error;
  private staleAtMs = Infinity;
  /** The broker ignores this socket until then. */
  private mutedUntilMs = 0;

  constructor(
    private readonly address: Address,
    private readonly client: Client,
    memory: ResponseMemory,
  ) {
    this.channel = createChannel({
      address,
      clientId: client.id,
      // Only a backstop: `watch` comes first.
      connectTimeoutMs: REQUEST_TIMEOUT_MS,
      openSocket: (onConnect) => {
        if (this.closedBy) throw this.closedBy;
        this.socket = openFrameSocket(address, this.tls, memory, onConnect);
        this.socket.on('error', (error) => this.close(error));
        this.socket.on('end', () => this.close(new HangUp()));
        return this.socket;
      },
    });
  }

  get isClosed(): boolean {
    return this.closedBy !== undefined;
  }

  get isIdle(): boolean {
    return this.load === 0 && performance.now() >= this.mutedUntilMs;
  }

  /** False once a request might reach the broker after its session has ended. */
  get isFresh(): boolean {
    return performance.now() < this.staleAtMs;
  }

  async open(): Promise<void> {
    try {
      await (this.handshake ??= this.shakeHands());
      if (this.closedBy) throw this.closedBy;
    } catch (cause) {
      const fault = this.fail(cause);
      if (fault instanceof GStreamError || fault instanceof TransientFault) throw fault;
      const broker = addressName(this.address);
      const problem = tlsProblem(fault, 'kafka');
      if (problem) throw new GStreamError('LOG_REFUSED', `Kafka at ${broker} ${problem}`);
      throw new TransientFault(`cannot reach ${broker} (${reasonOf(fault)})`, {
        cause,
        isHangUp: isHangUp(fault),
      });
    }
  }

  async supports(request: Request<unknown>): Promise<boolean> {
    await this.open();
    return this.knows(request);
  }

  async send<Response>(request: Request<Response>): Promise<Response> {
    this.load++;
    try {
      const body = await request.encode();
      await this.open();
      this.checkVersion(request);
      const response = await this.exchange(request, body);
      this.noteThrottle(request, throttleMsIn(response, request));
      return await request.decode(response);
    } finally {
      this.load--;
    }
  }

  close(reason = new Error('the connection was closed')): void {
    this.closedBy ??= reason;
    // Without an error, kafkajs would not reject what is pending.
    this.socket?.destroy(reason);
  }

  private knows({ apiKey, apiVersion }: Request<unknown>): boolean {
    const range = this.channel.versionsOf(apiKey);
    return range !== undefined && range.minVersion <= apiVersion && apiVersion <= range.maxVersion;
  }

  /** A broker hangs up on a version that it does not know, which would pass for an outage. */
  private checkVersion(request: Request<unknown>): void {
    if (this.knows(request)) return;
    const range = this.channel.versionsOf(request.apiKey);
    const offered = range
      ? `has only versions ${range.minVersion} to ${range.maxVersion}`
      : 'does not have that API';
    const remedy =
      range && range.minVersion > request.apiVersion
        ? 'The broker is newer than this release of GStream: upgrade GStream.'
        : 'Use Kafka 2.5 or newer, or a service that has its APIs, transactions included.';
    throw new GStreamError(
      'UNSUPPORTED',
      `GStream needs version ${request.apiVersion} of Kafka's ${request.apiName} API, but the broker at ${addressName(this.address)} ${offered}. ${remedy}`,
    );
  }

  private noteThrottle(request: Request<unknown>, durationMs: number): void {
    if (durationMs <= 0) return;
    this.mutedUntilMs = performance.now() + durationMs;
    this.client.throttles?.note(this.address, request, durationMs);
  }

  private async shakeHands(): Promise<void> {
    const { tls, login } = this.client;
    this.tls = tls && socketOptionsOf(tls);
    await this.watch(this.channel.handshake(), CONNECT_TIMEOUT_MS);
    if (!login) return;
    let askedMs = 0;
    const lifetimeMs = await login.perform(addressName(this.address), async (request) => {
      const body = await request.encode();
      if (this.closedBy) throw this.closedBy;
      this.checkVersion(request);
      askedMs = performance.now();
      return request.decode(await this.watch(this.channel.exchange(request, body), REQUEST_TIMEOUT_MS));
    });
    this.staleAtMs = askedMs + USED_SHARE_OF_SESSION * lifetimeMs;
  }

  private async exchange(request: Request<unknown>, body: Body): Promise<Buffer> {
    try {
      return await this.watch(
        this.channel.exchange(request, body),
        REQUEST_TIMEOUT_MS + (request.holdMs ?? 0),
      );
    } catch (cause) {
      const fault = this.fail(cause);
      const message = `${addressName(this.address)} did not answer ${request.apiName} (${reasonOf(fault)})`;
      throw new Unanswered(message, { cause, isHangUp: isHangUp(fault) });
    }
  }

  /** Closes the connection, and gives the first reason for it. */
  private fail(cause: unknown): Error {
    this.close(
      cause instanceof GStreamError || cause instanceof TransientFault ? cause : new Error(messageOf(cause)),
    );
    return this.closedBy as Error;
  }

  /** Closes the connection once nothing has arrived for `timeoutMs`, not counting a throttle. */
  private async watch<T>(work: Promise<T>, timeoutMs: number): Promise<T> {
    let settled = false;
    let bytesRead = this.socket?.bytesRead ?? 0;
    const check = (): void => {
      if (settled) return;
      const before = bytesRead;
      bytesRead = this.socket?.bytesRead ?? 0;
      const wasMuted = performance.now() - timeoutMs < this.mutedUntilMs;
      if (bytesRead === before && !wasMuted)
        this.close(new Error(`silent for ${Math.round(timeoutMs / 1000)} s`));
    };
    // After a long synchronous task, timers fire before the sockets are read: let them be read first.
    const timer = setInterval(() => setImmediate(check), timeoutMs);
    try {
      return await work;
    } finally {
      settled = true;
      clearInterval(timer);
    }
  }
}
