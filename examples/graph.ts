import {
  bfs,
  connectedComponents,
  csv,
  file,
  job,
  json,
  pageRank,
  shortestPaths,
  stdout,
  t,
} from 'gstream-gpu';

const Edge = t.row({ source: t.int64, target: t.int64.nullable(), weight: t.float64.nullable() });
const lines = csv(Edge, { header: false, delimiter: 'whitespace', comments: '#%', allowMissing: true });

// Reads `source target [weight]` lines, and prints a value for each vertex. A line with one id is a vertex alone.
//
//   gstream run examples/graph.ts --param algorithm=bfs|sssp|pagerank|components --param edges=FILE
//     [--param source=1] [--param iterations=20] [--param undirected=true] [--param parts=1]
export default job('graph', (env) => {
  const param = (name: string, form: RegExp, expected: string, defaultValue?: string): string => {
    const value = env.param(name, defaultValue);
    if (!form.test(value)) throw new Error(`--param ${name} must be ${expected}, not "${value}".`);
    return value;
  };
  const algorithm = param(
    'algorithm',
    /^(bfs|sssp|pagerank|components)$/,
    'bfs, sssp, pagerank or components',
  );
  const source = BigInt(param('source', /^-?\d+$/, 'the id of a vertex', '1'));
  const iterations = Number(param('iterations', /^\d+$/, 'a whole number', '20'));
  const directed = param('undirected', /^(true|false)$/, 'true or false', 'false') === 'false';
  const parts = Number(param('parts', /^\d+$/, 'a whole number', '1'));

  const edges = env
    .from(file(env.param('edges'), lines))
    .select((edge) => ({ source: edge.source, target: edge.target, weight: edge.weight.orElse(1) }));
  const output = stdout(json());
  if (algorithm === 'bfs') edges.apply(bfs({ source, directed, parts })).to(output);
  if (algorithm === 'sssp') edges.apply(shortestPaths({ source, directed, parts })).to(output);
  if (algorithm === 'pagerank') edges.apply(pageRank({ iterations, directed, parts })).to(output);
  if (algorithm === 'components') edges.apply(connectedComponents({ parts })).to(output);
});
