import { crc32c } from '@node-rs/crc32';
import { GStreamError } from '../data/errors.js';

/*
 * Every binary object that GStream stores starts with:
 *
 *   0  'G' 'S'
 *   2  u8   kind
 *   3  u8   version of that kind's payload
 *   4  u32  CRC32C of the payload, little-endian
 *   8  payload
 */
export const HEADER_BYTES = 8;
const MAGIC = 0x4753;

/** The latest versions. Earlier ones are read too. */
const KINDS = {
  block: { tag: 1, version: 2 },
  watermarks: { tag: 2, version: 2 },
  manifest: { tag: 3, version: 2 },
  savepoint: { tag: 4, version: 2 },
  message: { tag: 5, version: 1 },
} as const;

export type Kind = keyof typeof KINDS;

function versionOf(kind: Kind): number {
  return KINDS[kind].version;
}

/** As the header states it. */
export function versionIn(bytes: Uint8Array): number {
  return bytes[3];
}

export function seal(kind: Kind, parts: readonly Uint8Array[], version = versionOf(kind)): Buffer {
  return sealInPlace(kind, Buffer.concat([Buffer.alloc(HEADER_BYTES), ...parts]), version);
}

/** Fills in the header of `bytes`, which has the payload after room for that. */
export function sealInPlace(kind: Kind, bytes: Buffer, version = versionOf(kind)): Buffer {
  bytes.writeUInt16BE(MAGIC, 0);
  bytes[2] = KINDS[kind].tag;
  bytes[3] = version;
  bytes.writeUInt32LE(crc32c(bytes.subarray(HEADER_BYTES)), 4);
  return bytes;
}

export function isKind(kind: Kind, bytes: Uint8Array): boolean {
  return (
    bytes.length >= HEADER_BYTES && ((bytes[0] << 8) | bytes[1]) === MAGIC && bytes[2] === KINDS[kind].tag
  );
}

/** The payload, sharing memory with `bytes`. `what` names the object in errors. */
export function unseal(kind: Kind, bytes: Uint8Array, what: string): Buffer {
  if (!isKind(kind, bytes)) throw corrupt(what, `it is not a GStream ${kind}`);
  const whole = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const payload = whole.subarray(HEADER_BYTES);
  if (crc32c(payload) !== whole.readUInt32LE(4)) throw corrupt(what, 'its checksum does not match');
  const isEarlier = whole[3] >= 1 && whole[3] < KINDS[kind].version;
  if (!isEarlier) checkVersion(whole[3], KINDS[kind].version, what);
  return payload;
}

export function sealJson(kind: Kind, value: unknown, version = versionOf(kind)): Buffer {
  return seal(kind, [Buffer.from(JSON.stringify(value))], version);
}

export function unsealJson(kind: Kind, bytes: Uint8Array, what: string): unknown {
  return JSON.parse(unseal(kind, bytes, what).toString());
}

/** The other fields of a JSON object with a `version`, which is how text is stored. */
export function parseVersioned(text: string, known: number, what: string): Record<string, unknown> {
  let parsed: Record<string, unknown> | null;
  try {
    parsed = JSON.parse(text) as typeof parsed;
  } catch {
    throw corrupt(what, 'it is not JSON');
  }
  const { version, ...fields } = parsed ?? {};
  if (version === undefined) throw corrupt(what, 'it has no version');
  checkVersion(version, known, what);
  return fields;
}

function checkVersion(found: unknown, known: number, what: string): void {
  if (found === known) return;
  throw new GStreamError(
    'UNKNOWN_VERSION',
    `${what} has format version ${String(found)}, and this release reads version ${known}. Run the release that wrote it, or a newer one.`,
  );
}

export function corrupt(what: string, why: string): GStreamError {
  return new GStreamError('CORRUPT_DATA', `${what} is corrupt: ${why}.`);
}
