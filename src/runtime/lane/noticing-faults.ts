import type { LaneWatch } from '../../ports/metrics.js';
import { isTransient } from '../cluster/services.js';

/** For an attempt that `persist` repeats, so that an outage shows as one, and not as a stuck lane. */
export function noticingFaults<T>(watch: LaneWatch | undefined, attempt: Promise<T>): Promise<T> {
  return attempt.catch((error: unknown) => {
    if (isTransient(error)) watch?.fault(error);
    throw error;
  });
}
