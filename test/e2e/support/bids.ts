import { DAY_MS, type Bid } from './model.js';

export const bidsFrom = (first: number, count: number): Bid[] =>
  Array.from({ length: count }, (_, index) => first + index).map((n) => ({
    auction: n % 7,
    price: 200 + n,
    ts: DAY_MS + 50 * n,
  }));
export const linesOf = (bids: readonly Bid[]) => bids.map((bid) => JSON.stringify(bid));
