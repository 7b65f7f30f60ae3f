import { invalidJob } from '../topology/invalid-job.js';
import type { Location } from '../topology/locations.js';
import { PlanBuilder } from '../topology/plan-builder.js';
import type { Relation } from './queries/relation.js';
import type { Settings } from './settings.js';
import { fail, type Located } from './sql-error.js';
import type { View } from './syntax/ast.js';
import { ScriptCluster, type KafkaProperties } from './tables/kafka-properties.js';
import type { TableRead } from './tables/shared-topics.js';
import type { SqlTable } from './tables/table.js';
import type { TimeKind } from './values/value.js';

export interface StoredView {
  readonly kind: 'view';
  readonly view: View;
  /** As it was where the view was defined. */
  readonly catalog: Catalog;
}

const MAX_SUBQUERY_ATTEMPTS = 2000;

export type Catalog = ReadonlyMap<string, SqlTable | StoredView>;

/**
 * One pass over a script's queries. A source must be given its time before any query reads it, so a first
 * pass finds which time the queries use, and a second builds the plan.
 */
export class Planning {
  readonly plan = new PlanBuilder();
  /** The kind of time that this pass has found each table to need. */
  readonly clocks = new Map<SqlTable, TimeKind>();
  readonly cluster = new ScriptCluster();
  /** By each source's own location object. */
  readonly reads = new Map<Location, TableRead>();
  /** Where each table that is read or written is, by its name. */
  readonly tables = new Map<string, Location>();
  /** The outer values of correlated subqueries, as tables with names that no script can write. */
  readonly domains = new Map<string, Relation>();
  private relations = new Map<object, Relation>();
  private subqueryAttempts = 0;

  constructor(
    readonly settings: Settings,
    /** The clocks that the first pass found. Undefined during the first pass. */
    readonly knownClocks?: ReadonlyMap<SqlTable, TimeKind>,
  ) {}

  /** A table or a view is computed once, however many queries read it. */
  once(key: object, build: () => Relation): Relation {
    const relation = this.relations.get(key) ?? build();
    this.relations.set(key, relation);
    return relation;
  }

  /** An attempt that throws, or gives nothing, leaves no nodes behind, whose operators would use up ids. */
  tryOut<T>(attempt: () => T | undefined): T | undefined {
    const [nodeCount, relations] = [this.plan.nodes.length, new Map(this.relations)];
    let result: T | undefined;
    try {
      return (result = attempt());
    } finally {
      if (result === undefined) [this.plan.nodes.length, this.relations] = [nodeCount, relations];
    }
  }

  /**
   * Numbers the next subquery. It also bounds the attempts at planning, which multiply as correlated subqueries nest.
   */
  nextSubquery(where: Located): number {
    if (++this.subqueryAttempts <= MAX_SUBQUERY_ATTEMPTS) return this.subqueryAttempts;
    return fail(where, 'This script has too many subqueries, or they nest too deeply. Write some as joins.');
  }

  useClock(table: SqlTable, clock: TimeKind): void {
    if ((this.clocks.get(table) ?? clock) !== clock) {
      throw invalidJob(
        `Using the table "${table.name.text}" by both event time and processing time is not supported. Use one.`,
      );
    }
    this.clocks.set(table, clock);
  }

  useCluster(properties: KafkaProperties | undefined): void {
    if (properties) this.cluster.add(properties);
  }
}
