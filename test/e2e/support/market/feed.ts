import { produceLines } from '../../../support/services.js';
import { seededRandom } from '../../../support/random.js';
import type { Rig } from '../rig.js';

export interface Auction {
  readonly id: number;
  readonly reserve: number;
  readonly ts: number;
}

export interface Bid {
  readonly auction: number;
  readonly bidder: number;
  readonly price: number;
  readonly ts: number;
}

/** Lines are `key|value`. An empty value is a tombstone, and the key picks the partition as in Java's producer. */
export const BY_KEY = ['-K', '|', '-Z', '-X', 'partitioner=murmur2_random'];
export const ANY_PARTITION = -1;

/** A round's event times are in any order, within the watermarks' delay. */
const ROUND_MS = 2000;
const START_MS = Date.UTC(2024, 0, 1);
const CLOSING_MS = Date.UTC(2024, 1, 1);
const AUCTIONS_PER_ROUND = 10;
const BIDS_PER_ROUND = 80;
const BIDDERS = 30;
const CHANGING_CURRENCIES = ['CHF', 'GBP', 'JPY', 'NOK', 'SEK', 'USD'];
/** Set once, before anything else. */
const PEGGED_CURRENCY = 'DKK';

/** The input of jobs/operators.sql, a round at a time. */
export class Feed {
  readonly auctions: Auction[] = [];
  readonly bids: Bid[] = [];
  private readonly random = seededRandom(4);
  private round = 0;

  constructor(private readonly rig: Rig) {}

  async sendRound(): Promise<void> {
    const { random } = this;
    const round = this.round++;
    const time = () => START_MS + round * ROUND_MS + random(ROUND_MS);
    const auctions = Array.from({ length: AUCTIONS_PER_ROUND }, (_, index) => ({
      id: this.auctions.length + index,
      reserve: random(1000),
      ts: time(),
    }));
    this.auctions.push(...auctions);
    const bids = Array.from({ length: BIDS_PER_ROUND }, () => ({
      auction: this.auctions.length - 1 - random(4 * AUCTIONS_PER_ROUND),
      bidder: random(BIDDERS),
      price: 1 + random(1000),
      ts: time(),
    }));
    this.bids.push(...bids);
    const currencies = [...CHANGING_CURRENCIES, PEGGED_CURRENCY];
    const payments = currencies.map((currency, index) => ({
      id: round * currencies.length + index,
      currency,
      amount: 1 + random(1000),
    }));
    // Each currency in turn is deleted, and set again in the next round.
    const rates = (round === 0 ? currencies : CHANGING_CURRENCIES).map((currency, index) => {
      const isDeleted = round > 0 && index === round % CHANGING_CURRENCIES.length;
      return record({ currency }, isDeleted ? undefined : { currency, rate: 1 + random(100) });
    });
    await this.send('rates', rates);
    await Promise.all(
      Object.entries({ auctions, bids, payments }).map(([name, rows]) =>
        this.send(
          name,
          rows.map((row, index) => record(index, row)),
        ),
      ),
    );
  }

  /** Moves every partition's watermark past all that was sent, with records that give no result. */
  async close(): Promise<void> {
    for (const partition of this.rig.partitions) {
      const currency = `none-${partition}`;
      const closing = {
        auctions: { id: -1, reserve: 0, ts: CLOSING_MS },
        bids: { auction: -1, bidder: -1, price: 0, ts: CLOSING_MS },
        payments: { id: -1, currency, amount: 0 },
        rates: { currency, rate: 0 },
      };
      for (const [name, row] of Object.entries(closing))
        await this.send(name, [record({ currency }, row)], partition);
    }
  }

  private send(name: string, lines: string[], partition = ANY_PARTITION): Promise<void> {
    return produceLines(this.rig.topic(name), partition, lines, { args: BY_KEY });
  }
}

function record(key: unknown, value: object | undefined): string {
  return `${JSON.stringify(key)}|${value ? JSON.stringify(value) : ''}`;
}
