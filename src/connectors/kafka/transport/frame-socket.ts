import { connect, type OnReadOpts, type Socket } from 'node:net';
import { connect as connectTls, type ConnectionOptions } from 'node:tls';
import type { Address } from '../../address.js';
import { serverNameOf } from '../../tls.js';

const SIZE_BYTES = 4;
const MIN_RESPONSE_BYTES = 4;
/** Above any fetch, and below what the first four characters of a text protocol's reply spell. */
const MAX_RESPONSE_BYTES = 512 << 20;
/** How a TLS alert begins, which would pass for a size. */
const TLS_ALERT = 0x1503;
const KEEP_ALIVE_MS = 30_000;

export class HangUp extends Error {
  override readonly message = 'it closed the connection';
}

export type Allocate = (size: number) => Buffer;

export interface ResponseMemory {
  /** `onRevoked` is called if the memory goes away before it is given back. */
  take(size: number, onRevoked: () => void): Buffer;
  give(view: ArrayBufferView): void;
}

/**
 * A socket that emits one whole response, size included, per `data` event. It reads the size first, so that
 * the kernel can copy the rest straight to its final place.
 */
export function openFrameSocket(
  address: Address,
  tls: ConnectionOptions | undefined,
  memory: ResponseMemory,
  onConnect: () => void,
): Socket {
  const sizeField = Buffer.alloc(SIZE_BYTES);
  let target: Buffer = sizeField;
  let filled = 0;

  const beginResponse = (): void => {
    const size = sizeField.readInt32BE();
    const isAlert = size >>> 16 === TLS_ALERT;
    if (isAlert || size < MIN_RESPONSE_BYTES || size > MAX_RESPONSE_BYTES) {
      filled = 0;
      socket.destroy(isAlert ? new HangUp() : new Error('it does not speak the plain Kafka protocol'));
      return;
    }
    target = memory.take(SIZE_BYTES + size, () => socket.destroy(new Error('its memory was taken back')));
    target.set(sizeField);
  };
  const endResponse = (): void => {
    const response = target;
    target = sizeField;
    filled = 0;
    socket.emit('data', response);
  };
  const onread: OnReadOpts = {
    buffer: () => target.subarray(filled),
    callback: (bytesRead) => {
      filled += bytesRead;
      if (filled < target.length) return true;
      if (target === sizeField) beginResponse();
      else endResponse();
      return true;
    },
  };

  const { host, port } = address;
  const options = { host, port, onread };
  const socket: Socket = tls
    ? connectTls({ ...tls, ...options, servername: serverNameOf(address) }, onConnect)
    : connect(options, onConnect);
  socket.once('close', () => {
    if (target !== sizeField) memory.give(target);
  });
  return socket.setNoDelay(true).setKeepAlive(true, KEEP_ALIVE_MS);
}
