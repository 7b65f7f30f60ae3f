import { Buffer } from 'node:buffer';

// Preloaded: a block's buffer asks for more than any address space, so it fails as when memory has run out.
const { allocUnsafeSlow } = Buffer;
Buffer.allocUnsafeSlow = (bytes) =>
  new Error().stack.includes('allocateBlock') ? new ArrayBuffer(2 ** 52) : allocUnsafeSlow(bytes);
