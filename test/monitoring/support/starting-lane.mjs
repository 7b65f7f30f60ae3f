import process from 'node:process';
import { setTimeout } from 'node:timers';

// A lane that is ready after a delay, and reports that and its start.
process.on('message', ({ delayMs, start, stop }) => {
  if (stop) process.disconnect();
  else if (start) process.send({ laneReport: 'started' });
  else setTimeout(() => process.send({ laneReady: true, laneReport: 'ready' }), delayMs);
});
