import { fail, type Located } from '../sql-error.js';

// Planning is recursive, and walks a shared part once for each use. Within these limits it has stack to spare, and
// takes seconds.
const MAX_SCRIPT_CHARACTERS = 2 ** 20;
export const MAX_STATEMENTS = 500;
export const MAX_NAME_CHARACTERS = 1000;
export const MAX_NESTING = 64;
export const MAX_LIST_ITEMS = 10_000;
const MAX_COLUMNS = 2000;
export const MAX_JOINS = 64;

/** Of a tree, in which a shared part counts each time that it is used. */
export interface Extent {
  readonly depth: number;
  readonly size: number;
}

/** The errors for a tree that is deeper or larger than its limit. */
export interface TreeLimit extends Extent {
  readonly tooDeep: string;
  readonly tooLarge: string;
}

export const count = (number: number): string => number.toLocaleString('en-US');

/** Refuses trees beyond a limit, and looks at each node only once. */
export class TreeGauge<Node extends object> {
  private readonly extents = new WeakMap<Node, Extent>();

  constructor(
    private readonly limit: TreeLimit,
    private readonly childrenOf: (node: Node) => readonly Node[],
    private readonly placeOf: (node: Node) => Located | undefined = () => undefined,
  ) {}

  /** The trees' sizes are added up. */
  check(roots: readonly Node[], where: Located, above = 0): Extent {
    let [depth, size] = [0, 0];
    for (const root of roots) {
      const extent = this.measure(root, this.placeOf(root) ?? where, above);
      depth = Math.max(depth, extent.depth);
      size += extent.size;
    }
    if (above + depth > this.limit.depth) fail(where, this.limit.tooDeep);
    if (size > this.limit.size) fail(where, this.limit.tooLarge);
    return { depth, size };
  }

  private measure(node: Node, where: Located, above: number): Extent {
    const known = this.extents.get(node);
    if (known) return known;
    if (above >= this.limit.depth) fail(where, this.limit.tooDeep);
    const { depth, size } = this.check(this.childrenOf(node), where, above + 1);
    const extent = { depth: depth + 1, size: size + 1 };
    this.extents.set(node, extent);
    return extent;
  }
}

export function checkColumnCount(columns: number, where: Located): void {
  if (columns <= MAX_COLUMNS) return;
  fail(
    where,
    `This has more than ${count(MAX_COLUMNS)} columns, counting those in ROWs. Keep those that you need.`,
  );
}

/** Joins the items in pairs: from the left if they are few, and else so that they make no deep tree. */
export function joinBalanced<T>(items: readonly T[], join: (left: T, right: T) => T): T {
  if (items.length <= MAX_NESTING / 2) return items.reduce((left, right) => join(left, right));
  const half = items.length >> 1;
  return join(joinBalanced(items.slice(0, half), join), joinBalanced(items.slice(half), join));
}

export function checkLength(script: string): void {
  if (script.length <= MAX_SCRIPT_CHARACTERS) return;
  fail(
    { at: 0 },
    `A script has at most ${count(MAX_SCRIPT_CHARACTERS)} characters. Put long lists of values in a table.`,
  );
}
