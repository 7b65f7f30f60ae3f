import type { LateNote, Origin } from '../../ports/metrics.js';
import { causeOf, greatestLateness, IDLE_LATE_REASON, LATE_REASON, MAX_SAMPLES } from './rejections.js';
import type { Rejection, RejectionSample } from '../status.js';
import type { Tally } from './tally.js';
import { shorten } from '../wording.js';

const MAX_CAUSES_PER_REPORT = 32;
/** Causes that agree up to their first colon are related. Beyond this many, they probably differ only in a value. */
const MAX_KIN = 4;
const MAX_KINDS = 256;

interface BadGroup {
  readonly stage: string;
  readonly cause: string;
  readonly samples: RejectionSample[];
  count: number;
}

/** Gathers the causes of one lane's late and bad records between two reports. */
export class RejectionRecorder {
  private readonly bad = new Map<string, BadGroup>();
  private readonly late = new Map<string, LateNote>();
  private readonly kin = new Map<string, Set<string>>();

  noteBad(stage: string, reason: string, origin: () => Origin, isValueFree: boolean): void {
    const cause = isValueFree ? reason : this.narrowed(causeOf(reason));
    const key = `${stage}\n${cause}`;
    let group = this.bad.get(key);
    if (!group && this.bad.size >= MAX_CAUSES_PER_REPORT) return;
    if (!group) this.bad.set(key, (group = { stage, cause: shorten(cause), samples: [], count: 0 }));
    group.count++;
    if (group.samples.length >= MAX_SAMPLES) return;
    const text = shorten(reason);
    if (group.samples.some((sample) => sample.reason === text)) return;
    group.samples.push({ reason: text, origin: describeOrigin(origin()) });
  }

  noteLate(stage: string, note: LateNote): void {
    const key = lateKey(stage, note.isIdle);
    this.late.set(key, { ...note, lateness: greatestLateness(note.lateness, this.late.get(key)?.lateness) });
  }

  /** Starts afresh. `tally` has the counts of the late records. */
  take(tally: Tally): Rejection[] {
    const atMs = Date.now();
    const bad = [...this.bad.values()].map(({ samples, ...group }): Rejection => {
      const [{ reason, origin }] = samples;
      return {
        kind: 'bad',
        ...group,
        reason: samples.length > 1 ? group.cause : reason,
        origin,
        samples,
        atMs,
      };
    });
    this.bad.clear();
    const late = Object.entries(tally).flatMap(([stage, { lateRecords = 0, idleLateRecords = 0 }]) => [
      ...this.takeLate(stage, false, lateRecords - idleLateRecords, atMs),
      ...this.takeLate(stage, true, idleLateRecords, atMs),
    ]);
    return [...bad, ...late];
  }

  private takeLate(stage: string, isIdle: boolean, count: number, atMs: number): Rejection[] {
    const note = this.late.get(lateKey(stage, isIdle));
    // A second step may find a record later than the first did, and adds nothing to the count.
    if (count === 0 && !note) return [];
    this.late.delete(lateKey(stage, isIdle));
    const origin = note ? describeOrigin(note.origin) : stage;
    const reason = isIdle ? IDLE_LATE_REASON : LATE_REASON;
    return [{ kind: 'late', stage, reason, origin, count, atMs, lateness: note?.lateness }];
  }

  /**
   * Merges related causes. A function's error may end in a word from the record, which no pattern can tell from its own
   * text.
   */
  private narrowed(cause: string): string {
    const [kind] = cause.split(': ', 1);
    if (this.kin.size >= MAX_KINDS && !this.kin.has(kind)) this.kin.clear();
    const known = this.kin.get(kind) ?? new Set();
    if (known.size < MAX_KIN) this.kin.set(kind, known.add(cause));
    return known.has(cause) ? cause : `${kind}: …`;
  }
}

function lateKey(stage: string, isIdle: boolean): string {
  return `${stage}\n${isIdle}`;
}

function describeOrigin(origin: Origin): string {
  const parts = Object.entries(origin).map(([name, value]) => `${name} ${value}`);
  return shorten(parts.join(', '));
}
