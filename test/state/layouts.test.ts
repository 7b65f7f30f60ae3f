import { expect, test } from 'vitest';
import { describeType } from '../../src/data/types.js';
import { kafka } from '../../src/index.js';
import { shapeOf } from '../../src/runtime/cluster/job-shape.js';
import { RESULTS, VIEWS } from '../runtime/simulation/operator-jobs.js';
import { planOf } from '../support/run-job.js';

// Users' checkpoints and savepoints depend on these. A change needs a migration, not a new snapshot.
test('operators keep the signatures and columns that stored state was written with', async () => {
  const lines = Object.entries({ ...RESULTS, ...VIEWS }).flatMap(([name, results]) => {
    const plan = planOf((env) => results(env).to(kafka('out')));
    const tables = plan.keyed.flatMap(({ operator }) => operator.tables);
    const layouts = tables.map(({ columns }) =>
      columns.map((column) => `${column.name}: ${describeType(column.type)}`),
    );
    return [
      name,
      `  ${JSON.stringify(shapeOf(plan))}`,
      ...layouts.map((columns) => `  ${columns.join(', ')}`),
    ];
  });
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('layouts.txt');
});
