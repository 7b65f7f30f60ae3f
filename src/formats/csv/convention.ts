/** What a text means under each convention that allows it. */
export type Readings<Key, Value> = ReadonlyMap<Key, Value>;

/** Which of several conventions a file follows, as far as an option or its values have shown. */
export class Convention<Key> {
  private candidates: readonly Key[];
  /** False if each value may follow another convention, so that nothing can be learnt from earlier ones. */
  private learns: boolean;

  constructor(
    private readonly all: readonly Key[],
    readonly given: Key | undefined,
    learns: boolean,
  ) {
    this.candidates = given === undefined ? all : [given];
    this.learns = learns && given === undefined;
  }

  is(key: Key): boolean {
    return this.candidates.length === 1 && this.candidates[0] === key;
  }

  /** Takes a value as evidence, before any is read. */
  witness(readings: Readings<Key, unknown>): void {
    if (!this.learns || readings.size === 0) return;
    const left = this.candidates.filter((key) => readings.has(key));
    this.learns = left.length > 0;
    this.candidates = this.learns ? left : this.all;
  }

  /**
   * The values that a text may still mean: one, unless it is ambiguous or contradicts what is known. `usual`
   * settles a doubt, and then holds for the rest of the file.
   */
  read<Value>(readings: Readings<Key, Value>, usual?: Key): Value[] {
    let keys = this.candidates.filter((key) => readings.has(key));
    const distinct = (): Value[] => [...new Set(keys.map((key) => readings.get(key) as Value))];
    if (this.learns && usual !== undefined && keys.includes(usual) && distinct().length > 1) keys = [usual];
    if (this.learns && keys.length > 0) this.candidates = keys;
    return distinct();
  }
}
