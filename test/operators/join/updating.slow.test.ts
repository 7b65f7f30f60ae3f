import { expect, it } from 'vitest';
import { useBackends } from '../../support/backends.js';
import { CountingBackend } from '../../support/counting-backend.js';
import { expectModelResults, JOIN_TYPES, joinUnderTest } from './updating-model.js';

const backends = useBackends();

it.each(JOIN_TYPES)('gives a %s join of the rows as they stand after each firing', (type) =>
  expectModelResults(backends.cpu, type, 6, 40 + JOIN_TYPES.indexOf(type)),
);

it.each(['full', 'mark'])('gives a %s join on the GPU too', (type) =>
  expectModelResults(backends.gpu, type, 1, 3),
);

it.each([
  ['inner', 'none', Infinity],
  ['left', 'none', Infinity],
  ['full', 'safe', 1e6],
  ['semi', 'none', Infinity],
  ['anti', 'safe', Infinity],
  ['mark', 'failing', 1e6],
])(
  'a change to a %s join (condition: %s, TTL: %d) costs the same however large its key is',
  async (type, condition, ttlMs) => {
    async function rowsTouched(stored: number, large: number) {
      const backend = new CountingBackend();
      const join = joinUnderTest(backend, {
        type,
        key: 'equal',
        condition,
        updates: { left: true, right: true },
        ttlMs: { left: ttlMs, right: ttlMs },
        restoreEvery: Infinity,
        rowsPerFiring: 100_000,
      });
      const row = (at: number) => [1, 1 + (at % 3), `${at}`];
      await join.send(
        large,
        Array.from({ length: stored }, (_, at) => [row(at), 1]),
        0,
        0,
      );
      await join.send(1 - large, [[row(1), 1]], 1, 0);
      await join.fire(1, 0);
      backend.rows = 0;
      for (let position = 2; position < 6; position++) {
        // The first probe sorts what is stored.
        if (position === 3) backend.rows = 0;
        await join.send(
          large,
          [
            [row(position), -1],
            [row(stored + position), 1],
          ],
          position,
          position,
        );
        await join.fire(position, position);
      }
      await join.release();
      return backend.rows;
    }
    for (const large of [0, 1])
      expect(await rowsTouched(20_000, large)).toBeLessThan(1.2 * (await rowsTouched(5000, large)));
  },
);
