import type { DatabaseAccessOf } from '../../connectors/connector.js';
import { describeLocation } from '../../topology/locations.js';
import { lookupsOf } from '../../topology/lookup-join.js';
import type { Plan } from '../../topology/plan.js';
import { isTransient, persist, type Services } from '../cluster/services.js';
import { databaseSinksOf, openWriter } from './database-sink.js';
import { openReader } from './lookups.js';

export interface TableCheck {
  readonly name: string;
  /** Fails as the job would, at a wrong login, table, column or key. It changes nothing. */
  run(): Promise<void>;
}

export function tableChecksOf(plan: Plan, accessOf: DatabaseAccessOf | undefined): TableCheck[] {
  return [
    ...databaseSinksOf(plan).map((sink) => ({
      name: `output ${describeLocation(sink.location)}`,
      run: async () => (await openWriter(sink, accessOf)).close(),
    })),
    ...lookupsOf(plan).map((step) => ({
      name: step.name,
      run: async () => (await openReader(step, accessOf)).close(),
    })),
  ];
}

/** Skips a database that is down: the lanes wait for it, and check it then. */
export async function checkTablesThatAnswer(plan: Plan, accessOf: DatabaseAccessOf): Promise<void> {
  for (const check of tableChecksOf(plan, accessOf)) {
    await check.run().catch((error: unknown) => {
      if (!isTransient(error)) throw error;
    });
  }
}

/** If a database is down, this waits until it is back. */
export async function checkTables(
  plan: Plan,
  accessOf: DatabaseAccessOf | undefined,
  services: Pick<Services, 'clock' | 'logger'>,
  stop: AbortSignal,
): Promise<void> {
  for (const check of tableChecksOf(plan, accessOf)) await persist(services, stop, () => check.run());
}
