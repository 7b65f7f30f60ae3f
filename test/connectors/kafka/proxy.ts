import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';
import { onTestFinished } from 'vitest';
import { Writer } from '../../../src/connectors/kafka/protocol/writer.js';
import { sharedServices } from '../../support/services.js';
import { connect as connectLog } from './support.js';

export const Api = {
  produce: 0,
  fetch: 1,
  metadata: 3,
  offsetFetch: 9,
  findCoordinator: 10,
  heartbeat: 12,
  addPartitions: 24,
  addOffsets: 25,
  endTxn: 26,
  txnOffsetCommit: 28,
};

/** Changes a response in place, or has its connection cut instead, or is cut or stalls half way. */
type Tamper = (response: Buffer) => unknown;
export const CUT = Symbol('cut');
export const CUT_HALF_WAY = Symbol('cut half way');
export const STALL_HALF_WAY = Symbol('stall half way');

function onFrames(socket: Socket, receive: (frame: Buffer) => void) {
  let rest = Buffer.alloc(0);
  socket.on('data', (chunk) => {
    rest = Buffer.concat([rest, chunk]);
    while (rest.length >= 4 && rest.length >= 4 + rest.readInt32BE()) {
      const frame = rest.subarray(0, 4 + rest.readInt32BE());
      rest = rest.subarray(frame.length);
      receive(frame);
    }
  });
}

/** A log that reaches the shared broker only through a proxy, for the length of one test. */
export async function connectThroughProxy() {
  const [host, brokerPort] = sharedServices().brokers.split(':');
  const advertised = new Writer().string(host).int32(Number(brokerPort)).finish();
  const requests: number[] = [];
  const tampers = new Map<number, Tamper[]>();
  let editRequest: ((request: Buffer) => void) | undefined;

  const server = createServer({ noDelay: true }, (client) => {
    const broker = connect({ host, port: Number(brokerPort), noDelay: true });
    const awaited: number[] = [];
    const cut = () => [client, broker].forEach((socket) => socket.destroy());
    for (const socket of [client, broker]) socket.on('error', cut).on('close', cut);
    onFrames(client, (request) => {
      for (const list of [requests, awaited]) list.push(request.readInt16BE(4));
      editRequest?.(request);
      broker.write(request);
    });
    onFrames(broker, (response) => {
      const api = awaited.shift() as number;
      const at = api === Api.metadata || api === Api.findCoordinator ? response.indexOf(advertised) : -1;
      if (at >= 0) response.writeInt32BE(port, at + advertised.length - 4);
      const fate = tampers.get(api)?.shift()?.(response);
      if (fate === CUT) cut();
      else if (fate === CUT_HALF_WAY) client.end(response.subarray(0, response.length >> 1));
      else if (fate === STALL_HALF_WAY) client.write(response.subarray(0, response.length >> 1));
      else client.write(response);
    });
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const { port } = server.address() as AddressInfo;
  const log = await connectLog(`127.0.0.1:${port}`);
  onTestFinished(async () => {
    await log.close();
    server.close();
  });
  return {
    log,
    requests,
    countOf: (api: number) => requests.filter((one) => one === api).length,
    /** One for each of the next responses. */
    tamper: (api: number, ...next: Tamper[]) => tampers.set(api, next),
    /** Changes every later request in place. */
    editRequests: (edit: (request: Buffer) => void) => (editRequest = edit),
  };
}
