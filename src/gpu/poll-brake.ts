/** A turn of the event loop that is over this soon has done nothing but poll. */
const EMPTY_TURN_MS = 0.06;
/** A nap lasts this share of the time spent waiting so far. That bounds how late an answer is noticed. */
const NAP_SHARE = 1 / 8;
const NAP_MS = { LEAST: 0.02, MOST: 1 } as const;

const neverChanged = new Int32Array(new SharedArrayBuffer(4));

/**
 * While a mapping is pending, Dawn polls on every turn of the event loop. That takes a whole core, and each
 * poll leaves garbage that only a full collection frees. So turns that find nothing to do end in a nap.
 */
export class PollBrake {
  private isTurning = false;
  private turnStartMs = 0;
  private waitingSinceMs = 0;

  constructor(private readonly isPolling: () => boolean) {}

  /** Call as a wait for the device begins. */
  engage(): void {
    this.turnStartMs = this.waitingSinceMs = performance.now();
    if (!this.isTurning) setImmediate(this.endTurn);
    this.isTurning = true;
  }

  private readonly endTurn = (): void => {
    this.isTurning = this.isPolling();
    if (!this.isTurning) return;
    const nowMs = performance.now();
    const napMs = Math.min(NAP_SHARE * (nowMs - this.waitingSinceMs), NAP_MS.MOST);
    if (nowMs - this.turnStartMs < EMPTY_TURN_MS && napMs >= NAP_MS.LEAST)
      Atomics.wait(neverChanged, 0, 0, napMs);
    this.turnStartMs = performance.now();
    setImmediate(this.endTurn);
  };
}
