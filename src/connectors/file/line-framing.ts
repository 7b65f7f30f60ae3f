import { spanBytes, type PackedValues } from '../../data/records.js';
import { LINE_FEED } from '../../scalars/text/ascii.js';

/** How encoded rows become a file. */
export interface FileFraming {
  /** What the file begins with. Rows can be added to any file that begins so. */
  readonly header: Buffer;
  frame(values: PackedValues): Buffer;
}

export const LINES: FileFraming = { header: Buffer.alloc(0), frame: joinLines };

/** Copies the values once, to the buffer's end, and slides each into place: no view is made per line. */
function joinLines(values: PackedValues): Buffer {
  const { count, bytes, starts, lengths } = values;
  const span = spanBytes(values);
  const lines = Buffer.allocUnsafe(count + span);
  lines.set(bytes.subarray(starts[0], starts[0] + span), count);
  let end = 0;
  for (let index = 0; index < count; index++) {
    const start = count + starts[index] - starts[0];
    const length = Math.max(lengths[index], 0);
    lines.copyWithin(end, start, start + length);
    end += length;
    lines[end++] = LINE_FEED;
  }
  return lines.subarray(0, end);
}
