import type { DatabaseAccessOf } from '../../connectors/connector.js';
import type { HostStep } from '../../operators/core/steps.js';
import type { FindRows } from '../../ports/database.js';
import type { Metrics } from '../../ports/metrics.js';
import type { Registries } from '../../ports/schema-registry.js';
import type { StateMemory } from '../../state/state-memory.js';
import type { Plan } from '../../topology/plan.js';
import type { Sizes } from './sizes.js';

/** What every way of running a job needs: its plan, memory for its state, and its links to the outside. */
export interface Engine {
  readonly plan: Plan;
  readonly memory: StateMemory;
  readonly sizes: Sizes;
  readonly metrics: Metrics;
  readonly registries?: Registries;
  /** A test wants to see the rows that a blackhole would drop. */
  readonly keepsAllRows?: boolean;
  readonly databaseAccessOf?: DatabaseAccessOf;
  /** For each lookup join, how it reaches its table. */
  readonly lookups?: ReadonlyMap<HostStep, FindRows>;
}
