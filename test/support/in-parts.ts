import { tableFromRows } from '../../src/data/table-builder.js';
import { tableToRows } from '../../src/data/table.js';
import { t } from '../../src/index.js';
import type { Failure, Part } from '../../src/operators/parts/part.js';
import { RowReference } from '../../src/topology/row-reference.js';
import { WindowFunction } from '../../src/topology/steps/whole-window.js';

const Result = t.row({ text: t.string, total: t.int32 }).definition;

/** A function of the column `text` that runs in parts, on the host, and gives rows of `text` and `total`. */
export function inParts(
  count: number,
  work: (texts: string[], part: Part) => Promise<[string, number][] | Failure>,
) {
  return new WindowFunction((input) => ({
    reads: [new RowReference(input).leaf('text', 'test')],
    rowType: Result,
    apply: undefined,
    division: {
      count,
      version: '',
      async apply(rows, part, backend) {
        const result = await work(tableToRows(await backend.read(rows)).flat() as string[], part);
        const types = Result.fields.map(({ type }) => type);
        return 'failure' in result ? result : backend.upload(tableFromRows(types, result));
      },
    },
  }));
}

/** Gives each row the size of its window. The parts' counts go round a ring, so every step's messages matter. */
export function countInParts(count: number, beforeStep?: (part: Part, step: number) => unknown) {
  return inParts(count, async (texts, part) => {
    let total = texts.length;
    for (let step = 1; step < count; step++) {
      await beforeStep?.(part, step);
      const incoming = await part.exchange(Array(count).fill(Buffer.from(String(total))));
      total = texts.length + Number(Buffer.from(incoming[(part.index + 1) % count]));
    }
    return texts.map((text) => [text, total]);
  });
}
