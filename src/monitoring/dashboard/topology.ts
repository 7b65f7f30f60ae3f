import type { JobEdge, JobNode, JobStatus } from '../status.js';
import { formatBytes, formatCount, formatDuration, formatRate, formatShare } from '../wording.js';
import { byId, el, show, styled, svg, titled } from './dom.js';
import { layOut, type GridPosition } from './topology-layout.js';

const NODE = { width: 248, height: 112, sinkHeight: 64 };
const GAP = { least: 124, most: 220, rows: 14 };
/** An edge's rate stands at its end, where each of a node's inputs has a line of its own. So no rate can hide another. */
const LABEL = { width: 62, height: 22, pitch: 26, margin: 8 };
/** A graph that would have to shrink more scrolls instead. */
const LEAST_ZOOM = 0.72;

interface Point {
  readonly x: number;
  readonly y: number;
}

export function showTopology(status: JobStatus, selected: string | undefined): void {
  const { columns, rows, cells, waypoints } = layOut(status);
  const { clientWidth } = byId('topology').parentElement as HTMLElement;
  const room = clientWidth - columns * NODE.width;
  const gap = Math.floor(Math.max(GAP.least, Math.min(GAP.most, room / Math.max(1, columns - 1))));
  const inputs = status.nodes.map(({ id }) => status.edges.filter(({ to }) => to === id).length);
  const rowHeight = Math.max(NODE.height, LABEL.pitch * Math.max(...inputs));
  const leftOf = ({ column, row }: GridPosition): Point => ({
    x: column * (NODE.width + gap),
    y: row * (rowHeight + GAP.rows) + rowHeight / 2,
  });
  const cellOf = (id: string): GridPosition => cells.get(id) as GridPosition;
  const size = {
    width: columns * (NODE.width + gap) - gap,
    height: rows * (rowHeight + GAP.rows) - GAP.rows,
  };
  const routes = status.edges.map((edge, index) => ({
    edge,
    stops: [cellOf(edge.from), ...waypoints[index]].map(leftOf),
  }));
  const lastY = ({ stops }: (typeof routes)[number]): number => stops[stops.length - 1].y;
  const edges = routes.map((route) => {
    const siblings = routes
      .filter(({ edge }) => edge.to === route.edge.to)
      .sort((a, b) => lastY(a) - lastY(b));
    const belowMiddle = LABEL.pitch * (siblings.indexOf(route) - (siblings.length - 1) / 2);
    return drawEdge(route.edge, route.stops, leftOf(cellOf(route.edge.to)), belowMiddle);
  });
  const limiting = status.bottleneck?.isLimiting ? status.bottleneck.stage : null;
  const nodes = status.nodes.map((node) => {
    const { x, y } = leftOf(cellOf(node.id));
    const height = node.kind === 'sink' ? NODE.sinkHeight : NODE.height;
    const box = {
      left: `${x}px`,
      top: `${y - height / 2}px`,
      width: `${NODE.width}px`,
      height: `${height}px`,
    };
    const drawn = drawNode(node, node.id === limiting);
    Object.assign(drawn, { tabIndex: 0, role: 'button', ariaPressed: String(node.id === selected) });
    drawn.dataset.id = node.id;
    return styled(drawn, box);
  });
  const canvas = el('.canvas', svg('svg', size, ...edges), ...nodes);
  const zoom = String(Math.max(LEAST_ZOOM, Math.min(1, clientWidth / size.width)));
  show('topology', styled(canvas, { zoom, width: `${size.width}px`, height: `${size.height}px` }));
}

/** `stops` are the left middles of the cells that it starts in and crosses, and `target` is that of its last. */
function drawEdge(
  { rate }: JobEdge,
  stops: readonly Point[],
  target: Point,
  belowMiddle: number,
): SVGElement {
  const label = { x: target.x - LABEL.margin - LABEL.width, y: target.y + belowMiddle };
  const curves = [...stops.slice(1), label].map((end, index) => {
    const start = { x: stops[index].x + NODE.width, y: stops[index].y };
    const x = (start.x + end.x) / 2;
    return `${index === 0 ? 'M' : 'L'}${start.x} ${start.y}C${x} ${start.y} ${x} ${end.y} ${end.x} ${end.y}`;
  });
  const reach = NODE.sinkHeight / 2 - LABEL.margin;
  const arrivalY = target.y + Math.max(-reach, Math.min(reach, belowMiddle));
  const d = `${curves.join('')}h${LABEL.width}L${target.x} ${arrivalY}`;
  const { width, height } = LABEL;
  return svg(
    'g',
    { class: rate > 0 ? 'edge flowing' : 'edge' },
    svg('path', { d, class: 'track' }),
    svg('path', { d, class: 'current' }),
    svg('rect', { x: label.x, y: label.y - height / 2, width, height, rx: height / 2 }),
    svg('text', { x: label.x + width / 2, y: label.y + 4 }, formatRate(rate)),
  );
}

function drawNode(node: JobNode, isBottleneck: boolean): HTMLElement {
  const { kind, name, detail, rate, busy, lag, watermarkDelayMs, stateBytes } = node;
  const fact = (label: string, value: string): HTMLElement => el('', el('dt', label), el('dd', value));
  const top = el(
    '.top',
    titled(el('b', el('bdi', name)), name),
    el('span.kind', isBottleneck ? 'bottleneck' : kind),
  );
  if (kind === 'sink')
    return el('.node.sink', top, titled(el('.detail', `${formatRate(rate)} · ${detail}`), detail));
  const facts = el(
    'dl',
    kind === 'source' ? fact('Read', formatRate(rate)) : fact('State', formatBytes(stateBytes)),
    fact('Lag', lag ? formatCount(lag.records) : '–'),
    titled(
      fact('Watermark', watermarkDelayMs === null ? '–' : formatDuration(watermarkDelayMs).replace('-', '−')),
      'How far it is behind the clock, or with a minus, ahead of it',
    ),
    titled(fact('Busy', formatShare(busy)), "Its share of all lanes' time"),
  );
  return el(
    `.node.${kind}${isBottleneck ? '.limiting' : ''}`,
    top,
    titled(el('.detail', detail), detail),
    facts,
  );
}
