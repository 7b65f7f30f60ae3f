import { CpuBackend } from '../../src/compute/cpu/backend.js';

const PRIMITIVES = [
  'evaluate',
  'aggregate',
  'partition',
  'sort',
  'search',
  'searchRanges',
  'semiJoin',
  'lookup',
  'concat',
  'read',
];

/** Counts the rows that primitives read whole. Of a search, a lookup or a selection, those are only the keys or numbers. */
export class CountingBackend extends CpuBackend {
  rows = 0;

  constructor() {
    super();
    for (const name of PRIMITIVES) {
      const primitive = this[name].bind(this);
      this[name] = (first, ...rest) => {
        for (const part of [first].flat()) this.rows += part.numbers?.length ?? (part.keys ?? part).rows;
        return primitive(first, ...rest);
      };
    }
  }
}
