/** As much of kafkajs's queue of requests as the patch needs. */
export interface RequestQueue {
  pending: unknown[];
  scheduleCheckPendingRequests: (this: RequestQueue) => void;
}

/**
 * With nothing queued, kafkajs would re-arm a timer every millisecond for ever, with a negative delay of which newer
 * versions of Node warn. Give this one queue, or the prototype of all.
 */
export function stopIdleTimer(queue: RequestQueue): void {
  const schedule = queue.scheduleCheckPendingRequests;
  queue.scheduleCheckPendingRequests = function (): void {
    if (this.pending.length > 0) schedule.call(this);
  };
}
