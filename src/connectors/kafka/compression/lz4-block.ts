/*
 * A block is `(token:int8 [more length] literals distance:int16 [more length])...`, less the last match. The
 * token's halves are the two lengths, and 15 says that more follows.
 */
const MIN_MATCH = 4;
const MORE_FOLLOWS = 15;
/** Copies move whole strides where there is room for the excess. */
const STRIDE = 8;

/** What a block inflates to, from its lengths alone. */
export function measureBlock(block: Uint8Array): number {
  const end = block.length;
  let at = 0;
  const extended = (nibble: number): number => {
    let length = nibble;
    for (let goesOn = nibble === MORE_FOLLOWS; goesOn && at < end; goesOn = block[at++] === 255)
      length += block[at];
    return length;
  };
  let size = 0;
  while (at < end) {
    const token = block[at++];
    const literals = extended(token >> 4);
    at += literals + 2;
    size += literals + (at <= end ? MIN_MATCH + extended(token & 15) : 0);
  }
  return size;
}

/**
 * Inflates to `output` from `start` on, and returns where that ends. Matches may reach back to the beginning of
 * `output`, and the rest of it may be overwritten. The views throw at any access beyond their ends.
 */
export function inflateBlock(block: DataView, output: DataView, start: number): number {
  const end = block.byteLength | 0;
  const outputEnd = output.byteLength | 0;
  let at = 0;
  let to = start | 0;
  for (;;) {
    const token = block.getUint8(at++);
    let literals = token >> 4;
    if (literals === MORE_FOLLOWS) {
      for (let more = 255; more === 255; literals += more) more = block.getUint8(at++);
    }
    if (literals + STRIDE <= end - at && literals + STRIDE <= outputEnd - to)
      copyStrides(block, at, output, to, literals);
    else copyBytes(block, at, output, to, literals);
    at += literals;
    to += literals;
    if (at === end) return to;

    const distance = block.getUint16(at, true);
    at += 2;
    let length = (token & 15) + MIN_MATCH;
    if (length === MORE_FOLLOWS + MIN_MATCH) {
      for (let more = 255; more === 255; length += more) more = block.getUint8(at++);
    }
    if (distance === 0) throw new Error('a match has no distance');
    if (distance >= STRIDE && length + STRIDE <= outputEnd - to)
      copyStrides(output, to - distance, output, to, length);
    else copyBytes(output, to - distance, output, to, length);
    to += length;
  }
}

function copyStrides(source: DataView, from: number, target: DataView, to: number, length: number): void {
  let done = 0;
  do {
    // A double is the widest that JavaScript moves at once, and keeps its bits unless it is NaN.
    const stride = source.getFloat64((from + done) | 0, true);
    if (Number.isNaN(stride)) copyBytes(source, from + done, target, to + done, STRIDE);
    else target.setFloat64((to + done) | 0, stride, true);
    done = (done + STRIDE) | 0;
  } while (done < length);
}

function copyBytes(source: DataView, from: number, target: DataView, to: number, length: number): void {
  for (let done = 0; done < length; done++) target.setUint8(to + done, source.getUint8(from + done));
}
