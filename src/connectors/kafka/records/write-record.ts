import { varintBytes, varlongBytes, writeVarint, writeVarlong } from './write-varint.js';

/* A record's body is everything from its key length on (see layout.ts). A bare one has no key and no headers. */

/** -1 as a varint. */
const NO_KEY = 1;

export function bareBodyBytes(valueLength: number): number {
  return 1 + varintBytes(valueLength) + Math.max(valueLength, 0) + 1;
}

export function recordBytes(timeDeltaMs: number, offsetDelta: number, bodyBytes: number): number {
  const length = lengthField(timeDeltaMs, offsetDelta, bodyBytes);
  return varintBytes(length) + length;
}

/** Writes all that comes before the body, and returns the position after it. */
export function writeRecordStart(
  buffer: Buffer,
  start: number,
  timeDeltaMs: number,
  offsetDelta: number,
  bodyBytes: number,
): number {
  let position = writeVarint(buffer, start, lengthField(timeDeltaMs, offsetDelta, bodyBytes));
  buffer[position++] = 0; // attributes
  if (timeDeltaMs === 0) buffer[position++] = 0;
  else position = writeVarlong(buffer, position, timeDeltaMs);
  return writeVarint(buffer, position, offsetDelta);
}

/** Writes all that comes before a bare record's value, and returns the position after it. */
export function writeBareStart(
  buffer: Buffer,
  start: number,
  timeDeltaMs: number,
  offsetDelta: number,
  valueLength: number,
): number {
  const position = writeRecordStart(buffer, start, timeDeltaMs, offsetDelta, bareBodyBytes(valueLength));
  buffer[position] = NO_KEY;
  return writeVarint(buffer, position + 1, valueLength);
}

function lengthField(timeDeltaMs: number, offsetDelta: number, bodyBytes: number): number {
  return 1 + (timeDeltaMs === 0 ? 1 : varlongBytes(timeDeltaMs)) + varintBytes(offsetDelta) + bodyBytes;
}
