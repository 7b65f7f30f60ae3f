import { createRequire } from 'node:module';
import { stopIdleTimer, type RequestQueue } from '../src/connectors/kafka/transport/idle-timer.js';

/** Mends all of a script's kafkajs clients, as the Kafka connector mends its own connections. */
export function stopKafkajsIdleTimer(): void {
  const { prototype } = createRequire(import.meta.url)('kafkajs/src/network/requestQueue') as {
    prototype: RequestQueue;
  };
  stopIdleTimer(prototype);
}
