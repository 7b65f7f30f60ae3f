import { setImmediate } from 'node:timers/promises';

const TURN_MS = 20;

/** A pause for long work on the host, which lets the event loop turn now and then, so that heartbeats go out. */
export function takeTurns(): () => Promise<void> | undefined {
  let turnedAtMs = performance.now();
  return () => {
    if (performance.now() - turnedAtMs < TURN_MS) return undefined;
    turnedAtMs = performance.now();
    return setImmediate();
  };
}
