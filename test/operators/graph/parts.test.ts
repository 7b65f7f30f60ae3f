import { expect, it, onTestFinished, vi } from 'vitest';
import { bfs, connectedComponents, graphAlgorithm, lit, pageRank, sum, t } from '../../../src/index.js';
import { LocalMailbox } from '../../../src/operators/parts/mailbox.js';
import { useBackends } from '../../support/backends.js';
import { runAsJob } from './in-parts.js';
import { components, depths, skewedGraph } from './references.js';
import { edgesOf } from './support.js';

const backends = useBackends();
const run = (algorithm, edges) => runAsJob(backends.gpu, algorithm, edges);

it('finds the components of a skewed graph in three parts', async () => {
  const edges = skewedGraph(1, 300, 3);
  expect(await run(connectedComponents({ parts: 3 }), edges)).toEqual(components(edges));
});

it('takes more parts than there are vertices', async () => {
  const edges = edgesOf([1, 2], [3, null]);
  expect(await run(bfs({ source: 1, parts: 5 }), edges)).toEqual(depths(edges, 1));
});

it('sends a vertex once to a part, however many edges lead there', async () => {
  const send = vi.spyOn(LocalMailbox.prototype, 'send');
  onTestFinished(() => send.mockRestore());
  const bytesFor = async (edges) => {
    send.mockClear();
    await run(pageRank({ iterations: 2, parts: 2 }), edges);
    return send.mock.calls.reduce((sum, call) => sum + (call.at(1) as { bytes: Uint8Array }).bytes.length, 0);
  };
  const ids = [...Array(40).keys()];
  const ring = ids.flatMap((source) => ids.slice(0, 12).map((by) => [source, (source + by) % 40]));
  const all = ids.flatMap((source) => ids.map((target) => [source, target]));
  const sparse = await bytesFor(edgesOf(...(ring as [number, number][])));
  expect(sparse).toBeGreaterThan(2 * 8 * ids.length);
  expect(await bytesFor(edgesOf(...([...all, ...all] as [number, number][])))).toBe(sparse);
});

it('makes a window bad in all parts if a sum overflows in one', async () => {
  const algorithm = graphAlgorithm({
    parts: 3,
    state: t.row({ total: t.int32 }),
    run: (graph) => graph.edgeMap(graph.vertices, () => ({ total: sum(lit(2 ** 30)) })),
  });
  await expect(run(algorithm, edgesOf([1, 3], [2, 3], [3, 4]))).rejects.toThrow('integer overflow in a sum');
});

it.each([0, 1.5, 65, '2'])('refuses %j parts', (parts) => {
  expect(() => pageRank({ parts: parts as number })).toThrow('parts must be a whole number from 1 to 64');
});
