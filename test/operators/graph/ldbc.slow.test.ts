import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ROOT } from '../../../scripts/paths.js';
import { temporaryFolder } from '../../../scripts/services/cleanup.js';
import { bfs, connectedComponents, pageRank, shortestPaths } from '../../../src/index.js';
import { gstream } from '../../e2e/support/command.js';
import { useBackends } from '../../support/backends.js';
import { runAsJob } from './in-parts.js';

const GRAPHS = join(process.env.GSTREAM_SHARED ?? join(ROOT, '../shared'), 'graphs');
const UNREACHED = ['9223372036854775807', 'Infinity'];
const FOLDERS = { bfs: 'bfs', sssp: 'sssp', pagerank: 'pr', components: 'wcc' };

const backends = useBackends();
const isPresent = existsSync(GRAPHS);
if (!isPresent)
  console.warn(
    `NOT CHECKED: LDBC's graphs are not in ${GRAPHS}. Set GSTREAM_SHARED to the folder above them.`,
  );

const cellsOf = (path: string) =>
  readFileSync(join(GRAPHS, path), 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.trim().split(/\s+/));

/** From an adjacency list, or else from the files of vertices and of edges. */
function edgeLines(input: string, undirected: boolean): string[] {
  if (existsSync(join(GRAPHS, `${input}.e`)))
    return [...cellsOf(`${input}.v`), ...cellsOf(`${input}.e`)].map((cells) => cells.join(' '));
  return cellsOf(input).flatMap(([vertex, ...neighbours]) => [
    vertex,
    ...neighbours
      .filter((other) => !undirected || Number(vertex) <= Number(other))
      .map((other) => `${vertex} ${other}`),
  ]);
}

async function runExample(lines: string[], params: Record<string, unknown>) {
  const folder = temporaryFolder('graph');
  onTestFinished(folder.remove);
  const edges = join(folder.path, 'edges.txt');
  writeFileSync(edges, lines.join('\n'));
  const flags = Object.entries({ ...params, edges }).flatMap(([name, value]) => [
    '--param',
    `${name}=${value}`,
  ]);
  return gstream(['run', join(ROOT, 'examples/graph.ts'), '--log-format', 'json', ...flags]);
}

/** As the example would, but with no process of its own. */
function runInParts(lines: string[], { algorithm, source, iterations, undirected }, parts: number) {
  const options = { directed: !undirected, parts };
  const algorithms = {
    bfs: bfs({ source, ...options }),
    sssp: shortestPaths({ source, ...options }),
    pagerank: pageRank({ iterations, ...options }),
    components: connectedComponents({ parts }),
  };
  const edges = lines.map((line) => {
    const [from, to = null, weight = 1] = line.split(' ').map(Number);
    return { source: from, target: to, weight };
  });
  return runAsJob(backends.gpu, algorithms[algorithm], edges);
}

const cases = Object.entries(FOLDERS).flatMap(([algorithm, folder]) =>
  [false, true].flatMap((undirected) => {
    const own = `${folder}/${undirected ? 'undir' : 'dir'}`;
    const example = `example/example-${undirected ? 'undirected' : 'directed'}`;
    return [
      { input: `${own}-input`, output: `${own}-output`, source: 1, iterations: undirected ? 26 : 14 },
      {
        input: example,
        output: `${example}-${folder.toUpperCase()}`,
        source: undirected ? 2 : 1,
        iterations: 2,
      },
    ].map((files) => ({ ...files, algorithm, undirected }));
  }),
);

describe.skipIf(!isPresent)(
  "examples/graph.ts gives LDBC Graphalytics' results, and so do 2 and 5 parts",
  () => {
    it.each(cases)('$output', async ({ input, output, ...params }) => {
      const lines = edgeLines(input, params.undirected);
      const { status, errors, stdout } = await runExample(lines, params);
      expect([status, errors]).toEqual([0, []]);
      const tolerance = { pagerank: 1e-4, sssp: 1e-14 }[params.algorithm] ?? 0;
      const near = (text: string) => ({
        asymmetricMatch: (value: unknown) =>
          typeof value === 'number' && Math.abs(value - Number(text)) <= tolerance * Number(text),
        toString: () => text,
      });
      const expected = cellsOf(output).map(([vertex, value]) => ({
        vertex: Number(vertex),
        value: UNREACHED.includes(value) ? null : near(value),
      }));
      const found = stdout
        .trim()
        .split('\n')
        .map((line) => JSON.parse(line));
      expect(found).toEqual(expected.sort((a, b) => a.vertex - b.vertex));
      for (const parts of [2, 5]) expect(await runInParts(lines, params, parts)).toEqual(found);
    });
  },
);

it('examples/graph.ts runs parts in one process', async () => {
  const { status, stdout } = await runExample(['1 2', '2 3 0.5', '1 3 2', '4'], {
    algorithm: 'sssp',
    parts: 3,
  });
  expect([status, stdout.trim().split('\n').sort()]).toEqual([
    0,
    [0, 1, 1.5, null].map((value, at) => JSON.stringify({ vertex: at + 1, value })),
  ]);
});

it('examples/graph.ts stops at a negative cycle, and prints nothing', async () => {
  const { status, errors, stdout } = await runExample(['1 2', '2 3 -2', '3 1 0.5'], { algorithm: 'sssp' });
  expect([status, stdout, errors]).toEqual([1, '', [expect.stringMatching(/cycle of negative weight/)]]);
});
