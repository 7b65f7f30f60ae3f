import type { Backend, Batch } from '../../compute/backend.js';
import { scoped } from '../../compute/scope.js';
import { columnReader, type Table } from '../../data/table.js';
import { INT64, ORDER_COLUMNS } from '../../operators/core/input-row.js';

const WORD = 2 ** 32;

/** Counts how many rows each record has turned into. A record's rows arrive in order, and may span batches. */
export class CopyCounter {
  private last: { source: unknown; offset: unknown; copy: bigint } | undefined;
  private count = 0;

  constructor(private readonly backend: Backend) {}

  /** Takes rows that begin with `ORDER_COLUMNS`. Appends their `int32` numbers in the batch, and `int64` counts. */
  counted(batch: Batch): Promise<Batch> {
    const { backend } = this;
    return scoped(async (own) => {
      const order = own(backend.project(batch, [...ORDER_COLUMNS.keys()]));
      const counts = own(backend.upload(await backend.lend(order, (table) => this.countsOf(table))));
      return backend.lookup(own(backend.number(batch)), batch.types.length, counts);
    });
  }

  private countsOf(order: Table): Table {
    const { rows } = order;
    const [sourceAt, offsetAt, copyAt] = ORDER_COLUMNS.map((_, column) => columnReader(order, column));
    const words = new Uint32Array(2 * rows);
    for (let row = 0; row < rows; row++) {
      const { last } = this;
      const next = { source: sourceAt(row), offset: offsetAt(row), copy: copyAt(row) as bigint };
      // A lower number is the same record read again, or an operator's next result with the same content.
      const follows =
        last && last.source === next.source && last.offset === next.offset && last.copy < next.copy;
      this.count = follows ? this.count + 1 : 0;
      this.last = next;
      words[row] = this.count;
      words[rows + row] = this.count / WORD;
    }
    return { types: [INT64], rows, words, heap: new Uint8Array() };
  }
}
