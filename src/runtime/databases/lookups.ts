import type { DatabaseAccessOf, DatabaseConnector } from '../../connectors/connector.js';
import type { DatabaseReader, FindRows } from '../../ports/database.js';
import { databaseAt, type Location } from '../../topology/locations.js';
import { lookupsOf, type TableLookup } from '../../topology/lookup-join.js';
import { isTransient, persist, type Services } from '../cluster/services.js';
import type { Engine } from '../dataflow/engine.js';
import { cached } from './lookup-cache.js';
import { Reconnecting } from './reconnecting.js';

export function openReader(
  { table, shape }: TableLookup,
  accessOf?: DatabaseAccessOf,
): Promise<DatabaseReader> {
  const database = databaseAt(table.location) as DatabaseConnector<Location>;
  return database.openReader(table.location, shape, accessOf?.(database.flagPrefix) ?? {});
}

/**
 * Runs `work` with an engine whose lookup joins can reach their tables. A lookup waits through an outage in the middle of
 * its batch, and gives up only at `stop`.
 */
export async function withLookups<T>(
  engine: Engine,
  services: Pick<Services, 'clock' | 'logger'>,
  stop: AbortSignal,
  work: (engine: Engine) => Promise<T>,
): Promise<T> {
  const steps = lookupsOf(engine.plan);
  const { watch } = engine.metrics;
  const readers = steps.map((step) => new Reconnecting(() => openReader(step, engine.databaseAccessOf)));
  const lookups = steps.map((step, index) => {
    const find: FindRows = (keys) =>
      persist(services, stop, async () => {
        try {
          const found = await readers[index].use((reader) => reader.find(keys));
          watch?.databaseAnswers(step.name);
          return found;
        } catch (error) {
          if (isTransient(error)) watch?.fault(error, step.name);
          throw error;
        }
      });
    return [step, step.table.cache ? cached(find, step.table.cache, services.clock) : find] as const;
  });
  try {
    return await work({ ...engine, lookups: new Map(lookups) });
  } finally {
    await Promise.all(readers.map((reader) => reader.close()));
  }
}
