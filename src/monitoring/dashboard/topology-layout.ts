import type { JobStatus } from '../status.js';

export interface GridPosition {
  readonly column: number;
  /** In rows from the top; a node may stand between two. */
  readonly row: number;
}

export interface Layout {
  readonly columns: number;
  readonly rows: number;
  readonly cells: ReadonlyMap<string, GridPosition>;
  /** For each edge, the free cells that it passes through on its way across columns. */
  readonly waypoints: readonly (readonly GridPosition[])[];
}

/** Columns by depth. Within one, each node stands as near as it can to those that feed it. */
export function layOut({ nodes, edges }: Pick<JobStatus, 'nodes' | 'edges'>): Layout {
  const feeders = new Map(
    nodes.map(({ id }) => [id, edges.filter(({ to }) => to === id).map(({ from }) => from)]),
  );
  const depths = new Map<string, number>();
  const depthOf = (id: string): number => depths.get(id) ?? 0;
  for (const { id } of nodes) depths.set(id, Math.max(-1, ...(feeders.get(id) ?? []).map(depthOf)) + 1);

  const stops = edges.map(({ from, to }, edge) => {
    const ids = Array.from({ length: depthOf(to) - depthOf(from) - 1 }, (_, step) => `via ${edge} ${step}`);
    ids.forEach((id, step) => {
      depths.set(id, depthOf(from) + step + 1);
      feeders.set(id, [ids[step - 1] ?? from]);
    });
    feeders.set(
      to,
      (feeders.get(to) ?? []).map((id) => (id === from ? (ids.at(-1) ?? id) : id)),
    );
    return ids;
  });

  const columns = Array.from({ length: Math.max(...depths.values()) + 1 }, (_, column) =>
    [...depths.keys()].filter((id) => depthOf(id) === column),
  );
  const rows = Math.max(...columns.map((ids) => ids.length));
  const cells = new Map<string, GridPosition>();
  const wantedRow = (id: string): number => {
    const above = (feeders.get(id) ?? []).map((feeder) => cells.get(feeder)?.row ?? 0);
    return above.length > 0 ? above.reduce((sum, row) => sum + row) / above.length : (rows - 1) / 2;
  };
  columns.forEach((ids, column) => {
    ids.sort((a, b) => wantedRow(a) - wantedRow(b));
    const middle = ids.reduce((sum, id) => sum + wantedRow(id), 0) / ids.length;
    const first = Math.max(0, Math.min(middle - (ids.length - 1) / 2, rows - ids.length));
    ids.forEach((id, index) => cells.set(id, { column, row: first + index }));
  });
  return {
    columns: columns.length,
    rows,
    cells,
    waypoints: stops.map((ids) => ids.map((id) => cells.get(id) as GridPosition)),
  };
}
