/** A seeded generator (mulberry32): the only source of chance in a simulation. */
export class Random {
  constructor(private state: number) {}

  /** From `least` to `greatest`, both included. */
  int(least: number, greatest: number): number {
    this.state = (this.state + 0x6d2b79f5) | 0;
    let bits = Math.imul(this.state ^ (this.state >>> 15), this.state | 1);
    bits ^= bits + Math.imul(bits ^ (bits >>> 7), bits | 61);
    return least + Math.floor((((bits ^ (bits >>> 14)) >>> 0) / 2 ** 32) * (greatest - least + 1));
  }

  oneIn(count: number): boolean {
    return this.int(1, count) === 1;
  }

  pick<T>(choices: readonly T[]): T {
    return choices[this.int(0, choices.length - 1)];
  }
}
