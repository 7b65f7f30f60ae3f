import type { Connector } from '../connector.js';

/** Several topics as one source: by their sorted names, or by a pattern. */
export type TopicSet = readonly string[] | RegExp;

/** Where a bounded scan stops. `latest` is the end of each partition as the job starts. */
export type ScanEnd =
  | { readonly kind: 'latest' }
  | { readonly kind: 'time'; readonly timeMs: number }
  | { readonly kind: 'offsets'; readonly offsets: ReadonlyMap<number, number> }
  | { readonly kind: 'group'; readonly group: string };

export interface TopicAddress {
  readonly kind: 'kafka';
  /** With `among`, this is only a description of that set. */
  readonly topic: string;
  readonly among?: TopicSet;
  readonly end?: ScanEnd;
}

export const kafkaConnector: Connector<TopicAddress> = {
  holds: 'records',
  can: ({ end }) => ({ read: true, write: true, upsert: true, end: end !== undefined }),
  describe: ({ topic, among }) => `${among ? 'topics' : 'topic'} ${topic}`,
};
