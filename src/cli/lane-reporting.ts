import { messageOf } from '../data/errors.js';
import type { LaneRecorder } from '../monitoring/collecting/lane-recorder.js';
import type { Logger } from '../ports/logger.js';
import type { LaneMessage } from '../runtime/supervisor.js';

const INTERVAL_MS = 1000;

/**
 * Reports to the pod every second, which also shows that the event loop is alive. Call the result to send the last
 * report.
 */
export function startReporting(recorder: LaneRecorder, logger: Logger): () => Promise<void> {
  const send = (): Promise<void> =>
    new Promise<void>((resolve) => {
      process.send?.({ laneReport: recorder.takeReport() } satisfies LaneMessage, undefined, undefined, () =>
        resolve(),
      );
    }).catch((error: unknown) => logger.warn({}, `A lane could not report to its pod. ${messageOf(error)}`));
  const timer = setInterval(() => void send(), INTERVAL_MS);
  return () => {
    clearInterval(timer);
    return send();
  };
}
