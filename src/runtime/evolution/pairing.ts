/** Pairs saved things with those of the new job, one rule after another. */
export class Pairing<T> {
  /** Each saved thing that has been paired, with its new partner. */
  readonly pairs = new Map<T, T>();

  /** These two lists hold what has no partner yet. */
  constructor(
    public saved: readonly T[],
    public wanted: readonly T[],
  ) {}

  pair(saved: T, wanted: T): void {
    this.pairs.set(saved, wanted);
    this.saved = this.saved.filter((one) => one !== saved);
    this.wanted = this.wanted.filter((one) => one !== wanted);
  }

  /** Pairs two that are related only if neither is related to any other. */
  pairUnique(areRelated: (saved: T, wanted: T) => boolean): void {
    const related = this.saved.flatMap((saved) =>
      this.wanted.filter((wanted) => areRelated(saved, wanted)).map((wanted) => [saved, wanted] as const),
    );
    for (const [saved, wanted] of related) {
      if (related.filter((other) => other[0] === saved || other[1] === wanted).length === 1)
        this.pair(saved, wanted);
    }
  }
}

export function haveSameNames(
  some: readonly { name: string }[],
  others: readonly { name: string }[],
): boolean {
  return (
    some.length === others.length && some.every(({ name }) => others.some((other) => other.name === name))
  );
}
