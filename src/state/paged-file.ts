import { project } from '../compute/cpu/columns.js';
import { concatTables, takeRows } from '../compute/cpu/rows.js';
import { searchRanges } from '../compute/cpu/search.js';
import { paddedToWords } from '../compute/words.js';
import { sliceTable, tableBytes, type Table } from '../data/table.js';
import type { ColumnType } from '../data/types.js';
import { encodeBlock, viewWideBlock } from './block.js';
import { distinctRows, rowsIn, type Probe } from './probe.js';
import { SpillFile } from './spill-file.js';

/** Bounds the share of a run that stays in memory as its pages' first keys. */
const MIN_ROWS_PER_PAGE = 8;
const PADDING = new Uint8Array(3);

/** Where each page begins in the sort order. */
interface PageIndex {
  readonly order: readonly number[];
  /** The columns of `order`, of each page's first row. */
  readonly firstKeys: Table;
}

/** A run on disk, as pages with equal numbers of rows. Each page is a block, and can be read alone. */
export class PagedFile {
  private constructor(
    private readonly file: SpillFile,
    private readonly types: readonly ColumnType[],
    private readonly rowsPerPage: number,
    /** Where each page ends in the file. The next begins on the next word. */
    private readonly ends: readonly number[],
    private readonly index: PageIndex | undefined,
  ) {}

  /** `table` is sorted by `order`. Without an order nothing will probe it, so it is one page. */
  static async create(
    directory: string,
    table: Table,
    order: readonly number[] | undefined,
    pageBytes: number,
  ): Promise<PagedFile> {
    const { rows, types } = table;
    const fitting = Math.floor((rows * pageBytes) / tableBytes(table));
    const rowsPerPage = order ? Math.max(MIN_ROWS_PER_PAGE, fitting) : rows;
    const starts = Uint32Array.from(
      { length: Math.ceil(rows / rowsPerPage) },
      (_, page) => page * rowsPerPage,
    );
    const pages = [...starts].map((start) =>
      encodeBlock(order ? sliceTable(table, start, Math.min(start + rowsPerPage, rows)) : table),
    );
    let end = 0;
    const ends = pages.map(({ length }) => (end = paddedToWords(end) + length));
    const padded = pages.flatMap((page) => [
      page,
      PADDING.subarray(0, paddedToWords(page.length) - page.length),
    ]);
    const index = order && { order, firstKeys: concatTables([project(takeRows(table, starts), order)]) };
    const file = await SpillFile.create(directory, order ? Buffer.concat(padded) : pages[0]);
    return new PagedFile(file, types, rowsPerPage, ends, index);
  }

  async read(): Promise<Table> {
    const pages = await this.readPages(Uint32Array.from(this.ends.keys()));
    return pages.length === 1 ? pages[0] : concatTables(pages);
  }

  /** The rows with these numbers, which ascend. There is at least one. */
  async take(rows: Uint32Array): Promise<Table> {
    const { rowsPerPage } = this;
    const pages = distinctRows(rows.map((row) => row / rowsPerPage));
    let rank = 0;
    const places = rows.map((row) => {
      while (row >= (pages[rank] + 1) * rowsPerPage) rank++;
      return rank * rowsPerPage + (row % rowsPerPage);
    });
    return takeRows(concatTables(await this.readPages(pages)), places);
  }

  /** The pages that can hold the rows that the probe asks for, as one sorted table; undefined if there are none. */
  async pagesFor(keys: Table, probe: Probe): Promise<Table | undefined> {
    const { order, firstKeys } = this.index as PageIndex;
    const [least, greatest] = [probe.least, probe.greatest].map((pairs) =>
      pairs.map(([key, stored]) => [key, order.indexOf(stored)] as const),
    );
    const { starts, ends } = searchRanges(keys, firstKeys, { least, greatest });
    // A range may begin in the page before the first one that begins in it, and so anywhere within a page.
    const ranges = { starts: starts.map((page) => Math.max(page - 1, 0)), ends };
    const [first, last] = [probe.first, probe.last].map(
      (rows) => rows && Math.ceil(rows / this.rowsPerPage) + 1,
    );
    const pages = rowsIn(ranges, { first, last });
    return pages.length === 0 ? undefined : concatTables(await this.readPages(pages));
  }

  close(): Promise<void> {
    return this.file.close();
  }

  /** Neighbouring pages are read with one call. */
  private async readPages(pages: Uint32Array): Promise<Table[]> {
    const { ends } = this;
    const startOf = (page: number): number => (page === 0 ? 0 : paddedToWords(ends[page - 1]));
    const stretches: Uint32Array[] = [];
    for (let first = 0, end = 1; end <= pages.length; end++) {
      if (pages[end] === pages[end - 1] + 1) continue;
      stretches.push(pages.subarray(first, end));
      first = end;
    }
    const ranges = stretches.map((own) => ({ start: startOf(own[0]), end: ends[own[own.length - 1]] }));
    const contents = await this.file.read(ranges);
    return stretches.flatMap((own, at) =>
      Array.from(own, (page) => {
        const bytes = contents[at].subarray(startOf(page) - ranges[at].start, ends[page] - ranges[at].start);
        return viewWideBlock(bytes, this.types, 'A spill file');
      }),
    );
  }
}
