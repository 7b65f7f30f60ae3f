// The four algorithms as plainly as they can be written, and seeded graphs to try them on.

export type Id = number | bigint | string;
export interface Edge<V = Id> {
  source: V;
  target: V | null;
  weight: number;
}

export function seeded(seed: number): () => number {
  let state = seed;
  return () => (state = (Math.imul(state, 1664525) + 1013904223) >>> 0) / 2 ** 32;
}

/** Has a hub of several pieces in each direction, a long tail, loops, repeated edges, an island and a lone vertex. */
export function skewedGraph(seed: number, vertices = 700, tail = 12): Edge<number>[] {
  const random = seeded(seed);
  const pick = () => Math.floor(vertices * random() ** 3);
  const pairs = Array.from({ length: 3 * vertices }, () => [pick(), pick()]);
  for (let spoke = 0; spoke < 1100; spoke++) pairs.push([0, pick()], [pick(), 1]);
  for (let step = 0; step < tail; step++) pairs.push([step === 0 ? 1 : vertices + step, vertices + step + 1]);
  pairs.push([-5, -6], [-7, -6]);
  const edges = pairs.map(([source, target]) => ({ source, target, weight: random() }));
  return [...edges, { source: -9, target: null, weight: 0 }];
}

function verticesOf<V>(edges: Edge<V>[]): V[] {
  const ids = edges.flatMap(({ source, target }) => (target === null ? [source] : [source, target]));
  return [...new Set(ids)].sort((a, b) => (a < b ? -1 : 1));
}

function arcsOf<V>(edges: Edge<V>[], directed: boolean): { from: V; to: V; weight: number }[] {
  return edges.flatMap(({ source, target, weight }) => {
    if (target === null) return [];
    const back = directed || source === target ? [] : [{ from: target, to: source, weight }];
    return [{ from: source, to: target, weight }, ...back];
  });
}

/** Offers values along the arcs until none is less than its target's. */
function settle<V, T>(
  values: Map<V, T | null>,
  arcs: ReturnType<typeof arcsOf<V>>,
  offer: (value: T, weight: number) => T,
) {
  for (let hasChanged = true; hasChanged;) {
    hasChanged = false;
    for (const { from, to, weight } of arcs) {
      const [known, held] = [values.get(from)!, values.get(to)!];
      if (known === null || (held !== null && held <= offer(known, weight))) continue;
      values.set(to, offer(known, weight));
      hasChanged = true;
    }
  }
  return [...values].map(([vertex, value]) => ({ vertex, value }));
}

export function distances<V>(edges: Edge<V>[], source: V, directed = true) {
  const start = new Map(verticesOf(edges).map((vertex) => [vertex, vertex === source ? 0 : null]));
  return settle<V, number>(start, arcsOf(edges, directed), (distance, weight) => distance + weight);
}

export function depths<V>(edges: Edge<V>[], source: V, directed = true) {
  return distances(
    edges.map((edge) => ({ ...edge, weight: 1 })),
    source,
    directed,
  );
}

export function components<V>(edges: Edge<V>[]) {
  return settle<V, V>(
    new Map(verticesOf(edges).map((vertex) => [vertex, vertex])),
    arcsOf(edges, false),
    (label) => label,
  );
}

export function ranks<V>(edges: Edge<V>[], iterations: number, directed = true) {
  const [vertices, arcs] = [verticesOf(edges), arcsOf(edges, directed)];
  const degrees = new Map<V, number>();
  for (const { from } of arcs) degrees.set(from, (degrees.get(from) ?? 0) + 1);
  let rank = new Map(vertices.map((vertex) => [vertex, 1 / vertices.length]));
  for (let iteration = 0; iteration < iterations; iteration++) {
    const dangling = vertices.reduce((sum, vertex) => sum + (degrees.has(vertex) ? 0 : rank.get(vertex)!), 0);
    const next = new Map(vertices.map((vertex) => [vertex, (0.15 + 0.85 * dangling) / vertices.length]));
    for (const { from, to } of arcs)
      next.set(to, next.get(to)! + (0.85 * rank.get(from)!) / degrees.get(from)!);
    rank = next;
  }
  return [...rank].map(([vertex, value]) => ({ vertex, value }));
}
