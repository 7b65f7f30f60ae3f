import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { useBackends } from '../support/backends.js';
import { casesIn, expectFlinkRows } from './flink-rows.js';
import { CONFORMANCE, planSql, runOnFiles } from './support.js';

interface Variant {
  readonly title: string;
  readonly backend: 'cpu' | 'gpu';
  readonly partitions?: number;
  readonly options?: Parameters<typeof runOnFiles>[3];
}

/** Runs every script of `conformance/` in each of these ways, and expects the rows that Flink gave. */
export function describeConformance(variants: readonly Variant[]) {
  const backends = useBackends();
  describe.each(variants)("Flink's rows on the $title", ({ backend, partitions, options }) => {
    it.each(casesIn(CONFORMANCE))('%s', async (name) => {
      const plan = planSql(readFileSync(join(CONFORMANCE, `${name}.sql`), 'utf8'));
      const { bytes, restores } = await runOnFiles(backends[backend], plan, partitions, options);
      expectFlinkRows(bytes('stdout'), CONFORMANCE, name);
      if (options?.restoreEvery && plan.nodes.some(({ kind }) => kind === 'operator')) {
        expect(restores).toBeGreaterThan(0);
      }
    });
  });
}
