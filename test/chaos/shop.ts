import { setTimeout as sleep } from 'node:timers/promises';
import type { Message, Producer } from 'kafkajs';
import type { Random } from '../support/random.js';
import { base64, change } from '../formats/debezium-support.js';

const TICK_MS = 100;
const ROWS_PER_CHANGE = 500;
const COUNTRIES = 40;
/** Few enough that rows change often, and enough that a change which the job lost is seldom overwritten. */
const IDS = { customers: 100, orders: 1000, items: 5000 };

type Table = keyof typeof IDS;
type Row = Record<string, string | number>;

export const TABLES = Object.keys(IDS) as Table[];

export const CREATE_TABLES = `
  CREATE TABLE customers (id bigint PRIMARY KEY, country text);
  CREATE TABLE orders (id bigint PRIMARY KEY, customer bigint, status text);
  CREATE TABLE items (id bigint PRIMARY KEY, order_id bigint, quantity int, price numeric(10, 2));`;

/** A steady flow of inserts, updates and deletes: as Debezium's records to Kafka, and as SQL for PostgreSQL. */
export class Shop {
  private readonly stored = new Set<string>();
  private readonly lastSent = new Map<Table, Message[]>();
  private statements = '';
  private flow = Promise.resolve();
  private state: 'flowing' | 'paused' | 'closed' = 'paused';

  constructor(
    private readonly producer: Producer,
    private readonly topicOf: (table: Table) => string,
    private readonly random: Random,
  ) {}

  /** The first changes are as many as those of so many ticks. */
  start(ticks = 1): void {
    this.state = 'flowing';
    this.flow = (async () => {
      for (await this.send(ticks); this.state === 'flowing'; await sleep(TICK_MS)) await this.send(1);
    })();
  }

  /** Afterwards everything is in the topics. Gives the changes since the last pause, as SQL. */
  async pause(): Promise<string> {
    this.state = 'paused';
    await this.flow;
    const { statements } = this;
    this.statements = '';
    return statements;
  }

  async close(): Promise<void> {
    this.state = 'closed';
    await this.flow;
  }

  /** Like Debezium, it sends records again after a failure, and after a restart, which here is now and then. */
  private async send(ticks: number): Promise<void> {
    const topicMessages = TABLES.map((table) => {
      const repeated = this.random(20) === 0 ? (this.lastSent.get(table) ?? []) : [];
      const count = ticks * Math.ceil(IDS[table] / ROWS_PER_CHANGE);
      const messages = Array.from({ length: count }, () => this.changeIn(table)).flat();
      this.lastSent.set(table, messages);
      return { topic: this.topicOf(table), messages: [...repeated, ...messages] };
    });
    const isSent = () => this.producer.sendBatch({ topicMessages }).then(Boolean, () => false);
    while (this.state !== 'closed' && !(await isSent())) await sleep(TICK_MS);
  }

  private changeIn(table: Table): Message[] {
    const id = this.random(IDS[table]);
    const [name, key] = [`${table} ${id}`, JSON.stringify({ id })];
    const exists = this.stored.has(name);
    if (exists) this.statements += `DELETE FROM ${table} WHERE id = ${id};`;
    if (exists && this.random(4) === 0) {
      this.stored.delete(name);
      return [change('d', { id }, null), null].map((value) => ({ key, value }));
    }
    this.stored.add(name);
    const row: Row = { id, ...this.valuesFor(table) };
    const literals = Object.values(row).map((value) => `'${value}'`);
    this.statements += `INSERT INTO ${table} VALUES (${literals.join()});`;
    if (table === 'items') row.price = base64(BigInt(Math.round(100 * Number(row.price))));
    return [{ key, value: change(exists ? 'u' : 'c', null, row) }];
  }

  private valuesFor(table: Table): Row {
    const { random } = this;
    if (table === 'customers') return { country: `country-${random(COUNTRIES)}` };
    if (table === 'orders')
      return { customer: random(IDS.customers), status: ['placed', 'paid', 'sent', 'cancelled'][random(4)] };
    return { order_id: random(IDS.orders), quantity: 1 + random(5), price: (1 + random(99_999)) / 100 };
  }
}
