/** A map that can forget the entries that were used longest ago. */
export class LruMap<K, V> {
  private readonly map = new Map<K, V>();

  /** Counts as a use. */
  get(key: K): V | undefined {
    const value = this.map.get(key);
    if (value !== undefined) this.set(key, value);
    return value;
  }

  set(key: K, value: V): void {
    this.map.delete(key);
    this.map.set(key, value);
  }

  /** Reading the entries does not count as using them. */
  get entries(): ReadonlyMap<K, V> {
    return this.map;
  }

  /** Returns whether it forgot any. */
  trimTo(size: number): boolean {
    const isTooLarge = this.map.size > size;
    for (const key of this.map.keys()) {
      if (this.map.size <= size) break;
      this.map.delete(key);
    }
    return isTooLarge;
  }
}
