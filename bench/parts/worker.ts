// A process that writes one partition's edges, or works out the distances on the host. Each edge follows from its number.
import { buildOnHost, shortestPathsOnHost } from '../kernels/graph/host.js';
import { connect } from '../topics.js';
import { PARTITIONS } from '../workload.js';

export interface Order {
  readonly edges: number;
  /** Without it, the answer is each id's distance: Infinity if there is no path, and NaN if there is no such vertex. */
  readonly fill?: { readonly brokers: string; readonly topic: string; readonly partition: number };
}

const EDGES_PER_ID = 24;
/** Keeps a batch under the 1 MiB that a broker takes by default. */
const RECORDS_PER_BATCH = 14_000;
const CLOSING_RECORD = '{"source":0,"target":0,"weight":0,"ts":60000}';

function draw(edge: number, salt: number): number {
  let bits = Math.imul(edge ^ (edge >>> 16), 0x85ebca6b) ^ Math.imul(salt, 0x9e3779b9);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  return ((bits ^ (bits >>> 15)) >>> 0) / 2 ** 32;
}

/** Low ids have far more edges than high ones. */
function endOf(edge: number, side: number, ids: number): number {
  const share = draw(edge, side);
  return Math.floor(ids * share * share);
}

function weightOf(edge: number): number {
  return 1 + Math.floor(9 * draw(edge, 3));
}

async function write(
  edges: number,
  ids: number,
  { brokers, topic, partition }: NonNullable<Order['fill']>,
): Promise<void> {
  const log = await connect(brokers);
  let sending = Promise.resolve();
  for (let edge = partition; edge < edges;) {
    const [starts, lengths] = [new Uint32Array(RECORDS_PER_BATCH), new Int32Array(RECORDS_PER_BATCH)];
    let [count, text] = [0, ''];
    for (; count < RECORDS_PER_BATCH && edge < edges; count++, edge += PARTITIONS) {
      starts[count] = text.length;
      text += `{"source":${endOf(edge, 1, ids)},"target":${endOf(edge, 2, ids)},"weight":${weightOf(edge)},"ts":0}`;
      lengths[count] = text.length - starts[count];
    }
    await sending;
    sending = log.append({
      topic,
      partition,
      records: { count, bytes: Buffer.from(text, 'latin1'), starts, lengths },
    });
    await new Promise(setImmediate);
  }
  await sending;
  await log.append({ topic, partition, records: [{ value: Buffer.from(CLOSING_RECORD) }] });
  await log.close();
}

function distancesOf(count: number, idLimit: number): Float64Array {
  const [ends, weights] = [new Uint32Array(2 * count), new Float64Array(count)];
  for (let edge = 0; edge < count; edge++) {
    ends[edge] = endOf(edge, 1, idLimit);
    ends[count + edge] = endOf(edge, 2, idLimit);
    weights[edge] = weightOf(edge);
  }
  const graph = buildOnHost({ count, idLimit, ends }, weights);
  const byId = new Float64Array(idLimit).fill(NaN);
  shortestPathsOnHost(graph, graph.ids.indexOf(0)).forEach(
    (distance, vertex) => (byId[graph.ids[vertex]] = distance),
  );
  return byId;
}

const { edges, fill } = JSON.parse(process.argv[2]) as Order;
const ids = Math.ceil(edges / EDGES_PER_ID);
if (fill) await write(edges, ids, fill);
process.send?.(fill ? new Float64Array() : distancesOf(edges, ids), () => process.exit());
