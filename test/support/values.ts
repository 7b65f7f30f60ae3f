/** The whole numbers from `from` up to `to`, which is left out. */
export const range = (from: number, to: number) => Array.from({ length: to - from }, (_, at) => from + at);

export const hex = (text: string) => Buffer.from(text.replaceAll(' ', ''), 'hex');

export const latin1 = (bytes: Uint8Array | null) => bytes && Buffer.from(bytes).toString('latin1');

export const failureOf = (call: Promise<unknown>) =>
  call.then(
    () => 'no failure',
    ({ code, message }) => `${code} ${message}`,
  );

/** Big-endian two's complement, as short as can be. */
export function decimalBytes(unscaled: bigint): Buffer {
  let length = 1;
  while (BigInt.asIntN(8 * length, unscaled) !== unscaled) length++;
  return Buffer.from(
    BigInt.asUintN(8 * length, unscaled)
      .toString(16)
      .padStart(2 * length, '0'),
    'hex',
  );
}
