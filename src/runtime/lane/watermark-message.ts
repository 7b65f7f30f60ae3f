import { seal, sealJson, unseal, unsealJson, versionIn } from '../../state/envelope.js';

/*
 * A lane's message to every partition of a shuffle, so its size should hardly grow with their number. Its payload:
 *
 *   0  u32  groups
 *   4  for each group of tasks that have the same to say:
 *        f64 watermark, u32 senders, u32 first task, u32 span up to its last task, u32 bytes of gaps,
 *        and then, unless the tasks are consecutive, a bit for each of the span: set if it is not in the group
 *      then the stage's name, in UTF-8
 *
 * All are little-endian. Version 1 is a `WatermarkMessage` as JSON.
 */
const GROUPS_START = 4;
const GROUP_BYTES = 24;

/** One sending task's promise: it will send nothing more that is due at or before this. */
export interface SenderWatermark {
  /** The task's number in its stage. For a source, its number in the roster. */
  readonly partition: number;
  readonly watermarkMs: number;
  /** How many tasks the sending stage has. */
  readonly senders: number;
}

export interface WatermarkMessage {
  readonly stage: string;
  readonly tasks: readonly SenderWatermark[];
}

export function encodeWatermarks({ stage, tasks }: WatermarkMessage): Uint8Array {
  const groups = new Map<string, SenderWatermark[]>();
  for (const task of tasks.toSorted((a, b) => a.partition - b.partition)) {
    const key = `${task.watermarkMs} ${task.senders}`;
    if (!groups.get(key)?.push(task)) groups.set(key, [task]);
  }
  const head = Buffer.alloc(GROUPS_START);
  head.writeUInt32LE(groups.size);
  return seal('watermarks', [head, ...[...groups.values()].map(encodeGroup), Buffer.from(stage)]);
}

function encodeGroup(tasks: readonly SenderWatermark[]): Buffer {
  const [{ watermarkMs, senders, partition: first }] = tasks;
  const span = tasks[tasks.length - 1].partition - first + 1;
  const gaps = Buffer.alloc(span === tasks.length ? 0 : Math.ceil(span / 8), 0xff);
  if (gaps.length > 0) {
    for (const { partition } of tasks) gaps[(partition - first) >> 3] &= ~(1 << ((partition - first) & 7));
  }
  const head = Buffer.alloc(GROUP_BYTES);
  let at = head.writeDoubleLE(watermarkMs);
  for (const word of [senders, first, span, gaps.length]) at = head.writeUInt32LE(word, at);
  return Buffer.concat([head, gaps]);
}

/** The only version that release 0.1.0 reads. */
export function encodeWatermarksV1(message: WatermarkMessage): Uint8Array {
  return sealJson('watermarks', message, 1);
}

export function decodeWatermarks(bytes: Uint8Array, what: string): WatermarkMessage {
  if (versionIn(bytes) === 1) return unsealJson('watermarks', bytes, what) as WatermarkMessage;
  const payload = unseal('watermarks', bytes, what);
  const tasks: SenderWatermark[] = [];
  let at = GROUPS_START;
  for (let left = payload.readUInt32LE(0); left > 0; left--) {
    const watermarkMs = payload.readDoubleLE(at);
    const [senders, first, span, gapBytes] = [8, 12, 16, 20].map((to) => payload.readUInt32LE(at + to));
    at += GROUP_BYTES;
    for (let index = 0; index < span; index++) {
      const isGap = gapBytes > 0 && (payload[at + (index >> 3)] >> (index & 7)) & 1;
      if (!isGap) tasks.push({ partition: first + index, watermarkMs, senders });
    }
    at += gapBytes;
  }
  return { stage: payload.toString('utf8', at), tasks };
}
