import { startKcat, type Kcat } from './kcat.js';
import { DAY_MS, MIN_PRICE, OUT_OF_ORDER_MS, WINDOW_MS, type Bid } from './model.js';
import { seededRandom } from '../../support/random.js';

const TICK_MS = 100;
const EVENT_MS_PER_TICK = 500;
const BIDS_PER_TICK = 24;
export const AUCTIONS = 40;
const FIRST_DAY_MS = Date.UTC(2024, 0, 1);

/** A steady flow of bids: out of order, a few late and a few malformed. */
export class Load {
  /** No bid so far is later than this. */
  eventTimeMs = FIRST_DAY_MS;
  /** Of the partitions, in turn. */
  codecs = ['none'];
  private readonly random = seededRandom(1);
  private readonly producers = new Map<number, Kcat>();
  private timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly brokers: string,
    private readonly topic: string,
  ) {}

  /** Feeds these partitions until `pause`. */
  start(partitions: readonly number[]): void {
    this.tick(partitions);
    this.timer = setInterval(() => this.tick(partitions), TICK_MS);
  }

  /** Afterwards everything is in the topic. */
  async pause(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all([...this.producers.values()].map((producer) => producer.end()));
    this.producers.clear();
  }

  async send(partition: number, bids: readonly Bid[]): Promise<void> {
    this.producerOf(partition).write(bids.map((bid) => JSON.stringify(bid)));
    await this.pause();
  }

  /** Ends with a bid on each partition that closes every window, and counts in none. */
  async finish(partitions: readonly number[]): Promise<void> {
    await this.pause();
    const last = JSON.stringify({ auction: 0, price: 0, ts: FIRST_DAY_MS + 2 * DAY_MS });
    for (const partition of partitions) this.producerOf(partition).write([last]);
    await this.pause();
  }

  async close(): Promise<void> {
    clearInterval(this.timer);
    await Promise.all([...this.producers.values()].map((producer) => producer.kill()));
  }

  private tick(partitions: readonly number[]): void {
    this.eventTimeMs += EVENT_MS_PER_TICK;
    for (const partition of partitions) {
      // The first bid sets the watermark, so that what is late does not depend on where the partition's stood.
      const rest = Array.from({ length: BIDS_PER_TICK - 1 }, () => this.randomRecord());
      this.producerOf(partition).write([this.bid(0), ...rest]);
    }
  }

  private randomRecord(): string {
    const kind = this.random(40);
    if (kind === 0) return this.bid(0).slice(0, -1);
    return this.bid(this.random(kind < 5 ? OUT_OF_ORDER_MS + 3 * WINDOW_MS : OUT_OF_ORDER_MS));
  }

  private bid(delayMs: number): string {
    const [auction, price] = [this.random(AUCTIONS), this.random(10 * MIN_PRICE)];
    // Far enough from the threshold that a test can edit it and be owed the same rows.
    const clear = price > MIN_PRICE ? price + MIN_PRICE : price;
    return JSON.stringify({ auction, price: clear, ts: this.eventTimeMs - delayMs });
  }

  private producerOf(partition: number): Kcat {
    const codec = this.codecs[partition % this.codecs.length];
    const args = ['-P', '-t', this.topic, '-p', String(partition), '-z', codec];
    const producer =
      this.producers.get(partition) ?? startKcat(this.brokers, args, ['enable.idempotence=true']);
    this.producers.set(partition, producer);
    return producer;
  }
}
