/** The only file that loads kafkajs. It uses private parts, which is why the version is pinned. */
import { createRequire } from 'node:module';
import type { Socket } from 'node:net';
import type { Address } from '../../address.js';
import type { Request } from '../protocol/request.js';
import { Writer, type Body } from '../protocol/writer.js';
import { stopIdleTimer, type RequestQueue } from './idle-timer.js';

interface LibraryCodec {
  request: { apiName: string; apiKey: number; apiVersion: number; encode(): Promise<{ buffer: Buffer }> };
  response: { decode(body: Buffer): Promise<unknown> };
}

export interface VersionRange {
  readonly minVersion: number;
  readonly maxVersion: number;
}

interface LibraryConnection {
  chunks: Buffer[];
  clientId: string;
  socket: Socket;
  /** By API key, after the handshake. */
  versions: Partial<Record<number, VersionRange>>;
  requestQueue: RequestQueue & { push(request: object): void };
  failIfNotConnected(): void;
  nextCorrelationId(): number;
  processData(data: Buffer): void;
}

type Constructor<T> = new (options: object) => T;

const require = createRequire(import.meta.url);
const Broker = require('kafkajs/src/broker') as Constructor<{ connect(): Promise<void> }>;
const Pool = require('kafkajs/src/network/connectionPool') as Constructor<{ pool: LibraryConnection[] }>;
const { requests } = require('kafkajs/src/protocol/requests') as {
  requests: Record<string, { protocol(options: { version: number }): (fields: unknown) => LibraryCodec }>;
};
const { errorCodes } = require('kafkajs/src/protocol/error') as {
  errorCodes: { code: number; type: string; message: string }[];
};

const ignore = (): void => undefined;
/** kafkajs's own logger would obey KAFKAJS_LOG_LEVEL. */
const silentLogger = {
  debug: ignore,
  info: ignore,
  warn: ignore,
  error: ignore,
  namespace: (): object => silentLogger,
};

export interface Channel {
  /** Connects and agrees on versions. */
  handshake(): Promise<void>;
  /** After the handshake, the versions of an API that the broker has, if any. */
  versionsOf(apiKey: number): VersionRange | undefined;
  /** Resolves with the response's body. */
  exchange(request: Request<unknown>, body: Body): Promise<Buffer>;
}

export interface ChannelOptions {
  readonly address: Address;
  readonly clientId: string;
  readonly connectTimeoutMs: number;
  /** The socket must emit one whole response per `data` event. Destroying it with an error ends the channel. */
  openSocket(onConnect: () => void): Socket;
}

/** One kafkajs connection, without its retries, timeouts and reconnection. */
export function createChannel(options: ChannelOptions): Channel {
  const connectionPool = new Pool({
    host: options.address.host,
    port: options.address.port,
    clientId: options.clientId,
    logger: silentLogger,
    connectionTimeout: options.connectTimeoutMs,
    enforceRequestTimeout: false,
    socketFactory: ({ onConnect }: { onConnect: () => void }): Socket => options.openSocket(onConnect),
  });
  const [connection] = connectionPool.pool;
  stopIdleTimer(connection.requestQueue);
  stopCopyingResponses(connection);
  return {
    handshake: () => new Broker({ connectionPool, logger: silentLogger }).connect(),
    versionsOf: (apiKey) => connection.versions[apiKey],
    exchange: (request, body) => exchange(connection, request, body),
  };
}

/** In place of the connection's own `send`, which copies a body twice into zeroed memory. */
async function exchange(
  connection: LibraryConnection,
  { apiName, apiKey, apiVersion }: Request<unknown>,
  body: Body,
): Promise<Buffer> {
  connection.failIfNotConnected();
  const { clientId, socket, requestQueue } = connection;
  const correlationId = connection.nextCorrelationId();
  const header = new Writer().int16(apiKey).int16(apiVersion).int32(correlationId).string(clientId).finish();
  const size = new Writer().int32(body.reduce((sum, part) => sum + part.length, header.length)).finish();
  const { payload } = await new Promise<{ payload: Buffer }>((resolve, reject) =>
    requestQueue.push({
      entry: { apiName, apiKey, apiVersion, correlationId, resolve, reject },
      expectResponse: true,
      sendRequest(): void {
        socket.cork();
        for (const part of [size, header, ...body]) socket.write(part);
        socket.uncork();
      },
    }),
  );
  return payload;
}

/** kafkajs would concatenate each response with the empty remainder of the one before. */
function stopCopyingResponses(connection: LibraryConnection): void {
  const processData = connection.processData.bind(connection);
  connection.processData = (response): void => {
    connection.chunks = [];
    processData(response);
    connection.chunks = [];
  };
}

/** A request on kafkajs's codec, less the step that throws on an error code and forgets whose it was. */
export function libraryRequest<Response>(
  api: string,
  version: number,
  fields: unknown,
  pick: (decoded: never) => Response,
): Request<Response> {
  const { request, response } = requests[api].protocol({ version })(fields);
  return {
    ...request,
    // kafkajs has this one's old name.
    apiName: request.apiName === 'GroupCoordinator' ? 'FindCoordinator' : request.apiName,
    encode: async () => [(await request.encode()).buffer],
    decode: async (body) => pick((await response.decode(body)) as never),
  };
}

export function describeErrorCode(code: number): string {
  const known = errorCodes.find((error) => error.code === code);
  return known ? `${known.type}: ${known.message.replace(/\.$/, '')}` : `error code ${code}`;
}
