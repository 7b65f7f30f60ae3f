const WORD = 2 ** 32;

/** Consecutive rows of one key for a kernel to consume. */
export interface Span {
  readonly first: number;
  readonly end: number;
  /** The key's index in the state. */
  readonly key: number;
  /** How many of the key's rows came before. */
  readonly position: number;
}

/** Spans that ascend and are not empty, as `GsSpan`s in harness.wgsl. */
export class Spans {
  readonly words: Uint32Array;
  readonly count: number;
  /** In all the spans. */
  readonly rows: number = 0;

  /** Each is cut into spans of `atMost` rows. */
  constructor(spans: readonly Span[], atMost: number) {
    this.count = spans.reduce(
      (sum, { first, end }) => sum + Math.max(Math.ceil((end - first) / atMost), 1),
      0,
    );
    const words = (this.words = new Uint32Array(6 * this.count));
    let at = 0;
    for (const { first, end, key, position } of spans) {
      for (let start = first; start < end; start += atMost) {
        const before = position + start - first;
        words[at++] = start;
        words[at++] = Math.min(start + atMost, end);
        words[at++] = key;
        words[at++] = this.rows + start - first;
        words[at++] = before;
        words[at++] = before / WORD;
      }
      this.rows += end - first;
    }
  }
}
